//! What each instruction asks of a frame and does to it (JVMS 4.9.2, 4.10.2.2), in the old verifier's order and words.

use tenon_classfile::{Flow, Opcode, PoolIndex};

use super::decoding::Step;
use super::state::Frame;
use super::{Inferrer, refuse, require};
use crate::fault::Checked;
use crate::operands::{array_component, holds, shuffled_groups};
use crate::types::Type;

const PROTECTED: &str = "Bad access to protected data";

impl Inferrer<'_, '_> {
    /// Applies an instruction to a frame. For a call of `<init>`, gives the object that it initialized.
    #[inline]
    pub(super) fn execute(&mut self, step: Step, frame: &mut Frame) -> Checked<Option<Type>> {
        use Opcode::*;
        let opcode = step.opcode;
        let pushed = match opcode {
            _ if opcode.is_load() => self.read_local(step, frame)?,
            _ if opcode.is_store() => self.write_local(step, frame).map(|()| Type::TOP)?,
            _ if opcode.flow() == Flow::Return => self.leave(opcode, frame).map(|()| Type::TOP)?,
            Iinc | Ret => self.read_local(step, frame).map(|_| Type::TOP)?,
            AconstNull => Type::NULL,
            Ldc | LdcW | Ldc2W => step.named,
            Iaload | Laload | Faload | Daload | Aaload | Baload | Caload | Saload => {
                self.pop_array(array_component(opcode), frame)?
            }
            Iastore | Lastore | Fastore | Dastore | Aastore | Bastore | Castore | Sastore => {
                self.pop(array_component(opcode).computational(), frame)?;
                self.pop_array(array_component(opcode), frame).map(|_| Type::TOP)?
            }
            Arraylength => {
                require(self.pop_any(frame)?.component() != Type::TOP, "Expecting to find array on stack")?;
                Type::INT
            }
            Pop | Pop2 | Dup | DupX1 | DupX2 | Dup2 | Dup2X1 | Dup2X2 | Swap => {
                self.shuffle(opcode, frame).map(|()| Type::TOP)?
            }
            Ifnull | Ifnonnull => self.pop_where(Type::is_reference_or_uninitialized, frame).map(|_| Type::TOP)?,
            Jsr | JsrW => self.enter_subroutine(step.operand, frame).map(|()| Type::TOP)?,
            Athrow => {
                let thrown = self.pop_any(frame)?;
                require(thrown.is_reference() && !thrown.is_array(), "Expecting to find object on stack")?;
                self.assign(thrown, Type::THROWABLE, "Can only throw Throwable objects").map(|()| Type::TOP)?
            }
            Getstatic | Putstatic | Getfield | Putfield => self.field(step, frame)?,
            Invokevirtual | Invokespecial | Invokestatic | Invokeinterface => return self.invoke(step, frame),
            New => {
                let object = Type::uninitialized(step.pc);
                self.env.spend(self.store.depth(frame.stack) as usize)?;
                let is_fresh = self.store.values(frame.stack).all(|value| value != object);
                require(is_fresh, "Uninitialized object on stack at creating point")?;
                self.replace_in_locals(object, Type::TOP, frame).map(|()| object)?
            }
            Multianewarray => {
                (0..step.operand).try_for_each(|_| self.pop(Type::INT, frame).map(drop)).map(|()| step.named)?
            }
            _ => {
                let effect = opcode.effect().ok_or_else(|| refuse("Illegal instruction"))?;
                for &kind in effect.pops().iter().rev() {
                    self.pop(Type::of_kind(kind), frame)?;
                }
                effect
                    .push
                    .map(Type::of_kind)
                    .map_or(Type::TOP, |kind| if kind == Type::OBJECT { step.named } else { kind })
            }
        };
        self.push(pushed, frame);
        Ok(None)
    }

    /// Pushes a value; `TOP` is none.
    #[inline]
    fn push(&mut self, value: Type, frame: &mut Frame) {
        if value != Type::TOP {
            frame.stack = self.store.push(frame.stack, value);
        }
    }

    #[inline]
    fn pop_any(&self, frame: &mut Frame) -> Checked<Type> {
        let (value, below) =
            self.store.pop(frame.stack).ok_or_else(|| refuse("Unable to pop operand off an empty stack"))?;
        frame.stack = below;
        Ok(value)
    }

    #[inline]
    fn pop_where(&self, is_object: impl FnOnce(Type) -> bool, frame: &mut Frame) -> Checked<Type> {
        let value = self.pop_any(frame)?;
        require(is_object(value), "Expecting to find object/array on stack").map(|()| value)
    }

    /// Pops a value of a primitive type, or any reference if `expected` is one.
    #[inline]
    fn pop(&self, expected: Type, frame: &mut Frame) -> Checked<Type> {
        if expected.is_reference() {
            return self.pop_where(Type::is_reference, frame);
        }
        match self.pop_any(frame)? {
            value if value == expected => Ok(value),
            _ => Err(refuse(format_args!("Expecting to find {} on stack", self.env.names.show(expected)))),
        }
    }

