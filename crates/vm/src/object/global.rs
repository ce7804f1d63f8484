//! References that outlive the scope, and the thread, that made them.

use crate::{Thread, vm};
use std::ptr::NonNull;
use tenon_heap::{Root, Slot, Strength};

use super::Handle;

/// A reference that any thread can keep for as long as it likes.
#[derive(Debug)]
pub struct Global(Root);

impl Global {
    /// Keeps `object` alive.
    pub fn new(object: Handle) -> Global {
        Global(vm().heap.add_root(object.raw(), Strength::Strong))
    }

    /// Follows `object` without keeping it alive.
    pub fn weak(object: Handle) -> Global {
        Global(vm().heap.add_root(object.raw(), Strength::Weak))
    }

    /// A local handle to the object; `None` once a weak one has been collected.
    pub fn get(&self, thread: &Thread) -> Option<Handle> {
        thread.handle(self.0.get())
    }

    /// A handle that lasts as long as this strong reference does.
    pub fn handle(&self) -> Handle {
        Handle::of_root(self.0)
    }

    /// Gives up ownership of the slot.
    pub fn into_raw(self) -> NonNull<Slot> {
        std::mem::ManuallyDrop::new(self).0.slot().into()
    }

    /// Takes a slot back.
    ///
    /// # Safety
    /// `slot` came from [`Global::into_raw`], and is taken back once.
    pub unsafe fn from_raw(slot: NonNull<Slot>) -> Global {
        // SAFETY: the caller's promise.
        Global(unsafe { Root::from_slot(slot) })
    }

    /// Whether it was made by [`Global::weak`].
    pub fn is_weak(&self) -> bool {
        vm().heap.strength(self.0) == Some(Strength::Weak)
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        vm().heap.remove_root(self.0);
    }
}
