package runtime;

import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import support.Show;

/** Virtual threads, and the pattern switches of the same JDK. */
// since: 21
public class VirtualThreads {
    record Pair(Object first, int second) {}

    public static void main(String[] args) throws Exception {
        AtomicInteger done = new AtomicInteger();
        ThreadLocal<Integer> local = new ThreadLocal<>();
        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 200; i++) {
                int number = i;
                pool.submit(() -> { local.set(number); Thread.sleep(10); Thread.yield(); return done.addAndGet(local.get()); });
            }
        }
        System.out.println(done);
        Thread sleeper = Thread.ofVirtual().name("sleeper").start(() -> Show.effect("virtual " + Thread.currentThread().isVirtual(), () -> new CountDownLatch(1).await()));
        while (sleeper.getState() != Thread.State.WAITING) Thread.yield();
        sleeper.interrupt();
        sleeper.join();
        Object pair = new Pair("a", 2);
        Show.value("pattern", () -> switch (pair) { case Pair(String text, int count) when count > 1 -> text.repeat(count); default -> "other"; });
    }
}
