package corrections;

import static support.Assembler.*;
import support.*;

/** The verifier knows only int; a value is narrowed when it is returned. */
public class SipushIntoAByteVerifies {
    public static void main(String[] args) {
        for (String result : new String[] {"I", "B", "Z", "C", "S"}) {
            Assembler a = new Assembler("A");
            a.method(STATIC, "narrow", "(B)" + result, SIPUSH, (short) -1000, ISTORE_0, ILOAD_0, IRETURN);
            Show.run(result, a.run("I", ICONST_0, INVOKESTATIC, a.methodRef("A", "narrow", "(B)" + result), IRETURN));
        }
    }
}
