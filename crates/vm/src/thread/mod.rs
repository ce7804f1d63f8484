//! Java threads: their state, stacks, safepoints, monitors and sleep.

mod collection;
mod continuation;
mod monitor;
mod peer;
mod preemption;
mod request;
mod safepoint;
mod solo;
mod stack;

use std::cell::Cell;
use std::io;
use std::marker::PhantomPinned;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub use continuation::Pinned;
pub(crate) use monitor::{ILLEGAL_MONITOR_STATE, Monitors};
pub use peer::{Peer, Status};
pub(crate) use safepoint::World;
pub use stack::Activation;
pub(crate) use stack::{Frame, Stack};
use tenon_heap::{Buffer, Owner, Slot, Visitor};

use crate::compiled::Transfer;
use crate::object::Locals;
use crate::{Handle, vm};

/// The machine stack that a thread gets beyond what it asks for. Loading a deep hierarchy of classes recurses.
const MACHINE_STACK: usize = 8 << 20;

thread_local! {
    static CURRENT: Cell<*mut Thread> = const { Cell::new(std::ptr::null_mut()) };
}

/// An operating-system thread that runs Java code.
pub struct Thread {
    /// The address that frames may reach; 0 asks the thread to stop at its next call or loop.
    pub(crate) limit: AtomicUsize,
    /// The lowest machine address at which compiled code makes calls; the highest there is when `limit` is 0.
    pub(crate) machine_limit: AtomicUsize,
    pub(crate) buffer: Buffer,
    pub(crate) transfer: Transfer,
    pub(crate) stack: Stack,
    pub(crate) held: Vec<monitor::Held>,
    pub(crate) locals: Locals,
    pub(crate) exception: Slot,
    /// What other threads may use of this one.
    pub peer: Arc<Peer>,
    /// For machine code: the address of the peer's `object`.
    pub(crate) own_object: usize,
    /// `Thread.scopedValueCache`.
    pub scoped_value_cache: Slot,

    /// The virtual thread that it carries, if any.
    pub(crate) virtual_thread: Slot,
    /// The continuations that it is running, outermost first.
    mounted: Vec<continuation::Mounted>,
    resumed: Option<continuation::Resumed>,
    /// Owners that nothing else keeps alive yet.
    pub(crate) new_owners: Vec<Owner>,
    /// How many exceptions the VM is constructing.
    pub(crate) raising: u8,
    /// Whether one of them is an `OutOfMemoryError`.
    pub(crate) out_of_memory: bool,
    /// Whether it may be touching the heap.
    running: AtomicBool,
    critical_sections: u32,
    seed: Cell<u32>,
    /// How many more monitors it enters before it looks whether it runs alone.
    until_solo: Cell<u32>,
    /// The thread that stops the world reads and writes this one while it is borrowed.
    _shared: PhantomPinned,
}

impl Thread {
    /// Makes a thread that is registered, but blocked and not yet on any operating-system thread.
    fn register(stack_size: usize) -> io::Result<Box<Thread>> {
        let peer = Arc::new(Peer::new());
        let mut thread = Box::new(Thread {
            limit: AtomicUsize::new(0),
            machine_limit: AtomicUsize::new(usize::MAX),
            buffer: Buffer::default(),
            transfer: Transfer::default(),
            stack: Stack::new(stack_size)?,
            held: Vec::with_capacity(16),
            locals: Locals::new()?,
            exception: Slot::default(),
            own_object: std::ptr::from_ref(&peer.object).expose_provenance(),
            scoped_value_cache: Slot::default(),

            virtual_thread: Slot::default(),
            mounted: vec![],
            resumed: None,
            new_owners: vec![],
            raising: 0,
            out_of_memory: false,
            running: AtomicBool::new(false),
            critical_sections: 0,
            seed: Cell::new((peer.id() as u32).wrapping_mul(0x9E37_79B9) | 1),
            until_solo: Cell::new(solo::FIRST_LOOK),
            peer,
            _shared: PhantomPinned,
        });
        vm().world.add(&mut thread);
        Ok(thread)
    }

