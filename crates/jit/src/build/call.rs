//! Builds calls, and finds out as much as can be known of the method that each one runs.

use cranelift_codegen::ir::condcodes::IntCC;
use tenon_translate::{Instruction, Op as Form};
use tenon_vm::MethodRef;
use tenon_vm::compiled::runtime::Routine;
use tenon_vm::compiled::{Dispatch, Linked, Selection};

use super::facts::Bound;

use super::{Builder, Step};
use crate::body::CallShape;
use crate::graph::{Condition, Inputs, Op, StateId, Test, Type, Value};

/// A call's arguments and the type of its result.
#[derive(Clone)]
pub(super) struct Call {
    /// A value for each slot. The second of a `long` or a `double` is 0.
    pub slots: Inputs,
    pub result: Type,
}

impl Builder<'_, '_> {
    pub(super) fn invoke(&mut self, instruction: &Instruction) -> Step<Option<Value>> {
        let code = self.scope.body.code;
        let shape = CallShape::at(code, self.scope.index).expect("it is a call");
        let declared = shape.descriptor.result();
        let mut call = Call { slots: Inputs::new(), result: declared.map_or(Type::Void, |it| Type::of(it.letter())) };
        for (slot, argument) in shape.arguments() {
            call.slots.push(self.get(CallShape::register(instruction, slot), Type::of(argument.letter())));
            call.slots.resize(slot + argument.kind().slots(), Value::ZERO);
        }
        if shape.has_receiver || matches!(instruction.op, Form::LinkToSpecial | Form::LinkToSelected) {
            self.guard(Condition::is_set(call.slots[0]))?;
        }
        if instruction.op == Form::LinkToNative {
            let operand = self.graph.number(instruction.operand);
            return Ok(self.call_out(Some(Routine::CallForeign), operand, &call));
        }
        let result = match self.linked()? {
            Linked::Direct(method, appendix) => {
                let appendix = appendix.filter(|_| usize::from(method.argument_slots) > call.slots.len());
                call.slots.extend(appendix.map(|appendix| self.constant(appendix)));
                self.call_method(method, &call)?
            }
            Linked::Selected(selection) => self.call_selected(selection, &call, instruction.profile)?,
            Linked::Member(path, target) => self.call_member(instruction.op, &call, path, target)?,
            _ => unreachable!("a call names a method"),
        };
        if let Some((result, declared)) = result.zip(declared) {
            self.declare(result, declared, code.method.holder);
        }
        Ok(result)
    }

    /// The current frame while its call runs.
    pub(super) fn calling_state(&mut self) -> StateId {
        let live = self.scope.body.liveness().during(self.scope.index);
        self.graph.new_state(self.frame(&live))
    }

    /// Makes a real call.
    fn call_out(&mut self, routine: Option<Routine>, first: Value, call: &Call) -> Option<Value> {
        let inputs: Inputs = [first].into_iter().chain(call.slots.iter().copied()).collect();
        let value = self.effect(Op::Call(routine), call.result, &inputs);
        self.graph[value].state = Some(self.calling_state());
        (call.result != Type::Void).then_some(value)
    }

    pub(super) fn call_directly(&mut self, method: MethodRef, call: &Call) -> Option<Value> {
        let address = self.graph.number(std::ptr::from_ref(method).expose_provenance() as u64);
        self.call_out(None, address, call)
    }

    /// Runs exactly `method`.
    fn call_method(&mut self, method: MethodRef, call: &Call) -> Step<Option<Value>> {
        self.vm.uses(method.holder);
        if let Some(result) = self.expand(method, &call.slots) {
            return result;
        }
        match self.vm.code_of(method) {
            Some(code) if code.has_intrinsic() => self.call_intrinsic(method, code, call),
            _ => match self.body_to_inline(method) {
                Some(body) => self.inline(body, call),
                None => Ok(self.call_directly(method, call)),
            },
        }
    }

    fn call_selected(&mut self, selection: Selection, call: &Call, profile: [u32; 2]) -> Step<Option<Value>> {
        let (Selection { resolved, named, dispatch }, receiver) = (selection, call.slots[0]);
        let (routine, number) = match dispatch {
            Dispatch::Direct => return self.call_method(resolved, call),
            Dispatch::Virtual(slot) => (Routine::CallVirtual, slot),
            Dispatch::Interface(selector) => (Routine::CallInterface, selector),
        };
        let bound = self.bound(receiver);
        let known = match bound.filter(|bound| bound.class.is_subtype(named)) {
            Some(Bound { class, is_exact: true }) => self.vm.select(class, resolved),
            Some(Bound { class, .. }) => self.vm.sole_target(class, resolved),
            None => self.vm.sole_target(named, resolved),
        };
        if let Some(method) = known {
            return self.call_method(method, call);
        }

        let classes = self.profiled(profile, bound).into_iter().filter(|class| class.is_subtype(named));
        let targets: Vec<_> = classes.filter_map(|class| Some((class, self.vm.select(class, resolved)?))).collect();
        // A guess is worth the risk only if it saves the call.
        if profile[1] == Instruction::MANY_CLASSES || !targets.iter().any(|&(_, method)| self.saves_call(method)) {
            let number = self.graph.number(number.into());
            return Ok(self.call_out(Some(routine), number, call));
        }
        let mut arms = vec![];
        for (index, &(class, method)) in targets.iter().enumerate() {
            let has_class = self.has_class(receiver, class);
            let other = (index + 1 < targets.len()).then(|| self.fork(has_class, 0.5));
            if let Ok(result) = self.guard(has_class).and_then(|()| self.call_method(method, call)) {
                arms.push((std::mem::take(&mut self.path), result));
            }
            self.path = other.unwrap_or_default();
        }
        self.merge(arms, |_| true)
    }

    /// Calls through a method handle, which is the receiver, or a `MemberName`, which is the last argument.
    fn call_member(&mut self, form: Form, call: &Call, path: [usize; 2], target: usize) -> Step<Option<Value>> {
        let through_handle = form == Form::InvokeBasic;
        let mut base = call.slots[if through_handle { 0 } else { call.slots.len() - 1 }];
        self.guard(Condition::is_set(base))?;
        let known = self.graph.as_object(base).and_then(|constant| self.vm.target(constant, through_handle));
        match (known.filter(|method| !method.is_signature_polymorphic()), form) {
            (Some(method), Form::LinkToSelected) if let Some(selection) = self.vm.selection(method) => {
                self.vm.uses(method.holder);
                self.call_selected(selection, call, [0, Instruction::MANY_CLASSES])
            }
            (_, Form::LinkToSelected) => {
                let method = self.follow(base, target, b'J');
                let selected = self.append(Op::Routine(Routine::Select, false), Type::Long, &[call.slots[0], method]);
                self.guard(Condition { test: Test::Long(IntCC::NotEqual), values: [selected, Value::ZERO] })?;
                Ok(self.call_out(None, selected, call))
            }
            (Some(method), _) => self.call_method(method, call),
            (None, _) => {
                path.into_iter().filter(|_| through_handle).for_each(|offset| base = self.follow(base, offset, b'L'));
                let method = self.follow(base, target, b'J');
                Ok(self.call_out(None, method, call))
            }
        }
    }
}
