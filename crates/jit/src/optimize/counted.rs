//! Counted loops, whose checks of indexes become checks of a whole range before the loop.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};

use super::hoist::Hoister;
use crate::flow::BlockId;
use crate::graph::{Condition, End, Graph, Op, Test, Type, Value};

/// Checking a range pays in a loop that goes round this often.
const LEAST_ROUNDS: f32 = 6.0;

/// Values that are the same in every round, each to be added or subtracted.
pub(super) type Offset = Vec<(Opcode, Value)>;

/// An `int` that moves by a constant step in each round, and the test that keeps the loop going.
pub(super) struct Counter {
    pub phi: Value,
    step: i32,
    /// What is tested is the phi with this.
    offset: Offset,
    stays: IntCC,
    limit: Value,
    /// A guard before the loop keeps the limit away from the end of the `int`s.
    is_limit_checked: bool,
    /// The test's block, and the test if it is a guard, or else the block that it leads to.
    pub tested_in: BlockId,
    test: Result<Value, BlockId>,
}

/// What `value` adds to `phi`, if that is all it does.
pub(super) fn offset_from(hoister: &Hoister<'_>, phi: Value, value: Value) -> Option<Offset> {
    let node = &hoister.graph[value];
    let (opcode, rest, term) = match (node.op, &node.inputs[..]) {
        _ if value == phi => return Some(vec![]),
        (Op::Binary(opcode @ (Opcode::Iadd | Opcode::Isub)), &[a, b]) if hoister.is_invariant(b) => (opcode, a, b),
        (Op::Binary(Opcode::Iadd), &[a, b]) if hoister.is_invariant(a) => (Opcode::Iadd, b, a),
        _ => return None,
    };
    let mut offset = offset_from(hoister, phi, rest).filter(|_| node.kind == Type::Int)?;
    offset.push((opcode, term));
    Some(offset)
}

impl Counter {
    pub fn find(hoister: &Hoister<'_>) -> Option<Counter> {
        let Hoister { graph, flow, of, .. } = hoister;
        let in_every_round = |&block: &BlockId| of.latches.iter().all(|&latch| flow.dominates(block, latch));
        flow.blocks_of(of).filter(in_every_round).find_map(|block| {
            let guards = graph.blocks[block].nodes.iter().filter(|&&value| matches!(graph[value].op, Op::Guard(_)));
            let branch = match graph.blocks[block].end {
                End::Branch(condition, [yes, no]) if !of.blocks.contains(no) => Some((condition, Err(yes))),
                End::Branch(condition, [yes, no]) if !of.blocks.contains(yes) => Some((condition.negated(), Err(no))),
                _ => None,
            };
            let mut tests = guards.filter_map(|&guard| Some((graph[guard].condition()?, Ok(guard)))).chain(branch);
            tests.find_map(|(condition, test)| Counter::tested_by(hoister, condition, block, test))
        })
    }

    fn tested_by(
        hoister: &Hoister<'_>,
        condition: Condition,
        tested_in: BlockId,
        test: Result<Value, BlockId>,
    ) -> Option<Counter> {
        let (graph, Condition { test: Test::Int(code), values: [left, right] }) = (&hoister.graph, condition) else {
            return None;
        };
        let (stays, tested, limit) =
            if hoister.is_invariant(right) { (code, left, right) } else { (code.swap_args(), right, left) };
        hoister.is_invariant(limit).then_some(())?;
        graph.blocks[hoister.of.header].phis.iter().find_map(|&phi| {
            let (offset, next) = (offset_from(hoister, phi, tested)?, graph[phi].inputs[1]);
            let step = match offset_from(hoister, phi, next)?[..] {
                [(Opcode::Iadd, step)] if graph[phi].inputs[1..].iter().all(|&other| other == next) => {
                    graph.as_int(step)?
                }
                _ => return None,
            };
            let nears_limit = match stays {
                IntCC::SignedLessThan | IntCC::SignedLessThanOrEqual => step > 0,
                IntCC::SignedGreaterThan | IntCC::SignedGreaterThanOrEqual => step < 0,
                _ => false,
            };
            nears_limit.then_some(Counter { phi, step, offset, stays, limit, is_limit_checked: false, tested_in, test })
        })
    }

    /// Its first value with an offset, computed before the loop.
    pub fn first(&self, hoister: &mut Hoister<'_>, offset: &Offset) -> Value {
        let start = hoister.graph[self.phi].inputs[0];
        offset.iter().fold(start, |sum, &(opcode, term)| hoister.compute(Op::Binary(opcode), Type::Int, &[sum, term]))
    }

