//! Finding and reading `tenon.toml`.

use crate::project::{NO_TWO, Project, conflict};

#[test]
fn a_file_is_read_as_users_save_it_and_its_paths_are_its_own() {
    let project = conflict();
    project.copy("lib-1.jar", "café/libs/lib-1.jar");
    project
        .write("café/other.toml", "\u{feff}version = 1\r\n[[loader]]\r\nname = 'a'\r\npath = ['../app', 'libs/*']\r\n");
    assert_eq!(project.errors("--config café/other.toml"), [NO_TWO]);
    project.tenon("check").ends(2, "no application");
}

#[test]
fn a_fault_is_named_with_its_line() {
    let project = Project::new();
    let loader = "version = 1\n[[loader]]\nname = 'a'\n";
    let cases = [
        (String::new(), "1: the file must open with `version = 1`"),
        ("\nversion = 2\nnewer = true".into(), "2: this Tenon reads version 1"),
        ("version = 1\n\nloaders = []".into(), "3: unknown field `loaders`"),
        ("version = 1\r\n[[loader]\r\n".into(), "2: "),
        (format!("{loader}path = []\nparents = 'b'"), "5: unknown field `parents`"),
        (format!("{loader}path = []\nparent = 'a'"), "5: the parent `a` is not"),
        (format!("{loader}path = []\ndelegation = 'self'"), "5: unknown variant `self`"),
        (format!("{loader}path = []\nparent-first = ['a/b']"), "5: `a/b` is not a package name"),
        (format!("{loader}path = [\n'gone.jar']"), "5: gone.jar: "),
        (format!("{loader}path = []\n[[loader]]\nname = 'a'\npath = []"), "6: there is a loader named `a`"),
        ("version = 1\n[[suppress]]\nid = 'a'".into(), "2: missing field `reason`"),
        ("version = 1\n[[suppress]]\nid = 'a'\nreason = ' '".into(), "2: a suppression needs a `reason`"),
        ("version = 1\n[[suppress]]\nreason = 'all'".into(), "2: a suppression needs one of"),
    ];
    for (text, fault) in cases {
        project.write("tenon.toml", text);
        project.tenon("check .").ends(2, &format!("tenon.toml:{fault}"));
    }
    project.write("tenon.toml", b"\xff\xfev\0");
    project.tenon("verify .").ends(2, "tenon.toml: ");
    project.tenon("check . --config gone.toml").ends(2, "gone.toml: ");
}
