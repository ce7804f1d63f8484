//! The start and the end of a `java.lang.Thread`, and the register of those that are alive.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex, RwLock};
use tenon_vm::{Global, Peer, Status};

use crate::boot::initialized;
use crate::prelude::*;

const NORMAL_PRIORITY: i32 = 5;

/// A thread that is alive.
pub(crate) struct Living {
    pub(crate) peer: Arc<Peer>,
    pub(crate) is_daemon: bool,
    /// The clock of its processor time, once it runs.
    pub(crate) clock: Option<libc::clockid_t>,
}

/// How many threads there are and have been.
pub(crate) struct Census {
    /// Those alive that are not daemons.
    pub(crate) users: usize,
    pub(crate) started: usize,
    pub(crate) peak: usize,
}

/// The living threads, by the id that each keeps in `Thread.eetop`.
pub(crate) static LIVING: RwLock<BTreeMap<u64, Living>> = RwLock::new(BTreeMap::new());
pub(crate) static CENSUS: Mutex<Census> = Mutex::new(Census { users: 0, started: 0, peak: 0 });
static NO_USERS: Condvar = Condvar::new();
/// The groups `system` and `main`.
static GROUPS: OnceLock<[Global; 2]> = OnceLock::new();

/// The object with a thread's priority, status and daemon flag: from JDK 19 on, not the thread itself.
pub(crate) fn holder(t: &Thread, thread: Handle) -> Option<Handle> {
    if vm().release() >= 19 { get!(t, thread, holder).object() } else { Some(thread) }
}

/// The id of a thread's peer, or 0 if it is not alive.
pub(crate) fn peer_id(t: &Thread, thread: Handle) -> u64 {
    get!(t, thread, eetop).long() as u64
}

/// Does something to a thread's peer, if it is alive.
pub(crate) fn with_peer(t: &Thread, thread: Handle, action: impl FnOnce(&Peer)) {
    if let Some(living) = LIVING.read().get(&peer_id(t, thread)) {
        action(&living.peer);
    }
}

fn enrol(thread: Handle, peer: &Arc<Peer>, is_daemon: bool) {
    let mut living = LIVING.write();
    living.insert(peer.id(), Living { peer: peer.clone(), is_daemon, clock: None });
    let mut census = CENSUS.lock();
    census.users += usize::from(!is_daemon);
    census.started += 1;
    census.peak = census.peak.max(living.len());
    set!(thread, eetop: peer.id() as i64);
    peer.set_status(Status::Runnable);
}

fn strike_off(id: u64) {
    if LIVING.write().remove(&id).is_some_and(|living| !living.is_daemon) {
        CENSUS.lock().users -= 1;
        NO_USERS.notify_all();
    }
}

fn note_clock(t: &Thread) {
    let mut clock = 0;
    // SAFETY: the calling thread exists, and the pointer is valid.
    let is_known = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) } == 0;
    LIVING.write().entry(t.peer.id()).and_modify(|living| living.clock = is_known.then_some(clock));
}

/// Makes the first thread groups, and the object of the main thread.
pub(crate) fn adopt_main(t: &mut Thread) -> Result {
    let class = initialized(t, "java/lang/ThreadGroup")?;
    let system = t.construct(class, "()V", &[])?;
    let name = t.new_string("main")?;
    let main = t.construct(class, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &[system.into(), name.into()])?;
    GROUPS.get_or_init(|| [system, main].map(Global::new));
    construct(t, main, Some("main"), false).map(drop)
}

pub(crate) fn system_group() -> Option<Handle> {
    GROUPS.get().map(|[system, _]| system.handle())
}

/// Gives a `java.lang.Thread` to a thread that Java did not start. Its group is `main` by default.
pub(crate) fn adopt(t: &mut Thread, group: Option<Handle>, name: Option<&str>, is_daemon: bool) -> Result {
    let group = group.unwrap_or_else(|| GROUPS.get().expect("the VM has booted")[1].handle());
    let thread = construct(t, group, name, is_daemon)?;
    if vm().release() < 19 {
        t.call_method(group, "add", "(Ljava/lang/Thread;)V", &[thread.into()])?;
    }
    Ok(())
}

