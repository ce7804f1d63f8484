//! Answers questions about the class path as a whole: who has a package, and which copies a class has.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use tenon_application::{Application, ClassEntry};
use tenon_archive::{EntryId, Source};
use tenon_classfile::{ClassFile, Rules, package_of};
use tenon_link::{Class, Loader};

pub(crate) struct Catalog<'a> {
    pub(crate) application: &'a Application,
    /// The first class of each package.
    packages: OnceLock<BTreeMap<Box<[u8]>, ClassEntry>>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(application: &'a Application) -> Self {
        Self { application, packages: OnceLock::new() }
    }

    fn packages(&self) -> &BTreeMap<Box<[u8]>, ClassEntry> {
        self.packages.get_or_init(|| {
            let (mut packages, mut latest) = (BTreeMap::new(), None);
            for entry in self.application.entries() {
                let package = package_of(self.application.name_of(entry));
                if latest.replace(package) != Some(package) {
                    packages.entry(package.into()).or_insert(entry);
                }
            }
            packages
        })
    }

    /// The outermost package around a missing class that has no class below it either: most likely, one missing jar's.
    pub(crate) fn absent_root<'n>(&self, class: &'n [u8]) -> Option<&'n [u8]> {
        let is_empty = |root: &&[u8]| {
            let from = self.packages().range::<[u8], _>((Bound::Included(*root), Bound::Unbounded)).map(|it| it.0);
            !from.map_while(|it| it.strip_prefix(*root)).any(|rest| matches!(rest, [] | [b'/', ..]))
        };
        let ends = (library_of(class).len()..class.len()).filter(|&end| class[end] == b'/');
        ends.map(|end| &class[..end]).find(is_empty).filter(|_| self.is_absent_library(class))
    }

    /// Whether a missing class's package would lie right below one that is there, as it does in another version of that jar.
    pub(crate) fn may_have_moved(&self, class: &[u8]) -> bool {
        self.absent_root(class).is_some_and(|root| root != library_of(class) && self.owner(package_of(root)).is_some())
    }

    /// The first jar or folder with a class in a package.
    pub(crate) fn owner(&self, package: &[u8]) -> Option<&'a Arc<Source>> {
        self.packages().get(package).map(|&entry| self.application.locate(entry).0)
    }

    /// Whether a missing class belongs to a library that is not there at all, rather than there in another version.
    pub(crate) fn is_absent_library(&self, class: &[u8]) -> bool {
        let package = package_of(class);
        // JSR 250 and JSR 305 share this package, and neither is a version of the other.
        (package == b"javax/annotation" || self.owner(package).is_none())
            && self.application.jdk_module_of(package).is_none()
    }

    /// Whether the jar of a Maven artifact is there, and has nothing of a library.
    pub(crate) fn has_other_artifact(&self, artifact: &str, library: &[u8]) -> bool {
        let jar = self.application.sources().find(|source| is_jar_of(source, artifact));
        jar.is_some_and(|jar| !jar.entries().any(|(_, name)| name.starts_with(library)))
    }

    /// Every copy of a class in any loader, in search order within each.
    pub(crate) fn copies(&self, name: &[u8]) -> impl Iterator<Item = (&'a Arc<Source>, EntryId)> {
        self.application.realms().iter().flat_map(move |realm| {
            let class_path = &realm.class_path;
            let copies = class_path
                .find_class(name)
                .into_iter()
                .flat_map(|slot| std::iter::once(class_path.winner(slot)).chain(class_path.shadowed(slot)));
            copies.map(|(source, id)| (&class_path.sources()[source], id))
        })
    }

    /// The source in which a realm's loader finds a class.
    pub(crate) fn visible_copy(&self, realm: usize, name: &[u8]) -> Option<&'a Arc<Source>> {
        let realms = self.application.search_order_for(realm, name);
        realms.into_iter().find_map(|realm| self.source_in(&self.application.realms()[realm].loader, name))
    }

    /// The source of the copy of a class that a loader defines.
    pub(crate) fn source_in(&self, loader: &Loader, name: &[u8]) -> Option<&'a Arc<Source>> {
        let realm = self.application.realm_of(loader)?;
        let slot = self.application.realms()[realm].class_path.find_class(name)?;
        Some(self.application.locate(ClassEntry { realm, slot }).0)
    }

    /// The jars other than the one that a class came from whose copy of it passes a test.
    pub(crate) fn rivals(&self, class: &Class, works: impl Fn(&Source, &ClassFile) -> bool) -> Vec<&'a Arc<Source>> {
        self.rivals_by_name(class.name(), self.application.source_of(class), works)
    }

    pub(crate) fn rivals_by_name(
        &self,
        name: &[u8],
        winner: Option<&Arc<Source>>,
        works: impl Fn(&Source, &ClassFile) -> bool,
    ) -> Vec<&'a Arc<Source>> {
        let others = self.copies(name).filter(|(source, _)| winner.is_none_or(|winner| !Arc::ptr_eq(winner, source)));
        others
            .filter(|(source, _)| self.read(source, name).is_some_and(|file| works(source, &file)))
            .map(|it| it.0)
            .collect()
    }

    /// The file that a loaded class still has at hand, else a source's copy.
    pub(crate) fn file(&self, loaded: Option<&Arc<Class>>, source: &Source, name: &[u8]) -> Option<Arc<ClassFile>> {
        loaded.and_then(|class| class.file()).or_else(|| self.read(source, name).map(Arc::new))
    }

    /// A source's copy of a class, if this JDK would accept its format.
    pub(crate) fn read(&self, source: &Source, name: &[u8]) -> Option<ClassFile> {
        let mut bytes = Vec::new();
        source.read_named(&[name, b".class"].concat(), &mut bytes).ok().filter(|found| *found)?;
        let rules: Rules = self.application.linking().rules(&self.application.realms()[0].loader, false);
        ClassFile::parse(bytes, Some(name), rules).ok()
    }
}

/// Whether a jar has the name that Maven gives to those of an artifact.
pub(crate) fn is_jar_of(source: &Source, artifact: &str) -> bool {
    let version = source.label().strip_prefix(artifact).and_then(|rest| rest.strip_prefix('-'));
    version.is_some_and(|it| it.starts_with(|first: char| first.is_ascii_digit()))
}

/// The name of the top-level class in which a class is nested, or its own.
pub(crate) fn outermost(class: &[u8]) -> &[u8] {
    class.split(|&byte| byte == b'$').next().unwrap_or(class)
}

/// The part of a class's package that names its library: `org/slf4j`, `com/google/gson`, `javax/servlet`.
pub(crate) fn library_of(class: &[u8]) -> &[u8] {
    const HOSTS: &[&[u8]] = &[
        b"apache",
        b"google",
        b"sun",
        b"eclipse",
        b"codehaus",
        b"github",
        b"jboss",
        b"fasterxml",
        b"springframework",
        b"commons",
        b"glassfish",
    ];
    let package = package_of(class);
    let segments: Vec<_> = package.split(|&byte| byte == b'/').collect();
    let is_domain =
        matches!(segments[0], b"javax" | b"jakarta" | b"java") || segments[0].len() <= 3 && segments[0] != b"lib";
    let count =
        1 + usize::from(is_domain) + segments.iter().skip(1).take_while(|segment| HOSTS.contains(segment)).count();
    &package[..segments.iter().take(count).map(|segment| segment.len() + 1).sum::<usize>() - 1]
}
