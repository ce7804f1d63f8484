package lifecycle;

import static support.Assembler.*;
import support.*;

/** A reference is checked when it is resolved. */
public class Verify4References {
    static Assembler library() {
        return new Assembler("B").constructor().field(PUBLIC, "instance", "I", null).field(PRIVATE | STATIC, "secret", "I", null)
                .field(PUBLIC | STATIC | FINAL, "fixed", "I", null).method(PUBLIC, "virtual", "()V", RETURN)
                .method(PRIVATE | STATIC, "hidden", "()V", RETURN);
    }

    public static void main(String[] args) {
        for (String field : new String[] {"missing", "instance", "secret", "fixed"}) {
            Assembler a = new Assembler("A");
            Show.run(field, a.run("V", ICONST_0, PUTSTATIC, a.fieldRef("B", field, "I"), RETURN), library());
        }
        for (String method : new String[] {"missing", "virtual", "hidden"}) {
            Assembler a = new Assembler("A");
            Show.run(method, a.run("V", INVOKESTATIC, a.methodRef("B", method, "()V"), RETURN), library());
        }
        for (String type : new String[] {"Missing", "java/lang/Number", "java/lang/Runnable", "java/lang/Shutdown", "jdk/internal/misc/VM"}) {
            Assembler a = new Assembler("A");
            Show.run(type, a.run("V", NEW, a.type(type), RETURN));
        }
        Assembler a = new Assembler("A");
        Show.run("not implemented", a.run("V", LDC_W, a.string(""), INVOKEINTERFACE, a.interfaceRef("java/lang/Runnable", "run", "()V"), 1, 0, RETURN));
    }
}
