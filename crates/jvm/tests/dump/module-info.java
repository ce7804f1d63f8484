/** A module with every kind of directive. */
@Deprecated
module zoo {
    requires transitive java.logging;
    requires static java.sql;
    exports zoo to java.logging, java.sql;
    opens zoo;
    uses java.lang.Runnable;
    provides java.lang.Runnable with zoo.Zoo;
}
