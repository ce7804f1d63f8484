//! What the interpreter has seen in a method, as a compiler reads it.

use std::sync::atomic::Ordering::Relaxed;

use tenon_translate::{Case, Instruction, Op};

use super::{Code, Ip};

/// A method's code and profile at one moment.
pub struct Reading {
    /// The instructions, as far as they are quickened.
    pub instructions: Vec<Instruction>,
    /// Those that were `LinkEarly`, each with the id of the class that must be initialized before it runs.
    pub early: Vec<(u32, u32)>,
    /// The cases of its switches.
    pub switches: Vec<Case>,
    /// How often each row of its exception table has caught something.
    pub catches: Vec<u32>,

    /// Whether it has an intrinsic that has left a call to the method itself.
    pub declined: bool,
    pub(crate) knowledge: u32,
}

impl Code {
    /// Reads its instructions and their profile.
    pub fn read(&self) -> Reading {
        let (knowledge, mut early) = (self.knowledge(), Vec::new());
        let settle = |(index, instruction): (u32, Instruction)| match instruction.op {
            Op::LinkEarly => {
                early.push((index, instruction.profile[0]));
                Instruction { op: self.ip(index).settled_op(), ..instruction }
            }
            _ => instruction,
        };
        Reading {
            knowledge,
            instructions: (0..).zip(self.instructions()).map(settle).collect(),
            early,
            switches: self.cases().collect(),
            catches: self.catch_counts().collect(),
            declined: self.hotness.declined.load(Relaxed),
        }
    }

    fn ip(&self, index: u32) -> Ip {
        assert!((index as usize) < self.size());
        Ip(self.start().wrapping_add(index as usize))
    }

    pub(crate) fn instruction(&self, index: u32) -> Instruction {
        self.ip(index).read()
    }

    fn instructions(&self) -> impl Iterator<Item = Instruction> {
        (0..self.size() as u32).map(|index| self.instruction(index))
    }

    fn cases(&self) -> impl Iterator<Item = Case> {
        // SAFETY: only a case's count changes, and any value of that will do.
        (0..self.switches.len()).map(|index| unsafe { self.switches.cast::<Case>().add(index).read_volatile() })
    }

    fn catch_counts(&self) -> impl Iterator<Item = u32> {
        self.catches.iter().map(|count| count.load(Relaxed))
    }

    /// Counts what a row of the exception table has caught. Threads may lose each other's counts.
    pub(super) fn note_catch(&self, row: usize) {
        self.catches[row].store(self.catches[row].load(Relaxed).saturating_add(1), Relaxed);
    }

    /// A number that grows whenever the interpreter sees something here for the first time.
    pub(crate) fn knowledge(&self) -> u32 {
        let facts = self.instructions().flat_map(|Instruction { op, profile: [first, second], .. }| {
            let is_linked = !matches!(op, Op::Link | Op::LinkEarly | Op::LinkCast | Op::LinkInstanceOf | Op::Holder);
            [is_linked, first != 0, second != 0 && !op.closes_loop(), second == Instruction::MANY_CLASSES]
        });
        let counts = self.cases().map(|case| case.count).chain(self.catch_counts());
        let facts = facts.chain(counts.map(|count| count != 0)).chain([self.hotness.declined.load(Relaxed)]);
        facts.filter(|&is_known| is_known).count() as u32
    }

    /// Empties the profiles of the calls that select their method.
    pub(crate) fn forget_receivers(&self) {
        let calls = (0..self.size() as u32).map(|index| self.ip(index));
        for call in calls.filter(|ip| matches!(ip.op(), Op::InvokeVirtual | Op::InvokeInterface)) {
            [0, 1].into_iter().for_each(|half| call.set_profile(half, 0));
        }
    }

    /// Makes each jump back to `entry` look for the loop's compiled code.
    pub(crate) fn arm_loop(&self, entry: u32) {
        for (index, edge) in (0..).zip(self.instructions()).filter(|(_, edge)| edge.op.closes_loop()) {
            if entry == if edge.op == Op::Poll { index + 1 } else { edge.target(index) } {
                self.ip(index).set_profile(1, 0);
            }
        }
    }
}
