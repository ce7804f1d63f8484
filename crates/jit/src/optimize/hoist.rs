//! Takes out of a loop what is the same in every round: computations, loads and guards.
//!
//! A guard that is taken out may fail where the loop itself would not have. The loop is then compiled again with less
//! daring: first without checks of whole ranges, and then with its guards in place.

use cranelift_codegen::ir::Opcode;
use hashbrown::HashSet;

use super::counted::Counter;
use super::vectorize::vectorize;
use crate::flow::{BlockId, Flow, Loop};
use crate::graph::{Condition, Graph, Inputs, Op, Place, StateId, Test, Type, Value};

/// Nothing is taken from a block that runs in a smaller share of the rounds.
const LEAST_SHARE: f32 = 0.2;

/// Vectors pay in a loop that goes round this often.
const VECTOR_ROUNDS: f32 = 16.0;

/// How often each degree of daring may fail. The first failure is often only a case that the profile had not seen.
const TRIES: u8 = 2;

/// A loop, and the block before it.
pub(super) struct Hoister<'a> {
    pub graph: &'a mut Graph,
    pub flow: &'a Flow,
    pub of: &'a Loop,
    pub before: BlockId,
    /// The state at the loop's entry.
    state: StateId,
    /// The places that the loop stores to.
    stored: HashSet<Place>,
    /// Whether it may also change any place but a fixed field.
    changes_all: bool,
    origins: Origins,
    /// The values of which a test in the loop may have established something that a later load relies on.
    tested: HashSet<Value>,
}

/// The buffers of a search for what values are computed from.
#[derive(Default)]
struct Origins {
    seen: HashSet<Value>,
    pending: Vec<Value>,
}

impl Origins {
    /// The values themselves are included. An array's length counts as part of it.
    fn of(&mut self, graph: &Graph, values: &[Value]) -> &HashSet<Value> {
        self.seen.clear();
        self.pending.extend(values);
        while let Some(value) = self.pending.pop() {
            let op = graph[value].op;
            if !matches!(op, Op::Number(_)) && self.seen.insert(value) && (op.is_pure() || matches!(op, Op::New(_))) {
                self.pending.extend(&graph[value].inputs);
            }
        }
        &self.seen
    }
}

pub fn hoist(graph: &mut Graph, flow: &Flow, of: &Loop) {
    let before = flow.dominator(of.header);
    let Some(entry) = graph.blocks[before].nodes.last().map(|&last| &graph[last]) else { return };
    let (Op::LoopEntry(failures, is_hot), Some(state)) = (entry.op, entry.state) else { return };
    let ops = || of.blocks.ones().flat_map(|block| &graph.blocks[block].nodes).map(|&value| graph[value].op);
    let stored = ops().filter_map(|op| if let Op::Store(access) = op { Some(access.place) } else { None });
    let (stored, changes_all): (HashSet<_>, _) = (stored.collect(), ops().any(Op::changes_all));
    let is_slow = |op: Op| {
        op.changes_all() || matches!(op, Op::Intrinsic(..) | Op::Routine(..) | Op::New(_) | Op::NewMultiArray(_))
    };
    let has_slow_rounds = ops().any(is_slow);

    let mut hoister = Hoister {
        graph,
        flow,
        of,
        before,
        state,
        stored,
        changes_all,
        origins: Origins::default(),
        tested: HashSet::new(),
    };

    let inner = flow.loops_within(of);
    let least = LEAST_SHARE * hoister.graph.blocks[of.header].frequency;
    let is_own = |block: BlockId| inner.iter().all(|inner| !inner.blocks.contains(block));
    for block in flow.blocks_of(of) {
        let gives = is_own(block) && hoister.graph.blocks[block].frequency >= least;
        let mut nodes = std::mem::take(&mut hoister.graph.blocks[block].nodes);
        nodes.retain(|&value| !hoister.take(value, gives, failures < 2 * TRIES));
        hoister.graph.blocks[block].nodes = nodes;
        hoister.note_test(hoister.graph.blocks[block].end.inputs().into());
    }

    let Some(mut counter) = Counter::find(&hoister) else { return };
    if failures < TRIES {
        let blocks = flow.blocks_of(of).filter(|&block| hoister.graph.blocks[block].frequency >= least);
        counter.check_ranges(&blocks.collect::<Vec<_>>(), is_hot, &mut hoister);
    }
    // It ends soon enough by itself.
    if inner.is_empty() && !has_slow_rounds && counter.cannot_wrap(hoister.graph) {
        let graph = &mut *hoister.graph;
        graph.blocks[of.header].nodes.retain(|value| graph.nodes[value.index()].op != Op::Poll);
        if is_hot || hoister.usually_repeats(VECTOR_ROUNDS) {
            vectorize(&mut hoister, &counter);
        }
    }
}

