//! A thread's Java stack, and the one way to walk it.
//!
//! Registers lie in one array, where a callee's arguments overlap its caller's operands. A second array has a
//! [`Frame`] for each call. Only an *anchor*, which stands for a run of compiled frames, points into the machine stack.

use std::io;

use tenon_classfile::Pc;
use tenon_heap::{Mapping, Slot, Visitor};
use tenon_translate::Op;

use crate::compiled::{Activations, CompiledFrame, MAX_REGISTERS};
use crate::interpreter::{Code, Instruction, Registers};
use crate::{MethodRef, Thread};

/// The registers kept back for constructing a `StackOverflowError`.
const RESERVE: usize = 4096;
/// The machine stack kept back for what runs between two calls into Java, native code included.
const MACHINE_MARGIN: usize = 192 << 10;
/// The part of that which constructing a `StackOverflowError` may use.
const MACHINE_RESERVE: usize = 96 << 10;

/// The code of a frame that stands for Rust or for compiled frames: a call whose result goes to register 0, and the way
/// out. There is one copy for each, which tells them apart.
static FROM_OUTSIDE: [[Instruction; 2]; 2] =
    [[Instruction::new(Op::InvokeStatic, [0, 1, 1], 0), Instruction::new(Op::Leave, [0; 3], 0)]; 2];

/// The record of one call.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    /// The instruction being run. In the top frame, it is up to date only outside the interpreter's loop.
    pub ip: *const Instruction,
    pub registers: *mut u64,
    /// Null in an anchor, and in the frame that stands for Rust code that has called Java.
    pub code: *const Code,
}

/// A method that is running.
#[derive(Clone, Copy, Debug)]
pub struct Activation {
    /// The method.
    pub method: MethodRef,
    /// The bytecode instruction that it is at; 0 in a native method.
    pub pc: Pc,
    registers: *const u64,
}

impl Activation {
    /// A method in a compiled frame.
    #[inline]
    pub(crate) fn at(code: &Code, index: u32) -> Activation {
        Activation { method: code.method, pc: code.translation.pc(index as usize), registers: std::ptr::null() }
    }

    /// The object in a local variable.
    ///
    /// # Safety
    /// The frame is still on its stack, its method [is never compiled](Code::shows_locals), and the variable holds a reference that the method will use again.
    pub unsafe fn reference(&self, viewer: &Thread, local: usize) -> Option<crate::Handle> {
        // SAFETY: the caller's promise; the locals are a frame's first registers.
        viewer.handle(unsafe { &*self.registers.add(local).cast::<Slot>() }.get())
    }
}

pub(crate) struct Stack {
    /// The innermost frame.
    pub top: *mut Frame,
    /// The address at which the ordinary registers end.
    end: usize,
    machine_end: usize,
    /// Below this machine address, code is interpreted, until the registers run out too.
    pub compiled_end: usize,
    in_reserve: bool,
    registers: Mapping,
    frames: Mapping,
}

impl Stack {
    pub fn new(bytes: usize) -> io::Result<Stack> {
        // A register counts as 4 bytes, so that recursion goes about as deep as in HotSpot's compiled code.
        let count = bytes.clamp(64 << 10, 1 << 30) / 4;
        // Each frame starts at least one register above its caller, so the frames never run out first.
        let all = count + RESERVE + MAX_REGISTERS + 8;
        let (registers, frames) = (Mapping::new(all * 8)?, Mapping::new(all * size_of::<Frame>())?);
        let top = frames.pointer::<Frame>();
        // SAFETY: the mapping has room for it.
        unsafe { top.write(Frame { ip: std::ptr::null(), registers: registers.pointer(), code: std::ptr::null() }) };
        Ok(Stack {
            top,
            end: registers.start() + count * 8,
            machine_end: 0,
            compiled_end: 0,
            in_reserve: false,
            registers,
            frames,
        })
    }

    /// Finds where the calling thread's machine stack ends.
    pub fn measure_machine_stack(&mut self) {
        let (mut start, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are initialized before they are read, and then destroyed.
        unsafe {
            let mut attributes = std::mem::zeroed();
            if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
                libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
                libc::pthread_attr_destroy(&mut attributes);
            }
        }
        self.machine_end = start.addr() + MACHINE_MARGIN.min(size / 2);
        let allowed = (&raw const size).addr().saturating_sub((self.end - self.registers.start()) / 2);
        self.compiled_end = allowed.max(self.machine_end + 2 * MACHINE_MARGIN);
    }

    /// The address that registers may reach.
    pub fn limit(&self) -> usize {
        self.end + if self.in_reserve { RESERVE * 8 } else { 0 }
    }

    /// Whether the machine stack has room for another call into Java.
    #[inline]
    pub fn machine_has_room(&self) -> bool {
        let here = 0u8;
        (&raw const here).addr() + if self.in_reserve { MACHINE_RESERVE } else { 0 } > self.machine_end
    }

