//! Runs the JDK's tools, and `Referee.java`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tenon_archive::Jdk;

pub static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::locate(None).unwrap());

/// The folder with the compiled referee.
pub static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("archive-referee");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/archive/Referee.java");
    run(tool("javac").args(["--release", "17", source, "-d"]).arg(&out));
    out
});

pub fn tool(name: &str) -> Command {
    let mut command = Command::new(JDK.home().join("bin").join(name));
    command.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]);
    command
}

pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?} failed: {stdout}{stderr}");
    stdout
}

pub fn command(home: &Path, class_path: impl AsRef<OsStr>, question: &str) -> Command {
    let mut command = Command::new(home.join("bin").join("java"));
    command.arg("-XX:TieredStopAtLevel=1").arg("-cp").arg(class_path).args(["Referee", question]);
    command
}

/// Asserts that `answer` says of each file what the JDK says, and returns the answers.
pub fn agree(question: &str, files: &[PathBuf], answer: impl Fn(&Path) -> String) -> Vec<String> {
    let output = run(command(JDK.home(), &*CLASSES, question).args(files));
    let expected: Vec<_> = output.split_terminator('\n').map(str::to_owned).collect();
    assert_eq!(expected.len(), files.len());
    for (file, expected) in files.iter().zip(&expected) {
        assert_eq!(&answer(file), expected, "{}: {:.300}", file.display(), text_of(file));
    }
    expected
}

/// The contents of a file, or of all the files in a folder, for a failure's message.
fn text_of(path: &Path) -> String {
    let files = walkdir::WalkDir::new(path).into_iter().filter_map(|entry| std::fs::read(entry.ok()?.path()).ok());
    files.map(|bytes| bytes.escape_ascii().to_string()).collect()
}
