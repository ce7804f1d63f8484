//! Follows control through one method until nothing more is learnt: its blocks, and the joins of their states.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use smallvec::SmallVec;

use tenon_classfile::{Flow, Instruction, Instructions, Opcode, Pc, Signature};
use tenon_link::ClassId;

use super::{Act, Action, Basis, Doom, Evaluation, Evaluator, Level, Manner, Shape, Summary, Value};

use crate::body::{Blocks, Body, Code};
use crate::program::{MethodId, Place, Program};

/// Above this many local variables times bytes of code, local variables are not tracked.
const MAX_TRACKED: usize = 1 << 21;

#[derive(Clone, Default)]
pub(super) struct State {
    /// The tracked local variables, then the operand stack.
    pub(super) slots: Vec<Value>,
    pub(super) doom: Option<Doom>,
    /// Set in the handler of a probe that could not be worked out, until control rejoins the normal path.
    pub(super) is_fallback: bool,
}

/// The state at the start of a block. Its slots are among those that the run keeps for all its blocks.
struct Entry {
    slots: Range<usize>,
    doom: Option<Doom>,
    is_fallback: bool,
}

impl Entry {
    /// Weakens this state to cover another, and tells whether that changed it.
    fn cover(&mut self, slots: &mut [Value], other: &State) -> bool {
        let mut changed = false;
        for (mine, theirs) in
            slots[self.slots.clone()].iter_mut().zip(&other.slots).filter(|(mine, theirs)| **mine != **theirs)
        {
            let joined = mine.join(*theirs);
            changed |= std::mem::replace(mine, joined) != joined;
        }
        changed |= other.doom.is_none() && self.doom.take().is_some();
        changed | (!other.is_fallback && std::mem::take(&mut self.is_fallback))
    }
}

/// The buffers of a run that has ended, for the next to use while they are in the cache.
#[derive(Default)]
pub(super) struct Buffers {
    slots: Vec<Value>,
    entry_slots: Vec<Value>,
    blocks: Vec<Block>,
    queue: BinaryHeap<Reverse<usize>>,
    actions: Vec<Action>,
    skipped: Vec<Range<Pc>>,
}

#[derive(Default)]
pub(super) struct Block {
    start: Pc,
    entry: Option<Entry>,
    is_queued: bool,
    /// What its latest evaluation added to the run's actions.
    pub(super) actions: Range<usize>,
}

/// One evaluation of a method.
pub(super) struct Run<'r, 'p> {
    pub(super) evaluator: &'r mut Evaluator<'p>,
    pub(super) program: &'p Program<'p>,
    pub(super) body: &'p Body,
    pub(super) method: MethodId,
    pub(super) code: Code<'p>,
    pub(super) pc: Pc,
    pub(super) state: State,
    pub(super) locals: usize,
    pub(super) summary: Summary,
    /// The classes that `new` has made here, so that their constructor calls can be told from `super(...)`.
    pub(super) allocated: SmallVec<[ClassId; 4]>,
    pub(super) writes: Vec<(Pc, u16, Value)>,
    pub(super) has_guard: bool,
    pub(super) tests_constants: bool,
    /// The probe that was evaluated last.
    pub(super) last_probe: Option<Pc>,
    /// Whether anything is known of the arguments, so that the outcome is not taken for every call.
    pub(super) has_arguments: bool,
    /// Whether to ask of every call if it returns. That is only worth it in a method where something fails.
    pub(super) is_thorough: bool,
    /// Whether the branches that only a setting can take are being followed. They add nothing to the summary.
    pub(super) is_off_default: bool,
    pub(super) blocks: Vec<Block>,
    entry_slots: Vec<Value>,
    queue: BinaryHeap<Reverse<usize>>,
    pub(super) actions: Vec<Action>,
    /// Where the actions of the current block start.
    pub(super) block_actions: usize,
    pub(super) off_default: Vec<(Pc, State)>,
    /// The stretches of code that control can pass by.
    pub(super) skipped: Vec<Range<Pc>>,
    /// The stretches that depend on a probe that could not be worked out.
    pub(super) probed: Vec<Range<Pc>>,
    /// Where the arms that probes have chosen start, of those that only push a value.
    pub(super) probed_arms: Vec<Pc>,
    pub(super) doomed_result: Option<(Value, Doom)>,
}

