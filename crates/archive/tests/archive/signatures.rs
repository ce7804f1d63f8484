//! Signed and sealed jars, changed after signing, against the JDK's class loader.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tempfile::tempdir;
use tenon_archive::{Signing, Source};

use crate::jar_writer::Jar;
use crate::referee::{self, tool};

pub type Files = Vec<(String, Vec<u8>)>;
const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// The files of a jar as `jarsigner` leaves it: signed once, twice, and once with a barred digest.
pub static SIGNED: LazyLock<[Files; 3]> = LazyLock::new(|| {
    let folder = tempdir().unwrap();
    let with_keys = |name: &str| {
        let mut command = tool(name);
        command.current_dir(&folder).args(["-keystore", "keys.p12", "-storepass", "throw-away"]);
        command
    };
    for (alias, algorithm) in [("one", "RSA"), ("two", "EC")] {
        let name = format!("CN={alias}");
        referee::run(with_keys("keytool").args([
            "-genkeypair",
            "-alias",
            alias,
            "-dname",
            &name,
            "-keyalg",
            algorithm,
        ]));
    }
    let names = ["p/A.class", "p/B.class", "q/C.class", "q/D.class"];
    let jar = names.iter().fold(Jar::default().manifest("Manifest-Version: 1.0\r\n\r\n"), |jar, it| jar.with(it, it));
    jar.save(folder.path(), "strong.jar");
    jar.save(folder.path(), "weak.jar");
    [("strong.jar", "one", "SHA-256"), ("strong.jar", "two", "SHA-256"), ("weak.jar", "one", "SHA1")].map(
        |(name, alias, digest)| {
            referee::run(with_keys("jarsigner").args(["-digestalg", digest, name, alias]));
            let source = Source::open(folder.path().join(name), 17).unwrap();
            let read = |(id, name): (_, &[u8])| {
                let mut bytes = Vec::new();
                source.read(id, &mut bytes).unwrap();
                (String::from_utf8(name.to_vec()).unwrap(), bytes)
            };
            source.entries().map(read).collect()
        },
    )
});

pub fn jar_of(files: &Files) -> Jar {
    files.iter().fold(Jar::default(), |jar, (name, bytes)| jar.with(name, bytes))
}

fn edit(files: &Files, name: &str, change: impl Fn(&str) -> String) -> Jar {
    let mut files = files.clone();
    let (_, bytes) = files.iter_mut().find(|file| file.0 == name).unwrap();
    *bytes = change(&String::from_utf8_lossy(bytes)).into_bytes();
    jar_of(&files)
}

fn answer(path: &Path) -> String {
    let source = Source::open(path, 17).unwrap();
    match source.signing(source.find(b"p/A.class").unwrap()).unwrap() {
        Signing::Accepted(signers) => format!("{} signers, sealed {}", signers.len(), source.seals(b"p")),
        Signing::EntryRefused(message) | Signing::JarRefused(message) => message,
    }
}

#[test]
fn stale_signatures_and_seals_are_judged_as_by_the_jdk() {
    let [once, twice, weak] = &*SIGNED;
    let without = |name: &str| Vec::from_iter(once.iter().filter(|file| file.0 != name).cloned());
    let hotfix = |files: &Files| edit(files, "p/A.class", |_| "hotfix".to_owned());
    let unsigned = |manifest: &str| Jar::default().manifest(manifest).with("p/A.class", "p/A.class");
    let variants = [
        ("intact", jar_of(once)),
        ("two-signers", jar_of(twice)),
        ("class-changed", hotfix(once)),
        ("other-class-changed", edit(once, "p/B.class", |_| "hotfix".to_owned())),
        ("barred-digest", hotfix(weak)),
        ("no-block", hotfix(&without("META-INF/ONE.RSA"))),
        ("no-signature-file", hotfix(&without("META-INF/ONE.SF"))),
        ("no-manifest", hotfix(&without(MANIFEST))),
        ("two-manifests", hotfix(once).manifest("A: b\n")),
        ("garbled-block", edit(once, "META-INF/ONE.RSA", |_| "garbage".to_owned())),
        ("signature-file-changed", edit(once, "META-INF/ONE.SF", |text| text.replace("Created-By", "Made-By"))),
        ("shaded", edit(once, MANIFEST, |_| "Manifest-Version: 1.0\nMain-Class: p.A\n\n".to_owned())),
        ("sections-lost", edit(once, MANIFEST, |text| text[..text.find("Name:").unwrap()].to_owned())),
        ("section-changed", edit(once, MANIFEST, |text| text.replace("C.class\r\n", "C.class\r\nA: b\r\n"))),
        ("section-added", edit(once, MANIFEST, |text| format!("{text}Name: r/E.class\r\nA: b\r\n\r\n"))),
        ("package-section-added", edit(once, MANIFEST, |text| format!("{text}Name: p/\r\nSealed: true\r\n\r\n"))),
        ("all-sealed", unsigned("Sealed: TRUE\n")),
        ("package-sealed", unsigned("A: b\n\nName: p/\nSealed: true\n")),
        ("package-exempt", unsigned("Sealed: true\n\nName: p/\nSealed: false\n")),
        ("package-silent", unsigned("Sealed: true\n\nName: p/\nA: b\n")),
        ("other-package-sealed", unsigned("A: b\n\nName: q/\nSealed: true\n")),
    ];
    let folder = tempdir().unwrap();
    let files: [PathBuf; _] = variants.map(|(name, jar)| jar.save(folder.path(), &format!("{name}.jar")));
    let answers = referee::agree("signers", &files, answer);
    assert_eq!(
        answers[..3],
        ["1 signers, sealed false", "2 signers, sealed false", "SHA-256 digest error for p/A.class"]
    );
}
