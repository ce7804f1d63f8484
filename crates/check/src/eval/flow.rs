//! Follows control through one method until nothing more is learnt: blocks, joins, branches and exceptions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{ClassFlags, Code, Flow, Instructions, Opcode, Pc, Signature};
use tenon_link::{Class, ClassId};

use super::{Act, Action, Basis, Doom, Evaluation, Evaluator, Level, Manner, Summary, Throws, Value};
use crate::failure::Failure;
use crate::handler::Catch;
use crate::program::{Body, MethodId, Place, Program};

/// Above this many local variables times bytes of code, local variables are not tracked.
const MAX_TRACKED: usize = 1 << 21;

#[derive(Clone, Default)]
pub(super) struct State {
    /// The tracked local variables, then the operand stack.
    pub(super) slots: Vec<Value>,
    pub(super) doom: Option<Doom>,
    /// Set in the handler of a probe that could not be worked out, until control rejoins the normal path.
    is_fallback: bool,
}

impl State {
    /// Weakens this state to cover another, and tells whether that changed it.
    fn cover(&mut self, other: &State) -> bool {
        let mut changed = false;
        for (mine, theirs) in self.slots.iter_mut().zip(&other.slots).filter(|(mine, theirs)| **mine != **theirs) {
            let joined = mine.join(*theirs);
            changed |= std::mem::replace(mine, joined) != joined;
        }
        changed |= other.doom.is_none() && self.doom.take().is_some();
        changed | (!other.is_fallback && std::mem::take(&mut self.is_fallback))
    }
}

#[derive(Default)]
struct Block {
    start: Pc,
    entry: Option<State>,
    is_queued: bool,
    /// What its latest evaluation added to the run's actions.
    actions: Range<usize>,
}

/// One evaluation of a method.
pub(super) struct Run<'r, 'p> {
    pub(super) evaluator: &'r mut Evaluator<'p>,
    pub(super) program: &'p Program<'p>,
    pub(super) body: &'r Body,
    pub(super) method: MethodId,
    pub(super) signature: Signature<'r>,
    pub(super) code: Code<'r>,
    pub(super) pc: Pc,
    pub(super) state: State,
    pub(super) locals: usize,
    pub(super) summary: Summary,
    /// The classes that `new` has made here, so that their constructor calls can be told from `super(...)`.
    pub(super) allocated: SmallVec<[ClassId; 4]>,
    pub(super) writes: Vec<(Pc, u16, Value)>,
    pub(super) has_guard: bool,
    /// Whether to ask of every call if it returns. That is only worth it in a method where something fails.
    pub(super) is_thorough: bool,
    /// Whether the branches that only a setting can take are being followed. They add nothing to the summary.
    pub(super) is_off_default: bool,
    blocks: Vec<Block>,
    queue: BinaryHeap<Reverse<usize>>,
    actions: Vec<Action>,
    /// Where the actions of the current block start.
    block_actions: usize,
    off_default: Vec<(Pc, State)>,
    /// The stretches of code that control can pass by.
    skipped: Vec<Range<Pc>>,
    /// The stretches that depend on a probe that could not be worked out.
    probed: Vec<Range<Pc>>,
    doomed_result: Option<(Value, Doom)>,
}

impl<'r, 'p> Run<'r, 'p> {
    pub(super) fn new(
        evaluator: &'r mut Evaluator<'p>,
        body: &'r Body,
        method: MethodId,
        code: Code<'r>,
        is_thorough: bool,
    ) -> Self {
        let mut starts: SmallVec<[Pc; 16]> = code.handlers().map(|handler| handler.target).chain([0]).collect();
        let mut has_subroutines = false;
        for instruction in code.instructions().matching(|opcode| opcode.flow() != Flow::Next) {
            starts.extend(instruction.targets().map(|target| target as Pc));
            has_subroutines |= instruction.opcode.flow() == Flow::Subroutine;
            if matches!(instruction.opcode.flow(), Flow::Branch | Flow::Subroutine) {
                starts.push(instruction.next_pc());
            }
        }
        starts.sort_unstable();
        starts.dedup();
        let locals = usize::from(code.max_locals);
        Self {
            program: evaluator.program,
            evaluator,
            body,
            method,
            signature: body.file.method_signature(&body.file.methods()[usize::from(method.index)]),
            code,
            pc: 0,
            state: State::default(),
            locals: if has_subroutines || locals * code.bytes.len() > MAX_TRACKED { 0 } else { locals },
            summary: Summary::default(),
            allocated: SmallVec::new(),
            writes: Vec::new(),
            has_guard: false,
            is_thorough,
            is_off_default: false,
            blocks: starts.into_iter().map(|start| Block { start, ..Block::default() }).collect(),
            queue: BinaryHeap::new(),
            actions: Vec::new(),
            block_actions: 0,
            off_default: Vec::new(),
            skipped: Vec::new(),
            probed: Vec::new(),
            doomed_result: None,
        }
    }

