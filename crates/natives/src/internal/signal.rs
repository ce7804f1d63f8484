//! `jdk.internal.misc.Signal`: a handler notes each signal, and the process's first thread passes it on to Java.

use std::ffi::c_int;
use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, sighandler_t};

use crate::lang::thread_life;
use crate::prelude::*;
use crate::service::{attach, thread_dump};

/// The handler that stands for Java code in `Signal.handle0`.
const JAVA: i64 = 2;
/// The signals from 1 on.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
                     TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

/// A bit for each signal that has yet to be passed on.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// The futex that the dispatcher sleeps on.
static ARRIVALS: AtomicU32 = AtomicU32::new(0);

natives! {
    "jdk/internal/misc/Signal" {
        findSignal0(_, name: String) => {
            let name = match &*name { "CLD" => "CHLD", "POLL" => "IO", name => name };
            Ok(NAMES.split(' ').position(|known| known == name).map_or(-1, |at| at as i32 + 1))
        };
        handle0(_, signal: i32, handler: i64) => Ok(handle(signal, handler));
        // SAFETY: the call takes no pointer.
        raise0(_, signal: i32) => Ok(_ = unsafe { libc::raise(signal) });
    }
}

extern "C" fn note(signal: c_int) {
    PENDING.fetch_or(1 << (signal - 1), SeqCst);
    ARRIVALS.fetch_add(1, SeqCst);
    // SAFETY: waking a futex is safe in a signal handler, and with a valid address it leaves `errno` alone.
    unsafe { libc::syscall(libc::SYS_futex, ARRIVALS.as_ptr(), libc::FUTEX_WAKE, 1) };
}

extern "C" fn disregard(_: c_int) {}

fn address(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

fn install(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: the handler is one of this module's, a constant, or one that was installed before.
    unsafe { libc::signal(signal, handler) }
}

/// A failed write must throw rather than end the process. Unlike `SIG_IGN`, a handler is not inherited by children.
pub(crate) fn prepare() {
    install(libc::SIGPIPE, address(disregard));
    install(libc::SIGXFSZ, address(disregard));
}

fn handle(signal: c_int, handler: i64) -> i64 {
    let ends_process = matches!(signal, SIGHUP | SIGINT | SIGTERM);
    if matches!(signal, libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | SIGQUIT)
        || ends_process && settings().reduces_signals
    {
        return -1;
    }
    let previous = install(signal, if handler == JAVA { address(note) } else { handler as sighandler_t });
    // Under `nohup`, or in the background, these stay ignored.
    if ends_process && previous == SIG_IGN {
        install(signal, SIG_IGN);
    }
    if previous == address(note) { JAVA } else { previous as i64 }
}

/// Once the library has booted, `SIGQUIT` asks for a thread dump.
pub(crate) fn offer_thread_dumps() {
    install(SIGQUIT, if settings().reduces_signals { SIG_DFL } else { address(note) });
}

/// Passes signals on, for ever. The calling thread joins the VM only when the first one comes.
pub(crate) fn dispatch() -> ! {
    let mut attached: Option<&mut Thread> = None;
    loop {
        let (arrivals, pending) = (ARRIVALS.load(SeqCst), PENDING.swap(0, SeqCst));
        if pending == 0 {
            // SAFETY: the futex is valid, and there is no timeout.
            unsafe { libc::syscall(libc::SYS_futex, ARRIVALS.as_ptr(), libc::FUTEX_WAIT, arrivals, 0usize) };
            continue;
        }
        let t = attached.get_or_insert_with(|| Thread::attach().expect("there is room for a thread's stack"));
        t.enter_java();
        for signal in (1..=64).filter(|signal| pending >> (signal - 1) & 1 != 0) {
            if let Err(thrown) = t.scope(|t| deliver(t, signal)) {
                let class = t.catch(thrown).class();
                eprintln!("Tenon warning: Exception {class} occurred dispatching signal {signal} to handler");
            }
        }
        t.leave_java();
    }
}

fn deliver(t: &mut Thread, signal: c_int) -> Result {
    if signal == SIGQUIT {
        if !t.blocking(attach::answer_request) {
            let dump = thread_dump::text(t);
            // A closed standard output is the program's concern.
            let _ = t.blocking(|| writeln!(std::io::stdout(), "{dump}"));
        }
        return Ok(());
    }
    if t.object().is_none() {
        thread_life::adopt(t, thread_life::system_group(), Some("Signal Dispatcher"), true)?;
    }
    t.call_static("jdk/internal/misc/Signal", "dispatch", "(I)V", &[signal.into()]).map(drop)
}
