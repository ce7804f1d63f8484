//! Monitors (JLS 17.1, 17.2), which take three bits of an object's header and no other memory while uncontended.
//!
//! The header says that a monitor is owned; each thread lists those that it owns. Threads that wait to enter one, or are
//! in its wait set, stand in a queue that is found by the object's identity hash.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tenon_heap::status::{CONTENDED, LOCKED, WAITED_ON};
use tenon_heap::{Ref, Slot};

use super::peer::{INTERRUPT, RELEASED, deadline};
use super::preemption;
use crate::{Global, Handle, Peer, Result, Status, Thread, Thrown, vm};

const SPINS: u32 = 100;
pub(crate) const ILLEGAL_MONITOR_STATE: &str = "java/lang/IllegalMonitorStateException";

/// One entry into a monitor.
pub(crate) struct Held {
    pub object: Slot,
    /// Whether leaving it releases the monitor.
    pub outermost: bool,
}

/// A thread in a monitor's queue.
pub(super) enum Sleeper {
    /// One that is asleep in the operating system, and names the object as its blocker.
    Platform(Arc<Peer>),
    /// A virtual thread that has left its carrier.
    Virtual { thread: Global, object: Global },
}

struct Queued {
    sleeper: Sleeper,
    /// In the wait set, rather than waiting to enter.
    waiting: bool,
}

impl Queued {
    fn is(&self, object: Ref, waiting: bool) -> bool {
        self.waiting == waiting
            && object
                == match &self.sleeper {
                    Sleeper::Platform(peer) => peer.blocker.get(),
                    Sleeper::Virtual { object, .. } => object.handle().raw(),
                }
    }
}

/// The queues of all monitors.
#[derive(Default)]
pub(crate) struct Monitors([Mutex<VecDeque<Queued>>; 32]);

#[inline(always)]
fn status<'a>(object: Ref) -> &'a AtomicU32 {
    // SAFETY: this module is given only current references that are not null.
    unsafe { object.status() }
}

#[inline(always)]
fn try_acquire(object: Ref) -> bool {
    status(object).fetch_or(LOCKED, Acquire) & LOCKED == 0
}

