//! Whether one class is a subtype of another, in constant time for all but the first question.

use std::sync::atomic::Ordering::Relaxed;

use tenon_classfile::ClassFlags;
use tenon_heap::Ref;

use crate::RuntimeClass;

impl RuntimeClass {
    /// Whether its instances can be assigned to `other` (JVMS 6.5, `checkcast`).
    #[inline(always)]
    pub fn is_subtype(&self, other: &RuntimeClass) -> bool {
        match self.display.get(usize::from(other.display_index)) {
            Some(&number) => number == other.number,
            None => self.is_secondary_subtype(other),
        }
    }

    #[inline(never)]
    fn is_secondary_subtype(&self, other: &RuntimeClass) -> bool {
        let entry = &self.answers[other.number as usize % self.answers.len()];
        let kept = entry.load(Relaxed);
        if kept / 2 == other.number {
            return kept % 2 == 1;
        }
        let answer = self.finds_supertype(other);
        // An id is used again. The class that takes it is too new to be a supertype, unless it is an array class.
        if kept == 0 && (answer || self.component_class.is_none()) {
            entry.store(2 * other.number + u32::from(answer), Relaxed);
        }
        answer
    }

    fn finds_supertype(&self, other: &RuntimeClass) -> bool {
        match (self.component_class, other.component_class) {
            (Some(mine), Some(theirs)) => mine.is_subtype(theirs),
            (None, Some(_)) => false,
            _ if other.is_interface() => self.interface_numbers.contains(&other.number),
            _ => self.is_subclass_of(other),
        }
    }

    /// Whether it has no subtype but itself.
    pub fn is_leaf(&self) -> bool {
        self.component_class.map_or(self.is_array() || self.flags().contains(ClassFlags::FINAL), RuntimeClass::is_leaf)
    }

    /// Whether `aastore` can put a value in an array.
    ///
    /// # Safety
    /// Both are current, and the array is one of references.
    #[inline(always)]
    pub(crate) unsafe fn can_store(array: Ref, value: Ref) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let component = RuntimeClass::of_object(array).component_class.unwrap_unchecked();
            value.is_null() || RuntimeClass::of_object(value).is_subtype(component)
        }
    }
}
