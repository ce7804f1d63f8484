//! Sealed packages, jar signatures and prohibited packages.

use crate::project::Project;

/// Two classes of one package in the folders `one` and `two`, and mains that use them.
fn split_package() -> Project {
    let project = Project::new();
    project.compile(
        "all",
        "",
        &[
            "package lib; public class One {}",
            "package lib; public class Two {}",
            "public class Forward { public static void main(String[] a) { new lib.One(); new lib.Two(); } }",
            "public class Backward { public static void main(String[] a) { new lib.Two(); new lib.One(); } }",
            "public class Single { public static void main(String[] a) { new lib.One(); } }",
        ],
    );
    project.copy("all/lib/One.class", "one/lib/One.class");
    project.copy("all/lib/Two.class", "two/lib/Two.class");
    std::fs::remove_dir_all(project.path("all/lib")).unwrap();
    project
}

fn fails(project: &Project, path: &str, main: &str, subject: &str) {
    project.both_fail(&format!("-cp {path} {main}"), &format!("-cp {path} --main {main}"), subject);
}

#[test]
fn a_sealed_package_fails_once_both_jars_are_used() {
    let project = split_package();
    project.jar("one.jar", "one", "Sealed: true\n");
    fails(&project, "all:one.jar:two", "Forward", "package lib is sealed");
    fails(&project, "all:one.jar:two", "Backward", "can't seal package lib");
    project.both_pass("-cp all:one.jar:two Single", "-cp all:one.jar:two --main Single");
    project.tenon("verify all one.jar two").ends(0, "");
    project.jar("one.jar", "one", "Sealed: true\n\nName: lib/\nSealed: false\n");
    project.both_pass("-cp all:one.jar:two Forward", "-cp all:one.jar:two --main Forward --deny warnings");
}

#[test]
fn signatures_must_be_fresh_and_alike() {
    let project = split_package();
    project.jar("one.jar", "one", "");
    let keys = "-keystore keys.p12 -storepass password";
    project.tool("keytool", &format!("-genkeypair {keys} -keyalg EC -alias test -dname CN=test"));
    project.tool("jarsigner", &format!("{keys} one.jar test"));
    project.both_pass("-cp all:one.jar Single", "-cp all:one.jar --main Single");
    fails(&project, "all:one.jar:two", "Forward", "\"lib.Two\"'s signer information");

    project.compile("patch", "", &["package lib; public class One { int patched; }"]);
    project.tool("jar", "uf one.jar -C patch lib/One.class");
    fails(&project, "all:one.jar", "Single", "digest error for lib/One.class");
    project.tenon("verify one.jar").ends(0, "");
}

#[test]
fn only_the_jdk_defines_packages_below_java() {
    let project = Project::new();
    project.compile(
        "app",
        "",
        &[
            "package java.extra; public class Tool {}",
            "public class Main { public static void main(String[] a) { new java.extra.Tool(); } }",
        ],
    );
    fails(&project, "app", "Main", "Prohibited package name: java.extra");
}
