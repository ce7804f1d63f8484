//! Checks exception handlers (JVMS 4.10.1.6).
//!
//! Every instruction must suit every handler that covers it. The answer changes only with the locals, so a handler is
//! checked where its range starts and after each change.

use tenon_classfile::{Flow, Handler, Instruction, Opcode, Pc};

use super::Checker;
use super::faults::{Edge, Origin};
use crate::fault::{Cause, Checked, Fault};
use crate::types::Type;

pub(super) struct Catch {
    handler: Handler,
    caught: Type,
    /// The version of the locals that it was last checked against.
    checked: u32,
}

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn read_handlers(&mut self) -> Checked {
        self.catches.clear();
        self.code.handlers().try_for_each(|handler| self.read_handler(handler))?;
        self.handlers_due = if self.catches.is_empty() { usize::MAX } else { 0 };
        Ok(())
    }

    #[inline(never)]
    fn read_handler(&mut self, handler: Handler) -> Checked {
        let Handler { start, end, target, catch_type } = handler;
        for (pc, name) in [(start, "start_pc"), (end, "end_pc"), (target, "handler_pc")] {
            if !self.is_boundary(pc.into()) {
                return Err(Fault::new(Cause::Misfit, format_args!("Illegal exception table {name} {pc}")));
            }
        }
        let mut caught = Type::THROWABLE;
        if let Some(index) = catch_type {
            caught = self.env.class(index);
            if !self.env.is_assignable(caught, Type::THROWABLE).map_err(|fault| fault.at(target))? {
                self.pc = target;
                let text = format_args!("Catch type is not a subclass of Throwable in exception handler {target}");
                return Err(self.bad_type(text, Origin::Pool(index, caught), Some(Origin::Implied(Type::THROWABLE))));
            }
        }
        self.catches.push(Catch { handler, caught, checked: 0 });
        Ok(())
    }

    /// Notes that the instructions from `pc` on have other locals.
    #[inline(always)]
    pub(super) fn locals_changed(&mut self, pc: usize) {
        if !self.catches.is_empty() {
            self.locals_version += 1;
            self.handlers_due = pc;
        }
    }

    #[inline(always)]
    pub(super) fn check_handlers_if_due(&mut self) -> Checked {
        if usize::from(self.pc) >= self.handlers_due { self.check_handlers(self.this_is_uninitialized) } else { Ok(()) }
    }

    #[inline(never)]
    pub(super) fn check_handlers(&mut self, this_is_uninitialized: bool) -> Checked {
        self.env.spend(self.catches.len())?;
        self.handlers_due = usize::MAX;
        for number in 0..self.catches.len() {
            let Catch { handler, caught, ref mut checked } = self.catches[number];
            if handler.start > self.pc {
                self.handlers_due = self.handlers_due.min(handler.start.into());
            } else if self.pc < handler.end && *checked != self.locals_version {
                *checked = self.locals_version;
                if self.stack.is_empty() {
                    return Err(self.overflow());
                }
                self.check_target(handler.target.into(), Edge::Handler { caught, this_is_uninitialized })?;
            }
        }
        Ok(())
    }

    /// Until Java 21, a handler that covers `super()` or `this()` must not lead to a `return`.
    pub(super) fn check_handlers_rethrow(&mut self) -> Checked {
        let covering =
            |pc| self.catches.iter().filter(move |c| c.handler.covers(pc)).map(|c| i32::from(c.handler.target));
        let mut pending: Vec<i32> = covering(self.pc).collect();
        self.env.spend(self.marks.len() / 8)?;
        let mut seen = vec![false; self.marks.len()];
        while let Some(pc) = pending.pop() {
            let instruction = Pc::try_from(pc).ok().and_then(|pc| Instruction::decode(self.code.bytes, pc).ok());
            let Some(instruction) = instruction.filter(|instruction| instruction.opcode != Opcode::Return) else {
                return Err(self.bad_code("Bad <init> method call from after the start of a try block"));
            };
            if !std::mem::replace(&mut seen[usize::from(instruction.pc)], true) {
                self.env.spend(16 * (1 + self.catches.len()))?;
                pending.extend(covering(instruction.pc).chain(instruction.targets()));
                // HotSpot also follows the instruction after a switch.
                if !matches!(instruction.opcode.flow(), Flow::Jump | Flow::Throw) {
                    pending.push(instruction.next_pc().into());
                }
            }
        }
        Ok(())
    }
}
