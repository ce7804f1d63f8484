package lifecycle;

import java.util.spi.ToolProvider;

/** The JDK's own javap lists a class and its constant pool. */
public class Inspect {
    public static void main(String[] args) {
        System.exit(ToolProvider.findFirst("javap").orElseThrow()
                .run(System.out, System.err, "-v", "-p", "-cp", System.getProperty("java.class.path"), "lifecycle.Inspect"));
    }
}