impl<'r, 'p> Run<'r, 'p> {
    pub(super) fn new(evaluator: &'r mut Evaluator<'p>, method: MethodId, code: Code<'p>, is_thorough: bool) -> Self {
        let Blocks { starts, has_subroutines } = code.blocks();
        let Buffers { slots, entry_slots, mut blocks, queue, actions, skipped } =
            evaluator.buffers.pop().unwrap_or_default();
        blocks.extend(starts.into_iter().map(|start| Block { start, ..Block::default() }));
        let locals = usize::from(code.max_locals);
        Self {
            program: evaluator.program,
            evaluator,
            body: code.body,
            method,
            code,
            pc: 0,
            state: State { slots, ..State::default() },
            locals: if has_subroutines || locals * code.bytes.len() > MAX_TRACKED { 0 } else { locals },
            summary: Summary { unread: u32::MAX, ..Summary::default() },
            allocated: SmallVec::new(),
            writes: Vec::new(),
            has_guard: false,
            tests_constants: false,
            last_probe: None,
            has_arguments: false,
            is_thorough,
            is_off_default: false,
            blocks,
            entry_slots,
            queue,
            actions,
            block_actions: 0,
            off_default: Vec::new(),
            skipped,
            probed: Vec::new(),
            probed_arms: Vec::new(),
            doomed_result: None,
        }
    }

    pub(super) fn finish(mut self, arguments: &[Value]) -> (Summary, Evaluation) {
        self.state.slots.extend(arguments.iter().copied().chain(std::iter::repeat(Value::UNKNOWN)).take(self.locals));
        self.has_arguments = !arguments.is_empty();
        self.enter(0);
        self.drain();
        let mut summary = self.summarize();
        let mut actions = self.take_actions(Level::Firm);
        summary.reflected =
            actions.iter().filter(|action| action.manner.contains(Manner::REFLECTED)).cloned().collect();
        // Where the caller names no class, this method's own actions stand for these, and wait for their enum's constant.
        let is_held =
            self.tests_constants && !arguments.iter().any(|it| matches!(it.shape, Shape::Text(_) | Shape::Class(_)));
        for action in summary.reflected.iter_mut().filter(|it| is_held && it.manner.contains(Manner::CONDITIONAL)) {
            action.level = action.level.max(Level::Optional);
        }

        if !self.off_default.is_empty() {
            self.is_off_default = true;
            for (target, state) in std::mem::take(&mut self.off_default) {
                self.state = state;
                self.enter(target);
            }
            self.drain();
            actions.extend(self.take_actions(Level::Optional));
        }
        let has_handlers = self.code.handlers.iter().any(|handler| handler.catch_type.is_some());
        let evaluation =
            Evaluation { actions, has_guard: self.has_guard, has_handlers, tests_constants: self.tests_constants };
        self.recycle();
        (summary, evaluation)
    }

    fn recycle(self) {
        let Self { state: State { mut slots, .. }, mut entry_slots, mut blocks, queue, actions, mut skipped, .. } =
            self;
        slots.clear();
        entry_slots.clear();
        blocks.clear();
        skipped.clear();
        self.evaluator.buffers.push(Buffers { slots, entry_slots, blocks, queue, actions, skipped });
    }

    fn drain(&mut self) {
        while let Some(Reverse(index)) = self.queue.pop() {
            let end = self.blocks.get(index + 1).map_or(Pc::MAX, |next| next.start);
            let block = &mut self.blocks[index];
            block.is_queued = false;
            let Some(entry) = &block.entry else { continue };
            self.entry_slots[entry.slots.clone()].clone_into(&mut self.state.slots);
            (self.state.doom, self.state.is_fallback) = (entry.doom, entry.is_fallback);
            self.block_actions = self.actions.len();
            self.pc = block.start;
            while let Some(next) = self.step() {
                if next == end {
                    self.enter(end);
                    break;
                }
                self.pc = next;
            }
            self.blocks[index].actions = self.block_actions..self.actions.len();
        }
    }

    /// Lets the current state flow into the block at `target`.
    pub(super) fn enter(&mut self, target: Pc) {
        let Ok(index) = self.blocks.binary_search_by_key(&target, |block| block.start) else { return };
        let block = &mut self.blocks[index];
        let changed = match &mut block.entry {
            Some(entry) => entry.cover(&mut self.entry_slots, &self.state),
            None => {
                let (start, State { slots, doom, is_fallback }) = (self.entry_slots.len(), &self.state);
                self.entry_slots.extend_from_slice(slots);
                block.entry =
                    Some(Entry { slots: start..self.entry_slots.len(), doom: *doom, is_fallback: *is_fallback });
                true
            }
        };
        if changed && !std::mem::replace(&mut block.is_queued, true) {
            self.queue.push(Reverse(index));
        }
    }

    /// Branches to `target`.
    pub(super) fn jump(&mut self, target: Pc) {
        if target > self.pc && self.skipped.last() != Some(&(self.pc..target)) {
            self.skipped.push(self.pc..target);
        }
        self.enter(target);
    }

