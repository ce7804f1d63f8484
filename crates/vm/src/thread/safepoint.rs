//! Safepoints: how one thread stops all others.
//!
//! A thread is *running*, and may touch the heap, or *blocked*. A running thread looks at its `limit` at every call and
//! loop; a blocked one looks at the world's flag before it runs again.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use crate::{Handle, Thread, vm};

pub(super) struct Member(pub *mut Thread);

// SAFETY: another thread uses a member's atomics, and the rest only while it is stopped.
unsafe impl Send for Member {}

/// All attached threads.
#[derive(Default)]
pub(crate) struct World {
    /// Whoever stops the world holds this lock until it goes on. Only blocked threads wait for it.
    members: Mutex<Vec<Member>>,
    stopping: AtomicBool,
}

impl World {
    pub(super) fn add(&self, thread: &mut Thread) {
        self.members.lock().push(Member(thread));
    }

    /// Whether it can be seen, without waiting, that no other thread is running.
    pub(super) fn runs_only(&self, thread: &Thread) -> bool {
        // SAFETY: a member stays allocated while the list is locked.
        let is_out = |member: &Member| std::ptr::eq(member.0, thread) || !unsafe { &(*member.0).running }.load(SeqCst);
        self.members.try_lock().is_some_and(|members| members.iter().all(is_out))
    }

    pub(super) fn remove(&self, thread: &Thread) {
        self.members.lock().retain(|member| !std::ptr::eq(member.0, thread));
    }
}

impl Thread {
    /// Stops touching the heap, so that collections need not wait for this thread. See [`Thread::blocking`].
    #[inline]
    pub fn leave_java(&mut self) {
        if self.critical_sections == 0 {
            self.running.store(false, Release);
        }
    }

    /// Undoes [`Thread::leave_java`], waiting for any collection to end.
    #[inline]
    pub fn enter_java(&mut self) {
        let world = &vm().world;
        if !self.running.swap(true, SeqCst) && world.stopping.load(SeqCst) {
            self.running.store(false, Release);
            // Nobody is stopping the world while this thread has the lock.
            let members = world.members.lock();
            self.running.store(true, SeqCst);
            drop(members);
        }
        self.end_others_solo();
    }

    /// Runs something that may wait, or take long. It must not use a handle, and collections may happen meanwhile.
    #[inline]
    pub fn blocking<T>(&mut self, body: impl FnOnce() -> T) -> T {
        self.leave_java();
        let result = body();
        self.enter_java();
        result
    }

    /// Whether it is in Java or the VM, rather than blocked or in foreign code.
    pub(crate) fn is_running(&self) -> bool {
        self.running.load(Relaxed) && self.critical_sections == 0
    }

    /// Holds off collections, even while the thread is outside Java, as a JNI critical section needs.
    pub fn enter_critical(&mut self) {
        self.critical_sections += 1;
    }

    /// Undoes [`Thread::enter_critical`].
    pub fn leave_critical(&mut self) {
        self.critical_sections = self.critical_sections.saturating_sub(1);
    }

    /// Stops here if another thread asks for that.
    #[inline]
    pub fn poll(&mut self) {
        if self.limit.load(Relaxed) == 0 {
            self.reset_limit();
        }
    }

    /// Makes the thread poll at its next call or loop.
    pub(crate) fn ask_to_stop(&self) {
        // In this order, `reset_limit` cannot miss the first.
        self.machine_limit.store(usize::MAX, SeqCst);
        self.limit.store(0, SeqCst);
    }

    /// Sets the limit that calls check to the stack's own, without losing a request to stop.
    #[cold]
    pub(super) fn reset_limit(&mut self) {
        self.limit.store(self.stack.limit(), SeqCst);
        self.machine_limit.store(self.stack.compiled_end, SeqCst);
        if crate::fault::is_pending() || self.peer.has_request() {
            self.ask_to_stop();
        }
        if vm().world.stopping.load(SeqCst) {
            self.blocking(|| {});
        }
    }

    pub(super) fn stop_world_if<T>(
        &mut self,
        needed: impl FnOnce() -> bool,
        body: impl FnOnce(&[Member]) -> T,
    ) -> Option<T> {
        let world = &vm().world;
        let members = self.blocking(|| world.members.lock());
        needed().then_some(())?;
        world.stopping.store(true, SeqCst);
        // SAFETY: a member stays allocated while the list is locked.
        let others =
            || members.iter().filter(|member| !std::ptr::eq(member.0, self)).map(|member| unsafe { &*member.0 });
        others().for_each(Thread::ask_to_stop);
        for other in others() {
            for attempt in (0u32..).take_while(|_| other.running.load(SeqCst)) {
                match attempt {
                    0..200 => std::hint::spin_loop(),
                    200..220 => std::thread::yield_now(),
                    _ => std::thread::sleep(Duration::from_micros(20)),
                }
            }
        }
        let result = body(&members);
        world.stopping.store(false, SeqCst);
        MutexGuard::unlock_fair(members);
        Some(result)
    }

    /// Stops all other threads, and shows `inspect` this thread and all attached ones.
    pub fn stop_world<T>(&mut self, inspect: impl FnOnce(&Thread, &[&Thread]) -> T) -> T {
        let me: *const Thread = self;
        // SAFETY: all threads but this one are stopped, and this one is only read.
        let body =
            |members: &[Member]| unsafe { inspect(&*me, &members.iter().map(|member| &*member.0).collect::<Vec<_>>()) };
        self.stop_world_if(|| true, body).expect("it is needed")
    }

    /// The `java.lang.Thread` of each attached thread that has one.
    pub fn all_threads(&mut self) -> Vec<Handle> {
        let members = self.blocking(|| vm().world.members.lock());
        // SAFETY: a member stays allocated while the list is locked, and its peer never changes.
        members.iter().filter_map(|member| self.handle(unsafe { &(*member.0).peer }.object.get())).collect()
    }
}
