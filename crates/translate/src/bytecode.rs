//! Translates one bytecode instruction: those that move values, touch objects or call methods.

use smallvec::SmallVec;
use tenon_classfile::descriptor::{FieldType, Kind, MethodType};
use tenon_classfile::{Constant, Flow, Instruction, Opcode, Operand, PoolIndex};

use crate::emit::{Result, Source, Translator, is_object_constructor};
use crate::{Op, Register};

impl<'a> Translator<'a> {
    /// Translates an instruction, and tells whether control can go on to the next.
    pub fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<bool> {
        use Opcode::*;
        let opcode = instruction.opcode;
        if opcode.flow() != Flow::Next {
            return self.control(instruction);
        }
        let effect = opcode.effect();
        let pushed = effect.and_then(|effect| effect.push).unwrap_or(Kind::Int);
        match (opcode, instruction.operand) {
            (Nop, _) => {}
            (AconstNull, _) => self.push(Kind::Reference, Source::Null),
            (_, Operand::Local(local)) if opcode.is_load() => {
                self.push(pushed, Source::Register(self.check_local(local, pushed)?))
            }
            (_, Operand::Local(local)) => {
                self.store(local, effect.map_or(Kind::Reference, |effect| effect.pops()[0]))?
            }
            (_, Operand::Increment(local, amount)) => {
                self.release_local(self.check_local(local, Kind::Int)?, Kind::Int);
                self.emit(Op::IAddImm, [local, local, 0], u64::from(i32::from(amount) as u32));
            }
            (Newarray | Anewarray | Instanceof, _) => {
                let operand = self.pop(Kind::Int)?;
                self.produce(
                    pushed,
                    if opcode == Instanceof { Op::LinkInstanceOf } else { Op::Link },
                    [operand, 0],
                    0,
                )?;
            }
            (_, Operand::Int(value)) => self.number(pushed, value),
            (Lconst0 | Fconst0 | Dconst0, _) => self.number(pushed, 0),
            (Lconst1 | Fconst1 | Dconst1, _) => self.number(pushed, 1),
            (Fconst2, _) => self.number(pushed, 2),
            (Ldc | LdcW | Ldc2W, Operand::Pool(index)) => self.constant(index)?,
            (Getstatic | Putstatic | Getfield | Putfield, Operand::Pool(index)) => self.field(opcode, index)?,
            (New, _) => self.produce(pushed, Op::Link, [0, 0], 0)?,
            (Checkcast, _) => {
                let slot = self.below(1)?;
                if let Source::Register(object) = self.stack[slot] {
                    self.emit(Op::LinkCast, [0, object, 0], 0);
                }
            }
            (_, Operand::Pool(index)) => self.invoke(opcode, index)?,
            (_, Operand::Dimensions(_, count)) => {
                let first = self.below(count.into())?;
                (first..self.stack.len()).for_each(|slot| self.materialize(slot));
                self.truncate(first);
                self.produce(Kind::Reference, Op::Link, [self.home(first), count.into()], 0)?;
            }
            (Iaload | Faload | Aaload, _) => self.load_element(Op::LoadWord, pushed)?,
            (Laload | Daload, _) => self.load_element(Op::LoadLong, pushed)?,
            (Baload, _) => self.load_element(Op::LoadByte, pushed)?,
            (Caload, _) => self.load_element(Op::LoadChar, pushed)?,
            (Saload, _) => self.load_element(Op::LoadShort, pushed)?,
            (Iastore | Fastore, _) => self.store_element(Op::StoreWord, Kind::Int)?,
            (Lastore | Dastore, _) => self.store_element(Op::StoreLong, Kind::Long)?,
            (Aastore, _) => self.store_element(Op::StoreRef, Kind::Reference)?,
            (Bastore, _) => self.store_element(Op::StoreByte, Kind::Int)?,
            (Castore | Sastore, _) => self.store_element(Op::StoreShort, Kind::Int)?,
            (Monitorenter | Monitorexit, _) => self.monitor(opcode == Monitorenter)?,
            _ => match (opcode.shuffle(), effect) {
                (Some((taken, order)), _) => self.shuffle(taken, order)?,
                (None, Some(effect)) => self.compute(opcode, effect.pops(), pushed)?,
                (None, None) => return Err(self.malformed()),
            },
        }
        Ok(true)
    }

    fn number(&mut self, kind: Kind, value: i32) {
        let bits = match kind {
            Kind::Float => (value as f32).to_bits().into(),
            Kind::Double => f64::from(value).to_bits(),
            _ => u64::from(value as u32),
        };
        self.push(kind, Source::Number(bits));
    }

    fn constant(&mut self, index: PoolIndex) -> Result {
        match self.pool.get(index) {
            Constant::Integer(value) => self.number(Kind::Int, value),
            Constant::Float(value) => self.push(Kind::Float, Source::Number(value.to_bits().into())),
            Constant::Long(value) => self.push(Kind::Long, Source::Number(value as u64)),
            Constant::Double(value) => self.push(Kind::Double, Source::Number(value.to_bits())),
            Constant::Dynamic { name_and_type, .. } => {
                self.produce(FieldType(self.pool.name_and_type(name_and_type).descriptor).kind(), Op::Link, [0, 0], 0)?;
            }
            _ => self.produce(Kind::Reference, Op::Link, [0, 0], 0)?,
        }
        Ok(())
    }

