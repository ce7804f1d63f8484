//! Puts a node before a simple counted loop that does most of its rounds in vectors. The loop itself does the rest.
//!
//! The loop has no way out but its counter's test, so each round that passes the test runs whole.

use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::IntCC;
use hashbrown::HashMap;

use super::counted::{Counter, Offset, offset_from};
use super::hoist::Hoister;
use crate::graph::vector::{Elements, Input, LANES, Lanes, Reduction, Step, VectorLoop};
use crate::graph::{Access, End, Op, Place, Test, Type, Value};

/// A loop with more nodes than this would run out of registers.
const MAX_NODES: usize = 60;

/// An input of the node, which is computed only if the whole loop turns out to fit.
enum Operand {
    Rounds,
    Invariant(Value),
    /// The counter's first value with an offset.
    First(Offset),
}

/// An access of the loop's, with how its index differs from the counter unless it is always the same.
struct Touch {
    place: Place,
    array: Value,
    offset: Option<Offset>,
    stores: bool,
}

struct Planner<'a, 'h> {
    hoister: &'a Hoister<'h>,
    counter: Value,
    plan: VectorLoop,
    operands: Vec<Operand>,
    lanes: HashMap<Value, Lanes>,
    touches: Vec<Touch>,
}

fn has_vector_form(op: Op, kind: Type) -> bool {
    match op {
        Op::Binary(Iadd | Isub | Imul | Band | Bor | Bxor | Fadd | Fsub | Fmul | Fdiv) => true,
        Op::Binary(Smin | Smax) | Op::Unary(Iabs, _) => kind == Type::Int,
        Op::Unary(Fneg | Fabs | Sqrt, _) | Op::Unary(Sextend, Type::Int) | Op::Narrow(b'B' | b'S' | b'C') => true,
        Op::Unary(FcvtFromSint, Type::Int) => kind == Type::Float,
        _ => false,
    }
}

impl Planner<'_, '_> {
    fn input(&mut self, operand: Operand) -> Input {
        self.operands.push(operand);
        Input(self.operands.len() - 1)
    }

    fn invariant(&mut self, value: Value) -> Option<Input> {
        self.hoister.is_invariant(value).then(|| self.input(Operand::Invariant(value)))
    }

    fn step(&mut self, step: Step, kind: Type) -> Lanes {
        self.plan.steps.push((step, kind));
        Lanes(self.plan.steps.len() - 1)
    }

