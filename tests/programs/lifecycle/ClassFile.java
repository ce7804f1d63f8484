package lifecycle;

import static support.Assembler.*;
import support.*;

/** Versions, constants and modified UTF-8. */
public class ClassFile {
    static final long LONG = 0x1234_5678_9abc_def0L;
    static int größe = 3;

    public static void main(String[] args) {
        int newest = Runtime.version().feature() + 44;
        for (int[] version : new int[][] {{44, 0}, {45, 3}, {49, 0}, {52, 7}, {61, 1}, {60, 65535}, {newest, 0}, {newest, 65535}, {newest + 1, 0}}) {
            Show.run(version[0] + "." + version[1], new Assembler("A").version(version[0], version[1]).run("I", ICONST_1, IRETURN));
        }
        Show.value("constants", () -> new Object[] {100_000, 1.5f, LONG, Math.PI, String[].class});
        Show.value("text", () -> "a\0é€\uD83D\uDE00\uD800".chars().toArray());
        Show.value("name", () -> ClassFile.class.getDeclaredField("größe").getName().chars().toArray());
        Show.run("unknown attribute", new Assembler("A").classAttribute("Custom", 1, 2, 3).run("I", ICONST_1, IRETURN));
    }
}