    /// If it goes up by one and is itself tested: the limit, which a last round may reach, and the test if that is a guard.
    pub fn counts_up_to(&self) -> Option<(Value, Option<Value>)> {
        (self.step == 1 && self.offset.is_empty()).then_some((self.limit, self.test.ok()))
    }

    /// What to add to the limit for the last value that passes the test.
    fn to_last(&self) -> i64 {
        match self.stays {
            IntCC::SignedLessThan => -1,
            IntCC::SignedGreaterThan => 1,
            _ => 0,
        }
    }

    /// Whether the step from a value that passes the test stays within an `int`.
    pub fn cannot_wrap(&self, graph: &Graph) -> bool {
        let (low, high) = graph.range(self.limit);
        self.is_limit_checked
            || i32::try_from(if self.step > 0 { high } else { low } + self.to_last() + i64::from(self.step)).is_ok()
    }

    /// Replaces the guards of indexes in `blocks` that follow the counter, and come after its test.
    pub fn check_ranges(&mut self, blocks: &[BlockId], is_hot: bool, hoister: &mut Hoister<'_>) {
        let is_long = is_hot || hoister.usually_repeats(LEAST_ROUNDS);
        for &block in blocks {
            let mut is_tested = match self.test {
                Ok(_) => block != self.tested_in && hoister.flow.dominates(self.tested_in, block),
                Err(next) => next != hoister.of.header && hoister.flow.dominates(next, block),
            };
            let mut nodes = std::mem::take(&mut hoister.graph.blocks[block].nodes);
            nodes.retain(|&value| {
                is_tested |= self.test == Ok(value);
                let node = &hoister.graph[value];
                let (Op::Guard(Test::Int(IntCC::UnsignedLessThan)), true) = (node.op, is_tested) else { return true };
                let [index, length] = [node.inputs[0], node.inputs[1]];
                let is_length = hoister.is_invariant(length) && hoister.graph.range(length).0 >= 0;
                let offset = offset_from(hoister, self.phi, index).filter(|_| is_length);
                !offset.is_some_and(|offset| self.check_range(hoister, &offset, length, is_long))
            });
            hoister.graph.blocks[block].nodes = nodes;
        }
    }

    /// Makes sure before the loop that the counter with an offset stays below `length`, and tells whether it did.
    fn check_range(&mut self, hoister: &mut Hoister<'_>, offset: &Offset, length: Value, is_long: bool) -> bool {
        let (first, first_index) = (self.first(hoister, &self.offset), self.first(hoister, offset));
        let ends_at_length = (self.stays, self.limit, self.step) == (IntCC::SignedLessThan, length, 1);
        if ends_at_length && first == first_index && (is_long || hoister.graph.range(first).0 >= 0) {
            hoister.require(Condition::int(IntCC::SignedGreaterThanOrEqual, first, Value::ZERO));
            return true;
        }
        if !is_long {
            return false;
        }
        let mut long = |opcode, inputs: &[Value]| {
            hoister.compute(
                if inputs.len() == 1 { Op::Unary(opcode, Type::Int) } else { Op::Binary(opcode) },
                Type::Long,
                inputs,
            )
        };
        let [wide_first, wide_index, limit, length] =
            [first, first_index, self.limit, length].map(|it| long(Opcode::Sextend, &[it]));
        let distance = long(Opcode::Isub, &[wide_index, wide_first]);
        let beyond = long(Opcode::Iadd, &[limit, distance]);
        let [to_last, one] = [self.to_last(), 1].map(|number| hoister.graph.number(number as u64));
        let last_index = hoister.compute(Op::Binary(Opcode::Iadd), Type::Long, &[beyond, to_last]);
        let worst = hoister.compute(Op::Binary(Opcode::Umax), Type::Long, &[wide_index, last_index]);
        // A loop that does not start passes.
        let values = [(worst, Value::ZERO), (length, one)].map(|(real, trivial)| {
            hoister.compute(Op::Select(Test::Int(self.stays)), Type::Long, &[first, self.limit, real, trivial])
        });
        hoister.require(Condition { test: Test::Long(IntCC::UnsignedLessThan), values });
        if !self.cannot_wrap(hoister.graph) {
            let end =
                i64::from(if self.step > 0 { i32::MAX } else { i32::MIN }) - self.to_last() - i64::from(self.step);
            let within = if self.step > 0 { IntCC::SignedLessThanOrEqual } else { IntCC::SignedGreaterThanOrEqual };
            let end = hoister.graph.int(end as i32);
            hoister.require(Condition::int(within, self.limit, end));
            self.is_limit_checked = true;
        }
        true
    }
}
