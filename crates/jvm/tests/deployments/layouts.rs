//! EARs, what Quarkus and Gradle lay out, JMOD files, and inputs that hold no class of their own.

use crate::project::{NO_TWO, Project, conflict};

#[test]
fn an_ear_shares_its_jars_with_its_wars_which_look_in_their_own_first() {
    let project = conflict();
    project.copy("lib-2.jar", "shop/lib/lib-2.jar");
    project.jar("shop/beans.jar", "app", "");
    project.write("shop/META-INF/application.xml", "<application/>");
    project.copy("app", "shop/site.war/WEB-INF/classes");
    project.tenon("check shop").ends(0, "all the code of beans.jar and classes");

    project.copy("app", "web/WEB-INF/classes");
    project.copy("lib-1.jar", "web/WEB-INF/lib/lib-1.jar");
    project.jar("shop/old.war", "web", "");
    project.jar("shop.ear", "shop", "");
    for ear in ["shop", "shop.ear"] {
        assert_eq!(project.errors(ear), [NO_TWO]);
    }
    (0..256).for_each(|number| project.write(&format!("shop/{number}.war/index.html"), ""));
    project.tenon("check shop").ends(2, "more than 256 WARs");
}

#[test]
fn a_gradle_distribution_has_the_order_and_the_main_class_of_its_script() {
    let project = conflict();
    project.jar("dist/shop/lib/shop.jar", "app", "");
    let script = |jars: [&str; 2]| {
        let path = jars.map(|jar| format!(":$APP_HOME/lib/{jar}")).concat();
        format!(
            "CLASSPATH=$APP_HOME/lib/shop.jar{path}\n# * -classpath\nset -- \\\n -classpath \"$CLASSPATH\" \\\n app.Main \\\n"
        )
    };
    for jar in ["lib-1.jar", "lib-2.jar"] {
        project.copy(jar, &format!("dist/shop/lib/{jar}"));
    }
    project.write("dist/shop/bin/shop", script(["lib-2.jar", "lib-1.jar"]));
    project.tenon("check dist/shop").ends(0, "entry point app.Main");
    project.write("dist/shop/bin/shop", script(["lib-1.jar", "lib-2.jar"]));
    project.jar("shop.zip", "dist", "");
    project.both_fail("-cp app:lib-1.jar:lib-2.jar app.Main", "shop.zip", NO_TWO);
}

#[test]
fn quarkus_has_the_order_and_the_main_class_of_its_index() {
    let project = conflict();
    project.write("launcher/empty", "");
    project.jar("q/quarkus-run.jar", "launcher", "Main-Class: io.quarkus.bootstrap.runner.QuarkusEntryPoint\n");
    project.tenon("check q").ends(2, "needs quarkus/quarkus-application.dat");
    project.jar("q/app/shop.jar", "app", "");
    for jar in ["lib-1.jar", "lib-2.jar"] {
        project.copy(jar, &format!("q/lib/main/{jar}"));
    }
    let index = |jars: &[u8]| [b"\xf0\x31\x54\x32\0\0\0\x02\0\x08app.Main\0app/shop.jar\0", jars].concat();
    project.write("q/quarkus/quarkus-application.dat", index(b"lib/main/lib-2.jar\0lib/main/lib-1.jar"));
    project.tenon("check q").ends(0, "entry point app.Main");
    project.write("q/quarkus/quarkus-application.dat", index(b"lib/main/lib-1.jar\0lib/main/lib-2.jar"));
    assert_eq!(project.errors("q/quarkus-run.jar"), [NO_TWO]);
}

#[test]
fn a_jar_that_is_only_a_manifest_stands_for_its_class_path() {
    let project = conflict();
    project.write("launcher/empty", "");
    project.jar("start.jar", "launcher", "Main-Class: app.Main\nClass-Path: app/ lib-1.jar\n");
    project.both_fail("-jar start.jar", "start.jar", NO_TWO);
    assert_eq!(project.tenon("verify --format tsv start.jar").text, "app.Main\tok\nlib.Lib\tok\n");
}

#[test]
fn jars_that_were_not_named_are_pointed_out() {
    let project = conflict();
    project.copy("lib-1.jar", "home/lib/lib-1.jar");
    project.jar("home.zip", "home", "");
    project.tenon("check home").ends(2, "name the folders that hold jars: home/lib");
    project.tenon("check home.zip").ends(2, "unpack it");
    project.tenon("check -cp home/lib").ends(2, "'home/lib/*'");
}

#[test]
fn a_jmod_file_gives_its_classes() {
    let project = Project::new();
    project.compile("out", "", &["module shop { }", "package app; public class Main { }"]);
    project.tool("jmod", "create --class-path out shop.jmod");
    assert_eq!(project.tenon("verify --format tsv shop.jmod").text, "app.Main\tok\n");
}

#[test]
fn a_name_may_have_characters_past_the_first_plane() {
    let project = Project::new();
    project.compile("plain", "-g:none", &["public class XXXXXX { }"]);
    let class = std::fs::read(project.path("plain/XXXXXX.class")).unwrap();
    let at = memchr::memmem::find(&class, b"XXXXXX").unwrap();
    project.write("out/\u{1d49c}.class", [&class[..at], b"\xed\xa0\xb5\xed\xb2\x9c", &class[at + 6..]].concat());
    assert_eq!(project.tenon("verify --format tsv out").text, "\u{1d49c}\tok\n");
}
