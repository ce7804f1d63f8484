package runtime;

import java.io.*;
import java.lang.reflect.*;
import java.util.*;

/**
 * Use: runs random bytecode that no compiler writes, with deep stacks across branches, every stack shuffle, subroutines
 * and handlers, and prints what it computes.
 */
public class RandomBytecode {
    /** The kinds of value, in the order that opcodes have them. */
    static final String KINDS = "IJFDA";
    static final int VARIABLES = 3, ARRAY = 30, MIXED = 31, COUNTERS = 33, ADDRESSES = 37;
    static long hash;

    public static void mix(long value) { hash = hash * 31 + value; }
    public static void sink(int value) { mix(value); }
    public static void sink(long value) { mix(value); }
    public static void sink(float value) { mix(Float.floatToIntBits(value)); }
    public static void sink(double value) { mix(Double.doubleToLongBits(value)); }
    public static void sink(Object value) { mix(value == null ? 7 : value instanceof int[] box ? box[0] : value.getClass().getName().length()); }
    public static Object box(int value) { return new int[] {value, 0, 0}; }
    public static long blend(Object a, long b, int c, Object d) { sink(a); sink(box(c)); sink(d); return b ^ c; }

    final Random random;
    final ByteArrayOutputStream pool = new ByteArrayOutputStream();
    final Map<String, Integer> constants = new HashMap<>();
    final List<Integer> code = new ArrayList<>(), handlers = new ArrayList<>();
    String stack = "";

    RandomBytecode(long seed) { random = new Random(seed); }

