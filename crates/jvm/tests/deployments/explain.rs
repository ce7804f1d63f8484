//! `tenon explain`, with orders of loading and initialization taken from HotSpot's log.

use serde_json::Value;

use crate::project::{Project, conflict};

fn explain(project: &Project, arguments: &str) -> Value {
    let run = project.tenon(&format!("explain --format json {arguments}"));
    serde_json::from_str(&run.text).unwrap_or_else(|_| panic!("{run:?}"))
}

fn own_classes(rows: &Value) -> Vec<&str> {
    let names = rows.as_array().unwrap().iter().map(|row| row["class"].as_str().unwrap());
    names.filter(|name| name.starts_with("p.")).collect()
}

#[test]
fn classes_load_and_initialize_in_hotspots_order() {
    let project = Project::new();
    let sources = [
        "package p; interface Plain { Object X = new Object(); }",
        "package p; interface Base { default void base() {} }",
        "package p; interface Rich extends Base, Plain { default void rich() {} }",
        "package p; class Parent implements Plain {}",
        "package p; class Oops extends Error {}",
        "package p; class Main extends Parent implements Rich { \
         static int a = 1, b; static { fill(); } static void fill() { b = 2; } static final long C = 3; \
         public static void main(String[] s) { if (s.length > 0) throw new Oops(); } }",
    ];
    project.compile("app", "", &sources);
    let explanation = explain(&project, "p.Main app");
    let log = project.java("-Xlog:class+load,class+init -cp app p.Main").text;
    let logged = |before: &str, end: char| -> Vec<_> {
        let names = log.lines().filter_map(|line| line.split_once(before)?.1.split_once(end));
        names.map(|(name, _)| format!("p.{name}")).collect()
    };
    let loaded = [own_classes(&explanation["loading"]["order"]), own_classes(&explanation["verification"]["loads"])];
    assert_eq!(loaded.concat(), logged("] p.", ' '));
    assert_eq!(own_classes(&explanation["initialization"]["order"]), logged("Initializing 'p/", '\''));
    let statics = explanation["preparation"]["statics"].as_array().unwrap();
    let described: Vec<_> = statics.iter().map(|it| format!("{} {}", it["value"], it["assigned_by"])).collect();
    assert_eq!(described, [r#""0" "<clinit>""#, r#""0" "fill""#, r#""3l" null"#]);
}

#[test]
fn a_shadowed_copy_and_the_reference_that_it_breaks() {
    let project = conflict();
    let application = "app lib-1.jar lib-2.jar --main app.Main";
    let run = project.tenon(&format!("explain lib.Lib {application}"));
    run.ends(0, "lib-1.jar  wins").ends(0, "lib-2.jar  shadowed, and differs").ends(0, "reachable from app.Main:");
    let steps = &explain(&project, &format!("app.Main.main {application}"))["methods"][0]["steps"];
    assert_eq!(steps[0]["reference"]["direct"], "void lib.Lib.one() in lib-1.jar");
    assert_eq!(steps[0]["reference"]["quickened"], "InvokeStatic");
    assert_eq!(steps[1]["reference"]["problem"]["message"], "'void lib.Lib.two()'");
    project.tenon(&format!("explain app.Main.main {application} --format html")).ends(0, "&#39;void lib.Lib.two()");
}

#[test]
fn a_class_that_fails_and_names_that_mean_nothing() {
    let project = conflict();
    project.write("app/app/Cut.class", b"\xCA\xFE\xBA\xBE");
    let run = project.tenon("explain app.Cut app");
    run.ends(1, "ClassFormatError: Truncated class file").ends(1, "1 format      FAILED");
    project.tenon("explain app.None app").ends(2, "cannot find the class app.None");
    project.tenon("explain app.Main.none app").ends(2, "declares no member none; it has <init>, main");
}

#[test]
fn a_class_is_found_however_it_is_written() {
    let project = conflict();
    for subject in ["app.Main#main app new", "app.Main::main app new", "app/app/Main.class new"] {
        project.tenon(&format!("explain {subject}")).ends(0, "app.Main");
    }
    project.tenon("explain Main.main app").ends(2, "did you mean app.Main?");
    project.tenon("explain java.util.ArrayList").ends(0, "abstract class java.util.AbstractList");
}
