//! Replaces a branch that often goes either way, and only chooses between integers, with selections.
//!
//! The processor would often guess such a branch wrong. Computing both sides costs less.

use cranelift_codegen::ir::Opcode::*;

use crate::flow::{BlockId, Flow};
use crate::graph::{Condition, End, Graph, Inputs, Op, Test, Type, Value};

/// The share of the runs that the rarer side must have.
const LEAST_SHARE: f32 = 0.15;
/// How many nodes both sides and the selections may come to.
const MAX_NODES: usize = 8;

/// Whether a node is quick, and safe where its side's condition does not hold.
fn is_cheap(op: Op) -> bool {
    match op {
        Op::Binary(opcode) => {
            matches!(opcode, Iadd | Isub | Imul | Band | Bor | Bxor | Ishl | Sshr | Ushr | Smin | Smax)
        }
        Op::Unary(Ineg | Sextend | Ireduce, _) | Op::Narrow(_) | Op::Select(Test::Int(_) | Test::Long(_)) => true,
        _ => false,
    }
}

/// Tells whether it replaced any.
pub fn replace_branches(graph: &mut Graph, flow: &Flow) -> bool {
    let count = flow.order.iter().rev().filter_map(|&block| replace_branch(graph, flow, block)).count();
    graph.apply_replacements();
    count > 0
}

fn replace_branch(graph: &mut Graph, flow: &Flow, block: BlockId) -> Option<()> {
    let End::Branch(Condition { test, values }, sides) = graph.blocks[block].end else { return None };
    let [yes, no] = sides.map(|side| &graph.blocks[side]);
    let (&End::Jump(join), &End::Jump(other)) = (&yes.end, &no.end) else { return None };
    let is_even = yes.frequency.min(no.frequency) >= LEAST_SHARE * (yes.frequency + no.frequency);
    let are_own = [yes, no].iter().all(|side| side.predecessors.len() == 1 && side.phis.is_empty());
    let is_plain = !matches!(test, Test::Instance { .. });
    (join == other && is_even && are_own && is_plain && flow.loop_at(join).is_none()).then_some(())?;

    let nodes = [&yes.nodes[..], &no.nodes].concat();
    let pairs = graph.passed(sides[0], join).zip(graph.passed(sides[1], join));
    let choices: Vec<_> = pairs.map(|((phi, yes), (_, no))| (phi, yes, no)).collect();
    let chosen = || choices.iter().filter(|(_, yes, no)| yes != no).map(|&(phi, ..)| graph[phi].kind);
    let is_cheap = nodes.iter().all(|&node| is_cheap(graph[node].op)) && nodes.len() + chosen().count() <= MAX_NODES;
    (is_cheap && chosen().all(|kind| !matches!(kind, Type::Float | Type::Double))).then_some(())?;

    sides.iter().for_each(|&side| take_nodes(graph, block, side));
    let mut select = |(phi, yes, no): (Value, Value, Value)| {
        let (kind, inputs) = (graph[phi].kind, [values[0], values[1], yes, no]);
        if yes == no { yes } else { graph.append(block, Op::Select(test), kind, &inputs) }
    };
    let selected: Inputs = choices.iter().copied().map(&mut select).collect();
    sides.iter().for_each(|&side| graph.change_end(side, End::Open));
    graph.change_end(block, End::Jump(join));
    choices.iter().zip(selected).for_each(|(&(phi, ..), value)| graph[phi].inputs.push(value));
    if graph.blocks[join].predecessors.len() == 1 {
        absorb(graph, block, join);
    }
    Some(())
}

fn take_nodes(graph: &mut Graph, block: BlockId, from: BlockId) {
    for value in std::mem::take(&mut graph.blocks[from].nodes) {
        graph[value].block = block;
        graph.blocks[block].nodes.push(value);
    }
}

/// Makes one block of `block` and the `next`, which only it leads to. That may in turn be the side of a branch.
fn absorb(graph: &mut Graph, block: BlockId, next: BlockId) {
    for phi in std::mem::take(&mut graph.blocks[next].phis) {
        graph.replace(phi, graph[phi].inputs[0]);
    }
    take_nodes(graph, block, next);
    graph.blocks[next].predecessors.clear();
    graph.blocks[block].end = std::mem::take(&mut graph.blocks[next].end);
    for after in graph.blocks[block].end.successors() {
        graph.blocks[after].predecessors.iter_mut().filter(|from| **from == next).for_each(|from| *from = block);
    }
}
