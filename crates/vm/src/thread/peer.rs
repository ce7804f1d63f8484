//! The part of a thread that others can reach, and the ways in which a thread sleeps until they wake it.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tenon_heap::{Ref, Slot};

use crate::{Result, Thread, vm};

/// The values of `Thread.threadStatus`, which are JVMTI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are named after what the thread does")]
pub enum Status {
    New = 0,
    Terminated = 2,
    Runnable = 5,
    Sleeping = 0xE1,
    Waiting = 0x191,
    TimedWaiting = 0x1A1,
    Parked = 0x291,
    TimedParked = 0x2A1,
    Blocked = 0x401,
}

/// The permit of `LockSupport.park`.
const PERMIT: u8 = 1;
/// `Thread.interrupted` may have been set.
pub(super) const INTERRUPT: u8 = 2;
/// The monitor that the thread is queued for has been released.
pub(super) const RELEASED: u8 = 4;
/// `Thread.resume` has been called.
pub(super) const RESUMED: u8 = 8;

/// The part of a thread that others can reach. It may outlive the thread.
pub struct Peer {
    id: u64,
    pub(crate) object: Slot,
    /// The object whose monitor the thread is entering or waiting on.
    pub(crate) blocker: Slot,
    /// What `Thread.stop` asks the thread to throw.
    pub(super) stop: Slot,
    pub(super) is_suspended: AtomicBool,
    events: Mutex<u8>,
    wakeup: Condvar,
}

impl Peer {
    pub(super) fn new() -> Peer {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Relaxed);
        Peer {
            id,
            object: Slot::default(),
            blocker: Slot::default(),
            stop: Slot::default(),
            is_suspended: AtomicBool::new(false),
            events: Mutex::new(0),
            wakeup: Condvar::new(),
        }
    }

    /// A number that no other thread has had.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Gives the thread its permit, as `Unsafe.unpark` does.
    pub fn unpark(&self) {
        self.post(PERMIT);
    }

    /// Wakes the thread so that it sees its `interrupted` field, which Java code has set.
    pub fn interrupt(&self) {
        self.post(PERMIT | INTERRUPT);
    }

    pub(super) fn post(&self, events: u8) {
        *self.events.lock() |= events;
        self.wakeup.notify_one();
    }

    /// Waits for any of `events`, and takes those that have happened: none, if the deadline came first.
    pub(super) fn take(&self, events: u8, deadline: Option<Instant>) -> u8 {
        let mut posted = self.events.lock();
        let none = |posted: &mut u8| *posted & events == 0;
        match deadline {
            Some(deadline) => _ = self.wakeup.wait_while_until(&mut posted, none, deadline),
            None => self.wakeup.wait_while(&mut posted, none),
        }
        let taken = *posted & events;
        *posted &= !events;
        taken
    }

    /// Sets the status in its `java.lang.Thread`. The caller is not blocked.
    pub fn set_status(&self, status: Status) {
        let known = vm().known();
        let present = |object: &Ref| !object.is_null();
        // SAFETY: the offsets are those of a thread and its holder, and nothing moves meanwhile.
        unsafe {
            let object = Some(self.object.get()).filter(present);
            let holder = object.map(|object| known.thread_holder.map_or(object, |offset| object.get_ref(offset)));
            holder.filter(present).inspect(|holder| holder.set(known.thread_status, status as i32));
        }
    }
}

/// When a timeout that starts now ends. One too long to represent never does.
pub(super) fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

impl Thread {
    fn is_interrupted(&self) -> bool {
        let object = self.peer.object.get();
        fence(SeqCst);
        // SAFETY: the offset is that of a thread's field.
        !object.is_null() && unsafe { object.get::<u8>(vm().known().thread_interrupted) } != 0
    }

    /// Clears the interrupt status and throws `InterruptedException`, if the thread is interrupted.
    pub(super) fn check_interrupt(&mut self, message: Option<&str>) -> Result {
        let Some(object) = self.is_interrupted().then(|| self.object()).flatten() else { return Ok(()) };
        object.set(vm().known().thread_interrupted, 0u8);
        Err(self.raise("java/lang/InterruptedException", message, None))
    }

    /// Sleeps with `status` until one of `events`, the deadline or, if asked for, an interrupt; gives what happened.
    pub(super) fn doze(&mut self, status: Status, events: u8, deadline: Option<Instant>) -> u8 {
        let peer = self.peer.clone();
        peer.set_status(status);
        let taken = loop {
            let taken = self.blocking(|| peer.take(events, deadline));
            if taken != INTERRUPT || self.is_interrupted() {
                break taken;
            }
        };
        peer.set_status(Status::Runnable);
        taken
    }

    /// `Thread.sleep`.
    pub fn sleep(&mut self, duration: Duration) -> Result {
        let message = Some("sleep interrupted");
        self.check_interrupt(message)?;
        self.doze(Status::Sleeping, INTERRUPT, deadline(Some(duration)));
        self.check_interrupt(message)
    }

    /// `Unsafe.park`: takes the permit, waiting for it unless the thread is interrupted.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        let timeout = if self.is_interrupted() { Some(Duration::ZERO) } else { timeout };
        self.doze(status, PERMIT, deadline(timeout));
    }
}
