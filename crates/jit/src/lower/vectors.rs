//! The code for a loop in vectors. Cranelift's have 128 bits, so a step's lanes take two or four.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, MemFlagsData, Opcode, types};

use super::Lowering;
use super::memory::LOOSE;
use super::values::machine_type;
use crate::graph::vector::{Elements, LANES, Reduction, Step, VectorLoop};
use crate::graph::{Access, Op, Type, Value};

/// The vectors of one step, from its lowest lanes.
type Vectors = Vec<ir::Value>;

const LANE_ORDER: MemFlagsData = MemFlagsData::new().with_endianness(ir::Endianness::Little);

/// The type of the vectors whose lanes are of `kind`, and how many of them a step takes.
fn shape(kind: Type) -> (ir::Type, usize) {
    let (lane, lanes) = (machine_type(kind), 16 / machine_type(kind).bytes());
    (lane.by(lanes).expect("it has 128 bits"), LANES as usize / lanes as usize)
}

impl Lowering<'_, '_> {
    /// Gives the loop's reduction, if it has one.
    pub(super) fn vector_loop(&mut self, plan: &VectorLoop, inputs: &[Value], kind: Type) -> Option<ir::Value> {
        // The loop uses only these, so that nothing is first loaded from the frame within it.
        let ready: Vec<Vectors> =
            plan.steps.iter().map(|(step, kind)| self.prepare_step(step, *kind, inputs)).collect();
        let rounds = self.get(inputs[0], Type::Int);
        let (rounds, zero) = (self.convert(rounds, types::I64), self.word(0));
        let start = plan.reduction.as_ref().map(|reduction| self.get(inputs[reduction.start.0], kind));
        let mut first = vec![zero];
        if let Some((reduction, start)) = plan.reduction.as_ref().zip(start) {
            let counts_twice = matches!(reduction.opcode, Opcode::Iadd | Opcode::Bxor);
            let neutral = if counts_twice { self.get(Value::ZERO, kind) } else { start };
            first.extend(self.splat(neutral, kind));
        }
        let [header, done] = [false; 2].map(|is_cold| self.new_block(is_cold));
        let dfg = &mut self.cursor.func.dfg;
        let [current, last] = [header, done].map(|block| {
            first.iter().map(|&value| dfg.append_block_param(block, dfg.value_type(value))).collect::<Vectors>()
        });
        let arguments = |values: &[ir::Value]| values.iter().map(|&it| BlockArg::Value(it)).collect::<Vec<_>>();
        self.cursor.ins().brif(rounds, header, &arguments(&first), done, &arguments(&first));

        self.cursor.goto_bottom(header);
        let mut values: Vec<Vectors> = vec![];
        for ((step, kind), ready) in plan.steps.iter().zip(ready) {
            values.push(self.vector_step(step, *kind, ready, current[0], &values));
        }
        let mut next = vec![self.cursor.ins().iadd_imm_u(current[0], i64::from(LANES))];
        if let Some(Reduction { opcode, term, .. }) = plan.reduction {
            next.extend(current[1..].iter().zip(&values[term.0]).map(|(&x, &y)| self.combine(opcode, x, y)));
        }
        let has_more = self.cursor.ins().icmp(IntCC::UnsignedLessThan, next[0], rounds);
        self.cursor.ins().brif(has_more, header, &arguments(&next), done, &arguments(&next));

        self.cursor.goto_bottom(done);
        let opcode = plan.reduction.as_ref()?.opcode;
        let all = last[1..].iter().copied().reduce(|x, y| self.combine(opcode, x, y))?;
        Some((0..shape(kind).0.lane_count() as u8).fold(start?, |result, lane| {
            let part = self.cursor.ins().extractlane(all, lane);
            self.combine(opcode, result, part)
        }))
    }

    fn splat(&mut self, value: ir::Value, kind: Type) -> Vectors {
        let (vector, count) = shape(kind);
        vec![self.cursor.ins().splat(vector, value); count]
    }

    /// What a step needs from before the loop.
    fn prepare_step(&mut self, step: &Step, kind: Type, inputs: &[Value]) -> Vectors {
        match step {
            Step::Invariant(input) => {
                let value = self.get(inputs[input.0], kind);
                self.splat(value, kind)
            }
            Step::Counter(input) | Step::Shift(_, _, input) => vec![self.get(inputs[input.0], Type::Int)],
            Step::Load(Elements { access, array, first }) | Step::Store(Elements { access, array, first }, _) => {
                vec![self.locate(*access, &[inputs[array.0], inputs[first.0]])]
            }
            Step::LoadSame(access, place) => {
                vec![self.locate(*access, &place.iter().map(|input| inputs[input.0]).collect::<Vec<_>>())]
            }
            Step::Compute(..) | Step::Select(..) => vec![],
        }
    }

