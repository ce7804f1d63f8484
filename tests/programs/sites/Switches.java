// since: 21
package sites;

import java.util.Arrays;
import support.Show;

/** Pattern switches, with guards that restart the search. */
public class Switches {
    sealed interface Shape permits Circle, Square, Colour {}
    record Circle(int radius) implements Shape {}
    record Square(Object side) implements Shape {}
    enum Colour implements Shape { RED, GREEN { }, BLUE }

    static String any(Object value) {
        return switch (value) {
            case null -> "null";
            case String text when text.isEmpty() -> "empty";
            case String text -> "text";
            case Circle(int radius) when radius > 1 -> "large";
            case Square(Circle inner) -> "nested";
            case Shape shape -> "shape";
            case int[] numbers -> "numbers";
            case Object[] objects -> "objects";
            default -> "other";
        };
    }

    static int number(Integer value) {
        return switch (value) { case 1, 100_000 -> 1; case Integer it when it < 0 -> 2; case Integer it -> 3; };
    }

    static int letter(Character value) {
        return switch (value) { case 'a' -> 1; case Character it when it > 'x' -> 2; default -> 3; };
    }

    static int text(String value) {
        return switch (value) { case "a", "b" -> 1; case String it when it.length() > 1 -> 2; default -> 3; };
    }

    static int colour(Colour value) {
        return switch (value) { case RED -> 1; case Colour it when it.ordinal() > 1 -> 2; case GREEN -> 3; case Colour it -> 4; };
    }

    static int shape(Shape value) {
        return switch (value) { case Colour.RED -> 1; case Colour it -> 2; case Circle it -> 3; case Square it -> 4; };
    }

    public static void main(String[] args) {
        Show.value("any", () -> Arrays.asList(null, "", "a", new Circle(1), new Circle(2), new Square(new Circle(0)),
                new Square(1), Colour.RED, new int[0], args, 1).stream().map(Switches::any).toList());
        Show.value("number", () -> new int[] {number(1), number(100_000), number(-1), number(2)});
        Show.value("letter", () -> new int[] {letter('a'), letter('z'), letter('b')});
        Show.value("text", () -> new int[] {text("a"), text(new String("b")), text("ab"), text("c")});
        Show.value("colour", () -> Arrays.stream(Colour.values()).map(Switches::colour).toList());
        Show.value("shape", () -> new int[] {shape(Colour.RED), shape(Colour.GREEN), shape(new Circle(0)), shape(new Square(0))});
        Show.trace("null", () -> colour(null));
    }
}