    pub(super) fn finish(mut self, arguments: &[Value]) -> (Summary, Evaluation) {
        self.state.slots.reserve(self.locals + usize::from(self.code.max_stack).min(32));
        self.state.slots.extend(arguments.iter().copied().chain(std::iter::repeat(Value::UNKNOWN)).take(self.locals));
        self.enter(0);
        self.drain();
        let mut summary = self.summarize();
        let mut actions = self.take_actions(Level::Firm);
        summary.reflected =
            actions.iter().filter(|action| action.manner.contains(Manner::REFLECTED)).cloned().collect();

        if !self.off_default.is_empty() {
            self.is_off_default = true;
            for (target, state) in std::mem::take(&mut self.off_default) {
                self.state = state;
                self.enter(target);
            }
            self.drain();
            actions.extend(self.take_actions(Level::Optional));
        }
        let has_handlers = self.code.handlers().any(|handler| handler.catch_type.is_some());
        (summary, Evaluation { actions, has_guard: self.has_guard, has_handlers })
    }

    fn drain(&mut self) {
        while let Some(Reverse(index)) = self.queue.pop() {
            let end = self.blocks.get(index + 1).map_or(Pc::MAX, |next| next.start);
            let block = &mut self.blocks[index];
            block.is_queued = false;
            let Some(entry) = &block.entry else { continue };
            self.state.slots.clone_from(&entry.slots);
            (self.state.doom, self.state.is_fallback) = (entry.doom, entry.is_fallback);
            self.block_actions = self.actions.len();
            for instruction in Instructions::new(self.code.bytes, block.start) {
                self.pc = instruction.pc;
                if !self.step(&instruction) {
                    break;
                }
                if instruction.next_pc() == end {
                    self.enter(end);
                    break;
                }
            }
            self.blocks[index].actions = self.block_actions..self.actions.len();
        }
    }

