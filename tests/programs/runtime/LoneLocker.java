package runtime;

/** A thread that locks while it is the only one running, and another that wakes now and then to lock the same object. */
public class LoneLocker {
    static volatile boolean isDone;
    static long count;

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        Thread visitor = new Thread(() -> {
            for (int visit = 0; visit < 150; visit++) {
                java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
                for (int i = 0; i < 200; i++) {
                    synchronized (lock) { count++; }
                }
            }
            isDone = true;
        });
        visitor.start();
        long own = 0;
        for (; !isDone; own++) {
            synchronized (lock) { count++; }
        }
        visitor.join();
        System.out.println(count - own);
    }
}
