package lifecycle;

import static support.Assembler.*;
import support.*;

/** A class is its name and its defining loader; loader constraints hold. */
public class Loaders {
    public static class Item {
        public static int count;
        public static Object run() { return ++count; }
    }

    public static class Neighbour {
        public static Object run() { return packagePrivate(); }
    }

    public static class Consumer {
        public static Object run() { new Item(); return make(); }
    }

    static int packagePrivate() { return 1; }
    public static Item make() { return new Item(); }

    public static void main(String[] args) throws Exception {
        String item = Item.class.getName();
        MemoryLoader first = new MemoryLoader().copy(item), second = new MemoryLoader().copy(item);
        Class<?> a = first.loadClass(item), b = second.loadClass(item);
        Object instance = a.getConstructor().newInstance();
        Show.value("same", () -> new Object[] {a.equals(b), a.isAssignableFrom(b), b.isInstance(instance), instance instanceof Item});
        Show.value("cast", () -> (Item) instance);
        Show.value("statics", () -> new Object[] {first.run(item), first.run(item), second.run(item), Item.count});
        Show.value("parent first", () -> new MemoryLoader().loadClass(item) == Item.class);
        Show.value("built in", () -> new Object[] {String.class.getClassLoader(), java.sql.Date.class.getClassLoader().getName(), Item.class.getClassLoader().getName()});
        Show.value("package access", () -> new MemoryLoader().copy(Neighbour.class.getName()).run(Neighbour.class.getName()));
        Show.value("constraint", () -> new MemoryLoader().copy(item).copy(Consumer.class.getName()).run(Consumer.class.getName()));
        byte[] file = new Assembler("A").bytes();
        Show.effect("twice", () -> new ClassLoader() {{
            defineClass("A", file, 0, file.length);
            defineClass(null, file, 0, file.length);
        }});
    }
}
