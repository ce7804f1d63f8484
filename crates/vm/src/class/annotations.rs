//! Annotations as reflection takes them: as bytes, which it decodes later with the class's one `ConstantPool`.
//!
//! A `Method` may outlive a redefinition, so an index must keep its meaning. The constants that a later version's
//! annotations need are therefore numbered after the class's own.

use std::borrow::Cow;

use tenon_classfile::annotation::MAX_NESTING;
use tenon_classfile::{Attributes, Constant, PoolIndex, Reader};

use crate::{ClassRef, RuntimeClass};

impl RuntimeClass {
    /// The contents of the attribute `name`, which holds annotations, among some attributes of this version's file.
    pub fn annotation_bytes<'a>(&'static self, attributes: Attributes<'a>, name: &[u8]) -> Option<Cow<'a, [u8]>> {
        let mut bytes = Cow::Borrowed(attributes.named(name)?.data);
        if self.is_version {
            let mut search = IndexSearch { reader: Reader::new(&bytes), found: Vec::new() };
            // Reflection reports what is malformed.
            search.attribute(name);
            for (offset, index) in search.found {
                bytes.to_mut()[offset..][..2].copy_from_slice(&self.renumber(index).to_be_bytes());
            }
        }
        Some(bytes)
    }

    /// The version whose pool has the constant that reflection knows by `number`, and its index there.
    pub fn reflected_constant(&'static self, number: usize) -> Option<(ClassRef, PoolIndex)> {
        match number.checked_sub(self.pool().count()) {
            None => Some((self, PoolIndex(number as u16).optional()?)),
            Some(added) => self.added_constants.lock().get(added).copied(),
        }
    }

    /// The number by which reflection knows a constant of this version; 0, which it refuses, if none is left.
    fn renumber(&'static self, index: PoolIndex) -> u16 {
        let (class, wanted) = (RuntimeClass::of(self), self.pool().get(index));
        if is_same(class.pool().get(index), wanted) {
            return index.0;
        }
        let mut added = class.added_constants.lock();
        let position = added.iter().position(|&(version, other)| is_same(version.pool().get(other), wanted));
        let position = position.unwrap_or_else(|| {
            added.push((self, index));
            added.len() - 1
        });
        u16::try_from(class.pool().count() + position).unwrap_or(0)
    }
}

fn is_same(first: Constant<'_>, second: Constant<'_>) -> bool {
    match (first, second) {
        (Constant::Float(first), Constant::Float(second)) => first.to_bits() == second.to_bits(),
        (Constant::Double(first), Constant::Double(second)) => first.to_bits() == second.to_bits(),
        _ => first == second,
    }
}

/// Finds each index in an attribute, with its offset (JVMS 4.7.16 to 4.7.22). `None` means that the rest is malformed.
struct IndexSearch<'a> {
    reader: Reader<'a>,
    found: Vec<(usize, PoolIndex)>,
}

impl IndexSearch<'_> {
    fn attribute(&mut self, name: &[u8]) -> Option<()> {
        match name {
            b"AnnotationDefault" => self.value(0),
            b"RuntimeVisibleParameterAnnotations" => {
                (0..self.reader.u1().ok()?).try_for_each(|_| self.list(|it| it.annotation(0)))
            }
            b"RuntimeVisibleTypeAnnotations" => self.list(|it| it.target().and_then(|()| it.annotation(0))),
            _ => self.list(|it| it.annotation(0)),
        }
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        (0..self.reader.u2().ok()?).try_for_each(|_| item(self))
    }

    fn index(&mut self) -> Option<()> {
        self.found.push((self.reader.offset(), self.reader.index().ok()?));
        Some(())
    }

    /// Skips the target and the path of a type annotation outside code.
    fn target(&mut self) -> Option<()> {
        let size = match self.reader.u1().ok()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 => 2,
            _ => return None,
        };
        let steps = self.reader.take(size + 1).ok()?[size];
        self.reader.take(2 * usize::from(steps)).ok().map(drop)
    }

    fn annotation(&mut self, depth: usize) -> Option<()> {
        self.index()?;
        self.list(|it| it.index().and_then(|()| it.value(depth)))
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        match self.reader.u1().ok().filter(|_| depth < MAX_NESTING)? {
            b'e' => self.index().and_then(|()| self.index()),
            b'@' => self.annotation(depth + 1),
            b'[' => self.list(|it| it.value(depth + 1)),
            _ => self.index(),
        }
    }
}
