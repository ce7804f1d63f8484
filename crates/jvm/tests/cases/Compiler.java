import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.spi.ToolProvider;

/** Runs javac for each line of tab-separated arguments and prints its status, so that it warms up only once. */
public class Compiler {
    public static void main(String[] args) throws Exception {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            System.out.println(javac.run(System.err, System.err, line.split("\t")));
        }
    }
}
