package echo;

/** Prints what the launcher gave it. As an agent, it prints its options. */
public class Echo {
    public static void premain(String options) { System.out.println("premain " + options); }

    public static void main(String[] args) throws Exception {
        System.out.println(Echo.class.getModule().getName() + " " + (Echo.class.getClassLoader() == null));
        System.out.println(java.util.List.of(args) + " " + System.getProperty("p") + " " + System.getProperty("java.class.path"));
        if (Boolean.getBoolean("wait")) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
            System.out.println("waiting");
            Thread.sleep(60_000);
        }
    }
}
