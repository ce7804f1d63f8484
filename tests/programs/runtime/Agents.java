package runtime;

import static support.Assembler.*;

import java.lang.annotation.*;
import java.lang.instrument.*;
import java.lang.reflect.Method;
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

    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER})
    public @interface Mark { String value(); long[] numbers() default {}; ElementType kind() default ElementType.TYPE; }

    @Mark("class one")
    public static class First {
        public @Mark("field one") int field;

        @Mark(value = "method one", numbers = 1)
        public void method(@Mark("parameter one") String text) {}
    }

    @Mark(value = "class two", numbers = {2, 3})
    public static class Other {
        public @Mark(value = "field two", kind = ElementType.FIELD) int field;

        @Deprecated
        @Mark(value = "method two", numbers = 4)
        public void method(@Mark("parameter two") String text) {}
    }

    static Object[] annotations(Method method) {
        return new Object[] {method.getAnnotations(), method.getParameterAnnotations(), method.getAnnotatedParameterTypes()};
    }

    static void redefineAnnotations() throws Exception {
        Method early = First.class.getMethod("method", String.class);
        Show.value("first annotations", First.class::getAnnotations);
        String other = new String(MemoryLoader.fileOf(Other.class.getName()), "ISO-8859-1");
        instrumentation.redefineClasses(new ClassDefinition(First.class, other.replace("$Other", "$First").getBytes("ISO-8859-1")));
        Show.value("class", First.class::getAnnotations);
        Show.value("field", () -> First.class.getField("field").getAnnotations());
        Show.value("method", () -> annotations(First.class.getMethod("method", String.class)));
        Show.value("method from before", early::getAnnotations);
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
        try {
            instrumentation.redefineClasses(new ClassDefinition(target, returning(8).bytes()), new ClassDefinition(Other.class, new byte[] {1}));
        } catch (ClassFormatError refused) {
            System.out.println("the second of two is refused");
        }
        Show.value("unchanged", () -> loader.run("Target"));
        redefineAnnotations();
        Show.value("queries", () -> new Object[] {instrumentation.isModifiableClass(int.class), java.util.List.of(instrumentation.getAllLoadedClasses()).contains(target)});
    }
}
