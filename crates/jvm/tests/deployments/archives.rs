//! Spring Boot jars, WARs and lone class files. `tools/launchers.py` puts the same questions to the real launchers.

use crate::project::{NO_TWO, Project, conflict};

const BOOT: &str = "Main-Class: org.springframework.boot.loader.launch.JarLauncher\nStart-Class: app.Main\n";

/// Packs the folder `boot` with its files in this order.
fn pack(project: &Project, archive: &str, files: &[&str]) {
    let files: String = files.iter().map(|file| format!(" -C boot {file}")).collect();
    project.tool("jar", &format!("cfm0 {archive} boot/META-INF/MANIFEST.MF{files}"));
}

fn boot(root: &str) -> Project {
    let project = conflict();
    project.copy("app", &format!("boot/{root}/classes"));
    project.copy("lib-1.jar", &format!("boot/{root}/lib/lib-1.jar"));
    project.write("boot/META-INF/MANIFEST.MF", BOOT);
    project
}

#[test]
fn a_boot_jar_is_searched_in_archive_order_and_unpacked_by_its_index() {
    let project = boot("BOOT-INF");
    project.copy("lib-2.jar", "boot/BOOT-INF/lib/lib-2.jar");
    project.write("boot/BOOT-INF/classpath.idx", "- \"BOOT-INF/lib/lib-2.jar\"\r\n- \"BOOT-INF/lib/lib-1.jar\"\r\n");
    let [classes, old, new] = ["BOOT-INF/classes", "BOOT-INF/lib/lib-1.jar", "BOOT-INF/lib/lib-2.jar"];
    pack(&project, "bad.jar", &[classes, old, new, "BOOT-INF/classpath.idx"]);
    pack(&project, "good.jar", &[classes, new, old]);
    project.both_fail("-cp app:lib-1.jar:lib-2.jar app.Main", "bad.jar", NO_TWO);
    assert_eq!(project.errors("-cp bad.jar"), [NO_TWO]);
    project.tenon("check good.jar").ends(0, "entry point app.Main");
    project.tenon("check boot").ends(0, "entry point app.Main");
    assert_eq!(project.tenon("verify --format tsv good.jar").text, "app.Main\tok\nlib.Lib\tok\n");

    project.write("boot/BOOT-INF/classpath.idx", "- \"BOOT-INF/lib/lib-2.jar\"\n");
    assert_eq!(project.errors("boot"), [NO_TWO]);
    project.write("boot/BOOT-INF/classpath.idx", "\nlib-2.jar\n");
    project.tenon("check boot").ends(2, "classpath.idx:2");
    project.write("boot/BOOT-INF/lib/lib-1.jar", "PK");
    pack(&project, "torn.jar", &[classes, old]);
    project.tenon("check torn.jar").ends(2, "torn.jar!/BOOT-INF/lib/lib-1.jar");
}

#[test]
fn a_boot_war_has_its_provided_jars_only_when_it_runs_by_itself() {
    let project = boot("WEB-INF");
    project.copy("lib-2.jar", "boot/WEB-INF/lib-provided/lib-2.jar");
    pack(&project, "app.war", &["WEB-INF/classes", "WEB-INF/lib-provided"]);
    project.tenon("check app.war").ends(0, "entry point app.Main");
    assert_eq!(project.errors("app.war --provided lib-1.jar"), [NO_TWO]);
}

#[test]
fn a_war_is_child_first_but_for_the_containers_packages() {
    let project = conflict();
    project.copy("app", "web/WEB-INF/classes");
    project.copy("lib-1.jar", "web/WEB-INF/lib/lib-1.jar");
    project.jar("app.war", "web", "");
    for war in ["app.war", "web"] {
        assert_eq!(project.errors(&format!("{war} --provided lib-2.jar")), [NO_TWO]);
        assert_eq!(
            project.tenon(&format!("verify --format tsv {war} --provided app")).text,
            "app.Main\tok\nlib.Lib\tok\n"
        );
    }

    project.compile("container", "", &["package jakarta.servlet; public class Api {}"]);
    project.compile(
        "site/WEB-INF/classes",
        "",
        &[
            "package jakarta.servlet; public class Api { public static void newer() {} }",
            "package site; public class Page { public void get() { jakarta.servlet.Api.newer(); } }",
        ],
    );
    let errors = project.errors("site --provided container");
    assert_eq!(errors, ["java.lang.NoSuchMethodError: 'void jakarta.servlet.Api.newer()'"]);
    std::fs::remove_dir_all(project.path("site/WEB-INF/classes/jakarta")).unwrap();
    project.tenon("check site").ends(1, "--provided");

    project.write("empty/WEB-INF/web.xml", "<web-app/>");
    project.jar("empty.war", "empty", "");
    project.tenon("check empty.war --provided container").ends(2, "no class files in empty.war");
}

