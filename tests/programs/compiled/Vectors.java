// options:
// options: -Xbatch
package compiled;

import java.util.*;
import java.util.function.*;

/** Loops that may run in vectors, over ranges of every length, on arrays that are the same, and past their ends. */
public class Vectors {
    interface Loop<T> {
        long run(T a, T b, int from, int to);
    }

    static final int SIZE = 90;

    static <T> void test(String name, Function<Random, T> make, Loop<T> loop) {
        Random random = new Random(1);
        long hash = 0;
        T a = make.apply(random), b = make.apply(random);
        for (int round = 0; round < 1500; round++) hash += loop.run(a, b, 1, SIZE - 1);
        for (int round = 0; round < 260; round++) {
            a = make.apply(random);
            b = round % 3 == 0 ? a : make.apply(random);
            int from = 1 + round % 11, to = round < 250 ? round % SIZE : SIZE + 20;
            try {
                hash = hash * 31 + loop.run(a, b, from, to);
            } catch (ArrayIndexOutOfBoundsException e) {
                hash++;
            }
            hash = hash * 31 + Arrays.deepHashCode(new Object[] {a, b});
        }
        System.out.println(name + " " + hash);
    }

    static void ints(String name, Loop<int[]> loop) {
        test(name, random -> random.ints(SIZE).toArray(), loop);
    }

    static void doubles(String name, Loop<double[]> loop) {
        test(name, random -> random.doubles(SIZE, -2, 2).toArray(), loop);
    }

    static byte[] bytes(Random random) {
        byte[] bytes = new byte[SIZE];
        random.nextBytes(bytes);
        return bytes;
    }

    static char[] chars(Random random) {
        char[] chars = new char[SIZE];
        for (int i = 0; i < SIZE; i++) chars[i] = (char) random.nextInt();
        return chars;
    }

    public static void main(String[] args) {
        ints("fill", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] = n; return 0; });
        ints("count", (a, b, m, n) -> { int i = m; for (; i <= n; i++) a[i] = i * i - m; return i; });
        ints("down", (a, b, m, n) -> { for (int i = n; i >= m; i--) a[i] += b[i - m]; return 0; });
        ints("mix", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] += b[i] * 3 ^ a[i] >>> n | b[i] << 35 & a[i] >> 3; return 0; });
        ints("forward", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] = b[i - 1] + 1; return 0; });
        ints("prefix", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] += a[i - 1]; return 0; });
        ints("two stores", (a, b, m, n) -> { for (int i = m; i < n; i++) { a[i] = i; b[i + 1] = -i; } return 0; });
        ints("swap", (a, b, m, n) -> { for (int i = m; i < n; i++) { int x = a[i]; a[i] = b[i]; b[i] = x + 1; } return 0; });
        ints("one element", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] += b[m + 3] - b[20]; return 0; });
        ints("narrow", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] = (byte) b[i] + (char) a[i] - (short) Math.abs(b[i]); return 0; });
        ints("sum", (a, b, m, n) -> { int s = n; for (int i = m; i < n; i++) s += a[i] * b[i + 1]; return s; });
        ints("wide sum", (a, b, m, n) -> { long s = 5; for (int i = m; i < n; i++) s += (long) a[i] * b[i]; return s; });
        ints("running sum", (a, b, m, n) -> { int s = 0; for (int i = m; i < n; i++) b[i] = s += a[i]; return s; });
        ints("least", (a, b, m, n) -> { int s = 7; for (int i = m; i < n; i++) s = Math.min(s, a[i] >>> 26); return s; });
        ints("parity", (a, b, m, n) -> { int s = n; for (int x : a) s ^= x; return s; });
        ints("choice", (a, b, m, n) -> { int s = 0; for (int i = m; i < n; i++) { int x = b[i] * 77; s += x < m ? x >> 1 : x > 1 << 30 ? i : 7; } return s; });
        ints("last", (a, b, m, n) -> { int s = 0; for (int i = m; i < n; i++) s = a[i] + 1; return s; });
        test("longs", random -> random.longs(SIZE).toArray(), (a, b, m, n) -> {
            long s = -1;
            for (int i = m; i < n; i++) s &= (a[i] = (a[i] >> n) * b[i] - (b[i] >>> 40) + i) | 0xF0F0;
            return s;
        });
        doubles("stencil", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] = Math.sqrt(-b[i - 1]) / Math.abs(b[i + 1]); return 0; });
        doubles("scale", (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] -= b[i] * b[m]; return 0; });
        doubles("ordered sum", (a, b, m, n) -> { double s = 0; for (int i = m; i < n; i++) s += a[i]; return Double.hashCode(s); });
        test("floats", random -> new float[SIZE], (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] = b[i] * 0.5f + i; return 0; });
        test("bytes", Vectors::bytes, (a, b, m, n) -> { int s = 0; for (int i = m; i < n; i++) s += a[i] ^= b[i] >> 1; return s; });
        test("chars", Vectors::chars, (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] += b[i] >> 3; return 0; });
        test("shorts", random -> new short[SIZE], (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] = (short) (i * 999); int s = 0; for (short x : b) s += x; return s; });
        test("booleans", random -> new boolean[SIZE], (a, b, m, n) -> { for (int i = m; i < n; i++) a[i] = true; for (int i = m; i < n; i++) b[i] ^= a[i - 1]; return 0; });
    }
}
