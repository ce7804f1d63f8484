//! `System.arraycopy`, with its checks in HotSpot's order and words.

use tenon_classfile::descriptor::primitive_name;
use tenon_vm::ARRAY_BASE;

use crate::prelude::*;

const ARRAY_STORE: &str = "java/lang/ArrayStoreException";

natives! {
    "java/lang/System" {
        arraycopy(t, from: Handle, start: i32, to: Handle, at: i32, count: i32) => {
            let sides = [Side { name: "source", array: from, index: start }, Side { name: "destination", array: to, index: at }];
            let fault = type_fault(&sides).map(|it| (ARRAY_STORE, it));
            match fault.or_else(|| range_fault(&sides, count).map(|it| (OUT_OF_BOUNDS, it))) {
                Some((class, fault)) => Err(t.throw_new(class, format!("arraycopy: {fault}"))),
                None => copy(t, (from, start as usize), (to, at as usize), count as usize),
            }
        };
    }
}

struct Side {
    name: &'static str,
    array: Handle,
    index: i32,
}

impl Side {
    fn element_name(&self) -> &'static str {
        primitive_name(self.array.class().name()[1]).unwrap_or("object array")
    }

    fn out_of_bounds(&self, last: &str, index: i64) -> String {
        format!("{last}{} index {index} out of bounds for {}[{}]", self.name, self.element_name(), self.array.length())
    }
}

fn type_fault(sides @ [source, target]: &[Side; 2]) -> Option<String> {
    if let Some(side) = sides.iter().find(|side| !side.array.class().is_array()) {
        return Some(format!("{} type {} is not an array", side.name, side.array.class()));
    }
    let (source, target) = (source.element_name(), target.element_name());
    (source != target).then(|| format!("type mismatch: can not copy {source}[] into {target}[]"))
}

fn range_fault(sides: &[Side; 2], count: i32) -> Option<String> {
    let before = |side: &Side| (side.index < 0).then(|| side.out_of_bounds("", side.index.into()));
    let beyond = |side: &Side| {
        let end = i64::from(side.index) + i64::from(count);
        (end > side.array.length() as i64).then(|| side.out_of_bounds("last ", end))
    };
    let negative = || (count < 0).then(|| format!("length {count} is negative"));
    sides.iter().find_map(before).or_else(negative).or_else(|| sides.iter().find_map(beyond))
}

/// Copies between arrays of one kind, whose ranges have been checked, up to the first element that does not fit.
fn copy(t: &mut Thread, (from, start): (Handle, usize), (to, at): (Handle, usize), count: usize) -> Result {
    let components = from.class().component_class.zip(to.class().component_class);
    let Some((given, wanted)) = components.filter(|(given, wanted)| !given.is_subtype(wanted)) else {
        let size = from.class().element_size().expect("it is an array");
        let (start, at) = (ARRAY_BASE + start * size, ARRAY_BASE + at * size);
        // SAFETY: both ranges are within their arrays, whose elements are of one size.
        unsafe { to.raw().pointer(at).copy_from(from.raw().pointer(start), count * size) };
        components.inspect(|_| to.raw().remember_range(at, count * size));
        return Ok(());
    };
    let copy_one = |t: &mut Thread, index| {
        let element = from.element(t, start + index);
        element.is_none_or(|it| it.is_instance_of(wanted)).then(|| to.set_element(at + index, element))
    };
    (0..count).try_for_each(|index| t.scope(|t| copy_one(t, index))).ok_or_else(|| {
        let fault = match wanted.is_subtype(given) {
            true => format!("element type mismatch: can not cast one of the elements of {given}[] to the type of the destination array, {wanted}"),
            false => format!("type mismatch: can not copy {given}[] into {wanted}[]"),
        };
        t.throw_new(ARRAY_STORE, format!("arraycopy: {fault}"))
    })
}
