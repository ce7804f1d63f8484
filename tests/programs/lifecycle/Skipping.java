package lifecycle;

import static support.Assembler.*;
import support.*;

/** A class that is harmless but does not verify. */
// options: -Xverify:none
// options: -Xverify:remote
// options: -Xverify:all
public class Skipping {
    public static void main(String[] args) {
        Assembler a = new Assembler("A");
        Show.run("wrong result type", a.run("Ljava/lang/Number;", LDC_W, a.string("text"), ARETURN));
    }
}
