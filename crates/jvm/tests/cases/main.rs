//! Judges HotSpot and Tenon on the applications in `tests/cases`.

#[allow(dead_code, reason = "shared with the tests of deployments")]
#[path = "../deployments/project.rs"]
mod project;
mod recipe;

use std::fs;
use std::path::Path;

use project::{JDK, Project, Run};
use recipe::{Case, Compiler, Expect};

#[test]
fn every_case_ends_as_on_hotspot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases");
    let wanted = std::env::var("TENON_CASE").unwrap_or_default();
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "toml") && file.to_string_lossy().contains(&wanted));
    files.sort();
    assert!(!files.is_empty());

    let mut compiler = Compiler::start();
    let mut failures = Vec::new();
    for file in files {
        let case: Case = toml::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
        if (case.jdk..=case.jdk_max.unwrap_or(u16::MAX)).contains(&JDK.feature()) {
            let problems = judge(&case, &case.build(&mut compiler)).into_iter();
            failures.extend(
                problems.map(|it| format!("{}\n{}\nexpected {:?}, but {it}", file.display(), case.about, case.expect)),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn judge(case: &Case, project: &Project) -> Vec<String> {
    let path =
        std::env::join_paths(case.classpath.iter().map(|name| format!("{name}.jar"))).unwrap().into_string().unwrap();
    let (java, check) = (format!("-cp {path} {}", case.main), format!("check -cp {path} --main {}", case.main));
    let mut problems = Vec::new();
    let mut expect = |who: &str, run: Run, is_right: fn(&Expect, &Run) -> bool| {
        problems.extend(
            (!is_right(&case.expect, &run)).then(|| format!("{who} exited with {}:\n{}", run.status, run.text)),
        );
    };
    expect("tenon check", project.tenon(&format!("{check} --format json")), is_checked);
    // A deadlock would only be waited for.
    if !matches!(case.expect, Expect::Deadlock) {
        expect("HotSpot", project.java(&java), has_run);
        if cfg!(vm) {
            expect("tenon run", project.tenon(&format!("run {java}")), has_run);
        }
    }
    problems
}

fn mentions(text: &str, subject: &str) -> bool {
    text.replace('/', ".").contains(&subject.replace('/', "."))
}

fn has_run(expect: &Expect, run: &Run) -> bool {
    let Expect::Error { error, subject } = expect else { return run.status == 0 };
    let mut messages = run.text.split(error.as_str()).skip(1).filter_map(|rest| rest.split("\n\tat ").next());
    messages.any(|message| mentions(message, subject))
}

fn is_checked(expect: &Expect, run: &Run) -> bool {
    let Ok(report) = serde_json::from_str::<serde_json::Value>(&run.text) else { return false };
    let findings = report["findings"].as_array().unwrap();
    match expect {
        Expect::Clean => run.status == 0 && findings.is_empty(),
        Expect::Warning => run.status == 0 && !findings.is_empty(),
        Expect::Deadlock => findings.iter().any(|it| it["error"] == "initialization-deadlock"),
        Expect::Error { error, subject } => {
            let mut errors = findings.iter().filter(|it| it["severity"] == "error" && it["error"] == **error);
            run.status == 1 && errors.any(|it| mentions(it["message"].as_str().unwrap(), subject))
        }
    }
}
