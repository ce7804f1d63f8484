//! Which values are still needed, where blocks start and after calls.

use fixedbitset::FixedBitSet;

use crate::flow::{BlockId, Flow};
use crate::graph::{Graph, Op, Value};

/// Sets of values, none of which is a constant.
pub struct Liveness {
    /// For each block, without its own phis.
    at_start: Vec<FixedBitSet>,
}

pub fn members(set: &FixedBitSet) -> impl Iterator<Item = Value> {
    set.ones().map(|index| Value(index as u32))
}

fn add(graph: &Graph, set: &mut FixedBitSet, values: impl Iterator<Item = Value>) {
    values.filter(|&value| !graph[value].is_constant()).for_each(|value| set.insert(value.index()));
}

impl Liveness {
    pub fn of(graph: &Graph, flow: &Flow) -> Liveness {
        let mut liveness =
            Liveness { at_start: vec![FixedBitSet::with_capacity(graph.nodes.len()); graph.blocks.len()] };
        for &block in flow.order.iter().rev() {
            liveness.at_start[block] = liveness.walk_back(graph, block, |_| {});
        }
        // What is live at a loop's header, and comes from before it, is live throughout.
        for found in &flow.loops {
            let through = liveness.at_start[found.header].clone();
            found.blocks.ones().for_each(|block| liveness.at_start[block].union_with(&through));
        }
        liveness
    }

    fn walk_back(&self, graph: &Graph, block: BlockId, mut at_call: impl FnMut(&FixedBitSet)) -> FixedBitSet {
        let mut live = FixedBitSet::with_capacity(graph.nodes.len());
        for next in graph.blocks[block].end.successors() {
            live.union_with(&self.at_start[next]);
            add(graph, &mut live, graph.passed(block, next).map(|(_, input)| input));
        }
        add(graph, &mut live, graph.uses_at_end(block));
        let mut last_state = None;
        for &value in graph.blocks[block].nodes.iter().rev() {
            live.remove(value.index());
            if let Some(state) = graph[value].state.filter(|&state| last_state.replace(state) != Some(state)) {
                add(graph, &mut live, graph.values_of(state));
            }
            if let Op::Call(_) = graph[value].op {
                at_call(&live);
            }
            add(graph, &mut live, graph[value].inputs.iter().copied());
        }
        graph.blocks[block].phis.iter().for_each(|phi| live.remove(phi.index()));
        live
    }

    pub fn at_start(&self, block: BlockId) -> &FixedBitSet {
        &self.at_start[block]
    }

    /// The values that outlive each call of a block, the last call's first.
    pub fn after_calls(&self, graph: &Graph, block: BlockId) -> Vec<FixedBitSet> {
        let mut sets = vec![];
        if graph.blocks[block].nodes.iter().any(|&value| matches!(graph[value].op, Op::Call(_))) {
            self.walk_back(graph, block, |live| sets.push(live.clone()));
        }
        sets
    }
}
