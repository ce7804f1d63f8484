//! A folder in which a test compiles Java, and runs HotSpot and Tenon.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use tenon_jvm::archive::Jdk;

pub static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::locate(None).unwrap());

const QUICK_START: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

pub struct Project(TempDir);

/// A finished process: its status, and its standard output followed by its standard error.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub text: String,
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("tenon test ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Copies a file or a folder, over what is there.
    pub fn copy(&self, from: &str, to: &str) {
        match fs::read_dir(self.path(from)) {
            Ok(files) => files.map(|file| file.unwrap().file_name().into_string().unwrap()).for_each(|name| {
                self.copy(&format!("{from}/{name}"), &format!("{to}/{name}"));
            }),
            Err(_) => self.write(to, fs::read(self.path(from)).unwrap()),
        }
    }

    /// Compiles one source for each class, interface or module into the folder `out`.
    pub fn compile(&self, out: &str, options: &str, sources: &[&str]) {
        let files = sources.iter().enumerate().map(|(index, source)| {
            let mut words = source.split(' ').skip_while(|word| !["class", "interface", "module"].contains(word));
            let name = if words.next() == Some("module") { "module-info" } else { words.next().unwrap() };
            let file = format!("sources/{out}/{index}/{name}.java");
            self.write(&file, source);
            file
        });
        self.tool("javac", &format!("-proc:none -d {out} {options} {}", files.collect::<Vec<_>>().join(" ")));
    }

    /// Packs a folder, with a manifest of these lines.
    pub fn jar(&self, jar: &str, folder: &str, manifest: &str) {
        self.write(jar, "");
        self.write("manifest.txt", manifest);
        self.tool("jar", &format!("cfm0 {jar} manifest.txt -C {folder} ."));
    }

    /// Runs one of the JDK's tools, which must succeed.
    pub fn tool(&self, name: &str, arguments: &str) {
        let quick = QUICK_START.map(|option| format!("-J{option}")).join(" ");
        let run = self.run(&JDK.home().join("bin").join(name), &format!("{quick} {arguments}"));
        assert_eq!(run.status, 0, "{name} {arguments}: {}", run.text);
    }

    pub fn java(&self, arguments: &str) -> Run {
        self.run(&JDK.home().join("bin/java"), &format!("{} {arguments}", QUICK_START.join(" ")))
    }

    pub fn tenon(&self, arguments: &str) -> Run {
        self.run(Path::new(env!("CARGO_BIN_EXE_tenon")), arguments)
    }

    /// The findings of a check that have a severity.
    pub fn findings(&self, severity: &str, arguments: &str) -> Vec<Value> {
        let run = self.tenon(&format!("check --all --format json {arguments}"));
        let report: Value = serde_json::from_str(&run.text).unwrap_or_else(|_| panic!("{arguments}: {run:?}"));
        let findings = report["findings"].as_array().unwrap().iter();
        findings.filter(|finding| finding["severity"] == severity).cloned().collect()
    }

    /// The errors of a check, as HotSpot prints them.
    pub fn errors(&self, arguments: &str) -> Vec<String> {
        let line = |it: &Value| format!("{}: {}", it["error"].as_str().unwrap(), it["message"].as_str().unwrap());
        self.findings("error", arguments).iter().map(line).collect()
    }

    /// Asserts that a check finds one error, which holds `subject`, and that HotSpot throws just that. Gives it.
    #[track_caller]
    pub fn both_fail(&self, java: &str, tenon: &str, subject: &str) -> String {
        let (hotspot, errors) = (self.java(java), self.errors(tenon));
        assert!(matches!(&errors[..], [error] if error.contains(subject)), "{errors:#?}\n{}", hotspot.text);
        assert!(without_hashes(&hotspot.text).contains(&without_hashes(&errors[0])), "{}\n{}", errors[0], hotspot.text);
        errors[0].clone()
    }

    #[track_caller]
    pub fn both_pass(&self, java: &str, tenon: &str) {
        self.java(java).ends(0, "");
        self.tenon(&format!("check {tenon}")).ends(0, "no errors");
    }

    fn run(&self, program: &Path, arguments: &str) -> Run {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env("JAVA_HOME", JDK.home());
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Run { status: output.status.code().unwrap(), text }
    }
}

impl Run {
    /// Asserts the exit status and a part of the output.
    #[track_caller]
    pub fn ends(&self, status: i32, part: &str) -> &Self {
        assert!(
            self.status == status && self.text.contains(part),
            "wanted {status}, {part:?}: {}\n{}",
            self.status,
            self.text
        );
        self
    }
}

/// Drops the identity hashes by which HotSpot names loaders and unnamed modules.
fn without_hashes(message: &str) -> String {
    let is_hash = |character: char| character.is_ascii_hexdigit() || "x?".contains(character);
    message
        .split(" @")
        .enumerate()
        .map(|(index, part)| if index == 0 { part } else { part.trim_start_matches(is_hash) })
        .collect()
}

/// A project with two versions of a library, `old` and `new`, and an `app` that needs the new one.
pub fn conflict() -> Project {
    let project = Project::new();
    project.compile("old", "", &["package lib; public class Lib { public static void one() {} }"]);
    project.compile(
        "app",
        "",
        &[
            "package lib; public class Lib { public static void one() {} public static void two() {} }",
            "package app; public class Main { public static void main(String[] a) { lib.Lib.one(); lib.Lib.two(); } }",
        ],
    );
    project.copy("app/lib", "new/lib");
    fs::remove_dir_all(project.path("app/lib")).unwrap();
    project.jar("lib-1.jar", "old", "");
    project.jar("lib-2.jar", "new", "");
    project
}

/// What [`conflict`] throws with the old library.
pub const NO_TWO: &str = "java.lang.NoSuchMethodError: 'void lib.Lib.two()'";
