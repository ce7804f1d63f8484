//! Enters the interpreter's loop from Rust, and does for it whatever may run Java code, collect garbage or throw.

use std::ptr::NonNull;

use tenon_classfile::descriptor::Kind;
use tenon_translate::Op;

use super::execute::{Exit, execute};
use super::{Code, Ip, Registers};
use crate::compiled::Outcome;
use crate::thread::{Frame, ILLEGAL_MONITOR_STATE};
use crate::{Arguments, Handle, MethodRef, Result, RuntimeClass, Thread, Thrown, Value};

/// The instruction that the top frame has stopped at.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub ip: Ip,
    pub registers: Registers,
    pub code: &'static Code,
}

impl Thread {
    pub(crate) fn top(&mut self) -> &mut Frame {
        // SAFETY: the stack always has a frame.
        unsafe { &mut *self.stack.top }
    }

    /// The top frame's state, unless that frame stands for Rust.
    pub(super) fn stop(&mut self) -> Option<Stop> {
        let frame = self.top();
        Some(Stop { ip: Ip(frame.ip), registers: Registers(frame.registers), code: frame.code()? })
    }

    /// Pushes a frame, for whose registers [`Thread::make_room`] has found room.
    pub(crate) fn push(&mut self, frame: Frame) {
        self.stack.top = self.stack.top.wrapping_add(1);
        *self.top() = frame;
    }

    pub(crate) fn pop(&mut self) {
        self.stack.top = self.stack.top.wrapping_sub(1);
    }

