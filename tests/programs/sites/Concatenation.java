package sites;

import java.util.List;
import support.Show;

/** String concatenation and the methods of records: their results, order of evaluation and stack traces. */
public class Concatenation {
    record Empty() {}
    record All(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text, List<?> list) {}
    record Pair<T>(T first, T second) {}

    /** Tells of each call, and throws if it has no name. */
    static class Loud {
        final String name;
        Loud(String name) { this.name = name; }
        String say(String what) { System.out.println(what + " " + name.trim()); return name.isEmpty() ? null : name; }
        @Override public String toString() { return say("toString"); }
        @Override public int hashCode() { return say("hashCode").length(); }
        @Override public boolean equals(Object other) { return say("equals") != null; }
    }

    static All all(float f, double d, String text) {
        return new All(true, (byte) -1, '\u20ac', (short) -300, Integer.MIN_VALUE, Long.MIN_VALUE, f, d, text, List.of(1));
    }

    static String escaped(String text) { return text.chars().boxed().toList().toString(); }

    public static void main(String[] args) {
        All a = all(Float.NaN, -0.0, null);
        String empty = "", wide = "\u4e16\ud800", latin = "\u00e9\0", absent = null;
        Show.value("primitives", () -> escaped("" + a.z + a.b + a.c + a.s + "|" + a.i + a.j + a.f + a.d + a.text + a.list + "."));
        Show.value("coders", () -> escaped(latin + a.i + "\u00ff\0") + escaped("\u20ac" + a.i + latin) + escaped(wide + 1 + latin));
        Show.value("tags", () -> escaped("\1" + latin + "\2" + a.i));
        Show.value("simple", () -> List.of("" + absent, absent + "!", "!" + absent, absent + absent, "" + a.z, "" + a.d));
        Show.value("always new", () -> List.of(latin + empty == latin, "" + latin == latin, empty + empty + empty == ""));

        Loud one = new Loud("one"), two = new Loud("two"), mute = new Loud(""), broken = new Loud(null);
        Show.value("order", () -> one + "," + a.f + two + mute + one);
        Show.trace("alone", () -> System.out.println("" + broken));
        Show.trace("pair", () -> System.out.println("a" + broken));
        Show.trace("many", () -> System.out.println("a" + broken + a.i + one));

        record Local(int x) {}
        Show.value("text", () -> escaped(a.toString()) + new Empty() + new Local(3) + new Pair<>(one, mute));
        Show.value("hash", () -> List.of(a.hashCode(), new Empty().hashCode(), new Pair<>(one, two).hashCode()));
        for (Object other : new Object[] {a, null, "", all(Float.NaN, -0.0, null), all(Float.NaN, 0.0, null), all(1, -0.0, null),
                all(Float.NaN, -0.0, "")}) {
            Show.value("equal", () -> a.equals(other));
        }
        Show.value("empty", () -> new Empty().equals(new Empty()));
        Show.value("order", () -> new Pair<>(one, two).equals(new Pair<>(1, 2)));
        Show.trace("toString", () -> new Pair<>(one, broken).toString());
        Show.trace("only toString", () -> { record One(Object it) {} new One(broken).toString(); });
        Show.trace("hashCode", () -> new Pair<>(one, broken).hashCode());
        Show.trace("equals", () -> new Pair<>(broken, two).equals(new Pair<>(1, 2)));
    }
}