    /// Takes the branch to `chosen` among `targets`, or every branch if which one is not known.
    pub(super) fn branch(&mut self, targets: &[Pc], chosen: Option<Pc>, basis: Basis) {
        if basis == Basis::Probe {
            self.note_probe();
        }
        match chosen {
            Some(chosen) => {
                for &target in targets.iter().filter(|&&target| basis == Basis::Setting && target != chosen) {
                    match self.is_off_default {
                        true => self.enter(target),
                        false => self.off_default.push((target, self.state.clone())),
                    }
                }
                if basis == Basis::Probe && self.is_lone_push(chosen) {
                    self.probed_arms.push(chosen);
                }
                self.enter(chosen);
            }
            None => {
                if basis == Basis::Probe {
                    let last = targets.iter().copied().max().unwrap_or(self.pc);
                    self.mark_probed(self.arms_end(last));
                }
                targets.iter().for_each(|&target| self.jump(target));
            }
        }
    }

    /// Whether the arm at `start` is one instruction, before a jump or the place where the arms meet.
    fn is_lone_push(&self, start: Pc) -> bool {
        Instructions::new(self.code.bytes, start).nth(1).is_some_and(|next| {
            next.opcode.flow() == Flow::Jump || self.blocks.binary_search_by_key(&next.pc, |block| block.start).is_ok()
        })
    }

    pub(super) fn note_probe(&mut self) {
        self.summary.probes = true;
        self.has_guard = true;
        self.last_probe = Some(self.pc);
    }

    /// Marks the code from here to `end` as depending on a probe that could not be worked out.
    pub(super) fn mark_probed(&mut self, end: Pc) {
        self.probed.push(self.pc + 1..end);
    }

    /// Where the arms of the current branch meet again, given that its last arm starts at `target`.
    fn arms_end(&self, target: Pc) -> Pc {
        let first_arms = Instructions::new(self.code.bytes, self.pc).take_while(|it| it.pc < target);
        let Some(last) = first_arms.last() else { return target };
        match last.opcode.flow() {
            Flow::Return | Flow::Throw => Pc::MAX,
            _ => last.targets().map(|it| it as Pc).fold(target, Pc::max),
        }
    }

    /// Returns from the method.
    pub(super) fn leave(&mut self, value: Value) {
        self.skipped.push(self.pc..Pc::MAX);
        match self.state.doom {
            Some(doom) => self.doomed_result = Some((self.doomed_result.map_or(value, |it| it.0.join(value)), doom)),
            None => self.summary.result = Some(self.summary.result.map_or(value, |result| result.join(value))),
        }
    }

    pub(super) fn act(&mut self, act: Act, manner: Manner) {
        self.record(Action { act, pc: self.pc, level: Level::Firm, manner, through: None });
    }

    pub(super) fn record(&mut self, mut action: Action) {
        if self.state.is_fallback {
            action.manner |= Manner::PROBED;
        }
        if let (Act::Instantiate(_) | Act::Lambda(_), Some(doom)) = (&action.act, self.state.doom) {
            // No object comes of this. Unless a class is simply absent, it will once the error has been mended.
            if doom.is_absence {
                return;
            }
            action.level = Level::Guess;
        }
        self.actions.push(action);
    }

    /// Takes back the lambda that was made for the current call, which will never run it.
    pub(super) fn discard_lambda(&mut self) {
        let (made, latest) =
            (self.pc.wrapping_sub(Opcode::Invokedynamic.length().into()), &self.actions[self.block_actions..]);
        if let Some(at) = latest.iter().rposition(|it| it.pc == made && matches!(it.act, Act::Lambda(_))) {
            self.actions.remove(self.block_actions + at);
            self.note_probe();
        }
    }

    /// Whether control can pass by the instruction at `pc`, as far as is known yet.
    pub(super) fn is_conditional(&self, pc: Pc) -> bool {
        self.skipped.iter().rev().any(|range| range.start < pc && pc < range.end)
    }

    pub(super) fn signature(&self) -> Signature<'p> {
        self.body.class.method_signature(self.method.index)
    }

    pub(super) fn is_initializer(&self) -> bool {
        self.program.known(self.method.class).initializer == Some(self.method.index)
    }

    /// The instructions after the current one.
    pub(super) fn following(&self) -> impl Iterator<Item = Instruction<'p>> + use<'p> {
        Instructions::new(self.code.bytes, self.pc).skip(1)
    }

    pub(super) fn place(&self) -> Place {
        Place { method: self.method, pc: self.pc }
    }
}
