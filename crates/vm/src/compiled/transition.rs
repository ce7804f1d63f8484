//! Calls from the interpreter into compiled code and back, and exceptions on their way through compiled frames.

use std::sync::atomic::Ordering::Relaxed;

use super::deoptimize::Resumption;
use super::runtime::REGISTER_SLOTS;
use super::walk::compiled_caller;
use super::{CompiledFrame, stubs};
use crate::interpreter::Registers;
use crate::thread::Frame;
use crate::{MethodRef, Result, Thread};

/// How a call of compiled code has ended.
#[derive(Clone, Copy, PartialEq, Default)]
pub(crate) enum Outcome {
    /// With a result.
    #[default]
    Returned,
    /// With an exception, which is pending in the top frame.
    Threw,
    /// The interpreter goes on with the top frame, which has replaced the call or is the entry of a continuation.
    Left,
}

/// What a thread passes to and from compiled code in memory.
pub(crate) struct Transfer {
    pub(super) result: u64,
    outcome: Outcome,
    /// A call has at most 255 slots, and a linked one an appendix.
    pub(super) arguments: [u64; 256],
}

impl Default for Transfer {
    fn default() -> Transfer {
        Transfer { result: 0, outcome: Outcome::Returned, arguments: [0; 256] }
    }
}

/// Tells a stub to return `value` from the machine frame at `frame`, which drops all frames below that.
#[repr(C)]
pub(super) struct Return {
    value: u64,
    frame: usize,
}

impl Thread {
    /// Whether compiled code may be entered here. Deeper in the machine stack, all code is interpreted.
    #[inline(always)]
    pub(crate) fn has_room_for_compiled(&self) -> bool {
        let here = 0u8;
        (&raw const here).addr() > self.machine_limit.load(Relaxed)
    }

    /// Calls a method's machine entry with the arguments in `registers`, which have room for its frame.
    #[inline]
    pub(crate) fn call_compiled(&mut self, method: MethodRef, registers: Registers) -> (Outcome, u64) {
        for slot in REGISTER_SLOTS..method.argument_slots.into() {
            self.transfer.arguments[slot] = registers.get(slot);
        }
        self.run_compiled(std::ptr::from_ref(method).expose_provenance(), method.entry.machine(), registers)
    }

    /// Replaces the top frame with a compiled loop, which reads its registers.
    pub(super) fn enter_loop(&mut self, address: usize) -> Outcome {
        let registers = Registers(self.top().registers);
        self.pop();
        self.run_compiled(registers.0.expose_provenance(), address, registers).0
    }

    #[inline]
    fn run_compiled(&mut self, first: usize, address: usize, registers: Registers) -> (Outcome, u64) {
        self.push(Frame::anchor(registers));
        // SAFETY: the code is installed, and is given what it was compiled for.
        let result = unsafe { stubs::enter(self, first, address, registers.0) };
        let outcome = std::mem::take(&mut self.transfer.outcome);
        if outcome == Outcome::Returned {
            self.pop();
        }
        (outcome, result)
    }

    /// Drops the run of compiled frames above `frame`, whose anchor has been dealt with.
    pub(super) fn leave_compiled(&mut self, mut frame: usize, outcome: Outcome) -> Return {
        while let Some((caller, ..)) = compiled_caller(frame) {
            frame = caller;
        }
        self.transfer.outcome = outcome;
        Return { value: 0, frame }
    }

    /// Interprets the frames above `anchor`, which stand for the machine frame at `frame`, and returns from that.
    #[inline]
    pub(super) fn run_for(&mut self, anchor: *mut Frame, frame: usize, start: Result) -> Result<Return> {
        self.run(start)?;
        Ok(match self.stack.top == anchor {
            true => Return { value: Registers(self.top().registers).get(0), frame },
            false => self.leave_compiled(frame, Outcome::Left),
        })
    }

    /// Takes the pending exception from the machine frame at `frame` to the first caller that may have to do something.
    #[cold]
    pub(super) fn unwind_compiled(&mut self, mut frame: usize) -> Return {
        while let Some(caller) = CompiledFrame::above(frame) {
            if caller.scopes().iter().any(|scope| scope.code.stops_exceptions(scope.index)) {
                self.top().set_callee(frame);
                if let Ok(done) = self.deoptimize(caller, Resumption::Throw) {
                    return done;
                }
            }
            frame = caller.pointer;
        }
        self.pop();
        self.leave_compiled(frame, Outcome::Threw)
    }

    #[inline]
    fn push_interpreted(&mut self, method: MethodRef) -> Result {
        let (code, callee) = (self.code_of(method)?, self.free_registers());
        if callee.0.addr() + code.frame_bytes > self.stack.limit() {
            return Err(self.throw_stack_overflow());
        }
        (0..method.argument_slots.into()).for_each(|slot| callee.set(slot, self.transfer.arguments[slot]));
        self.push(Frame { ip: code.start(), registers: callee.0, code });
        if code.hotness.count_call() {
            self.note_hot(method, code);
        }
        self.poll();
        Ok(())
    }
}

/// Runs a method that compiled code has called from the machine frame at `frame`.
pub(super) extern "C" fn interpret(t: &mut Thread, method: Option<MethodRef>, frame: usize) -> Return {
    let (code, arguments) = (method.and_then(|method| method.entry.code()), t.transfer.arguments.as_mut_ptr());
    if let Some(value) = code.and_then(|code| code.try_intrinsic(t, Registers(arguments))) {
        return Return { value, frame };
    }
    let anchor = t.stack.top;
    t.top().set_callee(frame);
    let Some(method) = method.filter(|method| code.is_some() || !method.is_signature_polymorphic()) else {
        return t.deoptimize_caller(frame, Resumption::Call);
    };
    match t.push_interpreted(method).and_then(|()| t.run_if_native()) {
        Ok(Some(value)) => Return { value, frame },
        start => t.run_for(anchor, frame, start.map(drop)).unwrap_or_else(|_| t.unwind_compiled(frame)),
    }
}

/// Calls a foreign function for compiled code, from the machine frame at `frame`.
pub(super) extern "C" fn call_foreign(t: &mut Thread, operand: u64, frame: usize) -> Return {
    t.top().set_callee(frame);
    let arguments = Registers(t.transfer.arguments.as_mut_ptr());
    t.call_foreign(operand, arguments).map_or_else(|_| t.unwind_compiled(frame), |value| Return { value, frame })
}
