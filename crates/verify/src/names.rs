//! Turns names and descriptors into types, and types back into names.
//!
//! The tables outlive a class, because neighbours in a jar mention much the same, and are emptied while they still fit
//! in the processor's cache.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::text;

use crate::types::{Type, WELL_KNOWN};

/// How much text is kept from earlier classes.
const KEPT_BYTES: usize = 64 << 10;

/// Numbers distinct texts from 0.
#[derive(Default)]
struct Interner {
    hasher: RandomState,
    table: HashTable<Interned>,
    text: Vec<u8>,
    ends: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Interned {
    hash: u32,
    number: u32,
    start: u32,
    end: u32,
}

impl Interner {
    #[inline]
    fn number(&mut self, text: &[u8]) -> usize {
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let hash = self.hasher.hash_one(text) as u32;
        let is_same = |old: &Interned| old.hash == hash && self.text[old.start as usize..old.end as usize] == *text;
        if let Some(old) = self.table.find(spread(hash), is_same) {
            return old.number as usize;
        }
        let (number, start) = (self.ends.len() as u32, self.text.len() as u32);
        self.text.extend_from_slice(text);
        let end = self.text.len() as u32;
        self.ends.push(end);
        self.table.insert_unique(spread(hash), Interned { hash, number, start, end }, |old| spread(old.hash));
        number as usize
    }

    fn text(&self, number: usize) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start as usize..self.ends[number] as usize]
    }

    fn clear(&mut self) {
        self.table.clear();
        self.text.clear();
        self.ends.clear();
    }
}

/// A method descriptor as types.
#[derive(Clone, Copy)]
pub(crate) struct Prototype {
    start: u32,
    /// The slots that the arguments take, without any receiver.
    pub slots: u32,
    /// `TOP` for `void`.
    pub result: Type,
}

#[derive(Default)]
pub(crate) struct Names {
    classes: Interner,
    descriptors: Interner,
    prototypes: Vec<Prototype>,
    parameters: Vec<Type>,
}

impl Names {
    /// Prepares for another class. The types made so far are no longer valid.
    pub fn start_class(&mut self) {
        if self.classes.ends.is_empty() || self.classes.text.len() + self.descriptors.text.len() > KEPT_BYTES {
            self.classes.clear();
            self.descriptors.clear();
            self.prototypes.clear();
            self.parameters.clear();
            for name in WELL_KNOWN {
                self.classes.number(name);
            }
        }
    }

    /// The type that a `CONSTANT_Class` names.
    pub fn class(&mut self, name: &[u8]) -> Type {
        if name.starts_with(b"[") { self.field(FieldType(name)) } else { Type::class(self.classes.number(name)) }
    }

    /// The type on the stack of a field's value.
    pub fn field(&mut self, field: FieldType<'_>) -> Type {
        let element = field.element();
        let element = match element.class_name() {
            Some(name) => Type::class(self.classes.number(name)),
            // Only a descriptor that the format checks did not look at has neither form.
            None => Type::of_letter(element.letter()).unwrap_or_else(|| Type::class(self.classes.number(element.0))),
        };
        element.with_dimensions(field.dimensions().try_into().unwrap_or(u8::MAX)).computational()
    }

    /// The number under which [`Self::prototype`] gives a method descriptor.
    pub fn method(&mut self, descriptor: &[u8]) -> usize {
        let number = self.descriptors.number(descriptor);
        if number == self.prototypes.len() {
            let start = self.parameters.len() as u32;
            let mut parameters = MethodType(descriptor).parameters();
            for parameter in &mut parameters {
                self.field(parameter).append_to(&mut self.parameters);
            }
            let result = parameters.result().map_or(Type::TOP, |result| self.field(result));
            self.prototypes.push(Prototype { start, slots: self.parameters.len() as u32 - start, result });
        }
        number
    }

    #[inline]
    pub fn prototype(&self, number: usize) -> Prototype {
        self.prototypes[number]
    }

    /// The type in each slot of the arguments.
    #[inline]
    pub fn parameters(&self, prototype: Prototype) -> &[Type] {
        &self.parameters[prototype.start as usize..][..prototype.slots as usize]
    }

    #[inline]
    pub fn parameter(&self, prototype: Prototype, slot: u32) -> Type {
        self.parameters[(prototype.start + slot) as usize]
    }

    pub fn class_name(&self, number: usize) -> &[u8] {
        self.classes.text(number)
    }

    /// The name that a `CONSTANT_Class` gives a class or an array.
    pub fn name(&self, of: Type) -> Option<Vec<u8>> {
        let brackets = vec![b'['; of.dimensions().into()];
        match (of.element().class_number(), of.is_array()) {
            (Some(number), false) => Some(self.class_name(number).to_vec()),
            (Some(number), true) => Some([&brackets, &b"L"[..], self.class_name(number), b";"].concat()),
            (None, true) => Some([brackets, vec![of.element().letter()?]].concat()),
            (None, false) => None,
        }
    }

    /// A type as HotSpot writes it.
    pub fn show(&self, shown: Type) -> String {
        if let Some(name) = self.name(shown) {
            return format!("'{}'", text(&name));
        }
        if let Some(pc) = shown.created_at() {
            return format!("uninitialized {pc}");
        }
        let word = match shown {
            Type::INT => "integer",
            Type::FLOAT => "float",
            Type::LONG => "long",
            Type::DOUBLE => "double",
            Type::LONG_SECOND => "long_2nd",
            Type::DOUBLE_SECOND => "double_2nd",
            Type::NULL => "null",
            Type::UNINITIALIZED_THIS => "uninitializedThis",
            _ if shown.subroutine().is_some() => "returnAddress",
            _ => "top",
        };
        word.into()
    }
}
