//! `jsr` and `ret` (JVMS 4.10.2.5): after a subroutine, the locals that it did not use are as they were before it.

use tenon_classfile::Flow;

use super::state::{Calls, Frame};
use super::{Inferrer, Number, refuse, require};

use crate::fault::Checked;
use crate::types::Type;

/// A subroutine that has been entered.
#[derive(Clone, PartialEq)]
pub(super) struct Subroutine {
    entry: Number,
    /// A bit for each local variable used since.
    used: Vec<u64>,
}

impl Subroutine {
    fn has_used(&self, local: usize) -> bool {
        self.used.get(local / 64).is_some_and(|word| word & 1 << (local % 64) != 0)
    }
}

impl Inferrer<'_, '_> {
    fn copy_calls(&mut self, calls: Calls) -> Checked<Vec<Subroutine>> {
        let subroutines = self.store.subroutines(calls);
        self.env.keep((subroutines.len() + 1) * (16 + usize::from(self.code.max_locals) / 32))?;
        Ok(subroutines.to_vec())
    }

    pub(super) fn enter_subroutine(&mut self, entry: Number, frame: &mut Frame) -> Checked {
        let mut subroutines = self.copy_calls(frame.calls)?;
        require(subroutines.iter().all(|active| active.entry != entry), "Recursive call to jsr entry")?;
        subroutines.push(Subroutine { entry, used: vec![0; usize::from(self.code.max_locals).div_ceil(64)] });
        frame.calls = self.store.calls_of(subroutines);
        frame.stack = self.store.push(frame.stack, Type::return_address(entry));
        Ok(())
    }

    /// Records in every active subroutine that a local variable was read or written.
    #[inline]
    pub(super) fn note_use(&mut self, local: usize, frame: &mut Frame) -> Checked {
        let active = self.store.subroutines(frame.calls);
        self.env.spend(active.len())?;
        if !active.iter().all(|subroutine| subroutine.has_used(local)) {
            let mut subroutines = self.copy_calls(frame.calls)?;
            subroutines.iter_mut().for_each(|subroutine| subroutine.used[local / 64] |= 1 << (local % 64));
            frame.calls = self.store.calls_of(subroutines);
        }
        Ok(())
    }

    /// The subroutines that are active on both paths, with the locals used on either.
    pub(super) fn merge_calls(&mut self, old: Calls, new: Calls) -> Checked<Calls> {
        if old == Calls::default() {
            return Ok(old);
        }
        let mut merged = self.copy_calls(old)?;
        let mut others = self.store.subroutines(new);
        self.env.spend(merged.len() * others.len())?;
        merged.retain_mut(|subroutine| {
            let Some(position) = others.iter().position(|other| other.entry == subroutine.entry) else { return false };
            subroutine.used.iter_mut().zip(&others[position].used).for_each(|(word, other)| *word |= other);
            others = &others[position + 1..];
            true
        });
        Ok(if merged == self.store.subroutines(old) { old } else { self.store.calls_of(merged) })
    }

    /// Passes the frame of a `ret` to the instruction after each `jsr` that calls its subroutine.
    pub(super) fn return_from_subroutine(&mut self, ret: Number, frame: Frame) -> Checked {
        let entry = self.store.local(frame.locals, self.steps[usize::from(ret)].operand.into()).subroutine();
        self.env.spend(self.steps.len())?;
        for caller in (0..self.steps.len()).rev() {
            let step = &mut self.steps[caller];
            if step.opcode.flow() != Flow::Subroutine || Some(step.operand) != entry {
                continue;
            }
            require(caller + 1 < self.frames.len(), "Falling off the end of the code")?;
            require(*step.returned_by.get_or_insert(ret) == ret, "Multiple returns to single jsr")?;
            // A `jsr` that has not been reached yet will ask for this `ret` again.
            let Some(at_call) = self.frames[caller] else { continue };

            let mut outer = self.copy_calls(frame.calls)?;
            let position = outer.iter().rposition(|subroutine| Some(subroutine.entry) == entry);
            let left = outer.split_off(position.ok_or_else(|| refuse("Illegal return from subroutine"))?);
            let (locals, _) = self.copy_locals(at_call.locals, frame.locals.count)?;
            for local in (0..locals.count as usize).filter(|&local| left[0].has_used(local)) {
                self.store.locals[locals.start as usize + local] = self.store.local(frame.locals, local);
            }
            let calls = self.store.calls_of(outer);
            self.merge_into(caller as Number + 1, Frame { locals, calls, ..frame })?;
        }
        Ok(())
    }
}
