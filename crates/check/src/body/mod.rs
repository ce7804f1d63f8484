//! The code of a class with every reference resolved, in a few dense arrays.
//!
//! It is made once, on any thread, while the class's file is in the processor's cache. The sweep reads the failures off
//! it, and the search evaluates it without going back to the file, which is let go.

mod blocks;
mod link;
mod proven;
mod resolve;

use std::sync::{Arc, OnceLock};

pub(crate) use blocks::{Blocks, Passable, arms};
pub(crate) use link::{Callee, Dynamic, Effect, FieldLink, Handle, Link, Returns, Traits};
pub(crate) use proven::Proven;
use tenon_classfile::{ClassFile, Instruction, Instructions, Opcode, Pc};
use tenon_link::{Class, LinkError, Linking};

use crate::program::{FieldId, MethodId};

/// A stretch of a [`Body`]'s bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    start: u32,
    length: u32,
}

/// A row of an exception table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Handler {
    pub(crate) start: Pc,
    pub(crate) end: Pc,
    pub(crate) target: Pc,
    /// The name of the class caught; `None` catches everything, as for `finally`.
    pub(crate) catch_type: Option<Span>,
}

impl Handler {
    #[inline]
    pub(crate) fn covers(&self, pc: Pc) -> bool {
        self.start <= pc && pc < self.end
    }
}

/// Where a method's code is. That of a method without any is empty.
#[derive(Clone, Copy, Default)]
struct Routine {
    start: u32,
    first_handler: u32,
    length: u16,
    handlers: u16,
    max_locals: u16,
    is_constructor: bool,
}

/// An instruction that does not resolve.
pub(crate) struct Unresolved {
    pub(crate) method: u16,
    pub(crate) pc: Pc,
    pub(crate) error: LinkError,
}

pub(crate) struct Body {
    pub(crate) class: Arc<Class>,
    pub(crate) is_linked: bool,
    /// Strings, names, and bytecode in which the index of a constant is replaced by its position among the links.
    bytes: Box<[u8]>,
    routines: Box<[Routine]>,
    handlers: Box<[Handler]>,
    /// The position among the links of each constant that `ldc` names: its one byte has no room for that.
    narrow: Box<[u16]>,
    links: Box<[Link]>,
    /// The instructions that fail, or resolve otherwise than others with their constant; sorted.
    exceptions: Box<[((u16, Pc), Link)]>,
    dynamics: Box<[Dynamic]>,
    pub(crate) unresolved: Box<[Unresolved]>,
    /// Each field that the class's own code writes, with a method that does so; sorted.
    writes: Box<[(u16, u16)]>,
    /// The fields with a `ConstantValue`.
    pub(crate) constants: Box<[u16]>,
    file: OnceLock<Option<Arc<ClassFile>>>,
}

impl Body {
    #[inline]
    pub(crate) fn code(&self, index: u16) -> Option<Code<'_>> {
        let routine = Some(self.routines[usize::from(index)]).filter(|routine| routine.length > 0)?;
        Some(Code {
            body: self,
            index,
            bytes: &self.bytes[routine.start as usize..][..routine.length.into()],
            handlers: &self.handlers[routine.first_handler as usize..][..routine.handlers.into()],
            max_locals: routine.max_locals,
            is_constructor: routine.is_constructor,
        })
    }

    #[inline]
    pub(crate) fn text(&self, span: Span) -> &[u8] {
        &self.bytes[span.start as usize..][..span.length as usize]
    }

    pub(crate) fn dynamic(&self, position: u32) -> &Dynamic {
        &self.dynamics[position as usize]
    }

    /// The methods of the class that write one of its fields.
    pub(crate) fn writers(&self, field: u16) -> impl Iterator<Item = u16> + Clone {
        let from = &self.writes[self.writes.partition_point(|pair| pair.0 < field)..];
        from.iter().take_while(move |pair| pair.0 == field).map(|pair| pair.1)
    }

    pub(crate) fn keep_file(&self, file: &Arc<ClassFile>) {
        self.file.get_or_init(|| Some(file.clone()));
    }

    /// The class's file, for the few questions that only it can answer. It is read again, and then kept.
    pub(crate) fn file(&self, linking: Linking<'_>) -> Option<&Arc<ClassFile>> {
        self.file.get_or_init(|| linking.file(&self.class)).as_ref()
    }
}

/// The code of one method.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub(crate) body: &'a Body,
    index: u16,
    pub(crate) bytes: &'a [u8],
    pub(crate) handlers: &'a [Handler],
    pub(crate) max_locals: u16,
    pub(crate) is_constructor: bool,
}

impl<'a> Code<'a> {
    pub(crate) fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.bytes, 0)
    }

    /// The handlers around an instruction, in the order in which they are tried.
    #[inline]
    pub(crate) fn handlers_at(&self, pc: Pc) -> impl Iterator<Item = &'a Handler> + use<'a> {
        self.handlers.iter().filter(move |handler| handler.covers(pc))
    }

    /// The name of the class that a handler catches.
    #[inline]
    pub(crate) fn caught(&self, handler: &Handler) -> Option<&'a [u8]> {
        handler.catch_type.map(|span| self.body.text(span))
    }

    /// What an instruction's constant resolves to, if it names one.
    #[inline]
    pub(crate) fn link(&self, instruction: &Instruction<'_>) -> Option<Link> {
        instruction.pool_index().and_then(|_| self.link_at(instruction.pc))
    }

    /// The same, for an instruction that is known to name one.
    #[inline]
    pub(crate) fn link_at(&self, pc: Pc) -> Option<Link> {
        let body = self.body;
        if let Ok(at) = body.exceptions.binary_search_by_key(&(self.index, pc), |exception| exception.0) {
            return Some(body.exceptions[at].1);
        }
        let position = match *self.bytes.get(usize::from(pc)..)? {
            [opcode, index, ..] if opcode == Opcode::Ldc as u8 => *body.narrow.get(usize::from(index))?,
            [_, high, low, ..] => u16::from_be_bytes([high, low]),
            _ => return None,
        };
        body.links.get(usize::from(position)).copied()
    }

    /// The method that an instruction calls, if it is a call that resolves.
    pub(crate) fn callee(&self, instruction: &Instruction<'_>) -> Option<Callee> {
        if let Link::Method(callee) = self.link(instruction)? { Some(callee) } else { None }
    }

    /// The field that an instruction uses, if it is such a use and resolves.
    pub(crate) fn field(&self, instruction: &Instruction<'_>) -> Option<FieldId> {
        if let Link::Field(field) = self.link(instruction)? { Some(field.id) } else { None }
    }

    /// Each call that resolves: its position, and the method.
    pub(crate) fn calls(self) -> impl Iterator<Item = (Pc, MethodId)> + use<'a> {
        self.instructions().filter_map(move |it| Some((it.pc, self.callee(&it)?.method())))
    }
}
