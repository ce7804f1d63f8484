//! Class files that are named by themselves, and the classes beside them that they need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use tenon_archive::Source;
use tenon_classfile::descriptor::mentioned_classes;
use tenon_classfile::{ClassFile, Rules, Tag, text};

use crate::{Error, Result};

/// The lone class files, by the root of their package tree.
#[derive(Default)]
pub(super) struct LoneClasses(BTreeMap<PathBuf, Vec<ClassFile>>);

impl LoneClasses {
    /// Opens a class file, under the name that it gives itself.
    pub(super) fn add(&mut self, path: &Path) -> Result<Source> {
        let mut bytes = Vec::new();
        Source::single(path, b"class")?.read_named(b"class", &mut bytes)?;
        let file =
            ClassFile::parse(bytes, None, Rules::STRUCTURE).map_err(|error| Error::invalid(path.display(), error))?;
        let name = file_name(file.name());
        let full = path.canonicalize().map_err(|error| Error::invalid(path.display(), error))?;
        let relative = Path::new(&name);
        if let Some(root) = full.ancestors().nth(relative.components().count()).filter(|_| full.ends_with(relative)) {
            self.0.entry(root.to_owned()).or_default().push(file);
        }
        Ok(Source::single(path, name.as_bytes())?)
    }

    /// For each package tree, the classes in it that the lone ones name, directly or not. No folder is listed.
    pub(super) fn neighbours(self) -> impl Iterator<Item = Source> {
        self.0.into_iter().filter_map(|(root, mut pending)| {
            let tree = Source::listed(&root, []);
            let mut seen: HashSet<_> = pending.iter().map(|file| file_name(file.name())).collect();
            let mut found = BTreeSet::new();
            while let Some(file) = pending.pop() {
                for name in named_files(&file).into_iter().filter(|name| seen.insert(name.clone())) {
                    let mut bytes = Vec::new();
                    // A damaged neighbour is listed too, and reported when it is loaded.
                    if tree.read_named(name.as_bytes(), &mut bytes).unwrap_or(true) {
                        pending.extend(ClassFile::parse(bytes, None, Rules::STRUCTURE).ok());
                        found.insert(name);
                    }
                }
            }
            (!found.is_empty()).then(|| Source::listed(&root, found.iter().map(String::as_bytes)))
        })
    }
}

fn file_name(class: &[u8]) -> String {
    format!("{}.class", text(class))
}

/// The files of the classes that a constant pool may name: as classes, in descriptors, or in strings.
fn named_files(file: &ClassFile) -> Vec<String> {
    let pool = file.pool();
    let texts = pool.indexes().filter(|&index| pool.tag(index) == Tag::Utf8).map(|index| pool.utf8(index));
    let names = texts.flat_map(|constant| match constant.contains(&b';') {
        true => mentioned_classes(constant).map(file_name).collect(),
        false => vec![format!("{}.class", text(constant).replace('.', "/"))],
    });
    names.collect()
}
