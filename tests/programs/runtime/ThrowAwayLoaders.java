// options: -Xmx64m
package runtime;

import java.lang.invoke.*;
import java.lang.ref.*;
import java.nio.file.*;
import java.util.function.*;

/** Unload: loaders and hidden classes that are dropped give their memory back, and those in use do not. */
public class ThrowAwayLoaders {
    public static class Plugin implements IntUnaryOperator {
        static final byte[] BALLAST = new byte[10_000];
        static int calls;

        public int applyAsInt(int value) {
            return value + ++calls + "constant".length() + new Plugin[2].length;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static IntUnaryOperator make(Class<?> type) throws Exception {
        return (IntUnaryOperator) type.getConstructor().newInstance();
    }

    static long residentKilobytes() throws Exception {
        var line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmRSS"));
        return Long.parseLong(line.findFirst().get().replaceAll("\\D", ""));
    }

    static boolean isCollected(Reference<?> reference) {
        for (int attempt = 0; attempt < 3 && !reference.refersTo(null); attempt++) System.gc();
        return reference.refersTo(null);
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = ThrowAwayLoaders.class.getResourceAsStream("ThrowAwayLoaders$Plugin.class").readAllBytes();
        IntUnaryOperator kept = make(new Loader().define(bytes));
        var keptLoader = new WeakReference<>(kept.getClass().getClassLoader());
        var hidden = new WeakReference<>(MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass());
        var strong = new WeakReference<>(
            MethodHandles.lookup().defineHiddenClass(bytes, true, MethodHandles.Lookup.ClassOption.STRONG).lookupClass());

        int count = args.length > 0 ? Integer.parseInt(args[0]) : 200;
        long sum = 0;
        for (int i = 1; i <= count; i++) {
            sum += make(new Loader().define(bytes)).applyAsInt(i) + kept.applyAsInt(0);
            if (i % 10_000 == 0) System.err.println(i + " loaders, " + residentKilobytes() / 1024 + " MB resident");
        }
        System.out.println(sum);
        System.out.println("hidden " + isCollected(hidden) + ", strong " + isCollected(strong));
        System.out.println("with an instance " + isCollected(keptLoader) + " " + kept.applyAsInt(0));
        Object array = java.lang.reflect.Array.newInstance(kept.getClass(), 0);
        kept = null;
        System.out.println("with an array " + isCollected(keptLoader) + " " + array.getClass().getName());
        array = null;
        System.out.println("with nothing " + isCollected(keptLoader));
    }
}
