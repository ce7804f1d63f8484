//! A unit in static single assignment form: blocks of nodes, and the states that the interpreter can take over from.

mod fold;
mod node;
pub mod vector;

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;
pub use node::{Access, Condition, Inputs, Node, Op, Place, Test, Type, Value};
use smallvec::smallvec;
use tenon_translate::Register;
use tenon_vm::compiled::{Blame, Code, Constant};
use tenon_vm::{ClassRef, RuntimeClass};

use crate::flow::{BlockId, Edges, Flow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(u32);

/// An object that has been replaced by its fields, as it is at one moment.
#[derive(Clone)]
pub struct Snapshot {
    /// The node that made it.
    pub object: Value,
    pub fields: Vec<(Access, Value)>,
}

/// The interpreter's frame at an instruction.
#[derive(Clone)]
pub struct State {
    pub code: &'static Code,
    pub index: u32,
    pub registers: Vec<(Register, Value)>,
    /// The frame that this one is inlined in.
    pub caller: Option<StateId>,
    /// In an innermost frame: the replaced objects that it and its callers name.
    pub objects: Vec<Snapshot>,
    /// What an exit to it is held against.
    pub blame: Option<Blame>,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub enum End {
    #[default]
    Open,
    Jump(BlockId),
    /// To the first block if the condition holds, and else to the second.
    Branch(Condition, [BlockId; 2]),
    /// By the sorted keys, or else to the last block.
    Switch(Value, Vec<(i32, BlockId)>, BlockId),
    Return(Option<Value>),
    Exit(StateId),
}

impl End {
    pub fn successors(&self) -> Edges {
        match self {
            End::Jump(next) => smallvec![*next],
            End::Branch(_, targets) => Edges::from_buf(*targets),
            End::Switch(_, cases, default) => {
                let mut all: Edges = cases.iter().map(|&(_, block)| block).chain([*default]).collect();
                all.sort_unstable();
                all.dedup();
                all
            }
            End::Open | End::Return(_) | End::Exit(_) => smallvec![],
        }
    }

    pub fn inputs(&self) -> &[Value] {
        match self {
            End::Branch(condition, _) => &condition.values,
            End::Switch(value, ..) | End::Return(Some(value)) => std::slice::from_ref(value),
            _ => &[],
        }
    }

    fn inputs_mut(&mut self) -> &mut [Value] {
        match self {
            End::Branch(condition, _) => &mut condition.values,
            End::Switch(value, ..) | End::Return(Some(value)) => std::slice::from_mut(value),
            _ => &mut [],
        }
    }

    pub fn state(&self) -> Option<StateId> {
        if let End::Exit(state) = self { Some(*state) } else { None }
    }
}

#[derive(Default)]
pub struct Block {
    /// A loop's header has the way in first.
    pub predecessors: Edges,
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    pub end: End,
    /// How often it runs for one entry of the unit.
    pub frequency: f32,
}

/// A unit, which starts at block 0.
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub states: Vec<State>,
    /// The constant objects, with their classes.
    pub objects: Vec<(Constant, ClassRef)>,
    pub vector_loops: Vec<vector::VectorLoop>,
    /// It is a loop that the interpreter enters.
    pub is_loop: bool,
    pub result: Type,
    constants: HashMap<Op, Value>,
    /// What has taken the place of a node, until [`Graph::apply_replacements`].
    replacements: HashMap<Value, Value>,
}

impl Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.index()]
    }
}

impl Index<StateId> for Graph {
    type Output = State;

    fn index(&self, state: StateId) -> &State {
        &self.states[state.0 as usize]
    }
}

/// The class with an id that a node has.
pub fn class_by_id(id: u32) -> ClassRef {
    RuntimeClass::by_id(id).expect("the compilation keeps its classes loaded")
}

impl Graph {
    pub fn new(is_loop: bool, result: Type) -> Graph {
        let (nodes, blocks, states, objects, vector_loops, constants, replacements) = Default::default();
        let mut graph =
            Graph { nodes, blocks, states, objects, vector_loops, is_loop, result, constants, replacements };
        graph.number(0);
        graph.new_block(1.0);
        graph
    }

    pub fn new_block(&mut self, frequency: f32) -> BlockId {
        self.blocks.push(Block { frequency, ..Block::default() });
        self.blocks.len() - 1
    }

    /// Makes a node for `block`, without listing it there.
    pub fn new_node(&mut self, block: BlockId, op: Op, kind: Type, inputs: &[Value]) -> Value {
        self.nodes.push(Node { op, kind, inputs: inputs.into(), state: None, block });
        Value(self.nodes.len() as u32 - 1)
    }

    /// Adds a node at the end of `block`.
    pub fn append(&mut self, block: BlockId, op: Op, kind: Type, inputs: &[Value]) -> Value {
        let value = self.new_node(block, op, kind, inputs);
        if op == Op::Phi { &mut self.blocks[block].phis } else { &mut self.blocks[block].nodes }.push(value);
        value
    }

    pub fn new_state(&mut self, state: State) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    fn constant(&mut self, op: Op, kind: Type) -> Value {
        let value = self.constants.get(&op).copied().unwrap_or_else(|| self.new_node(0, op, kind, &[]));
        *self.constants.entry(op).or_insert(value)
    }

