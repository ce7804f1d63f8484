package lifecycle;

import static support.Assembler.*;
import support.*;

/** Statics are zero, or hold their ConstantValue, before any of the class's code runs. */
public class Prepare {
    static class Early {
        static final String SEEN = peek();
        static int number = 42;
        static long wide = 1L << 40;
        static Object object = "set";

        static String peek() { return number + " " + wide + " " + object; }
    }

    static class Base { byte a = 1; long b = 2; char c = 'c'; }
    static class Derived extends Base { byte a = 4; Object d = "d"; double e = 5; }

    public static void main(String[] args) {
        System.out.println(Early.SEEN + " then " + Early.peek());
        Assembler a = new Assembler("A");
        a.field(STATIC, "constant", "I", a.integer(77_777)).field(STATIC, "seen", "I", null);
        a.method(STATIC, "<clinit>", "()V", GETSTATIC, a.fieldRef("A", "constant", "I"), PUTSTATIC, a.fieldRef("A", "seen", "I"), RETURN);
        Show.run("ConstantValue", a.run("I", GETSTATIC, a.fieldRef("A", "seen", "I"), IRETURN));
        Derived d = new Derived();
        Show.value("layout", () -> new Object[] {((Base) d).a, d.b, d.c, d.a, d.d, d.e});
    }
}
