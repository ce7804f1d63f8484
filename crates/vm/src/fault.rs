//! An access to a mapped file that has been cut short: the thread goes on with zeros, and then throws `InternalError`.
//!
//! As on HotSpot, the error comes a little after the access: at the thread's next call or loop. Until
//! then a page of zeros stands in for the file's, whose mapping is set aside so that the next access faults again.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::{Thread, vm};

/// A page that zeros stand in for, and where its mapping is meanwhile. One instruction touches only a few pages.
static DISPLACED: [[AtomicUsize; 2]; 64] = [const { [const { AtomicUsize::new(0) }; 2] }; 64];
static NEXT: AtomicUsize = AtomicUsize::new(0);
/// Guards the two above. A signal handler can only spin.
static IS_LOCKED: AtomicBool = AtomicBool::new(false);
static PAGE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static HAS_FAULTED: Cell<bool> = const { Cell::new(false) };
}

fn locked<T>(body: impl FnOnce() -> T) -> T {
    while IS_LOCKED.swap(true, Acquire) {
        std::thread::yield_now();
    }
    let result = body();
    IS_LOCKED.store(false, Release);
    result
}

fn put_back(entry: &[AtomicUsize; 2]) {
    let ([page, aside], size) = (entry.each_ref().map(|word| word.swap(0, Relaxed)), PAGE.load(Relaxed));
    if page != 0 {
        // SAFETY: the mapping returns to where it was taken from.
        unsafe { libc::mremap(aside as _, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, page) };
    }
}

/// Lets zeros stand in for the page at this address, and tells whether they do.
fn displace(address: usize) -> bool {
    let size = PAGE.load(Relaxed);
    let page = address / size * size;
    if DISPLACED.iter().any(|entry| entry[0].load(Relaxed) == page) {
        return true;
    }
    let entry = &DISPLACED[NEXT.fetch_add(1, Relaxed) % DISPLACED.len()];
    put_back(entry);
    // SAFETY: the page belongs to a file and holds nothing, and its address is never free for another mapping.
    unsafe {
        let aside = libc::mremap(page as _, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_DONTUNMAP, 0usize);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        aside != libc::MAP_FAILED && {
            entry.iter().zip([page, aside.addr()]).for_each(|(word, value)| word.store(value, Relaxed));
            libc::mmap(page as _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) != libc::MAP_FAILED
        }
    }
}

extern "C" fn on_bus_error(signal: c_int, information: &libc::siginfo_t, _: *mut c_void) {
    // SAFETY: this signal comes with an address, and only atomics of the interrupted thread are used.
    let (address, thread) = unsafe { (information.si_addr().addr(), Thread::current().as_ref()) };
    let is_image = || vm().jdk.image().bytes().as_ptr_range().contains(&std::ptr::without_provenance(address));
    match thread.filter(|thread| information.si_code == libc::BUS_ADRERR && thread.is_running() && !is_image()) {
        Some(thread) if locked(|| displace(address)) => {
            HAS_FAULTED.set(true);
            thread.ask_to_stop();
        }
        // SAFETY: the calls take no pointer. The signal ends the process once this handler returns.
        _ => unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        },
    }
}

pub(crate) fn install_handler() {
    // SAFETY: the structure is valid when zeroed, and the handler has the signature that the flag asks for.
    unsafe {
        PAGE.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, Relaxed);
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_bus_error as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

/// Whether the calling thread has an error to throw.
pub(crate) fn is_pending() -> bool {
    HAS_FAULTED.get()
}

/// Whether it has, after which the next access faults again.
#[inline]
pub(crate) fn take_pending() -> bool {
    let has_faulted = HAS_FAULTED.replace(false);
    if has_faulted {
        std::hint::cold_path();
        locked(|| DISPLACED.iter().for_each(put_back));
    }
    has_faulted
}
