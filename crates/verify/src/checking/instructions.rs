//! The rule for each instruction (JVMS 4.10.1.9), apart from those that use a field or a method.

use tenon_classfile::{Instruction, Opcode, Operand, PoolIndex, Tag};

use super::Checker;
use super::faults::{Edge, Origin};
use crate::fault::Checked;
use crate::operands::{array_component, has_bad_padding, has_sorted_keys, holds, shuffled_groups};
use crate::types::Type;

impl Checker<'_, '_> {
    /// The byte so far after the current opcode.
    #[inline(always)]
    pub(super) fn byte(&self, offset: usize) -> u8 {
        self.code.bytes[usize::from(self.pc) + offset]
    }

    /// The two bytes after the current opcode, as an index.
    #[inline(always)]
    pub(super) fn index(&self) -> PoolIndex {
        let operand = &self.code.bytes[usize::from(self.pc) + 1..][..2];
        PoolIndex(u16::from_be_bytes([operand[0], operand[1]]))
    }

    /// Applies the current instruction to the frame, and tells whether control can go on to the next.
    #[inline(always)]
    pub(super) fn instruction(&mut self, byte: u8) -> Checked<bool> {
        use Opcode::*;
        let Some(opcode) = Opcode::from_byte(byte) else { return Err(self.bad_opcode(byte)) };
        let implied = |first: Opcode| usize::from(byte - first as u8);
        match opcode {
            AconstNull => self.push_slot(Type::NULL),
            IconstM1 | Iconst0 | Iconst1 | Iconst2 | Iconst3 | Iconst4 | Iconst5 | Bipush | Sipush => {
                self.push_slot(Type::INT)
            }
            Ldc => self.constant(opcode, PoolIndex(self.byte(1).into())),
            LdcW | Ldc2W => self.constant(opcode, self.index()),

            Aload0 | Aload1 | Aload2 | Aload3 => self.load_reference(implied(Aload0)),
            Aload => self.load_reference(self.byte(1).into()),
            Iload0 | Iload1 | Iload2 | Iload3 => self.load(implied(Iload0), Type::INT),
            Iload => self.load(self.byte(1).into(), Type::INT),
            Astore0 | Astore1 | Astore2 | Astore3 => self.store(implied(Astore0), Type::OBJECT),
            Astore => self.store(self.byte(1).into(), Type::OBJECT),
            Istore0 | Istore1 | Istore2 | Istore3 => self.store(implied(Istore0), Type::INT),
            Istore => self.store(self.byte(1).into(), Type::INT),
            Iaload | Laload | Faload | Daload | Aaload | Baload | Caload | Saload => self.array_load(opcode),
            Iastore | Lastore | Fastore | Dastore | Aastore | Bastore | Castore | Sastore => self.array_store(opcode),

            Pop => self.pop_category_1().map(drop),
            Dup => self.dup(),
            Pop2 | DupX1 | DupX2 | Dup2 | Dup2X1 | Dup2X2 | Swap => self.shuffle(opcode),

            Ifeq | Ifne | Iflt | Ifge | Ifgt | Ifle => self.pop_slot(Type::INT).and_then(|_| self.branch()),
            IfIcmpeq | IfIcmpne | IfIcmplt | IfIcmpge | IfIcmpgt | IfIcmple => {
                self.pop_slot(Type::INT).and_then(|_| self.pop_slot(Type::INT)).and_then(|_| self.branch())
            }
            Ifnull | Ifnonnull => self.pop_reference().and_then(|_| self.branch()),
            IfAcmpeq | IfAcmpne => self.pop_reference().and_then(|_| self.pop_reference()).and_then(|_| self.branch()),
            Goto => return self.branch().map(|()| false),
            GotoW | Tableswitch | Lookupswitch => return self.jump().map(|()| false),
            Ireturn => return self.return_value(Type::INT).map(|()| false),
            Lreturn => return self.return_value(Type::LONG).map(|()| false),
            Freturn => return self.return_value(Type::FLOAT).map(|()| false),
            Dreturn => return self.return_value(Type::DOUBLE).map(|()| false),
            Areturn => return self.return_value(Type::OBJECT).map(|()| false),
            Return => return self.return_void().map(|()| false),
            Athrow => return self.pop_slot(Type::THROWABLE).map(|_| false),

            Getstatic => self.field(Getstatic),
            Putstatic => self.field(Putstatic),
            Getfield => self.field(Getfield),
            Putfield => self.field(Putfield),
            Invokevirtual => self.invoke(Invokevirtual),
            Invokespecial => self.invoke(Invokespecial),
            Invokestatic => self.invoke(Invokestatic),
            Invokeinterface => self.invoke(Invokeinterface),
            Invokedynamic => self.invoke(Invokedynamic),

            New => self.new_object(),
            Checkcast => self.class_operand().and_then(|class| self.replace_top(Type::OBJECT, class)),
            Instanceof => self.class_operand().and_then(|_| self.replace_top(Type::OBJECT, Type::INT)),
            Newarray | Anewarray | Multianewarray => self.new_array(opcode),
            Arraylength => self.array_length(),
            Monitorenter | Monitorexit => self.pop_reference().map(drop),
            _ => self.regular(opcode),
        }
        .map(|()| true)
    }

