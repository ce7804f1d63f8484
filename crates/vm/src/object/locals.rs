//! A thread's local handles, and their scopes.

use crate::{Result, Thread};
use std::cell::Cell;
use tenon_heap::{Mapping, Ref, Slot};

use super::Handle;

const MAX_LOCALS: usize = 4 << 20;

/// A thread's local handles: a stack of slots at fixed addresses.
pub(crate) struct Locals {
    slots: Mapping,
    count: Cell<usize>,
}

impl Locals {
    pub fn new() -> std::io::Result<Locals> {
        Ok(Locals { slots: Mapping::new(MAX_LOCALS * size_of::<Slot>())?, count: Cell::new(0) })
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        // SAFETY: the count is within the mapping.
        unsafe { std::slice::from_raw_parts(self.slots.pointer(), self.count.get()) }
    }
}

impl Thread {
    /// Makes a local handle for a bare reference that was read since the last collection.
    #[inline]
    pub fn handle(&self, object: Ref) -> Option<Handle> {
        (!object.is_null()).then(|| {
            let count = self.locals.count.get();
            assert!(count < MAX_LOCALS, "a thread holds more than {MAX_LOCALS} local references");
            self.locals.count.set(count + 1);
            let slot = &self.locals.slots()[count];
            slot.set(object);
            Handle(slot.into())
        })
    }

    /// Makes another local handle to an object.
    pub fn local(&self, object: Handle) -> Handle {
        self.handle(object.raw()).expect("a handle is not null")
    }

    /// Runs `body`, then frees the local handles that it made.
    #[inline]
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let mark = self.handle_mark();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    /// Like [`Thread::scope`], but the object that `body` returns stays usable.
    pub fn escape(&mut self, body: impl FnOnce(&mut Thread) -> Result<Handle>) -> Result<Handle> {
        let object = self.scope(|t| body(t).map(Handle::raw))?;
        Ok(self.handle(object).expect("a handle is not null"))
    }

    /// The number of local handles, to be given to [`Thread::release_handles`].
    #[inline(always)]
    pub fn handle_mark(&self) -> usize {
        self.locals.count.get()
    }

    /// Frees the local handles made since `mark`.
    #[inline(always)]
    pub fn release_handles(&mut self, mark: usize) {
        self.locals.count.set(mark.min(self.locals.count.get()));
    }

    /// Lets go of one local handle, as JNI's `DeleteLocalRef` does. Its slot is used again once those above it are free.
    pub fn delete_local(&mut self, slot: *const Slot) {
        let slots = self.locals.slots();
        if let Some(slot) = slots.get(slot.addr().wrapping_sub(slots.as_ptr().addr()) / size_of::<Slot>()) {
            slot.set(Ref::NULL);
            self.locals.count.set(slots.iter().rposition(|slot| !slot.get().is_null()).map_or(0, |last| last + 1));
        }
    }

    /// Whether a slot belongs to one of this thread's local handles or frames, rather than to a
    /// [`Global`](crate::Global).
    pub fn is_local(&self, slot: *const Slot) -> bool {
        self.locals.slots().as_ptr_range().contains(&slot) || self.stack.contains(slot.addr())
    }
}
