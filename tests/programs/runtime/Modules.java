package runtime;

import java.lang.module.*;
import java.util.*;
import support.Show;

/** The boot layer, and the options that open it. */
// options:
// options: --add-opens java.base/java.lang=ALL-UNNAMED --add-exports=java.base/sun.nio.ch=ALL-UNNAMED --limit-modules java.sql
public class Modules {
    public static void main(String[] args) {
        Module base = Object.class.getModule(), own = Modules.class.getModule();
        Show.value("layer", () -> new TreeSet<>(ModuleLayer.boot().modules().stream().map(Module::getName).toList()));
        Show.value("relations", () -> new Object[] {base.isOpen("java.lang", own), base.isExported("sun.nio.ch", own), own.canRead(base), int[].class.getModule()});
        Show.effect("open", () -> String.class.getDeclaredField("value").setAccessible(true));
        Show.value("package", () -> Object.class.getPackage() + " " + Arrays.asList(Package.getPackages()).contains(List.class.getPackage()));
        Class<?> proxy = java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (p, m, a) -> null).getClass();
        Show.value("a proxy's package", () -> proxy.getPackage() + " " + Arrays.stream(Package.getPackages()).anyMatch(it -> it.getName().contains("proxy")));
        Show.value("resource", () -> Object.class.getResource("Object.class") + " " + Object.class.getResourceAsStream("Object.class").read());
        Show.value("finder", () -> ModuleFinder.ofSystem().find("java.sql").orElseThrow().location());
    }
}
