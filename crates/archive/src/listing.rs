//! The files of one source, in order and by name, with no allocation per file.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::zip::RecordOffset;

const META_INF: &[u8] = b"META-INF/";
const VERSIONS: &[u8] = b"META-INF/versions/";
/// The JDK looks at no versioned folder below this one.
const FIRST_RELEASE: u16 = 8;

/// A file of one [`crate::Source`]. It means nothing to another source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(u32);

/// A file under `META-INF/versions/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VersionedEntry<'a> {
    /// The number of its folder.
    pub release: u16,
    /// Its name inside that folder.
    pub name: &'a [u8],
    /// The entry, for reading.
    pub id: EntryId,
}

/// A name, as a range of the listing's text, and where its bytes are.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    start: u32,
    len: u16,
    /// The length of `META-INF/versions/N/`, if the file stands in for another. Otherwise zero.
    version_prefix: u8,
    /// Another file has taken this one's name.
    hidden: bool,
    /// The file stands under a name that only versioned files have.
    only_versioned: bool,
    record: RecordOffset,
}

impl Item {
    pub(crate) fn new(name: Range<usize>, record: RecordOffset) -> Self {
        Self {
            start: name.start as u32,
            len: name.len() as u16,
            version_prefix: 0,
            hidden: false,
            only_versioned: false,
            record,
        }
    }

    fn real_name(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..][..self.len.into()]
    }

    fn name(self, text: &[u8]) -> &[u8] {
        &self.real_name(text)[self.version_prefix.into()..]
    }
}

pub(crate) struct Listing {
    text: Arc<Vec<u8>>,
    items: Vec<Item>,
    by_name: HashTable<EntryId>,
    hasher: RandomState,
    /// A hash of each file as it was first read; zero before that.
    fingerprints: OnceLock<Box<[AtomicU32]>>,
}

impl Listing {
    /// Indexes `items`. Of two with one name the later counts, as in `java.util.zip.ZipFile`.
    pub(crate) fn new(text: Arc<Vec<u8>>, items: Vec<Item>) -> Self {
        let by_name = HashTable::with_capacity(items.len());
        let mut listing = Self { text, items, by_name, hasher: RandomState::default(), fingerprints: OnceLock::new() };
        for index in 0..listing.items.len() {
            listing.claim_name(EntryId(index as u32));
        }
        listing
    }

    /// Lists files that have no archive.
    pub(crate) fn of_names<'a>(names: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut text = Vec::new();
        let items = names.into_iter().map(|name| {
            text.extend_from_slice(name);
            Item::new(text.len() - name.len()..text.len(), RecordOffset::default())
        });
        let items = items.collect();
        Self::new(Arc::new(text), items)
    }

    /// The same files, but only those whose names `keep` accepts.
    pub(crate) fn filtered(&self, keep: impl Fn(&[u8]) -> bool) -> Self {
        let items = self.items.iter().filter(|item| !item.hidden && keep(item.name(&self.text)));
        Self::new(Arc::clone(&self.text), items.copied().collect())
    }

    fn claim_name(&mut self, id: EntryId) {
        let Self { text, items, by_name, hasher, .. } = self;
        let name_of = |id: &EntryId| items[id.0 as usize].name(text);
        let name = name_of(&id);
        match by_name.entry(hasher.hash_one(name), |it| name_of(it) == name, |it| hasher.hash_one(name_of(it))) {
            Entry::Occupied(mut taken) => items[std::mem::replace(taken.get_mut(), id).0 as usize].hidden = true,
            Entry::Vacant(free) => drop(free.insert(id)),
        }
    }

    /// Lets the newest versioned file up to `release` stand under each base name, as in a multi-release jar.
    pub(crate) fn select_release(&mut self, release: u16) {
        if release <= FIRST_RELEASE {
            return;
        }
        let mut eligible: Vec<_> = (self.unselected_versions())
            .filter(|entry| (FIRST_RELEASE..=release).contains(&entry.release) && !entry.name.starts_with(META_INF))
            .map(|entry| (entry.release, entry.id, entry.name.len()))
            .collect();
        eligible.sort_unstable();
        for (_, id, name_len) in eligible {
            if let Ok(entry) = self.by_name.find_entry(self.hasher.hash_one(self.name(id)), |it| *it == id) {
                entry.remove();
            }
            let name = self.name(id);
            let only_versioned = self.find(&name[name.len() - name_len..]).is_none_or(|it| self.is_only_versioned(it));
            let item = &mut self.items[id.0 as usize];
            item.only_versioned = only_versioned;
            item.version_prefix = (usize::from(item.len) - name_len) as u8;
            self.claim_name(id);
        }
    }

    pub(crate) fn unselected_versions(&self) -> impl Iterator<Item = VersionedEntry<'_>> {
        self.ids().filter(|(_, item)| item.hidden == (item.version_prefix != 0)).filter_map(|(id, item)| {
            let rest = item.real_name(&self.text).strip_prefix(VERSIONS)?;
            let (digits, name) = rest.split_at(memchr::memchr(b'/', rest)?);
            let canonical = matches!(digits.first(), Some(b'1'..=b'9'));
            let release = str::from_utf8(digits).ok().filter(|_| canonical)?.parse().ok()?;
            Some(VersionedEntry { release, name: &name[1..], id })
        })
    }

    fn ids(&self) -> impl Iterator<Item = (EntryId, &Item)> {
        (0..).map(EntryId).zip(&self.items)
    }

    pub(crate) fn len(&self) -> usize {
        self.by_name.len()
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (EntryId, &[u8])> {
        self.ids().filter(|(_, item)| !item.hidden).map(|(id, item)| (id, item.name(&self.text)))
    }

    pub(crate) fn stored_names(&self) -> impl Iterator<Item = &[u8]> {
        self.items.iter().map(|item| item.real_name(&self.text))
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<EntryId> {
        self.by_name.find(self.hasher.hash_one(name), |&id| self.name(id) == name).copied()
    }

    pub(crate) fn name(&self, id: EntryId) -> &[u8] {
        self.items[id.0 as usize].name(&self.text)
    }

    pub(crate) fn real_name(&self, id: EntryId) -> &[u8] {
        self.items[id.0 as usize].real_name(&self.text)
    }

    pub(crate) fn is_only_versioned(&self, id: EntryId) -> bool {
        self.items[id.0 as usize].only_versioned
    }

    /// Whether a file has the contents that it first had. A class that lets go of its file keeps indexes into it.
    pub(crate) fn is_as_before(&self, id: EntryId, contents: &[u8]) -> bool {
        let fingerprints = self.fingerprints.get_or_init(|| self.items.iter().map(|_| AtomicU32::new(0)).collect());
        let now = self.hasher.hash_one(contents) as u32 | 1;
        let first = fingerprints[id.0 as usize].compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed);
        first.is_ok() || first == Err(now)
    }

    pub(crate) fn record(&self, id: EntryId) -> RecordOffset {
        self.items[id.0 as usize].record
    }
}
