// since: 21
// options: -Xbatch -XX:CompileThreshold=50
package compiled;

/** Virtual threads yield under compiled frames, with objects that have not been made, and at any depth. */
public class Yielding {
    record Pair(int depth, long square) {}

    static long descend(int depth) {
        if (depth == 0) {
            Thread.yield();
            return 0;
        }
        Pair pair = new Pair(depth, (long) depth * depth);
        return descend(depth - 1) + pair.square - pair.depth;
    }

    public static void main(String[] args) throws Exception {
        for (int depth = 10; depth < 300_000; depth = depth * 3 / 2) {
            long n = depth;
            String[] outcome = { "lost" };
            Thread thread = Thread.ofVirtual().start(() -> {
                try {
                    outcome[0] = descend((int) n) == (n - 1) * n * (n + 1) / 3 ? "ended" : "wrong";
                } catch (StackOverflowError e) {
                    outcome[0] = "ended";
                }
            });
            thread.join(60_000);
            System.out.println(outcome[0]);
        }
    }
}
