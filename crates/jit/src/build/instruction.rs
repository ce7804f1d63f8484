//! Sends each instruction to the code for its kind, and builds the conditions of branches and the results of returns.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use tenon_translate::{Instruction, Op as Form};
use tenon_vm::compiled::Linked;
use tenon_vm::compiled::runtime::{self, Routine};

use super::{Builder, Step};
use crate::body::moves;
use crate::graph::{Condition, Op, Test, Type, Value, class_by_id};

impl Builder<'_, '_> {
    /// What the current instruction's operand stands for.
    pub(super) fn linked(&mut self) -> Step<Linked> {
        self.vm.linked(self.scope.body.code, self.scope.index).ok_or_else(|| self.exit())
    }

    /// Builds an instruction that goes on to the next.
    #[rustfmt::skip]
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Step {
        use Form::*;
        self.admit_only_initializer()?;
        let result = match instruction.op {
            Move | Move2 | Move3 | Const | MoveConst => {
                for (to, from) in moves(instruction) {
                    let from = from.map(|from| self.path.registers[usize::from(from)]);
                    self.path.registers[usize::from(to)] = from.unwrap_or_else(|| Some(self.graph.number(instruction.operand)));
                }
                None
            }
            // A loop polls at its header.
            Poll => None,
            Link | LinkEarly | Holder | Native => return Err(self.exit()),
            LoadByte | LoadChar | LoadShort | LoadWord | LoadLong => Some(self.load_element(instruction)?),
            StoreByte | StoreShort | StoreWord | StoreLong | StoreRef => self.store_element(instruction).map(|()| None)?,
            ArrayLength => {
                let array = self.get(instruction.b, Type::Ref);
                Some(self.length(array)?)
            }
            GetByte | GetChar | GetShort | GetWord | GetLong
            | GetStaticByte | GetStaticWord | GetStaticLong | GetStaticOther => Some(self.get_field(instruction)?),
            PutByte | PutShort | PutWord | PutLong | PutRef | PutOther
            | PutStaticWord | PutStaticLong | PutStaticOther => self.put_field(instruction).map(|()| None)?,
            MonitorEnter => self.monitor(instruction, Routine::Lock).map(|()| None)?,
            MonitorExit => self.monitor(instruction, Routine::Unlock).map(|()| None)?,
            CheckEntered | CheckExited => {
                let holds_any = Condition::is_set(self.get(instruction.a, Type::Int));
                self.guard(if instruction.op == CheckEntered { holds_any } else { holds_any.negated() }).map(|()| None)?
            }
            RegisterFinalizer => self.rule_out_finalizer(instruction.a).map(|()| None)?,
            NewMultiArray => Some(self.new_multi_array(instruction)?),
            LoadRoot | New | NewArray | CheckCast | InstanceOf | LinkCast | LinkInstanceOf => self.object_instruction(instruction)?,
            InvokeStatic | InvokeDirect | InvokeVirtual | InvokeInterface | InvokeIntrinsic | InvokeSite
            | InvokeBasic | LinkToStatic | LinkToSpecial | LinkToSelected | LinkToNative => self.invoke(instruction)?,
            _ => Some(self.compute(instruction)?),
        };
        result.inspect(|&result| self.set(instruction.a, result));
        Ok(())
    }

    /// If the current instruction needs a class that is still being initialized, lets only the thread that does so run it.
    fn admit_only_initializer(&mut self) -> Step {
        let early = self.scope.body.reading.early.iter().find(|&&(index, _)| index == self.scope.index);
        let Some(class) = early.map(|&(_, class)| class_by_id(class)).filter(|class| !class.is_initialized()) else {
            return Ok(());
        };
        self.vm.uses(class);
        let address = self.graph.number(std::ptr::from_ref(class).expose_provenance() as u64);
        let values = [self.follow(address, runtime::INITIALIZER, b'J'), self.append(Op::Thread, Type::Long, &[])];
        self.guard(Condition { test: Test::Long(IntCC::Equal), values })
    }

    fn monitor(&mut self, instruction: &Instruction, routine: Routine) -> Step {
        let object = self.get(instruction.a, Type::Ref);
        self.guard(Condition::is_set(object))?;
        // The routine changes nothing when it fails.
        let done = self.append(Op::Routine(routine, true), Type::Int, &[object]);
        self.guard(Condition::is_set(done))?;
        self.path.state = None;
        Ok(())
    }

    /// Does what a jump does besides jumping.
    pub(super) fn count_round(&mut self, &Instruction { op, a, c, .. }: &Instruction) {
        if !matches!(op, Form::Goto | Form::Loop) {
            let inputs = [self.get(a, Type::Int), self.graph.int((c as i16).into())];
            let sum = self.pure(Op::Binary(Opcode::Iadd), Type::Int, &inputs);
            self.set(a, sum);
        }
    }

    /// When a branch is taken.
    #[rustfmt::skip]
    pub(super) fn condition(&mut self, &Instruction { op, a, b, operand, .. }: &Instruction) -> Step<Condition> {
        use Form::*;
        let code = match op {
            IfEq | IfEqImm | IfLEq | IfLEqImm => IntCC::Equal,
            IfNe | IfNeImm | IfLNe | IfLNeImm => IntCC::NotEqual,
            IfLt | IfLtImm | IfLLt | IfLLtImm => IntCC::SignedLessThan,
            _ => IntCC::SignedGreaterThanOrEqual,
        };
        let (test, kind) = match op {
            IfDEq => (Test::Double(FloatCC::Equal), Type::Double),
            IfDNe => (Test::Double(FloatCC::NotEqual), Type::Double),
            IfDLt => (Test::Double(FloatCC::LessThan), Type::Double),
            IfDLe => (Test::Double(FloatCC::LessThanOrEqual), Type::Double),
            IfDNotLt => (Test::Double(FloatCC::UnorderedOrGreaterThanOrEqual), Type::Double),
            IfDNotLe => (Test::Double(FloatCC::UnorderedOrGreaterThan), Type::Double),
            IfLEq | IfLNe | IfLLt | IfLGe | IfLEqImm | IfLNeImm | IfLLtImm | IfLGeImm => (Test::Long(code), Type::Long),
            _ => (Test::Int(code), Type::Int),
        };
        let constant = (operand >> 32) as i32;
        let right = match op {
            IfEqImm | IfNeImm | IfLtImm | IfGeImm => self.graph.int(constant),
            IfLEqImm | IfLNeImm | IfLLtImm | IfLGeImm => self.graph.number(i64::from(constant) as u64),
            IfGeLength => {
                let array = self.get(b, Type::Ref);
                self.length(array)?
            }
            _ => self.get(b, kind),
        };
        Ok(Condition { test, values: [self.get(a, kind), right] })
    }

    /// What a return gives. The return from a loop's method is the interpreter's.
    pub(super) fn result(&mut self, instruction: &Instruction) -> Step<Option<Value>> {
        let kind = Type::of(self.scope.body.code.method.result);
        Ok(match instruction.op {
            _ if self.graph.is_loop && self.scope.caller.is_none() => return Err(self.exit()),
            Form::Return => Some(self.get(instruction.a, kind)),
            Form::ReturnBoolean => {
                let value = self.get(instruction.a, kind);
                Some(self.narrow(value, b'Z'))
            }
            Form::ReturnConst => Some(self.graph.number(instruction.operand)),
            Form::ReturnVoid => None,
            _ => return Err(self.exit()),
        })
    }
}
