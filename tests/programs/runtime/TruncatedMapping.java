package runtime;

import java.io.File;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import support.Show;

/** Accesses beyond the end of a mapped file throw, and leave the mapping as it was. */
public class TruncatedMapping {
    static void attempt(String label, Show.Action access) throws Throwable {
        try {
            access.run();
            // The error may come a little later.
            for (int i = 0; i < 3; i++) Thread.sleep(1);
            System.out.println(label + " passed");
        } catch (InternalError error) {
            System.out.println(label + " threw");
        }
    }

    public static void main(String[] args) throws Throwable {
        File path = File.createTempFile("truncated", null);
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            path.delete();
            MappedByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
            file.setLength(10);
            attempt("within", () -> buffer.get(5));
            attempt("read", () -> buffer.get(100_000));
            attempt("read again", () -> buffer.getLong(100_000));
            attempt("write", () -> buffer.putInt(200_000, 1));
            attempt("copy", () -> buffer.get(0, new byte[1 << 20]));
            file.seek(100_000);
            file.write(42);
            Show.value("grown", () -> buffer.get(100_000));
        }
    }
}
