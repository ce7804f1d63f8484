package sites;

import static support.Assembler.*;

import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Random;
import support.Assembler;
import support.MemoryLoader;
import support.Show;

/** Lambdas and concatenations that javac would not write: each is linked, or refused, as the JDK would. */
public class Conversions {
    static final List<Class<?>> TYPES = List.of(boolean.class, byte.class, char.class, short.class, int.class, long.class,
            float.class, double.class, Boolean.class, Byte.class, Character.class, Integer.class, Long.class, Double.class,
            Number.class, Comparable.class, String.class, Object.class, int[].class, Void.class);
    static final List<Object> VALUES = List.of(true, (byte) -2, 'c', (short) -4, 5, 1L << 40, 7.5f, 8.25, "text");
    static final String FACTORY = "java/lang/invoke/LambdaMetafactory";
    static final String PARAMETERS = "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;";
    static final Random RANDOM = new Random(7);

    static Class<?> near(Class<?> type) {
        return switch (RANDOM.nextInt(8)) {
            case 0, 1 -> TYPES.get(RANDOM.nextInt(TYPES.size()));
            case 2 -> MethodType.methodType(type).wrap().returnType();
            case 3 -> type == Void.class ? type : MethodType.methodType(type).unwrap().returnType();
            default -> type;
        };
    }

    static String descriptor(Class<?> result, Class<?> parameter) {
        return MethodType.methodType(result, parameter).toMethodDescriptorString();
    }

    /** Passes every value through a lambda whose implementation returns its argument. */
    static Object convert(String erased, String dynamic, Class<?> type) throws Exception {
        int kind = type == long.class ? 1 : type == float.class ? 2 : type == double.class ? 3 : type.isPrimitive() ? 0 : 4;
        Assembler face = new Assembler("Face").flags(PUBLIC | INTERFACE | ABSTRACT).method(PUBLIC | ABSTRACT, "call", erased);
        Assembler host = new Assembler("Host").method(STATIC, "same", descriptor(type, type), ILOAD_0 + 4 * kind, IRETURN + kind);
        Short same = host.handle(6, host.methodRef("Host", "same", descriptor(type, type)));
        host.run("LFace;", host.callSite(FACTORY, "metafactory", PARAMETERS, "call", "()LFace;",
                host.methodType(erased), same, host.methodType(dynamic)), ARETURN);
        Object lambda = new MemoryLoader(host, face).run("Host");
        Method call = lambda.getClass().getInterfaces()[0].getMethods()[0];
        StringBuilder results = new StringBuilder();
        for (Object value : VALUES) {
            try {
                Object result = call.invoke(lambda, value);
                results.append(result).append(result == null ? "" : ":" + result.getClass().getSimpleName());
            } catch (IllegalArgumentException | InvocationTargetException thrown) {
                results.append(thrown.getCause() instanceof ClassCastException ? "cast" : "-");
            }
            results.append(' ');
        }
        return results;
    }

    static void reference(String label, int kind, String owner, String name, String type, String site, String erased) {
        Assembler host = new Assembler("Host");
        host.run("Ljava/lang/Object;", host.callSite(FACTORY, "metafactory", PARAMETERS, "get", site, host.methodType(erased),
                host.handle(kind, host.methodRef(owner, name, type)), host.methodType(erased)), POP, ACONST_NULL, ARETURN);
        Show.run(label, host);
    }

    static void concatenate(String recipe, String result, Object... constants) {
        Assembler host = new Assembler("Host");
        Short[] arguments = new Short[1 + constants.length];
        arguments[0] = host.string(recipe);
        for (int i = 0; i < constants.length; i++) {
            arguments[i + 1] = constants[i] instanceof Integer number ? host.integer(number) : host.string((String) constants[i]);
        }
        host.run("Ljava/lang/Object;", ICONST_1, host.callSite("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants",
                "Ljava/lang/String;[Ljava/lang/Object;", "any", "(I)" + result, arguments), ARETURN);
        Show.run(recipe.replace('\1', 'A').replace('\2', 'C'), host);
    }

    public static void main(String[] args) {
        for (int round = 0; round < Integer.getInteger("rounds", 400); round++) {
            Class<?> type = TYPES.get(RANDOM.nextInt(TYPES.size())), in = near(type);
            Class<?> out = RANDOM.nextInt(12) == 0 ? void.class : near(type);
            boolean isGeneric = RANDOM.nextBoolean();
            String dynamic = descriptor(out, in);
            String erased = isGeneric ? MethodType.methodType(out, in).erase().toMethodDescriptorString() : descriptor(near(out), in);
            Show.value(erased + " " + dynamic + " " + type, () -> convert(erased, dynamic, type));
        }
        String supplier = "()Ljava/util/function/Supplier;", object = "()Ljava/lang/Object;";
        reference("sound", 8, "java/lang/Object", "<init>", "()V", supplier, object);
        reference("no method", 6, "java/lang/System", "absent", "()V", supplier, object);
        reference("no class", 6, "Absent", "absent", "()V", supplier, object);
        reference("private", 8, "java/lang/Void", "<init>", "()V", supplier, object);
        reference("not static", 6, "java/lang/Object", "toString", "()Ljava/lang/String;", supplier, object);
        reference("no receiver", 5, "java/lang/Object", "toString", "()Ljava/lang/String;", supplier, object);
        reference("no result", 6, "java/lang/Thread", "yield", "()V", supplier, object);
        reference("not an interface", 8, "java/lang/Object", "<init>", "()V", "()Ljava/lang/Thread;", object);

        String string = "Ljava/lang/String;";
        concatenate("\2<\1>\2\2", string, "a", "\1", "c");
        concatenate("\2\1", string, 5);
        concatenate("\1!", "Ljava/lang/CharSequence;");
        concatenate("\1\1", string);
        concatenate("\1\2", string);
        concatenate("\1", string, "spare");
        concatenate("\1", "Ljava/lang/Integer;");
    }
}
