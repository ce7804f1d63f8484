//! Compiled frames, found through the chain of frame pointers.

use tenon_heap::{Slot, Visitor};

use super::machine_code::{MachineCode, Scope, Site, part};
use super::space::code_at;
use crate::Activation;

/// A frame of compiled code, at one of its sites.
#[derive(Clone, Copy)]
pub(crate) struct CompiledFrame {
    pub(super) pointer: usize,
    pub(super) code: &'static MachineCode,
    pub(super) site: &'static Site,
}

/// The frame pointer and the code of whatever called the machine frame at `callee`, and the address that it returns to.
#[inline]
pub(super) fn compiled_caller(callee: usize) -> Option<(usize, &'static MachineCode, usize)> {
    // SAFETY: a machine frame starts with its caller's frame pointer and the address to return to.
    let [pointer, address] = unsafe { *std::ptr::with_exposed_provenance::<[usize; 2]>(callee) };
    Some((pointer, code_at(address)?, address))
}

impl CompiledFrame {
    /// The caller of the live machine frame at `callee`, if it is compiled.
    #[inline]
    pub(super) fn above(callee: usize) -> Option<CompiledFrame> {
        compiled_caller(callee).map(|(pointer, code, address)| CompiledFrame {
            pointer,
            code,
            site: code.site(address),
        })
    }

    /// The run of compiled frames that has called the live machine frame at `callee`, innermost first.
    pub fn all_above(callee: Option<usize>) -> impl Iterator<Item = CompiledFrame> {
        std::iter::successors(callee.and_then(CompiledFrame::above), |frame| CompiledFrame::above(frame.pointer))
    }

    /// Its methods, outermost first.
    pub(super) fn scopes(self) -> &'static [Scope] {
        part(&self.code.sites.scopes, &self.site.scopes)
    }

    pub(super) fn word(self, index: u16) -> *mut u64 {
        let words = self.pointer - self.code.sites.words_below as usize;
        std::ptr::with_exposed_provenance_mut::<u64>(words).wrapping_add(index.into())
    }

    /// The most room that its methods would take on a Java stack.
    pub fn interpreted_bytes(self) -> usize {
        self.scopes().iter().map(|scope| scope.code.frame_bytes).sum()
    }

    pub fn visit_roots(self, visitor: &mut dyn Visitor) {
        self.code.dependencies.owners.iter().for_each(|&owner| visitor.owner(owner));
        for &word in part(&self.code.sites.references, &self.site.references) {
            // SAFETY: the site says that this word holds a reference.
            visitor.slot(unsafe { &*self.word(word).cast::<Slot>() });
        }
    }
}

/// The methods of a run of compiled frames, innermost first.
#[derive(Default)]
pub(crate) struct Activations {
    scopes: &'static [Scope],
    /// The machine frame whose caller comes after those.
    callee: Option<usize>,
}

impl Activations {
    #[inline]
    pub fn above(callee: Option<usize>) -> Activations {
        Activations { scopes: &[], callee }
    }
}

impl Iterator for Activations {
    type Item = Activation;

    #[inline]
    fn next(&mut self) -> Option<Activation> {
        if self.scopes.is_empty() {
            let frame = CompiledFrame::above(self.callee.take()?)?;
            (self.scopes, self.callee) = (frame.scopes(), Some(frame.pointer));
        }
        self.scopes.split_off_last().map(|scope| Activation::at(scope.code, scope.index))
    }
}
