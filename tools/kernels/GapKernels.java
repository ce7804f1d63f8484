import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Kernels for HotSpot's special skills: vectors, removing locks, unrolling, intrinsics and reused exceptions. */
class GapKernels {
    static long arrays() {
        int n = 4096;
        int[] x = new Random(1).ints(n).toArray(), y = new int[n];
        float[] levels = new float[n];
        long sum = 0;
        for (int round = 0; round < 6000; round++) {
            for (int i = 0; i < n; i++) y[i] = round;
            for (int i = 0; i < n; i++) y[i] += x[i] * 3;
            for (int i = 0; i < n; i++) levels[i] = levels[i] * 0.5f + y[i];
            int total = 0;
            for (int value : y) total += value;
            sum += total + Arrays.hashCode(y);
        }
        return sum + Arrays.hashCode(levels);
    }

    static long buffers() {
        long sum = 0;
        for (int round = 0; round < 300_000; round++) {
            StringBuffer buffer = new StringBuffer();
            for (int i = 0; i < 20; i++) buffer.append((char) ('a' + i));
            Stack<Integer> stack = new Stack<>();
            for (int i = 0; i < 5; i++) stack.push(i);
            while (!stack.isEmpty()) sum += stack.pop() + buffer.length();
        }
        return sum;
    }

    static long ciphers() {
        byte[] text = new byte[1 << 20];
        new Random(1).nextBytes(text);
        long sum = 0;
        try {
            for (int round = 0; round < 16; round++) {
                Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
                cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(text, 0, 32, "AES"), new GCMParameterSpec(128, text, round, 12));
                sum += Arrays.hashCode(cipher.doFinal(text));
            }
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        return sum;
    }

    static long distances() {
        double sum = 0;
        for (int i = 0; i < 3_000_000; i++) sum += Math.sqrt(Math.pow(i, 2) + Math.pow(i - 5, 2));
        return (long) sum;
    }

    public static class Bean {
        public int size;
        public String name = "bean";

        public void setSize(int size) { this.size = size; }
    }

    static long reflection() {
        Field[] fields = Bean.class.getFields();
        long sum = 0;
        try {
            for (int i = 0; i < 400_000; i++) {
                Bean bean = Bean.class.getConstructor().newInstance();
                Bean.class.getMethod("setSize", int.class).invoke(bean, i);
                for (Field field : fields) sum += field.get(bean).hashCode();
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        return sum;
    }

    static long unicode() {
        String text = "\u4e2d\u6587 text with \u03b1\u03b2 words, ".repeat(200);
        long sum = 0;
        for (int i = 0; i < 1500; i++) {
            sum += text.indexOf("zz") + text.indexOf('#') + text.compareTo(text + "a") + text.substring(1).hashCode();
            sum += text.getBytes(StandardCharsets.UTF_8).length + text.toCharArray().length;
        }
        return sum;
    }

    static long bitwise() {
        int sum = -1;
        for (int word = 0; word < 1_000_000; word++) {
            sum ^= word;
            for (int bit = 0; bit < 8; bit++) sum = (sum & 1) != 0 ? sum >>> 1 ^ 0xEDB88320 : sum >>> 1;
        }
        return sum;
    }

    static long blocks() {
        ByteBuffer direct = ByteBuffer.allocateDirect(8 << 20);
        long sum = 0;
        for (int round = 0; round < 20; round++) {
            byte[] block = new byte[direct.clear().capacity()];
            direct.putInt(0, round);
            while (direct.hasRemaining()) direct.get(block, direct.position(), 64);
            sum += block[3];
        }
        return sum;
    }

    static long life() {
        int n = 128;
        Random random = new Random(1);
        boolean[][] grid = new boolean[n][n];
        for (int i = 0; i < n * n; i++) grid[i / n][i % n] = random.nextInt(10) < 3;
        long sum = 0;
        for (int generation = 0; generation < 60; generation++) {
            boolean[][] next = new boolean[n][n];
            for (int y = 0; y < n; y++) {
                for (int x = 0; x < n; x++) {
                    int around = 0;
                    for (int dy = -1; dy <= 1; dy++) {
                        for (int dx = -1; dx <= 1; dx++) {
                            if ((dx != 0 || dy != 0) && grid[(y + dy + n) % n][(x + dx + n) % n]) around++;
                        }
                    }
                    next[y][x] = around == 3 || around == 2 && grid[y][x];
                    sum += around;
                }
            }
            grid = next;
        }
        return sum;
    }

    static long faults() {
        int[] numbers = new int[7];
        Object[] objects = {"a", "b", null, 1, "c", "d", "e"};
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            try {
                sum += numbers[i & 7] / (i % 5) + ((String) objects[i % 7]).length();
            } catch (RuntimeException e) {
                sum += 3;
            }
        }
        return sum;
    }
}
