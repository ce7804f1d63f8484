package corrections;

import static support.Assembler.*;
import support.*;

/** A concrete class that lacks an abstract method loads, verifies and is instantiated. */
public class MissingAbstractMethodFailsAtTheCall {
    public static void main(String[] args) throws Exception {
        Class<?> type = new MemoryLoader(new Assembler("A", "java/lang/Object", "java/lang/Runnable").constructor()).loadClass("A");
        Runnable instance = (Runnable) type.getConstructor().newInstance();
        System.out.println("instantiated");
        Show.effect("call", () -> instance.run());
    }
}