    #[cold]
    fn bad_opcode(&self, byte: u8) -> Box<crate::fault::Fault> {
        self.bad_code(format_args!("Bad instruction: {byte:02x}"))
    }

    fn decoded<'c>(&self, code: &'c [u8]) -> Checked<Instruction<'c>> {
        Instruction::decode(code, self.pc).map_err(|_| self.bad_code("Bad instruction"))
    }

    /// The instructions that the table of opcodes describes in full: arithmetic, and the rarer loads and stores.
    #[inline(never)]
    fn regular(&mut self, opcode: Opcode) -> Checked {
        let (opcode, operand) = match opcode.layout() {
            tenon_classfile::Layout::None => (opcode, Operand::None),
            _ => self.decoded(self.code.bytes).map(|instruction| (instruction.opcode, instruction.operand))?,
        };
        let Some(effect) = opcode.effect().filter(|_| opcode != Opcode::Ret) else {
            let is_wide = self.byte(0) == Opcode::Wide as u8;
            return Err(if is_wide { self.bad_code("Bad wide instruction") } else { self.bad_opcode(opcode as u8) });
        };
        match (operand, effect.push.map(Type::of_kind)) {
            (Operand::Increment(index, _), _) => self.expect_local(index.into(), Type::INT),
            (Operand::Local(index), Some(Type::OBJECT)) => self.load_reference(index.into()),
            (Operand::Local(index), Some(pushed)) => self.load(index.into(), pushed),
            (Operand::Local(index), None) => self.store(index.into(), Type::of_kind(effect.pops()[0])),
            (_, pushed) => {
                for &kind in effect.pops().iter().rev() {
                    self.pop(Type::of_kind(kind))?;
                }
                pushed.map_or(Ok(()), |pushed| self.push(pushed))
            }
        }
    }

    #[inline(always)]
    fn constant(&mut self, opcode: Opcode, index: PoolIndex) -> Checked {
        let constant = self.env.constant(opcode, index).ok_or_else(|| self.bad_constant(index))?;
        self.push(constant)
    }

    #[inline(always)]
    fn replace_top(&mut self, popped: Type, pushed: Type) -> Checked {
        self.pop_slot(popped)?;
        self.push_slot(pushed)
    }

    /// Pops an index and an array, and gives the array.
    #[inline(always)]
    fn pop_array(&mut self, opcode: Opcode, component: Type) -> Checked<Type> {
        self.pop_slot(Type::INT)?;
        let array = self.pop_reference()?;
        if holds(array, component) {
            return Ok(array);
        }
        let expected = match component {
            Type::BYTE => None,
            Type::OBJECT => Some(Origin::Described("reference type")),
            _ => Some(Origin::Implied(component.with_dimensions(1))),
        };
        Err(self.bad_operand_in(opcode, expected))
    }

    #[inline(never)]
    fn array_load(&mut self, opcode: Opcode) -> Checked {
        let component = array_component(opcode);
        let array = self.pop_array(opcode, component)?;
        self.push(if component == Type::OBJECT { array.component() } else { component.computational() })
    }

    #[inline(never)]
    fn array_store(&mut self, opcode: Opcode) -> Checked {
        let component = array_component(opcode);
        self.pop(component.computational())?;
        self.pop_array(opcode, component).map(drop)
    }

    fn array_length(&mut self) -> Checked {
        if self.pop_reference()?.component() == Type::TOP {
            return Err(self.bad_operand_in(Opcode::Arraylength, None));
        }
        self.push_slot(Type::INT)
    }

    #[inline(always)]
    fn pop_category_1(&mut self) -> Checked<Type> {
        self.pop_if(Type::is_category_1, "category1 type")
    }

    #[inline(always)]
    fn dup(&mut self) -> Checked {
        let value = self.pop_category_1()?;
        self.depth += 1;
        self.push_slot(value)
    }

    #[inline(never)]
    fn shuffle(&mut self, opcode: Opcode) -> Checked {
        for &slots in shuffled_groups(opcode) {
            if slots == 2 {
                let top = self.pop_any()?;
                if top.is_second_half() {
                    self.pop_if(Type::is_wide, "category2 type")?;
                    continue;
                } else if !top.is_category_1() {
                    return Err(self.bad_operand_in(opcode, None));
                }
            }
            self.pop_category_1()?;
        }
        let (count, order) = opcode.shuffle().unwrap_or_default();
        if self.depth + order.len() > self.stack.len() {
            return Err(self.overflow());
        }
        let mut taken = [Type::TOP; 4];
        taken[..count].copy_from_slice(&self.stack[self.depth..][..count]);
        order.iter().try_for_each(|&slot| self.push_slot(taken[usize::from(slot)]))
    }

    #[inline(always)]
    fn branch(&mut self) -> Checked {
        self.check_target(i32::from(self.pc) + i32::from(self.index().0 as i16), Edge::Branch)
    }

    #[inline(never)]
    fn jump(&mut self) -> Checked {
        let instruction = self.decoded(self.code.bytes)?;
        if let Operand::Switch(switch) = instruction.operand {
            if has_bad_padding(self.code.bytes, &instruction, self.env.major) {
                return Err(self.bad_code("Nonzero padding byte in lookupswitch or tableswitch"));
            }
            self.pop_slot(Type::INT)?;
            if !has_sorted_keys(switch) {
                return Err(self.bad_code("Bad lookupswitch instruction"));
            }
        }
        instruction.targets().try_for_each(|target| self.check_target(target, Edge::Branch))
    }

    #[inline(always)]
    fn return_value(&mut self, kind: Type) -> Checked {
        let value = if kind == Type::OBJECT { self.pop_reference()? } else { self.pop_value(kind).map(|()| kind)? };
        let text = match self.result {
            Type::TOP => "Method does not expect a return value",
            result if self.env.is_assignable(value, result)? => return Ok(()),
            _ => "Bad return type",
        };
        Err(self.bad_type(text, Origin::Popped, Some(Origin::Result)))
    }

    #[inline(always)]
    fn return_void(&self) -> Checked {
        if self.result != Type::TOP {
            return Err(self.bad_code("Method expects a return value"));
        }
        if self.this_is_uninitialized && self.env.pool.utf8(self.name) == b"<init>" {
            return Err(self.bad_code("Constructor must call super() or this() before return"));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn class_at(&mut self, index: PoolIndex) -> Checked<Type> {
        if self.env.pool.tag(index) == Tag::Class { Ok(self.env.class(index)) } else { Err(self.bad_constant(index)) }
    }

    #[inline(always)]
    fn class_operand(&mut self) -> Checked<Type> {
        self.class_at(self.index())
    }

    #[inline(always)]
    fn new_object(&mut self) -> Checked {
        let class = self.class_operand()?;
        if class.is_array() {
            return Err(self.bad_type("Illegal new instruction", Origin::Pool(self.index(), class), None));
        }
        self.push_slot(Type::uninitialized(self.pc))
    }

    #[inline(never)]
    fn new_array(&mut self, opcode: Opcode) -> Checked {
        if opcode == Opcode::Newarray {
            let array = self.env.primitive_array(self.byte(1));
            return self.replace_top(Type::INT, array.ok_or_else(|| self.bad_code("Illegal newarray instruction"))?);
        }
        let class = self.class_operand()?;
        if opcode == Opcode::Anewarray {
            self.pop_slot(Type::INT)?;
            let too_deep = || self.bad_code("Illegal anewarray instruction, array has more than 255 dimensions");
            return self.push_slot(class.array().ok_or_else(too_deep)?);
        }
        if !class.is_array() {
            let text = "Illegal constant pool index in multianewarray instruction";
            return Err(self.bad_type(text, Origin::Pool(self.index(), class), None));
        }
        let dimensions = self.byte(3);
        if !(1..=class.dimensions()).contains(&dimensions) {
            return Err(self.bad_code(format_args!("Illegal dimension in multianewarray instruction: {dimensions}")));
        }
        for _ in 0..dimensions {
            self.pop_slot(Type::INT)?;
        }
        self.push_slot(class)
    }
}
