package runtime;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import support.Show;

/** {@code Thread.stop}, {@code suspend} and {@code resume}, which work up to JDK 19 and then throw or are gone. */
public class Stopping {
    static final Object LOCK = new Object();
    static volatile long rounds;

    static void ask(Thread thread, String request) throws ReflectiveOperationException {
        Thread.class.getMethod(request).invoke(thread);
    }

    static Thread start(String name, Thread.State state, Show.Action action) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = new Thread(() -> Show.effect(name, () -> { started.countDown(); action.run(); }));
        thread.setDaemon(true);
        thread.start();
        started.await();
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void stop(Thread thread) throws Exception {
        ask(thread, "stop");
        thread.join();
    }

    static void awaitRounds(long count) {
        for (long end = rounds + count; rounds < end; ) Thread.yield();
    }

    public static void main(String[] args) throws Exception {
        Show.effect("itself", () -> ask(Thread.currentThread(), "stop"));
        System.out.println("interrupted: " + Thread.interrupted());
        if (Runtime.version().feature() > 19) return;

        stop(start("sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(1_000_000)));
        stop(start("waiting", Thread.State.WAITING, () -> { synchronized (LOCK) { LOCK.wait(); } }));
        stop(start("parked", Thread.State.WAITING, () -> { while (true) LockSupport.park(); }));

        Thread counter = start("counting", Thread.State.RUNNABLE, () -> { synchronized (LOCK) { while (true) rounds++; } });
        awaitRounds(1_000_000);
        ask(counter, "suspend");
        long seen = rounds;
        System.gc();
        Thread.sleep(20);
        System.out.println("stands still: " + (rounds == seen) + " " + counter.getState());
        ask(counter, "resume");
        awaitRounds(1000);
        ask(counter, "suspend");
        stop(counter);
        synchronized (LOCK) { System.out.println("its monitor is free"); }

        Thread unborn = new Thread(() -> System.out.println("it runs"));
        ask(unborn, "stop");
        unborn.start();
        unborn.join();
    }
}
