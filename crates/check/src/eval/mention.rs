//! Classes that code names by a literal or a string, as it does to hand them to a framework.

use std::sync::Arc;

use tenon_classfile::{Opcode, encode};
use tenon_link::{Cause, Class};

use super::flow::Run;
use super::value::is_class_like;
use super::{Act, Action, Level, Manner};

use crate::program::is_jdk;

impl Run<'_, '_> {
    pub(super) fn mention_literal(&mut self, class: &Arc<Class>) {
        if !class.is_array() && *class != self.body.class && !self.is_only_inspected() {
            self.mention(class);
        }
    }

    /// Whether the literal just loaded goes straight into a comparison, a method of `Class` or a logger's name.
    pub(super) fn is_only_inspected(&self) -> bool {
        let Some(next) = self.following().next() else { return false };
        let callee = self.code.callee(&next);
        matches!(next.opcode, Opcode::IfAcmpeq | Opcode::IfAcmpne)
            || callee.is_some_and(|it| {
                matches!(
                    self.program.signature(it.method()).name,
                    b"getLogger"
                        | b"getLog"
                        | b"equals"
                        | b"isAssignableFrom"
                        | b"getSimpleName"
                        | b"getClassLoader"
                        | b"desiredAssertionStatus"
                )
            })
    }

    pub(super) fn mention_string(&mut self, string: &str) {
        if is_class_like(string) {
            let name = encode(&string.replace('.', "/")).into_owned();
            if self.program.application.realms().iter().all(|realm| realm.class_path.find_class(&name).is_none()) {
                self.evaluator.evidence.sought.insert((name, self.method.class));
            }
        }
        // Clojure compiles a namespace to a class whose initializer defines it, and loads it by the namespace's name.
        if self.evaluator.has_clojure {
            let name = format!("{}__init", string.trim_start_matches('/').replace('.', "/").replace('-', "_"));
            if let Ok(class) = self.program.linking().load(self.body.class.loader(), &encode(&name), Cause::Request) {
                self.mention(&class);
            }
        }
    }

    fn mention(&mut self, class: &Arc<Class>) {
        if !is_jdk(class) {
            // In Groovy a literal is how the code calls a class.
            let level =
                if !self.evaluator.has_clojure && is_dynamic(&self.body.class) { Level::Firm } else { Level::Optional };
            let act = Act::Mention(self.program.id(class));
            self.record(Action { act, pc: self.pc, level, manner: Manner::INDIRECT, through: None });
        }
    }
}

/// Whether a class was compiled from a language that finds methods by name at run time.
pub(crate) fn is_dynamic(class: &Class) -> bool {
    class.all_interfaces().iter().any(|it| matches!(it.name(), b"groovy/lang/GroovyObject" | b"clojure/lang/IFn"))
}
