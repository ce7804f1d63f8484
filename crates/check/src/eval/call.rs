//! Calls: which method runs, and what is known once it has returned.

use std::rc::Rc;
use std::sync::Arc;

use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{ClassFlags, MethodFlags, Opcode};
use tenon_link::{Class, Fault, LinkError, Method, Selection};

use super::flow::Run;
use super::outcome::is_verdict;
use super::value::is_class_like;
use super::{Act, Action, Arguments, Basis, Manner, Shape, Summary, Throws, Value, trim};
use crate::program::{Place, is_jdk};

/// The size in bytes up to which a method is evaluated just to see what it returns.
const SMALL: usize = 160;

/// How many calls down reflection on a caller's constants is followed.
const MAX_THROUGH: usize = 6;

impl Run<'_, '_> {
    /// Evaluates a call. Gives its result, anything for `void`, or `None` if it does not return.
    pub(super) fn call(
        &mut self,
        opcode: Opcode,
        named: &Arc<Class>,
        resolved: &Method,
        arguments: Arguments,
    ) -> Option<Value> {
        if opcode == Opcode::Invokestatic && !self.initialize(&resolved.class, Manner::empty()) {
            return None;
        }
        let is_bound = matches!(opcode, Opcode::Invokestatic | Opcode::Invokespecial)
            || resolved.flags().intersects(MethodFlags::PRIVATE | MethodFlags::FINAL)
            || resolved.class.flags().contains(ClassFlags::FINAL)
            || named.is_array();
        let receiver = arguments.first().copied().unwrap_or_default();
        let selected = match receiver.shape {
            _ if is_bound => None,
            Shape::Instance(class) if receiver.basis != Basis::Setting => {
                match select(&self.program.class(class), named, resolved) {
                    Ok(method) => Some(method),
                    Err(error) => return self.fail(error.into(), Manner::empty()).then_some(Value::UNKNOWN),
                }
            }
            _ => return self.dispatch(named, resolved, &arguments),
        };
        let method = selected.as_ref().unwrap_or(resolved);
        let manner = if method == resolved { Manner::empty() } else { Manner::INDIRECT };
        let result = match is_jdk(&method.class) {
            true => self.call_jdk(method, &arguments),
            false => self.call_known(method, arguments, manner),
        }?;
        if resolved.signature().is_constructor() && !is_jdk(named) && self.constructs(named) {
            self.evaluator.instances.insert(self.program.id(named));
            self.act(Act::Instantiate(named.id()), Manner::empty());
        }
        Some(result)
    }

    /// Whether a constructor call completes a `new`, rather than being `this(...)` or `super(...)`.
    fn constructs(&self, class: &Arc<Class>) -> bool {
        let own = &self.body.class;
        let may_delegate = self.signature.is_constructor() && (own == class || own.super_class() == Some(class));
        !may_delegate || self.allocated.contains(&class.id())
    }

    fn dispatch(&mut self, named: &Arc<Class>, resolved: &Method, arguments: &[Value]) -> Option<Value> {
        let is_jdk_value = arguments.first().is_some_and(|receiver| {
            !matches!(
                receiver.shape,
                Shape::Unknown | Shape::Object | Shape::Null | Shape::Instance(_) | Shape::Lambda(_)
            )
        });
        if !is_jdk_value {
            self.act(Act::Dispatch(self.program.id(named), self.program.method_id(resolved)), Manner::empty());
        }
        if is_jdk(&resolved.class) {
            if !is_jdk_value {
                self.may_throw(Throws::LINKAGE, false);
            }
            return self.call_jdk(resolved, arguments);
        }
        self.may_throw(Throws::all(), false);
        // A subclass that is made later may answer otherwise, so the answer itself is not taken.
        if resolved.descriptor().ends_with(b")Z") && !resolved.is_abstract() && self.size_of(resolved) <= SMALL {
            let summary = self.evaluator.summary(self.program.method_id(resolved), Arguments::new());
            if summary.result.is_some_and(|result| result.basis == Basis::Probe) && !self.is_overridden(resolved) {
                return Some(Value::PROBED);
            }
        }
        Some(Value::UNKNOWN)
    }

