//! Numbers the instructions, and checks their operands and the exception table (JVMS 4.9.1), reachable or not.

use tenon_classfile::{DecodeError, Handler, Instruction, Opcode, Operand, Pc, PoolIndex, Switch, Tag};

use super::state::Stack;
use super::{Inferrer, Number, refuse, require};
use crate::VerifyErrorKind;
use crate::fault::{Checked, Fault};
use crate::operands::{has_bad_padding, has_sorted_keys};
use crate::types::Type;

/// An instruction whose operands have been checked.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub pc: Pc,
    pub opcode: Opcode,
    /// A local variable, a pool index, the number of a branch's target, or the dimensions of `multianewarray`.
    pub operand: u16,
    /// The constant that it pushes, or the class or array that it makes or names.
    pub named: Type,
    /// For `jsr`, the `ret` that comes back to it.
    pub returned_by: Option<Number>,
}

pub(super) struct Catch {
    pub handler: Handler,
    pub target: Number,
    pub stack: Stack,
}

impl Inferrer<'_, '_> {
    pub(super) fn decode(&mut self) -> Checked {
        let bytes = self.code.bytes;
        self.numbers.clear();
        self.numbers.resize(bytes.len(), None);
        let (mut pc, mut count) = (0, 0);
        while usize::from(pc) < bytes.len() {
            self.numbers[usize::from(pc)] = Some(count);
            count += 1;
            pc += Instruction::decode(bytes, pc).map_err(|error| undecodable(bytes, pc, error).at(pc))?.length;
        }
        self.steps.clear();
        for instruction in self.code.instructions() {
            let (operand, named) = self.operands(&instruction).map_err(|fault| fault.at(instruction.pc))?;
            self.steps.push(Step { pc: instruction.pc, opcode: instruction.opcode, operand, named, returned_by: None });
        }
        self.catches.clear();
        require(self.code.max_stack > 0 || self.code.handlers().len() == 0, "Stack size too large")?;
        self.code.handlers().rev().try_for_each(|handler| self.handler(handler).map_err(|f| f.at(handler.target)))
    }

    #[inline]
    pub(super) fn number_at(&self, pc: i32) -> Option<Number> {
        *self.numbers.get(usize::try_from(pc).ok()?)?
    }

    #[inline(always)]
    fn operands(&mut self, instruction: &Instruction<'_>) -> Checked<(u16, Type)> {
        let opcode = instruction.opcode;
        let operand = match instruction.operand {
            Operand::Local(index) | Operand::Increment(index, _) => {
                let kind = opcode.effect().and_then(|effect| effect.push.or(effect.pops().first().copied()));
                let end = usize::from(index) + kind.map_or(1, |kind| kind.slots());
                require(end <= self.code.max_locals.into(), "Illegal local variable number")?;
                index
            }
            Operand::Target(pc) => self.number_at(pc).ok_or_else(|| refuse("Illegal target of jump or branch"))?,
            Operand::Switch(switch) => self.switch(instruction, switch).map(|()| 0)?,
            Operand::Int(code) if opcode == Opcode::Newarray => {
                return Ok((
                    0,
                    self.env.primitive_array(code as u8).ok_or_else(|| refuse("Bad type passed to newarray"))?,
                ));
            }
            Operand::Dimensions(index, dimensions) => {
                let array = self.pool_operand(instruction, index)?;
                require((1..=array.dimensions()).contains(&dimensions), "Illegal dimension argument")?;
                return Ok((dimensions.into(), array));
            }
            Operand::Pool(index) => return Ok((index.0, self.pool_operand(instruction, index)?)),
            Operand::None | Operand::Int(_) => 0,
        };
        Ok((operand, Type::TOP))
    }

    fn switch(&self, instruction: &Instruction<'_>, switch: Switch<'_>) -> Checked {
        require(!has_bad_padding(self.code.bytes, instruction, self.env.major), "Non zero padding bytes in switch")?;
        require(has_sorted_keys(switch), "Unsorted lookup switch")?;
        require(self.number_at(switch.default()).is_some(), "Illegal default target in switch")?;
        require(switch.cases().all(|(_, pc)| self.number_at(pc).is_some()), "Illegal branch in tableswitch")
    }

