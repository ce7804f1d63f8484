//! How much a method has run, and what follows from that.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};

use parking_lot::Mutex;

use super::machine_code::Unit;
use super::{Code, Outcome, queue};
use crate::interpreter::Ip;
use crate::{MethodRef, Result, Thread, Thrown};

/// The calls, or the rounds of a loop, that the interpreter counts between two looks at the policy.
const CALL_STEP: u32 = 100;
const LOOP_STEP: u32 = 400;
/// A loop is compiled by itself when it has gone round this many times for each call that would make its method hot.
const ROUNDS_PER_CALL: u32 = 16;

/// How far the compilation of a unit has come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Queued,
    /// It has code at this address.
    Compiled(usize),
    Refused,
}

#[derive(Default)]
pub(super) struct History {
    /// The units that are not simply interpreted, by their entries.
    stages: Vec<(Option<u32>, Stage)>,
    /// An instruction for each time that it was blamed.
    pub blamed: Vec<u32>,
    /// How often a unit has been compiled.
    pub compilations: u32,
}

impl History {
    pub fn stage(&self, entry: Option<u32>) -> Option<Stage> {
        self.stages.iter().find(|(other, _)| *other == entry).map(|&(_, stage)| stage)
    }

    pub fn set_stage(&mut self, entry: Option<u32>, stage: Option<Stage>) {
        self.stages.retain(|(other, _)| *other != entry);
        self.stages.extend(stage.map(|stage| (entry, stage)));
    }
}

/// The counters of one method's code. Threads may lose each other's counts.
pub(crate) struct Hotness {
    /// The calls that are left until the next look. It stays at 0 while the method has compiled code.
    pub(super) countdown: AtomicI32,
    /// Calls, with rounds of loops as parts of one.
    pub(super) heat: AtomicU32,
    calls: AtomicU32,
    /// Its intrinsic has left a call to the method itself.
    pub declined: AtomicBool,
    pub(super) history: Mutex<History>,
}

fn step(usual: u32) -> u32 {
    queue::policy().map_or(i32::MAX as u32, |policy| policy.threshold.min(usual))
}

impl Hotness {
    pub fn new() -> Hotness {
        Hotness {
            countdown: AtomicI32::new(step(CALL_STEP) as i32),
            heat: AtomicU32::new(0),
            calls: AtomicU32::new(0),
            declined: AtomicBool::new(false),
            history: Mutex::default(),
        }
    }

    /// Counts a call, unless it is time to look at the policy or for compiled code, which it then tells.
    #[inline(always)]
    pub fn count_call(&self) -> bool {
        let left = self.countdown.load(Relaxed) - 1;
        if left >= 0 {
            self.countdown.store(left, Relaxed);
        }
        left < 0
    }

    pub(super) fn warm(&self, amount: u32) -> u32 {
        let heat = self.heat.load(Relaxed).saturating_add(amount);
        self.heat.store(heat, Relaxed);
        heat
    }
}

impl Code {
    /// Whether the loop that is entered at an instruction has been hot enough to be compiled by itself.
    pub fn has_hot_loop(&self, entry: u32) -> bool {
        self.hotness.history.lock().stage(Some(entry)).is_some()
    }

    /// How often compiled code has failed for what it assumed at an instruction.
    pub fn blames(&self, index: u32) -> usize {
        self.hotness.history.lock().blamed.iter().filter(|&&other| other == index).count()
    }
}

impl Thread {
    /// Follows up [`Hotness::count_call`]. This is a safepoint.
    #[cold]
    pub(crate) fn note_hot(&mut self, method: MethodRef, code: &'static Code) {
        if method.entry.is_compiled() {
            return;
        }
        let (hotness, step) = (&code.hotness, step(CALL_STEP));
        hotness.countdown.store(step as i32, Relaxed);
        // The first calls are often unlike the rest, as when reflection has yet to generate its accessor.
        let is_early = queue::policy().is_some_and(|policy| hotness.heat.load(Relaxed) + step < policy.threshold / 2);
        if hotness.calls.fetch_add(step, Relaxed) == 0 && is_early {
            code.forget_receivers();
        }
        self.warm(method, code, step);
    }

    fn warm(&mut self, method: MethodRef, code: &'static Code, amount: u32) {
        let (heat, calls) = (code.hotness.warm(amount), code.hotness.calls.load(Relaxed));
        if queue::policy().is_some_and(|policy| heat >= policy.threshold && calls > 0) {
            self.request_once(Unit { method, code, entry: None });
        }
    }

    fn request_once(&mut self, unit: Unit) {
        let stage = unit.code.hotness.history.lock().stage(unit.entry);
        if stage.is_none() {
            self.request(unit);
        }
    }

    /// Follows up the jump back at `edge`, which the top frame has just made. It may go on in compiled code.
    pub(crate) fn note_hot_loop(&mut self, edge: Ip) -> Result {
        let (frame, [rounds, _]) = (*self.top(), edge.profile());
        let (code, step) = (frame.code().expect("it has a loop"), step(LOOP_STEP));
        let unit = Unit { method: code.method, code, entry: Some(code.index(frame.ip) as u32) };
        let stage = code.hotness.history.lock().stage(unit.entry);
        if let (Some(Stage::Compiled(address)), true) = (stage, self.has_room_for_compiled()) {
            return if self.enter_loop(address) == Outcome::Threw { Err(Thrown) } else { Ok(()) };
        }
        edge.set_profile(1, rounds.saturating_add(step));
        let Some(policy) = queue::policy().filter(|_| rounds >= step) else { return Ok(()) };
        self.warm(code.method, code, step.div_ceil(4));
        // A short loop in a method that is called often is better off in that method's code.
        let calls = code.hotness.calls.load(Relaxed);
        let is_long = calls < rounds / LOOP_STEP || code.method.entry.is_compiled();
        if rounds / ROUNDS_PER_CALL >= policy.threshold && (is_long || policy.waits) {
            self.request_once(unit);
        }
        Ok(())
    }
}
