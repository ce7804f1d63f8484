//! References held outside the heap: global handles, and those that a class loader's metadata owns.

use std::ptr::NonNull;

use crate::{Ref, Slot};

/// A unit of unloading: a class loader with its classes, or one hidden class.
///
/// It lives while an instance of one of its classes, one of their `Class` objects, or the loader is reachable.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Owner(pub u32);

impl Owner {
    /// The owner that never dies.
    pub const PERMANENT: Owner = Owner(0);
}

/// How a [`Root`] holds its object.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Strength {
    /// Strongly, until the root is removed.
    Strong,
    /// Not at all: the root becomes null when the object dies, and stays until it is removed.
    Weak,
    /// Strongly while the owner lives. The root is removed with the owner.
    Owned(Owner),
}

/// What the collector hands to the code that enumerates the threads' roots.
pub trait Visitor {
    /// Reports a place that holds a reference or null. Each place is reported once.
    fn slot(&mut self, slot: &Slot);
    /// Reports that code of this owner is running.
    fn owner(&mut self, owner: Owner);
}

#[repr(C)]
struct Entry {
    slot: Slot,
    /// `None` while the entry is free.
    strength: Option<Strength>,
    listed_young: bool,
}

/// A reference at a fixed address outside the heap. It must not be used after its removal.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Root(NonNull<Entry>);

// SAFETY: the slot is atomic, and the rest of the entry is touched only under the heap's lock.
unsafe impl Send for Root {}
// SAFETY: as above.
unsafe impl Sync for Root {}

impl Root {
    /// The place that holds the reference.
    #[inline(always)]
    pub fn slot<'a>(self) -> &'a Slot {
        // SAFETY: entries are never deallocated.
        unsafe { &(*self.0.as_ptr()).slot }
    }

    /// The reference.
    #[inline(always)]
    pub fn get(self) -> Ref {
        self.slot().get()
    }

    /// The root whose [`Root::slot`] is at this address.
    ///
    /// # Safety
    /// `slot` came from [`Root::slot`].
    pub unsafe fn from_slot(slot: NonNull<Slot>) -> Root {
        Root(slot.cast())
    }
}

const CHUNK: usize = 256;

/// The table of all roots.
pub(crate) struct Roots {
    chunks: Vec<Root>,
    free: Vec<Root>,
    /// The roots that may point into the young generation.
    young: Vec<Root>,
    /// The roots of each live owner.
    pub owned: Vec<Option<Vec<Root>>>,
    free_owners: Vec<Owner>,
}

impl Roots {
    pub fn new() -> Roots {
        Roots { chunks: vec![], free: vec![], young: vec![], owned: vec![Some(vec![])], free_owners: vec![] }
    }

    pub fn add(&mut self, object: Ref, strength: Strength, young: bool) -> Root {
        if self.free.is_empty() {
            let chunk = (0..CHUNK).map(|_| Entry { slot: Slot::default(), strength: None, listed_young: false });
            let first = Root(NonNull::from(chunk.collect::<Vec<_>>().leak()).cast());
            self.chunks.push(first);
            self.free.extend(entries(first).rev());
        }
        let root = self.free.pop().expect("a chunk was just added");
        root.slot().set(object);
        self.set_strength(root, Some(strength));
        if young && !self.list_young(root, true) {
            self.young.push(root);
        }
        if let Strength::Owned(owner) = strength {
            self.owned[owner.0 as usize].as_mut().expect("the owner is alive").push(root);
        }
        root
    }

    pub fn remove(&mut self, root: Root) {
        if self.strength(root).is_some() {
            root.slot().set(Ref::NULL);
            self.set_strength(root, None);
            self.free.push(root);
        }
    }

    pub fn strength(&self, root: Root) -> Option<Strength> {
        // SAFETY: entries are never deallocated, and `self` is the lock's guard.
        unsafe { (*root.0.as_ptr()).strength }
    }

    fn set_strength(&mut self, root: Root, strength: Option<Strength>) {
        // SAFETY: as in `strength`.
        unsafe { (*root.0.as_ptr()).strength = strength }
    }

    fn list_young(&mut self, root: Root, listed: bool) -> bool {
        // SAFETY: as in `strength`.
        unsafe { std::mem::replace(&mut (*root.0.as_ptr()).listed_young, listed) }
    }

    pub fn new_owner(&mut self) -> Owner {
        let owner = self.free_owners.pop().unwrap_or_else(|| {
            self.owned.push(None);
            Owner(self.owned.len() as u32 - 1)
        });
        self.owned[owner.0 as usize] = Some(vec![]);
        owner
    }

    pub fn remove_owner(&mut self, owner: Owner) {
        for root in self.owned[owner.0 as usize].take().into_iter().flatten() {
            self.remove(root);
        }
        self.free_owners.push(owner);
    }

    pub fn all(&self) -> impl Iterator<Item = (Root, Strength)> {
        self.with_strength(self.chunks.iter().flat_map(|&first| entries(first)))
    }

    pub fn young(&self) -> impl Iterator<Item = (Root, Strength)> {
        self.with_strength(self.young.iter().copied())
    }

    fn with_strength(&self, roots: impl Iterator<Item = Root>) -> impl Iterator<Item = (Root, Strength)> {
        roots.filter_map(|root| Some((root, self.strength(root)?)))
    }

    pub fn retain_young(&mut self, is_young: impl Fn(Ref) -> bool) {
        let mut young = std::mem::take(&mut self.young);
        young.retain(|&root| {
            let keep = is_young(root.get());
            self.list_young(root, keep);
            keep
        });
        self.young = young;
    }
}

fn entries(first: Root) -> impl DoubleEndedIterator<Item = Root> {
    // SAFETY: a chunk has CHUNK entries.
    (0..CHUNK).map(move |index| Root(unsafe { first.0.add(index) }))
}
