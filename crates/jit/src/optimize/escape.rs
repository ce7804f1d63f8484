//! Scalar replacement: an object that is only read and written is never made, and its fields become values.
//!
//! A state that names such an object gets a snapshot of it, from which the VM makes it if the interpreter takes over.

use fixedbitset::FixedBitSet;
use hashbrown::HashSet;

use crate::flow::{BlockId, Flow};
use crate::graph::{Access, Graph, Inputs, Node, Op, Place, Snapshot, StateId, Type, Value};

/// The longest array that is replaced.
const MAX_LENGTH: i32 = 16;

/// The object and the field that a node accesses at a fixed offset, and which of its inputs the object is.
fn accessed(node: &Node) -> Option<(Value, Access, usize)> {
    let (access, position) = match node.op {
        Op::Load(access) => (access, 0),
        Op::Store(access) => (access, 1),
        _ => return None,
    };
    let is_fixed = node.inputs.len() == position + 1 && matches!(access.place, Place::Field { .. } | Place::Element(_));
    is_fixed.then_some((node.inputs[position], access, position))
}

fn captive_objects(graph: &Graph, flow: &Flow) -> FixedBitSet {
    let blocks = || flow.order.iter().map(|&block| &graph.blocks[block]);
    let is_small = |value: &Value| {
        matches!(graph[*value].op, Op::New(_))
            && graph[*value]
                .inputs
                .iter()
                .all(|&length| graph.as_int(length).is_some_and(|it| (0..=MAX_LENGTH).contains(&it)))
    };
    let mut captive = FixedBitSet::with_capacity(graph.nodes.len());
    captive.extend(blocks().flat_map(|block| &block.nodes).filter(|value| is_small(value)).map(|value| value.index()));
    for block in blocks().take(if captive.is_clear() { 0 } else { usize::MAX }) {
        for node in block.phis.iter().chain(&block.nodes).map(|&value| &graph[value]) {
            let harmless = accessed(node).map(|(_, _, position)| position);
            node.inputs
                .iter()
                .enumerate()
                .filter(|&(it, _)| Some(it) != harmless)
                .for_each(|(_, it)| captive.remove(it.index()));
        }
        block.end.inputs().iter().for_each(|input| captive.remove(input.index()));
    }
    captive
}

struct Replacer<'a> {
    graph: &'a mut Graph,
    flow: &'a Flow,
    captive: FixedBitSet,
    /// Each field that is written, with the blocks that do so.
    fields: Vec<(Value, Access, Vec<BlockId>)>,
    /// For each block that is done, what the fields hold at its end.
    contents: Vec<Vec<Value>>,
    /// The phis of loops' headers, which wait for what comes back, each with its field.
    open: Vec<(Value, usize)>,
    described: HashSet<StateId>,
}

/// Replaces the objects that do not escape, and tells whether there were any. Those that they held may be next.
pub fn replace_scalars(graph: &mut Graph, flow: &Flow) -> bool {
    let captive = captive_objects(graph, flow);
    if captive.is_clear() {
        return false;
    }
    let contents = vec![vec![]; graph.blocks.len()];
    let mut replacer =
        Replacer { graph, flow, captive, fields: vec![], contents, open: vec![], described: HashSet::new() };
    replacer.find_fields();
    flow.order.iter().for_each(|&block| replacer.replace_in(block));
    for (phi, field) in replacer.open {
        let from = &ways_to(replacer.graph, phi)[1..];
        let inputs: Inputs = from.iter().map(|&block| replacer.contents[block][field]).collect();
        replacer.graph[phi].inputs.extend(inputs);
    }
    replacer.graph.apply_replacements();
    true
}

fn ways_to(graph: &Graph, phi: Value) -> &[BlockId] {
    &graph.blocks[graph[phi].block].predecessors
}

impl Replacer<'_> {
    fn field(&self, object: Value, access: Access) -> Option<usize> {
        self.fields.iter().position(|(other, field, _)| *other == object && field.offset == access.offset)
    }

    fn find_fields(&mut self) {
        for &block in &self.flow.order {
            for &value in &self.graph.blocks[block].nodes {
                if let Some((object, access, 1)) =
                    accessed(&self.graph[value]).filter(|it| self.captive.contains(it.0.index()))
                {
                    match self.field(object, access) {
                        Some(field) => self.fields[field].2.push(block),
                        None => self.fields.push((object, access, vec![block])),
                    }
                }
            }
        }
    }

    /// What the fields hold where a block starts.
    fn enter(&mut self, block: BlockId) -> Vec<Value> {
        let (from, found) = (self.graph.blocks[block].predecessors.clone(), self.flow.loop_at(block));
        let mut contents =
            from.first().map_or(vec![Value::ZERO; self.fields.len()], |&first| self.contents[first].clone());
        for (field, (object, access, writers)) in self.fields.iter().enumerate().filter(|_| from.len() > 1) {
            let (made_in, kind) = (self.graph[*object].block, Type::of(access.letter));
            match found {
                _ if made_in == block || !self.flow.dominates(made_in, block) => {}
                Some(found) if writers.iter().any(|&writer| found.blocks.contains(writer)) => {
                    contents[field] = self.graph.append(block, Op::Phi, kind, &[contents[field]]);
                    self.open.push((contents[field], field));
                }
                None if from.iter().any(|&other| self.contents[other][field] != contents[field]) => {
                    let inputs: Inputs = from.iter().map(|&other| self.contents[other][field]).collect();
                    contents[field] = self.graph.append(block, Op::Phi, kind, &inputs);
                }
                _ => {}
            }
        }
        contents
    }

    fn replace_in(&mut self, block: BlockId) {
        let (mut contents, mut nodes) = (self.enter(block), std::mem::take(&mut self.graph.blocks[block].nodes));
        nodes.retain(|&value| {
            if self.captive.contains(value.index()) {
                self.fields
                    .iter()
                    .zip(&mut contents)
                    .filter(|(field, _)| field.0 == value)
                    .for_each(|(_, it)| *it = Value::ZERO);
                return false;
            }
            self.describe(self.graph[value].state, &contents);
            let Some((object, access, position)) =
                accessed(&self.graph[value]).filter(|it| self.captive.contains(it.0.index()))
            else {
                return true;
            };
            let field = self.field(object, access);
            let held = field.map_or(Value::ZERO, |field| contents[field]);
            match field {
                Some(field) if position == 1 => contents[field] = self.graph[value].inputs[0],
                _ if b"BCS".contains(&access.letter) => {
                    (self.graph[value].op, self.graph[value].inputs) = (Op::Narrow(access.letter), [held][..].into());
                    return true;
                }
                _ => self.graph.replace(value, held),
            }
            false
        });
        self.describe(self.graph.blocks[block].end.state(), &contents);
        (self.graph.blocks[block].nodes, self.contents[block]) = (nodes, contents);
    }

    /// Adds snapshots to a state. No object that it names is written between two of its uses.
    fn describe(&mut self, state: Option<StateId>, contents: &[Value]) {
        let Some(state) = state.filter(|&state| self.described.insert(state)) else { return };
        let mut objects: Vec<Value> =
            self.graph.values_of(state).filter(|it| self.captive.contains(it.index())).collect();
        objects.sort_unstable();
        objects.dedup();
        let snapshots = objects.into_iter().map(|object| {
            let own =
                self.fields.iter().zip(contents).filter(|&(field, &value)| field.0 == object && value != Value::ZERO);
            Snapshot { object, fields: own.map(|(field, &value)| (field.1, value)).collect() }
        });
        self.graph.add_snapshots(state, snapshots.collect());
    }
}
