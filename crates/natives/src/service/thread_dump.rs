//! The thread dump that `SIGQUIT` and `jstack` ask for, in the form of HotSpot's.

use tenon_vm::Status;

use super::threads::{Observed, in_deadlock, observe_all};
use crate::lang::thread_life::holder;
use crate::prelude::*;

const STATES: [(Status, &str, &str); 6] = [
    (Status::Sleeping, "TIMED_WAITING (sleeping)", ""),
    (Status::Waiting, "WAITING (on object monitor)", "waiting on"),
    (Status::TimedWaiting, "TIMED_WAITING (on object monitor)", "waiting on"),
    (Status::Parked, "WAITING (parking)", "parking to wait for"),
    (Status::TimedParked, "TIMED_WAITING (parking)", "parking to wait for"),
    (Status::Blocked, "BLOCKED (on object monitor)", "waiting to lock"),
];

pub(crate) fn text(t: &mut Thread) -> String {
    let all = observe_all(t, settings().trace_depth);
    let mut text = format!("Full thread dump Tenon ({}):\n", vm().jdk.version());
    text.extend(all.iter().map(|thread| describe(t, thread)));
    let stuck: Vec<_> = in_deadlock(t, &all, true).iter().map(|thread| format!("\"{}\"", name(t, thread))).collect();
    if !stuck.is_empty() {
        text += &format!("\nFound a Java-level deadlock among {}\n", stuck.join(", "));
    }
    text
}

fn name(t: &Thread, thread: &Observed) -> String {
    get!(t, thread.object, name).object().map(|name| t.text(name)).unwrap_or_default()
}

fn describe(t: &Thread, thread: &Observed) -> String {
    let known = STATES.iter().find(|known| known.0 as i32 == thread.status);
    let (state, waiting) = known.map_or(("RUNNABLE", ""), |known| (known.1, known.2));
    let fields = holder(t, thread.object).expect("a platform thread has these fields");
    let mut text = format!(
        "\n\"{}\" #{}{} prio={}\n   java.lang.Thread.State: {state}\n",
        name(t, thread),
        get!(t, thread.object, tid).long(),
        if get!(t, fields, daemon).int() != 0 { " daemon" } else { "" },
        get!(t, fields, priority).int(),
    );
    let lock = |verb: &str, it: Handle| format!("\t- {verb} <0x{:016x}> (a {})\n", it.raw().address(), it.class());
    let mut blocker = thread.blocker.filter(|_| !waiting.is_empty());
    for site in &thread.stack.sites {
        text += &format!("\tat {site}\n");
        text.extend(blocker.take().map(|blocker| lock(waiting, blocker)));
    }
    text.extend(thread.monitors.iter().rev().map(|&monitor| lock("locked", monitor)));
    text
}
