//! The module path: resolution, readability, exports, automatic modules and services.

use crate::project::{NO_TWO, Project, conflict};

const MAIN: &str = "package app; public class Main { public static void main(String[] a) { lib.Lib.one(); } }";
const LIB: &str = "package lib; public class Lib { public static void one() {} }";
const START: &str = "-m app/app.Main";

impl Project {
    #[track_caller]
    fn launch_fails(&self, options: &str, subject: &str) {
        self.both_fail(&format!("{options} {START}"), &format!("{options} {START}"), subject);
    }

    #[track_caller]
    fn launch_passes(&self, options: &str) {
        self.both_pass(&format!("{options} {START}"), &format!("{options} {START}"));
    }
}

#[test]
fn a_module_must_be_found_read_and_exported() {
    let project = Project::new();
    project.compile("lib", "--module-version 1.2", &["module lib { exports lib; }", LIB]);
    project.compile("closed", "", &["module lib {}", LIB]);
    project.compile("app", "-p lib", &["module app { requires lib; }", MAIN]);
    project.compile("blind", "-p lib --add-modules lib --add-reads app=lib", &["module app {}", MAIN]);
    project.launch_passes("-p app:lib:closed");
    project.launch_fails("-p app", "FindException: Module lib not found, required by app");
    project.launch_fails("-p app:closed:lib", "does not export lib");
    project.launch_passes("-p app:closed --add-exports lib/lib=app");
    project.launch_fails("-p blind:lib", "NoClassDefFoundError: lib/Lib");
    project.tenon(&format!("check -p blind:lib {START}")).ends(1, "--add-modules lib");
    project.launch_fails("-p blind:lib --add-modules lib", "does not read module lib");
    project.launch_passes("-p blind:lib --add-modules lib --add-reads app=lib");

    assert_eq!(project.tenon("verify --format tsv -p app:lib").text, "app.Main\tok\nlib.Lib\tok\n");
    project.tenon("verify -p app").ends(2, "Module lib not found");
    project.tenon("check -p app:lib -m other").ends(2, "module other not found");
    project.tenon("check -p app:absent -m app").ends(2, "absent");
    project.tool("jar", "--create --file app.jar --main-class app.Main -C app .");
    project.tenon("check -p app.jar:lib -m app").ends(0, "entry point app.Main");
}

#[test]
fn a_module_sees_only_the_jdk_modules_that_are_resolved() {
    let project = Project::new();
    let main = "package app; public class Main { public static void main(String[] a) { new java.sql.Date(0); } }";
    project.compile("app", "", &["module app { requires static java.sql; }", main]);
    project.launch_fails("-p app", "NoClassDefFoundError: java/sql/Date");
    project.launch_passes("-p app --add-modules java.sql");
}

#[test]
fn plain_jars_become_automatic_modules() {
    let project = conflict();
    project.compile("app", "-p lib-2.jar", &["module app { requires lib; }"]);
    project.launch_passes("-p app:lib-2.jar");
    project.launch_fails("-p app:lib-1.jar:lib-2.jar", NO_TWO);
    project.jar("named.jar", "new", "Automatic-Module-Name: lib\n");
    project.launch_passes("-p app:named.jar");
    project.copy("lib-2.jar", "native-1.0.jar");
    project.launch_fails("-p app:lib-2.jar:native-1.0.jar", "Unable to derive module descriptor for native-1.0.jar");

    // Which of two modules HotSpot names first depends on a hash.
    project.copy("lib-1.jar", "fork.jar");
    project.copy("lib-1.jar", "both/lib-1.jar");
    project.copy("lib-2.jar", "both/lib-2.jar");
    for (path, error) in [("lib-2.jar:fork.jar", "ResolutionException: Module"), ("both", "Two versions of module lib")]
    {
        project.java(&format!("-p app:{path} {START}")).ends(1, error);
        project.tenon(&format!("check -p app:{path} {START}")).ends(1, error);
    }
}

#[test]
fn a_package_belongs_to_one_module_and_modules_form_no_cycle() {
    let project = Project::new();
    project.compile("lib", "", &["module lib { exports lib; }", LIB]);
    project.compile("app", "-p lib", &["module app { requires lib; }", MAIN]);
    project.compile("hidden", "", &["module hidden {}", LIB]);
    project.compile("solo", "", &["module app {}"]);
    project.compile("loop", "-p solo", &["module lib { requires app; exports lib; }", LIB]);
    let cases = [
        ("app:lib:hidden --add-modules hidden", "LayerInstantiationException: Package lib in both module"),
        ("app:loop", "ResolutionException: Cycle detected"),
    ];
    for (path, error) in cases {
        project.java(&format!("-p {path} {START}")).ends(1, error);
        project.tenon(&format!("check -p {path} {START}")).ends(1, error);
    }
    project.copy("lib/lib", "app/lib");
    project.launch_fails("-p app:lib", "Module app contains package lib, module lib exports package lib to app");
}

#[test]
fn providers_are_bound_and_run() {
    let project = conflict();
    let main = "package app; public class Main { public static void main(String[] a) {
        for (api.Job job : java.util.ServiceLoader.load(api.Job.class)) job.work(); } }";
    project.compile("api", "", &["module api { exports api; }", "package api; public interface Job { void work(); }"]);
    project.compile("app", "-p api", &["module app { requires api; uses api.Job; }", main]);
    project.compile(
        "worker",
        "-p api:lib-2.jar",
        &[
            "module worker { requires api; requires lib; provides api.Job with worker.Worker; }",
            "package worker; public class Worker implements api.Job { public void work() { lib.Lib.two(); } }",
        ],
    );
    project.launch_passes("-p app:api:worker:lib-2.jar");
    project.launch_fails("-p app:api:worker:lib-1.jar", NO_TWO);
    project.compile("closed", "", &["module api {}"]);
    project.launch_fails("-p app:closed", "does not read a module that exports api");
    project.compile("silent", "-p api", &["module app { requires api; }", main]);
    project.launch_fails("-p silent:api", "module app does not declare `uses`");
}
