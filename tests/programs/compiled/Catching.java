// options: -XX:-OmitStackTraceInFastThrow -Xbatch -XX:CompileThreshold=50
package compiled;

import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** Exceptions that compiled code catches itself, and arrays of arrays: hot on some cases, then given others. */
public class Catching {
    static class Signal extends RuntimeException {
        final int value;

        Signal(int value) {
            super(null, null, false, false);
            this.value = value;
        }
    }

    static final class Narrow extends Signal {
        Narrow(int value) { super(value); }
    }

    static final Object LOCK = new Object();
    static int effects;

    static RuntimeException pick(int kind, int i) {
        return switch (kind) {
            case 0 -> new Signal(i);
            case 1 -> new Narrow(i);
            case 2 -> new IllegalStateException();
            default -> null;
        };
    }

    static int sameMethod(int kinds) {
        int sum = 0;
        for (int i = 0; i < 40; i++) {
            try {
                sum += 3;
                if (i % 3 != 0) throw pick(i % kinds, i);
                sum *= 5;
            } catch (Narrow narrow) {
                sum -= narrow.value;
            } catch (Signal signal) {
                sum ^= signal.value;
            } catch (NullPointerException missing) {
                sum += 11;
            }
        }
        return sum;
    }

    static int thrower(int kind, int i) {
        if (i % 2 == 0) throw pick(kind, i);
        return i;
    }

    static int cleaner(int kind, int i) {
        try {
            return thrower(kind, i);
        } finally {
            effects++;
        }
    }

    static int blockLocker(int kind, int i) {
        synchronized (LOCK) { return thrower(kind, i); }
    }

    static synchronized int methodLocker(int kind, int i) { return thrower(kind, i); }

    static int throughCallees(int kinds) {
        long sum = 0;
        for (int i = 0; i < 40; i++) {
            int[] local = {i, kinds};
            try { sum += cleaner(i % kinds, i); } catch (Signal signal) { sum += signal.value * local[0]++; }
            try { sum += blockLocker(i % kinds, i); } catch (RuntimeException any) { sum += local[0]; }
            try { sum += methodLocker(i % kinds, i); } catch (RuntimeException any) { sum -= local[1]; }
        }
        return (int) sum + (Thread.holdsLock(LOCK) || Thread.holdsLock(Catching.class) ? 1 << 20 : 0);
    }

    static int retries(int kinds) {
        for (int attempt = 0, left = 20; ; attempt += 2) {
            try {
                return thrower(left % kinds, --left == 0 ? attempt + 1 : attempt);
            } catch (Signal again) {
                effects += again.value;
            }
        }
    }

    static int grids(int kinds) {
        int sum = 0;
        for (int i = 0; i < 20; i++) {
            long[][] full = new long[i % 3][kinds == 4 ? -i : i];
            String[][][] open = new String[2][kinds == 3 && i == 7 ? 100_000 : i % 2][];
            if (full.length > 1) full[1][0] = i;
            sum += Arrays.deepHashCode(full) + open[1].length + (open[0] == open[1] ? 1 : 0);
        }
        return sum;
    }

    static void run(String name, IntUnaryOperator body) {
        for (int kinds = 1; kinds <= 4; kinds++) {
            int sum = 0;
            String last = "";
            for (int round = 0; round < (kinds == 3 ? 70 : 200); round++) {
                try {
                    sum += body.applyAsInt(kinds);
                } catch (RuntimeException thrown) {
                    last = thrown.getClass() + " at " + thrown.getStackTrace()[0];
                }
            }
            System.out.println(name + " " + kinds + ": " + sum + " " + effects + " " + last);
        }
    }

    public static void main(String[] args) {
        run("sameMethod", Catching::sameMethod);
        run("throughCallees", Catching::throughCallees);
        run("retries", Catching::retries);
        run("grids", Catching::grids);
    }
}
