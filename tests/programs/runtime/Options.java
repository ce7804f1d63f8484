package runtime;

import support.Show;

/** Assertions, properties and arguments. */
// options:
// options: -ea -Dgreeting=hello -Dempty -Xss2m -Xms16m
// options: -ea:runtime... -da:runtime.Options$Inner -esa -XX:+UseSerialGC -Xshare:auto -server
public class Options {
    static class Inner {}

    public static void main(String[] args) {
        Show.value("assertions", () -> new Object[] {Options.class.desiredAssertionStatus(), Inner.class.desiredAssertionStatus(), Show.class.desiredAssertionStatus(), String.class.desiredAssertionStatus()});
        for (String name : new String[] {"greeting", "empty", "java.home", "java.version", "java.class.path", "java.library.path", "java.vm.specification.version", "file.encoding", "sun.java.command"}) {
            System.out.println(name + "=" + System.getProperty(name));
        }
    }
}
