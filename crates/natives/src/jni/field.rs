//! JNI: finding, reading and writing fields. A `jfieldID` tells the type, so one function serves them all.

use tenon_classfile::{Signature, text};
use tenon_link::Field;

use super::function::{Object, Text, value_of};
use crate::prelude::*;
use crate::reflect::member::{field_of, reflect_field};

/// A `jfieldID`: from the top, 24 bits of class id, a bit for static, 7 of the descriptor's letter, and the offset.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(super) struct FieldId(u64);

impl FieldId {
    fn of(field: &Field) -> FieldId {
        let kind = u64::from(field.is_static()) << 7 | u64::from(field.descriptor()[0]);
        FieldId(u64::from(field.class.id().0) << 40 | kind << 32 | RuntimeClass::offset_of(field) as u64)
    }

    fn class(self) -> ClassRef {
        RuntimeClass::by_id((self.0 >> 40) as u32).expect("a jfieldID outlived its class")
    }

    fn letter(self) -> u8 {
        (self.0 >> 32) as u8 & 0x7F
    }

    fn offset(self) -> usize {
        self.0 as u32 as usize
    }

    /// C passes the value in one of the two registers, by its type.
    fn store(self, object: Handle, integer: u64, float: f64) {
        let bits = if matches!(self.letter(), b'F' | b'D') { float.to_bits() } else { integer };
        object.set_value(self.offset(), self.letter(), value_of(self.letter(), bits));
    }
}

functions! {
    94 => GetFieldID(t, class: Object, name: Text, descriptor: Text) { find(t, class, name, descriptor, false) }
    144 => GetStaticFieldID(t, class: Object, name: Text, descriptor: Text) { find(t, class, name, descriptor, true) }
    8 => FromReflectedField(t, object: Object) {
        let id = object.non_null(t).map(|object| FieldId::of(&field_of(t, object)))?;
        t.initialize(id.class()).map(|()| id.0 as i64)
    }
    12 => ToReflectedField(t, _class: Object, id: FieldId) {
        id.class().fields().find(|field| FieldId::of(field) == id).map(|field| reflect_field(t, &field)).transpose()
    }
    95..=103 => GetField(t, object: Object, id: FieldId) {
        object.non_null(t).map(|object| object.get_value(t, id.offset(), id.letter()))
    }
    104..=112 => SetField(t, object: Object, id: FieldId, integer: u64, float: f64) {
        object.non_null(t).map(|object| id.store(object, integer, float))
    }
    145..=153 => GetStaticField(t, _class: Object, id: FieldId) {
        t.mirror(id.class()).map(|statics| statics.get_value(t, id.offset(), id.letter()))
    }
    154..=162 => SetStaticField(t, _class: Object, id: FieldId, integer: u64, float: f64) {
        t.mirror(id.class()).map(|statics| id.store(statics, integer, float))
    }
}

fn find(t: &mut Thread, class: Object, name: Text, descriptor: Text, is_static: bool) -> Result<i64> {
    let (class, signature) = (class.class(t)?, Signature::new(name.bytes(), descriptor.bytes()));
    t.initialize(class)?;
    let found = match is_static {
        true => class.lookup_field(signature).filter(Field::is_static),
        false => class.lineage().find_map(|class| class.declared_field(signature).filter(|field| !field.is_static())),
    };
    found.map(|field| FieldId::of(&field).0 as i64).ok_or_else(|| {
        let [name, descriptor] = [signature.name, signature.descriptor].map(text);
        t.throw_new(
            "java/lang/NoSuchFieldError",
            if is_static { name.into() } else { format!("{class}.{name} {descriptor}") },
        )
    })
}
