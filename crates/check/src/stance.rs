//! What a jar says about a library that it refers to: that it needs it, or can do without.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_archive::Source;
use tenon_classfile::{dotted, package_of};

use crate::catalog::{Catalog, library_of};
use crate::metadata::{Dependency, Metadata};

/// Words that tell nothing about which library a name belongs to.
const GENERIC: &[&str] =
    &["org", "com", "net", "io", "api", "core", "java", "javax", "jakarta", "github", "apache", "lib", "all", "jdk"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stance {
    Optional,
    /// The jar does not say.
    Silent,
    /// Only its `Import-Package` says so.
    Imported,
    Required,
}

/// What a jar says, and the answer for each package that it has been asked about.
type Jar = (Metadata, HashMap<String, (Stance, Option<String>)>);

/// The jars asked about so far, by the address of their source.
#[derive(Default)]
pub(crate) struct Declarations(HashMap<usize, Jar>);

impl Declarations {
    fn jar(&mut self, source: &Arc<Source>) -> &mut Jar {
        self.0.entry(Arc::as_ptr(source).addr()).or_insert_with(|| (Metadata::of(source), HashMap::new()))
    }

    /// How a jar treats a class that its class `user` misses.
    pub(crate) fn stance_in(
        &mut self,
        catalog: &Catalog<'_>,
        source: &Arc<Source>,
        user: Option<&[u8]>,
        class: &[u8],
    ) -> Stance {
        let (stance, _) = self.stance(catalog, source, class);
        let metadata = &self.jar(source).0;
        let is_excused = || user.into_iter().chain([class]).any(|it| metadata.excuses(it));
        if stance == Stance::Silent && is_excused() { Stance::Optional } else { stance }
    }

    /// How a jar treats the library that has a missing class, and what it calls that library.
    pub(crate) fn stance(
        &mut self,
        catalog: &Catalog<'_>,
        source: &Arc<Source>,
        class: &[u8],
    ) -> (Stance, Option<String>) {
        let (metadata, stances) = self.jar(source);
        let package = dotted(package_of(class));
        if let Some(known) = stances.get(&package) {
            return known.clone();
        }
        // A dependency that is there is not the one that is missing, unless it is so plainly that its package has moved.
        let is_elsewhere = |it: &Dependency| {
            it.name.split_once(':').is_some_and(|(_, artifact)| {
                !words(artifact).is_subset(&words(&package)) && catalog.has_other_artifact(artifact, library_of(class))
            })
        };
        let scored = metadata.dependencies.iter().map(|it| (likeness(&it.name, &package), it));
        let alike: Vec<_> = scored
            .filter(|(score, it)| *score > 0 && (it.is_optional || !is_add_on(&it.name, &package)) && !is_elsewhere(it))
            .collect();
        let closest = |it: &&(i32, &Dependency)| (it.0 + shared_root(&it.1.name, &package), it.1.is_optional);
        let named = alike.iter().max_by_key(closest).map(|it| it.1);
        let in_pom = alike.iter().filter(|it| it.1.name.contains(':')).max_by_key(closest).map(|it| it.1);
        let (stance, named) = match (metadata.imports.get(&package), named) {
            // `requires static` is also written for a library whose module has had several names.
            (Some(false), _) if in_pom.is_some_and(|it| !it.is_optional) => (Stance::Required, in_pom),
            (Some(true), _) | (_, Some(Dependency { is_optional: true, .. })) => (Stance::Optional, named),
            (_, Some(_)) => (Stance::Required, named),
            (Some(false), None) => (Stance::Imported, None),
            // It lists what it needs, and this is not among that.
            _ if !metadata.imports.is_empty() => (Stance::Optional, None),
            _ => (Stance::Silent, None),
        };
        stances.entry(package).or_insert((stance, named.map(|it| it.name.clone()))).clone()
    }
}

/// The telling words of a name.
fn words(name: &str) -> HashSet<String> {
    name.split(['.', ':', '-', '_']).map(str::to_lowercase).filter(|word| !GENERIC.contains(&word.as_str())).collect()
}

/// Whether only the tail of an artifact's name is like a package, as that of `ikonli-javafx` is like `javafx.scene`.
fn is_add_on(dependency: &str, package: &str) -> bool {
    let Some((group, artifact)) = dependency.split_once(':') else { return false };
    let head = artifact.split('-').map(words).find(|words| !words.is_empty()).unwrap_or_default();
    head.is_disjoint(&words(package)) && words(group).is_disjoint(&words(package))
}

/// How many telling words of a package's name occur in a dependency's, less a little for each that does not.
fn likeness(dependency: &str, package: &str) -> i32 {
    let in_package = words(package);
    words(dependency).iter().map(|word| if in_package.contains(word) { 8 } else { -1 }).sum()
}

/// A little for each part of a dependency's group, if a package lies under that.
fn shared_root(dependency: &str, package: &str) -> i32 {
    let group = dependency.split(':').next().unwrap_or_default();
    let is_root = package.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    if is_root { 2 * group.split('.').count() as i32 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longer_group_wins() {
        let score = |name| likeness(name, "io.cloud.crt.checksums") + shared_root(name, "io.cloud.crt.checksums");
        assert!(score("io.cloud.crt:native-crt") > score("io.cloud:checksums"));
    }

    #[test]
    fn an_add_on_is_not_the_library() {
        assert!(is_add_on("org.kordamp.ikonli:ikonli-javafx", "javafx.scene"));
        assert!(!is_add_on("com.google.guava:guava", "com.google.common.collect"));
        assert!(!is_add_on("org.jetbrains.kotlin:kotlin-stdlib", "kotlin.collections"));
    }

    #[test]
    fn the_closest_name_wins() {
        let package = "org.apache.commons.io.input";
        assert!(likeness("commons-io:commons-io", package) > likeness("org.apache.commons:commons-math3", package));
        assert!(likeness("org.tukaani:xz", package) <= 0);
    }
}
