//! A method's translated code, which is made at its first call and rewritten in place as it runs.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize};

use parking_lot::Mutex;
use tenon_classfile::{MethodFlags, Pc};
use tenon_translate::{Case, Handler, Instruction, Register, Translation};

use super::Registers;
use crate::compiled::{Hotness, call_interpreter};

use crate::intrinsics::{self, Intrinsic};
use crate::{MethodRef, Native, Result, RuntimeMethod, Thread, vm};

/// A method in register form, with its profile.
pub struct Code {
    pub(crate) frame_bytes: usize,
    pub(crate) hotness: Hotness,
    /// The instructions and the cases of switches, which have been taken out of `translation`.
    instructions: *mut [Instruction],
    pub(super) switches: *mut [Case],
    /// How often each row of the exception table has caught something.
    pub(super) catches: Box<[AtomicU32]>,
    pub(crate) intrinsic: Option<Intrinsic>,
    pub(crate) has_receiver: bool,
    /// The method, in the version that the code was translated from.
    pub method: MethodRef,
    /// What it was translated from; nothing for a native method.
    pub bytecode: &'static [u8],
    /// All but the instructions and the cases of switches.
    pub translation: Translation,
}

impl Code {
    #[inline(always)]
    pub(crate) fn start(&self) -> *const Instruction {
        self.instructions.cast()
    }

    pub(crate) fn index(&self, ip: *const Instruction) -> usize {
        (ip.addr() - self.start().addr()) / size_of::<Instruction>()
    }

    pub(crate) fn pc(&self, ip: *const Instruction) -> Pc {
        self.translation.pc(self.index(ip))
    }

    pub(crate) fn references(&self, ip: *const Instruction) -> impl Iterator<Item = usize> {
        self.translation.references(self.index(ip))
    }

    /// How many instructions it has.
    pub fn size(&self) -> usize {
        self.instructions.len()
    }

    /// The rows of the exception table that cover an instruction, in the order of search, each with its number.
    pub fn handlers_at(&self, index: u32) -> impl Iterator<Item = (usize, &Handler)> {
        let handlers = &self.translation.handlers;
        let first = handlers.partition_point(|row| row.end <= index);
        (first..).zip(&handlers[first..]).take_while(move |(_, row)| row.start <= index)
    }

    /// The registers that tell which monitors a frame must leave when an exception ends it.
    pub fn monitor_registers(&self) -> impl Iterator<Item = Register> {
        let is_synchronized = self.method.flags().contains(MethodFlags::SYNCHRONIZED);
        is_synchronized.then_some(self.translation.monitor).into_iter().chain(self.translation.entries)
    }

    /// Whether a frame at this instruction may catch an exception, or have a monitor to leave.
    pub(crate) fn stops_exceptions(&self, index: u32) -> bool {
        self.monitor_registers().next().is_some() || self.handlers_at(index).next().is_some()
    }

    /// Whether the VM reads its local variables when it walks a stack, so that it has to be interpreted.
    pub fn shows_locals(&self) -> bool {
        matches!(self.method.name(), b"executePrivileged" | b"runWith") && self.method.holder.is_privileged()
    }

    /// Whether the VM has code of its own for the method.
    pub fn has_intrinsic(&self) -> bool {
        self.intrinsic.is_some()
    }

    /// Whether that may write to the heap, or order accesses to it.
    pub fn intrinsic_writes(&self) -> bool {
        intrinsics::writes(self.method)
    }

    /// The result of its intrinsic, unless it has none or that declines.
    #[inline(always)]
    pub(crate) fn try_intrinsic(&self, t: &mut Thread, arguments: Registers) -> Option<u64> {
        let result = self.intrinsic?(t, arguments);
        if result.is_none() {
            self.hotness.declined.store(true, Relaxed);
        }
        result
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the pointers came from boxes, and no frame runs the code.
        drop(unsafe { (Box::from_raw(self.instructions), Box::from_raw(self.switches)) });
    }
}

/// What runs when a method is called.
pub(crate) struct Entry {
    /// What compiled code calls: the method's own compiled code, or the way into the interpreter.
    pub machine: AtomicUsize,
    code: AtomicPtr<Code>,
    native: AtomicPtr<Native>,
    /// Every binding so far: one that has been replaced may still be running.
    #[allow(clippy::vec_box, reason = "`native` points into the boxes")]
    bindings: Mutex<Vec<Box<Native>>>,
}

