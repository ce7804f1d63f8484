//! The rest of `Unsafe`: offsets, classes, native memory and parking.

use std::ffi::c_void;
use std::time::Duration;

use tenon_vm::{ARRAY_BASE, ClassSource};

use super::memory_access::address;
use crate::lang::class_loader::{define, slice};
use crate::lang::thread_life::with_peer;
use crate::machine::wall_clock_nanos;
use crate::prelude::*;
use crate::reflect::invoke::instantiate;
use crate::reflect::member::field_of;

type Base = Option<Handle>;

natives! {
    "jdk/internal/misc/Unsafe" {
        registerNatives(_) => Ok(());
        arrayBaseOffset0(t, _: Handle, class: Type) => element_size(t, class).map(|_| ARRAY_BASE as i32);
        arrayIndexScale0(t, _: Handle, class: Type) => element_size(t, class);
        objectFieldOffset0(t, _: Handle, field: Handle) => offset(t, field, false);
        staticFieldOffset0(t, _: Handle, field: Handle) => offset(t, field, true);
        staticFieldBase0(t, _: Handle, field: Handle) => offset(t, field, true).map(|_| get!(t, field, clazz));
        objectFieldOffset1(t, _: Handle, class: ClassRef, name: Handle) => {
            let name = t.modified_utf8(name);
            let field = class.fields().find(|field| field.name() == name).ok_or_else(|| t.throw_bare(INTERNAL_ERROR))?;
            Ok(RuntimeClass::offset_of(&field) as i64)
        };
        shouldBeInitialized0(_, _: Handle, class: Type) => {
            Ok(class.class().is_some_and(|class| !class.is_initialized()))
        };
        ensureClassInitialized0(t, _: Handle, class: Type) => class.class().map_or(Ok(()), |class| t.initialize(class));
        allocateInstance(t, _: Handle, class: Type) => match class {
            Type::Class(class) => instantiate(t, class),
            Type::Primitive(_) => Err(t.throw_bare("java/lang/InstantiationException")),
        };
        defineClass0(t, _: Handle, name: Base, file: Handle, start: i32, length: i32, loader: Base, domain: Base) => {
            let bytes = slice(t, file, start, length)?;
            define(t, loader, name, ClassSource { bytes: bytes.into(), protection_domain: domain, ..Default::default() })
        };
        throwException(t, _: Handle, exception: Handle) => Err::<(), _>(t.throw(exception));
        unpark(t, _: Handle, thread: Base) => {
            Ok(thread.into_iter().for_each(|it| with_peer(t, it, |peer| peer.unpark())))
        };
        park(t, _: Handle, is_absolute: bool, time: i64) => {
            let nanos = if is_absolute { i128::from(time) * 1_000_000 - wall_clock_nanos() } else { time.into() };
            Ok(t.park((is_absolute || time != 0).then(|| Duration::from_nanos(nanos.clamp(0, u64::MAX.into()) as u64))))
        };
        allocateMemory0(_, _: Handle, size: i64) => Ok(reallocate(0, size));
        reallocateMemory0(_, _: Handle, at: i64, size: i64) => Ok(reallocate(at, size));
        // SAFETY: the caller vouches for the address.
        freeMemory0(_, _: Handle, at: i64) => Ok(unsafe { libc::free(address(None, at).cast()) });
        setMemory0(_, _: Handle, base: Base, at: i64, size: i64, value: i8) => {
            // SAFETY: the caller vouches for the range.
            Ok(unsafe { address(base, at).write_bytes(value as u8, size as usize) })
        };
        copyMemory0(_, _: Handle, from: Base, start: i64, to: Base, at: i64, size: i64) => {
            // SAFETY: the caller vouches for both ranges.
            Ok(unsafe { address(to, at).copy_from(address(from, start), size as usize) })
        };
        copySwapMemory0(_, _: Handle, from: Base, start: i64, to: Base, at: i64, size: i64, element: i64) => {
            // SAFETY: the caller vouches for both ranges.
            let copy = unsafe {
                address(to, at).copy_from(address(from, start), size as usize);
                std::slice::from_raw_parts_mut(address(to, at), size as usize)
            };
            Ok(copy.chunks_exact_mut(element as usize).for_each(<[u8]>::reverse))
        };
        getLoadAverage0(t, _: Handle, loads: Handle, count: i32) => {
            let loads = loads.elements_mut::<f64>(t);
            // SAFETY: the count is within the array.
            Ok(unsafe { libc::getloadavg(loads.as_mut_ptr(), count.min(loads.len() as i32)) })
        };
    }
}

fn reallocate(at: i64, size: i64) -> i64 {
    // SAFETY: the caller vouches that the address is 0 or came from here.
    unsafe { libc::realloc(address(None, at).cast::<c_void>(), size as usize) }.expose_provenance() as i64
}

fn element_size(t: &mut Thread, class: Type) -> Result<i32> {
    let size = class.class().and_then(|class| class.element_size());
    size.map(|size| size as i32).ok_or_else(|| t.throw_new(ILLEGAL_ARGUMENT, "not an array class"))
}

fn offset(t: &mut Thread, field: Handle, is_static: bool) -> Result<i64> {
    let field = Some(field_of(t, field)).filter(|field| field.is_static() == is_static);
    field.map(|field| RuntimeClass::offset_of(&field) as i64).ok_or_else(|| t.throw_bare(ILLEGAL_ARGUMENT))
}
