//! Tells the inputs that are more than a jar or a folder of classes, and advises on those that hold no class.

use std::collections::BTreeSet;
use std::path::Path;

use hashbrown::HashSet;
use rayon::prelude::*;
use tenon_archive::{ClassPath, Source};

use super::gradle::StartScript;
use super::{ear, quarkus, spring_boot, war};
use crate::{Input, Options, Purpose};

/// How many folders a piece of advice lists.
const MOST_FOLDERS: usize = 4;

/// An archive or a folder that says by itself where its classes are.
pub(super) enum Packaging {
    SpringBoot(spring_boot::Layout),
    War,
    Ear,
    Quarkus,
    Gradle(StartScript),
}

impl Packaging {
    /// That of each source. To `java`, an archive on a class path is a plain jar, so only those that are named by
    /// themselves have one; and, so that a check never passes on the launcher alone, the first.
    pub(super) fn of_each(class_path: &ClassPath, module_count: usize, options: &Options) -> Vec<Option<Self>> {
        let named: HashSet<&Path> = (options.inputs.iter())
            .filter_map(|input| if let Input::Path(path) = input { Some(path.as_path()) } else { None })
            .collect();
        let sources = class_path.sources().par_iter().enumerate().with_min_len(64);
        let packagings = sources.map(|(index, source)| {
            let is_first = index == 0 && options.purpose == Purpose::Check;
            match index >= module_count && class_path.is_named(index) {
                true if quarkus::is_launcher(source) => Some(Self::Quarkus),
                true if is_first || named.contains(source.path()) => Self::of(source, options),
                _ => None,
            }
        });
        packagings.collect()
    }

    fn of(source: &Source, options: &Options) -> Option<Self> {
        match spring_boot::Layout::of(source) {
            Some(spring_boot::Layout::War) if !options.provided.is_empty() => Some(Self::War),
            Some(layout) => Some(Self::SpringBoot(layout)),
            None if war::is_war(source) => Some(Self::War),
            None if ear::is_ear(source) => Some(Self::Ear),
            None => StartScript::of(source).map(Self::Gradle),
        }
    }
}

/// What to name in place of a source that holds no class, but jars.
pub(crate) fn advice(source: &Source) -> Option<String> {
    let names = source.entries().filter_map(|(_, name)| str::from_utf8(name).ok());
    let jars = names.filter(|name| name.ends_with(".jar") || name.ends_with(".war"));
    let root = if source.is_jar() { Path::new("") } else { source.path() };
    let folders: BTreeSet<_> = jars.filter_map(|name| Some(root.join(name).parent()?.to_owned())).collect();
    let mut shown: Vec<_> = folders.iter().take(MOST_FOLDERS).map(|folder| folder.display().to_string()).collect();
    shown.extend((folders.len() > MOST_FOLDERS).then(|| "...".into()));
    Some(match folders.first()? {
        _ if source.is_jar() => format!("{} holds jars: unpack it, and name their folders", source.label()),
        first if first == root => format!("on a class path, the jars of a folder are '{}'", root.join("*").display()),
        _ => format!("name the folders that hold jars: {}", shown.join(" ")),
    })
}
