import java.util.*;

/** Kernels whose time is in their own code. */
class AlgorithmKernels {
    static long mandelbrot() {
        long inside = 0;
        for (int row = 0; row < 600; row++) {
            for (int column = 0; column < 600; column++) {
                double x = 0, y = 0, real = column / 300.0 - 1.5, imaginary = row / 300.0 - 1;
                int step = 0;
                for (; step < 100 && x * x + y * y <= 4; step++) {
                    double next = x * x - y * y + real;
                    y = 2 * x * y + imaginary;
                    x = next;
                }
                inside += step;
            }
        }
        return inside;
    }

    static long fannkuch() {
        int n = 10, most = 0, r = n;
        int[] order = new int[n], flipped = new int[n], count = new int[n];
        Arrays.setAll(order, i -> i);
        while (true) {
            for (; r != 1; r--) count[r - 1] = r;
            for (int i = 0; i < n; i++) flipped[i] = order[i];
            int flips = 0;
            for (int first; (first = flipped[0]) != 0; flips++) {
                for (int low = 0, high = first; low < high; low++, high--) {
                    int kept = flipped[low];
                    flipped[low] = flipped[high];
                    flipped[high] = kept;
                }
            }
            most = Math.max(most, flips);
            do {
                if (r == n) return most;
                int first = order[0];
                for (int i = 0; i < r; i++) order[i] = order[i + 1];
                order[r] = first;
            } while (--count[r++] == 0);
            r--;
        }
    }

    static double entry(int i, int j) {
        return 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1);
    }

    static long spectral() {
        double[] vector = new double[1500], product = new double[vector.length];
        Arrays.fill(vector, 1);
        for (int round = 0; round < 16; round++) {
            for (int i = 0; i < vector.length; i++) {
                double sum = 0;
                for (int j = 0; j < vector.length; j++) sum += (round % 2 == 0 ? entry(i, j) : entry(j, i)) * vector[j];
                product[i] = sum;
            }
            System.arraycopy(product, 0, vector, 0, vector.length);
        }
        return Arrays.hashCode(vector);
    }

    static String letters(Random random, int length) {
        return random.ints(length, 'a', 'e').collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append).toString();
    }

    static long alignment() {
        Random random = new Random(4);
        String first = letters(random, 2500), second = letters(random, 2500);
        int[][] cost = new int[first.length() + 1][second.length() + 1];
        for (int i = 1; i <= first.length(); i++) {
            for (int j = 1; j <= second.length(); j++) {
                int change = first.charAt(i - 1) == second.charAt(j - 1) ? 0 : 1;
                cost[i][j] = Math.min(cost[i - 1][j - 1] + change, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
        }
        return cost[first.length()][second.length()];
    }

    record Road(int to, int length) {}

    record Visit(int town, long distance) {}

    static long dijkstra() {
        Random random = new Random(5);
        List<List<Road>> roads = new ArrayList<>();
        for (int town = 0; town < 100_000; town++) {
            roads.add(new ArrayList<>());
            for (int i = 0; i < 6; i++) roads.get(town).add(new Road(random.nextInt(100_000), 1 + random.nextInt(99)));
        }
        long[] best = new long[roads.size()];
        Arrays.fill(best, Long.MAX_VALUE);
        var queue = new PriorityQueue<>(Comparator.comparingLong(Visit::distance));
        for (Visit visit = new Visit(0, 0); visit != null; visit = queue.poll()) {
            if (visit.distance >= best[visit.town]) continue;
            best[visit.town] = visit.distance;
            for (Road road : roads.get(visit.town)) {
                if (visit.distance + road.length < best[road.to]) queue.add(new Visit(road.to, visit.distance + road.length));
            }
        }
        return Arrays.hashCode(best);
    }

    interface Expression {
        long value(long x);
    }

    static class Parser {
        final String text;
        int at;

        Parser(String text) {
            this.text = text;
        }

        boolean takes(char wanted) {
            boolean found = at < text.length() && text.charAt(at) == wanted;
            if (found) at++;
            return found;
        }

        Expression sum() {
            Expression left = product();
            if (takes('+')) {
                Expression right = sum();
                return x -> left.value(x) + right.value(x);
            }
            return left;
        }

        Expression product() {
            Expression left = atom();
            if (takes('*')) {
                Expression right = product();
                return x -> left.value(x) * right.value(x);
            }
            return left;
        }

        Expression atom() {
            if (takes('x')) return x -> x;
            if (takes('(')) {
                Expression inner = sum();
                takes(')');
                return inner;
            }
            int start = at;
            while (at < text.length() && Character.isDigit(text.charAt(at))) at++;
            long number = Long.parseLong(text.substring(start, at));
            return x -> number;
        }
    }

    static long parser() {
        String text = "(x+17)*(3*x+250)+x*x*(41+(x*7+1))+".repeat(20) + "1";
        long sum = 0;
        for (int round = 0; round < 2000; round++) {
            Expression expression = new Parser(text).sum();
            for (int x = 0; x < 5; x++) sum += expression.value(x);
        }
        return sum;
    }

    record Vector(double x, double y, double z) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y, z + other.z); }

        Vector times(double factor) { return new Vector(x * factor, y * factor, z * factor); }

        double dot(Vector other) { return x * other.x + y * other.y + z * other.z; }
    }

    static long vectors() {
        Random random = new Random(6);
        List<Vector> centres = new ArrayList<>();
        for (int i = 0; i < 100; i++) centres.add(new Vector(random.nextGaussian(), random.nextGaussian(), 5));
        long hits = 0;
        for (int ray = 0; ray < 100_000; ray++) {
            Vector direction = new Vector(ray % 300 / 300.0 - 0.5, ray / 300 / 300.0 - 0.5, 1);
            direction = direction.times(1 / Math.sqrt(direction.dot(direction)));
            for (Vector centre : centres) {
                Vector miss = centre.plus(direction.times(-centre.dot(direction)));
                if (miss.dot(miss) < 0.04) hits++;
            }
        }
        return hits;
    }
}