    /// Whether an object that has been made so far has its own version of a method.
    fn is_overridden(&self, method: &Method) -> bool {
        let mut classes = self.evaluator.instances.iter().map(|&class| self.program.class(class));
        classes.any(|class| {
            class.is_subtype_of(&method.class) && class.select(method) != Selection::Method(method.clone())
        })
    }

    fn size_of(&self, method: &Method) -> usize {
        let body = self.program.body(self.program.id(&method.class));
        body.and_then(|body| body.code(method.index).map(|code| code.bytes.len())).unwrap_or(usize::MAX)
    }

    pub(super) fn call_known(&mut self, method: &Method, mut arguments: Arguments, manner: Manner) -> Option<Value> {
        trim(&mut arguments);
        let id = self.program.method_id(method);
        let returned = MethodType(method.descriptor()).result().map(|result| result.0);
        let gives_answer = returned.is_some_and(|it| {
            is_verdict(Value::UNKNOWN, it) || matches!(it, b"I" | b"F" | b"D" | b"Ljava/lang/ClassLoader;")
        });
        let context = self.context(method, &arguments, gives_answer);
        let is_wanted = !context.is_empty()
            || gives_answer && (method.is_static() || returned == Some(b"Z") || self.size_of(method) <= SMALL)
            || method.signature().is_constructor()
            || method.is_static() && returned.is_some() && self.size_of(method) <= SMALL
            || self.is_thorough
            || self.is_watched()
            || self.evaluator.active.len() > 1 && !self.is_conditional(self.pc);
        self.act(Act::Call(id, arguments), manner);
        if !is_wanted {
            self.may_throw(Throws::all(), false);
            return Some(Value::UNKNOWN);
        }
        let (has_context, has_probed_argument) =
            (!context.is_empty(), context.iter().any(|it| it.basis == Basis::Probe));
        let summary = self.evaluator.summary(id, context);
        if has_context {
            self.adopt(&summary, id);
            // A probe's answer that is handed to a constructor or a setter makes a flag of the field that keeps it.
            for &(field, ..) in
                summary.writes.iter().filter(|write| write.1.basis == Basis::Probe && has_probed_argument)
            {
                if matches!(method.class.field(field).descriptor(), b"Z" | b"I") {
                    self.evaluator.fields.insert((id.class, field), Value::PROBED);
                }
            }
        }
        self.resume(&summary, manner.contains(Manner::WRAPPED))
    }

    /// The arguments that are worth evaluating a method for: those that can name a class or decide a probe.
    fn context(&self, method: &Method, arguments: &[Value], gives_answer: bool) -> Arguments {
        let mut is_small = None;
        let mut is_small = || *is_small.get_or_insert_with(|| self.size_of(method) <= SMALL);
        let gives_text = || method.descriptor().ends_with(b")Ljava/lang/String;");
        let is_telling = |argument: &Value| match argument.shape {
            Shape::Class(_) | Shape::Member(_) | Shape::Constructor(_) | Shape::Version => true,
            _ if argument.basis == Basis::Probe => gives_answer || is_small(),
            Shape::Text(_) => self.evaluator.constants.text_of(*argument).is_some_and(|text| {
                is_class_like(&text) || text.contains('.') && !text.contains(' ') && (gives_answer || gives_text())
            }),
            Shape::Int(_) | Shape::Real(_) => gives_answer && method.is_static() && is_small(),
            _ => argument.basis == Basis::Setting && is_small(),
        };
        // Whether an object that is being tried out works depends on its class.
        let is_tried = matches!(arguments.first(), Some(Value { shape: Shape::Instance(_), .. }))
            && method.is_virtual()
            && self.is_watched();
        if is_tried || arguments.iter().any(is_telling) { arguments.into() } else { Arguments::new() }
    }

    /// Takes over the reflection that a callee does on this call's constants.
    fn adopt(&mut self, summary: &Summary, callee: crate::program::MethodId) {
        for action in &summary.reflected {
            let deeper = action.through.iter().flat_map(|places| places.iter().copied());
            let through: Vec<Place> = std::iter::once(Place { method: callee, pc: action.pc }).chain(deeper).collect();
            if through.len() <= MAX_THROUGH {
                self.record(Action { pc: self.pc, through: Some(Rc::new(through)), ..action.clone() });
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
        let blocks = self.code.handlers().filter(|it| it.covers(self.pc) && it.catch_type.is_some());
        if let Some(end) = blocks.map(|handler| handler.end).min() {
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
