//! Calls: which method runs, and what is known once it has returned.

use std::sync::Arc;

use tenon_classfile::{MethodFlags, Opcode};
use tenon_link::{Class, ClassId, Fault, LinkError, Method};

use super::flow::Run;
use super::value::is_class_like;
use super::{Act, Action, Arguments, Basis, Manner, Shape, Summary, Throws, Value, passed, trimmed};
use crate::body::{Callee, Returns, Traits};
use crate::program::{FieldId, MethodId, Place};

/// The size in bytes up to which a method is evaluated just to see what it returns.
const SMALL: usize = 160;

/// How many calls down reflection on a caller's constants is followed.
const MAX_THROUGH: usize = 6;

impl Run<'_, '_> {
    /// Evaluates a call. Gives its result, anything for `void`, or `None` if it does not return.
    pub(super) fn call(&mut self, opcode: Opcode, resolved: Callee, arguments: &[Value]) -> Option<Value> {
        let result = self.select_and_call(opcode, resolved, arguments)?;
        Some(self.through_holder(resolved, arguments, result))
    }

    fn select_and_call(&mut self, opcode: Opcode, resolved: Callee, arguments: &[Value]) -> Option<Value> {
        if opcode == Opcode::Invokestatic
            && !resolved.is(Traits::JDK)
            && !self.initialize(resolved.class, Manner::empty())
        {
            return None;
        }
        self.tests_constants |= resolved.is(Traits::ENUM);
        if opcode == Opcode::Invokestatic && self.only_counts_constants(resolved) {
            return Some(Shape::Object.into());
        }
        let is_bound = matches!(opcode, Opcode::Invokestatic | Opcode::Invokespecial) || resolved.is(Traits::FINAL);
        let (program, receiver) = (self.program, arguments.first().copied().unwrap_or_default());
        let callee = match receiver.shape {
            _ if is_bound => resolved,
            Shape::Instance(class) if receiver.basis != Basis::Setting => {
                match select(program.class(class), program.class(resolved.named), &program.method(resolved.method())) {
                    Ok(method) if program.method_id(&method) == resolved.method() => resolved,
                    Ok(method) => Callee::of(program, &method),
                    Err(error) => return self.fail(error.into(), Manner::empty()).then_some(Value::UNKNOWN),
                }
            }
            _ if self.has_one_target(resolved, arguments) => resolved,
            _ => return self.dispatch(resolved, arguments),
        };
        if callee.is(Traits::JDK) {
            return self.call_jdk(callee.method(), arguments);
        }
        let manner = if callee == resolved { Manner::empty() } else { Manner::INDIRECT };
        let result = self.call_known(callee, arguments, manner)?;
        if callee.is(Traits::CONSTRUCTOR) && self.constructs(callee.named) {
            self.evaluator.instances.insert(program, callee.named);
            self.act(Act::Instantiate(callee.named), Manner::empty());
        }
        Some(result)
    }

    /// Whether a virtual call passes an object of a known class, which dispatch would forget, to a class that has
    /// instances and can have no subclass, as all its constructors are private.
    fn has_one_target(&self, resolved: Callee, arguments: &[Value]) -> bool {
        let class = self.program.class(resolved.class);
        arguments.iter().skip(1).any(|it| matches!(it.shape, Shape::Instance(_)))
            && self.evaluator.instances.contains(resolved.class)
            && !class.claims_nest()
            && class.methods().all(|it| it.flags().contains(MethodFlags::PRIVATE) || !it.signature().is_constructor())
    }

    /// Whether a constructor call completes a `new`, rather than being `this(...)` or `super(...)`.
    fn constructs(&self, class: ClassId) -> bool {
        let own = self.method.class;
        let may_delegate = self.code.is_constructor && (own == class || self.program.known(own).parent == Some(class));
        !may_delegate || self.allocated.contains(&class)
    }

