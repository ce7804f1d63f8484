//! Makes instances, arrays and clones, and collects garbage when there is no room for them.

use tenon_heap::{ARRAY_BASE, Goal, HEADER_SIZE, Plain, Ref, array_size};

use crate::{ClassRef, Handle, Result, Thread, Type, vm};

/// The longest array that HotSpot makes.
const MAX_LENGTH: usize = i32::MAX as usize - 2;

/// The class that boxes the primitive type with the descriptor `letter`.
pub(crate) fn box_name(letter: u8) -> &'static str {
    match letter {
        b'Z' => "java/lang/Boolean",
        b'B' => "java/lang/Byte",
        b'C' => "java/lang/Character",
        b'S' => "java/lang/Short",
        b'I' => "java/lang/Integer",
        b'J' => "java/lang/Long",
        b'F' => "java/lang/Float",
        _ => "java/lang/Double",
    }
}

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
        let object = self.allocate(class)?;
        self.register_finalizer(object)
    }

    fn register_finalizer(&mut self, object: Handle) -> Result<Handle> {
        if object.class().has_finalizer {
            self.call_static("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", &[object.into()])?;
        }
        Ok(object)
    }

    /// Makes a zeroed array of the array class `class`.
    pub fn new_array(&mut self, class: ClassRef, length: usize) -> Result<Handle> {
        if length > MAX_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        let shift = class.element_shift.expect("it is an array class");
        let array = self.allocate_bytes(class, array_size(length as u32, shift.into()))?;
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

    /// Makes a new box for a value of the primitive type with the descriptor `letter`.
    pub fn boxed(&mut self, letter: u8, value: crate::Value) -> Result<Handle> {
        let class = self.system_class(box_name(letter))?;
        self.new_instance(class).inspect(|boxed| boxed.set_field("value", value))
    }

    /// Makes a shallow copy, as `Object.clone` does once it has checked for `Cloneable`.
    pub fn clone_object(&mut self, object: Handle) -> Result<Handle> {
        let class = object.class();
        let (copy, start) = match class.is_array() {
            true => (self.new_array(class, object.length())?, ARRAY_BASE),
            false => (self.allocate(class)?, HEADER_SIZE),
        };
        let bytes = object.size() - start;
        // SAFETY: the two are distinct objects of one size.
        unsafe { copy.raw().pointer(start).copy_from_nonoverlapping(object.raw().pointer(start), bytes) };
        Ref::remember_range(copy.raw(), start, bytes);
        self.register_finalizer(copy)
    }
}

impl Handle {
    /// The bytes that the object takes, apart from the static fields in a `Class` object.
    pub fn size(self) -> usize {
        match self.class().element_shift {
            Some(shift) => array_size(self.length() as u32, shift.into()),
            None => self.class().layout().instance_size() as usize,
        }
    }
}
