//! Intrinsics of `Unsafe`, for aligned accesses. A null object makes the offset an address, as `Ref::pointer` has it.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use tenon_heap::{Plain, Ref};

use super::objects::present;
use super::{Intrinsic, intrinsic};
use crate::RuntimeClass;

fn aligned<T>(object: Ref, offset: u64) -> Option<*mut u8> {
    (offset as usize).is_multiple_of(size_of::<T>()).then(|| object.pointer(offset as usize))
}

/// The place that a null or current object and an offset stand for, if they pass `copyMemory`'s checks.
unsafe fn primitives(object: Ref, offset: u64) -> Option<*mut u8> {
    let is_plain = |class: &RuntimeClass| class.element_shift.is_some() && class.component_class.is_none();
    // SAFETY: the caller's promise.
    let fits = object.is_null() || offset as i64 >= 0 && is_plain(unsafe { RuntimeClass::of_object(object) });
    fits.then(|| object.pointer(offset as usize))
}

macro_rules! get {
    ($type:ty) => {
        intrinsic!(|_, object: Ref = 1, offset: u64 = 2| Some(<$type>::load(aligned::<$type>(object, offset)?, SeqCst)))
    };
}

macro_rules! put {
    ($type:ty, $order:expr) => {
        intrinsic!(|_, object: Ref = 1, offset: u64 = 2, value: $type = 4| Some(value.store(aligned::<$type>(object, offset)?, $order)))
    };
}

macro_rules! put_reference {
    ($order:expr) => {
        intrinsic!(|_, object: Ref = 1, offset: u64 = 2, value: u32 = 4| {
            value.store(aligned::<u32>(present(object)?, offset)?, $order);
            Some(object.remember(offset as usize))
        })
    };
}

macro_rules! atomic {
    ($atomic:ty, |$cell:ident, $object:ident, $offset:ident $(, $name:ident: $type:ty = $register:literal)*| $body:expr) => {
        intrinsic!(|_, $object: Ref = 1, $offset: u64 = 2 $(, $name: $type = $register)*| {
            let $cell = <$atomic>::from_ptr(aligned::<$atomic>($object, $offset)?.cast());
            Some($body)
        })
    };
}

pub(super) fn find(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    match name {
        b"loadFence" => return Some(intrinsic!(|_| Some(fence(Acquire)))),
        b"storeFence" | b"storeStoreFence" => return Some(intrinsic!(|_| Some(fence(Release)))),
        b"fullFence" => return Some(intrinsic!(|_| Some(fence(SeqCst)))),
        b"copyMemory" if descriptor.starts_with(b"(L") => {
            return Some(intrinsic!(|_, source: Ref = 1, from: u64 = 2, target: Ref = 4, to: u64 = 5, size: u64 = 7| {
                (size as i64 >= 0).then_some(())?;
                Some(primitives(target, to)?.copy_from(primitives(source, from)?, size as usize))
            }));
        }
        _ if !descriptor.starts_with(b"(Ljava/lang/Object;J")
            || descriptor.contains(&b'Z') && !descriptor.ends_with(b")Z") =>
        {
            return None;
        }
        _ => {}
    }
    let modes: [&[u8]; 4] = [b"Acquire", b"Release", b"Opaque", b"Unaligned"];
    let plain = modes.iter().find_map(|mode| name.strip_suffix(*mode)).unwrap_or(name);
    Some(match plain.strip_suffix(b"Volatile").filter(|name| name.starts_with(b"get")).unwrap_or(plain) {
        b"getByte" => get!(i8),
        b"getChar" => get!(u16),
        b"getShort" => get!(i16),
        b"getInt" | b"getFloat" | b"getReference" => get!(u32),
        b"getLong" | b"getDouble" => get!(u64),
        b"putByte" => put!(i8, Release),
        b"putChar" | b"putShort" => put!(u16, Release),
        b"putInt" | b"putFloat" => put!(u32, Release),
        b"putLong" | b"putDouble" => put!(u64, Release),
        b"putIntVolatile" => put!(u32, SeqCst),
        b"putLongVolatile" => put!(u64, SeqCst),
        b"putReference" => put_reference!(Release),
        b"putReferenceVolatile" => put_reference!(SeqCst),
        b"getAndAddInt" => atomic!(AtomicU32, |cell, object, offset, amount: u32 = 4| cell.fetch_add(amount, SeqCst)),
        b"getAndAddLong" => atomic!(AtomicU64, |cell, object, offset, amount: u64 = 4| cell.fetch_add(amount, SeqCst)),
        b"compareAndSetInt" | b"weakCompareAndSetInt" => {
            atomic!(AtomicU32, |cell, object, offset, old: u32 = 4, new: u32 = 5| cell.compare_exchange(old, new, SeqCst, SeqCst).is_ok())
        }
        b"compareAndSetLong" | b"weakCompareAndSetLong" => {
            atomic!(AtomicU64, |cell, object, offset, old: u64 = 4, new: u64 = 6| cell.compare_exchange(old, new, SeqCst, SeqCst).is_ok())
        }
        b"compareAndSetReference" | b"weakCompareAndSetReference" => {
            atomic!(AtomicU32, |cell, object, offset, old: u32 = 4, new: u32 = 5| {
                present(object)?.remember(offset as usize);
                cell.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
            })
        }
        _ => return None,
    })
}
