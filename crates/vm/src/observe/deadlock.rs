//! Notices when threads come to wait for each other's initializers.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use tenon_trace::{Waiter, write_place};

use super::record::{self, Step};
use crate::{Activation, ClassRef, InitState, Thread};

/// The class that each waiting thread waits for. While this is locked, none of them can go on.
static WAITING: Mutex<BTreeMap<u64, ClassRef>> = Mutex::new(BTreeMap::new());

impl Thread {
    /// Runs `wait`, which returns once another thread has initialized `class`. Reports it if that can never happen.
    pub(crate) fn await_initializer(&mut self, class: ClassRef, wait: impl FnOnce()) {
        record::begin(Step::Wait, class);
        let cycle = enter(self.peer.id(), class);
        if let Some((cycle, observer)) = cycle.zip(super::observer()) {
            let waiters: Vec<_> = self.stop_world(|viewer, all| {
                let thread = |id| all.iter().find(|thread| thread.peer.id() == id);
                cycle.iter().filter_map(|&(id, class)| Some(describe(viewer, thread(id)?, class))).collect()
            });
            self.blocking(|| observer.deadlocked(&waiters));
        }
        self.blocking(wait);
        WAITING.lock().remove(&self.peer.id());
        record::end(true);
    }
}

/// Notes the wait, and gives the cycle that it closes, if any: each thread with the class that it waits for.
fn enter(me: u64, class: ClassRef) -> Option<Vec<(u64, ClassRef)>> {
    let mut waiting = WAITING.lock();
    waiting.insert(me, class);
    let mut cycle = vec![(me, class)];
    // A longer chain has run into a cycle of other threads, which has been reported.
    while cycle.len() <= waiting.len() {
        let InitState::Running(holder) = cycle.last()?.1.init_state() else { break };
        if holder == me {
            return Some(cycle);
        }
        cycle.push((holder, waiting.get(&holder)?));
    }
    None
}

fn describe(viewer: &Thread, thread: &Thread, class: ClassRef) -> Waiter {
    let stack = thread.frames().filter(|frame| !frame.method.is_hidden()).map(place).collect();
    Waiter { thread: viewer.name_of(thread), class: class.binary_name(), stack }
}

/// A frame as a stack trace shows it.
pub(super) fn place(frame: Activation) -> String {
    let (mut text, method) = (String::new(), frame.method);
    write_place(&mut text, &method.holder.binary_name(), method.file(), method.index, frame.pc);
    text
}
