//! The loads, stores and atomic operations of `Unsafe`. Java code vouches for each address.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, fence};

use tenon_heap::Ref;
use tenon_vm::{Native, Plain};

use crate::prelude::*;

/// A place in an object, or with no object, an address. It is good until the next collection.
pub(super) fn address(base: Option<Handle>, offset: i64) -> *mut u8 {
    Handle::raw_or_null(base).pointer(offset as usize)
}

pub(super) fn natives(class: &str, name: &str) -> Option<Native> {
    (class == "jdk/internal/misc/Unsafe").then_some(())?;
    let (plain, is_volatile) = name.strip_suffix("Volatile").map_or((name, false), |plain| (plain, true));
    let (verb, kind) = plain.split_at_checked(3)?;
    let make = match kind {
        "Boolean" | "Byte" => access::<i8>,
        "Char" => access::<u16>,
        "Short" => access::<i16>,
        "Int" => access::<i32>,
        "Long" => access::<i64>,
        "Float" => access::<f32>,
        "Double" => access::<f64>,
        _ => return atomic::natives(class, name),
    };
    make(verb, is_volatile)
}

fn access<T: Plain + tenon_vm::FromArgument + Into<Value>>(verb: &str, is_volatile: bool) -> Option<Native> {
    Some(match verb {
        "get" => Native::new(move |_: &mut Thread, _: Handle, base: Option<Handle>, offset: i64| {
            let at = address(base, offset);
            // SAFETY: the caller vouches for the address, and aligns it if the access is volatile.
            Ok(unsafe { if is_volatile { T::load(at, SeqCst) } else { at.cast::<T>().read_unaligned() } })
        }),
        "put" => Native::new(move |_: &mut Thread, _: Handle, base: Option<Handle>, offset: i64, value: T| {
            let at = address(base, offset);
            // SAFETY: as above.
            unsafe { if is_volatile { value.store(at, SeqCst) } else { at.cast::<T>().write_unaligned(value) } };
            Ok(())
        }),
        _ => return None,
    })
}

/// Compares and exchanges, and gives the value that was found.
macro_rules! exchange {
    ($atomic:ty, $base:expr, $offset:expr, $expected:expr, $new:expr) => {{
        let at = address($base, $offset).cast();
        // SAFETY: the caller vouches for the address and its alignment.
        let atomic = unsafe { <$atomic>::from_ptr(at) };
        atomic.compare_exchange($expected, $new, SeqCst, SeqCst).unwrap_or_else(|found| found)
    }};
}

fn exchange_reference(base: Handle, offset: i64, expected: Option<Handle>, new: Option<Handle>) -> Ref {
    let [expected, new] = [expected, new].map(|object| Handle::raw_or_null(object).0);
    let found = exchange!(AtomicU32, Some(base), offset, expected, new);
    base.raw().remember(offset as usize);
    Ref(found)
}

mod atomic {
    use super::*;

    type Base = Option<Handle>;

    natives! {
        "jdk/internal/misc/Unsafe" {
            getReference | getReferenceVolatile(t, _: Handle, base: Handle, at: i64) => {
                Ok(base.get_object(t, at as usize))
            };
            putReference(_, _: Handle, base: Handle, at: i64, value: Base) => Ok(base.set_object(at as usize, value));
            putReferenceVolatile(_, _: Handle, base: Handle, at: i64, value: Base) => {
                base.set_object(at as usize, value);
                Ok(fence(SeqCst))
            };
            compareAndSetInt(_, _: Handle, base: Base, at: i64, old: i32, new: i32) => {
                Ok(exchange!(AtomicI32, base, at, old, new) == old)
            };
            compareAndSetLong(_, _: Handle, base: Base, at: i64, old: i64, new: i64) => {
                Ok(exchange!(AtomicI64, base, at, old, new) == old)
            };
            compareAndExchangeInt(_, _: Handle, base: Base, at: i64, old: i32, new: i32) => {
                Ok(exchange!(AtomicI32, base, at, old, new))
            };
            compareAndExchangeLong(_, _: Handle, base: Base, at: i64, old: i64, new: i64) => {
                Ok(exchange!(AtomicI64, base, at, old, new))
            };
            compareAndSetReference(_, _: Handle, base: Handle, at: i64, old: Base, new: Base) => {
                Ok(exchange_reference(base, at, old, new) == Handle::raw_or_null(old))
            };
            compareAndExchangeReference(t, _: Handle, base: Handle, at: i64, old: Base, new: Base) => {
                Ok(t.handle(exchange_reference(base, at, old, new)))
            };
            loadFence | storeFence | fullFence(_) => Ok(fence(SeqCst));
        }
    }
}
