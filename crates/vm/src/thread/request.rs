//! What is asked of a thread from outside its own code: to throw (JVMS 2.10), or to stand still until it is resumed.
//!
//! It obeys at its next call or loop, or when its native method returns. Only JDK 19 and earlier stop or suspend threads.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use tenon_heap::Ref;

use super::peer::RESUMED;
use crate::{Handle, Peer, Result, Thread, fault, vm};

impl Peer {
    #[inline(always)]
    pub(super) fn has_request(&self) -> bool {
        !self.stop.get().is_null() || self.is_suspended.load(Relaxed)
    }

    /// `Thread.resume`.
    pub fn resume(&self) {
        self.is_suspended.store(false, SeqCst);
        self.post(RESUMED);
    }
}

impl Thread {
    /// `Thread.stop`: has the thread with this [`Peer::id`] throw `exception`, and interrupts it unless it is this one.
    pub fn stop_thread(&mut self, id: u64, exception: Handle) {
        self.request_of(id, |me, thread| {
            thread.peer.stop.set(exception.raw());
            if let Some(object) = thread.object_for(me).filter(|_| me.peer.id() != id) {
                object.set(vm().known().thread_interrupted, 1u8);
                thread.peer.interrupt();
            }
        });
    }

    /// `Thread.suspend`.
    pub fn suspend_thread(&mut self, id: u64) {
        self.request_of(id, |_, thread| thread.peer.is_suspended.store(true, SeqCst));
    }

    fn request_of(&mut self, id: u64, request: impl FnOnce(&Thread, &Thread)) {
        self.stop_world(|me, all| {
            if let Some(thread) = all.iter().find(|thread| thread.peer.id() == id) {
                request(me, thread);
                thread.ask_to_stop();
            }
        });
    }

    /// A safepoint at which the thread obeys requests, and throws if it has faulted since the last such one.
    #[inline]
    pub(crate) fn poll_or_throw(&mut self) -> Result {
        let has_faulted = fault::take_pending();
        self.poll();
        if has_faulted {
            return Err(
                self.throw_new("java/lang/InternalError", "a fault occurred in an unsafe memory access operation")
            );
        }
        self.obey_requests()
    }

    #[inline(always)]
    pub(crate) fn obey_requests(&mut self) -> Result {
        if self.peer.has_request() { self.obey() } else { Ok(()) }
    }

    #[cold]
    fn obey(&mut self) -> Result {
        let peer = self.peer.clone();
        while peer.is_suspended.load(SeqCst) {
            self.blocking(|| peer.take(RESUMED, None));
        }
        let exception = self.handle(peer.stop.get());
        peer.stop.set(Ref::NULL);
        exception.map_or(Ok(()), |exception| Err(self.throw(exception)))
    }
}
