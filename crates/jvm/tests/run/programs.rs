//! Runs each program of `tests/programs` on Tenon and on HotSpot, and compares standard output and exit status.
//!
//! A line `// options: ...` in a program asks for one run with those options, and `// since: 21` for a JDK.
//! `PROGRAM=Loaders` picks the programs whose names contain that.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::LazyLock;

use rayon::prelude::*;

use crate::{JDK, java};

static SUITE: LazyLock<Suite> = LazyLock::new(Suite::build);

struct Suite {
    folder: PathBuf,
    sources: Vec<PathBuf>,
    runs: Vec<(Vec<String>, Output)>,
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> = entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.sort();
    all
}

fn compile(is_tenon: bool, sources: &[PathBuf], into: &Path) {
    let _ = fs::remove_dir_all(into);
    let compiler = ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-g", "-d"];
    let output = java(is_tenon).args(compiler).arg(into).args(sources).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn directives<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(':'))
}

impl Suite {
    fn build() -> Suite {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("programs-{}", JDK.version()));
        let mut sources = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs"));
        sources.retain(|path| {
            let fits = |source: String| {
                directives(&source, "since").all(|it| it.trim().parse::<u16>().unwrap() <= JDK.feature())
            };
            path.extension().is_some_and(|it| it == "java") && fits(fs::read_to_string(path).unwrap())
        });
        compile(false, &sources, &folder.join("hotspot"));
        let mut runs = Vec::new();
        for path in sources.iter().filter(|path| !path.parent().unwrap().ends_with("support")) {
            let package = path.parent().unwrap().file_name().unwrap();
            let class = format!("{}.{}", package.display(), path.file_stem().unwrap().display());
            let source = fs::read_to_string(path).unwrap();
            let variants: Vec<_> = directives(&source, "options").collect();
            for options in if variants.is_empty() { vec![""] } else { variants } {
                let classes = folder.join("hotspot").display().to_string();
                let words = options.split_whitespace().chain(["-cp", &classes, &class]);
                runs.push(words.map(String::from).collect::<Vec<_>>());
            }
        }
        runs.retain(|run| run.last().unwrap().contains(&std::env::var("PROGRAM").unwrap_or_default()));
        let runs = runs.into_par_iter().map(|run| (run.clone(), java(false).args(run).output().unwrap())).collect();
        Suite { folder, sources, runs }
    }

    fn compare(&self, options: &[&str]) {
        let differences = self.runs.par_iter().filter_map(|(arguments, expected)| {
            let actual = java(true).args(options).args(arguments).output().unwrap();
            let [wanted, got] =
                [expected, &actual].map(|it| format!("{}{}", String::from_utf8_lossy(&it.stdout), it.status));
            let lines = wanted.lines().zip(got.lines()).filter(|(wanted, got)| wanted != got).take(6);
            let lines: String = lines.map(|(wanted, got)| format!("  HotSpot: {wanted}\n  Tenon:   {got}\n")).collect();
            let complaints: String = String::from_utf8_lossy(&actual.stderr).chars().take(1000).collect();
            (wanted != got).then(|| format!("{}\n{lines}{complaints}", arguments.join(" ")))
        });
        let differences: Vec<_> = differences.collect();
        assert!(
            differences.is_empty(),
            "{} of {} differ:\n{}",
            differences.len(),
            self.runs.len(),
            differences.join("\n")
        );
    }
}

#[test]
fn programs_behave_as_on_hotspot() {
    SUITE.compare(&[]);
}

#[test]
fn programs_behave_the_same_without_the_boot_image() {
    SUITE.compare(&["-Xshare:off"]);
}

#[test]
fn programs_behave_the_same_under_constant_collection() {
    SUITE.compare(&["-XX:CollectEvery=2000"]);
}

#[test]
fn programs_behave_the_same_when_interpreted() {
    SUITE.compare(&["-Xint"]);
}

#[test]
fn programs_behave_the_same_when_compiled_early() {
    SUITE.compare(&["-Xbatch", "-XX:CompileThreshold=100", "-XX:CollectEvery=5000"]);
}

#[test]
fn hot_code_is_compiled_and_invalidated() {
    let Some((arguments, _)) = SUITE.runs.iter().rfind(|run| run.0.last().unwrap().ends_with("Deoptimization")) else {
        return;
    };
    let log = java(true).arg("-XX:+PrintCompilation").args(arguments).output().unwrap().stdout;
    let log = String::from_utf8_lossy(&log);
    for (method, event) in
        [("rarelyEscapes", "compiled to"), ("overriddenOnTheStack", "invalidated"), ("backwards", "assumed too much")]
    {
        let name = format!("Deoptimization::{method} ");
        assert!(log.lines().any(|line| line.contains(&name) && line.contains(event)), "no {method} {event} in {log}");
    }
}

#[test]
fn the_trace_has_hotspots_order_of_initialization() {
    let runs = SUITE.runs.par_iter().enumerate().filter(|(_, run)| !run.0.iter().any(|it| it.starts_with("-Xlog")));
    let compared = runs.map(|(number, (arguments, _))| {
        let [log, trace] = ["log", "json"].map(|extension| SUITE.folder.join(format!("order-{number}.{extension}")));
        java(false)
            .arg(format!("-Xlog:class+init:file={}::filecount=0", log.display()))
            .args(arguments)
            .output()
            .unwrap();
        java(true).arg("--trace").arg(&trace).args(arguments).output().unwrap();
        let [log, trace] = [log, trace].map(|path| {
            let bytes = fs::read(&path).unwrap();
            fs::remove_file(path).map(|()| String::from_utf8_lossy(&bytes).into_owned()).unwrap()
        });
        // The VM names hidden classes as it likes, and the JDK's own are not the program's.
        let is_own = |name: &String| {
            let package = name.rsplit_once('/').map_or("", |parts| parts.0);
            !name.contains("0x")
                && !name.contains("$Proxy")
                && JDK.image().module_of_package(package.as_bytes()).is_none()
        };
        let names = |text: &str, before: &str, after: char| -> Vec<_> {
            let names = text.lines().filter_map(|line| line.split_once(before)?.1.split_once(after));
            names.map(|(name, _)| name.replace('.', "/")).filter(is_own).collect()
        };
        let expected = names(&log, " Initializing '", '\'');
        assert_eq!(names(&trace, r#"{"name":"initialize "#, '"'), expected, "{}", arguments.join(" "));
        expected.len()
    });
    assert!(compared.sum::<usize>() > 0);
}

#[test]
fn javac_writes_the_same_bytes() {
    compile(true, &SUITE.sources, &SUITE.folder.join("tenon"));
    let [expected, actual] = ["hotspot", "tenon"].map(|side| {
        let root = SUITE.folder.join(side);
        files(&root)
            .iter()
            .map(|it| (it.strip_prefix(&root).unwrap().to_owned(), fs::read(it).unwrap()))
            .collect::<Vec<_>>()
    });
    assert!(
        expected.len() > SUITE.sources.len() && expected == actual,
        "compare the folders in {}",
        SUITE.folder.display()
    );
}
