//! One instruction of running code: its parts, its rewriting and its profile.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use tenon_translate::{Instruction, Op};

/// A pointer to an instruction of a method that is running.
#[derive(Clone, Copy)]
pub(crate) struct Ip(pub *const Instruction);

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

    /// Makes it `LinkEarly`, for the class with this id.
    pub fn quicken_early(self, op: Op, operand: u64, class: u32) {
        self.set_profile(0, class);
        self.set_profile(1, op as u32);
        self.quicken(Op::LinkEarly, operand);
    }

    /// The form that it has or, if it is `LinkEarly`, will take.
    pub fn settled_op(self) -> Op {
        match self.op() {
            // SAFETY: `quicken_early` has stored an `Op` there, and none of those forms keeps a profile.
            Op::LinkEarly => unsafe { std::mem::transmute::<u16, Op>(self.profile()[1] as u16) },
            op => op,
        }
    }

    #[inline(always)]
    fn counter(self, index: usize) -> &'static AtomicU32 {
        // SAFETY: the profile is part of the instruction, and is accessed only through here.
        unsafe { AtomicU32::from_ptr((&raw const (*self.0).profile).cast::<u32>().add(index).cast_mut()) }
    }

    #[inline(always)]
    pub fn profile(self) -> [u32; 2] {
        [0, 1].map(|index| self.counter(index).load(Relaxed))
    }

    #[inline(always)]
    pub fn set_profile(self, index: usize, value: u32) {
        self.counter(index).store(value, Relaxed);
    }

    /// Adds one to a half of the profile, and gives that. Threads may lose each other's counts.
    #[inline(always)]
    pub fn tally(self, index: usize) -> u32 {
        let count = self.counter(index).load(Relaxed).wrapping_add(1);
        self.set_profile(index, count);
        count
    }

    /// Enters a class's id in the profile.
    #[inline(always)]
    pub fn note_class(self, class: u32) {
        match self.profile() {
            [first, _] if first == class => {}
            [_, second] if second == class || second == Instruction::MANY_CLASSES => {}
            [0, _] => self.set_profile(0, class),
            [_, 0] => self.set_profile(1, class),
            _ => self.set_profile(1, Instruction::MANY_CLASSES),
        }
    }

    /// The instruction as it is now.
    pub fn read(self) -> Instruction {
        let op = self.op();
        let registers = [self.a(), self.b(), self.c()].map(|register| register as u16);
        Instruction { profile: self.profile(), ..Instruction::new(op, registers, self.operand()) }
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
