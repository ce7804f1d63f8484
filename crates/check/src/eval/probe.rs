//! Probes that go through a library's own means: a wrapper of `Class.forName`, or a holder that answers on first use.

use std::sync::Arc;

use tenon_classfile::{ClassFile, encode};
use tenon_link::Cause;

use super::flow::Run;
use super::{Arguments, Basis, Shape, Summary, Throws, Value, is_class_like};
use crate::body::{Callee, Returns, Traits};
use crate::failure::Failure;
use crate::handler::Catch;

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
        let as_nested = || name.rsplit_once('/').and_then(|(outer, inner)| load(&format!("{outer}${inner}")).ok());
        match load(&name).map_err(Failure::from) {
            Ok(class) if summary.doom.is_none() && summary.result.is_some() => {
                self.note_probe();
                Some(Some(Shape::Class(self.program.id(&class)).into()))
            }
            Err(failure) if failure.missing_class() == Some(&encode(&name)) && as_nested().is_none() => {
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

    /// The result of a call, given that a holder of a lambda that probes, as `ThreadLocal` or a memoizing `Supplier` is,
    /// stands for the probe's answer.
    #[inline]
    pub(super) fn through_holder(&mut self, callee: Callee, arguments: &[Value], result: Value) -> Value {
        match *arguments {
            [.., last] if self.is_probing_lambda(last) && self.is_initializer() && callee.is(Traits::CONSTRUCTOR) => {
                self.mark_new_object(arguments[0]);
                result
            }
            [.., last] if self.is_probing_lambda(last) && self.is_initializer() => result.based_on(Basis::Probe),
            [holder] if result == Value::UNKNOWN && !callee.is(Traits::STATIC) => {
                let is_holder = holder.basis == Basis::Probe || self.is_probing_lambda(holder);
                let is_read =
                    || matches!(self.program.signature(callee.method()).name, b"get" | b"getValue" | b"getAsBoolean");
                if is_holder && is_read() { Value::PROBED } else { result }
            }
            _ => result,
        }
    }

    fn is_probing_lambda(&mut self, value: Value) -> bool {
        let Shape::Lambda(body) = value.shape else { return false };
        matches!(self.program.signature(body).descriptor, b"()Z" | b"()Ljava/lang/Boolean;")
            && self.evaluator.summary(body, Arguments::new()).result.is_some_and(|it| it.basis == Basis::Probe)
    }

    /// Makes a probe's answer of the object that a constructor has just completed, if it is on top of the stack.
    pub(super) fn mark_new_object(&mut self, object: Value) {
        if let Some(made) = self.state.slots[self.locals..].last_mut().filter(|top| **top == object) {
            *made = made.based_on(Basis::Probe);
        }
    }
}
