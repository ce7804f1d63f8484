//! Trees of loaders from `tenon.toml`, and the constraints between them.

use crate::project::{NO_TWO, Project, conflict};

/// Runs `app.Main` in a child-first loader over the folder `child`, below a loader over the folder `parent`.
const LAUNCHER: &str = r#"import java.net.*; import java.io.File;
public class Launcher {
    public static void main(String[] parentFirst) throws Exception {
        var parent = new URLClassLoader("host", new URL[] {new File("parent").toURI().toURL()}, Launcher.class.getClassLoader());
        var child = new URLClassLoader("plugin", new URL[] {new File("child").toURI().toURL()}, parent) {
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (findLoadedClass(name) != null) return findLoadedClass(name);
                if (parentFirst.length > 0 && name.startsWith(parentFirst[0] + ".")) return getParent().loadClass(name);
                try { return findClass(name); } catch (ClassNotFoundException e) { return getParent().loadClass(name); }
            }
        };
        parent.loadClass("lib.Lib");
        child.loadClass("lib.Lib");
        child.loadClass("app.Main").getMethod("main", String[].class).invoke(null, (Object) parentFirst);
    }
}"#;

const TREE: &str = r#"version = 1
[[loader]]
name = "host"
path = ["parent"]
[[loader]]
name = "plugin"
parent = "host"
path = ["child"]
delegation = "child-first"
"#;

#[test]
fn delegation_decides_which_copy_is_loaded() {
    let project = conflict();
    project.compile("launcher", "", &[LAUNCHER]);
    for (from, to) in [("new", "parent"), ("old", "child"), ("app", "child")] {
        project.copy(from, to);
    }
    project.write("tenon.toml", TREE);
    project.both_fail("-cp launcher Launcher", "", NO_TWO);
    project.write("tenon.toml", format!("{TREE}parent-first = [\"lib\"]\n"));
    project.both_pass("-cp launcher Launcher lib", "--main app.Main");
    project.write("tenon.toml", TREE.replace("child-first", "parent-first"));
    project.tenon("check").ends(0, "no errors");
}

#[test]
fn loaders_that_disagree_on_a_class_violate_constraints() {
    let project = Project::new();
    project.compile("launcher", "", &[LAUNCHER]);
    project.compile("parent", "", &[
        "package lib; public class Lib {}",
        "package host; public class Base { public static lib.Lib kept; public static void take(lib.Lib lib) {} public void give(lib.Lib lib) {} }",
        "package host; public interface Sink { void put(lib.Lib lib); }",
    ]);
    project.copy("parent/lib", "child/lib");
    project.write("tenon.toml", TREE);
    let cases = [
        ("{", "host.Base.take(null);", "when resolving method"),
        ("{", "host.Base.kept = null;", "when resolving field"),
        ("extends host.Base { public void give(lib.Lib lib) {}", "", "when selecting overriding method"),
        ("implements host.Sink { public void put(lib.Lib lib) {}", "", "itable initialization"),
    ];
    for (header, body, subject) in cases {
        let main =
            format!("package app; public class Main {header} public static void main(String[] a) {{ {body} }} }}");
        project.compile("child", "-cp parent", &[&main]);
        project.both_fail("-cp launcher Launcher", "--main app.Main", subject);
    }
    project.tenon("verify").ends(1, "loader constraint violation");
}

#[test]
fn only_the_application_loader_is_barred_from_the_jdks_packages() {
    let project = Project::new();
    project.compile("launcher", "", &[LAUNCHER]);
    project.compile("parent", "", &["package lib; public class Lib {}"]);
    project.compile(
        "child",
        "--release 8",
        &[
            "package org.w3c.dom; public class Extra {}",
            "package app; public class Main { public static void main(String[] a) { new org.w3c.dom.Extra(); } }",
        ],
    );
    project.both_fail("-cp child app.Main", "child --main app.Main", "NoClassDefFoundError: org/w3c/dom/Extra");
    project.tenon("check child").ends(1, "java.xml");
    project.write("tenon.toml", TREE);
    project.both_pass("-cp launcher Launcher", "--main app.Main");
}
