//! Builds constants, new objects, and questions about an object's class.

use cranelift_codegen::ir::condcodes::IntCC;
use smallvec::SmallVec;
use tenon_translate::{Instruction, Op as Form, Register};
use tenon_vm::ClassRef;
use tenon_vm::compiled::{Constant, Linked, runtime};

use super::facts::Bound;
use super::{Builder, Step};
use crate::graph::{Access, Condition, Inputs, Op, Place, Test, Type, Value};

impl Builder<'_, '_> {
    pub(super) fn constant(&mut self, constant: Constant) -> Value {
        let Some(class) = self.vm.class_of(constant) else { return Value::ZERO };
        self.vm.uses(constant.origin);
        self.vm.uses(class);
        self.graph.object(constant, class)
    }

    pub(super) fn object_instruction(
        &mut self,
        &Instruction { op, b, profile, .. }: &Instruction,
    ) -> Step<Option<Value>> {
        if let Form::LinkCast | Form::LinkInstanceOf = op {
            let object = self.get(b, Type::Ref);
            self.guard(Condition::is_set(object).negated())?;
            return Ok((op == Form::LinkInstanceOf).then_some(Value::ZERO));
        }
        let class = match self.linked()? {
            Linked::Object(constant) => return Ok(Some(self.constant(constant))),
            Linked::Class(class) => class,
            _ => unreachable!("{op:?} has a class or a constant"),
        };
        if let Form::New | Form::NewArray = op {
            let length = (op == Form::NewArray).then(|| self.get(b, Type::Int));
            return self.allocate(class, length).map(Some);
        }
        let object = self.get(b, Type::Ref);
        let likely = self
            .profiled(profile, self.bound(object))
            .first()
            .copied()
            .filter(|_| profile[1] != Instruction::MANY_CLASSES);
        if op == Form::InstanceOf {
            let condition = self.is_instance(object, class, false, likely);
            return Ok(Some(self.truth(condition)));
        }
        let passes = self.is_instance(object, class, true, likely);
        if self.decide(passes) != Some(true) {
            if !profile.contains(&Instruction::NULL_CLASS) && profile[1] != Instruction::MANY_CLASSES {
                self.guard(Condition::is_set(object))?;
            }
            let passes = self.is_instance(object, class, true, likely);
            self.guard(passes)?;
        }
        Ok(None)
    }

    /// Makes an instance of an initialized class or, with a length, an array.
    pub(super) fn allocate(&mut self, class: ClassRef, length: Option<Value>) -> Step<Value> {
        if let Some(length) = length {
            self.guard(Condition::int(IntCC::SignedGreaterThanOrEqual, length, Value::ZERO))?;
        }
        self.vm.uses(class);
        Ok(self.append_with_state(Op::New(class.id().0), Type::Ref, length.as_slice()))
    }

    pub(super) fn new_multi_array(&mut self, &Instruction { b, c, .. }: &Instruction) -> Step<Value> {
        let Linked::Class(class) = self.linked()? else { unreachable!("it has a class") };
        let lengths: Inputs = (b..b + c).map(|length| self.get(length, Type::Int)).collect();
        self.vm.uses(class);
        let array = self.append(Op::NewMultiArray(class.id().0), Type::Ref, &lengths);
        self.guard(Condition::is_set(array))?;
        self.assume_bound(array, Bound { class, is_exact: true });
        Ok(array)
    }

    /// Leaves an object that has a finalizer to the interpreter, which registers it.
    pub(super) fn rule_out_finalizer(&mut self, register: Register) -> Step {
        let object = self.get(register, Type::Ref);
        let flag = match self.bound(object).filter(|bound| bound.is_exact) {
            Some(Bound { class, .. }) => self.graph.int(class.has_finalizer.into()),
            None => self.class_byte(object, runtime::HAS_FINALIZER),
        };
        self.guard(Condition::is_set(flag).negated())
    }

    /// A byte that never changes, in the class of an object that is not null.
    pub(super) fn class_byte(&mut self, object: Value, offset: usize) -> Value {
        let class = self.class_address(object);
        self.pure(Op::Load(Access::plain(Place::Constant, b'B', offset)), Type::Int, &[class])
    }

    /// The classes in a profile that a value with this bound can have.
    pub(super) fn profiled(&self, profile: [u32; 2], bound: Option<Bound>) -> SmallVec<[ClassRef; 2]> {
        let classes = profile.into_iter().filter_map(|id| self.vm.profiled_class(id));
        classes.filter(|class| bound.is_none_or(|bound| class.is_subtype(bound.class))).collect()
    }

    fn class_id(&mut self, object: Value) -> Value {
        match self.bound(object).filter(|bound| bound.is_exact) {
            Some(Bound { class, .. }) => {
                self.vm.uses(class);
                self.graph.int(class.id().0 as i32)
            }
            None => self.pure(Op::Load(Access::CLASS), Type::Int, &[object]),
        }
    }

    /// The address of the class of an object that is not null.
    pub(super) fn class_address(&mut self, object: Value) -> Value {
        let inputs = [self.graph.number(runtime::class_table() as u64), self.class_id(object)];
        self.pure(Op::Load(Access { shift: 3, ..Access::plain(Place::Constant, b'J', 0) }), Type::Long, &inputs)
    }

    /// That an object which is not null has exactly this class.
    pub(super) fn has_class(&mut self, object: Value, class: ClassRef) -> Condition {
        self.vm.uses(class);
        Condition::int(IntCC::Equal, self.class_id(object), self.graph.int(class.id().0 as i32))
    }

    /// That a value is an instance of a class or, if `null` is set, null.
    pub(super) fn is_instance(
        &mut self,
        value: Value,
        class: ClassRef,
        null: bool,
        likely: Option<ClassRef>,
    ) -> Condition {
        let is_set = self.is_set_in(value, self.path.block);
        if is_set && class.is_leaf() {
            return self.has_class(value, class);
        }
        let likely =
            if class.is_leaf() { Some(class) } else { likely.filter(|_| runtime::display_entry(class).is_none()) };
        [class].into_iter().chain(likely).for_each(|class| self.vm.uses(class));
        let (class, likely) = (class.id().0, likely.map(|likely| likely.id().0));
        Condition {
            test: Test::Instance { class, is: true, null: (!is_set).then_some(null), likely },
            values: [value, Value::ZERO],
        }
    }
}
