//! Fields of any type, for the accesses that are too rare to have an instruction of their own.

use std::sync::atomic::{Ordering, fence};

use tenon_heap::Ref;

/// The first letter of a field's descriptor, and whether the field is volatile.
#[derive(Clone, Copy)]
pub(crate) struct Access(pub u8);

impl Access {
    const VOLATILE: u8 = 0x80;

    pub fn new(letter: u8, volatile: bool) -> Access {
        Access(letter | if volatile { Access::VOLATILE } else { 0 })
    }

    /// Reads the field as a register holds it.
    ///
    /// # Safety
    /// `object` is current, and has a field of this type at `offset`.
    #[inline(never)]
    pub unsafe fn load(self, object: Ref, offset: usize) -> u64 {
        // SAFETY: the caller's promise.
        let bits = unsafe {
            match self.0 & !Access::VOLATILE {
                b'Z' | b'B' => u64::from(i32::from(object.get::<i8>(offset)) as u32),
                b'S' => u64::from(i32::from(object.get::<i16>(offset)) as u32),
                b'C' => object.get::<u16>(offset).into(),
                b'J' | b'D' => object.get(offset),
                _ => object.get::<u32>(offset).into(),
            }
        };
        fence(Ordering::Acquire);
        bits
    }

    /// Writes a register to the field.
    ///
    /// # Safety
    /// As for [`Access::load`].
    #[inline(never)]
    pub unsafe fn store(self, object: Ref, offset: usize, bits: u64) {
        fence(Ordering::Release);
        // SAFETY: the caller's promise.
        unsafe {
            match self.0 & !Access::VOLATILE {
                b'Z' => object.set(offset, bits as u8 & 1),
                b'B' => object.set(offset, bits as u8),
                b'S' | b'C' => object.set(offset, bits as u16),
                b'I' | b'F' => object.set(offset, bits as u32),
                b'J' | b'D' => object.set(offset, bits),
                _ => object.set_ref(offset, Ref(bits as u32)),
            }
        }
        if self.0 & Access::VOLATILE != 0 {
            fence(Ordering::SeqCst);
        }
    }
}
