//! What carrying an object from one run to the next needs of its header.

use std::sync::atomic::Ordering::Relaxed;

use crate::{Ref, status};

impl Ref {
    /// The identity hash, or 0 if none has been drawn.
    ///
    /// # Safety
    /// The reference is current and not null.
    pub unsafe fn drawn_hash(self) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.status() }.load(Relaxed) >> status::HASH_SHIFT
    }

    /// Gives the object the identity hash that it had in another run, and tells whether it now has that one.
    ///
    /// # Safety
    /// The reference is current and not null.
    pub unsafe fn claim_hash(self, hash: u32) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.identity_hash(|| hash << status::HASH_SHIFT) as u32 == hash }
    }
}
