//! The division of the heap's addresses: the old generation, then eden, then two survivor spaces.

use std::io;
use std::ops::Range;

use crate::Ref;
use crate::cards::{self, CARD};
use crate::memory::{self, GRANULE, Mapping};

/// A range of addresses that is filled from the bottom.
pub(crate) struct Space {
    pub start: usize,
    pub top: usize,
}

impl Space {
    fn at(start: usize) -> Space {
        Space { start, top: start }
    }

    pub fn used(&self) -> usize {
        self.top - self.start
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.top
    }

    #[inline(always)]
    pub fn bump(&mut self, size: usize) -> Ref {
        self.top += size;
        Ref::at(self.top - size)
    }
}

/// All the spaces. The policy keeps their sum below the maximum, so none can overflow.
pub(crate) struct Spaces {
    mapping: Mapping,
    pub old: Space,
    /// Everything above both this and the old generation's top is zero.
    stale_end: usize,
    pub eden: Space,
    /// The survivor space in use.
    pub survivors: Space,
    /// The empty one.
    pub spare: Space,
    pub young: Range<usize>,
    /// For each card of the old generation, the object that covers its first byte.
    covering: Mapping,
}

impl Spaces {
    pub fn new(max: usize, max_eden: usize) -> io::Result<Spaces> {
        let [old, eden, survivor] = [max, max_eden, max_eden / 2].map(|size| size.next_multiple_of(GRANULE));
        // Compiled code may read a byte beyond the last object.
        let mapping = Mapping::low(old + eden + 2 * survivor + GRANULE)?;
        let young = mapping.start() + old;
        Ok(Spaces {
            old: Space::at(mapping.start()),
            stale_end: mapping.start(),
            eden: Space::at(young),
            survivors: Space::at(young + eden),
            spare: Space::at(young + eden + survivor),
            young: young..young + eden + 2 * survivor,
            covering: Mapping::new(old / CARD * 4)?,
            mapping,
        })
    }

    pub fn used(&self) -> usize {
        self.old.used() + self.eden.used() + self.survivors.used()
    }

    pub fn extent(&self) -> Range<usize> {
        self.mapping.start()..self.young.end
    }

    #[inline(always)]
    pub fn is_young(&self, object: Ref) -> bool {
        object.address() >= self.young.start
    }

    #[inline(always)]
    pub fn allocate_old(&mut self, size: usize) -> Ref {
        let offset = self.old.used();
        let object = self.old.bump(size);
        self.covering.as_slice::<u32>()[offset.div_ceil(CARD)..(offset + size).div_ceil(CARD)].fill(object.0);
        object
    }

    /// The part of an object of the old generation that may hold what a dead one left.
    pub fn stale_part(&self, object: Ref, size: usize) -> Range<usize> {
        object.address()..self.stale_end.clamp(object.address(), object.address() + size)
    }

    /// Empties the old generation, for a collection to fill again.
    pub fn restart_old(&mut self) {
        cards::take_dirty(self.old.range(), |_| {});
        self.stale_end = self.stale_end.max(std::mem::replace(&mut self.old.top, self.old.start));
    }

    /// Gives the system back the unused memory beyond the old generation's first `kept` bytes.
    pub fn trim_old(&mut self, kept: usize) {
        let end = self.old.top.max(self.old.start + kept);
        if end < self.stale_end {
            // SAFETY: nothing lives above the top.
            unsafe { memory::release(end..self.stale_end) };
            self.stale_end = end;
        }
    }

    pub fn object_covering(&mut self, card: usize) -> Ref {
        Ref(self.covering.as_slice::<u32>()[(card - self.old.start) / CARD])
    }
}

impl Drop for Spaces {
    fn drop(&mut self) {
        // The card table outlives the heap, and another heap may come to lie here.
        cards::take_dirty(self.extent(), |_| {});
    }
}
