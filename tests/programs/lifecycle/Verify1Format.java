package lifecycle;

import static support.Assembler.*;
import java.util.Arrays;
import support.*;

/** A damaged file fails while it is loaded. */
public class Verify1Format {
    static void load(String label, byte[] file) {
        Show.value(label, () -> new MemoryLoader().with("A", file).loadClass("A"));
    }

    public static void main(String[] args) {
        byte[] good = new Assembler("A").constructor().bytes(), magic = good.clone(), tag = good.clone();
        magic[0] = 0;
        tag[10] = 99;
        load("good", good);
        load("magic", magic);
        load("tag", tag);
        load("short", Arrays.copyOf(good, good.length - 1));
        load("long", Arrays.copyOf(good, good.length + 1));
        load("index", new Assembler("A").field(STATIC, "f", "I", (short) 500).bytes());
        load("name", new Assembler("A").field(0, "a;b", "I", null).bytes());
        load("descriptor", new Assembler("A").method(STATIC, "m", "(X)V", RETURN).bytes());
    }
}
