//! A collection as the VM sees it: the threads' roots, unloading, and the references that are left to enqueue.

use crate::{Handle, Thread, vm};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Instant;
use tenon_heap::{Buffer, Goal};

use super::safepoint::Member;

static COLLECTIONS: AtomicU64 = AtomicU64::new(0);

/// Collects garbage, and tells whether the heap is exhausted.
///
/// # Safety
/// All other threads are stopped where their frames and handles hold all their references.
unsafe fn collect_stopped(goal: Goal, members: &[Member]) -> bool {
    let (vm, started) = (vm(), Instant::now());
    let before = vm.heap.usage().used;
    // SAFETY: the caller's promise.
    let threads = || members.iter().map(|member| unsafe { &*member.0 });
    // SAFETY: as above, and no buffer from before is left.
    let collected = unsafe {
        members.iter().for_each(|member| (*member.0).buffer = Buffer::default());
        vm.heap.collect(goal, &mut |visitor| threads().for_each(|thread| thread.visit_roots(visitor)))
    };
    crate::compiled::after_collection(&collected.unloaded, threads());
    if collected.major {
        vm.interned.sweep();
        vm.loaders.unload(&collected.unloaded);
    }
    let number = COLLECTIONS.fetch_add(1, Release);
    if vm.options.log.gc {
        let (usage, pause) = (vm.heap.usage(), started.elapsed().as_secs_f64() * 1e3);
        let [before, after, capacity] = [before, usage.used, usage.capacity].map(|bytes| bytes >> 20);
        let kind = if collected.major { "Full" } else { "Young" };
        vm.log("gc", format_args!("GC({number}) Pause {kind} {before}M->{after}M({capacity}M) {pause:.3}ms"));
    }
    collected.exhausted
}

impl Thread {
    /// Collects all garbage and unloads classes, as `System.gc` does.
    pub fn collect_garbage(&mut self) {
        self.collect(Goal::Full);
    }

    /// Collects garbage, and tells whether the goal may now be met.
    pub(crate) fn collect(&mut self, goal: Goal) -> bool {
        let vm = vm();
        let seen = COLLECTIONS.load(Acquire);
        let needed = || goal == Goal::Full || COLLECTIONS.load(Acquire) == seen;
        // SAFETY: the world is stopped.
        let exhausted = self.stop_world_if(needed, |members| unsafe { collect_stopped(goal, members) });
        if vm.heap.has_pending_references() {
            let (lock, signal) = &vm.references_pending;
            drop(lock.lock());
            signal.notify_all();
        }
        exhausted != Some(true)
    }

    /// Waits until the collector has left references to enqueue.
    pub fn await_pending_references(&mut self) {
        let (lock, signal) = &vm().references_pending;
        self.blocking(|| signal.wait_while(&mut lock.lock(), |()| !vm().heap.has_pending_references()));
    }

    /// Takes the references that wait to be enqueued, linked through `discovered`.
    pub fn take_pending_references(&self) -> Option<Handle> {
        self.handle(vm().heap.take_pending_references())
    }
}