    int constant(int tag, String text, int... parts) {
        return constants.computeIfAbsent(tag + text + Arrays.toString(parts), key -> {
            try {
                var out = new DataOutputStream(pool);
                out.write(tag);
                if (tag == 1) out.writeUTF(text);
                for (int part : parts) out.writeShort(part);
                return constants.size() + 1;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    int utf8(String text) { return constant(1, text); }
    int type(String name) { return constant(7, "", utf8(name)); }
    void emit(int... bytes) { for (int each : bytes) code.add(each); }
    int kind(char letter) { return KINDS.indexOf(letter); }
    int variable(char letter) { return 2 * (kind(letter) * VARIABLES + random.nextInt(VARIABLES)); }
    char anyKind() { return KINDS.charAt(random.nextInt(5)); }
    char number() { return KINDS.charAt(random.nextInt(4)); }
    void effect(int popped, String pushed) { stack = stack.substring(0, stack.length() - popped) + pushed; }
    static int slots(String kinds) { return kinds.replaceAll("[JD]", "..").length(); }

    void call(String name, String descriptor) {
        int index = constant(10, "", type("runtime/RandomBytecode"), constant(12, "", utf8(name), utf8(descriptor)));
        emit(184, index >> 8, index);
    }

    int branch(int opcode) {
        emit(opcode, 0, 0);
        return code.size() - 3;
    }

    void land(int branch, int target) {
        code.set(branch + 1, target - branch >> 8);
        code.set(branch + 2, target - branch);
    }

    void land(int branch) { land(branch, code.size()); }

    void literal(char letter) {
        switch (letter) {
            case 'I' -> emit(16, random.nextInt(9) - 3);
            case 'J' -> emit(9 + random.nextInt(2));
            case 'F' -> emit(11 + random.nextInt(3));
            case 'D' -> emit(14 + random.nextInt(2));
            default -> emit(1);
        }
    }

    void push(char letter) {
        int choice = random.nextInt(5);
        if (choice == 0) {
            literal(letter);
        } else if (choice == 1 && letter == 'A') {
            emit(21, variable('I'));
            call("box", "(I)Ljava/lang/Object;");
        } else if (choice == 1 && letter == 'I') {
            emit(25, ARRAY, 190);
        } else {
            emit(21 + kind(letter), variable(letter));
        }
        effect(0, "" + letter);
    }

    /** Leaves these kinds on top of the stack, reusing what is there above `floor` if it fits. */
    void need(String kinds, int floor) {
        int have = Math.min(kinds.length(), stack.length() - floor);
        while (!stack.endsWith(kinds.substring(0, have))) have--;
        for (char letter : kinds.substring(have).toCharArray()) push(letter);
    }

    void drain(int floor) {
        while (stack.length() > floor) {
            char letter = stack.charAt(stack.length() - 1);
            call("sink", letter == 'A' ? "(Ljava/lang/Object;)V" : "(" + letter + ")V");
            effect(1, "");
        }
    }

    /** The values above `floor` that fill exactly `count` slots below the top `skipped` values, or null. */
    String top(int count, int skipped, int floor) {
        for (int end = stack.length() - skipped, start = end; start >= floor; start--) {
            if (slots(stack.substring(start, end)) == count) return stack.substring(start, end);
        }
        return null;
    }

    void shuffle(int floor) {
        int opcode = 87 + random.nextInt(9);
        String upper = top(opcode == 88 || opcode >= 92 && opcode < 95 ? 2 : 1, 0, floor);
        String lower = upper == null ? null : top(opcode < 89 ? 0 : opcode == 95 ? 1 : (opcode - 89) % 3, upper.length(), floor);
        if (lower == null) return;
        emit(opcode);
        effect(upper.length() + lower.length(), opcode < 89 ? "" : opcode == 95 ? upper + lower : upper + lower + upper);
    }

    int condition(int floor) {
        char letter = anyKind();
        boolean single = (letter == 'I' || letter == 'A') && random.nextBoolean();
        need(single ? "" + letter : "" + letter + letter, floor);
        effect(single ? 1 : 2, "");
        if (letter == 'A') return branch((single ? 198 : 165) + random.nextInt(2));
        if (letter != 'I') emit(letter == 'J' ? 148 : (letter == 'F' ? 149 : 151) + random.nextInt(2));
        return branch((letter == 'I' && !single ? 159 : 153) + random.nextInt(6));
    }

    /** Code that leaves the stack as it found it. */
    void block(int depth) {
        int floor = stack.length();
        for (int count = random.nextInt(depth == 0 ? 120 : 14); count > 0; count--) step(depth, floor);
        drain(floor);
    }

    void step(int depth, int floor) {
        char letter = number(), any = anyKind();
        if (stack.length() > 12) drain(floor);
        switch (random.nextInt(depth < 3 ? 24 : 19)) {
            case 0, 1 -> push(any);
            case 2, 3, 4, 5, 6 -> shuffle(floor);
            case 7, 8 -> { need("" + any, floor); emit(54 + kind(any), variable(any)); effect(1, ""); }
            case 9 -> emit(132, variable('I'), random.nextInt(200) - 100);
            case 10, 11 -> { need("" + letter + letter, floor); emit(96 + 4 * random.nextInt(letter > 'F' ? 3 : 5) + kind(letter)); effect(1, ""); }
            case 12 -> { int wide = random.nextInt(2); need(wide == 0 ? "II" : "JI", floor); emit(120 + 2 * random.nextInt(3) + wide); effect(1, ""); }
            case 13 -> { int wide = random.nextInt(2); need(wide == 0 ? "II" : "JJ", floor); emit(126 + 2 * random.nextInt(3) + wide); effect(1, ""); }
            case 14 -> { int to = random.nextInt(3); need("" + letter, floor); emit(133 + 3 * kind(letter) + to); effect(1, "" + "IJFD".replace("" + letter, "").charAt(to)); }
            case 15 -> { need("I", floor); emit(145 + random.nextInt(3)); }
            case 16 -> { need("" + letter, floor); emit(116 + kind(letter)); }
            case 17 -> { need("AJIA", floor); call("blend", "(Ljava/lang/Object;JILjava/lang/Object;)J"); effect(4, "J"); }
            case 18 -> { need("" + any, floor); emit(54 + kind(any), MIXED, 21 + kind(any), MIXED); }
            case 19 -> {
                int otherwise = condition(floor);
                block(depth + 1);
                push(any);
                int end = branch(167);
                effect(1, "");
                land(otherwise);
                push(any);
                land(end);
            }
            case 20 -> {
                emit(3, 54, COUNTERS + depth);
                int head = code.size();
                emit(21, COUNTERS + depth);
                if (random.nextBoolean()) emit(5); else emit(25, ARRAY, 190);
                int end = branch(162);
                block(depth + 1);
                emit(132, COUNTERS + depth, 1);
                land(branch(167), head);
                land(end);
            }
            case 21 -> {
                // The subroutine is called twice, with a different kind of value in a variable that it leaves alone.
                int saved = ADDRESSES + 4 + 2 * depth, first, second;
                push('A');
                emit(58, saved);
                effect(1, "");
                first = branch(168);
                emit(25, saved);
                call("sink", "(Ljava/lang/Object;)V");
                emit(21, variable('I'), 54, saved);
                second = branch(168);
                int end = branch(167);
                land(first);
                land(second);
                emit(58, ADDRESSES + depth);
                block(depth + 1);
                emit(169, ADDRESSES + depth);
                land(end);
            }
            case 22 -> {
                need("I", floor);
                effect(1, "");
                int at = code.size(), start = (at + 4 & ~3) + 24 - at;
                boolean table = random.nextBoolean();
                emit(table ? 170 : 171);
                while (code.size() % 4 != 0) emit(0);
                int[] words = table ? new int[] {start + 3, -1, 1, start, start + 3, start} : new int[] {start + 3, 2, -2, start, 3, start};
                for (int word : words) emit(word >> 24, word >> 16, word >> 8, word);
                emit(132, variable('I'), 5);
            }
            default -> {
                if (floor > 0) return;
                drain(0);
                int start = code.size();
                block(depth + 1);
                push('I');
                push('I');
                if (random.nextBoolean()) emit(108 + 4 * random.nextInt(2)); else emit(25, ARRAY, 95, 46, 96);
                effect(1, "");
                drain(0);
                int end = branch(167);
                handlers.addAll(List.of(start, end, code.size(), 0));
                effect(0, "A");
                drain(0);
                land(end);
            }
        }
    }

    byte[] classFile() throws IOException {
        emit(6, 188, 10, 58, ARRAY);
        for (int slot = 0; slot < 10 * VARIABLES; slot += 2) {
            char letter = KINDS.charAt(slot / 2 / VARIABLES);
            emit(17, random.nextInt(256), random.nextInt(256));
            if (letter == 'A') call("box", "(I)Ljava/lang/Object;"); else if (letter != 'I') emit(132 + kind(letter));
            emit(54 + kind(letter), slot);
        }
        block(0);
        for (char letter : KINDS.repeat(4).toCharArray()) push(letter);
        drain(0);
        emit(177);

        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        int[] header = {1, type("Generated"), type("java/lang/Object"), 0, 0, 1, 9, utf8("run"), utf8("()V"), 1, utf8("Code")};
        out.writeInt(0xCAFEBABE);
        out.writeInt(49);
        out.writeShort(constants.size() + 1);
        pool.writeTo(out);
        for (int each : header) out.writeShort(each);
        out.writeInt(12 + code.size() + 2 * handlers.size());
        out.writeShort(100);
        out.writeShort(70);
        out.writeInt(code.size());
        for (int each : code) out.write(each);
        out.writeShort(handlers.size() / 4);
        for (int each : handlers) out.writeShort(each);
        out.writeInt(0);
        return bytes.toByteArray();
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    public static void main(String[] args) throws Exception {
        for (int seed = 0; seed < (args.length > 0 ? Integer.parseInt(args[0]) : 40); seed++) {
            hash = 0;
            new Loader().define(new RandomBytecode(seed).classFile()).getMethod("run").invoke(null);
            System.out.println(seed + " " + hash);
        }
    }
}
