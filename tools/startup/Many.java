/** Loads and initializes the classes that {@code bench_startup.py} has spread over ten jars. */
public class Many {
    public static void main(String[] args) throws ClassNotFoundException {
        int count = Integer.parseInt(args[0]), length = 0;
        for (int i = 0; i < count; i++) {
            length += Class.forName("part" + i * 10 / count + ".Unit" + i).getName().length();
        }
        System.out.println(length);
    }
}
