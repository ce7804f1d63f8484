//! Handles: references that stay right when the collector moves their objects.

use std::ptr::NonNull;

use tenon_classfile::descriptor::Kind;
use tenon_heap::{ARRAY_BASE, Plain, Ref, Root, Slot};

use crate::interpreter::Access;
use crate::{ClassRef, RuntimeClass, Thread, Value};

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
    /// `slot` is null, or came from [`Handle::slot`] or [`Global::into_raw`](crate::Global::into_raw) and is still valid.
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
        match Kind::of(letter) {
            Kind::Reference => self.get_object(thread, offset).into(),
            // SAFETY: the type's contract.
            kind => Value::primitive(kind, unsafe { Access::new(letter, false).load(self.raw(), offset) }),
        }
    }

    /// Writes a field or an element whose descriptor starts with `letter`.
    pub fn set_value(self, offset: usize, letter: u8, value: Value) {
        // SAFETY: the type's contract.
        unsafe { Access::new(letter, false).store(self.raw(), offset, value.bits()) }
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

impl Thread {
    /// The object's identity hash.
    #[inline]
    pub fn identity_hash(&self, object: Handle) -> i32 {
        // SAFETY: a handle's reference is current and not null.
        unsafe { object.raw().identity_hash(|| self.random()) }
    }
}
