import java.util.*;
import java.util.function.*;
import java.util.stream.*;

/** Small workloads for comparing VMs. Prints a kernel's checksum, then its nanoseconds from the first, cold round on. */
public class Kernels {
    record Kernel(int rounds, LongSupplier round) {}

    static final Map<String, Kernel> ALL = new LinkedHashMap<>();

    static void add(String name, int rounds, LongSupplier round) {
        ALL.put(name, new Kernel(rounds, round));
    }

    static {
        add("calls", 12, () -> fib(35));
        add("dispatch", 20, Kernels::dispatch);
        add("sieve", 15, Kernels::sieve);
        add("sort", 6, Kernels::sort);
        add("matrix", 20, Kernels::matrix);
        add("nbody", 20, Kernels::nbody);
        add("trees", 25, Kernels::trees);
        add("strings", 15, Kernels::strings);
        add("maps", 8, Kernels::maps);
        add("streams", 25, Kernels::streams);
        add("locks", 25, Kernels::locks);
        add("exceptions", 3, Kernels::exceptions);
        add("switches", 40, Kernels::switches);
        add("regex", 20, Kernels::regex);
        add("mandelbrot", 10, AlgorithmKernels::mandelbrot);
        add("fannkuch", 3, AlgorithmKernels::fannkuch);
        add("spectral", 8, AlgorithmKernels::spectral);
        add("alignment", 15, AlgorithmKernels::alignment);
        add("dijkstra", 8, AlgorithmKernels::dijkstra);
        add("words", 15, LibraryKernels::words);
        add("parser", 15, AlgorithmKernels::parser);
        add("vectors", 15, AlgorithmKernels::vectors);
        add("cache", 4, LibraryKernels::cache);
        add("handles", 15, LibraryKernels::handles);
        add("concurrent", 10, LibraryKernels::concurrent);
        add("digests", 10, LibraryKernels::digests);
        add("bignum", 8, LibraryKernels::bignum);
        add("bytes", 15, LibraryKernels::bytes);
        add("arrays", 20, GapKernels::arrays);
        add("buffers", 5, GapKernels::buffers);
        add("ciphers", 5, GapKernels::ciphers);
        add("distances", 30, GapKernels::distances);
        add("reflection", 10, GapKernels::reflection);
        add("unicode", 30, GapKernels::unicode);
        add("bitwise", 30, GapKernels::bitwise);
        add("blocks", 10, GapKernels::blocks);
        add("life", 15, GapKernels::life);
        add("faults", 10, GapKernels::faults);
    }

    /** Takes a kernel's name, and perhaps how many rounds to run. */
    public static void main(String[] args) {
        if (args.length == 0) {
            ALL.keySet().forEach(System.out::println);
            return;
        }
        Kernel kernel = ALL.get(args[0]);
        long start = System.nanoTime(), checksum = 0;
        for (int left = args.length > 1 ? Integer.parseInt(args[1]) : kernel.rounds; left > 0; left--) {
            checksum = checksum * 31 + kernel.round.getAsLong();
        }
        long time = System.nanoTime() - start;
        System.out.println(checksum);
        System.out.println(time);
    }

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    interface Shape {
        int area();
    }

    record Square(int side) implements Shape {
        public int area() { return side * side; }
    }

    record Rectangle(int width, int height) implements Shape {
        public int area() { return width * height; }
    }

    record Triangle(int base, int height) implements Shape {
        public int area() { return base * height / 2; }
    }

    static long dispatch() {
        Shape[] shapes = new Shape[999];
        Arrays.setAll(shapes, i -> i % 3 == 0 ? new Square(i) : i % 3 == 1 ? new Rectangle(i, 7) : new Triangle(i, 9));
        long sum = 0;
        for (int round = 0; round < 10_000; round++) {
            for (Shape shape : shapes) sum += shape.area();
        }
        return sum;
    }

    static long sieve() {
        long count = 0;
        for (int round = 0; round < 12; round++) {
            boolean[] composite = new boolean[1_000_000];
            for (int i = 2; i < composite.length; i++) {
                if (composite[i]) continue;
                count++;
                for (int j = 2 * i; j < composite.length; j += i) composite[j] = true;
            }
        }
        return count;
    }

    static long sort() {
        int[] values = new Random(1).ints(1_000_000).toArray();
        Arrays.sort(values);
        return values[values.length / 2];
    }