    /// The lanes of a value that is used as `kind`.
    fn lanes_of(&mut self, value: Value, kind: Type) -> Option<Lanes> {
        if let Some(input) = self.invariant(value) {
            return Some(self.step(Step::Invariant(input), kind));
        }
        let node = &self.hoister.graph[value];
        (node.kind == kind).then_some(())?;
        if let Some(&known) = self.lanes.get(&value) {
            return Some(known);
        }
        let step = match node.op {
            _ if value == self.counter => Step::Counter(self.input(Operand::First(vec![]))),
            Op::Binary(opcode @ (Ishl | Sshr | Ushr)) => {
                Step::Shift(opcode, self.lanes_of(node.inputs[0], kind)?, self.invariant(node.inputs[1])?)
            }
            Op::Select(Test::Int(code)) if kind == Type::Int => {
                Step::Select(code, node.inputs.iter().map(|&it| self.lanes_of(it, kind)).collect::<Option<_>>()?)
            }
            op if has_vector_form(op, kind) => {
                let from = if let Op::Unary(_, from) = op { from } else { kind };
                Step::Compute(op, node.inputs.iter().map(|&it| self.lanes_of(it, from)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        let lanes = self.step(step, kind);
        self.lanes.insert(value, lanes);
        Some(lanes)
    }

    fn elements(&mut self, access: Access, inputs: &[Value], stores: bool) -> Option<Elements> {
        let (&[array, index], true) = (inputs, access == Access::element(access.letter)) else { return None };
        let offset = offset_from(self.hoister, self.counter, index)?;
        self.touches.push(Touch { place: access.place, array, offset: Some(offset.clone()), stores });
        Some(Elements { access, array: self.invariant(array)?, first: self.input(Operand::First(offset)) })
    }

    /// Takes in one of the loop's nodes, if it fits. Computations wait until something uses them.
    fn take(&mut self, value: Value) -> Option<()> {
        let node = &self.hoister.graph[value];
        let (Op::Load(access) | Op::Store(access)) = node.op else { return node.op.is_pure().then_some(()) };
        let kind = Type::of(access.letter);
        (matches!(access.place, Place::Element(_)) && !access.is_volatile && kind != Type::Ref).then_some(())?;
        let step = match node.op {
            Op::Store(_) => {
                Step::Store(self.elements(access, &node.inputs[1..], true)?, self.lanes_of(node.inputs[0], kind)?)
            }
            _ if node.inputs.iter().all(|&input| self.hoister.is_invariant(input)) => {
                self.touches.push(Touch { place: access.place, array: node.inputs[0], offset: None, stores: false });
                Step::LoadSame(access, node.inputs.iter().map(|&it| self.input(Operand::Invariant(it))).collect())
            }
            _ => Step::Load(self.elements(access, &node.inputs, false)?),
        };
        let lanes = self.step(step, kind);
        self.lanes.insert(value, lanes);
        Some(())
    }

    /// Takes in the loop's other phi. It has no lanes, so nothing else can have used it.
    fn reduce(&mut self, phi: Value) -> Option<()> {
        let graph = &*self.hoister.graph;
        let next = &graph[graph[phi].inputs[1]];
        let Op::Binary(opcode @ (Iadd | Band | Bor | Bxor | Smin | Smax)) = next.op else { return None };
        (has_vector_form(next.op, next.kind) && next.kind == graph[phi].kind).then_some(())?;
        let term = next.inputs[1 - next.inputs.iter().position(|&input| input == phi)?];
        let (start, term) = (self.invariant(graph[phi].inputs[0])?, self.lanes_of(term, next.kind)?);
        self.plan.reduction = Some(Reduction { opcode, start, term });
        Some(())
    }

    /// The pairs of arrays that must differ, or else one round could see another's store.
    fn rivals(&self) -> Option<Vec<[Value; 2]>> {
        let stores = self.touches.iter().filter(|touch| touch.stores);
        let pairs = stores.flat_map(|store| {
            let meets = |other: &&Touch| other.place == store.place && other.offset != store.offset;
            self.touches.iter().filter(meets).map(|other| [store.array, other.array])
        });
        pairs.map(|[a, b]| (a != b).then_some([a, b])).collect()
    }
}

/// Does nothing to a loop that does not fit.
pub fn vectorize(hoister: &mut Hoister<'_>, counter: &Counter) -> Option<()> {
    let (graph, of) = (&*hoister.graph, hoister.of);
    let (limit, test) = counter.counts_up_to()?;
    let blocks: Vec<_> = hoister.flow.blocks_of(of).collect();
    let is_straight = |&block: &usize| match graph.blocks[block].end {
        End::Branch(..) => test.is_none() && block == counter.tested_in,
        ref end => matches!(end, End::Jump(_)),
    };
    let nodes: Vec<Value> = blocks.iter().flat_map(|&block| &graph.blocks[block].nodes).copied().collect();
    let phis = blocks.iter().flat_map(|&block| &graph.blocks[block].phis);
    let others: Vec<Value> = phis.copied().filter(|&phi| phi != counter.phi).collect();
    (blocks.iter().all(is_straight) && nodes.len() <= MAX_NODES && others.len() <= 1).then_some(())?;
    others.iter().all(|&phi| graph[phi].block == of.header).then_some(())?;

    let (plan, operands, lanes, touches) = (VectorLoop::default(), vec![Operand::Rounds], HashMap::new(), vec![]);
    let mut planner = Planner { hoister, counter: counter.phi, plan, operands, lanes, touches };
    nodes.iter().filter(|&&value| Some(value) != test).try_for_each(|&value| planner.take(value))?;
    others.iter().try_for_each(|&phi| planner.reduce(phi))?;
    let rivals = planner.rivals().filter(|_| planner.touches.iter().any(|touch| touch.offset.is_some()))?;
    let Planner { plan, operands, .. } = planner;

    // An index has been checked for each round, so their number fits an `int`.
    let (start, whole) = (hoister.graph[counter.phi].inputs[0], hoister.graph.int(-LANES));
    let binary =
        |hoister: &mut Hoister<'_>, opcode: Opcode, x, y| hoister.compute(Op::Binary(opcode), Type::Int, &[x, y]);
    let all = binary(hoister, Isub, limit, start);
    let mut rounds = binary(hoister, Band, all, whole);
    let differ = rivals.into_iter().map(|arrays| (IntCC::NotEqual, arrays));
    for (code, [left, right]) in differ.chain([(IntCC::SignedLessThan, [start, limit])]) {
        rounds = hoister.compute(Op::Select(Test::Int(code)), Type::Int, &[left, right, rounds, Value::ZERO]);
    }
    let inputs = operands.iter().map(|operand| match operand {
        Operand::Rounds => rounds,
        Operand::Invariant(value) => *value,
        Operand::First(offset) => counter.first(hoister, offset),
    });
    let inputs: Vec<Value> = inputs.collect();
    hoister.graph[counter.phi].inputs[0] = binary(hoister, Iadd, start, rounds);

    let graph = &mut *hoister.graph;
    let (op, kind) = (Op::Vectors(graph.vector_loops.len()), others.first().map_or(Type::Void, |&phi| graph[phi].kind));
    graph.vector_loops.push(plan);
    let reduced = graph.append(hoister.before, op, kind, &inputs);
    others.iter().for_each(|&phi| graph[phi].inputs[0] = reduced);
    Some(())
}
