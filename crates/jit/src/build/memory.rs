//! Builds accesses to fields and elements, and remembers what memory holds.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::IntCC;
use tenon_classfile::descriptor::FieldType;
use tenon_classfile::{FieldFlags, Opcode as Bytecode};
use tenon_translate::Instruction;
use tenon_vm::RuntimeClass;
use tenon_vm::compiled::runtime::{self, Routine};
use tenon_vm::compiled::{Constant, FieldAccess, Linked};

use super::facts::Bound;
use super::{Builder, Step};
use crate::body::bytecode;
use crate::graph::{Access, Condition, Inputs, Op, Place, Test, Type, Value};

/// The most values in memory that a path remembers.
const MAX_REMEMBERED: usize = 48;
/// How often a call site's target may change before it is no longer taken for a constant.
const MAX_RETARGETS: usize = 4;

/// A place in memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Address {
    pub access: Access,
    pub base: Value,
    pub index: Option<Value>,
}

impl Address {
    pub fn inputs(self) -> Inputs {
        [self.base].into_iter().chain(self.index).collect()
    }
}

/// A value that memory is known to hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Remembered(Address, Value);

fn access_to(FieldAccess { field, offset, is_fixed, .. }: &FieldAccess) -> Access {
    let letter = if field.descriptor()[0] == b'[' { b'L' } else { field.descriptor()[0] };
    let place = Place::Field { class: field.class.id().0, offset: *offset, is_fixed: *is_fixed };
    Access {
        is_volatile: field.flags().contains(FieldFlags::VOLATILE),
        ..Access::plain(place, letter, *offset as usize)
    }
}

impl Builder<'_, '_> {
    pub(super) fn forget_memory(&mut self) {
        self.path.memory.retain(|known| matches!(known.0.access.place, Place::Field { is_fixed: true, .. }));
    }

    /// A constructor may write its own fixed fields in a loop.
    pub(super) fn forget_memory_at_loop(&mut self) {
        self.forget_memory();
        if self.frames().any(|code| code.method.name() == b"<init>") {
            self.path.memory.clear();
        }
    }

    fn remember(&mut self, address: Address, value: Value) {
        if !address.access.is_volatile && address.access.place != Place::Any {
            self.path.memory.drain(..self.path.memory.len().saturating_sub(MAX_REMEMBERED));
            self.path.memory.push(Remembered(address, value));
        }
    }

    pub(super) fn load(&mut self, address: Address) -> Value {
        let letter = address.access.letter;
        if let Some(&Remembered(_, value)) = self.path.memory.iter().rfind(|known| known.0 == address) {
            return self.narrow(value, letter);
        }
        let value = self.append(Op::Load(address.access), Type::of(letter), &address.inputs());
        self.remember(address, value);
        value
    }

    /// Reads something of the VM's, which may have changed at any time.
    pub(super) fn follow(&mut self, base: Value, offset: usize, letter: u8) -> Value {
        self.load(Address { access: Access::plain(Place::Any, letter, offset), base, index: None })
    }

