import java.nio.charset.StandardCharsets;
import java.util.*;

/** Defines and initializes many copies of one class, the first under a name that is markup. */
public class ManyClasses extends ClassLoader {
    static final String MARKUP = "<script>ran=1</script><img>";

    public static class Template_of_the_same_length {
        static final Object VALUE = new ArrayList<>(List.of(new StringBuilder("a").append(Math.abs(1)).toString()));
    }

    public static void main(String[] args) throws Exception {
        String template = "Template_of_the_same_length";
        byte[] bytes = ManyClasses.class.getResourceAsStream("ManyClasses$" + template + ".class").readAllBytes();
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        ManyClasses loader = new ManyClasses();
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            String name = i == 0 ? MARKUP : "Copy" + "0".repeat(23 - Integer.toString(i).length()) + i;
            byte[] copy = text.replace(template, name).getBytes(StandardCharsets.ISO_8859_1);
            Class.forName(loader.defineClass(null, copy, 0, copy.length).getName(), true, loader);
        }
    }
}
