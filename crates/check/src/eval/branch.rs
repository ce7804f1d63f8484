//! Instructions that transfer control, and which way a branch goes on what is known.

use smallvec::SmallVec;
use tenon_classfile::{Flow, Instruction, Opcode, Operand, Pc};

use super::flow::Run;
use super::{Basis, Shape, Throws, Value};

impl Run<'_, '_> {
    pub(super) fn transfer(&mut self, instruction: &Instruction<'_>, operands: &[Value]) {
        let first = operands.first().copied().unwrap_or_default();
        let basis = operands.iter().map(|operand| operand.basis).max().unwrap_or_default();
        match (instruction.opcode.flow(), instruction.operand) {
            (Flow::Return, _) => self.leave(first),
            (Flow::Throw, _) => match first.shape {
                Shape::Instance(class) => self.throw(self.program.class(class)),
                _ => self.may_throw(Throws::all(), false),
            },
            (Flow::Jump, Operand::Target(target)) => self.jump(target as Pc),
            (Flow::Branch, Operand::Target(target)) => {
                let targets = [instruction.next_pc(), target as Pc];
                let taken = is_taken(instruction.opcode, operands);
                let basis = if taken.is_none() && basis == Basis::Setting { Basis::Code } else { basis };
                self.branch(&targets, taken.map(|taken| targets[usize::from(taken)]), basis);
            }
            (_, Operand::Switch(switch)) => {
                let targets: SmallVec<[Pc; 16]> = instruction.targets().map(|target| target as Pc).collect();
                let chosen = match first.shape {
                    Shape::Int(key) => {
                        Some(switch.cases().find(|case| case.0 == key).map_or(switch.default(), |case| case.1))
                    }
                    _ => None,
                };
                self.branch(&targets, chosen.map(|target| target as Pc), basis);
            }
            _ => {}
        }
    }

    pub(super) fn subroutine(&mut self, instruction: &Instruction<'_>) {
        self.state.slots.push(Value::UNKNOWN);
        instruction.targets().for_each(|target| self.branch(&[], Some(target as Pc), Basis::Code));
        self.state.slots.pop();
    }
}

/// Whether a conditional branch is taken; `None` if that is not known.
fn is_taken(opcode: Opcode, operands: &[Value]) -> Option<bool> {
    use Opcode::*;
    let (a, b) = (operands.first()?.shape, operands.get(1).map_or(Shape::Int(0), |operand| operand.shape));
    match (opcode, a, b) {
        (Ifnull | Ifnonnull, ..) => Some(a.is_null()? == (opcode == Ifnull)),
        (IfAcmpeq | IfAcmpne, Shape::Class(_), Shape::Class(_)) => Some((a == b) == (opcode == IfAcmpeq)),
        (IfAcmpeq | IfAcmpne, ..) => {
            let (a, b) = (a.is_null()?, b.is_null()?);
            (a || b).then_some((a == b) == (opcode == IfAcmpeq))
        }
        (_, Shape::Int(a), Shape::Int(b)) => Some(match opcode {
            Ifeq | IfIcmpeq => a == b,
            Ifne | IfIcmpne => a != b,
            Iflt | IfIcmplt => a < b,
            Ifge | IfIcmpge => a >= b,
            Ifgt | IfIcmpgt => a > b,
            _ => a <= b,
        }),
        _ => None,
    }
}
