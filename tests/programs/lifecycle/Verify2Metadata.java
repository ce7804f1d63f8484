package lifecycle;

import static support.Assembler.*;
import support.*;

/** The rules on supertypes, overriding, members and flags. */
public class Verify2Metadata {
    public static void main(String[] args) {
        Show.run("no superclass", new Assembler("A", null));
        Show.run("final superclass", new Assembler("A", "java/lang/String"));
        Show.run("interface as superclass", new Assembler("A", "java/lang/Runnable"));
        Show.run("class as interface", new Assembler("A", "java/lang/Object", "java/lang/Thread"));
        Assembler sealed = new Assembler("S");
        Show.run("sealed", new Assembler("A", "S"), sealed.classAttribute("PermittedSubclasses", (short) 1, sealed.type("B")));
        Show.run("final method", new Assembler("A").method(PUBLIC, "notify", "()V", RETURN));
        Show.run("duplicate", new Assembler("A").field(0, "f", "I", null).field(0, "f", "I", null));
        for (int flag : new int[] {FINAL, STATIC, PRIVATE}) {
            Show.run("abstract " + flag, new Assembler("A").flags(ABSTRACT).method(ABSTRACT | flag, "m", "()V"));
        }
    }
}
