//! The passes over a whole graph.

mod counted;
mod escape;
mod hoist;
mod select;
mod simplify;
mod vectorize;

use crate::graph::{Graph, Op};

/// How deeply objects that hold each other are taken apart.
const MAX_NESTING: usize = 6;

pub fn optimize(graph: &mut Graph) {
    simplify::infer_types(graph);
    let mut flow = simplify::simplify(graph);
    for _ in 0..MAX_NESTING {
        if !escape::replace_scalars(graph, &flow) {
            break;
        }
        flow = simplify::simplify(graph);
    }
    if select::replace_branches(graph, &flow) {
        flow = simplify::simplify(graph);
    }
    for found in flow.loops.iter().rev() {
        hoist::hoist(graph, &flow, found);
    }
    let calls =
        flow.order.iter().flat_map(|&block| &graph.blocks[block].nodes).any(|&it| matches!(graph[it].op, Op::Call(_)));
    for &block in &flow.order {
        let is_header = flow.loop_at(block).is_some();
        graph.blocks[block].nodes.retain(|value| match graph.nodes[value.index()].op {
            Op::LoopEntry(..) => false,
            Op::CheckStack => calls,
            Op::Poll => is_header,
            _ => true,
        });
    }
    simplify::remove_unused(graph, &flow);
    if simplify::thread_jumps(graph, &flow) || !flow.loops.is_empty() {
        simplify::simplify(graph);
    }
}
