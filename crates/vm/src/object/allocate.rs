//! Makes instances, arrays and clones, and collects garbage when there is no room for them.

use tenon_heap::{ARRAY_BASE, Goal, HEADER_SIZE, Plain, Ref, array_size};

use crate::interpreter::Registers;
use crate::{ClassRef, Handle, Result, RuntimeClass, Thread, Type, vm};

/// The longest array that HotSpot makes.
const MAX_LENGTH: usize = i32::MAX as usize - 2;

impl Thread {
    /// Takes zeroed memory and gives it a class. The caller completes the header before the next collection.
    pub(crate) fn allocate_bytes(&mut self, class: ClassRef, size: usize) -> Result<Handle> {
        class.describe();
        loop {
            if let Some(object) = vm().heap.allocate(&mut self.buffer, size) {
                // SAFETY: the memory was just allocated.
                unsafe { object.set_class(class.number) };
                return Ok(self.handle(object).expect("no object is at address 0"));
            }
            if !self.collect(Goal::Allocate(size)) {
                return Err(self.throw_out_of_memory("Java heap space"));
            }
        }
    }

    /// Makes a zeroed instance, without initializing the class or checking that it can have instances.
    pub fn allocate(&mut self, class: ClassRef) -> Result<Handle> {
        self.allocate_bytes(class, class.layout().instance_size() as usize)
    }

    /// Does what `new` does: checks and initializes the class, and makes a zeroed instance.
    pub fn new_instance(&mut self, class: ClassRef) -> Result<Handle> {
        class.check_instantiable().map_err(|error| self.throw_link_error(&error))?;
        self.initialize(class)?;
        self.allocate(class)
    }

    pub(crate) fn register_finalizer(&mut self, object: Handle) -> Result {
        self.call_static("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", &[object.into()]).map(drop)
    }

    /// Makes a zeroed array of the array class `class`.
    pub fn new_array(&mut self, class: ClassRef, length: usize) -> Result<Handle> {
        if length > MAX_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        assert!(class.is_array());
        let array = self.allocate_bytes(class, class.size_with(length as u32))?;
        // SAFETY: the array was just allocated with room for this length.
        unsafe { array.raw().set_length(length as u32) };
        Ok(array)
    }

    /// A length that Java code gave, or a `NegativeArraySizeException`.
    pub fn array_length(&mut self, length: i32) -> Result<usize> {
        usize::try_from(length).map_err(|_| self.throw_new("java/lang/NegativeArraySizeException", length.to_string()))
    }

    /// Makes an array of arrays, as `multianewarray` does.
    pub fn new_multi_array(&mut self, class: ClassRef, lengths: &[i32]) -> Result<Handle> {
        lengths.iter().try_for_each(|&length| self.array_length(length).map(drop))?;
        let array = self.new_array(class, lengths[0] as usize)?;
        if let (Some(component), [_, _, ..]) = (class.component_class, lengths) {
            for index in 0..array.length() {
                self.scope(|t| {
                    t.new_multi_array(component, &lengths[1..]).map(|row| array.set_element(index, Some(row)))
                })?;
            }
        }
        Ok(array)
    }

    /// Makes an array of the primitive type with the descriptor `letter`.
    pub fn new_primitive_array<T: Plain>(&mut self, letter: u8, elements: &[T]) -> Result<Handle> {
        let class = self.array_class(Type::Primitive(letter))?;
        let array = self.new_array(class, elements.len())?;
        array.elements_mut(self).copy_from_slice(elements);
        Ok(array)
    }

    /// Makes an array of `component`, with an element for each item. `make` runs in a handle scope of its own.
    pub fn new_object_array<T>(
        &mut self,
        component: ClassRef,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Thread, T) -> Result<Option<Handle>>,
    ) -> Result<Handle> {
        let (class, items) = (self.array_class(component.into())?, items.into_iter());
        let array = self.new_array(class, items.len())?;
        for (index, item) in items.enumerate() {
            self.scope(|t| make(t, item).map(|element| array.set_element(index, element)))?;
        }
        Ok(array)
    }

    /// Makes an array of `component` that holds these objects.
    pub fn array_of(&mut self, component: ClassRef, objects: &[Handle]) -> Result<Handle> {
        self.new_object_array(component, objects, |_, &object| Ok(Some(object)))
    }

    /// `Object.clone`.
    pub fn clone_object(&mut self, object: Handle) -> Result<Handle> {
        let class = object.class();
        if !class.is_cloneable() {
            return Err(self.throw_new("java/lang/CloneNotSupportedException", class.binary_name()));
        }
        let copy = if class.is_array() { self.new_array(class, object.length()) } else { self.allocate(class) }?;
        // SAFETY: the copy is new, and has the object's class and length.
        unsafe { copy_contents(object.raw(), copy.raw()) };
        if class.has_finalizer {
            self.register_finalizer(copy)?;
        }
        Ok(copy)
    }
}