    /// Readies a call of `method` with its registers at `callee`. This is a safepoint.
    #[inline]
    pub(super) fn make_room(&mut self, method: MethodRef, callee: Registers) -> Result<&'static Code> {
        let code = self.code_of(method)?;
        self.poll_or_throw()?;
        if callee.0.addr() + code.frame_bytes > self.stack.limit() {
            Err(self.throw_stack_overflow())
        } else {
            Ok(code)
        }
    }

    /// Makes the call that the top frame has stopped at, to `method`.
    pub(super) fn enter(&mut self, stop: Stop, method: MethodRef) -> Result {
        let callee = stop.registers.from(stop.ip.b());
        let code = self.make_room(method, callee)?;
        callee.set::<u64>(0, stop.registers.get(stop.ip.c()));
        self.push(Frame { ip: code.start(), registers: callee.0, code });
        Ok(())
    }

    /// Goes on after the instruction that the top frame has stopped at.
    pub(crate) fn advance(&mut self) {
        self.top().ip = self.top().ip.wrapping_add(1);
    }

    /// Gives that instruction its result, and goes on.
    pub(super) fn complete(&mut self, stop: Stop, bits: u64) {
        stop.registers.set(stop.ip.a(), bits);
        self.advance();
    }

    /// Calls exactly `method`, whose class the caller has initialized. A receiver is the first argument.
    pub fn call(&mut self, method: MethodRef, arguments: &[Value]) -> Result<Value> {
        let slots: usize = arguments.iter().map(|argument| argument.slots()).sum();
        assert_eq!(slots, usize::from(method.argument_slots), "wrong arguments for {method}");
        if !self.stack.machine_has_room() {
            return Err(self.throw_stack_overflow());
        }
        let own = self.free_registers();
        let code = self.make_room(method, own.from(1))?;
        if code.hotness.count_call() {
            self.note_hot(method, code);
        }
        arguments.iter().fold(1, |index, argument| {
            own.set(index, argument.bits());
            index + argument.slots()
        });
        self.push(Frame::for_rust(own));
        let mut start = Ok(());
        if method.entry.is_compiled() && self.has_room_for_compiled() {
            match self.call_compiled(method, own.from(1)) {
                (Outcome::Returned, result) => {
                    own.set(0, result);
                    self.advance();
                }
                (Outcome::Threw, _) => start = Err(Thrown),
                (Outcome::Left, _) => {}
            }
        } else {
            self.push(Frame { ip: code.start(), registers: own.from(1).0, code });
        }
        self.run_frames(start).map(|()| match (method.result, Kind::of(method.result)) {
            (b'V', _) => Value::Void,
            (_, Kind::Reference) => self.handle(own.get(0)).into(),
            (_, kind) => Value::primitive(kind, own.get(0)),
        })
    }

    /// The first register that no frame uses.
    pub(crate) fn free_registers(&mut self) -> Registers {
        let top = *self.top();
        Registers(top.registers)
            .from(top.code().map_or(1 + usize::from(top.is_anchor()), |code| code.translation.registers))
    }

    /// Runs the frames above the topmost one that stands for Rust, and then pops that.
    pub(crate) fn run_frames(&mut self, start: Result) -> Result {
        let outcome = self.run(start);
        self.pop();
        outcome
    }

    /// Runs until the top frame stands for Rust or is an anchor, from an exception if `start` says so.
    #[inline]
    pub(crate) fn run(&mut self, start: Result) -> Result {
        let mark = self.handle_mark();
        let mut outcome = start;
        loop {
            let unwound = outcome.or_else(|thrown| self.unwind(thrown));
            self.release_handles(mark);
            unwound?;
            // SAFETY: the frame was pushed by `call` or left by the loop, and `resume` and `unwind` keep it consistent.
            let exit = unsafe { execute(self) };
            let Some(stop) = self.stop() else { return Ok(()) };
            outcome = self.resume(exit, stop);
        }
    }

    #[inline(always)]
    fn call_native(&mut self, Stop { registers, code, .. }: Stop) -> Result<u64> {
        let native = self.native_of(code.method)?;
        let next = NonNull::new(registers.0).expect("registers are mapped");
        let result = (native.0)(self, Arguments { method: code.method, next });
        self.obey_requests()?;
        result.map(Value::bits)
    }

    /// If the frame that was just pushed only calls a native method, runs and pops it without the interpreter's loop.
    #[inline]
    pub(crate) fn run_if_native(&mut self) -> Result<Option<u64>> {
        let Some(stop) = self.stop().filter(|stop| stop.ip.op() == Op::Native) else { return Ok(None) };
        let (frame, mark) = (self.stack.top, self.handle_mark());
        let result = self.call_native(stop);
        self.release_handles(mark);
        let bits = result?;
        // A continuation that has been suspended leaves its entry on top.
        if self.stack.top != frame {
            self.complete(stop, bits);
            return Ok(None);
        }
        self.pop();
        Ok(Some(bits))
    }

    #[inline]
    fn resume(&mut self, exit: Exit, stop: Stop) -> Result {
        let Stop { ip, registers, code } = stop;
        let object = |t: &Thread, index| t.handle(registers.get(index)).expect("the loop has checked for null");
        match exit {
            Exit::Native => self.call_native(stop).map(|bits| self.complete(stop, bits))?,
            Exit::Foreign => {
                self.call_foreign(ip.operand(), registers.from(ip.b())).map(|bits| self.complete(stop, bits))?
            }
            Exit::Link => self.link_instruction(stop)?,
            Exit::Call(method) if method.is_signature_polymorphic() && ip.op() != Op::InvokeDirect => {
                self.link_instruction(stop)?
            }
            Exit::Call(method) => _ = self.make_room(method, registers.from(ip.b()))?,
            Exit::Hot(method) => self.code_of(method).map(|code| self.note_hot(method, code))?,
            Exit::HotLoop(edge) => self.note_hot_loop(edge)?,
            Exit::Threw => return Err(Thrown),
            Exit::Replaced => {}
            Exit::Poll => self.poll_or_throw()?,
            Exit::Holder => {
                let mirror = self.mirror_root(code.method.holder)?;
                ip.quicken(Op::LoadRoot, super::ip::address_of(mirror.slot()));
            }
            Exit::MonitorEnter => {
                // If the frames leave the stack instead, it is their entry that goes on, to its way out.
                self.enter_or_unmount(object(self, ip.a()));
                self.advance();
            }
            Exit::NotOwner => return Err(self.throw_bare(ILLEGAL_MONITOR_STATE)),
            Exit::Finalizable => self.register_finalizer(object(self, ip.a())).map(|()| self.advance())?,
            Exit::Throw => return Err(self.throw(object(self, ip.a()))),
            Exit::NullPointer => return Err(self.throw_bare("java/lang/NullPointerException")),
            Exit::DivisionByZero => return Err(self.throw_new("java/lang/ArithmeticException", "/ by zero")),
            Exit::OutOfBounds => {
                let (index, length) = (registers.get::<i32>(ip.c()), object(self, ip.b()).length());
                let message = format!("Index {index} out of bounds for length {length}");
                return Err(self.throw_new("java/lang/ArrayIndexOutOfBoundsException", message));
            }
            Exit::BadStore => {
                return Err(self.throw_new("java/lang/ArrayStoreException", object(self, ip.a()).class().binary_name()));
            }
            // SAFETY: the operand of `CheckCast` is its class.
            Exit::BadCast => return Err(self.throw_bad_cast(object(self, ip.b()), unsafe { ip.target() })),
            Exit::Leave => unreachable!("only a frame that stands for Rust leaves"),
        }
        Ok(())
    }

    #[cold]
    fn throw_bad_cast(&mut self, object: Handle, target: &RuntimeClass) -> Thrown {
        let class = object.class();
        let message = format!("class {class} cannot be cast to class {target} ({})", class.whereabouts_with(target));
        self.throw_new("java/lang/ClassCastException", message)
    }
}
