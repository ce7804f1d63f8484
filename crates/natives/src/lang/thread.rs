//! `Thread`.

use std::sync::atomic::AtomicI64;
use std::time::Duration;

use tenon_vm::Peer;

use super::backtrace::Snapshot;
use super::caller::runs;
use super::object::timeout;
use super::thread_life::{self, holder, peer_id, with_peer};
use crate::declare::since;
use crate::prelude::*;

/// The next thread id, which Java code counts through `Unsafe`. The main thread's is lower on every JDK.
static NEXT_ID: AtomicI64 = AtomicI64::new(4);

natives! {
    "java/lang/Thread" {
        registerNatives | ensureMaterializedForStackWalk | clearInterruptEvent(_) => Ok(());
        currentThread(t) => Ok(t.handle(t.current_object()));
        currentCarrierThread(t) => Ok(t.object());
        setCurrentThread(t, _: Handle, thread: Handle) => Ok(t.set_current_object(thread));
        start0(t, this: Handle) => thread_life::start(t, this);
        isAlive(t, this: Handle) => Ok(peer_id(t, this) != 0);
        yield | yield0(t) => Ok(t.blocking(std::thread::yield_now));
        sleep0 | sleepNanos0(t, nanos: i64) if since(21) => {
            timeout(t, nanos, Duration::from_nanos).and_then(|it| t.sleep(it))
        };
        sleep | sleep0(t, millis: i64) => timeout(t, millis, Duration::from_millis).and_then(|it| t.sleep(it));
        holdsLock(t, object: Handle) => Ok(t.holds_lock(object));
        interrupt0(t, this: Handle) => Ok(with_peer(t, this, |peer| peer.interrupt()));
        // As on HotSpot for Linux, the scheduler is not told.
        setPriority0(t, this: Handle, priority: i32) => {
            t.non_null(holder(t, this)).map(|it| set!(it, priority: priority))
        };
        setNativeName(t, this: Handle, name: String) => {
            if t.object() == Some(this) {
                thread_life::set_native_name(&name);
            }
            Ok(())
        };
        stop0(t, this: Handle, exception: Handle) => Ok(match peer_id(t, this) {
            0 => set!(this, stillborn: true),
            id => t.stop_thread(id, exception),
        });
        suspend0(t, this: Handle) => Ok(t.suspend_thread(peer_id(t, this)));
        resume0(t, this: Handle) => Ok(with_peer(t, this, Peer::resume));
        getThreads | getAllThreads(t) => thread_life::all(t);
        dumpThreads(t, threads: Handle) => {
            let threads: Vec<_> = (0..threads.length()).filter_map(|index| threads.element(t, index)).collect();
            let (stacks, class) = (stacks(t, &threads), t.system_class("[Ljava/lang/StackTraceElement;")?);
            t.new_object_array(class, stacks, |t, stack| stack.map(|stack| stack.elements(t)).transpose())
        };
        getStackTrace0(t, this: Handle) => stacks(t, &[this]).remove(0).map(|stack| stack.elements(t)).transpose();
        getNextThreadIdOffset(_) => Ok(NEXT_ID.as_ptr().expose_provenance() as i64);
        scopedValueCache(t) => Ok(t.handle(t.scoped_value_cache.get()));
        setScopedValueCache(t, cache: Option<Handle>) => Ok(t.scoped_value_cache.set(Handle::raw_or_null(cache)));
        findScopedValueBindings(t) => Ok(scoped_value_bindings(t));
    }
}

/// The stack of each thread that is alive.
fn stacks(t: &mut Thread, threads: &[Handle]) -> Vec<Option<Snapshot>> {
    t.stop_world(|t, all| {
        let find = |&thread: &Handle| {
            all.iter().find(|other| other.current_object() == thread.raw() || other.peer.id() == peer_id(t, thread))
        };
        threads.iter().map(|thread| Some(Snapshot::of(t, find(thread)?, settings().trace_depth))).collect()
    })
}

fn scoped_value_bindings(t: &Thread) -> Option<Handle> {
    let carriers: [&[u8]; 2] = [b"java/lang/Thread", b"java/lang/ScopedValue$Carrier"];
    let mut frames = t.frames().filter(|frame| carriers.iter().any(|class| runs(frame, class, b"runWith")));
    // SAFETY: these methods keep their bindings alive, for this purpose.
    frames.find_map(|frame| unsafe { frame.reference(t, 1) })
}
