//! Sources in search order, with one index over the classes of them all.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::error::{Error, Result};
use crate::listing::EntryId;
use crate::source::Source;

const CLASS_SUFFIX: &[u8] = b".class";

/// A distinct class name of a [`ClassPath`]. Slots are dense, in class-path and then archive order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassSlot(pub u32);

impl ClassSlot {
    /// The slot as an index into a table of [`ClassPath::class_count`] items.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A class file: the index of its source, and its entry there.
#[derive(Clone, Copy)]
struct ClassFile {
    source: u32,
    entry: EntryId,
}

/// The copy of each class that is loaded, by slot.
struct Winners {
    files: Vec<ClassFile>,
    /// The names that differ from their files': modified UTF-8 has a form of its own for characters past U+FFFF.
    reencoded: HashMap<ClassSlot, Vec<u8>>,
}

impl Winners {
    fn name<'a>(&'a self, slot: ClassSlot, sources: &'a [Arc<Source>]) -> &'a [u8] {
        if let Some(name) = self.reencoded.get(&slot) {
            return name;
        }
        let file = self.files[slot.index()];
        let name = sources[file.source as usize].name(file.entry);
        &name[..name.len() - CLASS_SUFFIX.len()]
    }

    fn push(&mut self, file: ClassFile, name: Cow<'_, [u8]>) -> ClassSlot {
        let slot = ClassSlot(self.files.len() as u32);
        self.files.push(file);
        if let Cow::Owned(name) = name {
            self.reencoded.insert(slot, name);
        }
        slot
    }
}

/// What one class loader searches. [`crate::ClassPathBuilder`] makes one from a command line.
///
/// A class is a `.class` file outside `META-INF/`, other than `module-info.class`.
pub struct ClassPath {
    sources: Vec<Arc<Source>>,
    named: Vec<bool>,
    skipped: Vec<Error>,
    winners: Winners,
    /// Sorted by slot, then by source.
    shadowed: Vec<(ClassSlot, ClassFile)>,
    by_name: HashTable<ClassSlot>,
    hasher: RandomState,
}

impl ClassPath {
    /// Searches exactly these sources, all as named; no manifest's `Class-Path` is followed.
    ///
    /// Fails if a folder cannot be listed.
    pub fn from_sources(sources: impl IntoIterator<Item = impl Into<Arc<Source>>>) -> Result<Self> {
        let sources: Vec<_> = sources.into_iter().map(Into::into).collect();
        let named = vec![true; sources.len()];
        Self::new(sources, named, Vec::new())
    }

    pub(crate) fn new(sources: Vec<Arc<Source>>, named: Vec<bool>, mut skipped: Vec<Error>) -> Result<Self> {
        let mut capacity = 0;
        for (source, &is_named) in sources.iter().zip(&named) {
            match source.entry_count() {
                Ok(count) => capacity += count,
                Err(error) if is_named => return Err(error),
                Err(error) => skipped.push(error),
            }
        }
        let hasher = RandomState::default();
        let mut by_name = HashTable::with_capacity(capacity);
        let mut winners = Winners { files: Vec::with_capacity(capacity), reencoded: HashMap::default() };
        let mut shadowed = Vec::new();
        for (index, source) in (0..).zip(&sources) {
            for (entry, name) in source.entries() {
                let Some(name) = class_name_of(name).map(as_in_class_files) else { continue };
                let (file, hash) = (ClassFile { source: index, entry }, hasher.hash_one(&*name));
                let name_of = |slot: &ClassSlot| winners.name(*slot, &sources);
                match by_name.entry(hash, |it| name_of(it) == &*name, |it| hasher.hash_one(name_of(it))) {
                    Entry::Occupied(taken) => shadowed.push((*taken.get(), file)),
                    Entry::Vacant(free) => _ = free.insert(winners.push(file, name)),
                }
            }
        }
        shadowed.sort_by_key(|&(slot, _)| slot);
        Ok(Self { sources, named, skipped, winners, shadowed, by_name, hasher })
    }

    /// The sources in search order. Other methods refer to them by their index here.
    pub fn sources(&self) -> &[Arc<Source>] {
        &self.sources
    }

    /// Whether the user named a source, rather than only a manifest. A jar without classes stands for what it names.
    pub fn is_named(&self, source: usize) -> bool {
        self.named[source]
    }

    /// Why entries of manifests' `Class-Path` were left out. `java` leaves them out silently.
    pub fn skipped(&self) -> &[Error] {
        &self.skipped
    }

    /// The number of distinct class names.
    pub fn class_count(&self) -> usize {
        self.winners.files.len()
    }

    /// Every slot, in order.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = ClassSlot> + use<> {
        (0..self.class_count() as u32).map(ClassSlot)
    }

    /// The slot of an internal name, such as `a/b/C`.
    pub fn find_class(&self, internal_name: &[u8]) -> Option<ClassSlot> {
        self.by_name.find(self.hasher.hash_one(internal_name), |&slot| self.class_name(slot) == internal_name).copied()
    }

    /// The internal name of a slot.
    pub fn class_name(&self, slot: ClassSlot) -> &[u8] {
        self.winners.name(slot, &self.sources)
    }

    /// The copy of a class that is loaded.
    pub fn winner(&self, slot: ClassSlot) -> (usize, EntryId) {
        let file = self.winners.files[slot.index()];
        (file.source as usize, file.entry)
    }

    /// The later copies of a class, in search order.
    pub fn shadowed(&self, slot: ClassSlot) -> impl Iterator<Item = (usize, EntryId)> {
        let first = self.shadowed.partition_point(|&(other, _)| other < slot);
        let copies = self.shadowed[first..].iter().take_while(move |&&(other, _)| other == slot);
        copies.map(|(_, file)| (file.source as usize, file.entry))
    }

    /// The slots that have more than one copy, in order.
    pub fn duplicated(&self) -> impl Iterator<Item = ClassSlot> {
        self.shadowed.chunk_by(|a, b| a.0 == b.0).map(|copies| copies[0].0)
    }

    /// Every file of that name, in search order.
    pub fn resources(&self, name: &[u8]) -> impl Iterator<Item = (usize, EntryId)> {
        self.sources.iter().enumerate().filter_map(move |(index, source)| Some((index, source.find(name)?)))
    }
}

fn as_in_class_files(name: &[u8]) -> Cow<'_, [u8]> {
    if name.is_ascii() { name.into() } else { str::from_utf8(name).map_or(name.into(), tenon_classfile::encode) }
}

/// The internal name of the class that an entry is for, if it is for one.
pub(crate) fn class_name_of(entry_name: &[u8]) -> Option<&[u8]> {
    entry_name.strip_suffix(CLASS_SUFFIX).filter(|name| {
        !name.starts_with(b"META-INF/") && name.rsplit(|&byte| byte == b'/').next() != Some(b"module-info")
    })
}
