//! The rules for the instructions that use a field or a method (JVMS 4.10.1.9), with the protected check (4.10.1.8).

use tenon_classfile::{Opcode, PoolIndex, Tag, dotted};

use super::Checker;
use super::faults::Origin;
use crate::fault::{Checked, Fault};
use crate::names::Prototype;
use crate::types::Type;

impl Checker<'_, '_> {
    #[inline(always)]
    pub(super) fn field(&mut self, opcode: Opcode) -> Checked {
        let index = self.index();
        if self.env.pool.tag(index) != Tag::Fieldref {
            return Err(self.bad_constant(index));
        }
        let (class, _, descriptor) = self.env.member(index);
        let value = self.env.field_type(descriptor);
        match opcode {
            Opcode::Getstatic => return self.push(value),
            Opcode::Putstatic => return self.pop_value(value),
            _ => {}
        }
        let class = self.env.class(class);
        if class.is_array() {
            return Err(self.field_of_array(index, class));
        }
        if opcode == Opcode::Getfield {
            let object = self.pop_slot(class)?;
            self.check_protected(opcode, index, object)?;
            return self.push(value);
        }
        self.pop_value(value)?;
        let mut object = self.pop_any()?;
        if object == Type::UNINITIALIZED_THIS && self.env.is_own_field(index) {
            object = self.env.this;
        }
        if !self.env.is_assignable(object, class)? {
            return Err(self.bad_operand_in(opcode, Some(Origin::Pool(index, class))));
        }
        self.check_protected(opcode, index, object)
    }

    #[cold]
    fn field_of_array(&self, index: PoolIndex, array: Type) -> Box<Fault> {
        let name = dotted(self.env.file.name());
        let text = format_args!("Expecting reference to class in class {name} at constant pool index {index}");
        self.bad_type(text, Origin::Pool(index, array), None)
    }

    #[inline(always)]
    fn check_protected(&mut self, opcode: Opcode, index: PoolIndex, object: Type) -> Checked {
        if object == self.env.this || !self.env.is_protected(index) {
            Ok(())
        } else {
            self.protected_use(opcode, index, object)
        }
    }

    #[inline(never)]
    fn protected_use(&mut self, opcode: Opcode, index: PoolIndex, object: Type) -> Checked {
        if self.env.clones_array(index, object) || self.env.is_own_receiver(object)? {
            return Ok(());
        }
        let text = format_args!("Bad access to protected data in {}", opcode.mnemonic());
        Err(self.bad_type(text, Origin::Popped, Some(Origin::Implied(self.env.this))))
    }

    #[inline(always)]
    pub(super) fn invoke(&mut self, opcode: Opcode) -> Checked {
        let index = self.index();
        if !self.env.can_invoke(opcode, index) {
            return Err(self.bad_constant(index));
        }
        let (class, name, descriptor) = self.env.member(index);
        let prototype = self.env.prototype(descriptor);
        match opcode {
            Opcode::Invokeinterface if u32::from(self.byte(3)) != prototype.slots + 1 => {
                return Err(self.bad_code("Inconsistent args count operand in invokeinterface"));
            }
            Opcode::Invokeinterface if self.byte(4) != 0 => {
                return Err(self.bad_code("Fourth operand byte of invokeinterface must be zero"));
            }
            Opcode::Invokedynamic if self.byte(3) | self.byte(4) != 0 => {
                return Err(self.bad_code("Third and fourth operand bytes of invokedynamic must be zero"));
            }
            _ => {}
        }
        let name = self.env.pool.utf8(name);
        if name.first() == Some(&b'<') {
            if opcode != Opcode::Invokespecial || name != b"<init>" {
                return Err(self.bad_code("Illegal call to internal method"));
            }
            return self.construct(index, class, prototype);
        }
        if opcode == Opcode::Invokespecial {
            self.check_special_class(index, class)?;
        }
        self.pop_arguments(prototype)?;
        match opcode {
            Opcode::Invokespecial => _ = self.pop_slot(self.env.this)?,
            Opcode::Invokevirtual | Opcode::Invokeinterface => {
                let class = self.env.class(class);
                let object = self.pop_slot(class)?;
                if opcode == Opcode::Invokevirtual {
                    self.check_protected(opcode, index, object)?;
                }
            }
            _ => {}
        }
        if prototype.result == Type::TOP { Ok(()) } else { self.push(prototype.result) }
    }

