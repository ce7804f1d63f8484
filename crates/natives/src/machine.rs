//! What the operating system says of the machine: its clocks, memory and processors.

use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::boot::settings;

pub(crate) fn wall_clock_nanos() -> i128 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i128)
}

pub(crate) fn monotonic_nanos() -> i64 {
    clock_nanos(libc::CLOCK_MONOTONIC)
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

/// The bytes of memory that the machine has.
pub fn physical_memory() -> u64 {
    configuration(libc::_SC_PHYS_PAGES) * rustix::param::page_size() as u64
}

pub(crate) fn processors() -> i32 {
    static FOUND: OnceLock<u64> = OnceLock::new();
    let find = || match (settings().processors, settings().heeds_container) {
        (Some(count), _) => count.into(),
        (None, true) => std::thread::available_parallelism().map_or(1, |count| count.get() as u64),
        (None, false) => configuration(libc::_SC_NPROCESSORS_ONLN),
    };
    *FOUND.get_or_init(find) as i32
}
