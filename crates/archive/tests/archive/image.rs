//! Finding the JDK, and reading its image.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tempfile::tempdir;
use tenon_archive::{Image, Jdk};

use crate::jar_writer::save;
use crate::referee::{self, CLASSES, JDK};

/// Run-time images of `java.base`, with shared strings and zipped. They are kept between runs.
pub static COMPRESSED: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    ["1", "2"].map(|level| {
        let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("jlink-{}-{level}", JDK.version()));
        if !home.exists() {
            let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
            let made = scratch.path().join("image");
            referee::run(
                referee::tool("jlink").args(["--add-modules=java.base", "--compress", level, "--output"]).arg(&made),
            );
            std::fs::rename(made, &home).unwrap();
        }
        home
    })
});

fn summary(image: &Image, module: &str) -> String {
    let names = image.entries(module);
    let crc = |name: &Vec<u8>| u64::from(libdeflater::crc32(&image.read(module, name).unwrap().unwrap()));
    format!("{} {}", names.len(), names.iter().map(crc).sum::<u64>())
}

#[test]
fn every_file_of_a_module_is_as_the_jdk_reads_it() {
    for home in COMPRESSED.iter().map(PathBuf::as_path).chain([JDK.home()]) {
        let expected = referee::run(referee::command(home, &*CLASSES, "module").arg("java.base"));
        assert_eq!(
            summary(Jdk::locate(Some(home)).unwrap().image(), "java.base"),
            expected.trim(),
            "{}",
            home.display()
        );
    }
}

#[test]
fn modules_and_packages_are_found_by_name() {
    let image = JDK.image();
    let listed = referee::run(std::process::Command::new(JDK.home().join("bin/java")).arg("--list-modules"));
    assert_eq!(Vec::from_iter(image.modules()), Vec::from_iter(listed.lines().map(|it| it.split('@').next().unwrap())));

    let packages = ["java/lang", "java/util/logging", "sun/misc", "java", "java.lang", "", "org/example"];
    let expected = [Some("java.base"), Some("java.logging"), Some("jdk.unsupported"), None, None, None, None];
    assert_eq!(packages.map(|package| image.module_of_package(package.as_bytes())), expected);
    assert!(image.contains("java.sql", b"module-info.class"));
    assert_eq!(image.read("java.sql", b"java/lang/Object.class").unwrap(), None);
}

#[test]
fn what_is_no_usable_jdk_is_refused_by_name() {
    let folder = tempdir().unwrap();
    let home = folder.path().join("jdk");
    let assert_refused = |expected: &str| {
        let error = Jdk::locate(Some(&home)).unwrap_err().to_string();
        assert!(error.starts_with(home.to_str().unwrap()) && error.contains(expected), "{error}");
    };
    assert_refused("no JDK here");
    save(&home, "README", "");
    assert_refused("not a JDK");
    save(&home, "release", "JAVA_VERSION=\"1.8.0_392\"\n");
    assert_refused("this is JDK 8 (1.8.0_392)");
    save(&home, "release", "JAVA_VERSION=\"11.0.2\"\r\n");
    assert_refused("this is JDK 11 (11.0.2)");
    save(&home, "release", "JAVA_VERSION=\"21-ea\"\n");
    assert_refused("modules: ");
    save(&home, "lib/modules", "");
    assert_refused("not a JDK image");
    let whole = std::fs::read(COMPRESSED[1].join("lib/modules")).unwrap();
    for len in [1000, whole.len() / 2] {
        save(&home, "lib/modules", &whole[..len]);
        assert_refused("truncated");
    }
}
