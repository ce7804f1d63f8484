//! Virtual and interface calls: each class's tables, filled in as methods are first selected (JVMS 5.4.6).

use std::ptr::{NonNull, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use hashbrown::HashMap;
use parking_lot::Mutex;
use tenon_link::Fault;

use crate::{ClassRef, MethodRef, Result, RuntimeClass, RuntimeMethod, Thread};

/// How a call finds the method to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dispatch {
    /// It is the resolved method.
    Direct,
    /// By a slot of the virtual table.
    Virtual(u32),
    /// By a selector: a number that stands for a method and the interface through which it is named.
    Interface(u32),
}

#[derive(Default)]
pub(crate) struct Selected {
    /// 0 while the entry is free.
    pub selector: AtomicU32,
    pub method: AtomicPtr<RuntimeMethod>,
}

/// An open-addressed table that is never more than half full.
pub(crate) struct Selections {
    entries: Box<[Selected]>,
    /// For machine code: the address of the entries, and their number less one.
    pub first: usize,
    pub mask: usize,
    /// The table that this one replaced, which another thread may still be reading.
    _outgrown: Option<Box<Selections>>,
}

#[derive(Default)]
struct Writer {
    selections: Option<Box<Selections>>,
    count: usize,
    /// For an interface, the selector of each inherited method that has been named through it, by its address.
    selectors: HashMap<usize, u32>,
}

/// The tables of one class.
#[derive(Default)]
pub(crate) struct Tables {
    virtuals: OnceLock<Box<[AtomicPtr<RuntimeMethod>]>>,
    /// For machine code: the first of `virtuals`, or null.
    pub slots: AtomicPtr<AtomicPtr<RuntimeMethod>>,
    pub selections: AtomicPtr<Selections>,
    writer: Mutex<Writer>,
}

fn new_selector() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Selections {
    /// The entry of `selector`, or the free one where it belongs; and which of the two it is.
    #[inline(always)]
    fn probe(&self, selector: u32) -> (&Selected, bool) {
        let mut index = selector as usize;
        loop {
            // SAFETY: the length is a power of two.
            let entry = unsafe { self.entries.get_unchecked(index & (self.entries.len() - 1)) };
            match entry.selector.load(Acquire) {
                found if found == selector => return (entry, true),
                0 => return (entry, false),
                _ => index += 1,
            }
        }
    }

    fn insert(&self, selector: u32, method: *mut RuntimeMethod) {
        let (entry, _) = self.probe(selector);
        entry.method.store(method, Relaxed);
        entry.selector.store(selector, Release);
    }
}

impl Tables {
    #[inline(always)]
    pub fn by_slot(&self, slot: u32) -> Option<MethodRef> {
        // SAFETY: a verified call's slot is in its receiver's table. A class keeps its supertypes' methods alive.
        unsafe { NonNull::new(self.slots.load(Acquire))?.add(slot as usize).as_ref().load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub fn by_selector(&self, selector: u32) -> Option<MethodRef> {
        // SAFETY: no table is freed before its class, and a found entry has its method.
        unsafe {
            let (entry, found) = self.selections.load(Acquire).as_ref()?.probe(selector);
            found.then(|| &*entry.method.load(Relaxed))
        }
    }

    #[inline(always)]
    pub fn find(&self, dispatch: Dispatch, resolved: MethodRef) -> Option<MethodRef> {
        match dispatch {
            Dispatch::Direct => Some(resolved),
            Dispatch::Virtual(slot) => self.by_slot(slot),
            Dispatch::Interface(selector) => self.by_selector(selector),
        }
    }

    fn record(&self, selector: u32, method: *mut RuntimeMethod) {
        let writer = &mut *self.writer.lock();
        writer.count += 1;
        if writer.selections.as_ref().is_none_or(|table| table.entries.len() < 2 * writer.count) {
            let entries: Box<[_]> = (0..(4 * writer.count).next_power_of_two()).map(|_| Selected::default()).collect();
            let (first, mask) = (entries.as_ptr().expose_provenance(), entries.len() - 1);
            let grown = Box::new(Selections { entries, first, mask, _outgrown: writer.selections.take() });
            for entry in
                grown._outgrown.iter().flat_map(|old| &old.entries).filter(|entry| entry.selector.load(Relaxed) != 0)
            {
                grown.insert(entry.selector.load(Relaxed), entry.method.load(Relaxed));
            }
            self.selections.store(&raw mut **writer.selections.insert(grown), Release);
        }
        writer.selections.iter().for_each(|table| table.insert(selector, method));
    }
}

impl RuntimeMethod {
    /// How a call that names this method through its own class finds the method to run.
    pub(crate) fn dispatch(&self) -> Dispatch {
        *self.dispatch.get_or_init(|| {
            if self.is_final() {
                Dispatch::Direct
            } else {
                self.virtual_slot().map_or_else(|| Dispatch::Interface(new_selector()), Dispatch::Virtual)
            }
        })
    }

    /// The selector for `invokeinterface` through `named`. Only classes that implement `named` have an entry for it.
    pub(crate) fn selector_through(&self, named: &RuntimeClass) -> u32 {
        match self.dispatch() {
            Dispatch::Interface(selector) if self.holder == named => selector,
            _ => *named
                .tables
                .writer
                .lock()
                .selectors
                .entry(std::ptr::from_ref(self).addr())
                .or_insert_with(new_selector),
        }
    }
}

impl Thread {
    /// The method that a virtual or interface call of `resolved` runs on an instance of `receiver`.
    pub fn select(&mut self, receiver: ClassRef, resolved: MethodRef) -> Result<MethodRef> {
        self.select_by(resolved.dispatch(), receiver, resolved.holder, resolved)
    }

    /// Selects a method that was named through `named`, and enters it in the receiver's table.
    pub(crate) fn select_by(
        &mut self,
        dispatch: Dispatch,
        receiver: ClassRef,
        named: ClassRef,
        resolved: MethodRef,
    ) -> Result<MethodRef> {
        if let Some(method) = receiver.tables.find(dispatch, resolved) {
            return Ok(method);
        }
        if named.is_interface() && !receiver.is_subtype(named) {
            let fault = Fault::NotImplemented { receiver: (**receiver).clone(), interface: (**named).clone() };
            return Err(self.throw_link_error(&fault.into()));
        }
        let selected = receiver.select(resolved).into_method(receiver, resolved);
        let method = RuntimeMethod::of(&selected.map_err(|error| self.throw_link_error(&error))?);
        let pointer = std::ptr::from_ref(method).cast_mut();
        match dispatch {
            Dispatch::Direct => {}
            Dispatch::Interface(selector) => receiver.tables.record(selector, pointer),
            Dispatch::Virtual(slot) => {
                let empty = || receiver.virtual_table().slots().iter().map(|_| AtomicPtr::new(null_mut())).collect();
                let slots = receiver.tables.virtuals.get_or_init(empty);
                receiver.tables.slots.store(slots.as_ptr().cast_mut(), Release);
                slots[slot as usize].store(pointer, Release);
            }
        }
        Ok(method)
    }
}
