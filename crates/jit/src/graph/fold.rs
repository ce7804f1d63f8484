//! Results that follow from a node's inputs alone.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::IntCC;

use super::{Access, Condition, Graph, Op, Test, Type, Value, class_by_id};

/// Computes an operation of `$signed` integers.
macro_rules! integer {
    ($opcode:expr, $x:expr, $y:expr, $signed:ty, $unsigned:ty) => {{
        let (x, y) = ($x as $signed, $y as $signed);
        let result = match $opcode {
            Opcode::Iadd => x.wrapping_add(y),
            Opcode::Isub => x.wrapping_sub(y),
            Opcode::Imul => x.wrapping_mul(y),
            Opcode::Sdiv if y != 0 => x.wrapping_div(y),
            Opcode::Srem if y != 0 => x.wrapping_rem(y),
            Opcode::Band => x & y,
            Opcode::Bor => x | y,
            Opcode::Bxor => x ^ y,
            Opcode::Ishl => x.wrapping_shl(y as u32),
            Opcode::Sshr => x.wrapping_shr(y as u32),
            Opcode::Ushr => (x as $unsigned).wrapping_shr(y as u32) as $signed,
            Opcode::Smin => x.min(y),
            Opcode::Smax => x.max(y),
            _ => return None,
        };
        u64::from(result as $unsigned)
    }};
}

fn compare(code: IntCC, x: i64, y: i64) -> bool {
    use IntCC::*;
    let order = if code == code.unsigned() { (x as u64).cmp(&(y as u64)) } else { x.cmp(&y) };
    match code {
        Equal => order.is_eq(),
        NotEqual => order.is_ne(),
        SignedLessThan | UnsignedLessThan => order.is_lt(),
        SignedLessThanOrEqual | UnsignedLessThanOrEqual => order.is_le(),
        SignedGreaterThan | UnsignedGreaterThan => order.is_gt(),
        SignedGreaterThanOrEqual | UnsignedGreaterThanOrEqual => order.is_ge(),
    }
}

/// The least and the greatest value of the type with this letter, as an `int`.
fn range_of(letter: u8) -> (i64, i64) {
    match letter {
        b'Z' => (0, 1),
        b'B' => (i8::MIN.into(), i8::MAX.into()),
        b'C' => (0, u16::MAX.into()),
        b'S' => (i16::MIN.into(), i16::MAX.into()),
        _ => (i32::MIN.into(), i32::MAX.into()),
    }
}

impl Graph {
    /// A value that already stands for what a node would compute.
    pub fn fold(&mut self, op: Op, kind: Type, inputs: &[Value]) -> Option<Value> {
        let number = |index: usize| self.as_number(inputs[index]);
        let bits = match op {
            Op::Binary(opcode) => match (opcode, number(0), number(1)) {
                (_, Some(x), Some(y)) if kind == Type::Int => integer!(opcode, x, y, i32, u32),
                (_, Some(x), Some(y)) if kind == Type::Long => integer!(opcode, x, y, i64, u64),
                (Opcode::Iadd | Opcode::Isub | Opcode::Bor | Opcode::Bxor, _, Some(0))
                | (Opcode::Ishl | Opcode::Sshr | Opcode::Ushr, _, Some(0))
                | (Opcode::Imul, _, Some(1)) => return Some(inputs[0]),
                (Opcode::Iadd | Opcode::Bor | Opcode::Bxor, Some(0), _) => return Some(inputs[1]),
                // A count that goes up and down again, as that of a frame's monitors does.
                (Opcode::Iadd, _, Some(y)) if kind == Type::Int && self[inputs[0]].op == op => {
                    let inner = &self[inputs[0]];
                    let cancels = inner.kind == kind && self.as_int(inner.inputs[1])?.wrapping_add(y as i32) == 0;
                    return cancels.then_some(inner.inputs[0]);
                }
                _ => return None,
            },
            Op::Unary(Opcode::Sextend, _) => i64::from(number(0)? as i32) as u64,
            Op::Unary(Opcode::Ireduce, _) if self[inputs[0]].op == Op::Unary(Opcode::Sextend, Type::Int) => {
                return Some(self[inputs[0]].inputs[0]);
            }
            Op::Unary(Opcode::Ireduce, _) => (number(0)? as u32).into(),
            Op::Unary(Opcode::Bitcast, _) => number(0)?,
            Op::Narrow(letter) => {
                let ((least, greatest), (low, high)) = (range_of(letter), self.range(inputs[0]));
                if least <= low && high <= greatest {
                    return Some(inputs[0]);
                }
                let wrapped = (i64::from(number(0)? as i32) - least).rem_euclid(greatest - least + 1) + least;
                (wrapped as u32).into()
            }
            Op::Select(_) if inputs[2] == inputs[3] => return Some(inputs[2]),
            Op::Select(test) => {
                return Some(
                    inputs[if self.decide(Condition { test, values: [inputs[0], inputs[1]] })? { 2 } else { 3 }],
                );
            }
            Op::Load(Access::CLASS) => self.exact_class(inputs[0])?.id().0.into(),
            Op::Load(Access::LENGTH) if matches!(self[inputs[0]].op, Op::New(_)) => {
                return self[inputs[0]].inputs.first().copied();
            }
            _ => return None,
        };
        Some(self.number(bits))
    }