fn construct(t: &mut Thread, group: Handle, name: Option<&str>, is_daemon: bool) -> Result<Handle> {
    let thread = t.new_instance(vm().known().thread)?;
    // The constructor takes the current thread, which is this very object, for the parent.
    t.set_object(thread);
    holder(t, thread).inspect(|&holder| set!(holder, priority: NORMAL_PRIORITY));
    let (last, value) = match name {
        Some(name) => ("String", t.new_string(name)?.into()),
        None => ("Runnable", Value::NULL),
    };
    t.call_method(thread, "<init>", &format!("(Ljava/lang/ThreadGroup;Ljava/lang/{last};)V"), &[group.into(), value])?;
    holder(t, thread).inspect(|&holder| set!(holder, daemon: is_daemon));
    enrol(thread, &t.peer, is_daemon);
    note_clock(t);
    Ok(thread)
}

/// `Thread.start0`.
pub(super) fn start(t: &mut Thread, thread: Handle) -> Result {
    let fields = t.non_null(holder(t, thread))?;
    let (is_daemon, stack_size) = (get!(t, fields, daemon).int() != 0, get!(t, fields, stackSize).long().max(0));
    let started = t.spawn(
        thread,
        stack_size as usize,
        |peer| enrol(thread, peer, is_daemon),
        |t| {
            note_clock(t);
            set_native_name(&t.name());
            // An exception stays pending for `exit`.
            let _ = t.scope(run);
            exit(t);
        },
    );
    started.map_err(|_| {
        strike_off(peer_id(t, thread));
        set!(thread, eetop: 0i64);
        set!(fields, threadStatus: Status::New as i32);
        t.throw_out_of_memory(
            "unable to create native thread: possibly out of memory or process/resource limits reached",
        )
    })
}

/// Calls the new thread's `run`, unless `Thread.stop` came before its start.
fn run(t: &mut Thread) -> Result {
    let this = t.non_null(t.object())?;
    let is_stillborn = vm().release() < 19 && get!(t, this, stillborn).int() != 0;
    if is_stillborn { Ok(()) } else { t.call_method(this, "run", "()V", &[]).map(drop) }
}

/// Names the calling thread for `top` and debuggers.
pub(super) fn set_native_name(name: &str) {
    // The system cuts it short, and a thread works as well without it.
    let _ = CString::new(name).map(|name| rustix::thread::set_name(&name));
}

/// Hands the pending exception, if any, to the thread's handler.
pub(crate) fn dispatch_uncaught(t: &mut Thread) {
    let Some((exception, this)) = t.take_exception().zip(t.object()) else { return };
    let dispatched = t
        .method(vm().known().thread, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V")
        .and_then(|dispatch| t.call(dispatch, &[this.into(), exception.into()]));
    if let Err(thrown) = dispatched {
        let class = t.catch(thrown).class();
        eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{}\"", t.name());
    }
    tenon_vm::observer().inspect(|observer| t.scope(|t| observer.uncaught(t, exception)));
}

/// Ends the current `java.lang.Thread`, and wakes those that join it.
pub(crate) fn exit(t: &mut Thread) {
    dispatch_uncaught(t);
    let Some(this) = t.object() else { return };
    let _ = t.method(vm().known().thread, "exit", "()V").and_then(|exit| t.call(exit, &[this.into()]));
    t.monitor_enter(this);
    t.peer.set_status(Status::Terminated);
    set!(this, eetop: 0i64);
    let _ = t.notify(this, true).and_then(|()| t.monitor_exit(this));
    // Nobody is left to see a failure of these steps.
    t.take_exception();
    strike_off(t.peer.id());
}

/// Waits until only daemons are alive.
pub(crate) fn await_user_threads(t: &mut Thread) {
    t.blocking(|| NO_USERS.wait_while(&mut CENSUS.lock(), |census| census.users > 0));
}

/// An array of the threads that are alive.
pub(crate) fn all(t: &mut Thread) -> Result<Handle> {
    let threads: Vec<_> = t.all_threads().into_iter().filter(|&thread| peer_id(t, thread) != 0).collect();
    t.array_of(vm().known().thread, &threads)
}
