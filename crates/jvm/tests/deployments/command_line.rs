//! Mistakes on the command line, and the files for shells and for `man`.

use crate::project::Project;

#[test]
fn a_command_line_for_java_gets_a_hint() {
    let project = Project::new();
    project.write("app.jar", "");
    for (arguments, hint) in [
        ("check -jar app.jar", "name the jar by itself"),
        ("check -cp app.jar app.Main", "`--main app.Main`"),
        ("verify -Xmx1g app.jar", "unexpected argument '-Xmx1g'"),
        ("-jar app.jar", "name a command first"),
        ("app.jar", "name a command first"),
        ("check -cp=app.jar", "write `-cp PATH`"),
        ("check app.jar:lib", "a class path is given with -cp"),
        ("check -cp app.jar;lib", "colons part the entries"),
        ("verify -cp lib/*.jar", "the only pattern is"),
        ("explain app.jar app.Main", "name the class first"),
        ("check --release 1.8 app.jar", "such as 8 or 17"),
        ("check --threads 0 app.jar", "a number from 1 to"),
    ] {
        project.tenon(arguments).ends(2, hint);
    }
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    let project = Project::new();
    project.tenon("completions bash").ends(0, "--write-baseline");
    project.tenon("manual man").ends(0, "");
    assert!(std::fs::read_to_string(project.path("man/tenon-check.1")).unwrap().contains("write\\-baseline"));
}
