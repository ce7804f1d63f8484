//! Builds the instructions that compute a number from one or two others.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use tenon_translate::{Instruction, Op as Form};
use tenon_vm::compiled::runtime::Routine;

use super::{Builder, Step};
use crate::graph::{Condition, Op, Test, Type, Value};

/// The operation and the type of an instruction with two inputs, and whether the second is its operand.
#[rustfmt::skip]
fn binary_form(form: Form) -> Option<(Opcode, Type, bool)> {
    macro_rules! table {
        ($($opcode:ident: $($kind:ident $plain:ident $($immediate:ident)?),*;)*) => {
            match form {
                $($(
                    Form::$plain => Some((Opcode::$opcode, Type::$kind, false)),
                    $(Form::$immediate => Some((Opcode::$opcode, Type::$kind, true)),)?
                )*)*
                _ => None,
            }
        };
    }
    table! {
        Iadd: Int IAdd IAddImm, Long LAdd LAddImm;
        Isub: Int ISub, Long LSub;
        Imul: Int IMul IMulImm, Long LMul LMulImm;
        Sdiv: Int IDiv IDivImm, Long LDiv LDivImm;
        Srem: Int IRem IRemImm, Long LRem LRemImm;
        Band: Int IAnd IAndImm, Long LAnd LAndImm;
        Bor: Int IOr IOrImm, Long LOr LOrImm;
        Bxor: Int IXor IXorImm, Long LXor LXorImm;
        Ishl: Int IShl IShlImm, Long LShl LShlImm;
        Sshr: Int IShr IShrImm, Long LShr LShrImm;
        Ushr: Int IUshr IUshrImm, Long LUshr LUshrImm;
        Fadd: Float FAdd, Double DAdd DAddImm;
        Fsub: Float FSub, Double DSub;
        Fmul: Float FMul, Double DMul DMulImm;
        Fdiv: Float FDiv, Double DDiv DDivImm;
    }
}

/// The operation of an instruction with one input, the type of that, and the type of the result.
#[rustfmt::skip]
fn unary_form(form: Form) -> Option<(Opcode, Type, Type)> {
    macro_rules! table {
        ($($opcode:ident: $($form:ident $from:ident $to:ident),*;)*) => {
            match form {
                $($(Form::$form => Some((Opcode::$opcode, Type::$from, Type::$to)),)*)*
                _ => None,
            }
        };
    }
    table! {
        Ineg: INeg Int Int, LNeg Long Long;
        Fneg: FNeg Float Float, DNeg Double Double;
        Sextend: I2L Int Long;
        Ireduce: L2I Long Int;
        FcvtFromSint: I2F Int Float, I2D Int Double, L2F Long Float, L2D Long Double;
        FcvtToSintSat: F2I Float Int, F2L Float Long, D2I Double Int, D2L Double Long;
        Fpromote: F2D Float Double;
        Fdemote: D2F Double Float;
    }
}

impl Builder<'_, '_> {
    pub(super) fn compute(&mut self, &Instruction { op, b, c, operand, .. }: &Instruction) -> Step<Value> {
        if let Some((opcode, from, to)) = unary_form(op) {
            let input = self.get(b, from);
            return Ok(self.pure(Op::Unary(opcode, from), to, &[input]));
        }
        if let Some((opcode, kind, is_immediate)) = binary_form(op) {
            let is_shift = matches!(opcode, Opcode::Ishl | Opcode::Sshr | Opcode::Ushr);
            let second = if is_shift { Type::Int } else { kind };
            let right = match second {
                _ if !is_immediate => self.get(c, second),
                Type::Int => self.graph.int(operand as i32),
                _ => self.graph.number(operand),
            };
            let left = self.get(b, kind);
            if let Opcode::Sdiv | Opcode::Srem = opcode {
                return self.divide(opcode, kind, left, right);
            }
            return Ok(self.binary(opcode, kind, left, right));
        }
        let kind = match op {
            Form::I2B | Form::I2C | Form::I2S => {
                let letter =
                    [(Form::I2B, b'B'), (Form::I2C, b'C')].iter().find(|it| it.0 == op).map_or(b'S', |it| it.1);
                let value = self.get(b, Type::Int);
                return Ok(self.narrow(value, letter));
            }
            Form::LCmp => Type::Long,
            Form::FRem | Form::FCmpL | Form::FCmpG => Type::Float,
            Form::DRem | Form::DCmpL | Form::DCmpG => Type::Double,
            _ => unreachable!("{op:?} computes nothing"),
        };
        let values = [self.get(b, kind), self.get(c, kind)];
        Ok(match op {
            Form::FRem => self.append(Op::Routine(Routine::FloatRemainder, false), kind, &values),
            Form::DRem => self.append(Op::Routine(Routine::DoubleRemainder, false), kind, &values),
            _ => self.compare(op, kind, values),
        })
    }

    /// A quotient or a remainder of integers.
    pub(super) fn divide(&mut self, opcode: Opcode, kind: Type, left: Value, right: Value) -> Step<Value> {
        let test = if kind == Type::Int { Test::Int } else { Test::Long };
        self.guard(Condition { test: test(IntCC::NotEqual), values: [right, Value::ZERO] })?;
        Ok(self.binary(opcode, kind, left, right))
    }

    pub(super) fn binary(&mut self, opcode: Opcode, kind: Type, left: Value, right: Value) -> Value {
        let commutes = matches!(opcode, Opcode::Iadd | Opcode::Imul | Opcode::Band | Opcode::Bor | Opcode::Bxor);
        let swaps = commutes && self.graph[left].is_constant();
        self.pure(Op::Binary(opcode), kind, &if swaps { [right, left] } else { [left, right] })
    }

    /// Cuts an `int` down to the type with this letter, if that is narrower.
    pub(super) fn narrow(&mut self, value: Value, letter: u8) -> Value {
        if b"ZBCS".contains(&letter) { self.pure(Op::Narrow(letter), Type::Int, &[value]) } else { value }
    }

    /// -1, 0 or 1, as `lcmp` and its kin give.
    fn compare(&mut self, form: Form, kind: Type, values: [Value; 2]) -> Value {
        let float = if kind == Type::Float { Test::Float } else { Test::Double };
        let (less, greater) = match form {
            Form::LCmp => (Test::Long(IntCC::SignedLessThan), Test::Long(IntCC::SignedGreaterThan)),
            Form::FCmpL | Form::DCmpL => (float(FloatCC::UnorderedOrLessThan), float(FloatCC::GreaterThan)),
            _ => (float(FloatCC::LessThan), float(FloatCC::UnorderedOrGreaterThan)),
        };
        let choices = [self.graph.int(-1), self.truth(Condition { test: greater, values })];
        self.select(Condition { test: less, values }, Type::Int, choices)
    }
}