#[test]
fn each_war_has_a_loader_and_entry_points_of_its_own() {
    let project = conflict();
    for (war, library) in [("good", "lib-2.jar"), ("bad", "lib-1.jar")] {
        project.jar(&format!("{war}/WEB-INF/lib/app.jar"), "app", "");
        project.copy(library, &format!("{war}/WEB-INF/lib/{library}"));
        project
            .write(&format!("{war}/WEB-INF/web.xml"), "<web-app><listener-class>app.Main</listener-class></web-app>");
    }
    project.compile("container", "", &["package jakarta.servlet; public interface Servlet {}"]);
    project.tenon("check good --provided container").ends(0, "no errors");
    assert_eq!(project.errors("good bad --provided container"), [NO_TWO]);
}

#[test]
fn an_executable_jar_opens_what_its_manifest_says() {
    let project = Project::new();
    let main = "public class Main { public static void main(String[] a) throws Exception { new sun.security.x509.X500Name(\"CN=a\"); } }";
    project.compile("app", "-source 8 -target 8", &[main]);
    project.jar("app.jar", "app", "Main-Class: Main\nAdd-Exports: junk java.base/sun.security.x509\n");
    project.both_pass("-jar app.jar", "app.jar");
    project.both_fail("-cp app.jar Main", "-cp app.jar", "does not export");
}

#[test]
fn slips_in_packaging_are_named() {
    let project = boot("BOOT-INF");
    project.tool("jar", "cfm deflated.jar boot/META-INF/MANIFEST.MF -C boot BOOT-INF");
    project.tenon("check deflated.jar").ends(1, "cannot read BOOT-INF/lib/lib-1.jar, because it is compressed");

    project.jar("app.jar", "app", "Main-Class: app.Main\nClass-Path: lib/lib-2.jar\n");
    project.tenon("check app.jar").ends(1, "skipped-class-path").ends(1, "lib/lib-2.jar");

    project.write("app/META-INF/MANIFEST.MF", "Main-Class: app.Main\nClass-Path: lib-2.jar");
    project.tool("jar", "cfM app.jar -C app .");
    project.both_fail("-jar app.jar", "app.jar", "NoClassDefFoundError: lib/Lib");
    project.tenon("check app.jar").ends(1, "Java ignores Class-Path in app.jar");
}

#[test]
fn a_lone_class_file_finds_its_neighbours_and_only_it_is_listed() {
    let project = conflict();
    project.copy("old", "app");
    project.write("app/other/Broken.class", "no class");
    project.both_fail("-cp app app.Main", "app/app/Main.class", NO_TWO);
    project.tenon("check app/app/Main.class lib-2.jar").ends(0, "no errors");
    assert_eq!(project.tenon("verify --format tsv app/app/Main.class").text, "app.Main\tok\n");
}

#[test]
fn copies_that_differ_are_one_finding_for_each_pair_of_jars() {
    let project = conflict();
    project.compile(
        "user",
        "-cp old",
        &["public class User { public static void main(String[] a) { lib.Lib.one(); } }"],
    );
    let duplicates = |severity, path: &str| {
        let findings = project.findings(severity, &format!("--main User -cp user:{path}"));
        findings.into_iter().map(|it| format!("{} {} {}", it["error"], it["winner"], it["message"])).collect::<Vec<_>>()
    };
    let warning = r#""duplicate-classes" "lib-1.jar" "1 class differs between lib-1.jar and lib-2.jar""#;
    assert_eq!(duplicates("warning", "lib-1.jar:lib-2.jar"), [warning]);
    assert!(duplicates("warning", "lib-2.jar:lib-1.jar").is_empty());
    assert_eq!(duplicates("note", "lib-2.jar:lib-1.jar").len(), 1);
    assert!(duplicates("note", "lib-2.jar:new").is_empty());
}
