//! The boot image: it carries nothing from the run that made it, and a bad cache costs only time.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::{JDK, java};

/// Two folders, each with `Surroundings.class`.
static FOLDERS: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    ["maker-secret", "user"].map(|name| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("image-{}/{name}", JDK.version()));
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/run/Surroundings.java");
        assert!(
            Command::new(JDK.home().join("bin/javac")).arg("-d").arg(&folder).arg(source).status().unwrap().success()
        );
        folder
    })
});

static EXPECTED: LazyLock<String> = LazyLock::new(|| outcome(&mut user(false, Path::new("/"), &[])).1);

fn user(is_tenon: bool, cache: &Path, options: &[&str]) -> Command {
    let mut command = java(is_tenon);
    command.current_dir(&FOLDERS[1]).env("TENON_CACHE", cache).env("PROBE", "user").env("TZ", "Asia/Tokyo");
    // The archive of HotSpot 17 has copies of the constants of enums.
    command.arg(if is_tenon { "-Xlog:cds" } else { "-Xshare:off" }).args([
        "-Dp=user",
        "-Xmx200m",
        "-XX:ActiveProcessorCount=5",
    ]);
    command.args(options).arg("Surroundings").stdin(Stdio::null());
    command
}

/// The log of the image, and the program's own output.
fn outcome(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).split_inclusive('\n').partition(|line| line.contains("][cds]"))
}

#[track_caller]
fn assert_runs(cache: &Path, logged: &str) {
    let (log, output) = outcome(&mut user(true, cache, &[]));
    assert!(log.contains(logged), "{log}");
    assert_eq!(output, *EXPECTED);
}

fn files(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn empty_cache() -> TempDir {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap()
}

fn filled_cache() -> (TempDir, PathBuf) {
    let cache = empty_cache();
    assert_runs(cache.path(), "Made");
    let image = files(cache.path()).remove(0);
    (cache, image)
}

#[test]
fn nothing_of_the_making_run_is_kept() {
    let cache = empty_cache();
    let mut maker = java(true);
    maker.current_dir(&FOLDERS[0]).env("TENON_CACHE", cache.path()).env("PROBE", "maker-secret");
    maker
        .env("TZ", "America/Lima")
        .env("LC_ALL", "C")
        .stdin(fs::File::open(FOLDERS[0].join("Surroundings.class")).unwrap());
    maker.args(["-Xlog:cds", "-Dp=maker-secret", "-Djava.io.tmpdir=/var/tmp", "-Duser.language=tr", "-Xmx32m", "-ea"]);
    maker.args([
        "-Djava.lang.Integer.IntegerCache.high=999",
        "-Dfile.encoding=ISO-8859-1",
        "-XX:ActiveProcessorCount=3",
    ]);
    assert!(outcome(maker.arg("-cp").arg(&FOLDERS[0]).arg("Surroundings")).0.contains("Made"));
    let [image] = &files(cache.path())[..] else { panic!("there is not one image") };
    assert_eq!(fs::metadata(image).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(memchr::memmem::find(&fs::read(image).unwrap(), b"maker-secret").is_none());
    assert_runs(cache.path(), "Using");
    let orders: BTreeSet<_> = (0..12).map(|_| outcome(user(true, cache.path(), &[]).arg("random")).1).collect();
    assert!(orders.len() > 1, "every run has the same salt");
}

#[test]
fn options_use_the_image_or_boot_afresh() {
    let (cache, _) = filled_cache();
    for (options, logged) in [
        ("--add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/sun.nio.ch=ALL-UNNAMED", "Using"),
        ("--add-reads=java.sql=ALL-UNNAMED --enable-native-access=ALL-UNNAMED", "Using"),
        ("-esa -Xverify:all", "Using"),
        ("-esa --add-reads=java.sql=ALL-UNNAMED", "No boot image"),
        ("--limit-modules=java.sql", "No boot image"),
        ("--add-modules=ALL-SYSTEM", "Not making"),
        ("--add-modules=java.se", "Made"),
        ("--add-modules=java.se", "Using"),
        ("--add-modules=java.se --module-path=absent", "No boot image"),
        ("-Xbootclasspath/a:absent", "No boot image"),
        ("-Xshare:off", "No boot image"),
    ] {
        let options: Vec<_> = options.split(' ').collect();
        let [expected, actual] = [false, true].map(|is_tenon| outcome(&mut user(is_tenon, cache.path(), &options)));
        assert!(actual.0.contains(logged), "{options:?}: {}", actual.0);
        assert_eq!(actual.1, expected.1, "{options:?}");
    }
    let empty = empty_cache();
    outcome(&mut user(true, empty.path(), &["--add-opens=java.base/java.lang=ALL-UNNAMED"]));
    assert!(files(empty.path()).is_empty());
}

#[test]
fn a_damaged_or_shared_image_is_made_again() {
    let (cache, image) = filled_cache();
    let bytes = fs::read(&image).unwrap();
    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2] ^= 1;
    for damaged in [&[], &bytes[..bytes.len() / 2], &flipped] {
        fs::write(&image, damaged).unwrap();
        assert_runs(cache.path(), "Made");
    }
    fs::set_permissions(&image, Permissions::from_mode(0o666)).unwrap();
    assert_runs(cache.path(), "Made");
    assert_runs(cache.path(), "Using");
}

#[test]
fn an_unusable_folder_is_left_alone() {
    let (cache, image) = filled_cache();
    assert_runs(&image.join("below a file"), "Not making");
    fs::remove_file(image).unwrap();
    fs::set_permissions(cache.path(), Permissions::from_mode(0o777)).unwrap();
    assert_runs(cache.path(), "Not making");
    assert!(files(cache.path()).is_empty());
}

#[test]
fn racing_processes_agree_and_the_folder_stays_bounded() {
    let cache = empty_cache();
    (0..40).for_each(|number| fs::write(cache.path().join(format!("boot-{number}")), "stale").unwrap());
    fs::write(cache.path().join("notes"), "not Tenon's").unwrap();
    std::thread::scope(|scope| (0..20).for_each(|_| _ = scope.spawn(|| assert_runs(cache.path(), "boot image"))));
    assert_runs(cache.path(), "Using");
    assert!(files(cache.path()).len() <= 17 && cache.path().join("notes").exists());
}