    pub fn contains(&self, address: usize) -> bool {
        (self.registers.start()..self.end + (RESERVE + MAX_REGISTERS) * 8).contains(&address)
    }

    /// All frames, outermost first.
    fn frames(&self) -> &[Frame] {
        let bottom = self.frames.pointer::<Frame>();
        // SAFETY: every frame up to the top has been written.
        unsafe { std::slice::from_raw_parts(bottom, self.top.offset_from_unsigned(bottom) + 1) }
    }

    pub fn compiled_frames(&self) -> impl Iterator<Item = CompiledFrame> {
        self.frames().iter().flat_map(Frame::compiled_frames)
    }

    pub fn visit_roots(&self, visitor: &mut dyn Visitor) {
        self.compiled_frames().for_each(|frame| frame.visit_roots(visitor));
        self.frames().iter().filter_map(Frame::code).for_each(|code| visitor.owner(code.method.holder.owner));
        each_reference(self.frames(), |slot| visitor.slot(slot));
    }
}

/// Visits the registers that hold references in the topmost frames of a stack.
pub(super) fn each_reference(frames: &[Frame], mut visit: impl FnMut(&Slot)) {
    // A callee's arguments are its own to report.
    let mut callee = usize::MAX;
    for frame in frames.iter().rev() {
        if let Some(code) = frame.code() {
            let registers = code.references(frame.ip).map(|index| frame.registers.wrapping_add(index));
            // SAFETY: the map says that this register of the frame holds a reference.
            registers
                .filter(|register| register.addr() < callee)
                .for_each(|register| visit(unsafe { &*register.cast() }));
        }
        callee = frame.registers.addr();
    }
}

impl Frame {
    /// The frame that stands for Rust code about to call Java. It has one register, for the result.
    pub fn for_rust(own: Registers) -> Frame {
        Frame { ip: FROM_OUTSIDE[0].as_ptr(), registers: own.0, code: std::ptr::null() }
    }

    /// An anchor. Its second register has the machine frame that its innermost compiled frame has called.
    #[inline(always)]
    pub fn anchor(own: Registers) -> Frame {
        Frame { ip: FROM_OUTSIDE[1].as_ptr(), registers: own.0, code: std::ptr::null() }
    }

    #[inline(always)]
    pub fn is_anchor(&self) -> bool {
        FROM_OUTSIDE[1].as_ptr_range().contains(&self.ip)
    }

    /// Readies an anchor for a call out of its compiled frames, which has the machine frame at `callee`.
    #[inline(always)]
    pub fn set_callee(&mut self, callee: usize) {
        self.ip = FROM_OUTSIDE[1].as_ptr();
        Registers(self.registers).set(1, callee as u64);
    }

    /// The frames that an anchor stands for, innermost first.
    pub fn compiled_frames(&self) -> impl Iterator<Item = CompiledFrame> + use<> {
        CompiledFrame::all_above(self.callee())
    }

    #[inline]
    fn callee(&self) -> Option<usize> {
        self.is_anchor().then(|| Registers(self.registers).get::<u64>(1) as usize)
    }

    /// Where the registers of the method that it is calling start.
    pub fn callee_registers(&self) -> Registers {
        // SAFETY: the frame is at an instruction.
        Registers(self.registers).from(unsafe { (*self.ip).b }.into())
    }

    #[inline]
    pub(super) fn activation(&self) -> Option<Activation> {
        self.code().map(|code| Activation { method: code.method, pc: code.pc(self.ip), registers: self.registers })
    }

    #[inline(always)]
    pub fn code(&self) -> Option<&'static Code> {
        // SAFETY: a frame keeps its method's class, and so its code, alive.
        unsafe { self.code.as_ref() }
    }
}

impl Thread {
    /// The methods that are running, innermost first. Hidden and native ones are included; the carrier of a virtual thread
    /// is not.
    pub fn frames(&self) -> impl Iterator<Item = Activation> + '_ {
        let entry = self.virtual_thread_entry().unwrap_or_default();
        let (mut frames, mut compiled) = (self.stack.frames(), Activations::default());
        std::iter::from_fn(move || {
            loop {
                if let Some(activation) = compiled.next() {
                    return Some(activation);
                }
                let frame = frames.split_off_last().filter(|&frame| !std::ptr::eq(frame, entry))?;
                match frame.activation() {
                    None => compiled = Activations::above(frame.callee()),
                    found => return found,
                }
            }
        })
    }

    /// Runs `body` with the stack's reserve open, unless it is open already.
    pub(crate) fn in_stack_reserve<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> Option<T> {
        if std::mem::replace(&mut self.stack.in_reserve, true) {
            return None;
        }
        self.reset_limit();
        let result = body(self);
        self.stack.in_reserve = false;
        self.reset_limit();
        Some(result)
    }
}
