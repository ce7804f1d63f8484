//! Watching the life cycle: the trace, initialization deadlocks and leaked loaders. None of it changes what a program does.

mod deadlock;
mod leaks;
pub(crate) mod record;

use std::sync::OnceLock;

pub use record::{is_tracing, start_trace, take_trace};
use tenon_trace::Waiter;

use crate::{Handle, Thread};

/// Whoever reports to the user on a run.
pub trait Observer: Send + Sync {
    /// These threads have just come to wait for each other's initializers, and will go on waiting.
    fn deadlocked(&self, cycle: &[Waiter]);

    /// The thread's handler has been given an exception that nothing caught.
    fn uncaught(&self, thread: &mut Thread, exception: Handle);

    /// The program's `main` has ended, and its thread is about to.
    fn main_ended(&self, thread: &mut Thread);

    /// The process is about to end.
    fn exiting(&self, thread: &mut Thread);
}

static OBSERVER: OnceLock<Box<dyn Observer>> = OnceLock::new();

/// Sets the process's observer, unless it has one.
pub fn observe(observer: impl Observer + 'static) {
    OBSERVER.get_or_init(|| Box::new(observer));
}

/// The process's observer.
pub fn observer() -> Option<&'static dyn Observer> {
    OBSERVER.get().map(Box::as_ref)
}