    fn store(&mut self, local: Register, kind: Kind) -> Result {
        let value = self.take(kind)?;
        self.release_local(self.check_local(local, kind)?, kind);
        self.copy(local, value.source);
        self.wrote_local(local, kind);
        Ok(())
    }

    fn load_element(&mut self, op: Op, kind: Kind) -> Result {
        let (index, array) = (self.pop(Kind::Int)?, self.pop(Kind::Reference)?);
        self.produce(kind, op, [array, index], 0)
    }

    fn store_element(&mut self, op: Op, kind: Kind) -> Result {
        let (value, index, array) = (self.pop(kind)?, self.pop(Kind::Int)?, self.pop(Kind::Reference)?);
        self.emit(op, [value, array, index], 0);
        Ok(())
    }

    /// Enters or leaves a monitor, and counts that, since a frame must leave as many as it enters (JVMS 2.11.10).
    fn monitor(&mut self, enters: bool) -> Result {
        let (object, entries) = (self.pop(Kind::Reference)?, self.entries.ok_or(self.malformed())?);
        if !enters {
            self.emit(Op::CheckEntered, [entries, object, 0], 0);
        }
        let (op, change) = if enters { (Op::MonitorEnter, 1) } else { (Op::MonitorExit, -1i32) };
        self.emit(op, [object, 0, 0], 0);
        self.emit(Op::IAddImm, [entries, entries, 0], u64::from(change as u32));
        Ok(())
    }

    fn field(&mut self, opcode: Opcode, index: PoolIndex) -> Result {
        let kind = FieldType(self.pool.member_ref(index).ok_or(self.malformed())?.signature.descriptor).kind();
        let value = matches!(opcode, Opcode::Putfield | Opcode::Putstatic).then(|| self.pop(kind)).transpose()?;
        let object = if matches!(opcode, Opcode::Getfield | Opcode::Putfield) { self.pop(Kind::Reference)? } else { 0 };
        match value {
            Some(value) => self.emit(Op::Link, [value, object, 0], 0),
            None => self.produce(kind, Op::Link, [object, 0], 0)?,
        }
        Ok(())
    }

    fn invoke(&mut self, opcode: Opcode, index: PoolIndex) -> Result {
        let signature = self.pool.name_and_type(self.pool.operands(index).1);
        let descriptor = MethodType(signature.descriptor);
        let has_receiver = !matches!(opcode, Opcode::Invokestatic | Opcode::Invokedynamic);
        let first = self.below(descriptor.parameter_slots() + usize::from(has_receiver))?;
        if is_object_constructor(self.pool.name(self.pool.operands(index).0), signature) {
            let object = self.pop(Kind::Reference)?;
            self.emit(Op::RegisterFinalizer, [object, 0, 0], 0);
            return Ok(());
        }
        // The call itself copies its first argument.
        let base = self.home(first);
        let (leading, rest) = match self.stack.get(first) {
            Some(&Source::Register(register)) => (register, first + 1),
            _ => (base, first),
        };
        (rest..self.stack.len()).for_each(|slot| self.materialize(slot));
        self.truncate(first);
        match descriptor.result() {
            Some(result) => self.produce(result.kind(), Op::Link, [base, leading], 0)?,
            None => self.emit(Op::Link, [base, base, leading], 0),
        }
        Ok(())
    }

    /// `pop` to `swap`: takes `taken` slots and puts them back in `order`.
    fn shuffle(&mut self, taken: usize, order: &[u8]) -> Result {
        let first = self.below(taken)?;
        let base = self.home(first);
        let mut sources: SmallVec<[Source; 6]> =
            order.iter().map(|&slot| self.stack[first + usize::from(slot)]).collect();
        let is_moved = |source: &Source| matches!(*source, Source::Register(register) if register >= base);
        let keeps_order = order.iter().take(taken).copied().eq(0..taken.min(order.len()) as u8);
        if !keeps_order && sources.iter().any(is_moved) {
            // A slot may refer only downwards, so the values move: from the top, which spares those yet to be read.
            (first..self.stack.len()).for_each(|slot| self.materialize(slot));
            let is_swap = order.len() == taken;
            let rise = if is_swap { 1 } else { order.len() - taken };
            for slot in (0..taken).rev() {
                self.copy(base + (slot + rise) as Register, self.stack[first + slot]);
            }
            for (slot, &from) in order.iter().enumerate() {
                let (home, from) = (base + slot as Register, usize::from(from));
                sources[slot] =
                    if self.stack[first + from] == Source::Upper { Source::Upper } else { Source::Register(home) };
                if slot < rise {
                    self.copy(home, Source::Register(base + (from + rise) as Register));
                }
            }
            self.state.set(base + order.len() as Register, false);
        }
        self.truncate(first);
        self.stack.extend(sources);
        Ok(())
    }
}
