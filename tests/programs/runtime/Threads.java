package runtime;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;
import support.Show;

/** Monitors, waiting, parking, interrupts and the states of threads. */
public class Threads {
    static final Object LOCK = new Object();
    static int shared;
    static volatile boolean stop;

    static Thread start(String name, Show.Action action) {
        Thread thread = new Thread(() -> Show.effect(name, action), name);
        thread.start();
        return thread;
    }

    static void await(Thread thread, Thread.State state) { while (thread.getState() != state) Thread.yield(); }

    static void interrupt(String name, Thread.State state, Show.Action action) throws InterruptedException {
        Thread thread = start(name, action);
        await(thread, state);
        thread.interrupt();
        thread.join();
        System.out.println(thread.getState() + " " + thread.isAlive());
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        Show.value("main", () -> new Object[] {main.getName(), main.getPriority(), main.isDaemon(), main.getThreadGroup(), main.getThreadGroup().getParent(), main.getState(), main.isAlive()});
        AtomicLong atomic = new AtomicLong();
        ConcurrentMap<Integer, Integer> map = new ConcurrentHashMap<>();
        ExecutorService pool = Executors.newFixedThreadPool(4);
        pool.invokeAll(Collections.nCopies(4, Executors.callable(() -> {
            for (int i = 0; i < 20_000; i++) { synchronized (LOCK) { shared++; } atomic.incrementAndGet(); map.merge(i % 5, 1, Integer::sum); }
        })));
        pool.shutdown();
        System.out.println(shared + " " + atomic + " " + map);

        interrupt("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(60_000));
        interrupt("wait", Thread.State.WAITING, () -> { synchronized (LOCK) { LOCK.wait(); } });
        interrupt("park", Thread.State.WAITING, () -> { while (!Thread.interrupted()) LockSupport.park(); });
        Thread blocked;
        synchronized (LOCK) {
            blocked = start("blocked", () -> { synchronized (LOCK) { LOCK.notifyAll(); } });
            await(blocked, Thread.State.BLOCKED);
            System.out.println(blocked.getStackTrace()[0] + " " + Thread.holdsLock(LOCK) + " " + Thread.getAllStackTraces().containsKey(blocked));
            LOCK.wait();
        }
        blocked.join();
        Thread spinner = start("spinner", () -> { while (!stop) { } });
        System.gc();
        stop = true;
        spinner.join();
        Show.effect("not owner", LOCK::notify);
        Show.effect("negative", () -> Thread.sleep(-1));
        Show.effect("restart", spinner::start);
        Show.value("timeout", () -> new SynchronousQueue<>().poll(5, TimeUnit.MILLISECONDS));
        Thread failing = new Thread(() -> { throw new IllegalStateException("uncaught"); });
        failing.setUncaughtExceptionHandler((thread, thrown) -> System.out.println(thread.getName() + " " + thrown));
        failing.start();
        failing.join();
    }
}
