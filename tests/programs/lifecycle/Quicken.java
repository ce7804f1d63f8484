package lifecycle;

import support.Show;

/** An instruction that first ran during an initializer keeps its initialization check. */
public class Quicken {
    static class Fails {
        static int value = 1;

        static {
            for (int i = 0; i < 1000; i++) { read(); create(); call(); }
            if (value == 1) throw new IllegalStateException("late");
        }

        static int method() { return 2; }
    }

    static int read() { return Fails.value; }
    static Object create() { return new Fails(); }
    static int call() { return Fails.method(); }

    public static void main(String[] args) {
        Show.value("first", Quicken::read);
        Show.value("getstatic", Quicken::read);
        Show.value("new", Quicken::create);
        Show.value("invokestatic", Quicken::call);
        Object[] receivers = {"s", 1, 2L, new StringBuilder("b"), 'c'};
        for (int i = 0; i < 15; i++) System.out.print(receivers[i % 5].toString());
    }
}
