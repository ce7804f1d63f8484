//! Exceptions within one method: which handlers an instruction can reach, and what follows a certain failure.

use std::sync::Arc;

use smallvec::SmallVec;
use tenon_classfile::Pc;
use tenon_link::Class;

use super::flow::Run;
use super::{Act, Basis, Doom, Manner, Shape, Throws, Value};
use crate::failure::Failure;
use crate::handler::Catch;

impl Run<'_, '_> {
    fn enter_handler(&mut self, target: Pc, is_probe: bool) {
        let stack: SmallVec<[Value; 8]> = self.state.slots.drain(self.locals..).collect();
        self.state.slots.push(Shape::Object.into());
        let was_fallback = self.state.is_fallback;
        self.state.is_fallback |= is_probe;
        self.enter(target);
        self.state.is_fallback = was_fallback;
        self.state.slots.pop();
        self.state.slots.extend(stack);
    }

    /// Enters the handler of a `try` block that probes. A variable that is still null then says that the attempt failed,
    /// so a later test of it is a test of the probe.
    fn give_up_attempt(&mut self, target: Pc, is_probe: bool) {
        let null = Value::from(Shape::Null);
        let unset: SmallVec<[usize; 4]> = (0..self.locals).filter(|&at| self.state.slots[at] == null).collect();
        unset.iter().for_each(|&at| self.state.slots[at].basis = Basis::Probe);
        self.enter_handler(target, is_probe);
        unset.iter().for_each(|&at| self.state.slots[at] = null);
    }

    /// Notes that the current instruction may throw. `is_probe` says that whether it does is a probe's answer.
    #[inline]
    pub(super) fn may_throw(&mut self, mut kinds: Throws, is_probe: bool) {
        let pc = self.pc;
        for handler in self.code.handlers_at(pc) {
            let (some, all) = caught(self.code.caught(handler));
            if kinds.intersects(some) {
                self.skipped.push(pc..handler.target.max(handler.end));
                let is_catch = handler.catch_type.is_some();
                // Only a look-up that could not be followed throws this unforeseen, and its handler is the fallback.
                let is_probe = is_probe
                    || some == Throws::CLASS_NOT_FOUND
                        && (self.last_probe.is_some() || !self.program.is_own_class(self.method.class));
                match is_catch && some != Throws::OTHER && self.last_probe.is_some_and(|it| handler.covers(it)) {
                    true => self.give_up_attempt(handler.target, is_probe),
                    false => self.enter_handler(handler.target, is_probe && is_catch),
                }
                kinds -= all;
            }
        }
        self.summary.throws |= kinds;
    }

    /// Throws an exception of exactly this class.
    pub(super) fn throw(&mut self, thrown: &Arc<Class>) {
        let pc = self.pc;
        match self.code.handlers_at(pc).find(|it| self.code.takes(it, thrown)) {
            Some(handler) => self.enter_handler(handler.target, false),
            None => {
                let kind =
                    thrown.lineage().map(|class| caught(Some(class.name())).0).find(|kind| *kind != Throws::OTHER);
                self.summary.throws |= kind.filter(|kind| kind.bits().count_ones() == 1).unwrap_or(Throws::OTHER);
            }
        }
    }

    /// Records a failure of the current instruction, and tells whether to go on after it.
    pub(super) fn fail(&mut self, failure: Failure, manner: Manner) -> bool {
        let Some(error) = self.program.jdk_class(failure.java_class()) else { return true };
        let number = Some(self.evaluator.failures.len() as u32);
        let doom =
            Doom { error: self.program.id(&error), is_absence: failure.missing_class().is_some(), failure: number };
        self.evaluator.failures.push(failure.clone());
        self.act(Act::Fail(failure), manner);
        self.meet(doom)
    }

    /// Throws a linkage error here, and tells whether to go on after it: not if a handler recovers from it.
    pub(super) fn meet(&mut self, doom: Doom) -> bool {
        let error = self.program.class(doom.error);
        self.throw(error);
        self.note_probe();
        if self.program.catch_at(self.place(), error) != Catch::None {
            self.abandon_objects(error);
            self.keep_failure(doom);
            return false;
        }
        self.state.doom.get_or_insert(doom);
        true
    }

    /// Forgets the objects just made in a `try` block that is sure to fail: its handler makes others in their place.
    fn abandon_objects(&mut self, error: &Class) {
        let blocks = self.code.handlers_at(self.pc).filter(|it| self.code.takes(it, error));
        let Some(start) = blocks.map(|handler| handler.start).max() else { return };
        let latest = self.actions.split_off(self.block_actions);
        self.actions.extend(latest.into_iter().filter(|it| it.pc < start || !matches!(it.act, Act::Instantiate(_))));
    }

    /// Whether a handler around the current instruction cares if it fails to link or to find something.
    pub(super) fn is_watched(&self) -> bool {
        self.code
            .handlers_at(self.pc)
            .filter_map(|it| self.code.caught(it))
            .any(|name| caught(Some(name)).0 != Throws::OTHER)
    }
}

/// The kinds of exception of which a handler takes some, and those of which it takes all.
fn caught(catch_type: Option<&[u8]>) -> (Throws, Throws) {
    let reflective = Throws::CLASS_NOT_FOUND | Throws::NO_SUCH_MEMBER;
    let Some(name) = catch_type else { return (Throws::all(), Throws::all()) };
    match name.strip_prefix(b"java/lang/").unwrap_or_default() {
        b"Throwable" => (Throws::all(), Throws::all()),
        b"Exception" | b"ReflectiveOperationException" => (reflective | Throws::OTHER, reflective),
        b"ClassNotFoundException" => (Throws::CLASS_NOT_FOUND, Throws::CLASS_NOT_FOUND),
        b"NoSuchMethodException" | b"NoSuchFieldException" => (Throws::NO_SUCH_MEMBER, Throws::NO_SUCH_MEMBER),
        // An initializer or a native library can fail with these in any call.
        b"Error" | b"LinkageError" => (Throws::LINKAGE | Throws::OTHER, Throws::LINKAGE),
        b"NoClassDefFoundError"
        | b"NoSuchMethodError"
        | b"NoSuchFieldError"
        | b"AbstractMethodError"
        | b"IncompatibleClassChangeError"
        | b"IllegalAccessError"
        | b"InstantiationError"
        | b"VerifyError"
        | b"ClassFormatError"
        | b"UnsupportedClassVersionError" => (Throws::LINKAGE, Throws::empty()),
        _ => (Throws::OTHER, Throws::empty()),
    }
}
