//! Virtual threads that give up their carrier to wait for a monitor, as they do from JDK 24 on.
//!
//! The VM suspends the thread and sets its state. The JDK's unblocker thread schedules it again when the VM hands it over.

use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::monitor::Sleeper;
use crate::{Global, Handle, Result, Thread, vm};

/// Values of `VirtualThread.state`.
const RUNNING: i32 = 2;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

/// The note of a suspended `Object.wait` has this bit if the wait ended by notification, and above it the number of
/// times that the monitor was entered.
const NOTIFIED: u64 = 1;
/// It has this bit once the wait has ended, and only the monitor is missing.
const REENTERING: u64 = 2;

/// The virtual threads whose monitors have been released.
static UNBLOCKED: (Mutex<Vec<Global>>, Condvar) = (Mutex::new(Vec::new()), Condvar::new());

/// The offsets of `state`, `notified` and `blockPermit`.
fn offsets(thread: Handle) -> [usize; 3] {
    static OFFSETS: OnceLock<[usize; 3]> = OnceLock::new();
    *OFFSETS.get_or_init(|| ["state", "notified", "blockPermit"].map(|name| thread.class().offset(name)))
}

fn state<'a>(thread: Handle) -> &'a AtomicI32 {
    // SAFETY: the field is an `int`, and callers do not collect while they use it.
    unsafe { AtomicI32::from_ptr(thread.raw().pointer(offsets(thread)[0]).cast()) }
}

/// Tells a virtual thread in a wait set that it now waits only for the monitor.
pub(super) fn notify(thread: Handle) {
    thread.set(offsets(thread)[1], 1u8);
    std::sync::atomic::fence(SeqCst);
    // In any other state it has yet to look at `notified`, or is on its way already.
    let _ = state(thread).fetch_update(SeqCst, SeqCst, |state| matches!(state, WAIT | TIMED_WAIT).then_some(BLOCKED));
}

pub(super) fn unblock(thread: Global) {
    UNBLOCKED.0.lock().push(thread);
    UNBLOCKED.1.notify_one();
}

impl Thread {
    /// The running virtual thread, if it can be suspended here.
    fn preemptible(&self) -> Option<Handle> {
        self.mounted.last().filter(|mounted| mounted.is_virtual_thread && vm().release() >= 24)?;
        self.handle(self.virtual_thread.get())
            .filter(|&thread| state(thread).load(SeqCst) == RUNNING && self.pinned().is_none())
    }

    /// Suspends the virtual thread until the monitor of `object` is released, and tells whether it could.
    pub(crate) fn block_unmounted(&mut self, object: Handle, note: u64) -> bool {
        let Some(thread) = self.preemptible() else { return false };
        // The handle may be an argument in a frame that is about to leave.
        let object = self.local(object);
        if self.suspend(note, Some(object)).is_err() {
            self.take_exception();
            return false;
        }
        if !self.contend(object, || Sleeper::Virtual { thread: Global::new(thread), object: Global::new(object) }) {
            thread.set(offsets(thread)[2], 1u8);
        }
        state(thread).store(BLOCKING, SeqCst);
        true
    }

    /// Starts `Object.wait` by suspending the virtual thread, and tells whether it could.
    pub(super) fn wait_unmounted(&mut self, object: Handle, timeout: Option<Duration>) -> bool {
        let Some(thread) = self.preemptible() else { return false };
        let object = self.local(object);
        let entries = self.forget_entries(object);
        if self.suspend((entries as u64) << 2, Some(object)).is_err() {
            self.take_exception();
            self.restore_entries(object, entries);
            return false;
        }
        thread.set(offsets(thread)[1], 0u8);
        timeout.inspect(|timeout| thread.set_field("timeout", timeout.as_millis() as i64));
        state(thread).store(if timeout.is_some() { TIMED_WAITING } else { WAITING }, SeqCst);
        self.join_wait_set(object, Sleeper::Virtual { thread: Global::new(thread), object: Global::new(object) });
        true
    }

    /// Ends the `Object.wait` that the thread was suspended in, if it was. That may suspend it again.
    pub(super) fn resume_wait(&mut self, object: Handle) -> Option<Result> {
        let resumed = self.resumed.take()?;
        let ended_by_notify = resumed.note & REENTERING == 0 && !resumed.was_waiting;
        let note = resumed.note | REENTERING | if ended_by_notify { NOTIFIED } else { 0 };
        if !self.spin_for(object.raw()) {
            if self.block_unmounted(object, note) {
                return Some(Ok(()));
            }
            self.acquire(object);
        }
        self.restore_entries(object, (note >> 2) as usize);
        Some(if note & NOTIFIED != 0 { Ok(()) } else { self.check_interrupt(None) })
    }

    /// `VirtualThread.takeVirtualThreadListToUnblock`: waits for threads to unblock, and links them through `next`.
    pub fn take_unblocked_threads(&mut self) -> Option<Handle> {
        let threads = self.blocking(|| {
            let mut threads = UNBLOCKED.0.lock();
            UNBLOCKED.1.wait_while(&mut threads, |threads| threads.is_empty());
            std::mem::take(&mut *threads)
        });
        let mut head = None;
        for thread in threads.iter().rev().filter_map(|thread| thread.get(self)) {
            if thread.field(self, "onWaitingList").int() == 0 {
                thread.set_field("onWaitingList", true);
                thread.set_field("next", head.replace(thread));
            }
        }
        head
    }
}