impl Thread {
    fn queue(&self, object: Ref) -> MutexGuard<'static, VecDeque<Queued>> {
        let queues = &vm().monitors.0;
        // SAFETY: as in `status`.
        queues[unsafe { object.identity_hash(|| self.random()) } as usize % queues.len()].lock()
    }

    fn owns(&self, object: Ref) -> bool {
        self.held.iter().rev().any(|held| held.object.get() == object)
    }

    /// Enters a monitor, unless another thread owns it. `object` is current and not null.
    #[inline]
    pub(crate) fn try_lock(&mut self, object: Ref) -> bool {
        let word = status(object);
        // If this thread is still alone, no other has run since the load.
        let seen = word.load(Relaxed);
        let outermost = seen & LOCKED == 0
            && (self.alone(|| word.store(seen | LOCKED, Relaxed)).is_some() || {
                self.count_atomic_change();
                try_acquire(object)
            });
        let entered = outermost || self.owns(object);
        if entered {
            self.held.push(Held { object: Slot::new(object), outermost });
        }
        entered
    }

    /// Leaves a monitor, unless this thread does not own it. It never collects garbage.
    #[inline]
    pub(crate) fn try_unlock(&mut self, object: Ref) -> bool {
        let held = match self.held.pop_if(|held| held.object.get() == object) {
            Some(held) => held,
            None => match self.take_outer_entry(object) {
                Some(held) => held,
                None => return false,
            },
        };
        if held.outermost {
            self.release(object);
        }
        true
    }

    #[cold]
    fn take_outer_entry(&mut self, object: Ref) -> Option<Held> {
        self.held.iter().rposition(|held| held.object.get() == object).map(|index| self.held.remove(index))
    }

    #[inline(always)]
    fn release(&self, object: Ref) {
        let word = status(object);
        let seen = word.load(Relaxed);
        let plainly = self.alone(|| word.store(seen - LOCKED, Release));
        if plainly.map_or_else(|| word.fetch_sub(LOCKED, Release), |()| seen) & CONTENDED != 0 {
            self.wake_successor(object);
        }
    }

    #[cold]
    fn wake_successor(&self, object: Ref) {
        let mut queue = self.queue(object);
        // A virtual thread may find no carrier if all are pinned waiting for this monitor, so one of those wakes too.
        for only_platform in [false, true] {
            let fits = |queued: &Queued| !only_platform || matches!(queued.sleeper, Sleeper::Platform(_));
            let index = queue.iter().position(|queued| fits(queued) && queued.is(object, false));
            let Some(successor) = index.and_then(|index| queue.remove(index)) else { break };
            match successor.sleeper {
                Sleeper::Platform(peer) => {
                    peer.post(RELEASED);
                    break;
                }
                Sleeper::Virtual { thread, .. } => preemption::unblock(thread),
            }
        }
        if !queue.iter().any(|queued| queued.is(object, false)) {
            status(object).fetch_and(!CONTENDED, Relaxed);
        }
    }

    /// Takes a monitor if it comes free very soon. The caller records the entry.
    pub(super) fn spin_for(&self, object: Ref) -> bool {
        (0..SPINS).any(|_| {
            std::hint::spin_loop();
            status(object).load(Relaxed) & LOCKED == 0 && try_acquire(object)
        })
    }

    /// Enters a monitor that another thread owned a moment ago, if it comes free very soon.
    #[cold]
    pub(crate) fn lock_soon(&mut self, object: Ref) -> bool {
        let entered = self.spin_for(object);
        self.held.extend(entered.then(|| Held { object: Slot::new(object), outermost: true }));
        entered
    }

    /// Queues up for a monitor, unless it is free by now.
    pub(super) fn contend(&self, object: Handle, sleeper: impl FnOnce() -> Sleeper) -> bool {
        let mut queue = self.queue(object.raw());
        let contend = |word| (word & LOCKED != 0).then_some(word | CONTENDED);
        let is_locked = status(object.raw()).fetch_update(Relaxed, Relaxed, contend).is_ok();
        queue.extend(is_locked.then(|| Queued { sleeper: sleeper(), waiting: false }));
        is_locked
    }

    pub(super) fn acquire(&mut self, object: Handle) {
        self.peer.blocker.set(object.raw());
        while !self.spin_for(object.raw()) {
            if self.contend(object, || Sleeper::Platform(self.peer.clone())) {
                self.doze(Status::Blocked, RELEASED, None);
            }
        }
        self.peer.blocker.set(Ref::NULL);
    }

    /// Enters a monitor that another thread owned a moment ago, or suspends the virtual thread to try again later.
    pub(crate) fn enter_or_unmount(&mut self, object: Handle) {
        if !self.block_unmounted(object, 0) {
            self.monitor_enter(object);
        }
    }

    /// Takes the running virtual thread out of a monitor's queue, and tells whether it was in the wait set.
    pub(super) fn leave_queue(&self, object: Handle) -> bool {
        let mut queue = self.queue(object.raw());
        let is_mine = |queued: &Queued| matches!(&queued.sleeper, Sleeper::Virtual { thread, .. } if thread.handle().raw() == self.virtual_thread.get());
        queue.iter().position(is_mine).and_then(|index| queue.remove(index)).is_some_and(|queued| queued.waiting)
    }

    /// Drops this thread's record of owning a monitor, and gives the number of times that it had entered.
    pub(super) fn forget_entries(&mut self, object: Handle) -> usize {
        self.held.extract_if(.., |held| held.object.get() == object.raw()).count()
    }

    pub(super) fn restore_entries(&mut self, object: Handle, entries: usize) {
        self.held.extend((0..entries).map(|entry| Held { object: Slot::new(object.raw()), outermost: entry == 0 }));
    }

    /// Joins the wait set of a monitor whose entries have been forgotten, and releases it.
    pub(super) fn join_wait_set(&self, object: Handle, sleeper: Sleeper) {
        self.queue(object.raw()).push_back(Queued { sleeper, waiting: true });
        status(object.raw()).fetch_or(WAITED_ON, Relaxed);
        self.release(object.raw());
    }

    /// Enters the monitor of `object`, waiting for it if need be.
    pub fn monitor_enter(&mut self, object: Handle) {
        if !self.try_lock(object.raw()) {
            self.acquire(object);
            self.restore_entries(object, 1);
        }
    }

    /// Leaves the monitor of `object`.
    pub fn monitor_exit(&mut self, object: Handle) -> Result {
        if self.try_unlock(object.raw()) { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    fn throw_not_owner(&mut self) -> Thrown {
        self.throw_new(ILLEGAL_MONITOR_STATE, "current thread is not owner")
    }

    /// Whether this thread owns the monitor of `object`.
    pub fn holds_lock(&self, object: Handle) -> bool {
        self.owns(object.raw())
    }

    /// The objects whose monitors this thread owns, outermost first, as handles of `viewer`.
    pub fn held_monitors(&self, viewer: &Thread) -> Vec<Handle> {
        self.held.iter().filter(|held| held.outermost).filter_map(|held| viewer.handle(held.object.get())).collect()
    }

    /// The object whose monitor this thread is entering or waiting on, as a handle of `viewer`.
    pub fn blocker(&self, viewer: &Thread) -> Option<Handle> {
        viewer.handle(self.peer.blocker.get())
    }

    /// Undoes the last `count` entries into monitors.
    pub(crate) fn exit_innermost_monitors(&mut self, count: usize) {
        for _ in 0..count.min(self.held.len()) {
            self.try_unlock(self.held[self.held.len() - 1].object.get());
        }
    }

    /// `Object.wait`. A virtual thread calls this only as the native method at the top of its stack.
    pub fn wait(&mut self, object: Handle, timeout: Option<Duration>) -> Result {
        if let Some(outcome) = self.resume_wait(object) {
            return outcome;
        }
        if !self.holds_lock(object) {
            return Err(self.throw_not_owner());
        }
        self.check_interrupt(None)?;
        if self.wait_unmounted(object, timeout) {
            return Ok(());
        }
        self.peer.blocker.set(object.raw());
        let entries = self.forget_entries(object);
        self.join_wait_set(object, Sleeper::Platform(self.peer.clone()));
        let waiting = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
        let notified = self.doze(waiting, RELEASED | INTERRUPT, deadline(timeout)) & RELEASED != 0 || {
            let mut queue = self.queue(object.raw());
            match queue
                .iter()
                .position(|queued| matches!(&queued.sleeper, Sleeper::Platform(peer) if Arc::ptr_eq(peer, &self.peer)))
            {
                Some(index) => queue.remove(index).is_some_and(|queued| !queued.waiting),
                None => self.peer.take(RELEASED, None) != 0,
            }
        };
        self.acquire(object);
        self.restore_entries(object, entries);
        if notified { Ok(()) } else { self.check_interrupt(None) }
    }

    /// `Object.notify`, or with `all`, `Object.notifyAll`.
    pub fn notify(&mut self, object: Handle, all: bool) -> Result {
        if !self.holds_lock(object) {
            return Err(self.throw_not_owner());
        }
        let object = object.raw();
        if status(object).load(Relaxed) & WAITED_ON != 0 {
            let mut queue = self.queue(object);
            let mut waiters = queue.iter_mut().filter(|queued| queued.is(object, true));
            for waiter in waiters.by_ref().take(if all { usize::MAX } else { 1 }) {
                waiter.waiting = false;
                match &waiter.sleeper {
                    Sleeper::Platform(peer) => peer.set_status(Status::Blocked),
                    Sleeper::Virtual { thread, .. } => preemption::notify(thread.handle()),
                }
                status(object).fetch_or(CONTENDED, Relaxed);
            }
            if waiters.next().is_none() {
                status(object).fetch_and(!WAITED_ON, Relaxed);
            }
        }
        Ok(())
    }
}