/// The same for the interpreter's loop, intrinsics and compiled code. Each gives `None` rather than collect or throw.
impl Thread {
    /// Makes a zeroed instance or, of an array class, an array. A negative length is taken for one that is too large.
    #[inline]
    pub(crate) fn try_allocate(&mut self, class: &RuntimeClass, length: u32) -> Option<Ref> {
        class.describe();
        let object = self.try_allocate_bytes(class.size_with(length))?;
        // SAFETY: the memory was just allocated, with room for this length.
        unsafe {
            object.set_class(class.number);
            class.element_shift.inspect(|_| object.set_length(length));
        }
        Some(object)
    }

    /// Takes zeroed memory, but never enough for an array that is refused for its length.
    #[inline]
    pub(crate) fn try_allocate_bytes(&mut self, size: usize) -> Option<Ref> {
        self.buffer
            .allocate(size)
            .or_else(|| (size <= MAX_LENGTH).then(|| vm().heap.allocate(&mut self.buffer, size))?)
    }

    /// Makes an array of arrays, whose lengths are in the first `count` registers.
    #[inline(never)]
    pub(crate) fn try_new_multi_array(
        &mut self,
        class: &RuntimeClass,
        lengths: Registers,
        count: usize,
    ) -> Option<Ref> {
        (1..count).all(|index| lengths.get::<i32>(index) >= 0).then_some(())?;
        let array = self.try_allocate(class, lengths.get(0))?;
        if let Some(component) = class.component_class.filter(|_| count > 1) {
            for index in 0..lengths.get::<u32>(0) as usize {
                let row = self.try_new_multi_array(component, lengths.from(1), count - 1)?;
                // SAFETY: the array has this element, and nothing has moved.
                unsafe { array.set_ref(ARRAY_BASE + 4 * index, row) };
            }
        }
        Some(array)
    }

    /// `Object.clone`.
    ///
    /// # Safety
    /// `object` is current and not null.
    pub(crate) unsafe fn try_clone(&mut self, object: Ref) -> Option<Ref> {
        // SAFETY: the caller's promise. The copy is new, and has the object's class and length.
        unsafe {
            let class = Some(RuntimeClass::of_object(object)).filter(|it| it.is_cloneable() && !it.has_finalizer)?;
            let copy = self.try_allocate(class, class.element_shift.map_or(0, |_| object.length()))?;
            copy_contents(object, copy);
            Some(copy)
        }
    }
}

/// Copies the fields or the elements of one object to another.
///
/// # Safety
/// The two are current and distinct, and have one class and one length.
unsafe fn copy_contents(from: Ref, to: Ref) {
    // SAFETY: the caller's promise.
    unsafe {
        let class = RuntimeClass::of_object(from);
        let (start, length) =
            if class.element_shift.is_some() { (ARRAY_BASE, from.length()) } else { (HEADER_SIZE, 0) };
        let bytes = class.size_with(length) - start;
        to.pointer(start).copy_from_nonoverlapping(from.pointer(start), bytes);
        to.remember_range(start, bytes);
    }
}

impl RuntimeClass {
    /// The bytes of an instance or, of an array class, of an array with this length.
    #[inline]
    fn size_with(&self, length: u32) -> usize {
        self.element_shift
            .map_or_else(|| self.layout().instance_size() as usize, |shift| array_size(length, shift.into()))
    }

    #[inline]
    fn is_cloneable(&self) -> bool {
        self.element_shift.is_some()
            || self.is_subtype(vm().known().cloneable) && !self.is_subtype(vm().known().reference)
    }
}

impl Handle {
    /// The bytes that the object takes, apart from the static fields in a `Class` object.
    pub fn size(self) -> usize {
        self.class().size_with(if self.class().is_array() { self.length() as u32 } else { 0 })
    }
}
