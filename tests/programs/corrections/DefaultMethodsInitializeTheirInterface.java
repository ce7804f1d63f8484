package corrections;

/** A class initializes those of its superinterfaces that declare default methods, and no others. */
public class DefaultMethodsInitializeTheirInterface {
    static int log(String name) { System.out.println(name); return 1; }

    interface Top { int TOP = log("Top"); default void top() {} }
    interface Plain extends Top { int PLAIN = log("Plain"); }
    interface Other { int OTHER = log("Other"); default void other() {} }
    static class Both implements Plain, Other { static { log("Both"); } }

    public static void main(String[] args) { new Both(); }
}
