package runtime;

/** The ways in which a program ends, with their hooks and exit statuses. */
// options: -Dby=return
// options: -Dby=exit
// options: -Dby=halt
// options: -Dby=exception
// options: -Dby=TERM
public class Exit {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread main = Thread.currentThread();
        Thread daemon = new Thread(() -> { while (true) new Object().hashCode(); });
        daemon.setDaemon(true);
        daemon.start();
        new Thread(() -> {
            try { main.join(); } catch (InterruptedException e) { throw new AssertionError(e); }
            System.out.println("after main");
        }).start();
        switch (System.getProperty("by")) {
            case "return" -> { }
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "exception" -> throw new IllegalStateException();
            default -> {
                new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start();
                Thread.sleep(60_000);
            }
        }
    }
}
