//! Turns compiled frames back into the interpreter's.

use smallvec::SmallVec;
use tenon_heap::Ref;

use super::machine_code::{Location, Scope, SiteKind, part};
use super::transition::{Outcome, Return};
use super::{CompiledFrame, registry};
use crate::interpreter::{Access, Registers};
use crate::thread::Frame;
use crate::{Handle, Result, Thread, Thrown};

/// What the innermost of the rebuilt frames does first.
#[derive(Clone, Copy)]
pub(super) enum Resumption {
    /// Runs its instruction.
    Retry,
    /// Takes this result of its call.
    Return(u64),
    /// Makes its call again, with the arguments that the compiled code passed.
    Call,
    /// Deals with the pending exception.
    Throw,
}

/// Leaves the caller of the machine frame at `frame` to the interpreter, at its own request.
pub(super) extern "C" fn exit(t: &mut Thread, _: u64, frame: usize) -> Return {
    t.deoptimize_caller(frame, Resumption::Retry)
}

/// The same for a frame whose code went wrong during a call, which has now given `result`.
pub(super) extern "C" fn diverted(t: &mut Thread, result: u64, frame: usize) -> Return {
    t.deoptimize_caller(frame, Resumption::Return(result))
}

impl CompiledFrame {
    /// What a register holds for a value. Without `objects`, those that have not been made are null.
    fn read(self, location: Location, objects: &[Handle]) -> u64 {
        let sites = &self.code.sites;
        match location {
            // SAFETY: the word is part of the frame.
            Location::Word(index) => unsafe { self.word(index).read() },
            Location::Number(index) => sites.numbers[usize::from(index)],
            Location::Root(index) => sites.roots[usize::from(index)].get().0.into(),
            Location::Virtual(index) => Handle::raw_or_null(objects.get(usize::from(index)).copied()).0.into(),
        }
    }

    /// The frame of one of its scopes, in `registers`.
    fn rebuild(self, scope: &Scope, registers: Registers, objects: &[Handle]) -> Frame {
        // A dead register may still count as a reference.
        (0..scope.code.translation.registers).for_each(|register| registers.set(register, 0u64));
        for &(register, location) in part(&self.code.sites.values, &scope.registers) {
            registers.set(register.into(), self.read(location, objects));
        }
        Frame { ip: scope.code.start().wrapping_add(scope.index as usize), registers: registers.0, code: scope.code }
    }
}

impl Thread {
    pub(super) fn deoptimize_caller(&mut self, callee: usize, resumption: Resumption) -> Return {
        self.top().set_callee(callee);
        let frame = CompiledFrame::above(callee).expect("compiled code has called");
        if let SiteKind::Exit(blame) = frame.site.kind {
            registry::note_exit(self, frame.code, blame);
        }
        self.deoptimize(frame, resumption).unwrap_or_else(|_| self.unwind_compiled(frame.pointer))
    }

    /// Makes the objects that a frame has only as their fields.
    fn materialize(&mut self, frame: CompiledFrame) -> Result<Vec<Handle>> {
        let wanted = part(&frame.code.sites.objects, &frame.site.objects);
        let objects = wanted.iter().map(|object| match object.class.is_array() {
            true => self.new_array(object.class, object.length as usize),
            false => self.allocate(object.class),
        });
        let objects = objects.collect::<Result<Vec<_>>>()?;
        for (object, wanted) in objects.iter().zip(wanted) {
            for &(offset, letter, location) in &wanted.fields {
                // SAFETY: the compiled code would have stored this value there.
                unsafe {
                    Access::new(letter, false).store(object.raw(), offset as usize, frame.read(location, &objects))
                };
            }
        }
        Ok(objects)
    }

