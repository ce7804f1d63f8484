// options: -Xbatch -XX:CompileThreshold=50
package compiled;

import java.util.function.IntSupplier;
import support.Show;

/** Code that gets hot while it uses a class that is being initialized still makes other threads wait, or fail. */
public class Initializing {
    static final int HOT = 5000;

    static int heat(IntSupplier use) {
        int sum = 0;
        for (int i = 0; i < HOT; i++) sum += use.getAsInt();
        return sum;
    }

    static int read() { return Slow.value; }
    static int write() { return Slow.written = 7; }
    static int call() { return Slow.get(); }
    static int make() { return new Slow().own; }
    static int broken() { return Broken.value; }

    static final IntSupplier[] USES = {Initializing::read, Initializing::write, Initializing::call, Initializing::make};
    static final Thread[] OTHERS = new Thread[USES.length];
    static final String[] SEEN = new String[USES.length];
    static volatile boolean isDone;

    static void startOther(int index) {
        OTHERS[index] = new Thread(() -> SEEN[index] = USES[index].getAsInt() + " " + isDone);
        OTHERS[index].start();
    }

    static class Slow {
        static int value = 1, written;
        int own = value;

        static int get() { return value; }

        static {
            for (int i = 0; i < USES.length; i++) {
                System.out.println(heat(USES[i]));
                startOther(i);
            }
            Show.effect("others may have come", () -> Thread.sleep(100));
            value = 2;
            isDone = true;
        }
    }

    static class Broken {
        static int value = 3;

        static {
            if (heat(Initializing::broken) > 0) throw new IllegalStateException("late");
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println(Slow.value);
        for (int i = 0; i < USES.length; i++) {
            OTHERS[i].join();
            System.out.println(SEEN[i] + " " + heat(USES[i]));
        }
        Show.value("first", Initializing::broken);
        Show.value("again", Initializing::broken);
    }
}
