import java.nio.ByteBuffer;
import java.util.Arrays;

/** Calls native.c, which uses each family of JNI's functions. */
public class Native {
    static long total = 5;
    float ratio = 1.5f;
    String name = "é\0€";

    static native double many(int a, long b, float c, double d, byte e, char f, short g, boolean h, String i, double j);
    native String fields();
    native double callBack();
    static native int[] arrays(int[] numbers, Object[] objects);
    static native int overloaded(int value);
    static native int overloaded(String value);
    static native boolean registered();
    static native void fail(int how);
    static native ByteBuffer buffer(ByteBuffer direct);
    static native void fromAnotherThread(Runnable task);
    static native String references(Object object);

    double mix(int a, float b, long c, double d, String e, boolean f, byte g, long h) { return a + b + c + d + e.length() + (f ? 1 : 0) + g + h; }
    static void collect() { System.gc(); }

    public static void main(String[] args) {
        System.loadLibrary("native");
        Native self = new Native();
        System.out.println(many(-1, 1L << 40, 0.5f, 0.25, (byte) -2, '\uffff', (short) -3, true, "four", 8));
        System.out.println(self.fields().chars().boxed().toList() + " " + self.ratio + " " + total);
        System.out.println(self.callBack());
        int[] numbers = {1, 2, 3};
        Object[] objects = {"a", null};
        System.out.println(Arrays.toString(arrays(numbers, objects)) + Arrays.toString(numbers) + Arrays.toString(objects));
        System.out.println(overloaded(1) + " " + overloaded("") + " " + registered());
        for (int how = 0; how < 6; how++) {
            try { fail(how); } catch (Throwable thrown) { System.out.println(how == 2 || how == 3 ? thrown.getClass() : thrown); }
        }
        System.out.println(buffer(ByteBuffer.allocateDirect(8).put(3, (byte) 7)).get(1));
        fromAnotherThread(() -> System.out.println(Thread.currentThread().getName() + " " + Thread.currentThread().isDaemon()));
        System.out.println(references(self));
    }
}
