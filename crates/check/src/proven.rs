//! Remembers, for one thread of the sweep, the member references that resolve from any class of a loader.
//!
//! Most references go to a few public members of public classes, and resolving each again for every class that has it
//! would cost more than verifying does.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use tenon_classfile::{ClassFlags, FieldFlags, MemberRef, MethodFlags, Opcode};
use tenon_link::Class;

use crate::references::Target;

/// Small enough to stay in the processor's cache.
const SLOTS: usize = 1 << 14;

/// A reference, by 128 bits of a hash whose seeds no input can know.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Key([u64; 2]);

#[derive(Default)]
pub(crate) struct Proven {
    hashers: [RandomState; 2],
    slots: Vec<Key>,
}

impl Proven {
    /// The key of a reference; `None` if its outcome depends on more than the loader of the class that holds it.
    pub(crate) fn key(&self, from: &Class, opcode: Opcode, member: &MemberRef<'_>) -> Option<Key> {
        let is_positional = opcode == Opcode::Invokespecial && !member.signature.is_constructor();
        let facts = (from.loader().id(), opcode, member.tag, member.class_name, member.signature);
        (!is_positional && from.module().name().is_none())
            .then(|| Key(self.hashers.each_ref().map(|it| it.hash_one(facts))))
    }

    pub(crate) fn contains(&self, key: Key) -> bool {
        self.slots.get(key.0[0] as usize % SLOTS) == Some(&key)
    }

    /// Notes that a reference has resolved, if it would have done so from any other class too.
    pub(crate) fn insert(&mut self, key: Key, opcode: Opcode, target: &Target) {
        let (named, is_open) = match target {
            Target::Field { named, field } => {
                (named, field.flags().contains(FieldFlags::PUBLIC) && field.is_usable(opcode))
            }
            // A polymorphic call resolves the classes in its descriptor too.
            Target::Method { named, method } => {
                (named, method.flags().contains(MethodFlags::PUBLIC) && !method.is_signature_polymorphic())
            }
            _ => return,
        };
        if is_open && named.flags().contains(ClassFlags::PUBLIC) {
            self.slots.resize(SLOTS, Key::default());
            self.slots[key.0[0] as usize % SLOTS] = key;
        }
    }
}
