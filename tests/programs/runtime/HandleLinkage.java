package runtime;

import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/** Resolve: every kind of method handle, variable handles and call sites find the right member, or fail as specified. */
public class HandleLinkage {
    interface Named {
        default String name() { return "named"; }
        static String kind() { return "interface"; }
    }

    static class Base implements Named {
        static long counter;
        volatile double weight = 1.5;
        String greet(long times, char end) { return "base" + times + end; }
    }

    static class Derived extends Base {
        @Override String greet(long times, char end) { return "derived" + times + end; }
        static MethodHandle inherited() throws Exception {
            return lookup().findSpecial(Base.class, "greet", methodType(String.class, long.class, char.class), Derived.class);
        }
    }

    static class Lazy {
        static { System.out.println("Lazy initialized"); }
        static int value() { return 4; }
    }

    record Point(int x, long y, String label) {}

    interface Attempt {
        Object run() throws Throwable;
    }

    static void show(Attempt attempt) {
        try {
            System.out.println(attempt.run());
        } catch (Throwable e) {
            System.out.println(e.getClass().getName() + (e instanceof NullPointerException ? "" : ": " + e.getMessage()));
        }
    }

    public static void main(String[] args) throws Throwable {
        Lookup lookup = lookup();
        Derived derived = new Derived();
        MethodHandle greet = lookup.findVirtual(Base.class, "greet", methodType(String.class, long.class, char.class));
        show(() -> (String) greet.invokeExact((Base) derived, 1L << 40, '!'));
        show(() -> greet.invoke(new Base(), 2, '?'));
        show(() -> greet.invokeExact(derived));
        show(() -> greet.invoke(null, 2, '?'));
        show(() -> Derived.inherited().invokeWithArguments(derived, 3L, '.'));
        for (Class<?> through : List.of(Named.class, Derived.class)) {
            MethodHandle name = lookup.findVirtual(through, "name", methodType(String.class));
            show(() -> name.invoke(derived) + " " + lookup.revealDirect(name));
        }
        show(() -> lookup.findVirtual(Named.class, "hashCode", methodType(int.class)).invoke(derived).equals(derived.hashCode()));
        show(() -> lookup.findStatic(Named.class, "kind", methodType(String.class)).invoke());
        show(() -> lookup.findConstructor(Point.class, methodType(void.class, int.class, long.class, String.class)).invoke(1, 2, "p"));
        show(() -> lookup.unreflect(List.class.getMethod("size")).invoke(List.of(1, 2)));
        show(() -> lookup.unreflectGetter(Base.class.getDeclaredField("weight")).invoke(derived));
        MethodHandle lazy = lookup.findStatic(Lazy.class, "value", methodType(int.class));
        show(() -> "found");
        show(() -> (int) lazy.invokeExact());
        show(() -> lookup.findStatic(Base.class, "absent", methodType(void.class)));
        show(() -> lookup.findStatic(Base.class, "greet", methodType(String.class, long.class, char.class)));
        show(() -> lookup.findGetter(Base.class, "weight", int.class));
        show(() -> publicLookup().findVirtual(Object.class, "finalize", methodType(void.class)).toString().isEmpty() ? 0 : 1);
        show(() -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(lazy, (Object) new Object[0]));

        MethodHandle sum = lookup.findStatic(Integer.class, "sum", methodType(int.class, int.class, int.class));
        show(() -> countedLoop(constant(int.class, 500), constant(int.class, 0), sum).invoke());
        MethodHandle divide = lookup.findStatic(Math.class, "floorDiv", methodType(int.class, int.class, int.class));
        show(() -> catchException(divide, ArithmeticException.class, dropArguments(constant(int.class, -1), 0, Exception.class)).invoke(1, 0));
        show(() -> exactInvoker(sum.type()).invoke(sum, 3, 4));
        show(() -> sum.asSpreader(int[].class, 2).asCollector(int[].class, 2).invoke(5, 6));
        var site = new MutableCallSite(sum);
        MethodHandle dynamic = site.dynamicInvoker();
        show(() -> dynamic.invoke(8, 2));
        site.setTarget(divide);
        show(() -> dynamic.invoke(8, 2));

        VarHandle weight = lookup.findVarHandle(Base.class, "weight", double.class);
        VarHandle counter = lookup.findStaticVarHandle(Base.class, "counter", long.class);
        show(() -> weight.compareAndSet(derived, 1.5, 2.5) + " " + weight.getAndAdd(derived, 1) + " " + derived.weight);
        show(() -> counter.getAndBitwiseOr(6L) + " " + Base.counter);
        show(() -> arrayElementVarHandle(String[].class).getAndSet(new String[] {"old"}, 0, "new"));
        show(() -> byteArrayViewVarHandle(int[].class, java.nio.ByteOrder.BIG_ENDIAN).get(new byte[] {0, 0, 0, 1, 2}, 1));
        show(() -> counter.toMethodHandle(VarHandle.AccessMode.GET_VOLATILE).invoke());

        Function<Integer, int[]> arrays = int[]::new;
        Supplier<Supplier<String>> nested = () -> derived::name;
        show(() -> arrays.apply(3).length + nested.get().get() + 1.5f + 'c' + null + 7L);
        show(() -> new Point(1, 2, "a").equals(new Point(1, 2, "a")) + " " + new Point(1, 2, "a").hashCode());
        show(() -> MethodHandleProxies.asInterfaceInstance(Callable.class, lazy).call());
    }
}
