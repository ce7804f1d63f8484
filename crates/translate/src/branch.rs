//! Translates the instructions that transfer control.

use tenon_classfile::descriptor::Kind;
use tenon_classfile::{Flow, Instruction, Opcode, Operand, Pc, Switch};

use crate::blocks::BlockId;
use crate::emit::{Result, Source, Taken, Translator};
use crate::{Case, Op, Register};

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    fn of(opcode: Opcode) -> Option<Condition> {
        use Opcode::*;
        Some(match opcode {
            Ifeq | IfIcmpeq | IfAcmpeq | Ifnull => Condition::Eq,
            Ifne | IfIcmpne | IfAcmpne | Ifnonnull => Condition::Ne,
            Iflt | IfIcmplt => Condition::Lt,
            Ifge | IfIcmpge => Condition::Ge,
            Ifgt | IfIcmpgt => Condition::Gt,
            Ifle | IfIcmple => Condition::Le,
            _ => return None,
        })
    }
}

/// The branches on `Eq`, `Ne`, `Lt` and `Ge`: between registers, then with a constant.
type Branches = [[Op; 4]; 2];
const INT: Branches = [[Op::IfEq, Op::IfNe, Op::IfLt, Op::IfGe], [Op::IfEqImm, Op::IfNeImm, Op::IfLtImm, Op::IfGeImm]];
const LONG: Branches =
    [[Op::IfLEq, Op::IfLNe, Op::IfLLt, Op::IfLGe], [Op::IfLEqImm, Op::IfLNeImm, Op::IfLLtImm, Op::IfLGeImm]];

impl<'a> Translator<'a> {
    /// Translates an instruction that may not go on to the next, and tells whether it can.
    pub fn control(&mut self, instruction: &Instruction<'a>) -> Result<bool> {
        let opcode = instruction.opcode;
        match (opcode.flow(), instruction.operand) {
            (Flow::Branch, Operand::Target(target)) => {
                let binary = opcode.effect().is_some_and(|effect| effect.pops().len() == 2);
                let right = if binary { self.take(Kind::Int)? } else { Taken { source: Source::Number(0), home: 0 } };
                let (left, condition) = (self.take(Kind::Int)?, Condition::of(opcode).ok_or(self.malformed())?);
                self.integer_branch(Kind::Int, condition, [left, right], target)?;
                return Ok(true);
            }
            (Flow::Jump, Operand::Target(target)) => self.jump(target)?,
            (Flow::Subroutine, Operand::Target(target)) => {
                self.flush();
                self.context = self.blocks.enter(self.context, target as Pc, self.next);
                let home = self.home(self.stack.len());
                self.state.set_return_address(home, self.context);
                self.push(Kind::Int, Source::Register(home));
                self.jump(target)?;
            }
            (Flow::Ret, Operand::Local(local)) => {
                let call = self
                    .state
                    .return_address(local)
                    .and_then(|context| self.blocks.call(context))
                    .ok_or(self.malformed())?;
                self.context = call.caller;
                self.jump(call.return_to.into())?;
            }
            (Flow::Switch, Operand::Switch(switch)) => self.switch(switch)?,
            (Flow::Throw, _) => {
                let exception = self.pop(Kind::Reference)?;
                self.emit(Op::Throw, [exception, 0, 0], 0);
            }
            _ => self.method_return()?,
        }
        Ok(false)
    }

    /// The block at `target`, which control reaches with the stack as it is, flushed.
    fn reach(&mut self, target: i32) -> Result<BlockId> {
        self.forget_popped();
        self.state.depth = self.stack.len() as u16;
        let pc = Pc::try_from(target).map_err(|_| self.malformed())?;
        self.blocks.reach(self.context, pc, &self.state)
    }

    pub fn branch(&mut self, op: Op, registers: [Register; 3], constant: i32, target: i32) -> Result {
        self.emit(op, registers, u64::from(constant as u32) << 32);
        let last = self.emitted.len() - 1;
        self.emitted[last].target = Some(self.reach(target)?);
        Ok(())
    }

    fn is_backward(&self, target: i32) -> bool {
        target < self.next.into()
    }

    /// Readies the stack for a branch that does not poll by itself.
    fn before_branch(&mut self, target: i32) {
        self.flush();
        if self.is_backward(target) {
            self.emit(Op::Poll, [0; 3], 0);
        }
    }

    fn jump(&mut self, target: i32) -> Result {
        self.flush();
        if !self.is_backward(target) {
            return self.branch(Op::Goto, [0; 3], 0, target);
        }
        if let Some(&mut crate::Instruction { op: Op::IAddImm, a, b, operand, .. }) = self.last()
            && let (true, Ok(amount)) = (a == b, i16::try_from(operand as i32))
        {
            self.emitted.pop();
            return self.branch(Op::IncLoop, [a, 0, amount as u16], 0, target);
        }
        self.branch(Op::Loop, [0; 3], 0, target)
    }

