package zoo;

import java.io.*;
import java.lang.annotation.*;
import java.util.*;

/** Makes javac write every attribute, constant and operand that it can. */
@Zoo.All(b = 1, c = '\n', d = 1e23, f = 0.1f, j = 5, s = 3, z = true, text = "a\"\t'\\\u0001\u00e9\ud800",
        type = int[].class, state = Thread.State.NEW, nested = @Deprecated(since = "1"), many = {1, 2}, none = {})
public class Zoo<@T K extends @T Object & @T Comparable<? super K>, V> extends @T Object
        implements @T Runnable, Comparable<Zoo<K, ?>.Inner<V[]>> {
    @Retention(RetentionPolicy.RUNTIME)
    @interface All {
        byte b(); char c(); double d(); float f(); long j(); short s(); boolean z(); int i() default -7;
        String text(); Class<?> type(); Thread.State state() default Thread.State.BLOCKED;
        Deprecated nested() default @Deprecated; int[] many() default {3}; String[] none();
    }
    @Target(ElementType.TYPE_USE) @interface U {}
    @interface Hidden {}

    class Inner<X> {}
    sealed interface Shape extends Serializable, Cloneable permits Dot, Side { default int area() { return 0; } }
    record Dot(@T int x, @Hidden List<String> names) implements Shape {}
    enum Side implements Shape { LEFT }

    public static final char LETTER = '\'', ACCENT = '\u00e9';
    protected static final boolean YES = true;
    static final String TEXT = " a\"'\u00e9\u0085\ud83d\ude00 ";
    static final float SMALL = 1.0e-5f, NAN = Float.NaN, LEAST = Float.MIN_VALUE;
    static final double BIG = 1e7, TWICE = 2e23, ENDLESS = Double.NEGATIVE_INFINITY, TINY = Double.MIN_VALUE;
    static final long LONG = Long.MIN_VALUE;
    @Deprecated private transient volatile @T(1) Map<@U ? extends @T K, int @T [] @U []> caf\u00e9;
    static { System.gc(); }

    public Zoo() {}
    <E extends Exception> Zoo(E cause, String... rest) throws E, @T IOException {}
    public int compareTo(@T Zoo<K, V> this, @Hidden @Deprecated final Zoo<K, ?>.@T Inner<V[]> other) { return 0; }
    private synchronized native <@T N extends @T Number> @T N nothing(int plain, @Hidden long[]... rest);

    public void run() {
        @T int count = 0;
        count += 1000;
        Object any = (@T Object) new @T int[2][3];
        Runnable call = @T Zoo::new, other = @T System::gc;
        switch (count) { case 1: case 2: case 3: any = new long[1]; }
        switch (count) { case -1: case 1000: any = Collections.<@T String>emptyList(); }
        try (@T Reader reader = new StringReader(count > 0 ? "" : "a" + count)) {
            if (any instanceof @T List<?> list) list.size();
        } catch (@T IOException e) {
            new Object() {};
        }
    }
}

@Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE_USE, ElementType.TYPE_PARAMETER})
@interface T { int value() default 0; }
