package runtime;

import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

/** Use: virtual threads leave their carriers to sleep, park and, from JDK 24 on, to wait for monitors. */
// since: 21
public class Unmounting {
    static final Object lock = new Object();
    static int turn, total;

    static long sleepAt(int depth, String text, double share) throws InterruptedException {
        if (depth > 0) return sleepAt(depth - 1, text + depth, share / 2) + text.length();
        Thread.sleep(Duration.ofMillis(20));
        return text.hashCode() + (long) share;
    }

    static void runAll(int count, java.util.function.IntFunction<Callable<?>> task) throws Exception {
        List<Future<?>> results = new ArrayList<>();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < count; i++) results.add(executor.submit(task.apply(i)));
        }
        for (Future<?> result : results) result.get();
    }

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }

    static class Slow {
        static {
            LockSupport.parkNanos(1_000_000);
        }
    }

    public static void main(String[] args) throws Exception {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 500;
        var sum = new LongAdder();
        var asleep = new CountDownLatch(count);
        runAll(count, i -> () -> {
            asleep.countDown();
            asleep.await();
            sum.add(sleepAt(i % 5, "t" + i, i) + new Slow().getClass().getName().length());
            return null;
        });
        System.out.println(sum);

        Thread parked = Thread.ofVirtual().name("parked").start(() -> {
            while (!Thread.interrupted()) LockSupport.park();
            Thread.yield();
            StackTraceElement[] trace = new Throwable().getStackTrace();
            System.out.println(Thread.currentThread().getName() + " " + trace.length + " " + trace[trace.length - 1].getClassName());
        });
        await(parked, Thread.State.WAITING);
        System.out.println(Arrays.stream(parked.getStackTrace()).map(StackTraceElement::getMethodName).filter(name -> name.contains("main")).count());
        System.gc();
        parked.interrupt();
        parked.join();

        runAll(200, i -> () -> {
            synchronized (lock) {
                int before = total;
                if (i % 20 == 0) Thread.sleep(1); else Thread.yield();
                total = before + (Thread.holdsLock(lock) ? 1 : 0);
            }
            return null;
        });
        System.out.println(total);

        // Before JDK 24 a waiting thread keeps its carrier, and there are at most 256 of those.
        int waiters = Runtime.version().feature() >= 24 ? 300 : 20;
        runAll(waiters, i -> () -> {
            synchronized (lock) {
                synchronized (lock) {
                    while (turn != waiters - 1 - i) lock.wait();
                }
                turn++;
                lock.notifyAll();
            }
            return null;
        });
        runAll(1, i -> () -> {
            synchronized (lock) {
                lock.wait(5);
                return turn += Thread.holdsLock(lock) ? 1000 : 0;
            }
        });
        System.out.println(turn);

        Thread waiter = Thread.startVirtualThread(() -> {
            synchronized (lock) {
                try {
                    lock.wait();
                } catch (InterruptedException e) {
                    System.out.println(e + " " + Thread.holdsLock(lock) + " " + Thread.interrupted());
                }
            }
        });
        await(waiter, Thread.State.WAITING);
        waiter.interrupt();
        waiter.join();
    }
}