    fn dispatch(&mut self, resolved: Callee, arguments: &[Value]) -> Option<Value> {
        let method = resolved.method();
        let is_jdk_value = arguments.first().is_some_and(|receiver| {
            !matches!(
                receiver.shape,
                Shape::Unknown | Shape::Object | Shape::Null | Shape::Instance(_) | Shape::Lambda(_)
            )
        });
        if !is_jdk_value {
            self.act(Act::Dispatch(self.receiver_bound(resolved), method), Manner::empty());
        }
        if resolved.is(Traits::JDK) {
            if !is_jdk_value {
                self.may_throw(Throws::LINKAGE, false);
            }
            return self.call_jdk(method, arguments);
        }
        self.may_throw(Throws::all(), false);
        if resolved.is(Traits::ABSTRACT) && resolved.returns == Returns::Other && arguments.len() == 1 {
            self.read_annotation(resolved);
        }
        // A subclass that is made later may answer otherwise, so the answer itself is not taken.
        if resolved.returns == Returns::Boolean && !resolved.is(Traits::ABSTRACT) && self.is_small(method) {
            let summary = self.evaluator.summary(method, Arguments::new());
            if summary.result.is_some_and(|result| result.basis == Basis::Probe) {
                if !self.evaluator.instances.overrides(self.program, method) {
                    return Some(Value::PROBED);
                }
                self.note_overruled(method);
            }
        }
        Some(Value::UNKNOWN)
    }

    /// The class of which the receiver of a virtual call is an instance. Old compilers name `Object` for the `clone` of
    /// an array; any other receiver of that protected method is of the caller's class (JVMS 4.10.1.8).
    fn receiver_bound(&self, callee: Callee) -> ClassId {
        let is_clone = callee.is(Traits::JDK)
            && self.program.class(callee.named).depth() == 0
            && self.program.signature(callee.method()).name == b"clone";
        if is_clone { self.method.class } else { callee.named }
    }

    fn is_small(&self, method: MethodId) -> bool {
        self.program.code(method).is_some_and(|code| code.bytes.len() <= SMALL)
    }

    pub(super) fn call_known(&mut self, callee: Callee, arguments: &[Value], manner: Manner) -> Option<Value> {
        let (id, slots, arguments, returns) = (callee.method(), arguments.len(), trimmed(arguments), callee.returns);
        let context = self.context(callee, arguments);
        self.note_setting(callee, arguments);
        let is_set_up = self.may_set_up_probe(callee);
        let is_wanted = !context.is_empty()
            || is_set_up && self.answers_from_static()
            || callee.is(Traits::CONSTRUCTOR)
            || self.is_thorough
            || self.evaluator.active.len() > 1 && !self.is_conditional(self.pc)
            || match returns {
                Returns::Nothing => false,
                Returns::Boolean => true,
                Returns::Answer => callee.is(Traits::STATIC) || self.is_small(id),
                Returns::Text | Returns::Other => callee.is(Traits::STATIC) && self.is_small(id),
            }
            || self.is_watched();
        self.act(Act::Call(id, passed(arguments)), manner);
        if !is_wanted {
            self.may_throw(Throws::all(), false);
            return Some(Value::UNKNOWN);
        }
        let (has_context, has_probed_argument) =
            (!context.is_empty(), context.iter().any(|it| it.basis == Basis::Probe));
        let summary = self.evaluator.summary(id, context);
        if is_set_up && (summary.probes || summary.sets_up_probe) {
            self.summary.sets_up_probe = true;
            self.summary.probes |= self.answers_from_static();
        }
        if summary.probes && (1u32.unbounded_shl(slots as u32) >> 1) & summary.unread != 0 {
            self.discard_lambda();
        }
        if has_context {
            self.adopt(&summary, id);
            // A probe's answer that is handed to a constructor or a setter makes a flag of the field that keeps it.
            for &(field, ..) in
                summary.writes.iter().filter(|write| write.1.basis == Basis::Probe && has_probed_argument)
            {
                if matches!(self.program.class(id.class).field(field).descriptor(), b"Z" | b"I") {
                    *self.evaluator.fields.at(id.class, field) = Some(Value::PROBED);
                }
            }
        }
        if self.is_look_up(callee)
            && let Some(outcome) = self.look_up(arguments, &summary)
        {
            return outcome;
        }
        self.resume(&summary, manner.contains(Manner::WRAPPED))
    }

    /// Where the application's own code sets a flag that a probe had decided, its choice holds.
    fn note_setting(&mut self, callee: Callee, arguments: &[Value]) {
        let Some(&choice @ Value { shape: Shape::Int(1), basis: Basis::Code }) = arguments.last() else { return };
        if callee.is(Traits::CONSTRUCTOR)
            || !self.program.is_own_class(self.method.class)
            || !self.is_small(callee.method())
        {
            return;
        }
        for &(index, value, is_sure) in &self.evaluator.summary(callee.method(), arguments.into()).writes {
            let field = FieldId { class: callee.class, index };
            if value == choice && is_sure && self.evaluator.field_value(field).basis == Basis::Setting {
                let is_certain = !self.is_conditional(self.pc) && self.probed.is_empty() && !self.is_off_default;
                *self.evaluator.fields.at(field.class, index) = Some(if is_certain { choice } else { Value::UNKNOWN });
            }
        }
    }

