// options:
// options: -Xbatch -XX:CompileThreshold=20
package compiled;

import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.*;
import java.nio.charset.*;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.zip.*;

/** The methods for which the VM or its compiler has code of its own, on inputs of many sizes and at their edges. */
public class Intrinsics {
    interface Sample {
        Object of(int n) throws Throwable;
    }

    static class Copied implements Cloneable {
        long number = 5;
        String text = "text";
        volatile short small;

        Copied copy() throws CloneNotSupportedException { return (Copied) clone(); }
    }

    static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
    static final VarHandle OBJECTS = MethodHandles.arrayElementVarHandle(Object[].class);
    static final double[] EDGES = { 0, -0.0, 0.5, -2.5, 1e300, Double.NaN, Double.NEGATIVE_INFINITY };

    static void show(String name, Sample sample) {
        int hash = 0;
        for (int n = 0; n < 300; n++) {
            try {
                hash = hash * 31 + Arrays.deepHashCode(new Object[] { sample.of(n) });
            } catch (Throwable thrown) {
                hash = hash * 31 + thrown.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + hash);
    }

    static String text(int n) {
        return "plain ".repeat(n % 9) + (n % 5 == 0 ? "\u00e9" : n % 7 == 0 ? "\u20ac" : "") + n;
    }

    public static void main(String[] args) {
        byte[] bytes = new byte[400];
        new Random(1).nextBytes(bytes);
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")) {
            show(name, n -> {
                MessageDigest digest = MessageDigest.getInstance(name);
                digest.update(bytes, n % 13, n);
                return digest.digest();
            });
        }
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            show(sum.getClass().getName(), n -> {
                sum.update(bytes, n % 13, n);
                return sum.getValue();
            });
        }
        show("chars", n -> text(n).charAt(n % 40 - 2) + text(n).length() + text(n).hashCode());
        show("wide", n -> {
            String wide = text(n).repeat(3) + "\u4e2d" + n, other = wide.substring(0, n % 70) + "\u4e2e";
            char[] part = new char[60];
            wide.getChars(n % 5, n % 64, part, n % 3);
            return new Object[] { part, wide.hashCode(), wide.compareTo(other), text(n).compareTo(text(n + 4)), wide.indexOf('\u4e2d', n % 99),
                wide.indexOf("n " + n % 30, n % 50), wide.indexOf("\u4e2d" + n % 100), wide.indexOf(wide + "x"), wide.indexOf('#') };
        });
        show("remainder", n -> new double[] { n * -0.1 % 0.1, n * 1e13 % 0.7, n * 1.5 % -1.5, n * Double.MIN_VALUE % (3 * Double.MIN_VALUE) });
        show("values", n -> {
            Thread.State[] states = Thread.State.values();
            states[n % 7] = null;
            return Arrays.toString(states);
        });
        show("square", n -> Math.pow(EDGES[n % 7] + n / 7.0, 2));
        show("unsigned", n -> Long.divideUnsigned(-n, n % 90 - 5) + Long.remainderUnsigned(-n, 10) + Integer.remainderUnsigned(-n, n - 250));
        show("modifiers", n -> List.of(int.class, Copied.class, Sample[].class).get(n % 3).getModifiers());
        show("builder", n -> new StringBuilder("\u20ac").append(text(n)).append(text(n).toCharArray()).toString());
        show("ascii", n -> StandardCharsets.UTF_8.encode(CharBuffer.wrap(text(n).toCharArray())));
        show("math", n -> {
            double x = EDGES[n % 7], y = EDGES[n / 7 % 7];
            return new double[] { Math.min(x, y), Math.max((float) x, (float) y), Math.rint(x), Math.fma(x, y, n), (long) x, x % y };
        });
        show("bits", n -> Math.multiplyHigh(-n * 0x1234567891L, n * 0x9876543211L) + Long.rotateRight(n, -n) + Long.numberOfTrailingZeros(n));
        show("copy", n -> {
            String[] target = new String[3];
            System.arraycopy(new Object[] { "a", null, n % 50 == 49 ? n : "c" }, 0, target, n % 60 / 59, 3);
            return target;
        });
        show("clone", n -> new Object[] { new Copied().copy().text, new Copied().copy().number, Arrays.copyOf(bytes, n).clone() });
        show("arrays", n -> Array.getLength(Array.newInstance(n % 2 == 0 ? String.class : long.class, 250 - n)));
        show("classes", n -> String.valueOf(List.of(1, "", bytes, new Object()).get(n % 4).getClass().getSuperclass()));
        show("references", n -> new WeakReference<>(bytes).refersTo(n % 3 == 0 ? bytes : null) + Thread.currentThread().getName());
        show("caller", n -> MethodHandles.lookup().lookupClass().getName());
        long[] longs = new long[4];
        Object[] objects = new Object[4];
        show("atomics", n -> new Object[] {
            LONGS.getAndAdd(longs, n % 5, (long) n), LONGS.compareAndExchange(longs, n % 4, (long) n, 7L), LONGS.getVolatile(longs, 1),
            OBJECTS.getAndSet(objects, n % 4, text(n)), OBJECTS.compareAndSet(objects, n % 3, objects[0], n),
            new AtomicInteger(n).compareAndSet(n % 10, 1) });
        for (ByteBuffer buffer : List.of(ByteBuffer.wrap(bytes), ByteBuffer.allocateDirect(400).order(ByteOrder.LITTLE_ENDIAN))) {
            show("buffers", n -> buffer.putLong(n, -n).putChar(n + 3, 'x').getShort(n + 1) + buffer.getInt(n * 2 - 1) + " " + buffer.get(n));
        }
    }
}
