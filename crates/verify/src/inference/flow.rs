//! Carries a frame to the instructions that can follow, and merges it into theirs (JVMS 4.10.2.2).

use tenon_classfile::{Flow, Instruction, Operand};

use super::state::{Frame, Locals, Stack};
use super::{Inferrer, Number, refuse, require};

use crate::fault::Checked;
use crate::types::Type;

impl Inferrer<'_, '_> {
    /// Applies an instruction to the frame before it, and passes the result on.
    #[inline]
    pub(super) fn visit(&mut self, number: Number, before: Frame) -> Checked {
        let step = self.steps[usize::from(number)];
        let mut after = before;
        let constructed = self.execute(step, &mut after)?;
        require(self.store.depth(after.stack) <= self.code.max_stack.into(), "Stack size too large")?;

        let flow = step.opcode.flow();
        let mut thrown_from = before;
        if matches!(flow, Flow::Subroutine | Flow::Ret) {
            // No object under construction enters or leaves a subroutine.
            let forget = |slot: Type| if slot.created_at().is_some() { Type::TOP } else { slot };
            thrown_from.locals = self.map_locals(before.locals, forget)?;
            after.locals = thrown_from.locals;
            after.stack = self.map_stack(after.stack, forget)?;
        }
        self.env.spend(self.catches.len())?;
        for position in 0..self.catches.len() {
            let catch = &self.catches[position];
            if catch.handler.covers(step.pc) {
                let (target, stack) = (catch.target, catch.stack);
                self.merge_into(target, Frame { stack, ..thrown_from })?;
                if let Some(object) = constructed {
                    let must_throw = after.must_throw || object == Type::UNINITIALIZED_THIS;
                    self.merge_into(target, Frame { stack, must_throw, ..after })?;
                }
            }
        }
        match flow {
            Flow::Next => self.merge_into(number + 1, after),
            Flow::Branch => self.merge_into(number + 1, after).and_then(|()| self.merge_into(step.operand, after)),
            Flow::Jump => self.merge_into(step.operand, after),
            Flow::Subroutine => {
                step.returned_by.inspect(|&ret| self.mark_changed(ret));
                self.merge_into(step.operand, after)
            }
            Flow::Switch => self.merge_into_cases(step.pc, after),
            Flow::Ret => self.return_from_subroutine(number, after),
            Flow::Return | Flow::Throw => Ok(()),
        }
    }

    fn merge_into_cases(&mut self, pc: u16, frame: Frame) -> Checked {
        if let Ok(Instruction { operand: Operand::Switch(switch), .. }) = Instruction::decode(self.code.bytes, pc) {
            let mut targets: Vec<_> = switch.cases().map(|(_, target)| target).collect();
            targets.reverse();
            targets.push(switch.default());
            for target in targets {
                self.merge_into(self.number_at(target).unwrap_or(Number::MAX), frame)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn merge_into(&mut self, target: Number, new: Frame) -> Checked {
        let merged = match self.frames.get(usize::from(target)) {
            None => return Err(refuse("Falling off the end of the code")),
            Some(None) => new,
            Some(&Some(old)) => match self.merge_frames(old, new)? {
                merged if merged == old => return Ok(()),
                merged => merged,
            },
        };
        self.frames[usize::from(target)] = Some(merged);
        self.mark_changed(target);
        Ok(())
    }

    /// Each part of the result is the old one itself unless it has changed.
    fn merge_frames(&mut self, old: Frame, new: Frame) -> Checked<Frame> {
        self.env.spend(8)?;
        Ok(Frame {
            stack: if old.stack == new.stack { old.stack } else { self.merge_stacks(old.stack, new.stack)? },
            locals: if old.locals == new.locals { old.locals } else { self.merge_locals(old.locals, new.locals)? },
            calls: if old.calls == new.calls { old.calls } else { self.merge_calls(old.calls, new.calls)? },
            this_is_uninitialized: old.this_is_uninitialized || new.this_is_uninitialized,
            must_throw: old.must_throw || new.must_throw,
        })
    }

    fn merge_stacks(&mut self, old: Stack, new: Stack) -> Checked<Stack> {
        let (old_depth, new_depth) = (self.store.depth(old), self.store.depth(new));
        if old_depth != new_depth {
            return Err(refuse(format_args!("Inconsistent stack height {new_depth} != {old_depth}")));
        }
        self.env.spend(2 * old_depth as usize)?;
        let mut accepted = true;
        for (old, new) in self.store.values(old).zip(self.store.values(new)) {
            // An unusable value takes anything of its own size.
            accepted = accepted && old.is_wide() == new.is_wide() && self.env.accepts(old, new)?;
        }
        if accepted {
            return Ok(old);
        }
        self.env.keep(3 * old_depth as usize)?;
        self.operands.clear();
        for (old, new) in self.store.values(old).zip(self.store.values(new)) {
            let merged = self.env.merge(old, new)?;
            require(merged != Type::TOP, "Mismatched stack types")?;
            self.operands.push(merged);
        }
        Ok(self.store.stack_of(self.operands))
    }

    fn merge_locals(&mut self, old: Locals, new: Locals) -> Checked<Locals> {
        let old = Locals { count: old.count.min(new.count), ..old };
        self.env.spend(old.count as usize / 2)?;
        let mut first = 0;
        for (&old, &new) in self.store.slots(old).iter().zip(self.store.slots(new)) {
            if !self.env.accepts(old, new)? {
                break;
            }
            first += 1;
        }
        if first == old.count {
            return Ok(old);
        }
        let (mut merged, _) = self.copy_locals(old, 0)?;
        for slot in first..merged.count {
            let (place, value) = ((merged.start + slot) as usize, self.store.local(new, slot as usize));
            self.store.locals[place] = self.env.merge(value, self.store.locals[place])?;
        }
        while self.store.slots(merged).last() == Some(&Type::TOP) {
            merged.count -= 1;
        }
        Ok(merged)
    }

    /// A copy of at least `count` slots, and those slots for changing.
    #[inline]
    pub(super) fn copy_locals(&mut self, locals: Locals, count: u32) -> Checked<(Locals, &mut [Type])> {
        self.env.keep(locals.count.max(count) as usize)?;
        Ok(self.store.copy(locals, count))
    }

    #[inline]
    pub(super) fn map_locals(&mut self, locals: Locals, change: impl Fn(Type) -> Type) -> Checked<Locals> {
        self.env.spend(locals.count as usize / 2)?;
        if self.store.slots(locals).iter().all(|&slot| change(slot) == slot) {
            return Ok(locals);
        }
        let (copy, slots) = self.copy_locals(locals, 0)?;
        slots.iter_mut().for_each(|slot| *slot = change(*slot));
        Ok(copy)
    }

    #[inline]
    pub(super) fn map_stack(&mut self, stack: Stack, change: impl Fn(Type) -> Type) -> Checked<Stack> {
        self.env.keep(3 * self.store.depth(stack) as usize)?;
        self.operands.clear();
        self.operands.extend(self.store.values(stack).map(change));
        let is_same = self.store.values(stack).eq(self.operands.iter().copied());
        Ok(if is_same { stack } else { self.store.stack_of(self.operands) })
    }
}
