//! Seeded classes in bulk. `TENON_SEED` picks another seed, and `TENON_SCALE` multiplies their number.

use std::collections::BTreeMap;

use fastrand::Rng;
use memchr::memmem;

use crate::project::JDK;
use crate::referee::{Verdicts, first_line, judge};
use crate::support::assembler::Class;
use crate::support::random;

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().unwrap())
}

#[track_caller]
fn assert_at_most(tolerated: usize, verdicts: &BTreeMap<String, Verdicts>, differ: impl Fn(&Verdicts) -> bool) {
    let different: Vec<_> = verdicts.iter().filter(|(_, verdicts)| differ(verdicts)).collect();
    let show = |(name, it): &(&String, &Verdicts)| format!("{name}\nHotSpot: {}\nTenon:   {}\n", it.hotspot, it.tenon);
    let examples: String = different.iter().take(8).map(show).collect();
    assert!(different.len() <= tolerated, "{} of {} differ:\n{examples}", different.len(), verdicts.len());
}

fn assert_mixed(verdicts: &BTreeMap<String, Verdicts>) {
    let accepted = verdicts.values().filter(|it| it.hotspot == "ok").count();
    assert!((5..95).contains(&(100 * accepted / verdicts.len())), "{accepted} of {} are legal", verdicts.len());
}

#[test]
fn random_methods_get_hotspots_whole_message() {
    compare_random(6000, random::class);
}

#[test]
fn dead_code_after_a_jsr_gets_hotspots_verdict() {
    compare_random(2000, random::dead_code);
}

fn compare_random(count: u64, class: fn(&str, &mut Rng) -> Class) {
    let mut rng = Rng::with_seed(setting("TENON_SEED"));
    let names = (0..count * setting("TENON_SCALE")).map(|number| format!("C{number}"));
    let verdicts = judge(names.map(|name| (name.clone(), class(&name, &mut rng).bytes())));
    assert_mixed(&verdicts);
    assert_at_most(0, &verdicts, |it| (it.hotspot == "ok") != (it.tenon == "ok"));
    assert_at_most(0, &verdicts, |it| first_line(&it.hotspot) != first_line(&it.tenon));
    assert_at_most(0, &verdicts, |it| it.hotspot != it.tenon);
}

/// Overwrites each `old` with a text of the same length.
fn overwrite(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for start in memmem::find_iter(bytes, old).collect::<Vec<_>>() {
        bytes[start..start + old.len()].copy_from_slice(new);
    }
}

/// A copy of a class whose name ends in four other characters.
fn renamed((name, bytes): &(String, Vec<u8>), number: u64) -> (String, Vec<u8>) {
    let (new, mut bytes) = (format!("{}{number:04x}", &name[..name.len() - 4]), bytes.clone());
    let as_constant = |name: &str| [&(name.len() as u16).to_be_bytes(), name.as_bytes()].concat();
    overwrite(&mut bytes, &as_constant(name), &as_constant(&new));
    overwrite(&mut bytes, format!("L{name};").as_bytes(), format!("L{new};").as_bytes());
    (new, bytes)
}

#[test]
fn mutants_of_the_compiler_get_hotspots_verdict() {
    // The classes move to a package that no module owns.
    let paths = JDK.image().entries("jdk.compiler");
    let originals: Vec<_> = (paths.iter().filter_map(|path| str::from_utf8(path).ok()))
        .filter_map(|path| {
            let name = path.strip_prefix("com/sun/")?.strip_suffix(".class")?;
            let mut bytes = JDK.image().read("jdk.compiler", path.as_bytes()).unwrap()?.into_owned();
            overwrite(&mut bytes, b"com/sun/", b"org/sun/");
            Some((format!("org/sun/{name}"), bytes))
        })
        .collect();
    let suitable: Vec<_> =
        originals.iter().filter(|it| it.1.len() < 12_000 && !it.0[it.0.len() - 4..].contains('/')).collect();

    // A mutant counts if its unchanged twin is legal.
    let mut rng = Rng::with_seed(setting("TENON_SEED"));
    let pairs: Vec<_> = (0..(3000 * setting("TENON_SCALE")).min(1 << 15))
        .map(|number| {
            let original = rng.choice(&suitable).unwrap();
            let (twin, mut mutant) = (renamed(original, 2 * number), renamed(original, 2 * number + 1));
            let start = rng.usize(..mutant.1.len());
            random::mutate(&mut mutant.1[start..], &mut rng);
            [twin, mutant]
        })
        .collect();
    let mut verdicts = judge(originals.iter().chain(pairs.iter().flatten()).cloned());
    for [twin, mutant] in &pairs {
        if verdicts.remove(&twin.0).unwrap().hotspot != "ok" {
            verdicts.remove(&mutant.0);
        }
    }
    assert_mixed(&verdicts);
    assert_at_most(0, &verdicts, |it| (it.hotspot == "ok") != (it.tenon == "ok"));
    // One changed constant can break several methods, and which of them HotSpot reports varies from run to run.
    assert_at_most(verdicts.len() / 100, &verdicts, |it| first_line(&it.hotspot) != first_line(&it.tenon));
}
