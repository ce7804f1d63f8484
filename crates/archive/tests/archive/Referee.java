import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.CRC32;
import java.util.zip.ZipFile;

/** Prints the JDK's answer to a question, one line for each further argument. */
public class Referee {
    public static void main(String[] args) throws Exception {
        for (String subject : List.of(args).subList(1, args.length)) {
            String answer;
            try {
                answer = switch (args[0]) {
                    case "jar" -> jar(Path.of(subject));
                    case "manifest" -> manifest(Path.of(subject));
                    case "service" -> service(Path.of(subject));
                    case "resources" -> resources(subject);
                    case "signers" -> signers(Path.of(subject));
                    case "module" -> module(subject);
                    default -> throw new IllegalArgumentException(args[0]);
                };
            } catch (IOException | ServiceConfigurationError refusal) {
                answer = "refused";
            } catch (SecurityException refusal) {
                answer = refusal.getMessage();
            }
            System.out.writeBytes((answer + "\n").getBytes(StandardCharsets.UTF_8));
        }
        System.out.flush();
    }

    static String text(InputStream in) throws IOException {
        return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }

    /** The files outside META-INF that Java 17 sees, with their contents. */
    static String jar(Path path) throws IOException {
        try (var jar = new JarFile(path.toFile(), false, ZipFile.OPEN_READ, Runtime.Version.parse("17"))) {
            var files = new TreeSet<String>();
            for (var listed : Collections.list(jar.entries())) {
                String name = listed.getName().replaceFirst("^META-INF/versions/\\d+/", "");
                var entry = name.startsWith("META-INF/") || name.endsWith("/") ? null : jar.getJarEntry(name);
                if (entry != null) files.add(name + "=" + text(jar.getInputStream(entry)));
            }
            return String.join(" ", files);
        }
    }

    static String manifest(Path path) throws IOException {
        var manifest = new Manifest(Files.newInputStream(path));
        Map<String, Attributes> sections = new TreeMap<>(manifest.getEntries());
        var facts = new TreeSet<String>();
        manifest.getMainAttributes().forEach((key, value) -> facts.add(key.toString().toLowerCase() + "=" + value));
        sections.forEach((name, section) -> section.forEach(
                (key, value) -> facts.add("[" + name + "]" + key.toString().toLowerCase() + "=" + value)));
        return String.join("|", facts);
    }

    /** The classes that ServiceLoader asks for, given a folder with a service file for Cloneable. */
    static String service(Path folder) throws IOException {
        var asked = new StringBuilder();
        var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, null) {
            @Override
            protected Class<?> findClass(String name) {
                asked.append(name).append(' ');
                throw new IllegalStateException();
            }
        };
        var providers = ServiceLoader.load(Cloneable.class, loader).iterator();
        while (true) {
            try {
                if (providers.hasNext()) providers.next(); // throws what is wrong with the file
                return asked.toString().strip();
            } catch (IllegalStateException askedForOne) {
                continue;
            }
        }
    }

    static String resources(String name) throws IOException {
        var found = new StringBuilder();
        for (URL url : Collections.list(ClassLoader.getSystemResources(name))) {
            found.append(text(url.openStream())).append(' ');
        }
        return found.toString().strip();
    }

    /** Loads p/A.class as far as the checks of signatures go. Its bytes are no class file. */
    static String signers(Path path) throws Exception {
        var loader = new URLClassLoader(new URL[] {path.toUri().toURL()}, null);
        try {
            return "loaded " + loader.loadClass("p.A");
        } catch (ClassFormatError afterAllChecks) {
            try (var jar = new JarFile(path.toFile(), true, ZipFile.OPEN_READ, Runtime.version())) {
                var entry = jar.getJarEntry("p/A.class");
                text(jar.getInputStream(entry));
                int count = entry.getCodeSigners() == null ? 0 : entry.getCodeSigners().length;
                return count + " signers, sealed " + loader.getDefinedPackage("p").isSealed();
            }
        }
    }

    /** The number of files in a module of the running JDK, and the sum of their CRCs. */
    static String module(String name) throws IOException {
        long count = 0, sum = 0;
        try (var files = Files.walk(FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules", name))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                var crc = new CRC32();
                crc.update(Files.readAllBytes(file));
                count++;
                sum += crc.getValue();
            }
        }
        return count + " " + sum;
    }
}