    #[inline(always)]
    fn pop_arguments(&mut self, prototype: Prototype) -> Checked {
        for slot in (0..prototype.slots).rev() {
            self.pop_slot(self.env.names.parameter(prototype, slot))?;
        }
        Ok(())
    }

    /// `invokespecial` may call a method of this class, a superclass or a direct superinterface (JVMS 4.9.2).
    #[inline(never)]
    fn check_special_class(&mut self, index: PoolIndex, class: PoolIndex) -> Checked {
        let class = self.env.class(class);
        let interfaces = self.env.file.interfaces();
        self.env.spend(interfaces.len())?;
        if self.env.is_this_or_direct_superclass(class) || interfaces.iter().any(|&i| self.env.class(i) == class) {
            return Ok(());
        }
        let why = if !self.env.is_assignable(self.env.this, class)? {
            "current class isn't assignable to reference class."
        } else if self.env.release < 25 && self.env.pool.tag(index) == Tag::InterfaceMethodref {
            "interface method reference is in an indirect superinterface."
        } else if self.env.release >= 25 && class != Type::OBJECT && self.env.load(class)?.is_interface {
            "interface method to invoke is not in a direct superinterface."
        } else {
            return Ok(());
        };
        Err(self.bad_code(format_args!("Bad invokespecial instruction: {why}")))
    }

    /// A call of `<init>`.
    #[inline(never)]
    fn construct(&mut self, index: PoolIndex, class: PoolIndex, prototype: Prototype) -> Checked {
        self.pop_arguments(prototype)?;
        let (named, this) = (self.env.class(class), self.env.this);
        let object = self.pop_reference()?;
        let is_this = object == Type::UNINITIALIZED_THIS;
        if is_this {
            if !self.env.is_this_or_direct_superclass(named) {
                return Err(self.bad_type(
                    "Bad <init> method call",
                    Origin::Implied(named),
                    Some(Origin::Implied(this)),
                ));
            }
            if self.env.release < 21 && !self.catches.is_empty() {
                self.check_handlers_rethrow()?;
            }
        } else {
            self.check_creation(object, index, named)?;
        }
        // Handlers must suit the object both before and after, and never take `this` for initialized.
        let this_is_uninitialized = is_this || self.this_is_uninitialized;
        if !self.catches.is_empty() {
            self.locals_version += u32::from(is_this);
            self.check_handlers(this_is_uninitialized)?;
        }
        self.initialize(object, if is_this { this } else { named })?;
        if prototype.result != Type::TOP {
            return Err(self.bad_code("Return type must be void in <init> method"));
        }
        if self.catches.is_empty() { Ok(()) } else { self.check_handlers(this_is_uninitialized) }
    }

    /// Checks that `object` comes from a `new` of the class whose constructor is called.
    #[inline(always)]
    fn check_creation(&mut self, object: Type, constructor: PoolIndex, named: Type) -> Checked {
        let Some(pc) = object.created_at().map(usize::from) else {
            return Err(self.bad_type("Bad operand type when invoking <init>", Origin::Popped, None));
        };
        let index = PoolIndex(u16::from_be_bytes([self.code.bytes[pc + 1], self.code.bytes[pc + 2]]));
        let class = self.class_at(index)?;
        let (text, expected) = if class != named {
            ("Call to wrong <init> method", Origin::Pool(constructor, named))
        } else if self.env.is_protected(constructor) && !self.env.is_own_receiver(class)? {
            ("Bad access to protected <init> method", Origin::Implied(self.env.this))
        } else {
            return Ok(());
        };
        Err(self.bad_type(text, Origin::Pool(index, class), Some(expected)))
    }
}
