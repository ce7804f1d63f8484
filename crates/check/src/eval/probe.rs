//! Probes that go through a library's own means: a wrapper of `Class.forName`, or a holder that answers on first use.

use std::sync::Arc;

use tenon_classfile::{ClassFile, FieldFlags, Opcode, encode};
use tenon_link::Cause;

use super::flow::Run;
use super::{Act, Arguments, Basis, Shape, Summary, Throws, Value, is_class_like};
use crate::body::{Callee, Returns, Traits};
use crate::failure::Failure;
use crate::handler::Catch;
use crate::program::MethodId;

impl Run<'_, '_> {
    /// Whether a call, whose failure is survived here, is of a method that looks a class up by name.
    pub(super) fn is_look_up(&self, callee: Callee) -> bool {
        let (program, method) = (self.program, callee.method());
        let says_so = |file: &Arc<ClassFile>| {
            file.declared_exceptions(&file.methods()[usize::from(method.index)])
                .any(|it| it == b"java/lang/ClassNotFoundException")
        };
        callee.returns == Returns::Answer
            && self.is_watched()
            && program.signature(method).descriptor.ends_with(b")Ljava/lang/Class;")
            && self.recovers_from_absence()
            && program.body(method.class).and_then(|body| body.file(program.linking())).is_some_and(says_so)
    }

    /// The outcome of such a call, if it can be told. The method also has caches and other spellings, which evaluation
    /// cannot see through, and which do not change whether the class is there.
    pub(super) fn look_up(&mut self, arguments: &[Value], summary: &Summary) -> Option<Option<Value>> {
        let texts = arguments.iter().filter_map(|&it| Some((self.evaluator.constants.text_of(it)?, it.basis)));
        let name = match &texts.collect::<Vec<_>>()[..] {
            [] if self.signature().descriptor.ends_with(b")Z") => {
                return Some(self.undecided(Throws::CLASS_NOT_FOUND | Throws::LINKAGE, Shape::Object));
            }
            [(name, Basis::Code | Basis::Probe)] if summary.probes && is_class_like(name) => name.replace('.', "/"),
            _ => return None,
        };
        let load = |name: &str| self.program.linking().load(self.body.class.loader(), &encode(name), Cause::Request);
        // The method may also have found a class, under a name of its own making.
        let is_missed = || {
            let is_miss = |act: &Act| matches!(act, Act::Fail(Failure::NotFoundByName(it)) if **it == *encode(&name));
            summary.reflected.iter().any(|it| is_miss(&it.act))
                && !matches!(summary.result, Some(Value { shape: Shape::Class(_), .. }))
        };
        let as_nested = || name.rsplit_once('/').and_then(|(outer, inner)| load(&format!("{outer}${inner}")).ok());
        match load(&name).map_err(Failure::from) {
            Ok(class) if summary.doom.is_none() && summary.result.is_some() => {
                self.note_probe();
                Some(Some(Shape::Class(self.program.id(&class)).into()))
            }
            Err(failure) if failure.missing_class() == Some(&encode(&name)) && is_missed() && as_nested().is_none() => {
                Some(self.answer_no("java.lang.ClassNotFoundException"))
            }
            _ => None,
        }
    }

    /// Whether a handler around the current instruction goes on when a class is not found by name.
    pub(super) fn recovers_from_absence(&self) -> bool {
        let error = self.program.jdk_class("java.lang.ClassNotFoundException");
        error.is_some_and(|it| self.program.catch_at(self.place(), &it) != Catch::None)
    }

    /// Whether a library has a handler of its own for a class that the current instruction does not find, and goes on.
    pub(super) fn has_fallback(&self) -> bool {
        let is_specific = |it| self.code.caught(it) == Some(b"java/lang/ClassNotFoundException");
        self.code.handlers_at(self.pc).any(is_specific)
            && !self.program.is_own_class(self.method.class)
            && self.recovers_from_absence()
    }

    /// Whether this is a method that answers yes or no from a static of its class.
    pub(super) fn answers_from_static(&self) -> bool {
        let reads = self.code.instructions().matching(|opcode| opcode == Opcode::Getstatic);
        self.signature().descriptor == b"()Z"
            && reads
                .filter_map(|it| self.code.field(&it))
                .any(|it| it.class == self.method.class && !self.program.field(it).flags().contains(FieldFlags::FINAL))
    }

    /// Whether a call may be the one with which a static `isAvailable()` makes its probe on first use.
    pub(super) fn may_set_up_probe(&self, callee: Callee) -> bool {
        let fits = match callee.effect.inputs {
            0 => callee.class == self.method.class && callee.returns == Returns::Nothing,
            // A privileged action.
            1 => !callee.is(Traits::STATIC) && self.program.signature(callee.method()).name == b"run",
            _ => false,
        };
        fits && self.program.method(self.method).is_static()
    }

    /// The result of a call that takes a lambda which probes. What an initializer wraps one in, such as a `ThreadLocal` or a
    /// memoizing `Supplier`, stands for the lambda, and gives its answer.
    #[inline]
    pub(super) fn through_holder(&mut self, callee: Callee, arguments: &[Value], result: Value) -> Value {
        let Some(&lambda @ Value { shape: Shape::Lambda(body), .. }) = arguments.last() else { return result };
        if arguments.len() == 1
            && matches!(self.program.signature(callee.method()).name, b"get" | b"getValue" | b"getAsBoolean")
        {
            return match (self.answer_of(body), callee.returns) {
                (Some(Shape::Int(answer) | Shape::Boxed(answer)), Returns::Boolean) => {
                    Value::new(Shape::Int(answer), Basis::Probe)
                }
                (Some(Shape::Int(answer) | Shape::Boxed(answer)), _) => Value::new(Shape::Boxed(answer), Basis::Probe),
                (Some(_), _) => Value::PROBED,
                (None, _) => result,
            };
        }
        match callee.returns {
            // A helper that tells whether a lambda can run.
            Returns::Boolean
                if result.shape == Shape::Unknown
                    && self.program.code(callee.method()).is_some_and(|it| !it.handlers.is_empty()) =>
            {
                if self.evaluator.summary(body, Arguments::new()).doom.is_some() { Value::PROBED } else { result }
            }
            _ if !self.is_initializer() || self.answer_of(body).is_none() => result,
            Returns::Other if matches!(result.shape, Shape::Unknown | Shape::Object | Shape::Instance(_)) => lambda,
            _ if callee.is(Traits::CONSTRUCTOR) => {
                self.replace_new_object(arguments[0], lambda);
                result
            }
            _ => result,
        }
    }

    /// What a lambda with no parameters gives, if that is a probe's yes or no.
    fn answer_of(&mut self, body: MethodId) -> Option<Shape> {
        let is_question = matches!(self.program.signature(body).descriptor, b"()Z" | b"()Ljava/lang/Boolean;");
        let result = is_question.then(|| self.evaluator.summary(body, Arguments::new()).result)??;
        (result.basis == Basis::Probe).then_some(result.shape)
    }

    /// Tells more of the object that a constructor has just completed, if it is on top of the stack.
    pub(super) fn replace_new_object(&mut self, object: Value, value: Value) {
        if let Some(made) = self.state.slots[self.locals..].last_mut().filter(|top| **top == object) {
            *made = value;
        }
    }
}
