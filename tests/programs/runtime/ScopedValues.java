package runtime;

import support.Show;

/** Scoped values, and a main method that is not static. */
// since: 25
public class ScopedValues {
    static final ScopedValue<String> NAME = ScopedValue.newInstance();

    static int recurse() { return ScopedValue.where(NAME, "deep").call(ScopedValues::recurse) + 1; }

    void main() {
        ScopedValue.where(NAME, "outer").run(() -> {
            ScopedValue.where(NAME, "inner").run(() -> System.out.println(NAME.get()));
            try { recurse(); } catch (StackOverflowError e) { System.out.println(NAME.get()); }
        });
        Show.value("unbound", NAME::isBound);
    }
}
