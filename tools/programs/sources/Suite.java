import java.io.*;
import java.util.*;
import java.util.jar.*;
import org.junit.runner.*;
import org.junit.runner.notification.*;

/** Runs the JUnit 3 and 4 classes of a jar whose names match a pattern, and writes each test's result to results.txt. */
public class Suite {
    public static void main(String[] args) throws Exception {
        try (PrintWriter out = new PrintWriter("results.txt", "UTF-8"); JarFile jar = new JarFile(args[0])) {
            JUnitCore core = new JUnitCore();
            core.addListener(new RunListener() {
                String result;
                @Override public void testStarted(Description test) { result = "passed"; }
                @Override public void testFailure(Failure failure) { result = failure.getException().getClass().getName(); }
                @Override public void testFinished(Description test) { out.println(test.getDisplayName().replaceAll("\\R", " ") + "\t" + result); }
            });
            for (String entry : new TreeSet<>(jar.stream().map(JarEntry::getName).toList())) {
                if (!entry.matches(args[1] + "\\.class") || entry.contains("$")) continue;
                Class<?> test = Class.forName(entry.replace(".class", "").replace('/', '.'), false, Suite.class.getClassLoader());
                if (!java.lang.reflect.Modifier.isAbstract(test.getModifiers())) core.run(test);
            }
        }
        System.exit(0);
    }
}
