package runtime;

import java.io.*;
import java.net.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.security.*;
import java.util.*;
import java.util.zip.*;
import support.Show;

/** Files, sockets, processes and zip, which the JDK's own native libraries serve through JNI. */
public class NativeLibraries {
    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("tenon", ".zip");
        try (ZipOutputStream zip = new ZipOutputStream(new FileOutputStream(file.toFile()))) {
            zip.putNextEntry(new ZipEntry("entry"));
            zip.write("text ".repeat(1000).getBytes());
        }
        try (ZipFile zip = new ZipFile(file.toFile()); FileChannel channel = FileChannel.open(file)) {
            Show.value("zip", () -> zip.getInputStream(zip.getEntry("entry")).readAllBytes().length + " " + zip.getEntry("entry").getCrc());
            Show.value("mapped", () -> channel.map(FileChannel.MapMode.READ_ONLY, 0, 4).load().getInt());
        }
        Files.delete(file);
        Show.value("missing", () -> new FileInputStream("/no/such/file"));
        Show.value("missing path", () -> Files.size(Path.of("/no/such/file")));
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                Socket client = new Socket(InetAddress.getLoopbackAddress(), server.socket().getLocalPort());
                SocketChannel accepted = server.accept(); Selector selector = Selector.open()) {
            accepted.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            client.getOutputStream().write(42);
            Show.value("socket", () -> selector.select() + " " + accepted.read(ByteBuffer.allocate(4)));
            Thread acceptor = new Thread(() -> Show.value("interrupted", server::accept));
            acceptor.start();
            Thread.sleep(50);
            acceptor.interrupt();
            acceptor.join();
        }
        Process process = new ProcessBuilder("sh", "-c", "echo child; exit 3").start();
        Show.value("process", () -> new String(process.getInputStream().readAllBytes()).trim() + process.waitFor());
        Show.value("digest", () -> HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(new byte[100])));
        Show.value("math", () -> new double[] {StrictMath.sin(1), StrictMath.pow(2, 0.3), StrictMath.log(3), Math.sqrt(2)});
        Show.value("format", () -> String.format(Locale.GERMANY, "%,.2f %s", 1234.5, java.time.Instant.EPOCH.atZone(java.time.ZoneId.of("Europe/Paris"))));
        Show.effect("no library", () -> System.load("/no/such/library.so"));
        Show.effect("no function", NativeLibraries::absent);
    }

    static native void absent();
}
