package host;

import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** Runs a plugin in a loader of its own, and lets go of it. */
public class Host {
    public static void main(String[] args) throws Exception {
        WeakReference<ClassLoader> loader = run(Path.of(args[0]).toUri().toURL());
        System.gc();
        System.out.println(loader.get() == null ? "unloaded" : "leaked");
    }

    static WeakReference<ClassLoader> run(URL folder) throws Exception {
        URLClassLoader loader = new URLClassLoader("plugin", new URL[] {folder}, null);
        loader.loadClass("plugin.Main").getMethod("main", String[].class).invoke(null, (Object) null);
        return new WeakReference<>(loader);
    }
}
