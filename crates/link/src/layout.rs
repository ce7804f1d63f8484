//! Field layout (JVMS 5.4.2): where each field lies in an instance, or among the class's statics.

use std::cmp::Reverse;
use std::sync::Arc;

use tenon_classfile::descriptor::{FieldType, Kind};

use crate::{Class, Field};

/// The bytes of an object before its first field.
pub const HEADER_SIZE: u32 = 8;

/// The bytes of a reference.
pub const REFERENCE_SIZE: u32 = 4;

/// A run of fields, each aligned to its size.
#[derive(Clone, Debug, Default)]
struct Block {
    end: u32,
    /// The start and size of each gap that alignment left.
    holes: Vec<(u32, u32)>,
    references: Vec<u32>,
}

impl Block {
    fn place(&mut self, size: u32, alignment: u32) -> u32 {
        let fits = |&(start, length): &(u32, u32)| start.next_multiple_of(alignment) + size <= start + length;
        let (start, end) = match self.holes.iter().position(fits) {
            Some(hole) => {
                let (start, length) = self.holes.remove(hole);
                (start, start + length)
            }
            None => (self.end, self.end.next_multiple_of(alignment) + size),
        };
        let offset = start.next_multiple_of(alignment);
        self.holes
            .extend([(start, offset - start), (offset + size, end - offset - size)].iter().filter(|hole| hole.1 > 0));
        self.end = self.end.max(end);
        offset
    }
}

/// Where a class's fields lie.
#[derive(Clone, Debug)]
pub struct Layout {
    instance: Block,
    statics: Block,
    offsets: Box<[u32]>,
    injected_offset: Option<u32>,
}

impl Layout {
    fn build(class: &Arc<Class>) -> Self {
        let inherited = class.super_class().map(|parent| parent.layout().instance.clone());
        let mut instance = inherited.unwrap_or(Block { end: HEADER_SIZE, ..Block::default() });
        let mut statics = Block::default();
        let injected_bytes = class.rare.as_ref().map(|rare| rare.injected_bytes).filter(|&bytes| bytes > 0);
        let injected_offset = injected_bytes.map(|bytes| instance.place(bytes, if bytes < 8 { 4 } else { 8 }));

        let mut fields: Vec<Field> = class.fields().collect();
        fields.sort_by_key(|field| (Reverse(field.size()), !field.is_reference()));
        let mut offsets = vec![0; fields.len()].into_boxed_slice();
        for field in fields {
            let block = if field.is_static() { &mut statics } else { &mut instance };
            let offset = block.place(field.size(), field.size());
            if field.is_reference() {
                block.references.push(offset);
            }
            offsets[usize::from(field.index)] = offset;
        }
        Self { instance, statics, offsets, injected_offset }
    }

    /// The bytes of an instance, header included: a multiple of 8.
    pub fn instance_size(&self) -> u32 {
        self.instance.end.next_multiple_of(8)
    }

    /// The offsets of an instance's references, inherited ones included.
    pub fn instance_references(&self) -> &[u32] {
        &self.instance.references
    }

    /// The bytes of the class's static fields: a multiple of 8.
    pub fn static_size(&self) -> u32 {
        self.statics.end.next_multiple_of(8)
    }

    /// The offsets of the references among the static fields.
    pub fn static_references(&self) -> &[u32] {
        &self.statics.references
    }

    /// Where the bytes that the VM asked for in this class's [`Definition`](crate::Definition) start.
    pub fn injected_offset(&self) -> Option<u32> {
        self.injected_offset
    }
}

impl Class {
    /// Where its fields lie, worked out on first use.
    pub fn layout(self: &Arc<Self>) -> &Layout {
        self.layout.get_or_init(|| Box::new(Layout::build(self)))
    }
}

impl Field {
    /// Its offset from the start of an instance or, if it is static, from the start of its class's statics.
    pub fn offset(&self) -> u32 {
        self.class.layout().offsets[usize::from(self.index)]
    }

    /// Whether it holds an object or an array.
    pub fn is_reference(&self) -> bool {
        FieldType(self.descriptor()).kind() == Kind::Reference
    }

    /// The bytes that it takes.
    pub fn size(&self) -> u32 {
        match FieldType(self.descriptor()).letter() {
            b'B' | b'Z' => 1,
            b'C' | b'S' => 2,
            b'I' | b'F' => 4,
            b'J' | b'D' => 8,
            _ => REFERENCE_SIZE,
        }
    }
}
