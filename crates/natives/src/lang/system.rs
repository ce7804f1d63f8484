//! `System`, `Runtime` and `Shutdown`.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use tenon_classfile::descriptor::primitive_name;
use tenon_vm::ARRAY_BASE;

use crate::boot::{SYSTEM, exit};
use crate::prelude::*;

const ARRAY_STORE: &str = "java/lang/ArrayStoreException";

/// When `System.gc` last ran.
static COLLECTED: Mutex<Option<Instant>> = Mutex::new(None);

natives! {
    "java/lang/System" {
        registerNatives(_) => Ok(());
        setIn0(t, stream: Option<Handle>) => set_stream(t, "in", stream);
        setOut0(t, stream: Option<Handle>) => set_stream(t, "out", stream);
        setErr0(t, stream: Option<Handle>) => set_stream(t, "err", stream);
        currentTimeMillis(_) => Ok((wall_clock_nanos() / 1_000_000) as i64);
        nanoTime(_) => Ok(clock_nanos(libc::CLOCK_MONOTONIC));
        identityHashCode(t, object: Option<Handle>) => Ok(object.map_or(0, |object| t.identity_hash(object)));
        arraycopy(t, from: Handle, start: i32, to: Handle, at: i32, count: i32) => {
            copy(t, (from, start), (to, at), count)
        };
    }
    "java/lang/Runtime" {
        availableProcessors(_) => Ok(processors());
        freeMemory(_) => {
            let usage = vm().heap.usage();
            Ok(usage.capacity.saturating_sub(usage.used) as i64)
        };
        totalMemory(_) => Ok(vm().heap.usage().capacity as i64);
        maxMemory(_) => Ok(vm().heap.usage().max as i64);
        gc(t) => {
            if !settings().ignores_explicit_gc {
                t.collect_garbage();
                *COLLECTED.lock() = Some(Instant::now());
            }
            Ok(())
        };
    }
    "java/lang/Shutdown" {
        beforeHalt(_) => Ok(());
        halt0(t, status: i32) => t.scope::<Result>(|t| exit(t, status));
    }
}

pub(crate) fn since_explicit_collection() -> Duration {
    COLLECTED.lock().unwrap_or(vm().started).elapsed()
}

pub(crate) fn wall_clock_nanos() -> i128 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i128)
}

/// The reading of a clock, or -1 if there is no such clock.
pub(crate) fn clock_nanos(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: -1 };
    // SAFETY: the structure is valid.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

fn configuration(name: libc::c_int) -> u64 {
    // SAFETY: the call takes no pointer.
    unsafe { libc::sysconf(name) }.max(0) as u64
}

pub(crate) fn page_size() -> u64 {
    configuration(libc::_SC_PAGESIZE)
}

/// The bytes of memory that the machine has.
pub fn physical_memory() -> u64 {
    configuration(libc::_SC_PHYS_PAGES) * page_size()
}

pub(crate) fn processors() -> i32 {
    static FOUND: std::sync::OnceLock<u64> = std::sync::OnceLock::new();
    let find = || match (settings().processors, settings().heeds_container) {
        (Some(count), _) => count.into(),
        (None, true) => std::thread::available_parallelism().map_or(1, |count| count.get() as u64),
        (None, false) => configuration(libc::_SC_NPROCESSORS_ONLN),
    };
    *FOUND.get_or_init(find) as i32
}

fn set_stream(t: &mut Thread, name: &str, stream: Option<Handle>) -> Result {
    let system = t.system_class(SYSTEM)?;
    t.mirror(system)?.set_object(system.offset(name), stream);
    Ok(())
}

fn element_name(array: ClassRef) -> &'static str {
    primitive_name(array.name()[1]).unwrap_or("object array")
}

fn copy(t: &mut Thread, (from, start): (Handle, i32), (to, at): (Handle, i32), count: i32) -> Result {
    let (source, target) = (from.class(), to.class());
    let sides = [("source", from, start), ("destination", to, at)];
    if let Some((side, object, _)) = sides.iter().find(|(_, object, _)| !object.class().is_array()) {
        return Err(t.throw_new(ARRAY_STORE, format!("arraycopy: {side} type {} is not an array", object.class())));
    }
    let components = source.component_class.zip(target.component_class);
    if source != target && components.is_none() {
        let (source, target) = (element_name(source), element_name(target));
        return Err(
            t.throw_new(ARRAY_STORE, format!("arraycopy: type mismatch: can not copy {source}[] into {target}[]"))
        );
    }
    let out_of_bounds = |what: String, array: Handle| {
        format!("arraycopy: {what} out of bounds for {}[{}]", element_name(array.class()), array.length())
    };
    let before = |&(side, array, index): &(&str, Handle, i32)| {
        (index < 0).then(|| out_of_bounds(format!("{side} index {index}"), array))
    };
    let beyond = |&(side, array, index): &(&str, Handle, i32)| {
        let end = index as usize + count as usize;
        (end > array.length()).then(|| out_of_bounds(format!("last {side} index {end}"), array))
    };
    let fault =
        sides.iter().find_map(before).or_else(|| (count < 0).then(|| format!("arraycopy: length {count} is negative")));
    if let Some(message) = fault.or_else(|| sides.iter().find_map(beyond)) {
        return Err(t.throw_new(OUT_OF_BOUNDS, message));
    }

    let (start, at, count) = (start as usize, at as usize, count as usize);
    let unchecked = components.filter(|(given, wanted)| !given.is_subtype(wanted));
    let fitting = unchecked.map_or(count, |(_, wanted)| {
        (0..count)
            .take_while(|index| {
                t.scope(|t| {
                    let element = from.element(t, start + index);
                    element
                        .is_none_or(|it| it.is_instance_of(wanted))
                        .then(|| to.set_element(at + index, element))
                        .is_some()
                })
            })
            .count()
    });
    match unchecked {
        None => {
            let size = source.element_size().expect("it is an array");
            let (start, at) = (ARRAY_BASE + start * size, ARRAY_BASE + at * size);
            // SAFETY: both ranges are within their arrays, whose elements are of one size.
            unsafe { to.raw().pointer(at).copy_from(from.raw().pointer(start), count * size) };
            if components.is_some() && count > 0 {
                to.raw().remember_range(at, count * size);
            }
            Ok(())
        }
        Some(_) if fitting == count => Ok(()),
        Some((given, wanted)) => Err(t.throw_new(ARRAY_STORE, match wanted.is_subtype(given) {
            true => format!("arraycopy: element type mismatch: can not cast one of the elements of {given}[] to the type of the destination array, {wanted}"),
            false => format!("arraycopy: type mismatch: can not copy {given}[] into {wanted}[]"),
        })),
    }
}
