//! What `tenon check` says, where it starts, and how it meets bad input.

use tenon_jvm::check::{self, Severity};
use tenon_jvm::{Application, Options};

use crate::project::{JDK, NO_TWO, Project, conflict};

#[test]
fn a_finding_names_the_site_the_winner_and_the_shadowed_jar() {
    let run = conflict().tenon("check app lib-1.jar lib-2.jar --main app.Main");
    let expected = "\
error: NoSuchMethodError: 'void lib.Lib.two()'
  at app.Main.main (Main.java:1) in app
  reached from app.Main.main
  lib.Lib comes from lib-1.jar, which has no such method
  help: lib-2.jar has this method, but is shadowed: put it first, or drop lib-1.jar
";
    run.ends(1, expected).ends(1, "entry point app.Main); 2 methods reached");
}

#[test]
fn the_library_gives_what_the_command_does() {
    let project = conflict();
    let options =
        Options { jdk: Some(JDK.home().into()), ..Options::paths(["app", "lib-1.jar"].map(|it| project.path(it))) };
    let application = Application::open(&options).unwrap();
    assert_eq!(application.verify().unwrap().rejections().count(), 0);
    let report = check::check(&application, &check::Options::default()).unwrap();
    let errors: Vec<_> =
        report.with_severity(Severity::Error).map(|it| format!("{}: {}", it.error, it.message)).collect();
    assert_eq!(errors, [NO_TWO]);
}

#[test]
fn an_id_outlasts_lines_and_the_names_of_jars() {
    let project = conflict();
    let before = project.findings("error", "app lib-1.jar");
    project.copy("lib-1.jar", "lib-1.1.jar");
    project.compile("moved", "-cp new", &["package app;\n\n public class Main { void other() { lib.Lib.two(); } }"]);
    assert_eq!(project.findings("error", "moved lib-1.1.jar")[0]["id"], before[0]["id"]);
}

#[test]
fn output_does_not_depend_on_the_number_of_threads() {
    let project = Project::new();
    let image = JDK.image();
    // Without its module's other packages, a part of the JDK is a large application with many faults.
    for name in image.entries("jdk.compiler").iter().filter(|name| name.starts_with(b"com/sun/tools/javac/c")) {
        let mut bytes = image.read("jdk.compiler", name).unwrap().unwrap().into_owned();
        while let Some(at) = bytes.windows(13).position(|it| it == b"com/sun/tools") {
            bytes[at..at + 3].copy_from_slice(b"org");
        }
        project.write(&format!("part/org{}", String::from_utf8_lossy(&name[3..])), bytes);
    }
    for command in ["verify --format tsv", "check --all --format json"] {
        let [one, many] = [1, 7].map(|threads| project.tenon(&format!("{command} --threads {threads} part")));
        assert!(one.status == 1 && one.text.len() > 5000 && one.text == many.text, "{command}");
    }
}

#[test]
fn a_check_that_cannot_be_made_is_no_pass() {
    let project = conflict();
    let jar = std::fs::read(project.path("lib-1.jar")).unwrap();
    project.write("cut.jar", &jar[..jar.len() / 2]);
    project.write("empty.jar", "");
    project.write("Empty.class", "");
    project.write("bare/readme.txt", "");
    for command in ["check", "verify"] {
        for input in ["cut.jar", "empty.jar", "Empty.class", "missing.jar"] {
            project.tenon(&format!("{command} app {input}")).ends(2, input);
        }
        project.tenon(&format!("{command} bare")).ends(2, "no class files in bare");
        project.tenon(&format!("{command} app --jdk nowhere")).ends(2, "nowhere");
    }
    project.tenon("check app --main Main").ends(2, "did you mean app.Main?");
    project.tenon("check lib-1.jar --main lib.Lib").ends(2, "no main method");
    project.copy("lib-1.jar", "shell.war/WEB-INF/lib/lib-1.jar");
    project.tenon("check shell.war").ends(2, "found no entry point");
}

#[test]
fn a_hierarchy_past_the_limit_is_refused() {
    let project = Project::new();
    project.compile("seed", "", &["class C00000 extends D00000 {}", "class D00000 {}"]);
    let seed = std::fs::read(project.path("seed/C00000.class")).unwrap();
    for level in 0..3000 {
        let mut bytes = seed.clone();
        for (old, new) in [(b"C00000", level), (b"D00000", level + 1)] {
            let at = seed.windows(9).position(|it| it[..3] == [1, 0, 6] && it[3..] == *old).unwrap() + 3;
            bytes[at..at + 6].copy_from_slice(format!("C{new:05}").as_bytes());
        }
        project.write(&format!("deep/C{level:05}.class"), bytes);
    }
    project.tenon("verify deep").ends(1, "more than 1000 levels of supertypes").ends(1, "3,000 of 3,000");
}

/// A project whose `app` has a main that does nothing, and a class that calls a method which the library lacks.
fn unreached(source: &str, framework: &[&str]) -> Project {
    let project = conflict();
    project.compile("framework", "", framework);
    let main = "package app; public class Main { public static void main(String[] a) {} }";
    project.compile("own", "-cp new:framework", &[main, source]);
    project
}

const CHECK: &str = "own framework lib-1.jar --main app.Main";

