//! The management bean for threads: their stacks, locks, deadlocks and processor time.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tenon_vm::Status;

use crate::lang::backtrace::Snapshot;
use crate::lang::thread_life::{self, CENSUS, LIVING, holder, peer_id};
use crate::machine::clock_nanos;
use crate::prelude::*;

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";

pub(super) static MEASURES_TIME: AtomicBool = AtomicBool::new(true);

natives! {
    "sun/management/ThreadImpl" {
        getThreads(t) => thread_life::all(t);
        resetPeakThreadCount0(_) => {
            let living = LIVING.read().len();
            Ok(CENSUS.lock().peak = living)
        };
        setThreadCpuTimeEnabled0(_, is_on: bool) => Ok(MEASURES_TIME.store(is_on, Relaxed));
        getThreadTotalCpuTime0(t, id: i64) => Ok(time(t, id, false));
        getThreadUserCpuTime0(t, id: i64) => Ok(time(t, id, true));
        getThreadTotalCpuTime1(t, ids: Handle, times: Handle) => Ok(fill_times(t, ids, times, false));
        getThreadUserCpuTime1(t, ids: Handle, times: Handle) => Ok(fill_times(t, ids, times, true));
        getThreadInfo1(t, ids: Handle, depth: i32, found: Handle) => {
            let infos = infos(t, Some(ids), depth, [false; 2])?;
            Ok((0..infos.length()).for_each(|index| found.set_element(index, infos.element(t, index))))
        };
        dumpThreads0(t, ids: Option<Handle>, monitors: bool, locks: bool, depth: i32) => {
            infos(t, ids, depth, [monitors, locks])
        };
        findMonitorDeadlockedThreads0(t) => deadlocked(t, false);
        findDeadlockedThreads0(t) => deadlocked(t, true);
    }
}

/// A thread as it was at one moment.
pub(super) struct Observed {
    pub(super) object: Handle,
    pub(super) status: i32,
    pub(super) stack: Snapshot,
    /// The monitor or the synchronizer that it waits for.
    pub(super) blocker: Option<Handle>,
    pub(super) monitors: Vec<Handle>,
}

pub(super) fn observe_all(t: &mut Thread, depth: usize) -> Vec<Observed> {
    let observe = |t: &Thread, thread: &Thread| {
        let object = thread.object_for(t).filter(|&object| peer_id(t, object) != 0)?;
        let status = get!(t, holder(t, object)?, threadStatus).int();
        let blocker = thread.blocker(t).or_else(|| get!(t, object, parkBlocker).object());
        let blocker = blocker.filter(|_| status != Status::Runnable as i32);
        let mut monitors = thread.held_monitors(t);
        monitors.retain(|&monitor| Some(monitor) != blocker);
        Some(Observed { object, status, stack: Snapshot::of(t, thread, depth), blocker, monitors })
    };
    t.stop_world(|t, all| all.iter().filter_map(|thread| observe(t, thread)).collect())
}

impl Observed {
    /// The thread that holds what this one waits for.
    fn obstacle<'a>(&self, t: &Thread, all: &'a [Observed]) -> Option<&'a Observed> {
        let blocker = self.blocker?;
        let is_ownable = blocker.class().extends(b"java/util/concurrent/locks/AbstractOwnableSynchronizer");
        let owner = is_ownable.then(|| get!(t, blocker, exclusiveOwnerThread).object()).flatten();
        all.iter().find(|other| other.monitors.contains(&blocker) || Some(other.object) == owner)
    }
}

fn time(t: &mut Thread, id: i64, only_user: bool) -> i64 {
    let thread =
        if id == 0 { t.object() } else { t.all_threads().into_iter().find(|&it| get!(t, it, tid).long() == id) };
    let clock = thread.and_then(|thread| LIVING.read().get(&peer_id(t, thread))?.clock);
    // The low two bits of a Linux clock id say which time it counts; 1 is the time outside the kernel.
    clock.map_or(-1, |clock| clock_nanos(if only_user { clock & !3 | 1 } else { clock }))
}

fn fill_times(t: &mut Thread, ids: Handle, times: Handle, only_user: bool) {
    for (index, id) in ids.elements::<i64>(t).to_vec().into_iter().enumerate() {
        let time = t.scope(|t| time(t, id, only_user));
        times.elements_mut(t)[index] = time;
    }
}

fn infos(t: &mut Thread, ids: Option<Handle>, depth: i32, [with_monitors, with_locks]: [bool; 2]) -> Result<Handle> {
    let all = observe_all(t, usize::try_from(depth).unwrap_or(usize::MAX));
    let find = |&id: &i64| all.iter().find(|thread| get!(t, thread.object, tid).long() == id);
    let chosen: Vec<_> =
        ids.map_or_else(|| all.iter().map(Some).collect(), |ids| ids.elements(t).iter().map(find).collect());
    let class = t.system_class(THREAD_INFO)?;
    t.new_object_array(class, chosen, |t, thread| {
        let Some(thread) = thread else { return Ok(None) };
        let monitors = if with_monitors { &thread.monitors[..] } else { &[] };
        let owner = thread.obstacle(t, &all).map(|owner| owner.object);
        // Only the synchronizers that some thread waits for are known.
        let mut synchronizers = Vec::new();
        for waiter in
            all.iter().filter(|it| with_locks && it.obstacle(t, &all).is_some_and(|it| it.object == thread.object))
        {
            synchronizers
                .extend(waiter.blocker.filter(|it| !thread.monitors.contains(it) && !synchronizers.contains(it)));
        }
        let mut arguments = vec![thread.object.into(), thread.status.into(), thread.blocker.into(), owner.into()];
        // How often and how long it has blocked and waited is not counted, nor in which frame it took each monitor.
        arguments.extend([0i64, -1, 0, -1].map(Value::from));
        arguments.push(thread.stack.elements(t)?.into());
        arguments.push(t.array_of(vm().known().object, monitors)?.into());
        arguments.push(t.new_primitive_array(b'I', &vec![-1i32; monitors.len()])?.into());
        arguments.push(t.array_of(vm().known().object, &synchronizers)?.into());
        let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                          [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        t.construct(class, descriptor, &arguments).map(Some)
    })
}

/// The threads that wait for each other in a ring.
pub(super) fn in_deadlock<'a>(t: &Thread, all: &'a [Observed], with_synchronizers: bool) -> Vec<&'a Observed> {
    let is_stuck =
        |it: &Observed| it.status == Status::Blocked as i32 || with_synchronizers && it.status == Status::Parked as i32;
    let next = |thread: &Observed| thread.obstacle(t, all).filter(|_| is_stuck(thread));
    let is_in_ring = |start: &&Observed| {
        std::iter::successors(next(start), |it| next(it)).take(all.len()).any(|it| it.object == start.object)
    };
    all.iter().filter(is_in_ring).collect()
}

fn deadlocked(t: &mut Thread, with_synchronizers: bool) -> Result<Option<Handle>> {
    let all = observe_all(t, 0);
    let threads: Vec<_> = in_deadlock(t, &all, with_synchronizers).iter().map(|thread| thread.object).collect();
    (!threads.is_empty()).then(|| t.array_of(vm().known().thread, &threads)).transpose()
}
