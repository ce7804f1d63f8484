//! Remembers, for one thread, the references that resolve alike from any class of a loader.
//!
//! Most references go to a few public members of public classes, and resolving each again for every class that has it
//! would cost more than verifying does.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use tenon_classfile::{ClassFlags, FieldFlags, MethodFlags, Opcode, PoolIndex, Signature, Tag};

use super::Link;
use crate::references::{References, Target};

/// Small enough to stay in the processor's cache.
const MAX_SLOTS: usize = 1 << 14;

/// A reference, by 128 bits of a hash whose seeds no input can know.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Key([u64; 2]);

pub(crate) struct Proven {
    hashers: [RandomState; 2],
    /// One less than the number of slots, which are made on first use.
    mask: usize,
    slots: Vec<(Key, Link)>,
}

impl Proven {
    /// For an application with this many classes.
    pub(crate) fn new(classes: usize) -> Self {
        let mask = (16 * classes).next_power_of_two().min(MAX_SLOTS) - 1;
        Self { hashers: Default::default(), mask, slots: Vec::new() }
    }

    /// The key of a reference; `None` if its outcome depends on more than the loader of the class that holds it.
    pub(super) fn key(&self, from: &References, opcode: Opcode, index: PoolIndex) -> Option<Key> {
        let (pool, tag) = (from.file.pool(), from.file.pool().tag(index));
        let (class, signature) = match pool.member_ref(index) {
            Some(member) => (member.class, member.signature),
            None if tag == Tag::Class => (index, Signature::new(b"", b"")),
            None => return None,
        };
        let is_positional = opcode == Opcode::Invokespecial && !signature.is_constructor();
        let way = u64::from(from.class.loader().id().0) << 16 | (opcode as u64) << 8 | tag as u64;
        (class != from.file.this_class() && !is_positional && from.class.module().name().is_none())
            .then(|| Key(self.hashers.each_ref().map(|it| it.hash_one((way, pool.name(class), signature)))))
    }

    pub(super) fn get(&self, key: Key) -> Option<Link> {
        self.slots.get(key.0[0] as usize & self.mask).filter(|slot| slot.0 == key).map(|slot| slot.1)
    }

    /// Notes that a reference has resolved, if it would have done so from any other class too.
    pub(super) fn insert(&mut self, key: Key, opcode: Opcode, target: &Target, link: Link) {
        let (named, is_open) = match target {
            Target::Class(class) => (class, true),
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
            self.slots.resize(self.mask + 1, Default::default());
            self.slots[key.0[0] as usize & self.mask] = (key, link);
        }
    }
}
