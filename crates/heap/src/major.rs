//! The major collection: marks all that is reachable, finds the dead owners, and slides the rest to the bottom.

use std::ops::Range;

use crate::heap::{State, ThreadRoots};
use crate::memory::Mapping;
use crate::references::{self, Discovered, Tracer};
use crate::roots::Roots;
use crate::shape::{Shapes, WHOLE};
use crate::{Kind, Owner, Ref, Slot, Strength, Visitor};

/// A bit for each 8 bytes of heap, set throughout every live object. Counting them gives an object's new address.
struct Marks<'a> {
    /// The reference that bit 0 stands for.
    base: u32,
    bits: &'a mut [u64],
    /// For each word of `bits`, where the first live byte under it moves to.
    destinations: &'a mut [u32],
}

impl Marks<'_> {
    #[inline(always)]
    fn position(&self, object: Ref) -> (usize, u32) {
        let index = object.0 - self.base;
        (index as usize / 64, index % 64)
    }

    #[inline(always)]
    fn is_marked(&self, object: Ref) -> bool {
        let (word, bit) = self.position(object);
        self.bits[word] >> bit & 1 != 0
    }

    #[inline(always)]
    fn mark(&mut self, object: Ref, size: usize) {
        let (mut word, mut bit) = self.position(object);
        let mut left = size / 8;
        while left > 0 {
            let count = left.min(64 - bit as usize);
            self.bits[word] |= u64::MAX >> (64 - count) << bit;
            (word, bit, left) = (word + 1, 0, left - count);
        }
    }

    fn words(&self, range: &Range<usize>) -> Range<usize> {
        let base = Ref(self.base).address();
        (range.start - base) / 512..(range.end - base).div_ceil(512)
    }

    fn plan(&mut self, ranges: &[Range<usize>]) {
        let mut next = self.base;
        for range in ranges {
            for word in self.words(range) {
                self.destinations[word] = next;
                next += self.bits[word].count_ones();
            }
        }
    }

    /// The first live object in `range`, which does not start inside one.
    #[inline(always)]
    fn first_live(&self, range: Range<usize>) -> Option<Ref> {
        let mut mask = u64::MAX << self.position(Ref::at(range.start)).1;
        self.words(&range).find_map(|word| {
            let bits = self.bits[word] & std::mem::replace(&mut mask, u64::MAX);
            (bits != 0).then(|| Ref(self.base + word as u32 * 64 + bits.trailing_zeros()))
        })
    }
}

impl Visitor for Marks<'_> {
    #[inline(always)]
    fn slot(&mut self, slot: &Slot) {
        if !slot.get().is_null() {
            let (word, bit) = self.position(slot.get());
            slot.set(Ref(self.destinations[word] + (self.bits[word] & !(u64::MAX << bit)).count_ones()));
        }
    }

    fn owner(&mut self, _: Owner) {}
}

struct Marker<'a> {
    marks: Marks<'a>,
    shapes: &'a Shapes,
    roots: &'a Roots,
    clear_soft: bool,
    live_owners: Vec<bool>,
    unscanned: Vec<Ref>,
    discovered: Vec<Discovered>,
}

impl Marker<'_> {
    fn drain(&mut self) {
        let shapes = self.shapes;
        while let Some(object) = self.unscanned.pop() {
            // SAFETY: `object` is reachable, and nothing has moved.
            unsafe {
                let shape = shapes.of(object);
                self.owner(shape.owner);
                match shape.kind {
                    Kind::Mirror { class } => {
                        shapes.represented(object, class).iter().for_each(|of| self.owner(of.owner))
                    }
                    Kind::Loader { owner } => self.owner(Owner(object.get(owner.into()))),
                    Kind::Reference(reachability, fields) => {
                        let referent = object.slot(fields.referent.into());
                        match Discovered::of(object, reachability, fields, self.clear_soft) {
                            Some(found) if !self.survives(referent.get()) => self.discovered.push(found),
                            _ => self.slot(referent),
                        }
                    }
                    _ => {}
                }
                shapes.each_strong(object, WHOLE, |field| self.slot(field));
            }
        }
    }
}

impl Visitor for Marker<'_> {
    #[inline(always)]
    fn slot(&mut self, slot: &Slot) {
        let object = slot.get();
        if !self.survives(object) {
            // SAFETY: `object` is reachable, and nothing has moved.
            self.marks.mark(object, unsafe { self.shapes.size(object) });
            self.unscanned.push(object);
        }
    }

    #[inline(always)]
    fn owner(&mut self, owner: Owner) {
        if !std::mem::replace(&mut self.live_owners[owner.0 as usize], true) {
            self.roots.owned[owner.0 as usize].iter().flatten().for_each(|root| self.slot(root.slot()));
        }
    }
}

impl Tracer for Marker<'_> {
    #[inline(always)]
    fn survives(&self, object: Ref) -> bool {
        object.is_null() || self.marks.is_marked(object)
    }

    fn keep(&mut self, field: &Slot) {
        self.slot(field);
        self.drain();
    }

    fn take_discovered(&mut self) -> Vec<Discovered> {
        std::mem::take(&mut self.discovered)
    }
}

/// Runs a major collection, which leaves the young generation empty, and returns the owners that died.
///
/// # Safety
/// No other thread touches the heap, and `threads` reports every reference that they hold.
pub(crate) unsafe fn collect(state: &mut State, clear_soft: bool, threads: ThreadRoots) -> Vec<Owner> {
    let State { spaces, shapes, roots, pending, .. } = state;
    let words = spaces.extent().len() / 512;
    let table = |size| Mapping::new(size).expect("the system has address space for the collector's tables");
    let (mut bits, mut destinations) = (table(words * 8), table(words * 4));
    let marks =
        Marks { base: Ref::at(spaces.old.start).0, bits: bits.as_slice(), destinations: destinations.as_slice() };
    let live_owners = vec![false; roots.owned.len()];
    let mut marker = Marker { marks, shapes, roots, clear_soft, live_owners, unscanned: vec![], discovered: vec![] };

    threads(&mut marker);
    marker.owner(Owner::PERMANENT);
    marker.slot(pending);
    roots.all().filter(|(_, strength)| *strength == Strength::Strong).for_each(|(root, _)| marker.slot(root.slot()));
    marker.drain();
    references::process(&mut marker, pending);

    let ranges = [spaces.old.range(), spaces.eden.range(), spaces.survivors.range()];
    marker.marks.plan(&ranges);
    threads(&mut marker.marks);
    marker.marks.slot(pending);
    for (root, _) in roots.all() {
        if marker.survives(root.get()) { marker.marks.slot(root.slot()) } else { root.slot().set(Ref::NULL) }
    }

    spaces.restart_old();
    for mut rest in ranges {
        while let Some(object) = marker.marks.first_live(rest.clone()) {
            // SAFETY: objects move down in address order, so `object` is still intact and its destination is free.
            unsafe {
                let size = shapes.size(object);
                shapes.each_reference(object, WHOLE, |field| marker.marks.slot(field));
                let destination = spaces.allocate_old(size);
                if destination != object {
                    destination.pointer(0).copy_from(object.pointer(0), size);
                }
                rest.start = object.address() + size;
            }
        }
    }

    let is_dead = |id: &usize| !marker.live_owners[*id] && roots.owned[*id].is_some();
    let dead: Vec<Owner> = (0..roots.owned.len()).filter(is_dead).map(|id| Owner(id as u32)).collect();
    dead.iter().for_each(|&owner| roots.remove_owner(owner));
    roots.retain_young(|_| false);
    dead
}
