//! Manifests and service files, against the JDK's parsers.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use tempfile::tempdir;
use tenon_archive::{Attributes, Manifest, parse_service_file};

use crate::jar_writer::save;
use crate::referee;

/// Texts made of `lines`, each with any ending or none. They are the same in every run.
fn samples(lines: &[&str], count: usize) -> Vec<String> {
    let line = prop::sample::select(Vec::from_iter(lines.iter().map(|line| line.to_string())));
    let ending = prop::sample::select(vec!["\n", "\n", "\n", "\r\n", "\r\n", "\r", ""]);
    let text = prop::collection::vec((line, ending).prop_map(|(line, ending)| line + ending), 0..7);
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| text.new_tree(&mut runner).unwrap().current().concat()).collect()
}

fn assert_mixed(answers: &[String]) {
    let refused = answers.iter().filter(|answer| *answer == "refused").count();
    assert!(refused > answers.len() / 10 && refused < answers.len() * 9 / 10, "{refused} refused");
}

#[test]
fn manifests_parse_as_the_jdk_parses_them() {
    let sound = ["A: b", "a: é ", "Key_2: x: y", "B: ", " more", "", "\nName: p/", "\nname: q"];
    let faulty = ["C:d", "E", "\u{feff}F: g", "G H: i", ": j"];
    let mut texts = samples(&[&sound[..], &sound, &sound, &faulty].concat(), 600);
    texts.extend([508, 509].map(|len| format!("A: {}\n", "x".repeat(len))));
    texts.extend([70, 71].map(|len| format!("{}: x\n", "n".repeat(len))));
    let folder = tempdir().unwrap();
    let files = Vec::from_iter(texts.iter().enumerate().map(|(index, it)| save(folder.path(), &index.to_string(), it)));

    let facts = |prefix: &str, section: &Attributes| {
        let fact = |(key, _): (&str, _)| format!("{prefix}{}={}", key.to_lowercase(), section.get(key).unwrap());
        Vec::from_iter(section.iter().map(fact))
    };
    assert_mixed(&referee::agree("manifest", &files, |path| {
        let Ok(manifest) = Manifest::parse(&fs::read(path).unwrap()) else { return "refused".to_owned() };
        let named = manifest.sections().flat_map(|(name, section)| facts(&format!("[{name}]"), section));
        Vec::from_iter(BTreeSet::from_iter(named.chain(facts("", manifest.main())))).join("|")
    }));
}

#[test]
fn a_last_line_without_an_ending_is_dropped_but_remembered() {
    let manifest = Manifest::parse(b"A: b\nClass-Path: x.jar\n  y.jar").unwrap();
    assert_eq!((manifest.get("Class-Path"), manifest.ignored_line()), (None, Some("Class-Path: x.jar y.jar")));
}

#[test]
fn service_files_parse_as_service_loader_parses_them() {
    const NAME: &str = "META-INF/services/java.lang.Cloneable";
    let sound = ["a.B", " a.C$D\t", "é.€_1", "# note", "a.E # note", "", "e\u{301}"];
    let faulty = ["a b", "1a", "a-b", "\u{feff}a.F", "a/B", "a.G\u{a0}"];
    let folder = tempdir().unwrap();
    let texts = samples(&[&sound[..], &sound, &sound, &faulty].concat(), 300);
    let roots: Vec<PathBuf> = (0..texts.len()).map(|index| folder.path().join(index.to_string())).collect();
    for (root, text) in roots.iter().zip(&texts) {
        save(root, NAME, text);
    }
    assert_mixed(&referee::agree("service", &roots, |root| {
        parse_service_file(&fs::read(root.join(NAME)).unwrap()).map_or("refused".to_owned(), |names| names.join(" "))
    }));
}

#[test]
fn a_fault_in_a_service_file_has_its_line_and_cause() {
    assert_eq!(
        parse_service_file(b"a.B\r\n\r\nc d").unwrap_err().to_string(),
        "line 3: Illegal configuration-file syntax"
    );
    assert!(parse_service_file("\u{feff}a.B".as_bytes()).unwrap_err().message.contains("byte order mark"));
}
