//! Seeded property tests: damage gives an error or a consistent answer, never a panic.

use std::fs::{self, OpenOptions};
use std::io::{Seek, SeekFrom, Write};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use tempfile::tempdir;
use tenon_archive::{Image, Manifest, Source, parse_service_file};

use crate::image::COMPRESSED;
use crate::jar_writer::{Jar, save};
use crate::jars::{contents, plain};
use crate::signatures::{SIGNED, jar_of};

/// Runs of one byte, written over the original at some places.
type Damage = Vec<(Index, u8, usize)>;

fn for_damage(cases: u32, test: impl Fn(Index, &Damage)) {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xFF), Just(b'\n')];
    let damage = prop::collection::vec((any::<Index>(), byte, prop::sample::select(vec![1, 1, 2, 4, 8])), 1..5);
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::default()));
    let outcome = runner.run(&(any::<Index>(), damage), |(choice, damage)| {
        test(choice, &damage);
        Ok(())
    });
    outcome.unwrap();
}

fn damaged(original: &[u8], damage: &Damage) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for &(at, byte, len) in damage {
        bytes.iter_mut().skip(at.index(original.len())).take(len).for_each(|it| *it = byte);
    }
    bytes
}

#[test]
fn damaged_jars_are_read_or_refused_by_name() {
    let jar = plain().manifest("Multi-Release: true\n").with("META-INF/versions/9/a/B.class", "nine");
    let jar = jar.with("lib/x.jar", Jar::default().with("C.class", "sea").bytes());
    let originals = [jar.clone(), jar.clone().stored(), jar.clone().zip64(), jar.stored().zip64()].map(|it| it.bytes());
    let folder = tempdir().unwrap();
    for_damage(10_000, |choice, damage| {
        let path = save(folder.path(), "damaged.jar", damaged(&originals[choice.index(originals.len())], damage));
        let outcome = Source::open(path, 17).and_then(|source| {
            [contents(&source), source.under(b"a/").and_then(|it| contents(&it))]
                .into_iter()
                .collect::<Result<String, _>>()?;
            contents(&source.nested(b"lib/x.jar")?)
        });
        assert!(outcome.err().is_none_or(|error| error.file().contains("damaged.jar")));
    });
}

#[test]
fn no_truncated_jar_opens() {
    let folder = tempdir().unwrap();
    let whole = plain().zip64().bytes();
    for len in 0..whole.len() {
        assert!(Source::open(save(folder.path(), "cut.jar", &whole[..len]), 17).is_err(), "{len}");
    }
}

#[test]
fn damaged_text_files_parse_or_name_a_line() {
    let manifest =
        b"Manifest-Version: 1.0\r\nClass-Path: a.jar\r\n  b.jar\r\n\r\nName: p/\r\n A.class\r\nSealed: true\r\n";
    for_damage(20_000, |_, damage| {
        let (manifest, services) = (damaged(manifest, damage), damaged(b"# note\na.B\r\n c.D # e\n", damage));
        for fault in [Manifest::parse(&manifest).err(), parse_service_file(&services).err()].into_iter().flatten() {
            assert!((1..manifest.len()).contains(&fault.line));
        }
    });
}

#[test]
fn damaged_signatures_get_a_verdict() {
    let folder = tempdir().unwrap();
    for_damage(2000, |choice, damage| {
        let mut files = SIGNED[0].clone();
        let (name, bytes) = &mut files[1 + choice.index(2)];
        assert!(name.starts_with("META-INF/ONE."));
        *bytes = damaged(bytes, damage);
        let source = Source::open(jar_of(&files).save(folder.path(), "signed.jar"), 17).unwrap();
        source.signing(source.find(b"p/A.class").unwrap()).unwrap();
    });
}

/// Damages the header, the index, or the first resource, which is among those that are read.
#[test]
fn damaged_images_are_read_or_refused_by_name() {
    let folder = tempdir().unwrap();
    for home in &*COMPRESSED {
        let original = fs::read(home.join("lib/modules")).unwrap();
        let path = save(folder.path(), "modules", &original);
        let names = Image::open(&path).unwrap().entries("java.base");
        let word = |index: usize| u32::from_ne_bytes(original[index * 4..][..4].try_into().unwrap()) as usize;
        let index_len = 28 + 8 * word(4) + word(5) + word(6);
        let overwrite = |start: usize, bytes: &[u8]| {
            let mut file = OpenOptions::new().write(true).open(&path).unwrap();
            file.seek(SeekFrom::Start(start as u64)).and_then(|_| file.write_all(bytes)).unwrap();
        };
        for_damage(150, |choice, damage| {
            let range = choice.get(&[0..28, 28..index_len, index_len..index_len + 400]).clone();
            overwrite(range.start, &damaged(&original[range.clone()], damage));
            let outcome = Image::open(&path).and_then(|image| {
                std::hint::black_box((
                    image.modules().count(),
                    image.entries("java.base"),
                    image.module_of_package(b"java/util"),
                ));
                names[..40]
                    .iter()
                    .chain([&b"module-info.class".to_vec()])
                    .try_for_each(|name| image.read("java.base", name).map(drop))
            });
            assert!(outcome.err().is_none_or(|error| error.file().ends_with("modules")));
            overwrite(range.start, &original[range]);
        });
    }
}
