//! The minor collection: copies the young objects that are reachable to a survivor space or the old generation.

use std::sync::atomic::Ordering::Relaxed;

use crate::cards::{self, CARD};
use crate::heap::{State, ThreadRoots};
use crate::references::{self, Discovered, Tracer};
use crate::shape::{Shapes, WHOLE};
use crate::spaces::Spaces;
use crate::{Kind, Owner, Ref, Slot, Strength, Visitor, status};

/// An object is promoted when it survives a collection at this age.
const TENURE: u32 = 2 * status::AGE_ONE;

struct Copier<'a> {
    spaces: &'a mut Spaces,
    shapes: &'a Shapes,
    /// Where the survivor space counts as full.
    spare_limit: usize,
    /// Copies whose fields have not been traced. Depth first keeps parents near their children.
    unscanned: Vec<Ref>,
    discovered: Vec<Discovered>,
}

/// Runs a minor collection that keeps at most `survivor_size` bytes young.
///
/// # Safety
/// No other thread touches the heap, and `threads` reports every reference that they hold.
pub(crate) unsafe fn collect(state: &mut State, survivor_size: usize, threads: ThreadRoots) {
    let State { spaces, shapes, roots, pending, .. } = state;
    let spare_limit = spaces.spare.start + survivor_size;
    let mut copier = Copier { spaces, shapes, spare_limit, unscanned: vec![], discovered: vec![] };
    copier.scan_cards();
    threads(&mut copier);
    copier.slot(pending);
    roots.young().filter(|(_, strength)| *strength != Strength::Weak).for_each(|(root, _)| copier.slot(root.slot()));
    copier.drain();
    references::process(&mut copier, pending);
    for (root, _) in roots.young().filter(|(_, strength)| *strength == Strength::Weak) {
        if copier.survives(root.get()) { copier.slot(root.slot()) } else { root.slot().set(Ref::NULL) }
    }
    roots.retain_young(|object| spaces.is_young(object));
    std::mem::swap(&mut spaces.survivors, &mut spaces.spare);
}

impl Copier<'_> {
    #[inline(always)]
    fn is_condemned(&self, object: Ref) -> bool {
        self.spaces.is_young(object) && !self.spaces.spare.range().contains(&object.address())
    }

    fn scan_cards(&mut self) {
        let (shapes, old) = (self.shapes, self.spaces.old.range());
        cards::take_dirty(old.clone(), |card| {
            let window = card..(card + CARD).min(old.end);
            let mut object = if window.is_empty() { return } else { self.spaces.object_covering(card) };
            while object.address() < window.end {
                // SAFETY: the old generation is a gapless row of objects, and `object` starts one.
                unsafe {
                    shapes.each_reference(object, window.clone(), |field| self.field(field));
                    object = Ref::at(object.address() + shapes.size(object));
                }
            }
        });
    }

    #[inline(always)]
    fn field(&mut self, field: &Slot) {
        if self.spaces.is_young(field.get()) {
            self.slot(field);
            if field.address() < self.spaces.young.start && self.spaces.is_young(field.get()) {
                cards::dirty(field.address());
            }
        }
    }

    #[inline(always)]
    fn copy(&mut self, object: Ref) -> Ref {
        // SAFETY: `object` is reachable and condemned, so it is intact or forwarded; the copy's space is unused.
        unsafe {
            if let Some(copy) = object.forwardee() {
                return copy;
            }
            let size = self.shapes.size(object);
            let word = object.status().load(Relaxed);
            let stays = word & status::AGE < TENURE && self.spaces.spare.top + size <= self.spare_limit;
            let copy = if stays { self.spaces.spare.bump(size) } else { self.spaces.allocate_old(size) };
            if size <= 64 {
                (0..size / 8).for_each(|word| copy.set(8 * word, object.get::<u64>(8 * word)));
            } else {
                copy.pointer(0).copy_from_nonoverlapping(object.pointer(0), size);
            }
            if stays {
                copy.status().store(word + status::AGE_ONE, Relaxed);
            }
            object.forward_to(copy);
            self.unscanned.push(copy);
            copy
        }
    }

    fn drain(&mut self) {
        let shapes = self.shapes;
        while let Some(object) = self.unscanned.pop() {
            // SAFETY: `object` is a complete copy.
            unsafe {
                if let Kind::Reference(reachability, fields) = shapes.of(object).kind {
                    let referent = object.slot(fields.referent.into());
                    match Discovered::of(object, reachability, fields, false) {
                        Some(found) if self.is_condemned(referent.get()) => self.discovered.push(found),
                        _ => self.field(referent),
                    }
                }
                shapes.each_strong(object, WHOLE, |field| self.field(field));
            }
        }
    }
}

impl Visitor for Copier<'_> {
    #[inline(always)]
    fn slot(&mut self, slot: &Slot) {
        if self.is_condemned(slot.get()) {
            slot.set(self.copy(slot.get()));
        }
    }

    fn owner(&mut self, _: Owner) {}
}

impl Tracer for Copier<'_> {
    fn survives(&self, object: Ref) -> bool {
        // SAFETY: a condemned object keeps its header until the collection ends.
        !self.is_condemned(object) || unsafe { object.forwardee() }.is_some()
    }

    fn keep(&mut self, field: &Slot) {
        self.field(field);
        self.drain();
    }

    fn take_discovered(&mut self) -> Vec<Discovered> {
        std::mem::take(&mut self.discovered)
    }
}
