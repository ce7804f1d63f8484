package support;

import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** Prints the outcome of a step, without the addresses and hashes that differ from run to run. */
public final class Show {
    public interface Step { Object get() throws Throwable; }
    public interface Action { void run() throws Throwable; }

    public static void value(String label, Step step) {
        String outcome;
        try {
            String listed = Arrays.deepToString(new Object[] {step.get()});
            outcome = listed.substring(1, listed.length() - 1);
        } catch (Throwable thrown) {
            outcome = describe(thrown instanceof InvocationTargetException ? thrown.getCause() : thrown);
        }
        System.out.println(label + ": " + outcome.replaceAll("@(0x)?[0-9a-f]{4,}|0x[0-9a-f]{8,}", "@"));
    }

    public static void effect(String label, Action action) {
        value(label, () -> { action.run(); return "done"; });
    }

    /** Prints what the action throws, with its frames up to this class. */
    public static void trace(String label, Action action) {
        value(label, () -> {
            try {
                action.run();
                return "done";
            } catch (RuntimeException thrown) {
                return thrown + " " + Arrays.stream(thrown.getStackTrace())
                        .takeWhile(frame -> !frame.getClassName().equals(Show.class.getName())).toList();
            }
        });
    }

    /** Defines the classes in a new loader, and runs the first. */
    public static void run(String label, Assembler... classes) {
        value(label, () -> new MemoryLoader(classes).run(classes[0].name.replace('/', '.')));
    }

    private static String describe(Throwable thrown) {
        String first = thrown.toString().lines().findFirst().orElseThrow();
        return thrown.getCause() == null ? first : first + " <- " + describe(thrown.getCause());
    }
}