    fn integer_branch(&mut self, kind: Kind, condition: Condition, [left, right]: [Taken; 2], target: i32) -> Result {
        self.before_branch(target);
        let [between, with_constant] = if kind == Kind::Long { LONG } else { INT };
        // `x > y` is `y < x`, or for a constant, `x >= y + 1`.
        let (mirrored, stepped) = match condition {
            Condition::Gt => (Condition::Lt, Condition::Ge),
            Condition::Le => (Condition::Ge, Condition::Lt),
            _ => (condition, condition),
        };
        let constant = match right.source {
            Source::Null => Some(0),
            Source::Number(bits) if kind == Kind::Long => i32::try_from(bits as i64).ok(),
            Source::Number(bits) => Some(bits as i32),
            _ => None,
        };
        let a = self.in_register(left);
        if let Some(constant) = constant.and_then(|constant| constant.checked_add((stepped != condition).into())) {
            return self.branch(with_constant[stepped as usize], [a, 0, 0], constant, target);
        }
        let b = self.in_register(right);
        let (op, registers) = (between[mirrored as usize], if mirrored == condition { [a, b, 0] } else { [b, a, 0] });
        if let Some(last @ &mut crate::Instruction { op: Op::ArrayLength, .. }) = self.last()
            && (op, registers, last.a) == (Op::IfGe, [a, right.home, 0], right.home)
        {
            // It keeps the position and the map of `arraylength`, which is the part that can throw.
            (last.op, last.a) = (Op::IfGeLength, a);
            let last = self.emitted.len() - 1;
            self.emitted[last].target = Some(self.reach(target)?);
            return Ok(());
        }
        self.branch(op, registers, 0, target)
    }

    /// Fuses `lcmp`, `dcmpl` or `dcmpg` with a branch that follows, and tells whether it did.
    pub fn compare_and_branch(&mut self, comparison: Op, left: Taken, right: Taken) -> Result<bool> {
        if !matches!(comparison, Op::LCmp | Op::DCmpL | Op::DCmpG) {
            return Ok(false);
        }
        let on_zero = |next: &Instruction<'_>| (Opcode::Ifeq..=Opcode::Ifle).contains(&next.opcode);
        let Some(next @ Instruction { operand: Operand::Target(target), .. }) = self.peek().filter(on_zero) else {
            return Ok(false);
        };
        let condition = Condition::of(next.opcode).ok_or(self.malformed())?;
        self.next = next.next_pc();
        if comparison == Op::LCmp {
            return self.integer_branch(Kind::Long, condition, [left, right], target).map(|()| true);
        }
        self.before_branch(target);
        let (a, b) = (self.in_register(left), self.in_register(right));
        // `dcmpl` takes NaN for less, and `dcmpg` for greater.
        let (op, a, b) = match (condition, comparison == Op::DCmpG) {
            (Condition::Eq, _) => (Op::IfDEq, a, b),
            (Condition::Ne, _) => (Op::IfDNe, a, b),
            (Condition::Lt, true) => (Op::IfDLt, a, b),
            (Condition::Le, true) => (Op::IfDLe, a, b),
            (Condition::Gt, true) => (Op::IfDNotLe, a, b),
            (Condition::Ge, true) => (Op::IfDNotLt, a, b),
            (Condition::Lt, false) => (Op::IfDNotLe, b, a),
            (Condition::Le, false) => (Op::IfDNotLt, b, a),
            (Condition::Gt, false) => (Op::IfDLt, b, a),
            (Condition::Ge, false) => (Op::IfDLe, b, a),
        };
        self.branch(op, [a, b, 0], 0, target).map(|()| true)
    }

    fn switch(&mut self, switch: Switch<'_>) -> Result {
        let key = self.pop(Kind::Int)?;
        self.before_branch(switch.cases().map(|(_, target)| target).fold(switch.default(), i32::min));
        let first = self.switches.len();
        for (key, target) in std::iter::once((0, switch.default())).chain(switch.cases()) {
            let jump = self.reach(target)? as i32;
            self.switches.push(Case { key, jump, count: 0 });
        }
        let cases = &mut self.switches[first + 1..];
        cases.sort_by_key(|case| case.key);
        let dense = !cases.is_empty() && cases.windows(2).all(|pair| pair[0].key.checked_add(1) == Some(pair[1].key));
        let operand = (cases.len() as u64) << 32 | first as u64;
        self.emit(if dense { Op::TableSwitch } else { Op::LookupSwitch }, [key, 0, 0], operand);
        Ok(())
    }

    /// Returns, narrowing an `int` to the declared type (JVMS 6.5, `ireturn`).
    fn method_return(&mut self) -> Result {
        let Some(result) = self.descriptor.result() else {
            self.leave(Op::ReturnVoid, 0, 0);
            return Ok(());
        };
        let value = self.take(result.kind())?;
        let narrowing = match result.letter() {
            b'B' => Some(Op::I2B),
            b'C' => Some(Op::I2C),
            b'S' => Some(Op::I2S),
            _ => None,
        };
        let is_boolean = result.letter() == b'Z';
        match (value.source, narrowing) {
            (Source::Null, _) => self.leave(Op::ReturnConst, 0, 0),
            (Source::Number(bits), None) => self.leave(Op::ReturnConst, 0, if is_boolean { bits & 1 } else { bits }),
            (_, None) => {
                let register = self.in_register(value);
                self.leave(if is_boolean { Op::ReturnBoolean } else { Op::Return }, register, 0);
            }
            (_, Some(op)) => {
                let register = self.in_register(value);
                self.emit(op, [value.home, register, 0], 0);
                self.leave(Op::Return, value.home, 0);
            }
        }
        Ok(())
    }
}
