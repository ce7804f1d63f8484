//! Tidies a graph: folds what has become known, and drops what cannot run or is not used.

use fixedbitset::FixedBitSet;

use crate::flow::{BlockId, Flow};
use crate::graph::{Condition, End, Graph, Op, Type, Value};

/// Gives each phi the type of its inputs. One that merges only constants, and is only passed on, stays as bits.
pub fn infer_types(graph: &mut Graph) {
    let phis: Vec<Value> = graph.blocks.iter().flat_map(|block| &block.phis).copied().collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &phi in &phis {
            let kinds = || graph[phi].inputs.iter().map(|&input| graph[input].kind);
            // A comparison takes a reference for an `int`.
            let reference = kinds().find(|&kind| kind == Type::Ref);
            let kind =
                reference.or_else(|| [graph[phi].kind].into_iter().chain(kinds()).find(|&kind| kind != Type::Bits));
            changed |= kind.is_some_and(|kind| std::mem::replace(&mut graph[phi].kind, kind) != kind);
        }
    }
}

/// Simplifies a graph until nothing changes, and gives its flow.
pub fn simplify(graph: &mut Graph) -> Flow {
    let mut flow = None;
    loop {
        let current = flow.take().unwrap_or_else(|| {
            let flow = graph.flow();
            (0..graph.blocks.len())
                .filter(|&block| !flow.is_reachable(block))
                .for_each(|it| graph.change_end(it, End::Open));
            flow
        });
        let (mut replaced, mut rerouted) = (false, false);
        for &block in &current.order {
            replaced |= fold_nodes(graph, block);
            rerouted |= fold_end(graph, block);
        }
        graph.apply_replacements();
        if !rerouted && (!replaced || current.loops.is_empty()) {
            remove_unused(graph, &current);
            return current;
        }
        flow = (!rerouted).then_some(current);
    }
}

/// Tells whether it replaced any. A guard that must fail stays, as the block's last node.
fn fold_nodes(graph: &mut Graph, block: BlockId) -> bool {
    let (mut phis, mut nodes) =
        (std::mem::take(&mut graph.blocks[block].phis), std::mem::take(&mut graph.blocks[block].nodes));
    let count = phis.len() + nodes.len();
    phis.retain(|&phi| {
        let mut others = graph[phi].inputs.iter().map(|&input| graph.current(input)).filter(|&input| input != phi);
        let only = others.next().filter(|&first| others.all(|other| other == first));
        drop(others);
        only.inspect(|&only| graph.replace(phi, only)).is_none()
    });
    let mut has_failed = false;
    nodes.retain(|&value| {
        if has_failed {
            return false;
        }
        graph[value].inputs = graph[value].inputs.iter().map(|&input| graph.current(input)).collect();
        if let (Op::Guard(_), Some(condition)) = (graph[value].op, graph[value].condition()) {
            let condition = graph.plainest(condition);
            (graph[value].op, graph[value].inputs) = (Op::Guard(condition.test), condition.values[..].into());
            has_failed = graph.decide(condition) == Some(false);
            return graph.decide(condition) != Some(true);
        }
        let node = graph[value].clone();
        graph.fold(node.op, node.kind, &node.inputs).inspect(|&folded| graph.replace(value, folded)).is_none()
    });
    let has_changed = phis.len() + nodes.len() < count;
    (graph.blocks[block].phis, graph.blocks[block].nodes) = (phis, nodes);
    has_changed
}

/// Tells whether the block leads elsewhere now.
fn fold_end(graph: &mut Graph, block: BlockId) -> bool {
    let guard =
        graph.blocks[block].nodes.last().map(|&last| &graph[last]).filter(|last| matches!(last.op, Op::Guard(_)));
    if let Some(state) =
        guard.filter(|it| it.condition().and_then(|it| graph.decide(it)) == Some(false)).and_then(|it| it.state)
    {
        graph.blocks[block].nodes.pop();
        graph.change_end(block, End::Exit(state));
        return true;
    }
    let next = match graph.blocks[block].end {
        End::Branch(Condition { test, values }, targets) => {
            let condition = graph.plainest(Condition { test, values: values.map(|value| graph.current(value)) });
            graph.blocks[block].end = End::Branch(condition, targets);
            graph.decide(condition).map(|holds| targets[usize::from(!holds)])
        }
        End::Switch(key, ref cases, default) => graph
            .as_int(graph.current(key))
            .map(|key| cases.iter().find(|case| case.0 == key).map_or(default, |case| case.1)),
        _ => None,
    };
    next.inspect(|&next| graph.change_end(block, End::Jump(next))).is_some()
}

pub fn remove_unused(graph: &mut Graph, flow: &Flow) {
    // An array of any length may be too large to make.
    let is_needed = |&value: &Value| match graph[value].op {
        Op::New(_) => {
            graph[value].inputs.iter().any(|&length| graph.as_int(length).is_none_or(|length| length > 1 << 16))
        }
        op => !op.is_removable(),
    };
    let needed =
        |&block: &BlockId| graph.blocks[block].nodes.iter().copied().filter(is_needed).chain(graph.uses_at_end(block));
    let mut pending: Vec<Value> = flow.order.iter().flat_map(needed).collect();
    let (mut used, mut last_state) = (FixedBitSet::with_capacity(graph.nodes.len()), None);
    while let Some(value) = pending.pop() {
        if !used.put(value.index()) {
            pending.extend(&graph[value].inputs);
            if let Some(state) = graph[value].state.filter(|&state| last_state.replace(state) != Some(state)) {
                pending.extend(graph.values_of(state));
            }
        }
    }
    for block in &mut graph.blocks {
        block.phis.retain(|value| used.contains(value.index()));
        block.nodes.retain(|value| used.contains(value.index()));
    }
}

/// Where constants meet only to be branched on, as an inlined test's results do, sends each straight to its side.
pub fn thread_jumps(graph: &mut Graph, flow: &Flow) -> bool {
    let is_bare = |&block: &BlockId| {
        let block = &graph.blocks[block];
        block.phis.len() == 1 && block.nodes.is_empty() && block.end.inputs().first() == block.phis.first()
    };
    let blocks: Vec<_> =
        flow.order.iter().copied().filter(|block| is_bare(block) && flow.loop_at(*block).is_none()).collect();
    let mut uses = vec![0u32; if blocks.is_empty() { return false } else { graph.nodes.len() }];
    for &block in &flow.order {
        let nodes = graph.blocks[block].phis.iter().chain(&graph.blocks[block].nodes);
        nodes
            .flat_map(|&value| graph.uses_of(value))
            .chain(graph.uses_at_end(block))
            .for_each(|it| uses[it.index()] += 1);
    }
    let mut has_threaded = false;
    for block in blocks {
        let End::Branch(Condition { test, values: [phi, right] }, targets) = graph.blocks[block].end else { continue };
        if uses[phi.index()] > 1 || targets.iter().any(|&target| !graph.blocks[target].phis.is_empty()) {
            continue;
        }
        for (from, input) in graph.blocks[block].predecessors.clone().into_iter().zip(graph[phi].inputs.clone()) {
            if let (Some(holds), End::Jump(_)) =
                (graph.decide(Condition { test, values: [input, right] }), &graph.blocks[from].end)
            {
                graph.change_end(from, End::Jump(targets[usize::from(!holds)]));
                has_threaded = true;
            }
        }
    }
    has_threaded
}