    fn pool_operand(&mut self, instruction: &Instruction<'_>, index: PoolIndex) -> Checked<Type> {
        use Opcode::*;
        const WRONG_ENTRY: &str = "Illegal type in constant pool";
        let (opcode, tag) = (instruction.opcode, self.env.pool.tag(index));
        require(opcode != Invokedynamic, "invokedynamic bytecode is not supported in this class file version")?;
        require((1..self.env.pool.count()).contains(&index.into()), "Illegal constant pool index")?;
        match opcode {
            Ldc | LdcW | Ldc2W => self.env.constant(opcode, index).ok_or_else(|| refuse(WRONG_ENTRY)),
            Getstatic | Putstatic | Getfield | Putfield => {
                require(tag == Tag::Fieldref, WRONG_ENTRY)?;
                Ok(self.env.class(self.env.member(index).0))
            }
            Invokevirtual | Invokespecial | Invokestatic | Invokeinterface => {
                require(self.env.can_invoke(opcode, index), WRONG_ENTRY)?;
                self.method_operand(instruction, index)
            }
            _ => {
                require(tag == Tag::Class, WRONG_ENTRY)?;
                let class = self.env.class(index);
                require(opcode != New || !class.is_array(), "Illegal creation of multi-dimensional array")?;
                if opcode == Anewarray { class.array() } else { Some(class) }
                    .ok_or_else(|| refuse("Array with too many dimensions"))
            }
        }
    }

    fn method_operand(&mut self, instruction: &Instruction<'_>, index: PoolIndex) -> Checked<Type> {
        let (class, name, descriptor) = self.env.member(index);
        let (class, is_special) = (self.env.class(class), instruction.opcode == Opcode::Invokespecial);
        match self.env.pool.utf8(name) {
            b"<init>" => require(is_special, "Must call initializers using invokespecial")?,
            [b'<', ..] => return Err(refuse("Illegal call to internal method")),
            _ => require(
                !is_special || class == self.env.this || self.env.is_superclass(class),
                "Illegal use of nonvirtual function call",
            )?,
        }
        if instruction.opcode == Opcode::Invokeinterface {
            let (bytes, slots) = (&self.code.bytes[instruction.pc.into()..], self.env.prototype(descriptor).slots);
            require(u32::from(bytes[3]) == slots + 1, "Inconsistent args_size for invokeinterface")?;
            require(bytes[4] == 0, "Fourth operand byte of invokeinterface must be zero")?;
        }
        Ok(class)
    }

    fn handler(&mut self, handler: Handler) -> Checked {
        let malformed = |text| Box::new(Fault { kind: VerifyErrorKind::ClassFormat, ..*refuse(text) });
        let is_boundary = |pc: Pc| usize::from(pc) == self.numbers.len() || self.number_at(pc.into()).is_some();
        if !is_boundary(handler.start) || !is_boundary(handler.end) {
            return Err(malformed("Illegal exception table range"));
        }
        let target = self.number_at(handler.target.into()).filter(|&number| number > 0);
        let target = target.ok_or_else(|| malformed("Illegal exception table handler"))?;
        let caught = handler.catch_type.map_or(Type::THROWABLE, |index| self.env.class(index));
        self.assign(caught, Type::THROWABLE, "catch_type not a subclass of Throwable")?;
        self.catches.push(Catch { handler, target, stack: self.store.push(Stack::default(), caught) });
        Ok(())
    }
}

#[cold]
fn undecodable(code: &[u8], pc: Pc, error: DecodeError) -> Box<Fault> {
    // An instruction "stops in the middle" only if enough of it is there to tell a plausible length.
    let word = |i: usize| {
        let bytes = code.get((usize::from(pc) + 1).next_multiple_of(4) + 4 * i..)?.first_chunk()?;
        Some(i64::from(i32::from_be_bytes(*bytes)))
    };
    let has_length = match Opcode::from_byte(code[usize::from(pc)]) {
        Some(Opcode::Tableswitch) => word(1).zip(word(2)).is_some_and(|(low, high)| high - low <= 65535),
        Some(Opcode::Lookupswitch) => word(1).is_some_and(|pairs| pairs <= 65535),
        Some(Opcode::Wide) => usize::from(pc) + 1 < code.len(),
        _ => true,
    };
    if error == DecodeError::Truncated && has_length {
        refuse(format_args!("Code stops in the middle of instruction  starting at offset {pc}"))
    } else {
        refuse(format_args!("Illegal instruction found at offset {pc}"))
    }
}
