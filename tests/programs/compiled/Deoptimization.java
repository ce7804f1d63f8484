// options: -XX:-OmitStackTraceInFastThrow
// options: -XX:-OmitStackTraceInFastThrow -Xbatch -XX:CompileThreshold=20
package compiled;

import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.function.*;

/** Code gets hot on one case and then meets another. Results, messages, traces and initialization stay as they were. */
public class Deoptimization {
    static final int HOT = 3000;

    static class Base {
        int value() { return 1; }
    }

    static class Late extends Base {
        static { System.out.println("Late is initialized"); }

        int value() { return 100; }
    }

    static Base shared = new Base();

    static void replace(int round) throws Exception {
        if (round == HOT - 10) {
            shared = (Base) Class.forName("compiled.Deoptimization$Late").getDeclaredConstructor().newInstance();
        }
    }

    /** The subclass is loaded while this frame waits for a call, with an object that has not been made. */
    static long overriddenOnTheStack(int rounds) throws Exception {
        long sum = 0;
        var method = Deoptimization.class.getDeclaredMethod("replace", int.class);
        for (int round = 0; round < rounds; round++) {
            int[] pair = { round, shared.value() };
            method.invoke(null, round);
            sum += pair[0] + pair[1] + shared.value();
        }
        return sum;
    }

    record Point(int x, double y, Object tag) {}

    static class Cell {
        Point point;
        byte small;
        long large;
    }

    static Object escaped;

    static double rarelyEscapes(int n) {
        Cell cell = new Cell(), same = cell;
        for (int i = 0; i < 3; i++) cell.large += n + i;
        cell.point = new Point(n, n / 2.0, "tag");
        cell.small = (byte) n;
        if (n < 0) escaped = List.of(cell.point, cell.small, cell.large, cell == same);
        return cell.point.y() + same.small + cell.large;
    }

    static int element(int[] array, int index) { return array[index]; }

    static int sum(int[] array, int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++) sum += element(array, i + 1);
        return sum;
    }

    static int backwards(int[] array, int from, int step) {
        int count = 0;
        for (int i = from; i >= 0; i -= 2) array[i + step] = count++;
        return count;
    }

    static int cast(Object object, int divisor) { return ((String) object).length() / divisor; }

    static void store(Object[] array, Object value) { array[0] = value; }

    static synchronized int locked(Object lock, int[] array) {
        synchronized (lock) {
            return array.length;
        }
    }

    static int depth(int n) { return depth(n + 1) + 1; }

    static class Lazy {
        static final int VALUE = show();

        static int show() {
            System.out.println("Lazy is initialized");
            return 7;
        }
    }

    static int lazily(int n) { return n > HOT ? Lazy.VALUE : n; }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static volatile boolean stop;

    static void warmThen(IntConsumer usual, Runnable... others) {
        for (Runnable other : others) {
            for (int round = 0; round < HOT; round++) usual.accept(round);
            try {
                other.run();
                System.out.println("returned");
            } catch (RuntimeException thrown) {
                var own = Arrays.stream(thrown.getStackTrace()).filter(it -> it.getClassName().startsWith("compiled"));
                System.out.println(thrown + " " + own.map(it -> it.getLineNumber()).toList());
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(overriddenOnTheStack(HOT));
        warmThen(Deoptimization::rarelyEscapes, () -> System.out.println(rarelyEscapes(-300) + " " + escaped));

        int[] numbers = new int[20];
        Arrays.setAll(numbers, i -> i * i);
        warmThen(round -> sum(numbers, 0, 19), () -> sum(numbers, 0, 20), () -> sum(numbers, -2, 5), () -> sum(null, 0, 0),
            () -> sum(null, 0, 1), () -> sum(numbers, Integer.MAX_VALUE - 1, Integer.MAX_VALUE));
        warmThen(round -> backwards(numbers, 18, 1), () -> backwards(numbers, 18, -1), () -> backwards(numbers, 19, 1));
        System.out.println(Arrays.toString(numbers));
        warmThen(round -> cast("text", 2), () -> cast(1, 2), () -> cast(null, 2), () -> cast("", 0));
        warmThen(round -> store(new String[1], "text"), () -> store(new String[1], 1), () -> store(new Number[1], 1));
        warmThen(round -> locked(numbers, numbers), () -> locked(numbers, null), () -> locked(null, numbers));
        System.out.println(Thread.holdsLock(numbers) + " " + Thread.holdsLock(Deoptimization.class));
        warmThen(Deoptimization::lazily, () -> System.out.println(lazily(HOT + 1)));

        for (int round = 0; round < 3; round++) {
            try {
                depth(0);
            } catch (StackOverflowError error) {
                System.out.println(error.getStackTrace()[0].getMethodName());
            }
        }

        long total = 0;
        for (int round = 0; round < 10 * HOT; round++) {
            if (round % HOT == 0) SITE.setTarget(MethodHandles.constant(int.class, round));
            total += (int) INVOKER.invokeExact();
        }
        System.out.println(total);

        var spinning = new CountDownLatch(1);
        Thread spinner = new Thread(() -> {
            for (long rounds = 0; !stop; rounds++) {
                if (rounds == 100 * HOT) spinning.countDown();
            }
        });
        spinner.start();
        spinning.await();
        var weak = new WeakReference<>(new Object());
        System.gc();
        stop = true;
        spinner.join();
        System.out.println(weak.get());
    }
}
