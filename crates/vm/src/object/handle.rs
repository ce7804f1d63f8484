//! Handles: references that stay right when the collector moves their objects.

use std::cell::Cell;
use std::ptr::NonNull;

use tenon_classfile::descriptor::Kind;
use tenon_heap::{ARRAY_BASE, Mapping, Plain, Ref, Root, Slot, Strength};

use crate::{ClassRef, Result, RuntimeClass, Thread, Value, vm};

/// An object that is not null, named by the address of a slot that the collector updates, as JNI's `jobject` is.
///
/// A handle is used only while its scope lasts, and never inside [`Thread::blocking`]. An offset must be that of a
/// field or an element of the type accessed.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle(pub(crate) NonNull<Slot>);

impl PartialEq for Handle {
    /// Whether the two name the same object.
    fn eq(&self, other: &Handle) -> bool {
        self.raw() == other.raw()
    }
}

impl Handle {
    /// The handle with this slot, unless the pointer or the slot's reference is null.
    ///
    /// # Safety
    /// `slot` is null, or came from [`Handle::slot`] or [`Global::into_raw`] and is still valid.
    pub unsafe fn from_slot(slot: *const Slot) -> Option<Handle> {
        NonNull::new(slot.cast_mut()).map(Handle).filter(|handle| !handle.raw().is_null())
    }

    pub(crate) fn of_root(root: Root) -> Handle {
        Handle(root.slot().into())
    }

    /// The slot that holds the reference.
    #[inline(always)]
    pub fn slot<'a>(self) -> &'a Slot {
        // SAFETY: the type's contract.
        unsafe { self.0.as_ref() }
    }

    /// The bare reference, which is good until the next collection.
    #[inline(always)]
    pub fn raw(self) -> Ref {
        self.slot().get()
    }

    /// The bare reference of an object that may be null.
    #[inline(always)]
    pub fn raw_or_null(object: Option<Handle>) -> Ref {
        object.map_or(Ref::NULL, Handle::raw)
    }

    /// The object's class.
    #[inline]
    pub fn class(self) -> ClassRef {
        // SAFETY: the type's contract.
        unsafe { RuntimeClass::of_object(self.raw()) }
    }

    /// Whether the object is an instance of `class`.
    pub fn is_instance_of(self, class: ClassRef) -> bool {
        self.class().is_subtype(class)
    }

    /// Reads a primitive field.
    #[inline(always)]
    pub fn get<T: Plain>(self, offset: usize) -> T {
        // SAFETY: the type's contract.
        unsafe { self.raw().get(offset) }
    }

    /// Writes a primitive field.
    #[inline(always)]
    pub fn set<T: Plain>(self, offset: usize, value: T) {
        // SAFETY: the type's contract.
        unsafe { self.raw().set(offset, value) }
    }

    /// Reads a reference field.
    #[inline]
    pub fn get_object(self, thread: &Thread, offset: usize) -> Option<Handle> {
        // SAFETY: the type's contract.
        thread.handle(unsafe { self.raw().get_ref(offset) })
    }

    /// Writes a reference field.
    #[inline]
    pub fn set_object(self, offset: usize, value: Option<Handle>) {
        // SAFETY: the type's contract.
        unsafe { self.raw().set_ref(offset, Handle::raw_or_null(value)) }
    }

    /// Reads a field or an element whose descriptor starts with `letter`.
    pub fn get_value(self, thread: &Thread, offset: usize, letter: u8) -> Value {
        match letter {
            b'Z' | b'B' => self.get::<i8>(offset).into(),
            b'C' => self.get::<u16>(offset).into(),
            b'S' => self.get::<i16>(offset).into(),
            b'I' | b'F' => Value::primitive(Kind::of(letter), self.get::<u32>(offset).into()),
            b'J' | b'D' => Value::primitive(Kind::of(letter), self.get(offset)),
            _ => self.get_object(thread, offset).into(),
        }
    }

    /// Writes a field or an element whose descriptor starts with `letter`.
    pub fn set_value(self, offset: usize, letter: u8, value: Value) {
        let bits = value.bits();
        match letter {
            b'Z' => self.set(offset, bits as u8 & 1),
            b'B' => self.set(offset, bits as u8),
            b'C' | b'S' => self.set(offset, bits as u16),
            b'I' | b'F' => self.set(offset, bits as u32),
            b'J' | b'D' => self.set(offset, bits),
            _ => self.set_object(offset, value.object()),
        }
    }

    /// Reads the instance field with this name. It searches, so hot code keeps the offset instead.
    pub fn field(self, thread: &Thread, name: &str) -> Value {
        let field = self.class().named_field(name);
        self.get_value(thread, RuntimeClass::offset_of(&field), field.descriptor()[0])
    }

    /// Writes the instance field with this name.
    pub fn set_field(self, name: &str, value: impl Into<Value>) {
        let field = self.class().named_field(name);
        self.set_value(RuntimeClass::offset_of(&field), field.descriptor()[0], value.into());
    }

    /// The length of an array.
    #[inline]
    pub fn length(self) -> usize {
        debug_assert!(self.class().is_array());
        // SAFETY: the type's contract.
        unsafe { self.raw().length() as usize }
    }

    /// An element of an array of references. Panics if there is none.
    pub fn element(self, thread: &Thread, index: usize) -> Option<Handle> {
        assert!(index < self.length());
        self.get_object(thread, ARRAY_BASE + 4 * index)
    }

    /// Replaces an element of an array of references, without checking the value's type. Panics if there is none.
    pub fn set_element(self, index: usize, value: Option<Handle>) {
        assert!(index < self.length());
        self.set_object(ARRAY_BASE + 4 * index, value);
    }

    fn element_pointer<T: Plain>(self) -> *mut [T] {
        assert_eq!(self.class().element_size(), Some(size_of::<T>()), "the array has elements of another size");
        std::ptr::slice_from_raw_parts_mut(self.raw().pointer(ARRAY_BASE).cast(), self.length())
    }

    /// The elements of an array of primitives. Borrowing the thread keeps the array from moving.
    pub fn elements<T: Plain>(self, _: &Thread) -> &[T] {
        // SAFETY: no collection happens while the thread is borrowed.
        unsafe { &*self.element_pointer() }
    }

    /// The elements of an array of primitives, to be written.
    pub fn elements_mut<T: Plain>(self, _: &mut Thread) -> &mut [T] {
        // SAFETY: no collection happens, and no other slice is made, while the thread is borrowed.
        unsafe { &mut *self.element_pointer() }
    }
}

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

    /// Whether a slot belongs to one of this thread's local handles or frames, rather than to a [`Global`].
    pub fn is_local(&self, slot: *const Slot) -> bool {
        self.locals.slots().as_ptr_range().contains(&slot) || self.stack.contains(slot.addr())
    }

    /// The object's identity hash.
    #[inline]
    pub fn identity_hash(&self, object: Handle) -> i32 {
        // SAFETY: a handle's reference is current and not null.
        unsafe { object.raw().identity_hash(|| self.random()) }
    }
}