    fn vector_step(
        &mut self,
        step: &Step,
        kind: Type,
        ready: Vectors,
        round: ir::Value,
        values: &[Vectors],
    ) -> Vectors {
        match *step {
            Step::Invariant(_) => ready,
            Step::Counter(_) => {
                let round = self.convert(round, types::I32);
                let counter = self.cursor.ins().iadd(ready[0], round);
                let same = self.splat(counter, kind);
                let numbers = (0..).step_by(4).map(|low: i32| (low..low + 4).flat_map(i32::to_le_bytes).collect());
                let add = |(same, numbers)| {
                    let numbers = self.cursor.func.dfg.constants.insert(numbers);
                    let numbers = self.cursor.ins().vconst(types::I32X4, numbers);
                    self.cursor.ins().iadd(same, numbers)
                };
                same.into_iter().zip(numbers).map(add).collect()
            }
            Step::Load(Elements { access, .. }) => {
                let address = self.indexed(ready[0], round, access.shift);
                self.load_lanes(access, address)
            }
            Step::LoadSame(access, _) => {
                let value = self.load_at(access, ready[0]);
                self.splat(value, kind)
            }
            Step::Store(Elements { access, .. }, lanes) => {
                let address = self.indexed(ready[0], round, access.shift);
                self.store_lanes(access, address, &values[lanes.0]);
                vec![]
            }
            Step::Shift(opcode, lanes, _) => {
                values[lanes.0].iter().map(|&x| self.combine(opcode, x, ready[0])).collect()
            }
            Step::Select(code, ref inputs) => {
                let select = |part: usize| {
                    let [left, right, yes, no] = [0, 1, 2, 3].map(|index| values[inputs[index].0][part]);
                    let holds = self.cursor.ins().icmp(code, left, right);
                    self.cursor.ins().bitselect(holds, yes, no)
                };
                (0..shape(kind).1).map(select).collect()
            }
            Step::Compute(Op::Binary(opcode), ref pair) => {
                values[pair[0].0].iter().zip(&values[pair[1].0]).map(|(&x, &y)| self.combine(opcode, x, y)).collect()
            }
            Step::Compute(op, ref only) => {
                values[only[0].0].iter().flat_map(|&x| self.unary_lanes(op, kind, x)).collect()
            }
        }
    }

    fn unary_lanes(&mut self, op: Op, kind: Type, x: ir::Value) -> Vectors {
        match op {
            Op::Unary(Opcode::Sextend, _) => vec![self.cursor.ins().swiden_low(x), self.cursor.ins().swiden_high(x)],
            Op::Unary(opcode, _) => {
                let (instruction, dfg) = self.cursor.ins().Unary(opcode, shape(kind).0, x);
                vec![dfg.first_result(instruction)]
            }
            Op::Narrow(letter) => {
                let unused = self.cursor.ins().iconst(types::I32, 32 - (8 << Access::element(letter).shift));
                let high = self.cursor.ins().ishl(x, unused);
                vec![self.combine(if letter == b'C' { Opcode::Ushr } else { Opcode::Sshr }, high, unused)]
            }
            _ => unreachable!("{op:?} has no vector form"),
        }
    }

    fn load_lanes(&mut self, access: Access, address: ir::Value) -> Vectors {
        let ((vector, count), offset) = (shape(Type::of(access.letter)), access.offset as i32);
        if access.letter == b'B' {
            let shorts = self.cursor.ins().sload8x8(LOOSE, address, offset);
            return vec![self.cursor.ins().swiden_low(shorts), self.cursor.ins().swiden_high(shorts)];
        }
        let offsets = (offset..).step_by((vector.lane_count() as usize) << access.shift).take(count);
        let load = |offset| match access.letter {
            b'C' => self.cursor.ins().uload16x4(LOOSE, address, offset),
            b'S' => self.cursor.ins().sload16x4(LOOSE, address, offset),
            _ => self.cursor.ins().load(vector, LOOSE, address, offset),
        };
        offsets.map(load).collect()
    }

    fn store_lanes(&mut self, access: Access, address: ir::Value, vectors: &[ir::Value]) {
        let (size, offset) = (1u8 << access.shift, access.offset as i32);
        if size >= 4 {
            for (&vector, offset) in vectors.iter().zip((offset..).step_by(16)) {
                self.cursor.ins().store(LOOSE, vector, address, offset);
            }
            return;
        }
        let [low, high] = [0, 1].map(|half| self.cursor.ins().bitcast(types::I8X16, LANE_ORDER, vectors[half]));
        let lowest_bytes = (0..16).map(|byte| (byte / size * 4 + byte % size) % 32).collect();
        let lowest_bytes = self.cursor.func.dfg.immediates.push(lowest_bytes);
        let mut packed = self.cursor.ins().shuffle(low, high, lowest_bytes);
        if size == 1 {
            let longs = self.cursor.ins().bitcast(types::I64X2, LANE_ORDER, packed);
            packed = self.cursor.ins().extractlane(longs, 0);
        }
        self.cursor.ins().store(LOOSE, packed, address, offset);
    }
}
