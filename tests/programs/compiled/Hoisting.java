// options: -XX:-OmitStackTraceInFastThrow -Xbatch -XX:CompileThreshold=50
package compiled;

import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

/** A load stays in its loop while the test that makes it safe does, and a loop with slow rounds keeps its safepoint. */
public class Hoisting {
    static final int HOT = 2000;
    static final String GREEK = "\u03b1\u03b2\u03b3\u03b4";

    static class Part {
        int size = 1;
    }

    static final class Whole {
        Part part = new Part();
    }

    static final class Other {
        int first = 0x77777777, second = 0x77777777;
    }

    static int derivedIndex(int index, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum += index >= 0 && index < 4 ? GREEK.charAt(index) : 1;
        return sum;
    }

    static Object kept, neighbour;

    static int knownLength(int length, int rounds) {
        Part[] parts = new Part[length];
        Arrays.fill(parts, new Part());
        kept = parts;
        neighbour = new long[] { -1, -1, -1, -1, -1, -1 };
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum += length > 6 ? parts[6].size : 2;
        return sum;
    }

    static int castInEachArm(Object object, int rounds) {
        int sum = 0;
        for (int i = 0; object != null && i < rounds; i++) {
            Whole whole;
            switch (i % 6) {
                case 0 -> { whole = (Whole) object; sum += 1; }
                case 1 -> { whole = (Whole) object; sum += 2; }
                case 2 -> { whole = (Whole) object; sum += 3; }
                case 3 -> { whole = (Whole) object; sum += 4; }
                case 4 -> { whole = (Whole) object; sum += 5; }
                default -> whole = (Whole) object;
            }
            sum += whole.part.size;
        }
        return sum;
    }

    static volatile boolean stop;

    static void copy(byte[] from, byte[] to, int rounds) {
        for (int i = 0; i < rounds && !stop; i++) System.arraycopy(from, 0, to, 0, from.length);
    }

    /** Its code gets hot while its final field still has no value. */
    static class Table {
        static final int[] SQUARES;

        static int size() { return SQUARES == null ? -1 : SQUARES.length; }

        static {
            long sum = 0;
            for (int i = 0; i < HOT; i++) sum += size();
            SQUARES = new int[HOT];
            for (int i = 0; i < size(); i++) SQUARES[i] = i * i;
            System.out.println(sum + " " + size());
        }
    }

    public static void main(String[] args) throws Exception {
        long sum = Table.SQUARES[HOT - 1];
        for (int i = 0; i < HOT; i++) {
            sum += derivedIndex(i % 5, 20) + knownLength(i % 4 == 0 ? 1 : 8, 20) + castInEachArm(new Whole(), 24);
            copy(new byte[8], new byte[8], 20);
        }
        System.out.println(sum + " " + derivedIndex(Integer.MAX_VALUE, 20) + " " + derivedIndex(1 << 29, 20));
        try {
            castInEachArm(new Other(), 24);
        } catch (ClassCastException e) {
            System.out.println("cast");
        }

        var started = new CountDownLatch(1);
        Thread copier = new Thread(() -> {
            byte[] from = new byte[1 << 16], to = new byte[1 << 16];
            started.countDown();
            copy(from, to, Integer.MAX_VALUE);
        });
        copier.start();
        started.await();
        Thread.sleep(20);
        System.gc();
        stop = true;
        copier.join();
    }
}
