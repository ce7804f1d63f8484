//! What is known of the registers at one point of a method.

use smallvec::{SmallVec, smallvec};

use crate::Register;
use crate::blocks::Context;

/// Which registers hold references or return addresses, and how deep the operand stack is.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub references: SmallVec<[u64; 2]>,
    /// Each register that holds a return address, with the call of a subroutine that made it.
    returns: Vec<(Register, Context)>,
    pub depth: u16,
}

impl State {
    pub fn new(registers: usize) -> State {
        State { references: smallvec![0; registers.div_ceil(64)], returns: vec![], depth: 0 }
    }

    #[inline]
    pub fn is_reference(&self, register: Register) -> bool {
        self.references[usize::from(register / 64)] >> (register % 64) & 1 != 0
    }

    pub fn return_address(&self, register: Register) -> Option<Context> {
        self.returns.iter().find(|entry| entry.0 == register).map(|entry| entry.1)
    }

    #[inline]
    pub fn set(&mut self, register: Register, is_reference: bool) {
        let word = &mut self.references[usize::from(register / 64)];
        *word = *word & !(1 << (register % 64)) | u64::from(is_reference) << (register % 64);
        if !self.returns.is_empty() {
            self.returns.retain(|entry| entry.0 != register);
        }
    }

    pub fn set_return_address(&mut self, register: Register, call: Context) {
        self.set(register, false);
        self.returns.push((register, call));
    }

    #[inline]
    pub fn copy(&mut self, to: Register, from: Register) {
        match self.return_address(from) {
            Some(call) => self.set_return_address(to, call),
            None => self.set(to, self.is_reference(from)),
        }
    }

    /// Keeps only what holds in `other` too, and tells whether that lost anything.
    pub fn merge(&mut self, other: &State) -> bool {
        let known = self.returns.len();
        self.returns.retain(|entry| other.returns.contains(entry));
        let mut changed = self.returns.len() != known;
        for (mine, theirs) in self.references.iter_mut().zip(&other.references) {
            changed |= *mine & !theirs != 0;
            *mine &= theirs;
        }
        changed
    }
}
