//! `java.lang.reflect.Array`.

use std::ops::Range;

use tenon_vm::ARRAY_BASE;

use super::invoke::{boxed, unbox_as, widen};
use crate::prelude::*;

natives! {
    "java/lang/reflect/Array" {
        getLength(t, array: Handle) => component(t, array).map(|_| array.length() as i32);
        get(t, array: Handle, index: i32) => {
            let (offset, letter) = locate(t, array, index)?;
            boxed(t, letter, array.get_value(t, offset, letter))
        };
        getBoolean(t, array: Handle, index: i32) => get(t, array, index, b'Z');
        getByte(t, array: Handle, index: i32) => get(t, array, index, b'B');
        getChar(t, array: Handle, index: i32) => get(t, array, index, b'C');
        getShort(t, array: Handle, index: i32) => get(t, array, index, b'S');
        getInt(t, array: Handle, index: i32) => get(t, array, index, b'I');
        getLong(t, array: Handle, index: i32) => get(t, array, index, b'J');
        getFloat(t, array: Handle, index: i32) => get(t, array, index, b'F');
        getDouble(t, array: Handle, index: i32) => get(t, array, index, b'D');
        set(t, array: Handle, index: i32, object: Option<Handle>) => {
            let (offset, letter) = locate(t, array, index)?;
            let value = match array.class().component_class {
                None => unbox_as(t, object, letter)?,
                Some(class) if object.is_none_or(|it| it.is_instance_of(class)) => object.into(),
                Some(_) => return Err(t.throw_new(ILLEGAL_ARGUMENT, "array element type mismatch")),
            };
            Ok(array.set_value(offset, letter, value))
        };
        setBoolean(t, array: Handle, index: i32, value: bool) => set(t, array, index, b'Z', value.into());
        setByte(t, array: Handle, index: i32, value: i8) => set(t, array, index, b'B', value.into());
        setChar(t, array: Handle, index: i32, value: u16) => set(t, array, index, b'C', value.into());
        setShort(t, array: Handle, index: i32, value: i16) => set(t, array, index, b'S', value.into());
        setInt(t, array: Handle, index: i32, value: i32) => set(t, array, index, b'I', value.into());
        setLong(t, array: Handle, index: i32, value: i64) => set(t, array, index, b'J', value.into());
        setFloat(t, array: Handle, index: i32, value: f32) => set(t, array, index, b'F', value.into());
        setDouble(t, array: Handle, index: i32, value: f64) => set(t, array, index, b'D', value.into());
        newArray(t, element: Type, length: i32) => create(t, element, &[length]);
        multiNewArray(t, element: Type, lengths: Handle) => {
            let lengths = lengths.elements(t).to_vec();
            create(t, element, &lengths)
        };
    }
}

/// A range of an array's indexes, or an `ArrayIndexOutOfBoundsException`.
pub(crate) fn region(t: &mut Thread, array: Handle, start: i32, count: i32) -> Result<Range<usize>> {
    let (end, length) = (i64::from(start) + i64::from(count), array.length());
    let message = match (start, count) {
        (_, ..0) => format!("Length {count} is negative"),
        (0.., _) if end as usize <= length => return Ok(start as usize..end as usize),
        _ => format!("Array region {start}..{end} out of bounds for length {length}"),
    };
    Err(t.throw_new(OUT_OF_BOUNDS, message))
}

fn component(t: &mut Thread, array: Handle) -> Result<Type> {
    Type::Class(array.class()).component().ok_or_else(|| t.throw_new(ILLEGAL_ARGUMENT, "Argument is not an array"))
}

/// The offset and the type of an element.
fn locate(t: &mut Thread, array: Handle, index: i32) -> Result<(usize, u8)> {
    let letter = component(t, array)?.letter();
    let index =
        usize::try_from(index).ok().filter(|&it| it < array.length()).ok_or_else(|| t.throw_bare(OUT_OF_BOUNDS))?;
    Ok((ARRAY_BASE + index * array.class().element_size().expect("it is an array"), letter))
}

fn locate_primitive(t: &mut Thread, array: Handle, index: i32) -> Result<(usize, u8)> {
    match array.class().component_class {
        Some(_) => Err(t.throw_new(ILLEGAL_ARGUMENT, "Argument is not an array of primitive type")),
        None => locate(t, array, index),
    }
}

fn get(t: &mut Thread, array: Handle, index: i32, to: u8) -> Result<Value> {
    let (offset, letter) = locate_primitive(t, array, index)?;
    widen(t, (letter, array.get_value(t, offset, letter)), to)
}

fn set(t: &mut Thread, array: Handle, index: i32, from: u8, value: Value) -> Result {
    let (offset, letter) = locate_primitive(t, array, index)?;
    widen(t, (from, value), letter).map(|value| array.set_value(offset, letter, value))
}

fn create(t: &mut Thread, element: Type, lengths: &[i32]) -> Result<Handle> {
    lengths.iter().try_for_each(|&length| t.array_length(length).map(drop))?;
    let dimensions =
        lengths.len() + element.class().map_or(0, |it| it.name().iter().take_while(|&&byte| byte == b'[').count());
    if lengths.is_empty() || dimensions > 255 || element == Type::Primitive(b'V') {
        return Err(t.throw_bare(ILLEGAL_ARGUMENT));
    }
    let mut class = t.array_class(element)?;
    for _ in 1..lengths.len() {
        class = t.array_class(class.into())?;
    }
    t.new_multi_array(class, lengths)
}
