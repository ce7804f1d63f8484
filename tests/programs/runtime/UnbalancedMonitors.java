package runtime;

import static support.Assembler.*;

import support.*;

/** A frame must leave as many monitors as it enters, and none of its callers' (JVMS 2.11.10). */
public class UnbalancedMonitors {
    static final int ENTER = 194, EXIT = 195, ATHROW = 191, SYNCHRONIZED = 0x20;

    static void call(String label, int flags, Object... code) throws Exception {
        Assembler target = new Assembler("Target").method(PUBLIC | STATIC | flags, "run", "(Ljava/lang/Object;)V", code);
        Class<?> loaded = new MemoryLoader(target).loadClass("Target");
        Object lock = new Object();
        Show.effect(label, () -> loaded.getMethod("run", Object.class).invoke(null, lock));
        System.out.println("  held: " + Thread.holdsLock(lock) + " " + Thread.holdsLock(loaded));
    }

    public static void main(String[] args) throws Exception {
        call("balanced", 0, ALOAD_0, ENTER, ALOAD_0, ENTER, ALOAD_0, EXIT, ALOAD_0, EXIT, RETURN);
        call("returns", 0, ALOAD_0, ENTER, RETURN);
        call("returns with two", 0, ALOAD_0, ENTER, ALOAD_0, ENTER, RETURN);
        call("synchronized", SYNCHRONIZED, ALOAD_0, ENTER, RETURN);
        call("throws", 0, ALOAD_0, ENTER, ACONST_NULL, ATHROW);
        call("never entered", 0, ALOAD_0, EXIT, RETURN);
        call("null", 0, ACONST_NULL, EXIT, RETURN);

        Assembler thief = new Assembler("Thief").method(PUBLIC | STATIC, "run", "(Ljava/lang/Object;)V", ALOAD_0, EXIT, RETURN);
        Object lock = new Object();
        synchronized (lock) {
            Show.effect("a caller's", () -> new MemoryLoader(thief).loadClass("Thief").getMethod("run", Object.class).invoke(null, lock));
            System.out.println("  held: " + Thread.holdsLock(lock));
        }
    }
}