    /// Bounds of an `int`.
    pub fn range(&self, value: Value) -> (i64, i64) {
        let node = &self[value];
        let constant = |index: usize| self.as_int(node.inputs[index]).map(i64::from);
        let found = match node.op {
            Op::Number(bits) => Some((i64::from(bits as i32), i64::from(bits as i32))),
            Op::Load(Access::LENGTH) => Some((0, i32::MAX.into())),
            Op::Narrow(letter) | Op::Load(Access { letter, .. }) => Some(range_of(letter)),
            _ if node.kind != Type::Int => None,
            Op::Select(_) => constant(2).zip(constant(3)).map(|(a, b)| (a.min(b), a.max(b))),
            Op::Binary(Opcode::Band) => constant(1).filter(|&mask| mask >= 0).map(|mask| (0, mask)),
            Op::Binary(Opcode::Ushr) => {
                constant(1).filter(|by| by % 32 != 0).map(|by| (0, (u32::MAX >> (by & 31)).into()))
            }
            Op::Binary(Opcode::Sshr) if self[node.inputs[0]].op == Op::Load(Access::LENGTH) => {
                Some((0, i32::MAX.into()))
            }
            _ => None,
        };
        found.unwrap_or(range_of(b'I'))
    }

    /// The same question, asked of what a selection between constants was made from.
    pub fn plainest(&self, condition: Condition) -> Condition {
        let Condition { test: Test::Int(code), values: [left, right] } = condition else { return condition };
        let (Some(inner), Some(right)) = (self[left].condition(), self.as_int(right)) else { return condition };
        let answer =
            |index: usize| self.as_int(self[left].inputs[index]).map(|it| compare(code, it.into(), right.into()));
        match (answer(2), answer(3)) {
            (Some(true), Some(false)) => self.plainest(inner),
            (Some(false), Some(true)) => self.plainest(inner.negated()),
            _ => condition,
        }
    }

    /// Whether a condition holds, if that is the same wherever it is asked.
    pub fn decide(&self, Condition { test, values: [left, right] }: Condition) -> Option<bool> {
        match test {
            Test::Int(code) | Test::Long(code) if left == right => Some(compare(code, 0, 0)),
            Test::Int(code @ (IntCC::Equal | IntCC::NotEqual))
                if [left, right].iter().all(|&it| it == Value::ZERO || self.exact_class(it).is_some()) =>
            {
                Some(code == IntCC::NotEqual)
            }
            Test::Int(code) => {
                let ((low, high), (other_low, other_high)) = (self.range(left), self.range(right));
                let is_apart = high < other_low || other_high < low;
                let is_exact = low == high && other_low == other_high;
                let is_ordered = match code {
                    IntCC::Equal | IntCC::NotEqual => is_apart,
                    _ => code != code.unsigned() || low >= 0 && other_low >= 0,
                };
                let [first, second] = [compare(code, low, other_high), compare(code, high, other_low)];
                ((is_exact || is_ordered) && first == second).then_some(first)
            }
            Test::Long(code) => Some(compare(code, self.as_number(left)? as i64, self.as_number(right)? as i64)),
            Test::Instance { is, null, .. } if left == Value::ZERO => Some(null.unwrap_or(false) == is),
            Test::Instance { class, is, .. } => Some(self.exact_class(left)?.is_subtype(class_by_id(class)) == is),
            Test::Float(_) | Test::Double(_) => None,
        }
    }
}
