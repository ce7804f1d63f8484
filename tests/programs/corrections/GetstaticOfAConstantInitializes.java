package corrections;

import static support.Assembler.*;
import support.*;

/** Only javac's inlining keeps a constant from initializing its class. */
public class GetstaticOfAConstantInitializes {
    public static class Holder {
        public static final int CONSTANT = 7;
        static { System.out.println("initializing"); }
    }

    public static void main(String[] args) {
        System.out.println("inlined: " + Holder.CONSTANT);
        Assembler a = new Assembler("A");
        Show.run("getstatic", a.run("I", GETSTATIC, a.fieldRef(Holder.class.getName().replace('.', '/'), "CONSTANT", "I"), IRETURN));
    }
}
