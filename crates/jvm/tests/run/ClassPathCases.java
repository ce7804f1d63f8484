import java.io.File;
import java.io.FileOutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import support.Assembler;
import support.Show;

/** With an argument, writes a class path whose entries hide each other. Without, loads its classes, perhaps by a child loader. */
public class ClassPathCases {
    static byte[] marked(String name, String mark, String parent) {
        Assembler made = new Assembler(name, parent);
        return made.run("Ljava/lang/String;", Assembler.LDC_W, made.string(mark), Assembler.ARETURN).bytes();
    }

    static void jar(String file, String manifest, String entries) throws Exception {
        try (JarOutputStream out = new JarOutputStream(new FileOutputStream(file))) {
            out.putNextEntry(new JarEntry("META-INF/MANIFEST.MF"));
            out.write(("Manifest-Version: 1.0\n" + manifest).getBytes());
            for (String entry : entries.split(" ")) {
                String[] parts = (entry + ":java/lang/Object").split(":");
                out.putNextEntry(new JarEntry(parts[0] + ".class"));
                out.write(marked(parts[0].replaceAll("META-INF/versions/\\d+/|Misnamed", ""), file + " " + entry, parts[1]));
            }
        }
    }

    static void file(String name) throws Exception {
        Files.createDirectories(Path.of("folder", name).getParent());
        Files.write(Path.of("folder", name + ".class"), marked(name, "folder", "java/lang/Object"));
    }

    static ClassLoader loader = ClassLoader.getSystemClassLoader();

    static void load(String names) {
        for (String name : names.split(" ")) {
            Show.value(name, () -> {
                try {
                    Class<?> loaded = Class.forName(name, true, loader);
                    return List.of(loaded.getMethod("run").invoke(null), loaded.getClassLoader().getName(), loaded.getPackage(),
                            new File(loaded.getProtectionDomain().getCodeSource().getLocation().getPath()).getName(),
                            loaded.getPackage().isSealed());
                } catch (LinkageError | SecurityException thrown) {
                    return thrown + " " + Arrays.stream(thrown.getStackTrace()).map(it -> it.getMethodName()).toList();
                }
            });
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            jar("first.jar", "Class-Path: named.jar\n", "w/A w/B w/C w/D w/E w/F w/G w/H w/Last p/A p/B p/Both p/InFolder p/Late "
                    + "p/Orphan:p/Absent p/Child:p/Orphan p/Loop:p/Loop p/AMisnamed META-INF/versions/9/p/B org/w3c/dom/Node");
            jar("named.jar", "Multi-Release: true\n", "p/C p/D p/Named META-INF/versions/11/p/D META-INF/versions/11/p/New "
                    + "META-INF/versions/99/p/Named");
            jar("sealed.jar", "Sealed: true\n", "s/A s/B p/Intruder");
            jar("last.jar", "", "p/E p/F p/G p/Both p/Named p/New s/Intruder Bare AlsoBare");
            jar("other.jar", "", "p/G");
            file("p/InFolder");
            file("p/AlsoInFolder");
            return;
        }
        if (Boolean.getBoolean("child")) {
            List<URL> urls = new ArrayList<>();
            for (String entry : "absent.jar first.jar sealed.jar last.jar".split(" ")) urls.add(new File(entry).toURI().toURL());
            loader = new URLClassLoader("child", urls.toArray(new URL[0]), loader);
        }
        load("w.A w.B w.C w.D w.E w.F w.G w.H p.A p.B p.C p.D p.E p.F p.Both p.Named p.New p.InFolder p.AlsoInFolder");
        load("s.A s.B s.Intruder p.Intruder p.Orphan p.Child p.Loop p.AMisnamed p.Absent p/A Bare AlsoBare org.w3c.dom.Node");
        file("p/Late");
        Files.move(Path.of("other.jar"), Path.of("last.jar"), StandardCopyOption.REPLACE_EXISTING);
        load("p.Late p.G");
        if (loader instanceof URLClassLoader child) child.close();
        load("w.Last");
    }
}
