//! Takes out of a loop what is the same in every round: computations, loads and guards.
//!
//! A guard that is taken out may fail where the loop itself would not have. The loop is then compiled again with less
//! daring: first without checks of whole ranges, and then with its guards in place.

use hashbrown::HashSet;

use super::counted::Counter;
use crate::flow::{BlockId, Flow, Loop};
use crate::graph::{Condition, Graph, Inputs, Op, Place, StateId, Test, Type, Value};
use cranelift_codegen::ir::Opcode;

/// Nothing is taken from a block that runs in a smaller share of the rounds.
const LEAST_SHARE: f32 = 0.2;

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
    /// The places that the loop writes, unless it may write any.
    written: Option<HashSet<Place>>,
    /// The values of which a test in the loop may have established something that a later load relies on.
    tested: HashSet<Value>,
}

pub fn hoist(graph: &mut Graph, flow: &Flow, of: &Loop) {
    let before = flow.dominator(of.header);
    let Some(entry) = graph.blocks[before].nodes.last().map(|&last| &graph[last]) else { return };
    let (Op::LoopEntry(failures, is_hot), Some(state)) = (entry.op, entry.state) else { return };
    let ops = || of.blocks.ones().flat_map(|block| &graph.blocks[block].nodes).map(|&value| graph[value].op);
    let stored = ops().filter_map(|op| if let Op::Store(access) = op { Some(access.place) } else { None });
    let (stored, changes_all): (HashSet<_>, _) = (stored.collect(), ops().any(Op::changes_all));
    let is_slow = |op: Op| op.changes_all() || matches!(op, Op::Intrinsic(..) | Op::Routine(..) | Op::New(_));
    let has_slow_rounds = ops().any(is_slow);
    let is_fixed = |place: &Place| matches!(place, Place::Field { is_fixed: true, .. });
    let writes_fixed = stored.iter().any(|place| is_fixed(place) || *place == Place::Any);
    let written = (!changes_all).then_some(stored);
    let mut hoister = Hoister { graph, flow, of, before, state, written, tested: HashSet::new() };

    let inner = flow.loops_within(of);
    let least = LEAST_SHARE * hoister.graph.blocks[of.header].frequency;
    let is_own = |block: BlockId| inner.iter().all(|inner| !inner.blocks.contains(block));
    for block in flow.blocks_of(of) {
        let gives = is_own(block) && hoister.graph.blocks[block].frequency >= least;
        let mut nodes = std::mem::take(&mut hoister.graph.blocks[block].nodes);
        nodes.retain(|&value| !hoister.take(value, gives, failures < 2 * TRIES, writes_fixed));
        hoister.graph.blocks[block].nodes = nodes;
        hoister.note_test(hoister.graph.blocks[block].end.inputs().into());
    }

    let Some(counter) = Counter::find(&hoister) else { return };
    if failures < TRIES {
        let blocks = flow.blocks_of(of).filter(|&block| hoister.graph.blocks[block].frequency >= least);
        counter.check_ranges(&blocks.collect::<Vec<_>>(), is_hot, &mut hoister);
    }
    // It ends soon enough by itself.
    if inner.is_empty() && !has_slow_rounds && counter.cannot_wrap(hoister.graph) {
        let graph = hoister.graph;
        graph.blocks[of.header].nodes.retain(|value| graph.nodes[value.index()].op != Op::Poll);
    }
}

impl Hoister<'_> {
    pub fn is_invariant(&self, value: Value) -> bool {
        !self.of.blocks.contains(self.graph[value].block)
    }

    /// What values are computed from, they themselves included. An array's length counts as part of it.
    fn origins(&self, values: &[Value]) -> HashSet<Value> {
        let (mut origins, mut pending) = (HashSet::new(), values.to_vec());
        while let Some(value) = pending.pop() {
            let node = &self.graph[value];
            if !matches!(node.op, Op::Number(_))
                && origins.insert(value)
                && (node.op.is_pure() || matches!(node.op, Op::New(_)))
            {
                pending.extend(&node.inputs);
            }
        }
        origins
    }

    /// Notes a test that stays in the loop, unless it is of something that changes from round to round.
    fn note_test(&mut self, inputs: Inputs) {
        let origins = self.origins(&inputs);
        if origins.iter().all(|&origin| self.is_invariant(origin) || self.graph[origin].op.is_pure()) {
            self.tested.extend(origins);
        }
    }

    /// Moves a node before the loop if its block `gives` any and it can go, and tells whether it did.
    fn take(&mut self, value: Value, gives: bool, takes_guards: bool, writes_fixed: bool) -> bool {
        let node = &self.graph[value];
        let is_untested = || self.tested.is_empty() || self.origins(&node.inputs).is_disjoint(&self.tested);
        let is_constant = |place: Place| match (place, &self.written) {
            (Place::Constant, _) => true,
            (Place::Any, _) => false,
            (_, Some(written)) => !written.contains(&place),
            (_, None) => matches!(place, Place::Field { is_fixed: true, .. }) && !writes_fixed,
        };
        let can_go = gives
            && node.inputs.iter().all(|&input| self.is_invariant(input))
            && match node.op {
                Op::Guard(_) => takes_guards && is_untested(),
                Op::Load(access) => !access.is_volatile && is_constant(access.place) && is_untested(),
                Op::Binary(Opcode::Sdiv | Opcode::Srem) | Op::Select(Test::Instance { .. }) => is_untested(),
                op => op.is_pure(),
            };
        if can_go {
            self.graph[value].state = self.graph[value].state.map(|_| self.state);
            self.graph[value].block = self.before;
            self.graph.blocks[self.before].nodes.push(value);
        } else if let Op::Guard(_) | Op::Intrinsic(_, false) = node.op {
            self.note_test(node.inputs.clone());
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