    /// The registers of the innermost scope that `resumption` fills. References are held by handles.
    fn passed(&self, frame: CompiledFrame, resumption: Resumption) -> SmallVec<[(usize, u64, Option<Handle>); 4]> {
        let Scope { code, index, .. } = *frame.scopes().last().expect("a site has a scope");
        let call = code.instruction(index);
        let pass = |index: u32, register: usize, bits: u64| {
            let is_reference = code.translation.references(index as usize).any(|other| other == register);
            (register, bits, is_reference.then(|| self.handle(Ref(bits as u32))).flatten())
        };
        match (resumption, frame.site.kind) {
            (Resumption::Return(result), _) => [pass(index + 1, call.a.into(), result)].into_iter().collect(),
            (Resumption::Call, SiteKind::Call(slots)) => {
                let register = |slot| if slot == 0 { call.c.into() } else { usize::from(call.b) + slot };
                (0..slots.into()).map(|slot| pass(index, register(slot), self.transfer.arguments[slot])).collect()
            }
            _ => SmallVec::new(),
        }
    }

    /// Interprets the rest of the innermost frame of the top anchor. It fails if that ends in an exception.
    pub(super) fn deoptimize(&mut self, frame: CompiledFrame, resumption: Resumption) -> Result<Return> {
        let mark = self.handle_mark();
        let passed = self.passed(frame, resumption);
        let objects = self.materialize(frame);

        // The last frame of a run takes its anchor's place, so that entering and leaving loops uses no machine stack.
        let (anchor, is_last) = (self.stack.top, CompiledFrame::above(frame.pointer).is_none());
        let mut registers = if is_last { Registers(self.top().registers) } else { self.free_registers() };
        if is_last {
            self.pop()
        } else {
            self.top().set_callee(frame.pointer)
        }
        for scope in frame.scopes() {
            let rebuilt = frame.rebuild(scope, registers, objects.as_deref().unwrap_or_default());
            self.push(rebuilt);
            registers = rebuilt.callee_registers();
        }
        for (register, bits, object) in passed {
            Registers(self.top().registers).set(register, object.map_or(bits, |object| object.raw().0.into()));
        }
        let start = match (objects, resumption) {
            (Err(_), _) | (_, Resumption::Throw) => Err(Thrown),
            _ => Ok(()),
        };
        if let (Ok(()), Resumption::Return(_)) = (start, resumption) {
            self.advance();
        }
        self.release_handles(mark);
        match is_last {
            true => Ok(self.leave_compiled(frame.pointer, if start.is_ok() { Outcome::Left } else { Outcome::Threw })),
            false => self.run_for(anchor, frame.pointer, start),
        }
    }

    /// Copies frames that call each other, outermost first, as the interpreter would have them. Their registers are the
    /// second part.
    pub(crate) fn interpreted_copy(&mut self, frames: &[Frame]) -> Result<(Vec<Frame>, Vec<u64>)> {
        // Innermost first, each with the number of its anchor.
        let mut compiled = SmallVec::<[_; 16]>::new();
        for (number, anchor) in frames.iter().enumerate().rev() {
            for frame in anchor.compiled_frames() {
                compiled.push((number, frame, self.materialize(frame)?));
            }
        }
        let scopes = compiled.iter().flat_map(|(_, frame, _)| frame.scopes()).map(|scope| scope.code);
        let codes = frames.iter().filter_map(Frame::code).chain(scopes);
        let (count, size) = codes.fold((0, 0), |(count, size), code| (count + 1, size + code.translation.registers));
        let (mut copies, mut words) = (Vec::with_capacity(count), vec![0; size]);
        let mut compiled = compiled.iter().rev().peekable();
        let first = Registers(words.as_mut_ptr());
        let next = |copies: &[Frame]| copies.last().map_or(first, Frame::callee_registers);
        for (number, frame) in frames.iter().enumerate() {
            if let Some(code) = frame.code() {
                let (from, to) = (Registers(frame.registers), next(&copies));
                (0..code.translation.registers).for_each(|register| to.set::<u64>(register, from.get(register)));
                copies.push(Frame { registers: to.0, ..*frame });
            }
            while let Some((_, compiled, objects)) = compiled.next_if(|(anchor, ..)| *anchor == number) {
                compiled.scopes().iter().for_each(|scope| copies.push(compiled.rebuild(scope, next(&copies), objects)));
            }
        }
        let end = |top: &Frame| {
            (top.registers.addr() - first.0.addr()) / 8 + top.code().map_or(0, |it| it.translation.registers)
        };
        words.truncate(copies.last().map_or(0, end));
        Ok((copies, words))
    }
}
