package support;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes class files that javac would not. Code is a list of bytes (Integer) and two-byte operands (Short). */
public final class Assembler {
    public static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, STATIC = 8, FINAL = 0x10;
    public static final int INTERFACE = 0x200, ABSTRACT = 0x400;
    public static final int ACONST_NULL = 1, ICONST_0 = 3, ICONST_1 = 4, LCONST_0 = 9, FCONST_0 = 11, BIPUSH = 16,
            SIPUSH = 17, LDC_W = 19, ILOAD_0 = 26, ILOAD_1 = 27, ALOAD_0 = 42, ISTORE_0 = 59, ASTORE_1 = 76, POP = 87,
            DUP = 89, DUP_X1 = 90, DUP_X2 = 91, DUP2_X1 = 93, DUP2_X2 = 94, SWAP = 95, IADD = 96, ISUB = 100,
            IINC = 132, GOTO = 167, JSR = 168, RET = 169, IRETURN = 172, ARETURN = 176, RETURN = 177, GETSTATIC = 178,
            PUTSTATIC = 179, GETFIELD = 180, INVOKEVIRTUAL = 182, INVOKESPECIAL = 183, INVOKESTATIC = 184,
            INVOKEINTERFACE = 185, INVOKEDYNAMIC = 186, NEW = 187, WIDE = 196;

    public final String name;
    private final String parent;
    private final String[] interfaces;
    private int major = 61, minor, flags = PUBLIC;
    private final Map<List<Object>, Short> indexes = new HashMap<>();
    private final List<byte[]> pool = new ArrayList<>(), fields = new ArrayList<>(), methods = new ArrayList<>();
    private final List<byte[]> attributes = new ArrayList<>(), bootstraps = new ArrayList<>();

    public Assembler(String name) { this(name, "java/lang/Object"); }

    public Assembler(String name, String parent, String... interfaces) {
        this.name = name;
        this.parent = parent;
        this.interfaces = interfaces;
    }

    public Assembler version(int major, int minor) { this.major = major; this.minor = minor; return this; }
    public Assembler flags(int flags) { this.flags = flags; return this; }

    private Short constant(Object... parts) {
        return indexes.computeIfAbsent(List.of(parts), key -> { pool.add(join(parts)); return (short) pool.size(); });
    }

    public Short utf8(String text) { return constant(1, (short) text.length(), text); }
    public Short integer(int value) { return constant(3, (short) (value >> 16), (short) value); }
    public Short type(String name) { return constant(7, utf8(name)); }
    public Short string(String text) { return constant(8, utf8(text)); }
    private Short signature(String name, String type) { return constant(12, utf8(name), utf8(type)); }
    public Short fieldRef(String owner, String name, String type) { return constant(9, type(owner), signature(name, type)); }
    public Short methodRef(String owner, String name, String type) { return constant(10, type(owner), signature(name, type)); }
    public Short interfaceRef(String owner, String name, String type) { return constant(11, type(owner), signature(name, type)); }
    public Short handle(int kind, Short member) { return constant(15, kind, member); }
    public Short methodType(String descriptor) { return constant(16, utf8(descriptor)); }

    public Short dynamic(Short bootstrap, String name, String type) {
        bootstraps.add(join(bootstrap, (short) 0));
        return constant(17, (short) (bootstraps.size() - 1), signature(name, type));
    }

    /** An {@code invokedynamic} instruction whose bootstrap method takes these parameters after the usual three. */
    public byte[] callSite(String owner, String method, String parameters, String name, String type, Short... arguments) {
        String usual = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
        Short bootstrap = handle(6, methodRef(owner, method, usual + parameters + ")Ljava/lang/invoke/CallSite;"));
        bootstraps.add(join(bootstrap, List.of(arguments)));
        return join(INVOKEDYNAMIC, constant(18, (short) (bootstraps.size() - 1), signature(name, type)), 0, 0);
    }

    private byte[] attribute(String name, Object... parts) {
        byte[] data = join(parts);
        return join(utf8(name), (short) (data.length >> 16), (short) data.length, data);
    }

    public Assembler classAttribute(String name, Object... parts) { attributes.add(attribute(name, parts)); return this; }

    public Assembler field(int flags, String name, String type, Short value) {
        List<byte[]> constant = value == null ? List.of() : List.of(attribute("ConstantValue", value));
        fields.add(join((short) flags, utf8(name), utf8(type), constant));
        return this;
    }

    /** Adds a method with room for six operands and four locals; with no code, it has no Code attribute. */
    public Assembler method(int flags, String name, String type, Object... code) {
        byte[] bytes = join(code);
        List<byte[]> body = code.length == 0 ? List.of() : List.of(
                attribute("Code", (short) 6, (short) 4, (short) 0, (short) bytes.length, bytes, (short) 0, (short) 0));
        methods.add(join((short) flags, utf8(name), utf8(type), body));
        return this;
    }

    /** Adds {@code public static run} with no parameters. */
    public Assembler run(String result, Object... code) { return method(PUBLIC | STATIC, "run", "()" + result, code); }

    public Assembler constructor() {
        return method(PUBLIC, "<init>", "()V", ALOAD_0, INVOKESPECIAL, methodRef(parent, "<init>", "()V"), RETURN);
    }

    public byte[] bytes() {
        List<byte[]> implemented = new ArrayList<>(), all = new ArrayList<>(attributes);
        for (String each : interfaces) implemented.add(join(type(each)));
        if (!bootstraps.isEmpty()) all.add(attribute("BootstrapMethods", bootstraps));
        byte[] rest = join((short) flags, type(name), parent == null ? (Short) (short) 0 : type(parent), implemented, fields, methods, all);
        return join(0xCA, 0xFE, 0xBA, 0xBE, (short) minor, (short) major, (short) (pool.size() + 1), join(pool.toArray()), rest);
    }

    private static byte[] join(Object... parts) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (Object part : parts) {
            if (part instanceof Integer value) out.write(value);
            else if (part instanceof Short value) out.writeBytes(join(value >> 8, (int) value));
            else if (part instanceof String text) text.chars().forEach(out::write);
            else if (part instanceof List<?> list) out.writeBytes(join((short) list.size(), join(list.toArray())));
            else out.writeBytes((byte[]) part);
        }
        return out.toByteArray();
    }
}
