package runtime;

import java.lang.ref.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import support.Show;

/** References, cleaners, finalizers, identity hashes, and surviving exhausted heaps and stacks. */
// options: -Xmx32m
public class Memory {
    static final CountDownLatch DONE = new CountDownLatch(2);

    static class Finalized {
        @Override @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { DONE.countDown(); }
    }

    static int recurse(int depth) { return recurse(depth + 1) + 1; }
    static void reflect() throws Throwable {
        try { Memory.class.getDeclaredMethod("reflect").invoke(null); } catch (ReflectiveOperationException e) { throw e.getCause(); }
    }

    public static void main(String[] args) throws Exception {
        Object kept = new Object();
        int hash = kept.hashCode();
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> weak = new WeakReference<>(new Object()), live = new WeakReference<>(kept), soft = new SoftReference<>(new byte[1000]);
        Reference<Object> phantom = new PhantomReference<>(new Object(), queue);
        new Finalized();
        Cleaner.create().register(new Object(), DONE::countDown);
        do System.gc(); while (!DONE.await(50, TimeUnit.MILLISECONDS));
        Show.value("collected", () -> new Object[] {weak.get(), live.get() == kept, soft.get() != null, queue.remove() == phantom, kept.hashCode() == hash});
        for (int i = 0; i < 2; i++) {
            Show.effect("heap", () -> { for (List<long[]> all = new ArrayList<>(); ; ) all.add(new long[20_000]); });
            Show.value("stack", () -> recurse(0));
        }
        Show.value("soft", soft::get);
        Show.value("huge", () -> new long[Integer.MAX_VALUE]);
        try { reflect(); } catch (Throwable thrown) {
            while (thrown.getCause() != null) thrown = thrown.getCause();
            System.out.println(thrown);
        }
        for (int i = 0; i < 100; i++) ByteBuffer.allocateDirect(1 << 20).put((byte) 1);
        System.out.println(new String("interned").intern() == "interned");
        System.out.println(Runtime.getRuntime().maxMemory() <= 32 << 20);
    }
}
