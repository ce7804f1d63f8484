//! A method's translated code, which is made at its first call and rewritten in place as it runs.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU16, AtomicU32, AtomicU64};

use parking_lot::Mutex;
use tenon_classfile::Pc;
use tenon_translate::{Instruction, Op, Translation};

use crate::intrinsics::{self, Intrinsic};
use crate::{MethodRef, Native, Result, RuntimeMethod, Thread, vm};

pub(crate) struct Code {
    pub frame_bytes: usize,
    /// The instructions, which have been taken out of `translation`.
    instructions: *mut [Instruction],
    pub intrinsic: Option<Intrinsic>,
    pub has_receiver: bool,
    pub method: MethodRef,
    pub translation: Translation,
}

impl Code {
    #[inline(always)]
    pub fn start(&self) -> *const Instruction {
        self.instructions.cast()
    }

    pub fn index(&self, ip: *const Instruction) -> usize {
        (ip.addr() - self.start().addr()) / size_of::<Instruction>()
    }

    pub fn pc(&self, ip: *const Instruction) -> Pc {
        self.translation.pc(self.index(ip))
    }

    pub fn references(&self, ip: *const Instruction) -> impl Iterator<Item = usize> {
        self.translation.references(self.index(ip))
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and no frame runs the code.
        drop(unsafe { Box::from_raw(self.instructions) });
    }
}

/// A pointer to an instruction of a method that is running.
#[derive(Clone, Copy)]
pub(super) struct Ip(pub *const Instruction);

macro_rules! parts {
    ($($name:ident: $type:ty = $atomic:ty[$offset:literal];)*) => {$(
        #[inline(always)]
        pub fn $name(self) -> $type {
            // SAFETY: the part lies within the instruction, and is written only before `op` says that it is there.
            unsafe { self.0.byte_add($offset).cast::<$atomic>().read() as $type }
        }
    )*};
}

impl Ip {
    parts! {
        a: usize = u16[2]; b: usize = u16[4]; c: usize = u16[6]; bc: usize = u32[4]; amount: i32 = i16[6];
        operand: u64 = u64[8]; low: u32 = u32[8]; high: u32 = u32[12]; distance: isize = i32[8];
        d: usize = u16[8]; e: usize = u16[10]; f: usize = u16[12];
    }

    #[inline(always)]
    pub fn op(self) -> Op {
        // SAFETY: an instruction starts with its `Op`, and only an `Op` is ever stored there.
        unsafe { std::mem::transmute::<u16, Op>(AtomicU16::from_ptr(self.0.cast_mut().cast()).load(Acquire)) }
    }

    /// What the operand points to.
    ///
    /// # Safety
    /// The instruction was quickened with the address of a `T`, which lives as long as the code.
    #[inline(always)]
    pub unsafe fn target<T>(self) -> &'static T {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::with_exposed_provenance(self.operand() as usize) }
    }

    /// Replaces `Link` with a quickened form. Threads that race to do so write the same values.
    pub fn quicken(self, op: Op, operand: u64) {
        // SAFETY: the instruction is live, and a thread that sees the new `op` sees the operand.
        unsafe {
            AtomicU64::from_ptr(self.0.cast_mut().byte_add(8).cast()).store(operand, Relaxed);
            AtomicU16::from_ptr(self.0.cast_mut().cast()).store(op as u16, Release);
        }
    }

    /// Sets `b` and `c`, which the instruction does not use as registers, ahead of [`Ip::quicken`].
    pub fn set_bc(self, value: u32) {
        // SAFETY: as in `quicken`.
        unsafe { AtomicU32::from_ptr(self.0.cast_mut().byte_add(4).cast()).store(value, Relaxed) }
    }
}

/// The operand that [`Ip::target`] turns back into `target`.
pub(super) fn address_of<T>(target: &T) -> u64 {
    std::ptr::from_ref(target).expose_provenance() as u64
}

/// What runs when a method is called.
#[derive(Default)]
pub(crate) struct Entry {
    code: AtomicPtr<Code>,
    native: AtomicPtr<Native>,
    /// Every binding so far: one that has been replaced may still be running.
    #[allow(clippy::vec_box, reason = "`native` points into the boxes")]
    bindings: Mutex<Vec<Box<Native>>>,
}

impl Entry {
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
