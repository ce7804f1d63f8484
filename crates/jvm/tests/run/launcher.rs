//! The launcher's options and messages, signals, the `JAVA_HOME` folder, and a user's native library.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::{JDK, java};

const TENON: &str = env!("CARGO_BIN_EXE_tenon");

/// `Echo` as classes, a module and a jar, and `Native` with its library, under a name with a space and an accent.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("launché {}", JDK.version()));
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("lib")).unwrap();
    let script = r#"
        echo 'module echo {}' > module-info.java
        printf 'Main-Class: echo.Echo\nPremain-Class: echo.Echo\n' > manifest
        printf -- '-Dp="from a file"\r\n-cp classes # a comment\r\n' > options
        cp "$SOURCES/Echo.java" .
        "$JDK/bin/javac" -d classes module-info.java Echo.java
        "$JDK/bin/javac" -encoding UTF-8 -d . "$SOURCES/Native.java"
        "$JDK/bin/jar" cfm lib/echo.jar manifest -C classes echo
        cc -shared -fPIC -I"$JDK/include" -I"$JDK/include/linux" -o libnative.so "$SOURCES/native.c"
    "#;
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/run");
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).env("JDK", JDK.home()).env("SOURCES", sources).env("LC_ALL", "C.UTF-8");
    assert!(shell.current_dir(&folder).status().unwrap().success());
    folder
});

/// The exit status, standard output, and the first line of standard error.
fn outcome(command: &mut Command) -> (Option<i32>, String, String) {
    let output = command.current_dir(&*FOLDER).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().into();
    (output.status.code(), String::from_utf8_lossy(&output.stdout).into(), complaint)
}

/// Leading words of the form `NAME=value` go to the environment. A tab stands for a space within an argument.
fn assert_same(line: &str) {
    let [hotspot, tenon] = [false, true].map(|is_tenon| {
        let variables: Vec<_> =
            line.split(' ').map_while(|it| it.split_once('=').filter(|_| !it.starts_with('-'))).collect();
        outcome(
            java(is_tenon).args(line.split(' ').skip(variables.len()).map(|it| it.replace('\t', " "))).envs(variables),
        )
    });
    assert_eq!(tenon, hotspot, "{line}");
}

#[test]
fn a_program_is_found_and_given_its_arguments() {
    [
        "-cp classes -Dp=ü echo.Echo é -x @options",
        "-cp lib/* echo/Echo",
        "-jar lib/echo.jar a",
        "-p classes -m echo/echo.Echo a",
        "--patch-module java.base=lib/echo.jar -m java.base/echo.Echo",
        "-Xbootclasspath/a:lib/echo.jar echo.Echo",
        "-javaagent:lib/echo.jar=x=y echo.Echo",
        "@options echo.Echo",
        "CLASSPATH=classes JAVA_TOOL_OPTIONS=-Dp=tool echo.Echo",
        "JDK_JAVA_OPTIONS=@options -Dp=later echo.Echo",
        "-XX:+UseSerialGC -XX:MaxMetaspaceSize=1g -XX:TieredStopAtLevel=1 -Xmn8m -Xshare:auto -jar lib/echo.jar",
        "--dry-run -jar lib/echo.jar",
        "-p classes --describe-module echo",
        "Echo.java a",
        "--source\t17\t-Dp=shebang Echo.java a",
        "-Djava.class.path=classes -Xmx0x4000000 -Xlog:class+load -Xlog:disable echo.Echo",
        "-fullversion",
        "--full-version",
        "JDK_JAVA_OPTIONS=-version echo.Echo",
        "JDK_JAVA_OPTIONS=echo.Echo -cp classes",
    ]
    .into_iter()
    .for_each(assert_same);
}

#[test]
fn a_mistake_gets_the_message_of_java() {
    [
        "no.Such",
        "-cp classes/echo Echo",
        "java.lang.Object",
        "-jar absent.jar",
        "-jar manifest",
        "-XX:+UseG2GC Echo",
        "-XX:NoSuchSize=1 Echo",
        "-XX:+NoSuchFlag -XX:+IgnoreUnrecognizedVMOptions no.Such",
        "-m absent",
        "--no-such-option Echo",
        "-Xmxlots Echo",
        "-Xss1q Echo",
        "-cp -Dp=1 Echo",
        "--module=",
    ]
    .into_iter()
    .for_each(assert_same);
}

#[test]
fn what_tenon_cannot_do_is_refused_by_name() {
    for option in ["-agentlib:jdwp", "-XX:StartFlightRecording"] {
        let (status, _, complaint) = outcome(java(true).args([option, "-version"]));
        assert!(status == Some(1) && complaint.starts_with(&format!("Unsupported option: {option}")), "{complaint}");
    }
    let old = tempfile::tempdir().unwrap();
    fs::write(old.path().join("release"), "JAVA_VERSION=\"11.0.2\"\n").unwrap();
    let (status, _, complaint) = outcome(Command::new(TENON).args(["run", "--jdk"]).arg(old.path()).arg("-version"));
    assert!(status == Some(1) && complaint.contains("this is JDK 11"), "{complaint}");
}

#[test]
fn a_native_library_uses_all_of_jni() {
    let line = "--enable-native-access=ALL-UNNAMED -Djava.library.path=. Native";
    assert_eq!(outcome(java(true).args(line.split(' '))).0, Some(0));
    assert_same(line);
}

#[test]
fn quit_dumps_the_threads_and_terminate_runs_the_hooks() {
    let mut command = Command::new(TENON);
    command.args(["run", "-Dwait=true", "-jar", "lib/echo.jar"]).current_dir(&*FOLDER).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    for (awaited, signal) in [("waiting", "QUIT"), ("at echo.Echo.main(Echo.java:", "TERM")] {
        assert!(output.by_ref().lines().any(|line| line.unwrap().contains(awaited)));
        Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())).status().unwrap();
    }
    assert!(output.lines().any(|line| line.unwrap() == "hook"));
    assert_eq!(child.wait().unwrap().code(), Some(143));
}

#[test]
fn the_home_folder_runs_its_tools_on_tenon() {
    let home = FOLDER.join("home");
    for _ in 0..2 {
        assert_eq!(outcome(Command::new(TENON).arg("home").arg(&home)).0, Some(0));
    }
    let tool = |name: &str| {
        let mut command = Command::new(home.join("bin").join(name));
        command.env_remove("JAVA_HOME").env("LC_ALL", "C.UTF-8");
        command
    };
    let settings = tool("java").args(["-XshowSettings:properties", "-version"]).output().unwrap().stderr;
    let settings = String::from_utf8_lossy(&settings);
    assert!(settings.contains("java.vm.name = Tenon"), "{settings}");
    assert!(settings.contains(&format!("java.home = {}\n", home.canonicalize().unwrap().display())), "{settings}");
    assert_eq!(outcome(tool("javac").args(["-J-Xmx128m", "-d", "again", "Echo.java"])).0, Some(0));
    assert!(outcome(tool("jar").args(["tf", "lib/echo.jar"])).1.contains("echo/Echo.class"));
    assert!(!home.join("lib/server").exists());
    assert!(outcome(Command::new(TENON).args(["home", "classes"])).2.contains("is not empty"));
}
