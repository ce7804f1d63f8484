//! The card table, which remembers where old objects may point to young ones.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use crate::memory::ADDRESS_LIMIT;

/// The logarithm of the bytes that one card stands for.
pub const SHIFT: usize = 9;
/// The bytes of heap that one card stands for.
pub(crate) const CARD: usize = 1 << SHIFT;
const COUNT: usize = ADDRESS_LIMIT >> SHIFT;

/// One byte for each card of the address space that references can name, so the barrier needs no base and no test.
static TABLE: [AtomicU64; COUNT / 8] = [const { AtomicU64::new(0) }; COUNT / 8];

/// The table's address. Code that stores a reference stores 1 there, at the field's address shifted by [`SHIFT`].
pub fn table() -> usize {
    TABLE.as_ptr().expose_provenance()
}

#[inline(always)]
fn card(address: usize) -> &'static AtomicU8 {
    // SAFETY: the index is within the table. Whole words are accessed only while the world is stopped.
    unsafe { &*TABLE.as_ptr().cast::<AtomicU8>().add((address >> SHIFT) % COUNT) }
}

#[inline(always)]
pub(crate) fn dirty(address: usize) {
    // Testing first keeps threads that write near each other from fighting over the table's cache line.
    let card = card(address);
    if card.load(Relaxed) == 0 {
        card.store(1, Relaxed);
    }
}

#[inline]
pub(crate) fn dirty_range(start: usize, bytes: usize) {
    (start & !(CARD - 1)..start + bytes).step_by(CARD).for_each(dirty);
}

/// Cleans each dirty card of `range`, which starts on a multiple of 8 cards, and passes on the card's first address.
pub(crate) fn take_dirty(range: Range<usize>, mut each: impl FnMut(usize)) {
    for group in range.step_by(8 * CARD) {
        let word = &TABLE[group / (8 * CARD)];
        let cards = word.load(Relaxed);
        if cards != 0 {
            word.store(0, Relaxed);
            (0..8).filter(|i| cards >> (8 * i) & 1 != 0).for_each(|i| each(group + i * CARD));
        }
    }
}
