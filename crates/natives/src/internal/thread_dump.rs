//! The thread dump that `SIGQUIT` asks for, in the form of HotSpot's.

use std::fmt::Write as _;
use std::io::Write as _;

use tenon_vm::Status;

use crate::lang::backtrace::Snapshot;
use crate::lang::thread_life::holder;
use crate::prelude::*;

const STATES: [(Status, &str, &str); 7] = [
    (Status::Runnable, "RUNNABLE", ""),
    (Status::Sleeping, "TIMED_WAITING (sleeping)", ""),
    (Status::Waiting, "WAITING (on object monitor)", "waiting on"),
    (Status::TimedWaiting, "TIMED_WAITING (on object monitor)", "waiting on"),
    (Status::Parked, "WAITING (parking)", "parking to wait for"),
    (Status::TimedParked, "TIMED_WAITING (parking)", "parking to wait for"),
    (Status::Blocked, "BLOCKED (on object monitor)", "waiting to lock"),
];

pub(super) fn print(t: &mut Thread) {
    let threads: String = t.stop_world(|t, all| all.iter().filter_map(|thread| describe(t, thread)).collect());
    // A closed standard output is the program's concern.
    let _ = t.blocking(|| writeln!(std::io::stdout(), "Full thread dump Tenon ({}):\n{threads}", vm().jdk.version()));
}

fn describe(t: &Thread, thread: &Thread) -> Option<String> {
    let object = thread.object_for(t)?;
    let fields = holder(t, object)?;
    let status = get!(t, fields, threadStatus).int();
    let (_, state, waiting) = STATES.iter().find(|known| known.0 as i32 == status)?;
    let mut text = format!(
        "\n\"{}\" #{}{} prio={}\n   java.lang.Thread.State: {state}\n",
        t.text(get!(t, object, name).object()?),
        get!(t, object, tid).long(),
        if get!(t, fields, daemon).int() != 0 { " daemon" } else { "" },
        get!(t, fields, priority).int(),
    );
    let lock = |verb: &str, it: Handle| format!("\t- {verb} <0x{:016x}> (a {})\n", it.raw().address(), it.class());
    let mut blocker =
        thread.blocker(t).or_else(|| get!(t, object, parkBlocker).object()).filter(|_| !waiting.is_empty());
    for site in Snapshot::of(t, thread, settings().trace_depth).sites {
        let _ = writeln!(text, "\tat {site}");
        text.extend(blocker.take().map(|blocker| lock(waiting, blocker)));
    }
    text.extend(thread.held_monitors(t).into_iter().rev().map(|monitor| lock("locked", monitor)));
    Some(text)
}
