//! Packages whose classes one loader refuses to define together, because of a seal or of their signers.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use rayon::prelude::*;
use tenon_archive::{Attributes, Signing, Source};
use tenon_classfile::{dotted, package_of};

use crate::{Application, ClassEntry, Purpose, Role};

/// Why two classes of a package exclude each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClashKind {
    /// The jar of the first side seals the package.
    Sealed,
    /// The sides have different signers, or one has none.
    Signers,
}

/// A package in which, once a class of one side is loaded, loading one of the other is a `SecurityException`.
#[derive(Clone, Debug)]
pub struct PackageClash {
    /// The package's internal name.
    pub package: Vec<u8>,
    /// Why the sides exclude each other.
    pub kind: ClashKind,
    /// The classes on either side, in order. All have one loader.
    pub sides: [Vec<ClassEntry>; 2],
}

impl Application {
    /// Every package that is sealed in one jar and continued in another, or whose classes have different signers.
    /// Call it within [`Self::run`].
    pub fn package_clashes(&self) -> Vec<PackageClash> {
        let realms = (0..self.realms.len()).filter(|_| self.purpose == Purpose::Check);
        let packages: Vec<_> = realms.flat_map(|realm| self.guarded_packages(realm)).collect();
        let clashes = packages.par_iter().flat_map_iter(|(package, classes)| {
            let sealed = self.seal_clashes(package, classes).into_iter().map(|sides| (ClashKind::Sealed, sides));
            let signed = self.signer_clashes(classes).into_iter().map(|sides| (ClashKind::Signers, sides));
            sealed.chain(signed).map(|(kind, sides)| PackageClash { package: package.to_vec(), kind, sides })
        });
        clashes.collect()
    }

    /// HotSpot's message when `later` is loaded after a class of the clash's other side.
    pub fn clash_message(&self, clash: &PackageClash, later: ClassEntry) -> String {
        let package = dotted(&clash.package);
        match clash.kind {
            ClashKind::Signers => format!(
                "class \"{}\"'s signer information does not match signer information of other classes in the same package",
                dotted(self.name_of(later))
            ),
            ClashKind::Sealed if clash.sides.iter().flatten().any(|&other| self.is_sealed_against(other, later)) => {
                format!("sealing violation: package {package} is sealed")
            }
            ClashKind::Sealed if later.realm == 0 => {
                format!("sealing violation: can't seal package {package}: already defined")
            }
            ClashKind::Sealed => format!("sealing violation: can't seal package {package}: already loaded"),
        }
    }

    fn is_sealed_against(&self, first: ClassEntry, later: ClassEntry) -> bool {
        self.source_index(first) != self.source_index(later)
            && self.locate(first).0.seals(package_of(self.name_of(first)))
    }

    fn source_index(&self, entry: ClassEntry) -> usize {
        self.realms[entry.realm].class_path.winner(entry.slot).0
    }

    /// The classes of a realm's unnamed module, by package, in the packages that a sealing or signed jar adds to.
    fn guarded_packages(&self, realm: usize) -> BTreeMap<&[u8], Vec<ClassEntry>> {
        let class_path = &self.realms[realm].class_path;
        let is_guarded = |source: &Source| may_seal(source) || source.is_signed().unwrap_or(true);
        let guarded: Vec<bool> = class_path.sources().par_iter().map(|source| is_guarded(source)).collect();
        let mut packages: BTreeMap<_, Vec<_>> = BTreeMap::new();
        if guarded.contains(&true) {
            let entries = || class_path.slots().map(|slot| ClassEntry { realm, slot });
            let package = |entry| package_of(self.name_of(entry));
            let names: HashSet<_> = entries().filter(|&entry| guarded[self.source_index(entry)]).map(package).collect();
            let is_unnamed = |entry| self.module_of_entry(entry).is_some_and(|module| module.name().is_none());
            for entry in entries().filter(|&entry| names.contains(package(entry)) && is_unnamed(entry)) {
                packages.entry(package(entry)).or_default().push(entry);
            }
        }
        packages
    }

    /// Each sealing jar against the jars that seal nothing or come after it.
    fn seal_clashes(&self, package: &[u8], classes: &[ClassEntry]) -> Vec<[Vec<ClassEntry>; 2]> {
        // Without a security manager, Tomcat does not enforce seals.
        if matches!(self.realms[classes[0].realm].role, Role::Web(_)) {
            return Vec::new();
        }
        let jars = classes.chunk_by(|&a, &b| self.source_index(a) == self.source_index(b));
        let (sealing, plain): (Vec<_>, Vec<_>) = jars.partition(|jar| self.locate(jar[0]).0.seals(package));
        each_against_the_rest(&[&sealing[..], &plain].concat(), sealing.len())
    }

    fn signer_clashes(&self, classes: &[ClassEntry]) -> Vec<[Vec<ClassEntry>; 2]> {
        let mut by_signers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &entry in classes {
            if let Ok(Signing::Accepted(signers)) = self.signing(entry) {
                by_signers.entry(signers).or_default().push(entry);
            }
        }
        let groups: Vec<_> = by_signers.values().rev().map(Vec::as_slice).collect();
        each_against_the_rest(&groups, groups.len())
    }
}

/// Sets each of the first `count` groups against all the groups after it.
fn each_against_the_rest(groups: &[&[ClassEntry]], count: usize) -> Vec<[Vec<ClassEntry>; 2]> {
    let sides = (0..count).map(|index| [groups[index].to_vec(), groups[index + 1..].concat()]);
    sides.filter(|[_, rest]| !rest.is_empty()).collect()
}

fn may_seal(source: &Source) -> bool {
    let is_sealed = |section: &Attributes| section.is_true("Sealed");
    source.manifest().is_some_and(|it| is_sealed(it.main()) || it.sections().any(|(_, section)| is_sealed(section)))
}
