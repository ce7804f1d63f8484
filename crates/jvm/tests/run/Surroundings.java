import java.lang.module.ModuleDescriptor;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.spi.ToolProvider;

/** Prints what depends on the process, and the module graph. With an argument, prints what is random instead. */
public class Surroundings {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println(Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
            return;
        }
        for (String name : List.of("p", "user.dir", "java.class.path", "sun.jnu.encoding", "java.io.tmpdir", "jdk.module.addmods.0")) {
            System.out.println(System.getProperty(name));
        }
        ClassLoader loader = ClassLoader.getSystemClassLoader();
        System.out.println(List.of(System.getenv("PROBE"), new java.io.File("").getAbsolutePath(), Locale.getDefault(),
                Charset.defaultCharset(), TimeZone.getDefault().getID(), Runtime.getRuntime().availableProcessors(),
                Runtime.getRuntime().maxMemory() < 100 << 20, "\u00e9", System.in.read(), loader.getResource("Surroundings.class"),
                Surroundings.class.desiredAssertionStatus(), Integer.valueOf(500) == Integer.valueOf(500)));
        System.out.println(List.of(loader.getName() == "app", loader.isRegisteredAsParallelCapable(),
                loader.getParent() == ClassLoader.getPlatformClassLoader(), ModuleLayer.boot().parents().get(0) == ModuleLayer.empty(),
                ServiceLoader.load(ToolProvider.class).stream().map(it -> it.type().getName()).sorted().toList()));
        Module own = Surroundings.class.getModule();
        for (String name : new TreeSet<>(ModuleLayer.boot().modules().stream().map(Module::getName).toList())) {
            Module module = ModuleLayer.boot().findModule(name).orElseThrow();
            ModuleDescriptor descriptor = module.getDescriptor();
            System.out.println(List.of(name, module.getClassLoader() == null ? "boot" : module.getClassLoader().getName(),
                    ModuleLayer.boot().modules().stream().filter(module::canRead).count(), module.canRead(own),
                    module.getPackages().stream().filter(it -> module.isExported(it, own)).count(),
                    module.getPackages().stream().filter(it -> module.isOpen(it, own)).count(),
                    descriptor.requires().containsAll(List.copyOf(descriptor.requires())),
                    descriptor.requires().stream().filter(it -> it.modifiers().contains(ModuleDescriptor.Requires.Modifier.MANDATED)).count(),
                    module.getResourceAsStream("module-info.class") != null));
        }
        System.out.println(java.sql.Date.valueOf("2000-01-01").getClass().getModule());
    }
}
