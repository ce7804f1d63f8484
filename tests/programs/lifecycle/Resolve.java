package lifecycle;

import static support.Assembler.*;
import java.lang.invoke.MethodHandles;
import support.*;

/** Resolution is lazy, covers every kind of constant, and remembers a failure. */
public class Resolve {
    static int calls;

    public static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type) {
        calls++;
        if (name.equals("fails")) throw new IllegalStateException("no constant");
        return name + calls;
    }

    public static void main(String[] args) {
        Assembler lazy = new Assembler("A");
        lazy.method(STATIC, "unused", "()V", INVOKESTATIC, lazy.methodRef("Missing", "m", "()V"), RETURN);
        Show.run("lazy", lazy.run("I", ICONST_1, IRETURN));

        Assembler a = new Assembler("A");
        MemoryLoader loader = new MemoryLoader(a.run("Ljava/lang/Object;", LDC_W, a.type("Late"), ARETURN));
        Show.value("fails", () -> loader.run("A"));
        loader.with("Late", new Assembler("Late").bytes());
        Show.value("now loadable", () -> loader.loadClass("Late"));
        Show.value("fails again", () -> loader.run("A"));

        Assembler type = new Assembler("A"), handle = new Assembler("A");
        Show.run("method type", type.run("Ljava/lang/Object;", LDC_W, type.methodType("(I[LA;)V"), ARETURN));
        Show.run("method handle", handle.run("Ljava/lang/Object;", LDC_W, handle.handle(5, handle.methodRef("java/lang/String", "length", "()I")), ARETURN));
        for (String name : new String[] {"works", "fails"}) {
            Assembler c = new Assembler("A");
            String descriptor = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;";
            Short bootstrap = c.handle(6, c.methodRef("lifecycle/Resolve", "constant", descriptor));
            MemoryLoader dynamic = new MemoryLoader(c.run("Ljava/lang/Object;", LDC_W, c.dynamic(bootstrap, name, "Ljava/lang/Object;"), ARETURN));
            Show.value(name, () -> dynamic.run("A"));
            Show.value(name + " again", () -> dynamic.run("A"));
        }
        System.out.println(calls + " bootstrap calls");
    }
}
