package runtime;

import java.util.*;
import support.Show;

/** Stack traces, StackWalker, and the messages of exceptions that the VM raises. */
public class Traces {
    static class Node { Node next; int[] values; long wide; static Node root; Node self() { return next; } }

    static class Custom extends Exception { Custom() { super("custom"); } }

    static Object nested(int depth, Show.Step step) throws Throwable { return depth == 0 ? step.get() : nested(depth - 1, step); }
    static Class<?> caller() { return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }

    public static void main(String[] args) throws Throwable {
        new Custom().printStackTrace(System.out);
        try { List.of(1).forEach(n -> Integer.parseInt("x")); } catch (RuntimeException e) { e.printStackTrace(System.out); }
        try { System.arraycopy(null, 0, null, 0, 0); } catch (RuntimeException e) { e.printStackTrace(System.out); }
        Show.value("depth limit", () -> nested(2000, () -> new Throwable().getStackTrace().length));
        Show.value("current thread", () -> Thread.currentThread().getStackTrace());
        Show.value("walker", () -> nested(40, () -> StackWalker.getInstance().walk(frames -> frames.map(f -> f.getMethodName() + f.getLineNumber() + "/" + f.getByteCodeIndex()).toList())));
        Show.value("frame", () -> StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).walk(frames -> frames.map(f -> f + f.getDescriptor() + f.getDeclaringClass()).toList()));
        Show.value("caller", () -> Traces.class.getDeclaredMethod("caller").invoke(null));

        Node node = new Node();
        Node[][] grid = new Node[2][2];
        String absent = null;
        int index = 1;
        Show.value("field", () -> node.next.next);
        Show.effect("assign", () -> Node.root.wide = 1);
        Show.value("call", () -> node.self().self());
        Show.value("local", () -> absent.substring(1, 2));
        Show.value("length", () -> node.values.length);
        Show.effect("store", () -> node.values[0] = 1);
        Show.value("element", () -> grid[index][0].values[2]);
        Show.value("either", () -> (args.length > 0 ? node : node.next).next);
        Show.effect("monitor", () -> { synchronized (node.next) { node.wide++; } });
        Show.effect("throw", () -> { throw null; });
        Show.effect("explicit", () -> { throw new NullPointerException(); });
        Show.value("cast", () -> (String) (Object) node);
        Show.effect("copy types", () -> System.arraycopy(new int[1], 0, new long[1], 0, 1));
        Show.effect("copy bounds", () -> System.arraycopy(new int[1], 1, new int[1], 0, 1));
        Show.effect("copy negative", () -> System.arraycopy(grid, 0, grid, -1, 1));
        Show.effect("copy elements", () -> System.arraycopy(new Object[] {"a", 1}, 0, new String[2], 0, 2));
        Show.effect("copy no array", () -> System.arraycopy("a", 0, grid, 0, 0));
        Show.value("clone", () -> new Traces().clone());
    }
}
