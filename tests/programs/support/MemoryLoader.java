package support;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;

/** A child-first loader of class files held in memory. */
public class MemoryLoader extends ClassLoader {
    private final Map<String, byte[]> files = new HashMap<>();

    public MemoryLoader(Assembler... classes) { this(MemoryLoader.class.getClassLoader(), classes); }

    public MemoryLoader(ClassLoader parent, Assembler... classes) {
        super("memory", parent);
        for (Assembler each : classes) with(each.name.replace('/', '.'), each.bytes());
    }

    public MemoryLoader with(String name, byte[] file) { files.put(name, file); return this; }

    /** Takes its own copy of a class of the suite. */
    public MemoryLoader copy(String name) throws IOException { return with(name, fileOf(name)); }

    public static byte[] fileOf(String name) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in.readAllBytes();
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        byte[] file = files.get(name);
        if (file == null) return super.loadClass(name, resolve);
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : defineClass(name, file, 0, file.length);
    }

    /** Calls the static method {@code run} of a class. */
    public Object run(String name) throws ReflectiveOperationException {
        return Class.forName(name, true, this).getMethod("run").invoke(null);
    }
}
