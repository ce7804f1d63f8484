package runtime;

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import support.Show;

/** The foreign function API: downcalls, upcalls, structures, errno and shared arenas. */
// since: 22
// options: --enable-native-access=ALL-UNNAMED
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), type, options);
    }

    static final FunctionDescriptor MANY = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_BYTE, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_DOUBLE);
    static final MethodHandle CALL_MANY = LINKER.downcallHandle(MANY);

    /** Compiled code calls out, and its references stay right when the call comes back in and collects. */
    static double hot(MemorySegment function) throws Throwable {
        double total = 0;
        for (int i = 0; i < 40_000; i++) {
            StringBuilder young = new StringBuilder().append(i);
            total += (double) CALL_MANY.invokeExact(function, i, 2L, 0.5f, (byte) -4, 10L, 20L, 30L, 40L, 0.25) + young.charAt(0);
        }
        return total;
    }

    static int compare(MemorySegment a, MemorySegment b) { return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0)); }
    static double sum(int a, long b, float c, byte d, long e, long f, long g, long h, double i) {
        if (a % 13_000 == 12_999) System.gc();
        return a + b + c + d + e + f + g + h + i;
    }
    static MemorySegment same(MemorySegment pair) { return pair; }

    static MemorySegment stub(String name, FunctionDescriptor type, Arena arena) throws ReflectiveOperationException {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(Foreign.class, name, type.toMethodType()), type, arena);
    }

    public static void main(String[] args) throws Throwable {
        Arena arena = Arena.ofShared();
        MemorySegment text = arena.allocate(64), numbers = arena.allocateFrom(JAVA_INT, 3, -1, 2);
        Show.value("pow", () -> function("pow", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE)).invoke(2.0, 10.0));
        Show.value("heap", () -> function("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true)).invoke(MemorySegment.ofArray(new byte[] {1, 2, 0})));
        Show.value("variadic", () -> function("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE), Linker.Option.firstVariadicArg(3))
                .invoke(text, 64L, arena.allocateFrom("%d %.1f"), -7, 2.5) + " " + text.getString(0));
        Show.value("structure", () -> ((MemorySegment) function("ldiv", FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG)).invoke(arena, 17L, 5L)).toArray(JAVA_LONG));
        Show.value("errno", () -> function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno")).invoke(text, -1) + " " + text.get(JAVA_INT, 0));
        AddressLayout element = ADDRESS.withTargetLayout(JAVA_INT);
        function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS)).invoke(numbers, 3L, 4L, stub("compare", FunctionDescriptor.of(JAVA_INT, element, element), arena));
        Show.value("sorted", () -> numbers.toArray(JAVA_INT));
        Show.value("round trip", () -> LINKER.downcallHandle(stub("sum", MANY, arena), MANY).invoke(-1, 2L, 0.5f, (byte) -4, 10L, 20L, 30L, 40L, 0.25));
        Show.value("hot", () -> hot(stub("sum", MANY, arena)));
        MemoryLayout pair = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_LONG);
        FunctionDescriptor pairs = FunctionDescriptor.of(pair, pair);
        Show.value("pair", () -> ((MemorySegment) LINKER.downcallHandle(stub("same", pairs, arena), pairs).invoke(arena, arena.allocateFrom(JAVA_LONG, 5, 6))).toArray(JAVA_LONG));
        arena.close();
        Show.value("closed", () -> numbers.get(JAVA_INT, 0));
    }
}
