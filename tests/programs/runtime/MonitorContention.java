package runtime;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** Use: monitors, wait sets and interrupts stay exact while threads contend and their objects move. */
public class MonitorContention {
    static final int THREADS = 6, ROUNDS = 3000;
    static final Deque<int[]> queue = new ArrayDeque<>();
    static long total;

    static synchronized void add(int amount, int depth) {
        if (depth > 0) add(amount, depth - 1); else total += new int[] {amount}[0];
    }

    static void put(int value) throws InterruptedException {
        synchronized (queue) {
            synchronized (queue) {
                while (queue.size() == 2) queue.wait();
            }
            queue.add(new int[] {value});
            queue.notifyAll();
        }
    }

    static int take() throws InterruptedException {
        synchronized (queue) {
            while (queue.isEmpty()) queue.wait(1);
            queue.notifyAll();
            return queue.remove()[0];
        }
    }

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : ROUNDS;
        var counts = new ConcurrentHashMap<Integer, LongAdder>();
        List<Callable<Void>> tasks = new ArrayList<>();
        for (int id = 0; id < THREADS; id++) {
            boolean produces = id % 2 == 0;
            tasks.add(() -> {
                for (int i = 0; i < rounds; i++) {
                    if (produces) put(i); else add(take(), i % 3);
                    counts.computeIfAbsent(i % 100, key -> new LongAdder()).increment();
                }
                return null;
            });
        }
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        for (Future<Void> done : pool.invokeAll(tasks)) done.get();
        pool.shutdown();
        System.out.println(total + " " + counts.values().stream().mapToLong(LongAdder::sum).sum());

        Object lock = new Object();
        int hash = lock.hashCode();
        Thread waiter = new Thread(() -> {
            synchronized (lock) {
                try {
                    lock.wait();
                } catch (InterruptedException e) {
                    System.out.println(e + " " + Thread.holdsLock(lock) + " " + Thread.interrupted());
                }
            }
        });
        waiter.start();
        await(waiter, Thread.State.WAITING);
        synchronized (lock) {
            waiter.interrupt();
            await(waiter, Thread.State.BLOCKED);
            System.gc();
        }
        waiter.join();
        System.out.println(hash == lock.hashCode());
        try {
            lock.notify();
        } catch (IllegalMonitorStateException e) {
            System.out.println(e);
        }
    }
}
