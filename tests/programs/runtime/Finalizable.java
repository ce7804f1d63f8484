package runtime;

import java.io.*;
import java.lang.reflect.Field;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;

/** An object becomes finalizable when {@code Object}'s constructor has run on it, or it is cloned (JLS 12.6.1). */
public class Finalizable {
    static final Set<String> FINALIZED = new ConcurrentSkipListSet<>();

    static class Plain {
        Plain() {}
        Plain(int checked) {}
    }

    static class Watched extends Plain implements Cloneable, Serializable {
        String name;

        Watched(String name, int divisor, int later) {
            super(1 / divisor);
            this.name = name;
            later = 1 / later;
        }

        @Override
        @SuppressWarnings("removal")
        protected void finalize() { FINALIZED.add(String.valueOf(name)); }

        Watched copy() throws CloneNotSupportedException { return (Watched) clone(); }
    }

    static Watched original = new Watched("original", 1, 1);

    static void make() throws Exception {
        // The constructor that all of them share has been compiled.
        for (int i = 0; i < 100_000; i++) new Plain(i);
        try { new Watched("refused early", 0, 1); } catch (ArithmeticException expected) {}
        try { new Watched("refused late", 1, 0); } catch (ArithmeticException expected) {}
        Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        unsafe.getType().getMethod("allocateInstance", Class.class).invoke(unsafe.get(null), Watched.class);

        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(original); }
        ((Watched) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).name = "read";
        original.copy().name = "cloned";
        new Watched("made", 1, 1);
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) throws Exception {
        make();
        while (!FINALIZED.containsAll(Set.of("refused late", "read", "cloned", "made"))) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(FINALIZED);
    }
}
