//! Compiled code, and what it says of its frame wherever it calls out.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32};

use tenon_heap::Slot;
use tenon_translate::Register;

use super::Code;
use super::compilation::Dependencies;
use crate::{ClassRef, MethodRef};

/// Where a compiled frame has a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    /// In this one of its words.
    Word(u16),
    /// It is this one of [`Sites::numbers`].
    Number(u16),
    /// It is the object in this one of [`Sites::roots`].
    Root(u16),
    /// It is this one of the site's objects, which has not been made.
    Virtual(u16),
}

/// The interpreter's frame for one of the methods that a compiled frame stands for.
pub struct Scope {
    /// The method's code.
    pub code: &'static Code,
    /// The instruction that it is at.
    pub index: u32,
    /// Its live registers, in [`Sites::values`].
    pub registers: Range<u32>,
}

/// An object that the compiler has replaced by its fields.
pub struct VirtualObject {
    /// Its class.
    pub class: ClassRef,
    /// Its length, if it is an array.
    pub length: u32,
    /// The offset, the first letter of the descriptor and the value of each field that has been written.
    pub fields: Box<[(u32, u8, Location)]>,
}

/// An instruction at which the compiler assumed more than the profile says.
#[derive(Clone, Copy)]
pub struct Blame(pub &'static Code, pub u32);

/// Why code calls out.
#[derive(Clone, Copy)]
pub enum SiteKind {
    /// It makes the call that its innermost scope is at, with arguments in this many slots.
    Call(u16),
    /// It leaves its innermost scope's instruction, and the rest, to the interpreter.
    Exit(Option<Blame>),
}

/// A place where compiled code calls out.
pub struct Site {
    /// The offset in the code that the call returns to.
    pub offset: u32,
    /// Why it calls.
    pub kind: SiteKind,
    /// Its methods, outermost first, in [`Sites::scopes`].
    pub scopes: Range<u32>,
    /// The objects that its scopes name, in [`Sites::objects`].
    pub objects: Range<u32>,
    /// The words that hold references, in [`Sites::references`].
    pub references: Range<u32>,
}

/// The sites of one compiled method, and the tables that they share.
#[derive(Default)]
#[allow(missing_docs, reason = "each table is explained where it is indexed")]
pub struct Sites {
    /// In the order of their offsets.
    pub sites: Vec<Site>,
    pub scopes: Vec<Scope>,
    pub values: Vec<(Register, Location)>,
    pub objects: Vec<VirtualObject>,
    pub references: Vec<u16>,
    pub numbers: Vec<u64>,
    pub roots: Vec<&'static Slot>,
    /// How far below the frame pointer a frame's words start, in bytes.
    pub words_below: u32,
}

// SAFETY: nothing in it changes, and the code and classes that it names are shared between threads anyway.
unsafe impl Send for Sites {}

pub(super) fn part<'a, T>(table: &'a [T], range: &Range<u32>) -> &'a [T] {
    &table[range.start as usize..range.end as usize]
}

/// What a compiler gives.
pub struct Product {
    /// The machine code, which runs at any address.
    pub bytes: Vec<u8>,
    /// Its sites.
    pub sites: Sites,
}

/// What is compiled: a method, or one of its loops.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    /// The method as it is called, which for a redefined one is not its code's own.
    pub method: MethodRef,
    pub code: &'static Code,
    /// The instruction at which a loop is entered.
    pub entry: Option<u32>,
}

/// Code that has been installed.
pub(crate) struct MachineCode {
    pub(super) memory: Range<usize>,
    pub(super) unit: Unit,
    pub(super) sites: Sites,
    pub(super) dependencies: Dependencies,
    /// How often it has left a frame to the interpreter.
    pub(super) exits: AtomicU32,
    /// Nothing enters it any more. It is freed when no frame runs it.
    pub(super) retired: AtomicBool,
}

impl MachineCode {
    /// The site that a call returns to at `address`.
    #[inline]
    pub(super) fn site(&self, address: usize) -> &Site {
        let (offset, sites) = ((address - self.memory.start) as u32, &self.sites.sites);
        &sites[sites.binary_search_by_key(&offset, |site| site.offset).expect("each call is a site")]
    }
}
