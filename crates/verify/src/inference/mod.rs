//! Verification by type inference (JVMS 4.10.2): data-flow analysis until no frame changes.
//!
//! Which classes get loaded, and even some verdicts, depend on the order in which frames meet. So, like the JDK's old
//! verifier, this keeps a frame for every instruction and sweeps the code from the top until nothing is left to do.

mod decoding;
mod flow;
mod instructions;
mod lattice;
mod state;
mod subroutines;

use std::fmt::Display;

use tenon_classfile::Code;

use crate::environment::Environment;
use crate::fault::{Cause, Checked, Fault};
use crate::types::Type;
use crate::{Body, FrameView, Trace};
use decoding::{Catch, Step};
use state::{Frame, Locals, Store};

/// An instruction's place among those of its method.
type Number = u16;

/// The memory of an [`Inferrer`] between methods.
#[derive(Default)]
pub(crate) struct Buffers {
    steps: Vec<Step>,
    numbers: Vec<Option<Number>>,
    catches: Vec<Catch>,
    frames: Vec<Option<Frame>>,
    changed: Vec<u64>,
    store: Store,
    operands: Vec<Type>,
}

impl Buffers {
    /// Whether the last method has a `jsr` that is never reached, to a subroutine that returns to others.
    pub(crate) fn has_dead_call(&self) -> bool {
        self.steps.iter().zip(&self.frames).any(|(step, frame)| frame.is_none() && step.returned_by.is_some())
    }
}

struct Inferrer<'m, 'a> {
    env: &'m mut Environment<'a>,
    code: &'m Code<'a>,
    result: Type,
    steps: &'m mut Vec<Step>,
    /// The instruction that starts at each position.
    numbers: &'m mut Vec<Option<Number>>,
    catches: &'m mut Vec<Catch>,
    /// The frame before each instruction that has been reached.
    frames: &'m mut Vec<Option<Frame>>,
    /// A bit for each instruction whose frame has changed since it was last looked at.
    changed: &'m mut Vec<u64>,
    store: &'m mut Store,
    /// The values that the current instruction has popped, topmost first.
    operands: &'m mut Vec<Type>,
}

#[cold]
fn refuse(text: impl Display) -> Box<Fault> {
    Fault::new(Cause::Inference, text)
}

#[inline]
fn require(condition: bool, text: &str) -> Checked {
    if condition { Ok(()) } else { Err(refuse(text)) }
}

/// Verifies one method.
pub(crate) fn infer(Body { env, method, code, trace }: Body<'_, '_>, buffers: &mut Buffers) -> Checked {
    let Buffers { steps, numbers, catches, frames, changed, store, operands } = buffers;
    store.clear();
    frames.clear();
    let result = env.arguments(method, &mut store.locals);
    let mut inferrer = Inferrer { env, code, result, steps, numbers, catches, frames, changed, store, operands };
    let outcome = inferrer.decode().and_then(|()| inferrer.sweep());
    if let Some(trace) = trace {
        inferrer.trace(trace)?;
    }
    outcome
}

impl Inferrer<'_, '_> {
    fn sweep(&mut self) -> Checked {
        self.frames.resize(self.steps.len(), None);
        self.changed.clear();
        self.changed.resize(self.steps.len().div_ceil(64), 0);
        let this_is_uninitialized = self.store.locals.first() == Some(&Type::UNINITIALIZED_THIS);
        let locals = Locals { start: 0, count: self.store.locals.len() as u32 };
        self.frames[0] = Some(Frame { locals, this_is_uninitialized, ..Frame::default() });
        self.mark_changed(0);

        let mut from = 0;
        while let Some(number) = self.next_changed(from).or_else(|| self.next_changed(0)) {
            self.env.spend(8 + if number < from { self.changed.len() } else { 0 })?;
            // For the values that it pushes: seldom more than one, in a node the size of three slots.
            self.env.keep(4)?;
            self.changed[number / 64] &= !(1 << (number % 64));
            if let Some(before) = self.frames[number] {
                self.visit(number as Number, before).map_err(|fault| self.locate(fault, number, before))?;
            }
            from = number + 1;
        }
        Ok(())
    }

    #[inline]
    fn mark_changed(&mut self, number: Number) {
        self.changed[usize::from(number) / 64] |= 1 << (number % 64);
    }

    #[inline]
    fn next_changed(&self, from: usize) -> Option<usize> {
        let mut word = from / 64;
        let mut bits = self.changed.get(word)? & u64::MAX << (from % 64);
        while bits == 0 {
            word += 1;
            bits = *self.changed.get(word)?;
        }
        Some(word * 64 + bits.trailing_zeros() as usize)
    }

    fn view(&self, frame: Frame) -> FrameView {
        let mut stack = Vec::new();
        self.store.values(frame.stack).collect::<Vec<_>>().iter().rev().for_each(|value| value.append_to(&mut stack));
        FrameView::of(self.env.names, self.store.slots(frame.locals), &stack)
    }

    #[cold]
    fn locate(&self, mut fault: Box<Fault>, number: usize, frame: Frame) -> Box<Fault> {
        fault.context = Some(self.view(frame));
        fault.at(self.steps[number].pc)
    }

    fn trace(&mut self, trace: &mut Trace) -> Checked {
        trace.clear();
        for number in 0..self.frames.len() {
            if let Some(frame) = self.frames[number] {
                let view = self.view(frame);
                self.env.keep(16 * (view.locals.len() + view.stack.len()))?;
                trace.push((self.steps[number].pc, view));
            }
        }
        Ok(())
    }
}
