package lifecycle;

import java.util.*;
import java.util.concurrent.CountDownLatch;
import support.Show;

/** The initialization protocol of JVMS 5.5. */
public class Initialize {
    static int log(String name) { System.out.println("initializing " + name); return 1; }

    static class Parent { static int inherited = log("Parent"); }
    static class Child extends Parent { static { log("Child"); } }
    static class Root { static { log("Root"); } }
    static class Leaf extends Root { static { log("Leaf"); } }
    interface Upper { int VALUE = log("Upper"); }
    interface Lower extends Upper { int OWN = log("Lower"); }
    static class Ping { static int value = Pong.value + 1; }
    static class Pong { static int value = Ping.value + 10; }
    static class Fails { static int value = Integer.parseInt("x"); }
    static class FailsHard { static int value = 1; static { if (value == 1) throw new AssertionError("unwrapped"); } }
    static class Heir extends Fails {}

    static final CountDownLatch STARTED = new CountDownLatch(1);

    static class Slow {
        static int value;

        static {
            STARTED.countDown();
            try { Thread.sleep(200); } catch (InterruptedException e) { throw new AssertionError(e); }
            value = log("Slow");
        }
    }

    public static void main(String[] args) throws Exception {
        Show.value("passive", () -> new Object[] {new Leaf[1].length, Leaf.class.getName()});
        Show.value("inherited field", () -> Child.inherited);
        Show.effect("superclass first", Leaf::new);
        Show.value("interface", () -> Lower.OWN);
        Show.value("re-entry", () -> Ping.value + " " + Pong.value);
        for (int i = 0; i < 2; i++) {
            Show.value("exception", () -> Fails.value);
            Show.value("error", () -> FailsHard.value);
            Show.value("subclass", () -> new Heir());
        }
        List<Integer> seen = Collections.synchronizedList(new ArrayList<>());
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            threads.add(new Thread(() -> seen.add(Slow.value)));
            threads.get(i).start();
            STARTED.await();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(seen);
    }
}
