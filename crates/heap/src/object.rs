//! The layout of an object, and access to its header, fields and elements.
//!
//! Bytes 0 to 3 hold the class id and bytes 4 to 7 the [`status`] word. An array has its length at 8 and its elements
//! from 16. Every access is atomic, because Java programs may race.

use std::sync::atomic::Ordering::{self, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use crate::cards;

/// The offset of an instance's first field.
pub const HEADER_SIZE: usize = 8;
/// The offset of an array's first element.
pub const ARRAY_BASE: usize = 16;
/// The offset of an array's length.
pub const LENGTH: usize = 8;
/// Stands in the class word of an object that has been copied; the status word then says where to.
const FORWARDED: u32 = u32::MAX;

/// The bits of the header's second word.
pub mod status {
    /// Some thread owns the object's monitor.
    pub const LOCKED: u32 = 1;
    /// Some thread may be asleep, waiting to enter the monitor.
    pub const CONTENDED: u32 = 2;
    /// Some thread may be in the monitor's wait set.
    pub const WAITED_ON: u32 = 4;
    pub(crate) const AGE_ONE: u32 = 8;
    pub(crate) const AGE: u32 = 8 | 16;
    pub(crate) const HASH_SHIFT: u32 = 5;
}

/// The size in bytes of an array of `length` elements of `1 << shift` bytes.
#[inline(always)]
pub const fn array_size(length: u32, shift: u32) -> usize {
    (ARRAY_BASE + ((length as usize) << shift) + 7) & !7
}

/// A primitive value that a field or an element can hold.
pub trait Plain: Copy + 'static {
    /// Reads the value at `at`.
    ///
    /// # Safety
    /// `at` is valid and aligned for `Self`.
    unsafe fn load(at: *mut u8, order: Ordering) -> Self;
    /// Writes the value at `at`.
    ///
    /// # Safety
    /// `at` is valid and aligned for `Self`.
    unsafe fn store(self, at: *mut u8, order: Ordering);
}

macro_rules! plain {
    ($($type:ty: $atomic:ty, $bits:ty;)*) => {$(
        impl Plain for $type {
            #[inline(always)]
            unsafe fn load(at: *mut u8, order: Ordering) -> Self {
                // SAFETY: the caller vouches for the address.
                Self::from_ne_bytes(unsafe { <$atomic>::from_ptr(at.cast()) }.load(order).to_ne_bytes())
            }
            #[inline(always)]
            unsafe fn store(self, at: *mut u8, order: Ordering) {
                // SAFETY: the caller vouches for the address.
                unsafe { <$atomic>::from_ptr(at.cast()) }.store(<$bits>::from_ne_bytes(self.to_ne_bytes()), order)
            }
        }
    )*};
}
plain! {
    u8: AtomicU8, u8; i8: AtomicU8, u8; u16: AtomicU16, u16; i16: AtomicU16, u16;
    u32: AtomicU32, u32; i32: AtomicU32, u32; f32: AtomicU32, u32;
    u64: AtomicU64, u64; i64: AtomicU64, u64; f64: AtomicU64, u64;
}

/// A bare reference: an object's address divided by 8, or zero for null.
///
/// It is *current* until the next collection. Every `unsafe` method needs a current reference that is not null, and an
/// offset at which that object has a value of the type accessed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub struct Ref(pub u32);

#[allow(clippy::missing_safety_doc, reason = "the type states the one contract of all its methods")]
impl Ref {
    /// Java's `null`.
    pub const NULL: Ref = Ref(0);

    /// Whether this is `null`.
    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub(crate) fn at(address: usize) -> Ref {
        Ref((address >> 3) as u32)
    }

    /// The address of the object's first byte.
    #[inline(always)]
    pub fn address(self) -> usize {
        (self.0 as usize) << 3
    }

