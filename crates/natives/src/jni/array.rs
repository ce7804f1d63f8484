//! JNI: arrays. An array tells the size of its elements, so one function serves every primitive type.

use std::ops::Range;

use tenon_vm::ARRAY_BASE;

use super::function::{IsCopy, Object, copy_out, pointer};
use crate::prelude::*;
use crate::reflect::array::region;

/// The modes of `Release<Type>ArrayElements`.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

functions! {
    171 => GetArrayLength(t, array: Object) { array.non_null(t).map(|array| array.length() as i32) }
    172 => NewObjectArray(t, length: i32, class: Object, initial: Object) {
        let (length, class) = (t.array_length(length)?, class.class(t)?);
        t.new_object_array(class, 0..length, |_, _| Ok(initial.get()))
    }
    173 => GetObjectArrayElement(t, array: Object, index: i32) {
        element(t, array, index).map(|(array, index)| array.element(t, index))
    }
    174 => SetObjectArrayElement(t, array: Object, index: i32, value: Object) {
        let (array, index) = element(t, array, index)?;
        match value.get().zip(array.class().component_class).filter(|(value, wanted)| !value.is_instance_of(wanted)) {
            None => Ok(array.set_element(index, value.get())),
            Some((value, wanted)) => {
                let message = format!("type mismatch: can not store {} to {wanted}[{index}]", value.class());
                Err(t.throw_new("java/lang/ArrayStoreException", message))
            }
        }
    }
    175 => NewBooleanArray(t, length: i32) { create(t, b'Z', length) }
    176 => NewByteArray(t, length: i32) { create(t, b'B', length) }
    177 => NewCharArray(t, length: i32) { create(t, b'C', length) }
    178 => NewShortArray(t, length: i32) { create(t, b'S', length) }
    179 => NewIntArray(t, length: i32) { create(t, b'I', length) }
    180 => NewLongArray(t, length: i32) { create(t, b'J', length) }
    181 => NewFloatArray(t, length: i32) { create(t, b'F', length) }
    182 => NewDoubleArray(t, length: i32) { create(t, b'D', length) }
    183..=190 => GetArrayElements(t, array: Object, is_copy: IsCopy) {
        let array = array.non_null(t)?;
        copy_out(t, bytes(array, 0..array.length()), is_copy)
    }
    191..=198 => ReleaseArrayElements(t, array: Object, copy: *mut u8, mode: i32) {
        let elements = array.non_null(t).map(|array| bytes(array, 0..array.length()))?;
        // SAFETY: the copy came from `GetArrayElements` for this array.
        unsafe {
            if mode != ABORT {
                copy.copy_to(elements.cast(), elements.len());
            }
            if mode != COMMIT {
                libc::free(copy.cast());
            }
        }
        Ok(())
    }
    199..=206 => GetArrayRegion(t, array: Object, start: i32, count: i32, buffer: *mut u8) {
        // SAFETY: C code vouches for the buffer.
        part(t, array, start, count).map(|part| unsafe { buffer.copy_from(part.cast(), part.len()) })
    }
    207..=214 => SetArrayRegion(t, array: Object, start: i32, count: i32, buffer: *const u8) {
        // SAFETY: C code vouches for the buffer.
        part(t, array, start, count).map(|part| unsafe { buffer.copy_to(part.cast(), part.len()) })
    }
    222 => GetPrimitiveArrayCritical(t, array: Object, is_copy: IsCopy) {
        let array = array.non_null(t)?;
        t.enter_critical();
        is_copy.set(false);
        pointer(array.raw().pointer(ARRAY_BASE))
    }
    223 => ReleasePrimitiveArrayCritical(t) { Ok(t.leave_critical()) }
}

fn create(t: &mut Thread, letter: u8, length: i32) -> Result<Handle> {
    let (length, class) = (t.array_length(length)?, t.array_class(Type::Primitive(letter))?);
    t.new_array(class, length)
}

fn element(t: &mut Thread, array: Object, index: i32) -> Result<(Handle, usize)> {
    let array = array.non_null(t)?;
    match usize::try_from(index) {
        Ok(index) if index < array.length() => Ok((array, index)),
        _ => Err(t.throw_new(OUT_OF_BOUNDS, format!("Index {index} out of bounds for length {}", array.length()))),
    }
}

/// The memory of some elements, which is good until the next collection.
fn bytes(array: Handle, range: Range<usize>) -> *mut [u8] {
    let size = array.class().element_size().expect("JNI was given an array");
    std::ptr::slice_from_raw_parts_mut(array.raw().pointer(ARRAY_BASE + range.start * size), range.len() * size)
}

fn part(t: &mut Thread, array: Object, start: i32, count: i32) -> Result<*mut [u8]> {
    let array = array.non_null(t)?;
    region(t, array, start, count).map(|range| bytes(array, range))
}
