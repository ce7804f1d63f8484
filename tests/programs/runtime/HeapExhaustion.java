// options: -Xmx64m
package runtime;

import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;

/** Use: running out of heap or of stack can be caught and survived, and each kind of reference is cleared in turn. */
public class HeapExhaustion {
    static final CountDownLatch finalized = new CountDownLatch(1);
    static volatile Object revived;
    static int depth;

    static class Phoenix {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            revived = this;
            finalized.countDown();
        }
    }

    static synchronized long recurse(long a, Object b) {
        depth++;
        return recurse(a + 1, b) + 1;
    }

    /** It unwraps at each level, because how deep it gets, and so how many traces would pile up, differs between VMs. */
    public static void reflect() throws Throwable {
        try {
            HeapExhaustion.class.getMethod("reflect").invoke(null);
        } catch (java.lang.reflect.InvocationTargetException e) {
            throw e.getCause();
        }
    }

    public static void main(String[] args) throws Exception {
        var soft = new SoftReference<>(new byte[100_000]);
        for (int size : new int[] {1 << 20, 20_000}) {
            List<byte[]> hoard = new LinkedList<>();
            try {
                while (true) hoard.add(new byte[size]);
            } catch (OutOfMemoryError e) {
                hoard = null;
                System.out.println(e.getClass() + ", soft cleared " + soft.refersTo(null));
            }
        }
        try {
            System.out.println(new long[Integer.MAX_VALUE].length);
        } catch (OutOfMemoryError e) {
            System.out.println(e);
        }

        for (int round = 0; round < 2; round++) {
            try {
                recurse(depth = 0, args);
            } catch (StackOverflowError e) {
                System.out.println(e + " " + (depth > 5000) + " " + e.getStackTrace().length + " " + Thread.holdsLock(HeapExhaustion.class));
            }
        }
        Thread shallow = new Thread(null, () -> {
            try {
                reflect();
            } catch (Throwable e) {
                while (e.getCause() != null) e = e.getCause();
                System.out.println(e);
            }
        }, "shallow", 256 << 10);
        shallow.start();
        shallow.join();

        var queue = new ReferenceQueue<Object>();
        Object phoenix = new Phoenix();
        var weak = new WeakReference<>(phoenix, queue);
        var phantom = new PhantomReference<>(phoenix, queue);
        phoenix = null;
        System.gc();
        finalized.await();
        System.out.println("weak " + (queue.remove() == weak) + ", phantom " + phantom.refersTo(null));
        revived = null;
        Reference<?> next;
        do System.gc(); while ((next = queue.remove(50)) == null);
        System.out.println("phantom " + (next == phantom));
    }
}
