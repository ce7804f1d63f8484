//! The order of a class path, and its index of classes.

use std::path::Path;

use tempfile::tempdir;
use tenon_archive::{ClassPath, ClassPathBuilder};

use crate::jar_writer::{Jar, save};

fn labels(class_path: &ClassPath) -> Vec<&str> {
    class_path.sources().iter().map(|source| source.label()).collect()
}

fn open(path: &Path) -> tenon_archive::Result<ClassPath> {
    ClassPathBuilder::new(17).path(path)?.open()
}

#[cfg(unix)]
#[test]
fn sources_come_in_the_order_of_java() {
    use crate::referee;

    let folder = tempdir().unwrap();
    let root = folder.path();
    let absolute = format!("file:{}/abs.jar", root.display());
    let jars = [
        ("first.jar", "sub/my%20lib.jar missing.jar broken.jar classes/ no-slash first.jar last.jar jrt:/x.jar"),
        ("sub/my lib.jar", "../first.jar ../up.jar\tlink-to-deep.jar"),
        ("up.jar", absolute.as_str()),
        ("real/target.jar", "sibling.jar"),
        ("real/deep.jar", "sibling.jar"),
    ];
    let leaves =
        ["abs.jar", "last.jar", "real/sibling.jar", "sub/sibling.jar", "sibling.jar", "lib/z.jar", "lib/a.JAR"];
    for (name, class_path) in jars.into_iter().chain(leaves.map(|name| (name, ""))) {
        Jar::default()
            .manifest(format!("Class-Path: {class_path}\n"))
            .with("id", name)
            .with("A.class", "")
            .save(root, name);
    }
    Jar::default().with("id", "zip").save(root, "lib/not.zip");
    for name in ["classes/id", "no-slash/id", "broken.jar"] {
        save(root, name, name);
    }
    std::os::unix::fs::symlink("real/target.jar", root.join("link.jar")).unwrap();
    std::os::unix::fs::symlink("../real/deep.jar", root.join("sub/link-to-deep.jar")).unwrap();

    let named = ["first.jar", "link.jar", "lib/*", "last.jar", "first.jar"].map(|name| root.join(name));
    let value = std::env::join_paths(named.iter().chain([&*referee::CLASSES])).unwrap();
    let expected = referee::run(referee::command(referee::JDK.home(), &value, "resources").arg("id"));

    let class_path = ClassPathBuilder::new(17).class_path(&value).unwrap().open().unwrap();
    let found = class_path.resources(b"id").map(|(source, entry)| {
        let mut bytes = Vec::new();
        class_path.sources()[source].read(entry, &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    });
    assert_eq!(Vec::from_iter(found).join(" "), expected.trim());
    let is_named = |label| class_path.is_named(labels(&class_path).iter().position(|&it| it == label).unwrap());
    assert_eq!(["first.jar", "last.jar", "up.jar"].map(is_named), [true, true, false]);
    assert_eq!(class_path.skipped().len(), 3);
}

#[test]
fn an_empty_element_is_the_current_folder() {
    let class_path = ClassPathBuilder::new(17).class_path("").unwrap().open().unwrap();
    assert_eq!(class_path.resources(b"Cargo.toml").count(), 1);
}

#[test]
fn the_first_copy_of_a_class_wins() {
    let folder = tempdir().unwrap();
    let jar = |names: &[&str]| names.iter().fold(Jar::default(), |jar, name| jar.with(name, ""));
    jar(&["b/B.class", "module-info.class", "META-INF/X.class", "notes.txt"]).save(folder.path(), "2.jar");
    jar(&["C.class", "b/B.class", "A.class"]).save(folder.path(), "3.jar");
    jar(&["Z.class", "b/B.class"]).save(folder.path(), "1.jar");
    save(folder.path(), "Loose.class", "");
    let class_path = open(folder.path()).unwrap();
    assert_eq!(labels(&class_path)[1..], ["1.jar", "2.jar", "3.jar"]);
    let names = Vec::from_iter(class_path.slots().map(|slot| str::from_utf8(class_path.class_name(slot)).unwrap()));
    assert_eq!(names, ["Loose", "Z", "b/B", "C", "A"]);

    let slot = class_path.find_class(b"b/B").unwrap();
    assert_eq!(class_path.winner(slot).0, 1);
    assert_eq!(Vec::from_iter(class_path.shadowed(slot).map(|(source, _)| source)), [2, 3]);
    assert_eq!(Vec::from_iter(class_path.duplicated()), [slot]);
    assert_eq!(class_path.find_class(b"b/B.class"), None);
}

#[test]
fn a_named_path_that_cannot_be_opened_is_an_error() {
    let folder = tempdir().unwrap();
    save(folder.path(), "cut.jar", "PK\x03\x04");
    assert!(open(folder.path()).err().unwrap().to_string().contains("cut.jar: truncated jar"));
    assert!(open(&folder.path().join("absent")).err().unwrap().file().ends_with("absent"));
    let drive = Jar::default().manifest("Class-Path: C:/lib/x.jar\n").save(folder.path(), "drive.jar");
    assert!(open(&drive).err().unwrap().to_string().contains("unknown protocol"));
    assert!(ClassPathBuilder::new(17).class_path(folder.path().join("absent").join("*")).is_err());
}

/// Runs itself again in a process with few descriptors.
#[cfg(unix)]
#[test]
fn thousands_of_jars_need_few_descriptors() {
    const FOLDER: &str = "TENON_TEST_JARS";
    const COUNT: usize = 2500;
    if let Some(folder) = std::env::var_os(FOLDER) {
        let class_path = open(Path::new(&folder)).unwrap();
        assert_eq!(class_path.class_count(), COUNT);
        let mut bytes = Vec::new();
        for slot in class_path.slots() {
            let (source, entry) = class_path.winner(slot);
            class_path.sources()[source].read(entry, &mut bytes).unwrap();
            assert_eq!(bytes, class_path.class_name(slot));
        }
        return;
    }
    let folder = tempdir().unwrap();
    for name in (0..COUNT).map(|index| format!("C{index}")) {
        Jar::default().with(&format!("{name}.class"), &name).save(folder.path(), &format!("{name}.jar"));
    }
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -n 24 && exec \"$0\" thousands_of_jars"]).arg(std::env::current_exe().unwrap());
    assert!(crate::referee::run(shell.env(FOLDER, folder.path()).env("RAYON_NUM_THREADS", "4")).contains("1 passed"));
}

#[test]
fn the_folder_around_a_jar_is_not_searched_where_it_has_no_classes() {
    let folder = tempdir().unwrap();
    let root = folder.path();
    Jar::default().manifest("Class-Path: . lib/\n").with("A.class", "").save(root, "app.jar");
    for folder in ["data", "lib/data"] {
        (0..2_001).for_each(|number| _ = save(root, &format!("{folder}/{number}"), ""));
        save(root, &format!("{folder}/z/Late.class"), "");
    }
    for name in ["B.class", "p/q/C.class", ".cache/D.class"] {
        save(root, name, "");
    }
    let class_path = open(&root.join("app.jar")).unwrap();
    let source_of = |name: &str| class_path.find_class(name.as_bytes()).map(|slot| class_path.winner(slot).0);
    assert_eq!(["B", "p/q/C", ".cache/D", "data/z/Late"].map(source_of), [Some(1), Some(1), None, Some(2)]);
}
