//! A frame's registers, and the types that they hold.

use tenon_heap::Ref;

/// A type that a register can hold. A register is always written whole, so that any read is forwarded from the write.
pub(crate) trait Word: Copy {
    fn from_bits(bits: u64) -> Self;
    fn to_bits(self) -> u64;
}

macro_rules! words {
    ($($type:ty: |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn from_bits($bits: u64) -> Self { $from }
            #[inline(always)]
            fn to_bits(self) -> u64 { let $value = self; $to }
        }
    )*};
}
words! {
    u64: |bits| bits, |value| value;
    i64: |bits| bits as i64, |value| value as u64;
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
    u32: |bits| bits as u32, |value| value.into();
    i32: |bits| bits as i32, |value| (value as u32).into();
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    Ref: |bits| Ref(bits as u32), |value| value.0.into();
    u16: |bits| bits as u16, |value| value.into();
    i16: |bits| bits as i16, |value| i32::from(value).to_bits();
    i8: |bits| bits as i8, |value| i32::from(value).to_bits();
    (): |_bits| (), |_nothing| 0;
    bool: |bits| bits & 1 != 0, |value| value.into();
}

/// The registers of a frame that is on the stack. Indexes come from its code, so they are within the frame.
#[derive(Clone, Copy)]
pub(crate) struct Registers(pub *mut u64);

impl Registers {
    #[inline(always)]
    pub fn get<T: Word>(self, index: usize) -> T {
        // SAFETY: the type's contract.
        T::from_bits(unsafe {
            let register = self.0.add(index);
            if size_of::<T>() == 8 { register.read() } else { register.cast::<u32>().read().into() }
        })
    }

    #[inline(always)]
    pub fn set<T: Word>(self, index: usize, value: T) {
        // SAFETY: the type's contract.
        unsafe { self.0.add(index).write(value.to_bits()) }
    }

    #[inline(always)]
    pub fn from(self, index: usize) -> Registers {
        Registers(self.0.wrapping_add(index))
    }
}
