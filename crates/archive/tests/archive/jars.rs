//! Jars, their parts, folders and single files.

use std::collections::BTreeSet;
use std::path::Path;

use tempfile::tempdir;
use tenon_archive::{Result, Source};

use crate::jar_writer::{Jar, save};
use crate::referee;

/// The files outside META-INF, as `name=contents`.
pub fn contents(source: &Source) -> Result<String> {
    let mut files = BTreeSet::new();
    let mut bytes = b"left over from an earlier read".to_vec();
    for (id, name) in source.entries().filter(|(_, name)| !name.starts_with(b"META-INF/")) {
        assert_eq!(source.find(name), Some(id));
        source.read(id, &mut bytes)?;
        assert_eq!(source.size(id), bytes.len() as u64);
        files.insert(format!("{}={}", String::from_utf8_lossy(name), String::from_utf8_lossy(&bytes)));
    }
    Ok(Vec::from_iter(files).join(" "))
}

pub fn plain() -> Jar {
    Jar::default().with("a/", "").with("a/B.class", "bee").with("empty", "").with("é.txt", "z".repeat(200))
}

fn versioned() -> Jar {
    let versions = ["11/a/B.class", "9/a/B.class", "21/a/B.class", "17/New.class", "8/Eight", "7/Seven", "09/Zero"];
    versions.iter().fold(plain(), |jar, name| jar.with(&format!("META-INF/versions/{name}"), name))
}

fn patched(mut bytes: Vec<u8>, signature: &[u8], offset: usize, value: &[u8]) -> Vec<u8> {
    let at = memchr::memmem::rfind(&bytes, signature).unwrap() + offset;
    bytes[at..][..value.len()].copy_from_slice(value);
    bytes
}

#[test]
fn odd_jars_read_as_the_jdk_reads_them() {
    let script = b"#!/bin/sh\nexec java -jar $0\n";
    let variants = [
        ("plain", plain().bytes()),
        ("stored", plain().stored().bytes()),
        ("zip64", plain().zip64().bytes()),
        ("no-entries", Jar::default().bytes()),
        ("script", [script, &plain().bytes()[..]].concat()),
        ("script-zip64", [script, &plain().zip64().bytes()[..]].concat()),
        ("trailing", [&plain().bytes()[..], &[0; 5000]].concat()),
        ("too-much-trailing", [&plain().bytes()[..], &[0; 70_000]].concat()),
        ("false-end", plain().comment(&[b"PK\x05\x06", &[1; 300][..]].concat()).bytes()),
        ("padded", plain().padded(400).bytes()),
        ("duplicate", plain().with("a/B.class", "second").bytes()),
        ("wrong-count", patched(plain().bytes(), b"PK\x05\x06", 8, &[1, 0, 1, 0])),
        ("encrypted", patched(plain().bytes(), b"PK\x01\x02", 8, &[1])),
        ("bzip2", patched(plain().bytes(), b"PK\x01\x02", 10, &[12])),
        ("latin-1-name", patched(plain().bytes(), "é".as_bytes(), 0, b"\xe9e")),
        ("short-extra-field", patched(plain().with("last\t\0\t\0", "").bytes(), b"PK\x01\x02", 28, &[4, 0, 4])),
        ("extra-padding", patched(plain().with("last\0\0\0", "").bytes(), b"PK\x01\x02", 28, &[4, 0, 3])),
        ("bad-local-header", patched(plain().bytes(), b"PK\x03\x04", 0, b"XX")),
        ("bad-record", patched(plain().bytes(), b"PK\x01\x02", 0, b"XX")),
        ("truncated", plain().bytes()[..150].to_vec()),
        ("empty", Vec::new()),
        ("multi-release", versioned().manifest("Multi-Release: TRUE\n").bytes()),
        ("lower-case-manifest", versioned().with("META-INF/manifest.mf", "multi-release: true\n").bytes()),
        ("multi-release-lost", versioned().manifest("Manifest-Version: 1.0\n").bytes()),
        ("multi-release-unterminated", versioned().manifest("Multi-Release: true").bytes()),
    ];
    let folder = tempdir().unwrap();
    let files = variants.map(|(name, bytes)| save(folder.path(), &format!("{name}.jar"), bytes));
    let answers = referee::agree("jar", &files, |path| {
        let listed = Source::open(path, 17).and_then(|source| contents(&source));
        listed.unwrap_or_else(|_| "refused".to_owned())
    });
    assert!(answers[0].starts_with("a/B.class=bee"));
}

#[test]
fn versions_that_were_not_selected_stay_readable() {
    let folder = tempdir().unwrap();
    let releases = |source: &Source| Vec::from_iter(source.unselected_versions().map(|entry| entry.release));
    let lost = Source::open(versioned().save(folder.path(), "lost.jar"), 17).unwrap();
    assert_eq!(releases(&lost), [11, 9, 21, 17, 8, 7]);

    let jar = Source::open(versioned().manifest("Multi-Release: true\n").save(folder.path(), "a.jar"), 17).unwrap();
    assert_eq!(releases(&jar), [9, 21, 7]);
    let mut bytes = Vec::new();
    jar.read(jar.unselected_versions().next().unwrap().id, &mut bytes).unwrap();
    assert_eq!(bytes, b"9/a/B.class");
    let [old, new] = [&b"a/B.class"[..], b"New.class"].map(|name| jar.find(name).unwrap());
    assert_eq!(jar.real_name(old), b"META-INF/versions/11/a/B.class");
    assert_eq!([jar.is_only_versioned(old), jar.is_only_versioned(new)], [false, true]);
}

