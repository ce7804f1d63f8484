//! The VM's half of `java.lang.invoke`. The JDK turns method handles into bytecode; the VM resolves their members, asks
//! the JDK to link call sites, and jumps from a `MemberName` to its method.

mod bootstrap;
mod foreign;
mod generate;
mod member_name;

use std::sync::OnceLock;

pub(crate) use member_name::native;
use tenon_heap::Ref;

use crate::{MethodRef, Result, Thread};

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";
const MEMBER_NAME: &str = "java/lang/invoke/MemberName";

/// The signature-polymorphic methods that the VM itself carries out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Linkage {
    Basic,
    Static,
    Special,
    /// `linkToVirtual` and `linkToInterface`.
    Selected,
    Native,
}

impl Linkage {
    pub fn of(method: MethodRef) -> Option<Linkage> {
        method.is_signature_polymorphic().then_some(())?;
        Some(match method.name() {
            b"invokeBasic" => Linkage::Basic,
            b"linkToStatic" => Linkage::Static,
            b"linkToSpecial" => Linkage::Special,
            b"linkToVirtual" | b"linkToInterface" => Linkage::Selected,
            b"linkToNative" => Linkage::Native,
            _ => return None,
        })
    }
}

/// The fields that lead from a method handle to its code. They are small enough to fit in an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Offsets {
    form: u8,
    vmentry: u8,
    /// In a `MemberName`: the address of its method, then the offset of its field.
    target: u8,
}

impl Offsets {
    pub fn get(t: &mut Thread) -> Result<Offsets> {
        static OFFSETS: OnceLock<Offsets> = OnceLock::new();
        if let Some(&offsets) = OFFSETS.get() {
            return Ok(offsets);
        }
        let form = t.system_class("java/lang/invoke/MethodHandle")?.offset("form");
        let vmentry = t.system_class("java/lang/invoke/LambdaForm")?.offset("vmentry");
        let target = t.system_class(MEMBER_NAME)?.injected_offset();
        let [form, vmentry, target] =
            [form, vmentry, target].map(|offset| u8::try_from(offset).expect("these classes are small"));
        Ok(*OFFSETS.get_or_init(|| Offsets { form, vmentry, target }))
    }

    pub fn pack(self) -> u32 {
        u32::from_le_bytes([self.target, self.form, self.vmentry, 0])
    }

    #[inline(always)]
    pub fn unpack(bits: u32) -> Offsets {
        let [target, form, vmentry, _] = bits.to_le_bytes();
        Offsets { form, vmentry, target }
    }

    /// The method of a `MemberName`.
    ///
    /// # Safety
    /// `member` is current, and has been resolved to a method. Its `clazz` keeps that alive.
    #[inline(always)]
    pub unsafe fn method(self, member: Ref) -> MethodRef {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::with_exposed_provenance(member.get::<u64>(self.target.into()) as usize) }
    }

    /// The method that runs a method handle.
    ///
    /// # Safety
    /// `handle` is a current method handle. The JDK prepares its form before it can be called.
    #[inline(always)]
    pub unsafe fn entry_point(self, handle: Ref) -> MethodRef {
        // SAFETY: the caller's promise.
        unsafe { self.method(handle.get_ref(self.form.into()).get_ref(self.vmentry.into())) }
    }
}
