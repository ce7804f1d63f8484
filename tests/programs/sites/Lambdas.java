package sites;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import support.Show;

/** What a program can see of a lambda's class, its identity, its serial form and its stack traces. */
public class Lambdas extends ArrayList<String> {
    interface Marker {}
    interface General { Object get(); }
    interface Special { String get(); }
    interface Both extends General, Special {}
    interface Saved<T, R> extends Function<T, R>, Serializable {}
    interface Noisy { Object LOADED = print(); void run(); default void other() {} }
    interface Broken { int VALUE = Integer.parseInt("x"); void run(); default void other() {} }
    interface Private { private String secret() { return "secret"; } default Supplier<String> tell() { return this::secret; } }

    static Object print() { System.out.println("initialized"); return null; }
    static Supplier<String> constant() { return () -> "constant"; }
    static Supplier<String> capturing(long a, String b, double c, byte d) { return () -> a + b + c + d; }

    static Object outline(Object lambda) {
        Class<?> of = lambda.getClass();
        Stream<Object> members = Stream.of(of.getDeclaredFields(), of.getDeclaredConstructors(), of.getDeclaredMethods())
                .flatMap(Arrays::stream);
        return List.of(of.getName(), of.getModifiers(), of.isHidden(), of.isSynthetic(), of.getNestHost(), of.getModule(),
                of.getProtectionDomain() == of.getNestHost().getProtectionDomain(), List.of(of.getInterfaces()),
                members.map(Object::toString).sorted().toList()).toString().replaceAll("Lambda\\$\\d+", "Lambda\\$N");
    }

    @SuppressWarnings("unchecked")
    static <T> T copy(T lambda) throws Exception {
        if (lambda.getClass().getClassLoader() != null) {
            Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
            replace.setAccessible(true);
            System.out.println(replace.invoke(lambda));
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(lambda);
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    Supplier<Object> inherited() { return super::clone; }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) {
        for (Object lambda : List.of(constant(), capturing(1, "b", 2, (byte) 3), (Both) () -> "", Function.identity(),
                (Runnable & Marker) () -> {}, (Runnable & Marker & Serializable) () -> {}, (Saved<String, Integer>) String::length)) {
            Show.value("class", () -> outline(lambda));
        }
        Show.value("one instance", () -> constant() == constant());
        Show.value("captured", () -> capturing(Long.MIN_VALUE, "b", 0.5, (byte) -3).get());
        Show.value("bridge", () -> ((General) (Both) () -> "both").get());
        Show.value("constructor", () -> ((Function<String, StringBuilder>) StringBuilder::new).apply("made"));
        Show.value("array", () -> ((IntFunction<int[]>) int[]::new).apply(2));
        Show.value("widened", () -> ((ToLongFunction<String>) String::length).applyAsLong("four"));
        Show.value("unboxed", () -> ((LongSupplier) ((Supplier<Character>) () -> 'a')::get).getAsLong());
        Show.value("interface", () -> ((BiFunction<List<String>, Integer, String>) List::get).apply(List.of("x"), 0));
        Show.value("of Object", () -> ((Function<List<String>, String>) List::toString).apply(List.of("x")));
        Show.value("private", () -> new Private() {}.tell().get());
        Show.value("super", () -> new Lambdas().inherited().get());
        Show.value("caller", () -> ((Supplier<Object>) java.lang.invoke.MethodHandles::lookup).get().toString().contains("$$Lambda"));
        Show.effect("default methods", () -> { Noisy noisy = () -> {}; });
        Show.effect("failed initializer", () -> { Broken broken = () -> {}; });

        int number = 7;
        Show.value("saved", () -> copy((Saved<Integer, String>) it -> it + " " + number + args.length).apply(1));
        Show.value("saved virtual", () -> copy((Saved<String, Integer>) String::length).apply("abc"));
        Show.value("saved inherited", () -> copy((Saved<Lambdas, Integer>) Lambdas::size).apply(new Lambdas()));
        Show.value("saved default", () -> copy((Saved<Lambdas, Object>) Lambdas::stream) != null);
        Show.value("saved interface", () -> copy((Saved<List<?>, Integer>) List::size).apply(List.of()));
        Show.value("saved constructor", () -> copy((Saved<String, StringBuilder>) StringBuilder::new).apply("made"));
        Show.value("saved by the JDK", () -> copy(Comparator.comparing((Saved<String, Integer>) String::length)).compare("a", "bc"));

        Show.trace("body", () -> ((Runnable) () -> Integer.parseInt("x")).run());
        Show.trace("null receiver", () -> ((Function<String, Integer>) String::length).apply(null));
        Show.trace("null box", () -> ((Function<Integer, String>) Integer::toHexString).apply(null));
        Show.trace("wrong type", () -> ((Function) (Function<String, Integer>) String::length).apply(1));
    }
}
