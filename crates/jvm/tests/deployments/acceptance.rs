//! Suppressions, baselines and the origins of jars.

use std::fs;

use crate::project::conflict;

#[test]
fn a_suppression_accepts_what_it_fits_and_is_named_when_stale() {
    let project = conflict();
    let check = |conditions: &str| {
        project.write("tenon.toml", format!("version = 1\n[[suppress]]\nreason = 'never shipped'\n{conditions}"));
        project.tenon("check --all app lib-1.jar")
    };
    let id = format!("id = {}", project.findings("error", "app lib-1.jar")[0]["id"]);
    for fitting in [&id, "error = 'NoSuchMethodError'\nmessage = '*lib.Lib.*'", "class = 'app.*'\njar = 'app'"] {
        check(fitting).ends(0, "suppressed by tenon.toml:2: never shipped").ends(0, "1 accepted");
    }
    for other in ["error = 'NoSuchFieldError'", "class = 'app.*'\njar = 'lib-*'", "message = 'lib.Lib'"] {
        check(other).ends(1, "the suppression at tenon.toml:2 fits no finding");
    }
}

#[test]
fn only_new_findings_fail_against_a_baseline() {
    let project = conflict();
    project.tenon("check app lib-1.jar --write-baseline known.toml").ends(0, "1 accepted");
    let written = fs::read_to_string(project.path("known.toml")).unwrap();
    assert!(written.starts_with("version = 1\n\n[[finding]]\nid = "), "{written}");

    project.copy("lib-1.jar", "lib-1.1.jar");
    project.write("known.toml", format!("\u{feff}{}", written.replace('\n', "\r\n")));
    project.tenon("check app lib-1.1.jar --baseline known.toml").ends(0, "1 accepted");
    project.tenon("check app lib-2.jar --baseline known.toml").ends(0, "no longer occurs: java.lang.NoSuchMethodError");
    project.tenon("check app --baseline known.toml").ends(1, "NoClassDefFoundError");
    project.write("known.toml", written.replace("\"error\"", "\"warning\""));
    project.tenon("check app lib-1.jar --baseline known.toml").ends(1, "only as a warning");

    project.write("known.toml", format!("{written}note = 1\n"));
    project.tenon("check app lib-1.jar --baseline known.toml").ends(2, "known.toml:8: unknown field `note`");
    project.tenon("check app lib-1.jar --baseline gone.toml").ends(2, "gone.toml");
    project.tenon("check app lib-1.jar --write-baseline gone/known.toml").ends(2, "gone/known.toml: cannot write");
    project.write("known.toml", &written);
    project.tenon("check app gone.jar --write-baseline known.toml").ends(2, "gone.jar");
    assert_eq!(fs::read_to_string(project.path("known.toml")).unwrap(), written);
}

#[test]
fn origins_name_the_coordinates_the_path_and_the_version_that_lost() {
    let project = conflict();
    let jar = "[[jar]]\nfile = 'lib-1.jar'\ncoordinates = 'g:lib:1'\nvia = ['g:near:3']";
    project.write(
        "origins.toml",
        format!("version = 1\n{jar}\n[[jar.lost]]\nversion = '2'\nvia = ['g:far:4', 'g:user:5']"),
    );
    project
        .tenon("check app lib-1.jar --origins origins.toml")
        .ends(1, "lib-1.jar is g:lib:1, from the project -> g:near:3")
        .ends(1, "version 2, wanted by the project -> g:far:4 -> g:user:5, lost to g:lib:1");
}