    /// The arguments that are worth evaluating a method for: those that can name a class or decide a probe.
    fn context(&self, callee: Callee, arguments: &[Value]) -> Arguments {
        let is_small = || self.is_small(callee.method());
        let gives_answer = matches!(callee.returns, Returns::Boolean | Returns::Answer);
        let is_telling = |argument: &Value| match argument.shape {
            Shape::Class(_) | Shape::Member(_) | Shape::Constructor(_) | Shape::Version => true,
            _ if argument.basis == Basis::Probe => gives_answer || is_small(),
            Shape::Text(_) => self.evaluator.constants.text_of(*argument).is_some_and(|text| {
                is_class_like(&text)
                    || text.contains('.') && !text.contains(' ') && (gives_answer || callee.returns == Returns::Text)
            }),
            Shape::Int(_) | Shape::Real(_) => gives_answer && callee.is(Traits::STATIC) && is_small(),
            _ => argument.basis == Basis::Setting && is_small(),
        };
        // Whether an object that is being tried out works depends on its class.
        let is_tried = matches!(arguments.first(), Some(Value { shape: Shape::Instance(_), .. }))
            && callee.is(Traits::VIRTUAL)
            && self.is_watched();
        // What a constructor calls on its object depends on the `Class` that it has put there. As an argument beyond
        // the parameters, that is never read, but tells this evaluation from others.
        if let Some(held) = self.evaluator.held.last().filter(|held| {
            held.0.class == callee.class
                && callee.class == self.method.class
                && self.has_arguments
                && !callee.is(Traits::STATIC)
        }) {
            let padded = arguments.iter().copied().chain(std::iter::repeat(Value::UNKNOWN));
            return padded.take(callee.effect.inputs.into()).chain([held.1]).collect();
        }
        if is_tried || arguments.iter().any(is_telling) { arguments.into() } else { Arguments::new() }
    }

    /// Takes over the reflection that a callee does on this call's constants.
    fn adopt(&mut self, summary: &Summary, callee: MethodId) {
        for action in &summary.reflected {
            let deeper = action.through.iter().flat_map(|places| places.iter().copied());
            let through: Vec<Place> = std::iter::once(Place { method: callee, pc: action.pc }).chain(deeper).collect();
            if through.len() <= MAX_THROUGH {
                self.record(Action { pc: self.pc, through: Some(Arc::new(through)), ..action.clone() });
            }
        }
    }

    /// Goes on after a call of a method with this summary.
    fn resume(&mut self, summary: &Summary, is_wrapped: bool) -> Option<Value> {
        if is_wrapped {
            self.may_throw(Throws::OTHER, false);
            return summary.result.filter(|_| summary.doom.is_none() || !self.is_watched());
        }
        let answers = Throws::CLASS_NOT_FOUND | Throws::NO_SUCH_MEMBER;
        let is_probe = summary.probes && summary.throws != Throws::all() && summary.throws.intersects(answers);
        if is_probe || summary.probes && self.is_watched() {
            self.note_probe();
        }
        let is_undecided = is_probe && summary.result.is_some();
        if is_undecided {
            self.mark_undecided();
        }
        self.may_throw(summary.throws, is_undecided);
        if summary.doom.is_some_and(|doom| !self.meet(doom)) {
            return None;
        }
        summary.result
    }

    /// Marks the rest of the `try` block as depending on the current instruction, a probe that may throw.
    pub(super) fn mark_undecided(&mut self) {
        let blocks = self.code.handlers_at(self.pc).filter(|it| it.catch_type.is_some());
        // A `return` splits a block into several rows of the table.
        let end = |target| self.code.handlers.iter().filter(|it| it.target == target).map(|it| it.end).max();
        if let Some(end) = blocks.min_by_key(|handler| handler.end).and_then(|handler| end(handler.target)) {
            self.mark_probed(end);
        }
    }
}

/// The method that a call of `resolved`, named through `named`, runs on an instance of `receiver`.
fn select(receiver: &Arc<Class>, named: &Arc<Class>, resolved: &Method) -> Result<Method, LinkError> {
    match receiver.is_subtype_of(named) {
        true => receiver.select(resolved).into_method(receiver, resolved),
        false if named.is_interface() => {
            Err(Fault::NotImplemented { receiver: receiver.clone(), interface: named.clone() }.into())
        }
        // A cast on the way here has failed.
        false => Ok(resolved.clone()),
    }
}
