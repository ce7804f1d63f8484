package lifecycle;

import static support.Assembler.*;
import support.*;

/** From a name to one Class object; supertypes first; cycles; array classes. */
public class Load {
    public static void main(String[] args) throws Exception {
        Assembler[] family = {new Assembler("C", "B", "I"), new Assembler("B"), new Assembler("I").flags(PUBLIC | INTERFACE | ABSTRACT)};
        ClassLoader loader = new MemoryLoader(family) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                System.out.println("asked for " + name);
                return super.loadClass(name, resolve);
            }
        };
        Show.value("one object", () -> Class.forName("C", false, loader) == Class.forName("C", false, loader));
        Show.value("array", () -> Class.forName("[[LC;", false, loader).getClassLoader() == loader);
        Show.value("array supertypes", () -> new Object[] {int[].class.getSuperclass(), int[].class.getInterfaces(), int[].class.getModifiers()});
        Show.run("cycle", new Assembler("A", "B"), new Assembler("B", "A"));
        Show.run("missing superclass", new Assembler("A", "Missing"));
        Show.value("wrong name", () -> new MemoryLoader().with("A", new Assembler("B").bytes()).loadClass("A"));
        Show.run("prohibited package", new Assembler("java/lang/Mine"));
        for (String name : new String[] {"no.Such", "java/lang/String", "[Lno.Such;", "[V", "int", "", "[I"}) {
            Show.value("forName " + name, () -> Class.forName(name));
            Show.value("bootstrap " + name, () -> Class.forName(name, false, null));
        }
    }
}