    /// Lets the current state flow into the block at `target`.
    fn enter(&mut self, target: Pc) {
        let Ok(index) = self.blocks.binary_search_by_key(&target, |block| block.start) else { return };
        let block = &mut self.blocks[index];
        let changed = match &mut block.entry {
            Some(entry) => entry.cover(&self.state),
            None => {
                block.entry = Some(self.state.clone());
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

    pub(super) fn note_probe(&mut self) {
        self.summary.probes = true;
        self.has_guard = true;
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

    /// Whether control can pass by the instruction at `pc`, as far as is known yet.
    pub(super) fn is_conditional(&self, pc: Pc) -> bool {
        self.skipped.iter().rev().any(|range| range.start < pc && pc < range.end)
    }

    fn enter_handler(&mut self, target: Pc, is_probe: bool) {
        let stack: SmallVec<[Value; 8]> = self.state.slots.drain(self.locals..).collect();
        self.state.slots.push(super::Shape::Object.into());
        let was_fallback = self.state.is_fallback;
        self.state.is_fallback |= is_probe;
        self.enter(target);
        self.state.is_fallback = was_fallback;
        self.state.slots.pop();
        self.state.slots.extend(stack);
    }

    /// Notes that the current instruction may throw. `is_probe` says that whether it does is a probe's answer.
    #[inline]
    pub(super) fn may_throw(&mut self, mut kinds: Throws, is_probe: bool) {
        let pc = self.pc;
        for handler in self.code.handlers().filter(|handler| handler.covers(pc)) {
            let (some, all) = caught(handler.catch_type.map(|index| self.body.file.pool().name(index)));
            if kinds.intersects(some) {
                self.skipped.push(pc..handler.target.max(handler.end));
                self.enter_handler(handler.target, is_probe && handler.catch_type.is_some());
                kinds -= all;
            }
        }
        self.summary.throws |= kinds;
    }

    /// Throws an exception of exactly this class.
    pub(super) fn throw(&mut self, thrown: &Arc<Class>) {
        let pc = self.pc;
        match self.code.handlers().find(|it| it.covers(pc) && self.program.takes(self.body, it, thrown)) {
            Some(handler) => self.enter_handler(handler.target, false),
            None => {
                let kind =
                    thrown.lineage().map(|class| caught(Some(class.name())).0).find(|kind| *kind != Throws::OTHER);
                self.summary.throws |= kind.filter(|kind| kind.bits().count_ones() == 1).unwrap_or(Throws::OTHER);
            }
        }
    }

    /// Records a failure of the current instruction, and tells whether to go on after it.
    pub(super) fn fail(&mut self, failure: Failure, manner: Manner) -> bool {
        let Some(error) = self.program.jdk_class(failure.java_class()) else { return true };
        let doom = Doom { error: self.program.id(&error), is_absence: failure.missing_class().is_some() };
        self.act(Act::Fail(failure), manner);
        self.meet(doom)
    }

    /// Throws a linkage error here, and tells whether to go on after it: not if a handler recovers from it.
    pub(super) fn meet(&mut self, doom: Doom) -> bool {
        let error = self.program.class(doom.error);
        self.throw(&error);
        self.note_probe();
        if self.program.catch_at(self.place(), &error) != Catch::None {
            self.abandon_objects(&error);
            return false;
        }
        self.state.doom.get_or_insert(doom);
        true
    }

    /// Forgets the objects just made in a `try` block that is sure to fail: its handler makes others in their place.
    fn abandon_objects(&mut self, error: &Class) {
        let blocks = self.code.handlers().filter(|it| it.covers(self.pc) && self.program.takes(self.body, it, error));
        let Some(start) = blocks.map(|handler| handler.start).max() else { return };
        let latest = self.actions.split_off(self.block_actions);
        self.actions.extend(latest.into_iter().filter(|it| it.pc < start || !matches!(it.act, Act::Instantiate(_))));
    }

    pub(super) fn place(&self) -> Place {
        Place { method: self.method, pc: self.pc }
    }

    fn summarize(&mut self) -> Summary {
        let mut summary = std::mem::take(&mut self.summary);
        if let (None, Some((value, doom))) = (summary.result, self.doomed_result) {
            (summary.result, summary.doom) = (Some(value), Some(doom));
        }
        let depends_on_setting = !self.off_default.is_empty();
        let is_enum_constant = |value: Value| {
            matches!(value.shape, super::Shape::Instance(class) if self.program.class(class).flags().contains(ClassFlags::ENUM))
                && self.signature.name != b"<clinit>"
        };
        let stamp = |value: Value, descriptor: Option<&[u8]>| match depends_on_setting {
            true => value.based_on(Basis::Setting),
            false
                if summary.probes && descriptor.is_some_and(|it| is_verdict(value, it) || is_enum_constant(value)) =>
            {
                value.based_on(Basis::Probe)
            }
            false => value,
        };
        if depends_on_setting {
            summary.result.get_or_insert(Value::UNKNOWN);
            (summary.doom, summary.throws) = (None, Throws::all());
        }
        let returned = || MethodType(self.signature.descriptor).result().map(|result| result.0);
        let returned = if summary.probes { returned() } else { None };
        // A number that is worked out by branching on a probe, as a version is parsed, is as much its answer.
        let basis = if returned == Some(b"I") { Basis::Probe } else { Basis::Code };
        summary.result = summary.result.map(|value| stamp(value, returned).based_on(basis));

        self.writes.sort_by_key(|&(pc, field, _)| (field, pc));
        for writes in self.writes.chunk_by(|a, b| a.1 == b.1) {
            let last_sure = writes.iter().rposition(|write| !self.is_conditional(write.0));
            let from = last_sure.map_or(0, |last| writes.partition_point(|write| write.0 < writes[last].0));
            let (field, value) = (writes[0].1, writes[from..].iter().map(|write| write.2).reduce(Value::join));
            let descriptor = self.body.file.field_signature(&self.body.file.fields()[usize::from(field)]).descriptor;
            summary.writes.push((field, stamp(value.unwrap_or_default(), Some(descriptor)), last_sure.is_some()));
        }
        summary
    }

    /// The actions of each block's latest evaluation, at no better than `level`.
    fn take_actions(&mut self, level: Level) -> Vec<Action> {
        let mut is_current = vec![false; self.actions.len()];
        for block in &mut self.blocks {
            is_current[std::mem::take(&mut block.actions)].fill(true);
        }
        let mut actions = std::mem::take(&mut self.actions);
        let mut is_current = is_current.into_iter();
        actions.retain(|_| is_current.next() == Some(true));
        actions.sort_by_key(|action| action.pc);

        self.skipped.sort_unstable_by_key(|range| range.start);
        let (mut ranges, mut skipped_until) = (self.skipped.iter().peekable(), 0);
        for action in &mut actions {
            while let Some(range) = ranges.next_if(|range| range.start < action.pc) {
                skipped_until = skipped_until.max(range.end);
            }
            action.level = action.level.max(level);
            action
                .manner
                .set(Manner::CONDITIONAL, action.pc < skipped_until || action.manner.contains(Manner::CONDITIONAL));
            if self.probed.iter().any(|range| range.contains(&action.pc)) {
                action.manner |= Manner::PROBED;
            }
        }
        actions
    }

    /// Whether a handler around the current instruction cares if it fails to link or to find something.
    pub(super) fn is_watched(&self) -> bool {
        let mut types = self.code.handlers().filter(|it| it.covers(self.pc)).filter_map(|it| it.catch_type);
        types.any(|index| caught(Some(self.body.file.pool().name(index))).0 != Throws::OTHER)
    }

    pub(super) fn opcode_throws(opcode: Opcode) -> bool {
        use Opcode::*;
        (Iaload..=Saload).contains(&opcode)
            || (Iastore..=Sastore).contains(&opcode)
            || matches!(opcode, Idiv | Ldiv | Irem | Lrem | Arraylength | Newarray | Monitorenter | Monitorexit)
    }
}

/// Whether a value of this type, from a method that probes, is the kind that carries the probe's answer.
pub(super) fn is_verdict(value: Value, descriptor: &[u8]) -> bool {
    use super::Shape::*;
    matches!(value.shape, Int(_) | Null | Boxed(_) | Optional(_))
        || descriptor == b"Z"
        || value.shape == Unknown
            && (descriptor.starts_with(b"Ljava/lang/reflect/")
                || matches!(
                    descriptor,
                    b"Ljava/lang/Class;"
                        | b"Ljava/util/Optional;"
                        | b"Ljava/lang/Boolean;"
                        | b"Ljava/lang/invoke/MethodHandle;"
                ))
}

/// The kinds of exception of which a handler takes some, and those of which it takes all.
fn caught(catch_type: Option<&[u8]>) -> (Throws, Throws) {
    let reflective = Throws::CLASS_NOT_FOUND | Throws::NO_SUCH_MEMBER;
    let Some(name) = catch_type else { return (Throws::all(), Throws::all()) };
    match name.strip_prefix(b"java/lang/").unwrap_or_default() {
        b"Throwable" => (Throws::all(), Throws::all()),
        b"Exception" | b"ReflectiveOperationException" => (reflective | Throws::OTHER, reflective),
        b"ClassNotFoundException" => (Throws::CLASS_NOT_FOUND, Throws::CLASS_NOT_FOUND),
        b"NoSuchMethodException" | b"NoSuchFieldException" => (Throws::NO_SUCH_MEMBER, Throws::NO_SUCH_MEMBER),
        // An initializer or a native library can fail with these in any call.
        b"Error" | b"LinkageError" => (Throws::LINKAGE | Throws::OTHER, Throws::LINKAGE),
        b"NoClassDefFoundError"
        | b"NoSuchMethodError"
        | b"NoSuchFieldError"
        | b"AbstractMethodError"
        | b"IncompatibleClassChangeError"
        | b"IllegalAccessError"
        | b"InstantiationError"
        | b"VerifyError"
        | b"ClassFormatError"
        | b"UnsupportedClassVersionError" => (Throws::LINKAGE, Throws::empty()),
        _ => (Throws::OTHER, Throws::empty()),
    }
}
