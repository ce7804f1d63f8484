package lifecycle;

import static support.Assembler.*;
import java.util.stream.*;
import support.*;

/** The corners of the instruction set, lambdas and string concatenation. */
public class Use {
    record Point(int x, String y) {}
    enum Colour { RED, GREEN }

    static int select(int key) {
        return switch (key) { case 0 -> 1; case 1 -> 2; case 2 -> 3; default -> switch (key) { case -1 -> 4; case Integer.MAX_VALUE -> 5; default -> 6; }; };
    }

    @SuppressWarnings("finally")
    static int overridden() { try { throw new Error(); } finally { return 2; } }

    public static void main(String[] args) {
        long[] longs = {0, -1, 37, 65, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE};
        for (long a : longs) for (long b : longs) {
            int i = (int) a, j = (int) b;
            Show.value("int", () -> new int[] {i + j, i - j, i * j, i << j, i >> j, i >>> j, i & j, i | j, i ^ j, -i, (byte) i, (char) i, (short) i, select(i), i / j, i % j});
            Show.value("long", () -> new long[] {a + b, a - b, a * b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b, -a, a < b ? 1 : 0, a / b, a % b});
        }
        double[] doubles = {0, -0.0, 2.5, -7.75, 1e300, Double.NaN, Double.NEGATIVE_INFINITY};
        for (double a : doubles) for (double b : doubles) {
            float f = (float) a, g = (float) b;
            System.out.println((a + b) + " " + a * b + " " + a / b + " " + a % b + " " + (a < b) + (a >= b) + (a == b) + (int) a + " " + (long) b
                    + " " + (f - g) + " " + f / g + " " + f % g + " " + (f > g) + (f <= g) + (int) f + " " + (long) g + " " + -f + Math.min(a, b) + Math.max(f, g));
        }
        Show.value("multianewarray", () -> new int[2][1][0]);
        Show.value("negative", () -> new int[0][-1]);
        Show.value("bounds", () -> longs[7]);
        Show.effect("store", () -> ((Object[]) new String[1])[0] = 1);
        Show.value("finally", Use::overridden);
        Show.value("record", () -> new Point(1, "a") + " " + new Point(1, "a").equals(new Point(1, "a")) + new Point(2, "b").hashCode());
        Show.value("switches", () -> switch (Colour.valueOf("GREEN")) { case RED -> 0; case GREEN -> switch ("Aa") { case "BB" -> 1; case "Aa" -> 2; default -> 3; }; });
        Show.value("streams", () -> IntStream.range(0, 20).parallel().boxed().collect(Collectors.groupingBy(n -> n % 3)));
        for (int shuffle : new int[] {DUP_X1, DUP_X2, DUP2_X1, DUP2_X2, SWAP}) {
            Show.run("shuffle " + shuffle, new Assembler("A").run("I", BIPUSH, 1, BIPUSH, 5, BIPUSH, 25, BIPUSH, 125, shuffle, ISUB, ISUB, ISUB, IRETURN));
        }
        Show.run("wide", new Assembler("A").run("I", ICONST_0, ISTORE_0, WIDE, IINC, (short) 0, (short) -3000, ILOAD_0, IRETURN));
    }
}