    fn adopt(self: Box<Thread>) -> &'static mut Thread {
        let thread = Box::leak(self);
        thread.stack.measure_machine_stack();
        CURRENT.set(thread);
        thread.enter_java();
        thread
    }

    /// Makes the calling operating-system thread a Java thread, which has no `java.lang.Thread` yet.
    pub fn attach() -> io::Result<&'static mut Thread> {
        Ok(Thread::register(vm().options.stack_size)?.adopt())
    }

    /// Releases the thread's monitors and frees it.
    ///
    /// # Safety
    /// It is the current thread, it has no frames, and it is not used again.
    pub unsafe fn detach(&mut self) {
        self.exit_innermost_monitors(self.held.len());
        self.critical_sections = 0;
        self.leave_java();
        vm().world.remove(self);
        CURRENT.set(std::ptr::null_mut());
        // SAFETY: `adopt` leaked the box, and the caller gives the thread up.
        drop(unsafe { Box::from_raw(self) });
    }

    /// Starts an operating-system thread that runs `body` as the `java.lang.Thread` `object`, and then detaches.
    ///
    /// `prepare` sees the new thread before it runs. A `stack_size` of 0 means the default.
    pub fn spawn(
        &mut self,
        object: Handle,
        stack_size: usize,
        prepare: impl FnOnce(&Arc<Peer>),
        body: impl FnOnce(&mut Thread) + Send + 'static,
    ) -> io::Result<()> {
        struct Unstarted(Option<Box<Thread>>);
        // SAFETY: the thread has no frames or handles yet.
        unsafe impl Send for Unstarted {}
        impl Drop for Unstarted {
            fn drop(&mut self) {
                self.0.iter().for_each(|thread| vm().world.remove(thread));
            }
        }

        let stack_size = if stack_size == 0 { vm().options.stack_size } else { stack_size };
        let thread = self.blocking(|| Thread::register(stack_size))?;
        thread.set_object(object);
        prepare(&thread.peer);
        let mut unstarted = Unstarted(Some(thread));
        let builder = std::thread::Builder::new().stack_size(stack_size.min(1 << 30) + MACHINE_STACK);
        let started = self.blocking(|| {
            builder.spawn(move || {
                let Unstarted(thread) = &mut unstarted;
                let thread = thread.take().expect("it starts once").adopt();
                body(thread);
                // SAFETY: `body` has returned, and nothing follows.
                unsafe { thread.detach() };
            })
        });
        started.map(drop)
    }

    /// The calling thread, or null if it is not attached.
    #[inline]
    pub fn current() -> *mut Thread {
        CURRENT.get()
    }

    /// Its `java.lang.Thread`.
    #[inline]
    pub fn object(&self) -> Option<Handle> {
        self.object_for(self)
    }

    /// Its `java.lang.Thread`, as a handle of `viewer`.
    #[inline]
    pub fn object_for(&self, viewer: &Thread) -> Option<Handle> {
        viewer.handle(self.peer.object.get())
    }

    /// Sets its `java.lang.Thread`.
    pub fn set_object(&self, object: Handle) {
        self.peer.object.set(object.raw());
    }

    /// What `Thread.currentThread` gives: the virtual thread that it carries, or else its own object.
    #[inline]
    pub fn current_object(&self) -> tenon_heap::Ref {
        Some(self.virtual_thread.get()).filter(|thread| !thread.is_null()).unwrap_or(self.peer.object.get())
    }

    /// `Thread.setCurrentThread`.
    pub fn set_current_object(&self, object: Handle) {
        self.virtual_thread.set(Handle::raw_or_null(Some(object).filter(|it| it.raw() != self.peer.object.get())));
    }

    /// The name of its `java.lang.Thread`.
    pub fn name(&self) -> String {
        self.name_of(self)
    }

    /// The name of this thread, or of one that it has stopped.
    pub(crate) fn name_of(&self, thread: &Thread) -> String {
        let name = self
            .handle(thread.current_object())
            .and_then(|object| object.get_object(self, vm().known().thread.offset("name")));
        name.map(|name| self.text(name)).unwrap_or_default()
    }

    /// The next number of the thread's xorshift sequence.
    #[inline]
    pub(crate) fn random(&self) -> u32 {
        let mut x = self.seed.get();
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
        self.seed.set(x);
        x
    }

    pub(crate) fn visit_roots(&self, visitor: &mut dyn Visitor) {
        let own = [
            &self.exception,
            &self.scoped_value_cache,
            &self.peer.object,
            &self.peer.blocker,
            &self.peer.stop,
            &self.virtual_thread,
        ];
        self.mounted.iter().for_each(|mounted| visitor.slot(&mounted.object));
        let held =
            self.held.iter().chain(self.mounted.iter().flat_map(|mounted| &mounted.set_aside)).map(|held| &held.object);
        own.into_iter().chain(held).chain(self.locals.slots()).for_each(|slot| visitor.slot(slot));
        self.new_owners.iter().for_each(|&owner| visitor.owner(owner));
        self.stack.visit_roots(visitor);
    }
}
