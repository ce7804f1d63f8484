import java.lang.invoke.*;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.*;

/** Kernels whose time is in the JDK's code, or in the collector. */
class LibraryKernels {
    static long words() {
        Random random = new Random(7);
        StringJoiner text = new StringJoiner(" ");
        for (int i = 0; i < 200_000; i++) text.add(Integer.toString(random.nextInt(30_000) + 50_000, 36));
        Map<String, Integer> counts = new HashMap<>();
        for (var tokens = new StringTokenizer(text.toString()); tokens.hasMoreTokens(); ) counts.merge(tokens.nextToken(), 1, Integer::sum);
        List<String> sorted = new ArrayList<>(counts.keySet());
        sorted.sort(Comparator.comparing((String word) -> counts.get(word)).thenComparing(Comparator.naturalOrder()));
        return sorted.hashCode();
    }

    /** Entries live long enough to get old, and then die. */
    static long cache() {
        var recent = new LinkedHashMap<Long, long[]>(16, 0.75f, true) {
            protected boolean removeEldestEntry(Map.Entry<Long, long[]> eldest) { return size() > 200_000; }
        };
        var random = new SplittableRandom(8);
        long sum = 0;
        for (int i = 0; i < 1_500_000; i++) sum += recent.computeIfAbsent(random.nextLong(600_000), key -> new long[8])[i & 7]++;
        return sum;
    }

    public int counter;

    public int add(int amount) {
        return counter += amount;
    }

    static final MethodHandle ADD;
    static final VarHandle COUNTER;
    static final java.lang.reflect.Method REFLECTED;

    static {
        try {
            ADD = MethodHandles.lookup().findVirtual(LibraryKernels.class, "add", MethodType.methodType(int.class, int.class));
            COUNTER = MethodHandles.lookup().findVarHandle(LibraryKernels.class, "counter", int.class);
            REFLECTED = LibraryKernels.class.getMethod("add", int.class);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static long handles() {
        var target = new LibraryKernels();
        long sum = 0;
        try {
            for (int i = 0; i < 3_000_000; i++) {
                sum += (int) ADD.invokeExact(target, i) + (int) COUNTER.getAcquire(target) + (Integer) REFLECTED.invoke(target, i & 63);
            }
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
        return sum;
    }

    static final ThreadLocal<int[]> OWN = ThreadLocal.withInitial(() -> new int[1]);

    static long concurrent() {
        var map = new ConcurrentHashMap<Integer, Integer>();
        var queue = new ConcurrentLinkedQueue<Integer>();
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++) {
            queue.add(map.merge(i & 4095, i, (old, more) -> old ^ more));
            if (i % 4 != 0) sum += queue.poll() + OWN.get()[0]++;
            if (i % 1000 == 0) queue.clear();
        }
        return sum;
    }

    static long digests() {
        byte[] data = new byte[1 << 16];
        new Random(9).nextBytes(data);
        long sum = 0;
        try {
            for (String name : List.of("SHA-256", "SHA-1", "MD5", "SHA-512")) {
                MessageDigest digest = MessageDigest.getInstance(name);
                for (int i = 0; i < 150; i++) digest.update(data);
                sum += Arrays.hashCode(digest.digest());
            }
        } catch (java.security.NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            for (int i = 0; i < 500; i++) checksum.update(data);
            sum += checksum.getValue();
        }
        return sum;
    }

    static long bignum() {
        BigInteger product = BigInteger.ONE, modulus = BigInteger.TWO.pow(2048).subtract(BigInteger.valueOf(1557));
        for (int i = 1; i <= 12_000; i++) product = product.multiply(BigInteger.valueOf(i));
        BigInteger power = product.mod(modulus);
        for (int i = 0; i < 8; i++) power = power.modPow(modulus.shiftRight(i + 1), modulus);
        return product.toString().hashCode() + power.hashCode();
    }

    static long bytes() {
        ByteBuffer buffer = ByteBuffer.allocate(1 << 16);
        long sum = 0;
        for (int round = 0; round < 300; round++) {
            buffer.clear();
            for (int i = 0; buffer.remaining() > 64; i++) {
                buffer.putInt(i).putLong(sum).put((i % 8 == 0 ? "na\u00efve \u20ac" : "plain text").getBytes(StandardCharsets.UTF_8));
            }
            byte[] copy = Base64.getDecoder().decode(Base64.getEncoder().encode(buffer.array()));
            for (ByteBuffer read = ByteBuffer.wrap(copy); read.remaining() >= 4; ) sum += read.getInt();
            sum += new String(copy, 12, 2000, StandardCharsets.UTF_8).length();
        }
        return sum;
    }
}
