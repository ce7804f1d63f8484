package lifecycle;

import static support.Assembler.*;
import java.lang.invoke.MethodHandles;
import java.lang.ref.*;
import support.*;

/** A loader goes when it, its classes and their instances are unreachable, and not before. */
// options: -Xmx64m
public class Unload {
    public static class Heavy {
        static final byte[] BALLAST = new byte[100_000];
        public static Object run() { return new Heavy(); }
    }

    static boolean isCleared(Reference<?> reference) throws InterruptedException {
        for (int i = 0; i < 3 && !reference.refersTo(null); i++) { System.gc(); Thread.sleep(10); }
        return reference.refersTo(null);
    }

    static Object instance;

    public static void main(String[] args) throws Exception {
        String heavy = "lifecycle.Unload$Heavy";
        instance = new MemoryLoader().copy(heavy).run(heavy);
        Reference<?> loader = new WeakReference<>(instance.getClass().getClassLoader());
        System.out.println("with an instance: " + isCleared(loader));
        instance = null;
        System.out.println("without: " + isCleared(loader));

        Reference<?> hidden = new WeakReference<>(MethodHandles.lookup().defineHiddenClass(new Assembler("lifecycle/H").bytes(), true).lookupClass());
        System.out.println("hidden: " + isCleared(hidden));

        int count = args.length > 0 ? Integer.parseInt(args[0]) : 2000;
        byte[] file = MemoryLoader.fileOf(heavy);
        for (int i = 0; i < count; i++) new MemoryLoader().with(heavy, file).run(heavy);
        System.out.println(count + " loaders");
    }
}