#[test]
fn nested_jars_and_prefixes_read_alike_stored_deflated_or_exploded() {
    let folder = tempdir().unwrap();
    let files = [("BOOT-INF/lib/x.jar", plain().bytes()), ("BOOT-INF/classes/app/Main.class", b"main".to_vec())];
    let outer = files.iter().fold(Jar::default(), |jar, (name, bytes)| jar.with(name, bytes));
    for (name, bytes) in &files {
        save(&folder.path().join("exploded"), name, bytes);
    }
    outer.save(folder.path(), "deflated.jar");
    outer.stored().save(folder.path(), "stored.jar");
    for name in ["deflated.jar", "stored.jar", "exploded"] {
        let source = Source::open(folder.path().join(name), 17).unwrap();
        let inner = source.nested(b"BOOT-INF/lib/x.jar").unwrap();
        assert!(contents(&inner).unwrap().starts_with("a/B.class=bee empty="));
        assert_eq!((inner.label(), inner.crc(inner.find(b"empty").unwrap())), ("x.jar", Some(7)));
        assert_eq!(contents(&source.under(b"BOOT-INF/classes/").unwrap()).unwrap(), "app/Main.class=main");
        assert_eq!(source.under(b"WEB-INF/classes/").unwrap().entry_count().unwrap(), 0);
        let error = source.nested(b"BOOT-INF/classes/app/Main.class").unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("Main.class: not a jar"), "{error}");
    }
}

#[test]
fn errors_name_the_file_the_entry_and_the_cause() {
    let folder = tempdir().unwrap();
    let error_of = |path: &Path| Source::open(path, 17).and_then(|source| contents(&source)).unwrap_err().to_string();
    let cases = [
        (Vec::new(), "bad.jar: not a jar: the file is empty"),
        (b"<html>404</html>".to_vec(), "bad.jar: not a jar"),
        (plain().bytes()[..150].to_vec(), "bad.jar: truncated jar"),
        (patched(plain().bytes(), b"PK\x01\x02", 24, &[201]), "bad.jar!/é.txt: damaged entry"),
        (patched(plain().bytes(), b"PK\x01\x02", 27, &[0x70]), "bad.jar!/é.txt: too large"),
        (patched(plain().with("C.class", "").bytes(), b"PK\x01\x02", 27, &[0x10]), "is it a zip bomb?"),
        (plain().manifest("A: b\n".repeat(3_200_001)).bytes(), "too large: Java reads at most"),
        (plain().manifest("\u{feff}A: b\n").bytes(), "byte order mark"),
        (plain().manifest("A: b\nC\n").bytes(), "bad.jar!/META-INF/MANIFEST.MF: line 2: invalid header field"),
    ];
    for (bytes, expected) in cases {
        let error = error_of(&save(folder.path(), "bad.jar", bytes));
        assert!(error.contains(expected), "{error}");
    }
    assert!(error_of(&folder.path().join("absent.jar")).contains("absent.jar: "));
}

#[test]
fn a_jar_that_shrinks_while_open_is_an_error() {
    let folder = tempdir().unwrap();
    let source = Source::open(plain().save(folder.path(), "a.jar"), 17).unwrap();
    save(folder.path(), "a.jar", "PK");
    assert!(contents(&source).unwrap_err().to_string().contains("changed while it was being read"));
}

#[test]
fn a_file_that_is_rewritten_between_two_reads_is_an_error() {
    let folder = tempdir().unwrap();
    let write = |text: &str| {
        save(folder.path(), "classes/A.class", text);
        Jar::default().stored().with("A.class", text).save(folder.path(), "a.jar");
    };
    for name in ["a.jar", "classes"] {
        write("one");
        let source = Source::open(folder.path().join(name), 17).unwrap();
        assert_eq!(contents(&source).unwrap(), contents(&source).unwrap());
        write("two");
        assert!(contents(&source).unwrap_err().to_string().contains("changed while it was being read"));
    }
}

#[test]
fn nesting_does_not_multiply_what_a_jar_may_inflate_to() {
    let inner = patched(plain().with("C.class", "").bytes(), b"PK\x01\x02", 27, &[2]);
    let folder = tempdir().unwrap();
    let open = |jar: &Jar| Source::open(jar.save(folder.path(), "a.war"), 17).unwrap().nested(b"1.jar").map(drop);
    let one = Jar::default().with("1.jar", &inner);
    open(&one).unwrap();
    assert!(open(&one.with("2.jar", &inner).with("3.jar", &inner)).unwrap_err().to_string().contains("zip bomb"));
}

#[test]
fn a_single_file_stands_under_the_given_name() {
    let folder = tempdir().unwrap();
    let source = Source::single(save(folder.path(), "copy.class", "bee"), b"a/B.class").unwrap();
    assert_eq!(contents(&source).unwrap(), "a/B.class=bee");
}

#[cfg(unix)]
#[test]
fn a_folder_follows_links_but_not_in_circles_nor_out_by_name() {
    use std::os::unix::fs::symlink;
    let folder = tempdir().unwrap();
    let root = folder.path().join("classes");
    save(&root, "a/B.class", "bee");
    save(folder.path(), "elsewhere/C.class", "sea");
    for (target, link) in [("..", "a/up"), ("../elsewhere", "linked"), ("nowhere", "dangling"), ("self", "self")] {
        symlink(target, root.join(link)).unwrap();
    }
    let source = Source::open(&root, 17).unwrap();
    assert!(source.read_named(b"a/B.class", &mut Vec::new()).unwrap());
    assert!(!source.read_named(b"../elsewhere/C.class", &mut Vec::new()).unwrap());
    assert_eq!(source.entry_count().unwrap(), 2);
    assert_eq!(contents(&source).unwrap(), "a/B.class=bee linked/C.class=sea");
}