    pub(super) fn store(&mut self, address @ Address { access, base, index }: Address, value: Value) {
        let value = if access.letter == b'Z' { self.narrow(value, b'Z') } else { value };
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New(_));
        self.path.memory.retain(|&Remembered(other, _)| {
            let is_beside = index.is_none() && other.index.is_none() && access.offset != other.access.offset;
            let is_elsewhere = base != other.base && is_new(base) && is_new(other.base);
            access.place != Place::Any && (other.access.place != access.place || is_beside || is_elsewhere)
        });
        // The interpreter can make an object again that is younger than the state.
        if !self.path.state.is_some_and(|(_, first)| is_new(base) && base >= first) {
            self.path.state = None;
        }
        let inputs: Inputs = [value].into_iter().chain(address.inputs()).collect();
        self.append(Op::Store(access), Type::Void, &inputs);
        self.remember(address, value);
    }

    /// What a constant object has at a fixed place now.
    fn peek(&mut self, Address { access, base, index }: Address) -> Option<Value> {
        let holder = self.graph.as_object(base).filter(|_| index.is_none())?;
        let bits = self.vm.peek(holder, access.offset, access.letter)?;
        let object = Constant { object: tenon_heap::Ref(bits as u32), root: None, ..holder };
        Some(if access.letter == b'L' { self.constant(object) } else { self.graph.number(bits) })
    }

    /// Reads a field of an object that is not null.
    pub(super) fn read_field(&mut self, base: Value, field: &FieldAccess) -> Value {
        let (address, declared) = (Address { access: access_to(field), base, index: None }, field.field.descriptor());
        let holder = RuntimeClass::of(&field.field.class);
        let is_target = field.field.name() == b"target" && holder.name() == b"java/lang/invoke/CallSite";
        let is_constant = |value: &Value| field.is_fixed || *value != Value::ZERO;
        let now =
            (field.is_fixed || field.is_stable || is_target).then(|| self.peek(address)).flatten().filter(is_constant);
        if let (Some(value), false) = (now, is_target) {
            self.facts.stable.extend((field.is_stable && declared[0] == b'[').then_some(value));
            return value;
        }
        // A call site's target is changed from other threads, with no lock.
        let value = self.load(Address {
            access: Access { is_volatile: address.access.is_volatile || is_target, ..address.access },
            ..address
        });
        if let Some(target) = now.filter(|_| self.retargets() < MAX_RETARGETS) {
            let guard = self.append(Op::Guard(Test::Int(IntCC::Equal)), Type::Void, &[value, target]);
            self.graph[guard].state = Some(self.retarget_state());
            return target;
        }
        self.declare(value, FieldType(declared), holder);
        value
    }

    /// The field that an instruction names, and its object.
    fn field_of(&mut self, instruction: &Instruction) -> Step<(Value, FieldAccess)> {
        let Linked::Field(field, mirror) = self.linked()? else { unreachable!("it accesses a field") };
        let base = match mirror {
            Some(mirror) => self.constant(mirror),
            None => self.get(instruction.b, Type::Ref),
        };
        self.guard(Condition::is_set(base))?;
        Ok((base, field))
    }

    pub(super) fn get_field(&mut self, instruction: &Instruction) -> Step<Value> {
        self.field_of(instruction).map(|(base, field)| self.read_field(base, &field))
    }

    pub(super) fn put_field(&mut self, instruction: &Instruction) -> Step {
        let (base, access) = self.field_of(instruction).map(|(base, field)| (base, access_to(&field)))?;
        let value = self.get(instruction.a, Type::of(access.letter));
        self.store(Address { access, base, index: None }, value);
        Ok(())
    }

    pub(super) fn length(&mut self, array: Value) -> Step<Value> {
        self.guard(Condition::is_set(array))?;
        let known = self.graph.as_object(array).and_then(|array| self.vm.length(array));
        Ok(known
            .map(|length| self.graph.int(length as i32))
            .unwrap_or_else(|| self.pure(Op::Load(Access::LENGTH), Type::Int, &[array])))
    }

    /// The element that an instruction names, once it is known to be there.
    fn element(&mut self, instruction: &Instruction) -> Step<Address> {
        use Bytecode::*;
        let letter = match bytecode(self.scope.body.code, self.scope.index).opcode {
            Baload | Bastore => b'B',
            Caload | Castore => b'C',
            Saload | Sastore => b'S',
            Iaload | Iastore => b'I',
            Laload | Lastore => b'J',
            Faload | Fastore => b'F',
            Daload | Dastore => b'D',
            _ => b'L',
        };
        let (base, index) = (self.get(instruction.b, Type::Ref), self.get(instruction.c, Type::Int));
        let (length, access) = (self.length(base)?, Access::element(letter));
        self.guard(Condition::int(IntCC::UnsignedLessThan, index, length))?;
        Ok(match self.graph.as_int(index).filter(|index| (0..1 << 20).contains(index)) {
            Some(index) => Address {
                access: Access { offset: access.offset + ((index as u32) << access.shift), ..access },
                base,
                index: None,
            },
            None => Address { access, base, index: Some(index) },
        })
    }

    pub(super) fn load_element(&mut self, instruction: &Instruction) -> Step<Value> {
        let address = self.element(instruction)?;
        let component = self.bound(address.base).and_then(|bound| bound.class.component_class);
        if self.facts.stable.contains(&address.base)
            && let Some(value) = self.peek(address).filter(|&value| value != Value::ZERO)
        {
            self.facts.stable.extend(component.is_some_and(|component| component.is_array()).then_some(value));
            return Ok(value);
        }
        let value = self.load(address);
        component.inspect(|component| self.assume_class(value, component));
        Ok(value)
    }

    pub(super) fn store_element(&mut self, instruction: &Instruction) -> Step {
        let address = self.element(instruction)?;
        let mut value = self.get(instruction.a, Type::of(address.access.letter));
        match address.access.letter {
            b'L' if value != Value::ZERO => self.check_store(address.base, value, instruction.profile)?,
            b'B' if !matches!(self.graph.range(value), (0.., ..=1)) => value = self.fit_byte(address.base, value),
            _ => {}
        }
        self.store(address, value);
        Ok(())
    }

    /// What `bastore` stores, which is only the lowest bit in an array of `boolean`.
    fn fit_byte(&mut self, array: Value, value: Value) -> Value {
        match self.bound(array).filter(|bound| bound.is_exact).map(|bound| bound.class.name() == b"[Z") {
            Some(true) => self.narrow(value, b'Z'),
            Some(false) => value,
            None => {
                let mask = self.class_byte(array, runtime::BYTE_MASK);
                self.binary(Opcode::Band, Type::Int, value, mask)
            }
        }
    }

    fn check_store(&mut self, array: Value, value: Value, profile: [u32; 2]) -> Step {
        let bound = self.bound(array);
        // A value that has come out of the array can go back in.
        let from = &self.graph[value];
        if matches!(from.op, Op::Load(Access { place: Place::Element(_), .. })) && from.inputs[0] == array {
            return Ok(());
        }
        let class = match (bound, &self.profiled(profile, bound)[..]) {
            (Some(Bound { class, is_exact: true }), _) => Some(class),
            (_, &[class]) if profile[1] == 0 => {
                let is_class = self.has_class(array, class);
                self.guard(is_class).map(|()| Some(class))?
            }
            _ => None,
        };
        let condition = match class.and_then(|class| class.component_class) {
            Some(component) if component.depth() == 0 && !component.is_interface() => return Ok(()),
            Some(component) => self.is_instance(value, component, true, None),
            None => Condition::is_set(self.append(Op::Routine(Routine::CanStore, false), Type::Int, &[array, value])),
        };
        self.guard(condition)
    }
}
