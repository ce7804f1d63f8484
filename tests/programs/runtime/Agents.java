package runtime;

import static support.Assembler.*;

import java.lang.instrument.*;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.jar.*;
import support.*;

/** An agent attaches to the running VM, transforms a class as it loads, then retransforms and redefines it. */
// options: -Djdk.attach.allowAttachSelf
public class Agents implements ClassFileTransformer {
    static Instrumentation instrumentation;
    static int next = 2;

    public static void agentmain(String options, Instrumentation given) {
        System.out.println("agent with " + options);
        instrumentation = given;
    }

    static Assembler returning(int value) {
        Assembler a = new Assembler("Target");
        return a.run("Ljava/lang/Object;", LDC_W, a.string("version " + value), ARETURN);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> earlier, ProtectionDomain domain, byte[] file) {
        if (!"Target".equals(name)) return null;
        System.out.println("transforming " + earlier + " from " + new String(file).replaceAll("(?s).*(version .).*", "$1"));
        return returning(next++).bytes();
    }

    public static void main(String[] args) throws Exception {
        Path jar = Files.createTempFile("agent", ".jar");
        jar.toFile().deleteOnExit();
        String manifest = "Manifest-Version: 1.0\nAgent-Class: runtime.Agents\nCan-Retransform-Classes: true\nCan-Redefine-Classes: true\n";
        new JarOutputStream(Files.newOutputStream(jar), new Manifest(new java.io.ByteArrayInputStream(manifest.getBytes()))).close();
        com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent(jar.toString(), "a=b");

        Agents transformer = new Agents();
        MemoryLoader loader = new MemoryLoader(returning(1));
        instrumentation.addTransformer(transformer, true);
        Show.value("loaded", () -> loader.run("Target"));
        Class<?> target = loader.loadClass("Target");
        instrumentation.retransformClasses(target);
        Show.value("retransformed", () -> loader.run("Target"));
        instrumentation.removeTransformer(transformer);
        instrumentation.retransformClasses(target);
        Show.value("restored", () -> loader.run("Target"));
        instrumentation.redefineClasses(new ClassDefinition(target, returning(9).bytes()));
        Show.value("redefined", () -> loader.run("Target"));
        Show.effect("new field", () -> instrumentation.redefineClasses(new ClassDefinition(target, returning(9).field(0, "f", "I", null).bytes())));
        Show.value("queries", () -> new Object[] {instrumentation.isModifiableClass(int.class), java.util.List.of(instrumentation.getAllLoadedClasses()).contains(target)});
    }
}