    /// Pops an index and an array, and gives the type of the values that come out of it.
    fn pop_array(&self, component: Type, frame: &mut Frame) -> Checked<Type> {
        self.pop(Type::INT, frame)?;
        let array = self.pop_any(frame)?;
        let plural = match component {
            Type::OBJECT if holds(array, component) => return Ok(array.component()),
            _ if holds(array, component) => return Ok(component.computational()),
            Type::INT => "ints",
            Type::LONG => "longs",
            Type::FLOAT => "floats",
            Type::DOUBLE => "doubles",
            Type::BYTE => "bytes or Booleans",
            Type::CHAR => "chars",
            Type::SHORT => "shorts",
            _ => "objects or arrays",
        };
        Err(refuse(format_args!("Expecting to find array of {plural} on stack")))
    }

    fn shuffle(&mut self, opcode: Opcode, frame: &mut Frame) -> Checked {
        let (mut slot, order) = opcode.shuffle().unwrap_or_default();
        let mut taken = [None; 4];
        for &size in shuffled_groups(opcode) {
            let bottom = slot - usize::from(size);
            while slot > bottom {
                let value = self.pop_any(frame)?;
                let size = 1 + usize::from(value.is_wide());
                require(slot >= bottom + size, "Attempt to split long or double on the stack")?;
                slot -= size;
                taken[slot] = Some(value);
            }
        }
        for value in order.iter().filter_map(|&slot| taken[usize::from(slot)]) {
            frame.stack = self.store.push(frame.stack, value);
        }
        Ok(())
    }

    #[inline]
    fn read_local(&mut self, step: Step, frame: &mut Frame) -> Checked<Type> {
        let index = usize::from(step.operand);
        let expected = step.opcode.effect().and_then(|effect| effect.push).map_or(Type::INT, Type::of_kind);
        let slots = self.store.slots(frame.locals).get(index..).unwrap_or_default();
        if expected.is_wide() {
            let next = index + 1;
            return match *slots {
                [first, second, ..] if first == expected && second == expected.second_half() => {
                    self.note_use(index, frame).and_then(|()| self.note_use(next, frame)).map(|()| expected)
                }
                [_, _, ..] => Err(refuse(format_args!("Register pair {index}/{next} contains wrong type"))),
                _ => Err(refuse(format_args!("Accessing value from uninitialized register pair {index}/{next}"))),
            };
        }
        let Some(&value) = slots.first() else {
            return Err(refuse(format_args!("Accessing value from uninitialized register {index}")));
        };
        let fits = match expected {
            _ if step.opcode == Opcode::Ret => value.subroutine().is_some(),
            Type::OBJECT => value.is_reference_or_uninitialized(),
            _ => value == expected,
        };
        match value.subroutine() {
            _ if fits => self.note_use(index, frame).map(|()| value),
            Some(_) => Err(refuse(format_args!("Cannot load return address from register {index}"))),
            None => Err(refuse(format_args!("Register {index} contains wrong type"))),
        }
    }

    #[inline]
    fn write_local(&mut self, step: Step, frame: &mut Frame) -> Checked {
        let value = match step.opcode.effect().map(|effect| Type::of_kind(effect.pops()[0])) {
            Some(primitive) if primitive != Type::OBJECT => self.pop(primitive, frame)?,
            _ => {
                self.pop_where(|value| value.is_reference_or_uninitialized() || value.subroutine().is_some(), frame)?
            }
        };
        let index = usize::from(step.operand);
        let new = &[value, value.second_half()][..1 + usize::from(value.is_wide())];
        let range = index..index + new.len();
        if self.store.slots(frame.locals).get(range.clone()) != Some(new) {
            let (locals, slots) = self.copy_locals(frame.locals, range.end as u32)?;
            slots[range.clone()].copy_from_slice(new);
            frame.locals = locals;
        }
        range.into_iter().try_for_each(|local| self.note_use(local, frame))
    }

    #[inline]
    fn replace_in_locals(&mut self, old: Type, new: Type, frame: &mut Frame) -> Checked {
        let before = frame.locals;
        frame.locals = self.map_locals(before, |slot| if slot == old { new } else { slot })?;
        if frame.locals != before {
            for local in 0..before.count as usize {
                if self.store.local(before, local) == old {
                    self.note_use(local, frame)?;
                }
            }
        }
        Ok(())
    }

    fn leave(&mut self, opcode: Opcode, frame: &mut Frame) -> Checked {
        const WRONG: &str = "Wrong return type in function";
        require(opcode != Opcode::Return || !frame.this_is_uninitialized, "Constructor must call super() or this()")?;
        require(!frame.must_throw, "Cannot return normally")?;
        let Some(&kind) = opcode.effect().and_then(|effect| effect.pops().first()) else {
            return require(self.result == Type::TOP, WRONG);
        };
        let value = self.pop(Type::of_kind(kind), frame)?;
        require(self.result != Type::TOP, WRONG)?;
        self.assign(value, self.result, WRONG)
    }