    static long matrix() {
        int n = 300;
        double[][] a = new double[n][n], b = new double[n][n], c = new double[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                a[i][j] = i + j * 0.5;
                b[i][j] = i - j * 0.25;
            }
        }
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                double sum = 0;
                for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        }
        return Arrays.deepHashCode(c);
    }

    static class Body {
        double x, y, z, vx, vy, vz, mass;
    }

    static long nbody() {
        Random random = new Random(2);
        Body[] bodies = new Body[5];
        for (int i = 0; i < bodies.length; i++) {
            Body body = bodies[i] = new Body();
            body.x = random.nextDouble() * 20;
            body.y = random.nextDouble() * 20;
            body.z = random.nextDouble() * 20;
            body.mass = random.nextDouble();
        }
        for (int step = 0; step < 300_000; step++) {
            for (int i = 0; i < bodies.length; i++) {
                Body a = bodies[i];
                for (int j = i + 1; j < bodies.length; j++) {
                    Body b = bodies[j];
                    double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
                    double square = dx * dx + dy * dy + dz * dz;
                    double scale = 0.01 / (square * Math.sqrt(square));
                    a.vx -= dx * b.mass * scale;
                    a.vy -= dy * b.mass * scale;
                    a.vz -= dz * b.mass * scale;
                    b.vx += dx * a.mass * scale;
                    b.vy += dy * a.mass * scale;
                    b.vz += dz * a.mass * scale;
                }
            }
            for (Body body : bodies) {
                body.x += 0.01 * body.vx;
                body.y += 0.01 * body.vy;
                body.z += 0.01 * body.vz;
            }
        }
        return Double.doubleToLongBits(bodies[0].x);
    }

    record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    static long trees() {
        Tree kept = Tree.of(18);
        long sum = 0;
        for (int round = 0; round < 100; round++) sum += Tree.of(14).size();
        return sum + kept.size();
    }

    static long strings() {
        long sum = 0;
        for (int round = 0; round < 40_000; round++) {
            StringBuilder builder = new StringBuilder();
            for (int i = 0; i < 6; i++) builder.append("item").append(round + i).append(',');
            String text = builder + "end" + round;
            for (String part : text.split(",")) sum += part.toUpperCase(Locale.ROOT).hashCode() + part.indexOf("m1");
        }
        return sum;
    }

    static long maps() {
        Map<Integer, List<Integer>> groups = new HashMap<>();
        TreeMap<Integer, Integer> counts = new TreeMap<>();
        for (int i = 0; i < 400_000; i++) {
            groups.computeIfAbsent(i * 31 % 50_021, key -> new ArrayList<>()).add(i);
            counts.merge(i * 17 % 1009, 1, Integer::sum);
        }
        long sum = counts.hashCode();
        for (List<Integer> group : groups.values()) {
            for (int value : group) sum += value;
        }
        return sum;
    }

    static long streams() {
        List<Integer> numbers = IntStream.range(0, 100_000).boxed().collect(Collectors.toList());
        long sum = 0;
        for (int round = 0; round < 10; round++) {
            sum += numbers.stream().filter(n -> n % 3 != 0).map(n -> n * 2)
                .collect(Collectors.groupingBy(n -> n % 10, Collectors.counting())).hashCode();
        }
        return sum;
    }

    static long locks() {
        Vector<Integer> vector = new Vector<>(List.of(1, 2, 3));
        var counter = new java.util.concurrent.atomic.AtomicLong();
        var lock = new java.util.concurrent.locks.ReentrantLock();
        for (int i = 0; i < 1_000_000; i++) {
            lock.lock();
            counter.addAndGet(vector.get(i % 3));
            lock.unlock();
        }
        return counter.get();
    }

    static int fail(int depth) {
        if (depth == 0) throw new IllegalStateException("failed");
        return fail(depth - 1) + 1;
    }

    static long exceptions() {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            try {
                sum += fail(i % 8);
            } catch (IllegalStateException e) {
                sum += e.getMessage().length();
            }
        }
        return sum;
    }

    static long switches() {
        byte[] program = new byte[1000];
        new Random(3).nextBytes(program);
        long state = 1;
        for (int round = 0; round < 10_000; round++) {
            for (byte op : program) {
                switch (op & 7) {
                    case 0 -> state += op;
                    case 1 -> state ^= state << 13;
                    case 2 -> state ^= state >>> 7;
                    case 3 -> state *= 31;
                    case 4 -> state = -state;
                    default -> state += round;
                }
            }
        }
        return state;
    }

    static long regex() {
        var pattern = java.util.regex.Pattern.compile("(\\w+)@(\\w+)\\.(com|org)");
        String text = "write to ann@example.org or to bob42@example.com, not to nobody@nowhere. ".repeat(50);
        long sum = 0;
        for (int round = 0; round < 200; round++) {
            for (var matcher = pattern.matcher(text); matcher.find(); ) sum += matcher.group(1).length();
        }
        return sum;
    }
}