impl Hoister<'_> {
    pub fn is_invariant(&self, value: Value) -> bool {
        !self.of.blocks.contains(self.graph[value].block)
    }

    /// Whether the loop goes round at least so often for each time that it is entered.
    pub fn usually_repeats(&self, rounds: f32) -> bool {
        self.graph.blocks[self.of.header].frequency >= rounds * self.graph.blocks[self.before].frequency
    }

    /// Notes a test that stays in the loop, unless it is of something that changes from round to round.
    fn note_test(&mut self, inputs: Inputs) {
        let (graph, origins) = (&*self.graph, self.origins.of(self.graph, &inputs));
        if origins.iter().all(|&origin| !self.of.blocks.contains(graph[origin].block) || graph[origin].op.is_pure()) {
            self.tested.extend(origins);
        }
    }

    /// Whether no test that stays in the loop says anything of a node's inputs.
    fn is_untested(&mut self, value: Value) -> bool {
        let inputs = &self.graph[value].inputs;
        self.tested.is_empty() || !self.origins.of(self.graph, inputs).iter().any(|it| self.tested.contains(it))
    }

    /// Whether a place holds the same in every round.
    fn is_constant(&self, place: Place) -> bool {
        match place {
            Place::Constant => true,
            Place::Any => false,
            _ if self.stored.contains(&place) || self.stored.contains(&Place::Any) => false,
            _ => !self.changes_all || matches!(place, Place::Field { is_fixed: true, .. }),
        }
    }

    /// Moves a node before the loop if its block `gives` any and it can go, and tells whether it did.
    fn take(&mut self, value: Value, gives: bool, takes_guards: bool) -> bool {
        let op = self.graph[value].op;
        let can_go = gives
            && self.graph[value].inputs.iter().all(|&input| self.is_invariant(input))
            && match op {
                Op::Guard(_) => takes_guards && self.is_untested(value),
                Op::Load(access) => !access.is_volatile && self.is_constant(access.place) && self.is_untested(value),
                Op::Binary(Opcode::Sdiv | Opcode::Srem | Opcode::Udiv | Opcode::Urem)
                | Op::Select(Test::Instance { .. }) => self.is_untested(value),
                op => op.is_pure(),
            };
        if can_go {
            self.graph[value].state = self.graph[value].state.map(|_| self.state);
            self.graph[value].block = self.before;
            self.graph.blocks[self.before].nodes.push(value);
        } else if let Op::Guard(_) | Op::Intrinsic(_, false) = op {
            self.note_test(self.graph[value].inputs.clone());
        }
        can_go
    }

    /// Computes something before the loop.
    pub fn compute(&mut self, op: Op, kind: Type, inputs: &[Value]) -> Value {
        let same = |&&other: &&Value| {
            (self.graph[other].op, &self.graph[other].inputs[..]) == (op, inputs) && self.graph[other].kind == kind
        };
        let known = self.graph.blocks[self.before].nodes.iter().rev().take(64).find(same).copied();
        known
            .or_else(|| self.graph.fold(op, kind, inputs))
            .unwrap_or_else(|| self.graph.append(self.before, op, kind, inputs))
    }

    /// Guards a condition before the loop.
    pub fn require(&mut self, Condition { test, values }: Condition) {
        let guard = self.compute(Op::Guard(test), Type::Void, &values);
        self.graph[guard].state.get_or_insert(self.state);
    }
}
