//! The division of the heap's addresses: the old generation, then eden, then two survivor spaces.

use std::io;
use std::ops::Range;

use crate::Ref;
use crate::cards::{self, CARD};
use crate::memory::{GRANULE, Mapping};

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
    /// Everything above its top is zero.
    pub old: Space,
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