#[test]
fn spring_components_are_entry_points_unless_a_condition_fails() {
    let annotation = |package: &str, rest: &str| {
        format!(
            "package org.springframework.{package}; @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME) {rest}"
        )
    };
    let framework = [
        annotation("stereotype", "public @ interface Component {}"),
        annotation("stereotype", "@Component public @ interface Service {}"),
        annotation("boot.autoconfigure.condition", "public @ interface ConditionalOnClass { String name(); }"),
        "package org.springframework.context; public interface ApplicationContext {}".into(),
    ];
    for (needed, errors) in [("lib.Lib", 1), ("absent.Cache", 0)] {
        let source = format!(
            "package app; @org.springframework.stereotype.Service \
             @org.springframework.boot.autoconfigure.condition.ConditionalOnClass(name=\"{needed}\") \
             public class Orders {{ public void place() {{ lib.Lib.two(); }} }}"
        );
        assert_eq!(
            unreached(&source, &framework.each_ref().map(String::as_str)).errors(CHECK).len(),
            errors,
            "{needed}"
        );
    }
}

#[test]
fn a_component_whose_members_cannot_be_listed_is_the_site() {
    let component = "package app; public class Job { public void take(gone.Part part) {} }";
    let project = unreached(component, &["package gone; public class Part {}"]);
    project.write("tenon.toml", "version = 1\n[[entry-point]]\nclasses = [\"app.Job\"]\nlists-methods = true\n");
    let errors = project.findings("error", "own --main app.Main");
    assert_eq!((&errors[0]["message"], &errors[0]["sites"][0]["class"]), (&"gone/Part".into(), &"app.Job".into()));
}

#[test]
fn a_chain_through_a_wide_call_goes_by_the_maker_of_its_receiver() {
    let others = "keep(() -> {});".repeat(9);
    let project = unreached(
        &format!(
            "package app; public class Tasks {{ public interface Task {{ void go(); }} static Task last; \
             static void keep(Task task) {{ last = task; }} static void early() {{ {others} last.go(); }} \
             static void late() {{ later(); }} static void later() {{ make(); }} \
             static void make() {{ keep(() -> lib.Lib.two()); }} \
             public static void main(String[] a) {{ early(); late(); }} }}"
        ),
        &["class Unused {}"],
    );
    let errors = project.findings("error", "own lib-1.jar --main app.Tasks");
    let path: Vec<_> = errors[0]["path"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    assert_eq!(path[..4], ["app.Tasks.main", "app.Tasks.late", "app.Tasks.later", "app.Tasks.make"]);
}

#[test]
fn rules_agents_and_class_lists_add_entry_points() {
    let source = "package app; public class Job implements jobs.Task { \
                  public Job() { lib.Lib.two(); } public static void premain(String a) {} }";
    let project = unreached(source, &["package jobs; public interface Task {}"]);
    assert!(project.errors(CHECK).is_empty());

    project.write("loaded.txt", "[0.1s][info][class,load] app.Job source: file:/own/\r\n");
    assert_eq!(project.errors(&format!("{CHECK} --class-list loaded.txt")), [NO_TWO]);
    project.jar("agent.jar", "own", "Premain-Class: app.Job\n");
    assert_eq!(project.errors("agent.jar framework lib-1.jar --main app.Main"), [NO_TWO]);
    project.write("tenon.toml", "version = 1\n[[entry-point]]\nname = \"jobs\"\nextends = [\"jobs.Task\"]\n");
    project.tenon(&format!("check {CHECK}")).ends(1, "entry points app.Main, jobs");
}

#[test]
fn unfollowed_reflection_makes_an_unreached_conflict_a_warning() {
    let project = unreached("package app; public class Job { public Job() { lib.Lib.two(); } }", &["class Unused {}"]);
    assert_eq!(project.findings("note", CHECK).len(), 1);
    let main = "package app; public class Main { public static void main(String[] a) throws Exception { \
                Class.forName(a[0]).getConstructor().newInstance(); } }";
    project.compile("own", "", &[main]);
    project.java("-cp own:lib-1.jar app.Main app.Job").ends(1, NO_TWO);
    project
        .tenon(&format!("check {CHECK}"))
        .ends(0, "warning: NoSuchMethodError")
        .ends(0, "reflective sites not followed");
    project.tenon(&format!("check {CHECK} --deny warnings")).ends(1, "");
}

#[test]
fn a_static_read_before_it_is_set_is_null_on_hotspot_too() {
    let project = Project::new();
    let source = "public class Main { static final Main ONE = new Main(); static final String NAME = String.valueOf(1); \
                  final String name = NAME; public static void main(String[] a) { System.out.println(ONE.name); } }";
    project.compile("app", "", &[source]);
    project.java("-cp app Main").ends(0, "null");
    project.tenon("check app --main Main").ends(0, "Main.NAME is read as null before it is set");
}

#[test]
fn a_reported_deadlock_happens_on_hotspot() {
    let project = Project::new();
    let pause = "try { Thread.sleep(500); } catch (InterruptedException e) {}";
    let class =
        |own: &str, other: &str| format!("class {own} {{ static Object it; static {{ {pause} it = {other}.it; }} }}");
    let main = "public class Main { public static void main(String[] a) throws Exception { \
                Thread x = new Thread(() -> System.out.println(A.it)), y = new Thread(() -> System.out.println(B.it)); \
                x.start(); y.start(); x.join(3000); System.out.println(x.isAlive() ? \"stuck\" : \"done\"); System.exit(0); } }";
    project.compile("app", "", &[&class("A", "B"), &class("B", "A"), main]);
    project.java("-cp app Main").ends(0, "stuck");
    project.tenon("check app --main Main").ends(0, "warning: initialization-deadlock");
}