    /// The address of the byte at `offset`.
    #[inline(always)]
    pub fn pointer(self, offset: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address() + offset)
    }

    /// Reads a primitive field.
    #[inline(always)]
    pub unsafe fn get<T: Plain>(self, offset: usize) -> T {
        // SAFETY: the type's contract.
        unsafe { T::load(self.pointer(offset), Relaxed) }
    }

    /// Writes a primitive field.
    #[inline(always)]
    pub unsafe fn set<T: Plain>(self, offset: usize, value: T) {
        // SAFETY: the type's contract.
        unsafe { value.store(self.pointer(offset), Relaxed) }
    }

    /// A reference field. Whoever stores into it calls [`Ref::remember`] before the next collection.
    #[inline(always)]
    pub unsafe fn slot<'a>(self, offset: usize) -> &'a Slot {
        // SAFETY: the type's contract.
        unsafe { &*self.pointer(offset).cast() }
    }

    /// Reads a reference field.
    #[inline(always)]
    pub unsafe fn get_ref(self, offset: usize) -> Ref {
        // SAFETY: the type's contract.
        unsafe { self.slot(offset) }.get()
    }

    /// Writes a reference field, with the collector's barrier.
    #[inline(always)]
    pub unsafe fn set_ref(self, offset: usize, value: Ref) {
        // SAFETY: the type's contract.
        unsafe { self.slot(offset) }.set(value);
        self.remember(offset);
    }

    /// The write barrier: notes that the reference at `offset` was written.
    #[inline(always)]
    pub fn remember(self, offset: usize) {
        cards::dirty(self.address() + offset);
    }

    /// The write barrier for `bytes` bytes of references from `offset`.
    #[inline]
    pub fn remember_range(self, offset: usize, bytes: usize) {
        cards::dirty_range(self.address() + offset, bytes);
    }

    /// The id of the object's class.
    #[inline(always)]
    pub unsafe fn class(self) -> u32 {
        // SAFETY: every object has a header.
        unsafe { self.get(0) }
    }

    /// Turns zeroed memory into an instance of `class`.
    #[inline(always)]
    pub unsafe fn set_class(self, class: u32) {
        // SAFETY: every object has a header.
        unsafe { self.set(0, class) }
    }

    /// An array's length.
    #[inline(always)]
    pub unsafe fn length(self) -> u32 {
        // SAFETY: the type's contract.
        unsafe { self.get(LENGTH) }
    }

    /// Gives a new array its length.
    #[inline(always)]
    pub unsafe fn set_length(self, length: u32) {
        // SAFETY: the type's contract.
        unsafe { self.set(LENGTH, length) }
    }

    /// The word that holds the monitor's bits, the age and the identity hash.
    #[inline(always)]
    pub unsafe fn status<'a>(self) -> &'a AtomicU32 {
        // SAFETY: every object has a header.
        unsafe { AtomicU32::from_ptr(self.pointer(4).cast()) }
    }

    /// The identity hash, which is drawn from `random` when first asked for and then moves with the object.
    #[inline]
    pub unsafe fn identity_hash(self, random: impl FnOnce() -> u32) -> i32 {
        // SAFETY: the type's contract.
        let word = unsafe { self.status() };
        if word.load(Relaxed) >> status::HASH_SHIFT == 0 {
            let bits = (random() >> status::HASH_SHIFT).max(1) << status::HASH_SHIFT;
            // Failure means that another thread has chosen the hash.
            let _ = word.fetch_update(Relaxed, Relaxed, |old| (old >> status::HASH_SHIFT == 0).then_some(old | bits));
        }
        (word.load(Relaxed) >> status::HASH_SHIFT) as i32
    }

    #[inline(always)]
    pub(crate) unsafe fn forwardee(self) -> Option<Ref> {
        // SAFETY: every object has a header.
        unsafe { (self.class() == FORWARDED).then(|| self.get_ref(4)) }
    }

    #[inline(always)]
    pub(crate) unsafe fn forward_to(self, copy: Ref) {
        // SAFETY: every object has a header.
        unsafe { self.set(0, u64::from(copy.0) << 32 | u64::from(FORWARDED)) }
    }
}

/// A place that holds a reference, and that the collector updates when the object moves.
#[derive(Default, Debug)]
#[repr(transparent)]
pub struct Slot(pub AtomicU32);

impl Slot {
    /// A place that holds `value`.
    #[inline(always)]
    pub const fn new(value: Ref) -> Slot {
        Slot(AtomicU32::new(value.0))
    }

    /// The reference.
    #[inline(always)]
    pub fn get(&self) -> Ref {
        Ref(self.0.load(Relaxed))
    }

    /// Replaces the reference. The store releases, so whoever sees it sees the object's header too.
    #[inline(always)]
    pub fn set(&self, value: Ref) {
        self.0.store(value.0, Ordering::Release);
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}
