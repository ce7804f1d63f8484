import java.io.InputStream;
import java.net.URI;
import java.nio.file.*;
import java.util.Collections;
import java.util.concurrent.*;
import java.util.logging.*;
import java.util.spi.ToolProvider;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Deploys and undeploys a WAR many times, then serves 64 clients. Arguments: how many times, and for how many seconds. */
public class Redeploy {
    static final String SERVLET = """
        @jakarta.servlet.annotation.WebServlet("/page")
        public class Page extends jakarta.servlet.http.HttpServlet {
            static final byte[] BALLAST = new byte[1 << 20];
            protected void doGet(jakarta.servlet.http.HttpServletRequest in, jakarta.servlet.http.HttpServletResponse out)
                    throws java.io.IOException {
                out.getWriter().print("page " + in.getParameter("n"));
            }
        }""";

    static void tool(String name, String... args) {
        if (ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, args) != 0) throw new AssertionError(name);
    }

    static void fetch(Tomcat tomcat, long number) throws Exception {
        URI uri = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/site/page?n=" + number);
        try (InputStream in = uri.toURL().openStream()) {
            if (!new String(in.readAllBytes()).equals("page " + number)) throw new AssertionError(uri);
        }
    }

    static long residentMegabytes() throws Exception {
        System.gc();
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8;
    }

    public static void main(String[] args) throws Exception {
        int times = Integer.parseInt(args[0]), seconds = Integer.parseInt(args[1]);
        Logger.getLogger("").setLevel(Level.SEVERE);
        Files.writeString(Path.of("Page.java"), SERVLET);
        tool("javac", "-proc:none", "-d", "site/WEB-INF/classes", "Page.java");
        tool("jar", "cf", "site.war", "-C", "site", ".");
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.setAddDefaultWebXmlToWebapp(false);
        tomcat.getHost().getAppBaseFile().mkdirs();
        tomcat.start();
        String war = Path.of("site.war").toAbsolutePath().toString();
        long early = 0;
        for (int i = 1; i <= times; i++) {
            Context context = tomcat.addWebapp("/site", war);
            fetch(tomcat, i);
            tomcat.getHost().removeChild(context);
            if (i == times / 2) early = residentMegabytes();
        }
        long late = residentMegabytes();
        System.err.println("resident: " + early + " MB half way, " + late + " MB at the end");
        // HotSpot's resident size also follows its compilers and the sizing of its heap.
        boolean isTenon = System.getProperty("java.vm.name").startsWith("Tenon");
        System.out.println(times + " deployments" + (isTenon && late - early >= times / 8 + 16 ? ", and memory grows" : ""));

        tomcat.addWebapp("/site", war);
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds), served = 0;
        Callable<Long> client = () -> {
            long count = 0;
            while (System.nanoTime() < end) fetch(tomcat, count++);
            return count;
        };
        for (Future<Long> each : Executors.newFixedThreadPool(64).invokeAll(Collections.nCopies(64, client))) served += each.get();
        System.err.println(served + " requests");
        System.out.println("no request failed");
        System.exit(0);
    }
}