    /// Gives the value that it pushes.
    fn field(&mut self, step: Step, frame: &mut Frame) -> Checked<Type> {
        let (index, this) = (PoolIndex(step.operand), self.env.this);
        let declared = self.env.field_type(self.env.member(index).2);
        let is_put = matches!(step.opcode, Opcode::Putfield | Opcode::Putstatic);
        let stored = is_put.then(|| self.pop_for_field(step, declared, frame)).transpose()?;
        if matches!(step.opcode, Opcode::Getfield | Opcode::Putfield) {
            let object = self.pop_for_field(step, Type::OBJECT, frame)?;
            self.assign(object, step.named, "Incompatible type for getting or setting field")?;
            if self.env.is_protected(index) {
                self.assign(object, this, PROTECTED)?;
            }
        }
        stored.map_or(Ok(declared), |value| {
            self.assign(value, declared, "Bad type in putfield/putstatic").map(|()| Type::TOP)
        })
    }

    /// A constructor may set its class's fields before `super()`. HotSpot then takes `this` as the value, too.
    #[inline]
    fn pop_for_field(&mut self, step: Step, expected: Type, frame: &mut Frame) -> Checked<Type> {
        let is_early = matches!(self.store.pop(frame.stack), Some((Type::UNINITIALIZED_THIS, _)))
            && step.opcode == Opcode::Putfield
            && expected.is_reference()
            && self.env.is_own_field(PoolIndex(step.operand));
        if is_early { self.pop_any(frame).map(|_| self.env.this) } else { self.pop(expected, frame) }
    }

    fn invoke(&mut self, step: Step, frame: &mut Frame) -> Checked<Option<Type>> {
        let (_, name, descriptor) = self.env.member(PoolIndex(step.operand));
        let prototype = self.env.prototype(descriptor);
        self.env.spend(prototype.slots as usize)?;
        self.operands.clear();
        for &parameter in self.env.names.parameters(prototype).iter().rev().filter(|slot| !slot.is_second_half()) {
            let argument = self.pop(parameter, frame)?;
            self.operands.push(argument);
        }
        let mut constructed = None;
        if step.opcode == Opcode::Invokespecial && self.env.pool.utf8(name) == b"<init>" {
            constructed = Some(self.pop_unconstructed(step, frame)?);
        } else if step.opcode != Opcode::Invokestatic {
            self.pop_receiver(step, frame)?;
        }
        for slot in 0..prototype.slots {
            let parameter = self.env.names.parameter(prototype, slot);
            if let Some(argument) = self.operands.pop_if(|_| !parameter.is_second_half()) {
                self.assign(argument, parameter, "Incompatible argument to function")?;
            }
        }
        if let Some(object) = constructed {
            let is_this = object == Type::UNINITIALIZED_THIS;
            let class = if is_this { self.env.this } else { step.named };
            self.replace_in_locals(object, class, frame)?;
            frame.stack = self.map_stack(frame.stack, |value| if value == object { class } else { value })?;
            frame.this_is_uninitialized &= !is_this;
        }
        self.push(prototype.result, frame);
        Ok(constructed)
    }

    fn pop_receiver(&mut self, step: Step, frame: &mut Frame) -> Checked {
        let (index, this) = (PoolIndex(step.operand), self.env.this);
        let object = self.pop(Type::OBJECT, frame)?;
        self.assign(object, step.named, "Incompatible object argument for function call")?;
        if step.opcode == Opcode::Invokespecial {
            self.assign(object, this, "Incompatible object argument for invokespecial")?;
        }
        if step.opcode != Opcode::Invokeinterface
            && self.env.is_protected(index)
            && !self.env.clones_array(index, object)
        {
            self.assign(object, this, PROTECTED)?;
        }
        Ok(())
    }

    fn pop_unconstructed(&mut self, step: Step, frame: &mut Frame) -> Checked<Type> {
        const WRONG: &str = "Call to wrong initialization method";
        let object = self.pop_any(frame)?;
        if !object.is_uninitialized() {
            let word = if self.env.release < 21 { "unitialized" } else { "uninitialized" };
            return Err(refuse(format_args!("Expecting to find {word} object on stack")));
        }
        match object.created_at().and_then(|pc| self.number_at(pc.into())) {
            Some(new) => {
                require(self.steps[usize::from(new)].named == step.named, WRONG)?;
                require(!self.env.is_protected(PoolIndex(step.operand)), PROTECTED)?;
            }
            None => require(self.env.is_this_or_direct_superclass(step.named), WRONG)?,
        }
        Ok(object)
    }
}