fn interpreter_entry() -> usize {
    (call_interpreter as *const ()).expose_provenance()
}

impl Default for Entry {
    fn default() -> Entry {
        let (code, native, bindings) = Default::default();
        Entry { machine: AtomicUsize::new(interpreter_entry()), code, native, bindings }
    }
}

impl Entry {
    #[inline(always)]
    pub fn machine(&self) -> usize {
        self.machine.load(Acquire)
    }

    #[inline(always)]
    pub fn is_compiled(&self) -> bool {
        self.machine() != interpreter_entry()
    }

    pub fn set_machine(&self, address: Option<usize>) {
        self.machine.store(address.unwrap_or_else(interpreter_entry), Release);
    }

    #[inline(always)]
    pub fn code(&self) -> Option<&'static Code> {
        // SAFETY: the code lives as long as the method.
        unsafe { self.code.load(Acquire).as_ref() }
    }

    /// Exchanges code with a method that lives as long. The world is stopped.
    pub fn swap_code(&self, other: &Entry) {
        other.code.store(self.code.swap(other.code.load(Acquire), Release), Release);
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let code = *self.code.get_mut()
            && !code.is_null()
        {
            // SAFETY: the pointer came from a box, and the class is being unloaded.
            drop(unsafe { Box::from_raw(code) });
        }
    }
}

impl RuntimeMethod {
    /// Whether it has been translated, as it is at its first call.
    pub fn is_translated(&self) -> bool {
        self.entry.code().is_some()
    }

    /// Binds a native method to code, or with `None` makes it look for code again, as JNI's `RegisterNatives` does.
    pub fn set_native(&self, native: Option<Native>) {
        let mut bindings = self.entry.bindings.lock();
        let pointer = native.map(|native| &raw mut **bindings.push_mut(Box::new(native)));
        self.entry.native.store(pointer.unwrap_or_default(), Release);
    }
}

impl Thread {
    /// The code of a method, which is translated if this is its first call.
    #[inline]
    pub(crate) fn code_of(&mut self, method: MethodRef) -> Result<&'static Code> {
        method.entry.code().map_or_else(|| self.translate(method), Ok)
    }

    /// Translates a method of the JDK ahead of its first call. None of those is too large, so nothing is thrown.
    pub fn translate_ahead(&mut self, method: MethodRef) {
        if !method.is_abstract() && self.code_of(method).is_err() {
            self.take_exception();
        }
    }

    fn translate(&mut self, method: MethodRef) -> Result<&'static Code> {
        if method.is_abstract() {
            return Err(self.throw_new("java/lang/AbstractMethodError", format!("'{method}'")));
        }
        let intrinsic = intrinsics::find(method);
        let mut translation = Translation::of(method.file(), method.info(), intrinsic.is_some()).map_err(|error| {
            self.throw_new("java/lang/InternalError", format!("Tenon cannot run '{method}': {error}"))
        })?;
        let instructions = Box::into_raw(std::mem::take(&mut translation.instructions));
        let code = Box::into_raw(Box::new(Code {
            frame_bytes: 8 * translation.registers,
            hotness: Hotness::new(),
            catches: translation.handlers.iter().map(|_| AtomicU32::new(0)).collect(),
            bytecode: method.bytecode().map_or(&[], |code| code.bytes),
            switches: Box::into_raw(std::mem::take(&mut translation.switches)),
            instructions,
            intrinsic,
            has_receiver: !method.is_static(),
            method,
            translation,
        }));
        if method.entry.code.compare_exchange(std::ptr::null_mut(), code, Release, Relaxed).is_err() {
            // SAFETY: another thread's translation came first, and nothing has seen this one.
            drop(unsafe { Box::from_raw(code) });
        }
        Ok(method.entry.code().expect("it was just set"))
    }

    /// The code of a native method, which is bound if it has none.
    #[inline]
    pub(super) fn native_of(&mut self, method: MethodRef) -> Result<&'static Native> {
        loop {
            // SAFETY: a binding lives as long as the method.
            if let Some(native) = unsafe { method.entry.native.load(Acquire).as_ref() } {
                return Ok(native);
            }
            let native = crate::invoke::native(method).map_or_else(|| vm().natives.bind(self, method), Ok)?;
            method.set_native(Some(native));
        }
    }
}
