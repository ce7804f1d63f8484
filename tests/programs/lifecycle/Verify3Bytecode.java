package lifecycle;

import static support.Assembler.*;
import support.*;

/** Both verifiers run when a class is linked, and not before. */
public class Verify3Bytecode {
    public static void main(String[] args) {
        for (int major : new int[] {49, 50, 61}) {
            System.out.println("version " + major);
            Show.run("operand", new Assembler("A").version(major, 0).run("I", FCONST_0, IRETURN));
            Show.run("underflow", new Assembler("A").version(major, 0).run("V", POP, RETURN));
            Show.run("local", new Assembler("A").version(major, 0).run("I", ILOAD_1, IRETURN));
            Show.run("branch", new Assembler("A").version(major, 0).run("V", GOTO, (short) 1, RETURN));
            Show.run("falls off", new Assembler("A").version(major, 0).run("V", ICONST_0));
            Assembler a = new Assembler("A").version(major, 0);
            Show.run("uninitialized", a.run("Ljava/lang/Object;", NEW, a.type("A"), ARETURN));
            Show.run("subroutine", new Assembler("A").version(major, 0)
                    .run("I", ICONST_0, ISTORE_0, JSR, (short) 8, JSR, (short) 5, ILOAD_0, IRETURN, ASTORE_1, IINC, 0, 21, RET, 1));
        }
        Show.value("loading alone", () -> new MemoryLoader(new Assembler("A").run("I", FCONST_0, IRETURN)).loadClass("A"));
    }
}