    pub fn number(&mut self, bits: u64) -> Value {
        self.constant(Op::Number(bits), Type::Bits)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.number((value as u32).into())
    }

    /// A constant that is not null.
    pub fn object(&mut self, constant: Constant, class: ClassRef) -> Value {
        let index = self.objects.iter().position(|(known, _)| known.object == constant.object).unwrap_or_else(|| {
            self.objects.push((constant, class));
            self.objects.len() - 1
        });
        self.constant(Op::Object(index as u32), Type::Ref)
    }

    pub fn as_number(&self, value: Value) -> Option<u64> {
        if let Op::Number(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn as_int(&self, value: Value) -> Option<i32> {
        self.as_number(value).map(|bits| bits as i32)
    }

    pub fn as_object(&self, value: Value) -> Option<Constant> {
        if let Op::Object(index) = self[value].op { Some(self.objects[index as usize].0) } else { None }
    }

    /// The class of a value that is a constant object or a new one.
    pub fn exact_class(&self, value: Value) -> Option<ClassRef> {
        match self[value].op {
            Op::Object(index) => Some(self.objects[index as usize].1),
            Op::New(class) => Some(class_by_id(class)),
            _ => None,
        }
    }

    /// Ends a block, and enters it among its successors' predecessors.
    pub fn end(&mut self, block: BlockId, end: End) {
        end.successors().into_iter().for_each(|next| self.blocks[next].predecessors.push(block));
        self.blocks[block].end = end;
    }

    /// Ends a block in another way. Successors that it loses forget it; new ones have no phis.
    pub fn change_end(&mut self, block: BlockId, end: End) {
        let (old, new) = (self.blocks[block].end.successors(), end.successors());
        for &lost in old.iter().filter(|next| !new.contains(next)) {
            let index = self.blocks[lost].predecessors.iter().position(|&from| from == block).expect("it led there");
            self.blocks[lost].predecessors.remove(index);
            self.blocks[lost].phis.iter().for_each(|phi| _ = self.nodes[phi.index()].inputs.remove(index));
        }
        new.iter().filter(|next| !old.contains(next)).for_each(|&next| self.blocks[next].predecessors.push(block));
        self.blocks[block].end = end;
    }

    /// The likelier successor of each block comes first in its order.
    pub fn flow(&self) -> Flow {
        Flow::new(self.blocks.len(), 0, |block| {
            let mut successors = self.blocks[block].end.successors();
            successors.sort_by(|&a, &b| self.blocks[b].frequency.total_cmp(&self.blocks[a].frequency));
            successors
        })
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements.insert(old, new);
    }

    /// What stands for a value after the replacements so far.
    pub fn current(&self, value: Value) -> Value {
        follow(&self.replacements, value)
    }

    pub fn apply_replacements(&mut self) {
        let replacements = std::mem::take(&mut self.replacements);
        if replacements.is_empty() {
            return;
        }
        let in_states = self.states.iter_mut().flat_map(|state| {
            let fields = state.objects.iter_mut().flat_map(|object| &mut object.fields).map(|(_, value)| value);
            state.registers.iter_mut().map(|(_, value)| value).chain(fields)
        });
        let in_nodes = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        let in_ends = self.blocks.iter_mut().flat_map(|block| block.end.inputs_mut());
        in_states.chain(in_nodes).chain(in_ends).for_each(|value| *value = follow(&replacements, *value));
    }

    /// The phis of `to`, each with what it takes from `from`.
    pub fn passed(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = (Value, Value)> {
        let index = self.blocks[to].predecessors.iter().position(|&other| other == from).expect("it leads there");
        self.blocks[to].phis.iter().map(move |&phi| (phi, self[phi].inputs[index]))
    }

    pub fn add_snapshots(&mut self, state: StateId, snapshots: Vec<Snapshot>) {
        self.states[state.0 as usize].objects.extend(snapshots);
    }

    /// A state and its callers', innermost first.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self[state]), |state| Some(&self[state.caller?]))
    }

    /// The values that the interpreter needs to take over from a state. A replaced object is not one, but its fields are.
    pub fn values_of(&self, state: StateId) -> impl Iterator<Item = Value> {
        let objects = &self[state].objects;
        let registers = self.frames(state).flat_map(|state| &state.registers).map(|&(_, value)| value);
        let fields = objects.iter().flat_map(|object| &object.fields).map(|&(_, value)| value);
        registers.chain(fields).filter(|&value| objects.iter().all(|snapshot| snapshot.object != value))
    }

    /// The inputs of a node, and the values of its state.
    pub fn uses_of(&self, value: Value) -> impl Iterator<Item = Value> {
        self[value].inputs.iter().copied().chain(self[value].state.into_iter().flat_map(|state| self.values_of(state)))
    }

    /// The same for the end of a block.
    pub fn uses_at_end(&self, block: BlockId) -> impl Iterator<Item = Value> {
        let end = &self.blocks[block].end;
        end.inputs().iter().copied().chain(end.state().into_iter().flat_map(|state| self.values_of(state)))
    }
}

fn follow(replacements: &HashMap<Value, Value>, mut value: Value) -> Value {
    while let Some(&next) = replacements.get(&value) {
        value = next;
    }
    value
}
