package runtime;

import java.io.*;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import support.Show;

/** Classes, members, annotations, proxies and reflective calls. */
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER, ElementType.TYPE_USE, ElementType.RECORD_COMPONENT})
    @interface Mark { String value() default "default"; long size() default 1L << 40; double ratio() default 0.5; }

    sealed interface Shape permits Circle {}
    record Circle(@Mark("r") double radius, List<String> tags) implements Shape, Serializable {}

    @Mark("class")
    protected static class Sample<T extends Comparable<T>> extends @Mark("super") Object {
        @Mark("field") private volatile T item;
        static final long FIXED = Long.parseLong("5");

        public Sample() {}
        private Sample(int unused) throws IOException { throw new IOException("constructor"); }
        @Mark("method") public static long widen(@Mark("parameter") long a, double b, char c) { return a + (long) b + c; }
        public <E extends Exception> void raise(E thrown) throws E { throw thrown; }
    }

    static String attempt(Show.Step step) {
        try { return String.valueOf(step.get()); } catch (Throwable thrown) { return thrown.getClass().getName(); }
    }

    static Object[] sorted(Object[] members) { return Arrays.stream(members).map(String::valueOf).sorted().toArray(); }

    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> c : List.of(Sample.class, Shape.class, Circle.class, Mark.class, Local.class, new Object() {}.getClass(), int.class, void.class, Sample[][].class, long[].class)) {
            Show.value(c.getName(), () -> new Object[] {c.getModifiers(), c.getSimpleName(), c.getCanonicalName(), c.toGenericString(), c.getSuperclass(),
                c.getInterfaces(), c.getDeclaringClass(), c.getEnclosingMethod(), c.getNestHost(), c.getPermittedSubclasses(), c.getRecordComponents(),
                c.isInterface(), c.isArray(), c.isPrimitive(), c.isRecord(), c.getComponentType(), c.getSigners(), c.getModule().getName(), c.getAnnotations().length,
                c.getDeclaredFields(), sorted(c.getDeclaredMethods()), sorted(c.getConstructors()), c.getDeclaredClasses()});
        }
        Show.value("nest", () -> new Object[] {sorted(Sample.class.getNestMembers()), sorted(Reflection.class.getDeclaredClasses())});
        Method widen = Sample.class.getMethod("widen", long.class, double.class, char.class), raise = Sample.class.getMethod("raise", Exception.class);
        Field item = Sample.class.getDeclaredField("item"), fixed = Sample.class.getDeclaredField("FIXED");
        for (AnnotatedElement each : List.of(Sample.class, widen, item, widen.getParameters()[0], widen.getAnnotatedReturnType(), item.getAnnotatedType(),
                Sample.class.getAnnotatedSuperclass(), Circle.class.getRecordComponents()[0])) {
            Mark mark = each.getAnnotation(Mark.class);
            System.out.println(mark.value() + " " + mark.size() + " " + mark.ratio());
        }
        Show.value("generic", () -> raise.toGenericString() + item.toGenericString() + Circle.class.getRecordComponents()[1].getGenericType());
        Show.value("parameters", () -> Circle.class.getDeclaredConstructors()[0].getParameters());
        for (int i = 0; i < 20; i++) Show.value("invoke", () -> widen.invoke(null, 1, 2f, 'a'));
        Show.value("bad arguments", () -> new Object[] {attempt(() -> widen.invoke(null, 1, 2, 3)), attempt(() -> widen.invoke(null, null, 2, 'a')),
            attempt(() -> widen.invoke(null, 1)), attempt(() -> raise.invoke(null, new Exception())), attempt(() -> raise.invoke("", new Exception()))});
        Show.value("throws", () -> raise.invoke(new Sample<>(), new IOException("raised")));
        Show.value("constructor", () -> Sample.class.getDeclaredConstructor(int.class).newInstance(1));
        Show.value("abstract", () -> InputStream.class.getConstructor().newInstance());
        Show.value("field", () -> { Sample<String> s = new Sample<>(); item.set(s, "x"); return item.get(s) + " " + fixed.getDouble(null); });
        Show.effect("closed", () -> String.class.getDeclaredField("value").setAccessible(true));
        Show.value("proxy", () -> ((Comparable<?>) Proxy.newProxyInstance(null, new Class<?>[] {Comparable.class}, (p, m, a) -> m.getName().length())).compareTo(null));
        Show.value("arrays", () -> { Object a = Array.newInstance(long.class, 2, 2); Array.setInt(Array.get(a, 1), 0, 7); Array.set(Array.get(a, 0), 1, 'a'); return a; });
        Show.value("narrowing", () -> Array.getInt(new long[1], 0));
        Show.value("not an array", () -> Array.getLength("s"));
        Show.effect("element type", () -> Array.set(new String[1], 0, 1));
        Show.effect("primitive into references", () -> Array.setInt(new Object[1], 0, 1));
        Show.value("hidden modifiers", () -> java.lang.invoke.MethodHandles.lookup()
                .defineHiddenClass(support.MemoryLoader.fileOf(Sample.class.getName()), false).lookupClass().getModifiers());
        Show.value("unnamed class of the JDK's", () -> new ClassLoader() {
            Object define(byte[] file) { return defineClass(null, file, 0, file.length); }
        }.define(new support.Assembler("java/lang/Intruder").bytes()));
        Show.value("negative", () -> Array.newInstance(int.class, -1));
        Show.value("serialization", () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject(List.of(new Circle(1, new ArrayList<>(List.of("t"))), new TreeMap<>(Map.of(1, 2))));
            return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        });
    }
}
