package runtime;

import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.nio.ByteOrder;
import java.util.*;
import support.*;

/** Method handles, variable handles, call sites, hidden classes and Unsafe. */
public class Handles {
    private volatile long counter;
    private static String text = "static";

    static class Secret implements java.util.function.Supplier<String> {
        public String get() { return getClass().isHidden() + " " + getClass().getNestHost().getName() + " " + text; }
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle max = lookup.findStatic(Math.class, "max", MethodType.methodType(long.class, long.class, long.class));
        MethodHandle size = lookup.findVirtual(List.class, "size", MethodType.methodType(int.class));
        Show.value("exact", () -> (long) max.invokeExact(1L, 2L));
        Show.value("converted", () -> max.invoke(3, Integer.valueOf(2)));
        Show.value("wrong type", () -> (int) max.invokeExact(1, 2));
        Show.value("combined", () -> MethodHandles.filterReturnValue(size, MethodHandles.insertArguments(max, 0, 1).asType(MethodType.methodType(long.class, int.class))).invoke(List.of(1, 2)));
        Show.value("constructor", () -> lookup.findConstructor(StringBuilder.class, MethodType.methodType(void.class, String.class)).invoke("made"));
        Show.value("getter", () -> lookup.findStaticGetter(Handles.class, "text", String.class).invoke());
        Show.value("missing", () -> lookup.findVirtual(String.class, "absent", MethodType.methodType(void.class)));
        Show.value("revealed", () -> lookup.revealDirect(lookup.unreflect(String.class.getMethod("length"))));
        MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 1));
        MethodHandle invoker = site.dynamicInvoker();
        Show.value("call site", () -> { int before = (int) invoker.invokeExact(); site.setTarget(MethodHandles.constant(int.class, 2)); return before + " " + invoker.invoke(); });

        VarHandle counter = lookup.findVarHandle(Handles.class, "counter", long.class), element = MethodHandles.arrayElementVarHandle(byte[].class);
        Handles target = new Handles();
        byte[] bytes = {1, 2, 3, 4, 5};
        Show.value("field", () -> new Object[] {counter.compareAndSet(target, 0L, 5L), counter.getAndAdd(target, 2L), counter.getAcquire(target)});
        Show.value("element", () -> new Object[] {element.compareAndExchange(bytes, 1, (byte) 2, (byte) 9), MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN).get(bytes, 1)});
        Class<?> hidden = lookup.defineHiddenClass(MemoryLoader.fileOf("runtime.Handles$Secret"), true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
        Show.value(hidden.getName().substring(0, hidden.getName().indexOf('/')), ((java.util.function.Supplier<?>) hidden.getDeclaredConstructor().newInstance())::get);

        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) field.get(null);
        long address = unsafe.allocateMemory(16);
        unsafe.setMemory(address, 16, (byte) 1);
        unsafe.copyMemory(bytes, sun.misc.Unsafe.ARRAY_BYTE_BASE_OFFSET, null, address + 1, 5);
        Show.value("unsafe", () -> new Object[] {unsafe.getLong(address), unsafe.getLong(target, unsafe.objectFieldOffset(Handles.class.getDeclaredField("counter"))), unsafe.allocateInstance(ArrayList.class).getClass()});
        unsafe.freeMemory(address);
    }
}
