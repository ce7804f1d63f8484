//! `tenon dump` beside the JDK's `javap`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;
use tenon_archive::Jdk;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::locate(None).unwrap());

/// A folder with the compiled zoo in `classes` and in `zoo.jar`.
static ZOO: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dump zoo");
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dump");
    fs::create_dir_all(&folder).unwrap();
    let mut javac = tool("javac", "-g -parameters --module-version 1.2 -d classes", &folder);
    assert!(
        javac.args(["module-info.java", "zoo/Zoo.java"].map(|name| sources.join(name))).status().unwrap().success()
    );
    let mut jar = tool("jar", "--create --file zoo.jar --main-class zoo.Zoo -C classes .", &folder);
    assert!(jar.status().unwrap().success());
    folder
});

fn tool(name: &str, arguments: &str, folder: &Path) -> Command {
    let mut command = Command::new(JDK.home().join("bin").join(name));
    command.args(["-J-XX:TieredStopAtLevel=1", "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8"]);
    command.args(arguments.split_whitespace()).current_dir(folder);
    command
}

fn dump(arguments: &str) -> Output {
    let mut tenon = Command::new(env!("CARGO_BIN_EXE_tenon"));
    tenon.arg("dump").args(arguments.split_whitespace()).current_dir(&*ZOO).output().unwrap()
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

fn assert_as_javap(arguments: &str) {
    let expected = text(tool("javap", arguments, &ZOO).output().unwrap().stdout);
    let actual = dump(arguments);
    assert!(actual.status.success() && !expected.is_empty(), "{arguments}: {}", text(actual.stderr));
    let actual = text(actual.stdout);
    expected.lines().zip(actual.lines()).for_each(|(expected, actual)| assert_eq!(actual, expected, "{arguments}"));
    assert_eq!(actual.lines().count(), expected.lines().count(), "{arguments}");
}

#[test]
fn every_attribute_and_option_is_listed_as_javap_does() {
    let classes = "zoo.Zoo zoo.Zoo.All zoo/Zoo$Dot zoo.Zoo.Shape zoo.Zoo$1 classes/module-info.class";
    for options in ["-v -p -constants", "-verbose -public", "", "-c", "-l -protected", "-s -private -sysinfo", "-c -l"]
    {
        assert_as_javap(&format!("{options} -cp zoo.jar {classes}"));
    }
    assert_as_javap("-sysinfo -cp classes zoo.Zoo.All");
    assert_as_javap(&format!(
        "-v jar:file://{}/zoo.jar!/module-info.class",
        ZOO.display().to_string().replace(' ', "%20")
    ));
}

#[test]
fn classes_of_the_jdk_are_listed_as_javap_does() {
    assert_as_javap("-v -p java.lang.Object java.lang.FdLibm.Pow java.util.Map.Entry java.lang.Float java.sql.Date");
    assert_as_javap("-v --module java.base module-info");
    assert_as_javap("-v jrt:/java.logging/module-info.class");
}

#[test]
fn a_module_path_is_searched_as_javap_does() {
    let declaration = text(dump("classes/module-info.class").stdout);
    let module = declaration.split("module ").nth(1).unwrap().split('@').next().unwrap();
    for path in ["zoo.jar", "classes"] {
        assert_as_javap(&format!("-p --module-path {path} -m {module} zoo.Zoo.Shape module-info"));
    }
    assert!(dump("--module-path zoo.jar zoo.Zoo").status.success());
    assert!(text(dump("--module-path zoo.jar -m none zoo.Zoo").stderr).contains("module none not found"));
}

#[test]
fn a_jar_gives_all_its_classes_as_json() {
    let json: Value = serde_json::from_slice(&dump("--format json zoo.jar").stdout).unwrap();
    let classes = json["classes"].as_array().unwrap();
    assert_eq!(classes.len(), 1 + fs::read_dir(ZOO.join("classes/zoo")).unwrap().count());
    let file = &classes.iter().find(|class| class["name"] == "zoo.Zoo").unwrap()["class_file"];
    let call = &file["methods"][0]["attributes"][0]["code"][1];
    assert_eq!(call["opcode"], "invokespecial");
    let constant = &file["constant_pool"][call["index"].as_u64().unwrap() as usize];
    assert_eq!(constant["class_index"]["value"], "java/lang/Object");
}

#[test]
fn hex_labels_every_byte_once() {
    for name in ["classes/zoo/Zoo.class", "classes/zoo/Zoo$Dot.class", "classes/module-info.class"] {
        let listing = text(dump(&format!("--hex {name}")).stdout);
        let digits = listing.lines().skip(1).flat_map(|row| row[7..row.len().min(31)].split_whitespace());
        let bytes: Vec<_> = digits.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
        assert_eq!(bytes, fs::read(ZOO.join(name)).unwrap());
        assert!(listing.contains("magic = 0xCAFEBABE") && !listing.contains("unread") && !listing.contains(".info"));
    }
}

#[test]
fn a_broken_file_is_listed_up_to_the_byte_at_fault() {
    let sound = fs::read(ZOO.join("classes/zoo/Zoo.class")).unwrap();
    let hex = text(dump("--hex classes/zoo/Zoo.class").stdout);
    let row = hex.lines().find(|row| row.contains("methods[2].name_index")).unwrap();
    let offset = usize::from_str_radix(&row[..6], 16).unwrap();
    let mut wrong = sound.clone();
    wrong[offset] = 0xFF;
    for bytes in [&wrong[..], &sound[..offset], &sound[..=offset]] {
        fs::write(ZOO.join("Broken.class"), bytes).unwrap();
        let output = dump("Broken.class");
        assert_eq!(output.status.code(), Some(1));
        assert!(text(output.stdout).contains("public zoo.Zoo();"));
        let complaint = text(output.stderr);
        assert!(complaint.contains("Broken.class: "), "{complaint}");
        assert!(
            complaint.contains(&format!("at byte {offset} ({offset:#x}), in methods[2].name_index")),
            "{complaint}"
        );
    }
}

#[test]
fn a_missing_class_fails_but_the_others_are_listed() {
    let output = dump("no.Such java.lang.Runnable");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(text(output.stderr), "error: class not found: no.Such\n");
    assert!(text(output.stdout).contains("void run();"));
}
