//! `--release`. No older JVM is at hand, so the referee is `javac --release`, which reads the same `ct.sym`.

use std::fs;

use crate::project::{JDK, Project};

fn main_with(body: &str) -> String {
    format!("public class Main {{ public static void main(String[] a) throws Exception {{ {body} }} }}")
}

#[test]
fn newer_classes_and_members_are_missing() {
    let project = Project::new();
    let cases = [
        ("\"\".isBlank();", "NoSuchMethodError: 'boolean java.lang.String.isBlank()'"),
        (
            "java.nio.ByteBuffer.allocate(1).flip();",
            "NoSuchMethodError: 'java.nio.ByteBuffer java.nio.ByteBuffer.flip()'",
        ),
        ("StackWalker.getInstance();", "NoClassDefFoundError: java/lang/StackWalker"),
        ("java.net.http.HttpClient.newBuilder();", "NoClassDefFoundError: java/net/http/HttpClient"),
    ];
    for (body, error) in cases {
        project.compile("app", "-source 8 -target 8", &[&main_with(body)]);
        assert_eq!(project.errors("--release 8 app"), [format!("java.lang.{error}")]);
        project.tenon("check --release 11 app").ends(0, "no errors");
    }
}

#[test]
fn what_the_release_had_links_though_the_jdk_or_ct_sym_lacks_it() {
    let project = Project::new();
    let body = "javax.xml.bind.DatatypeConverter.printHexBinary(new byte[0]); new StringBuilder().length();
        Comparable<String> text = \"\"; text.compareTo(\"\"); new Thread().destroy();
        Comparable<java.io.File> file = new java.io.File(\"\") {}; file.compareTo(null);";
    project.compile("app", "--release 8", &[&main_with(body)]);
    project.tenon("check --deny warnings --release 8 app").ends(0, "no errors");
    project.java("-cp app Main").ends(1, "javax/xml/bind/DatatypeConverter");
    project.tenon("check app").ends(1, "javax/xml/bind/DatatypeConverter").ends(1, "Thread.destroy");

    let body = "sun.misc.Unsafe.getUnsafe(); new sun.security.x509.X500Name(\"CN=a\"); new sun.gone.Encoder();";
    project.compile("stub", "--release 8", &["package sun.gone; public class Encoder {}"]);
    project.compile("inner", "-source 8 -target 8 -cp stub", &[&main_with(body)]);
    project.tenon("check --deny warnings --release 8 inner").ends(0, "no errors");
    project.tenon("check inner").ends(1, "does not export sun.security.x509");
}

#[test]
fn the_release_sets_the_class_version_and_the_versioned_entries() {
    let project = Project::new();
    project.compile("app", "--release 8", &[&main_with("")]);
    project.compile(
        "app/META-INF/versions/11",
        "--release 11",
        &[&main_with("Main.class.getName().length(); Gone.run();"), "class Gone { static void run() {} }"],
    );
    project
        .tenon("check --release 8 app/META-INF/versions/11")
        .ends(1, "only recognizes class file versions up to 52.0");
    fs::remove_file(project.path("app/META-INF/versions/11/Gone.class")).unwrap();
    project.jar("app.jar", "app", "Multi-Release: true\nMain-Class: Main\n");
    project.tenon("check --release 10 app.jar").ends(0, "no errors");
    project.both_fail("-jar app.jar", "--release 11 app.jar", "NoClassDefFoundError: Gone");
    project.tenon(&format!("check --release {} app.jar", JDK.feature() + 1)).ends(2, "--jdk");
    project.tenon("check --release 5 app.jar").ends(2, "ct.sym does not describe it");
}
