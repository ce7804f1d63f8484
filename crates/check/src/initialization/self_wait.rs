//! Initializers that wait for another thread to run code of their own class, which that thread cannot do yet.

use tenon_classfile::Signature;
use tenon_link::{ClassId, Phase};

use super::Hazards;
use crate::eval::Manner;
use crate::program::{MethodId, Place};
use crate::reach::Subject;
use crate::{Finding, Reason, Severity};

impl Hazards<'_> {
    pub(super) fn self_waits(&mut self) -> Vec<Finding> {
        let waits: Vec<_> = self.initialized().filter_map(|(_, class)| self.self_wait(class)).collect();
        waits.into_iter().map(|place| self.self_wait_finding(place)).collect()
    }

    /// Where a class's initializer waits, after it has handed one of the class's static methods to another thread.
    fn self_wait(&self, class: ClassId) -> Option<Place> {
        let (method, node) = self.initializer(class)?;
        let is_own_static = |subject| matches!(subject, Subject::Method(it) if it.class == class && self.program.method(it).is_static());
        let mut tasks =
            self.reach.nodes[node.index()].edges.iter().filter(|edge| edge.manner.contains(Manner::DETACHED));
        let task = tasks.find(|edge| is_own_static(self.reach.nodes[edge.to.index()].subject))?;
        let is_wait = |callee: MethodId| waits(self.program.class(callee.class).name(), self.program.signature(callee));
        let (pc, _) = self.program.code(method)?.calls().find(|&(pc, callee)| pc > task.pc && is_wait(callee))?;
        Some(Place { method, pc })
    }

    fn self_wait_finding(&mut self, place: Place) -> Finding {
        let class = self.program.class(place.method.class);
        let (cause, grade) = (format!("initialization-deadlock {class}"), (Severity::Warning, Reason::Hazard));
        let mut finding =
            Finding::new(&cause, grade, "initialization-deadlock", format!("{class} -> {class}"), Phase::Initialize);
        finding.sites.push(self.site(place));
        finding.diagnosis.explanation.push(format!(
            "the initializer waits for a thread that runs code of {class}, and that thread waits for the initializer"
        ));
        finding.diagnosis.help =
            "move the task's code to another class, or do the work on the initializing thread".into();
        finding
    }
}

/// Whether a call waits, without a time limit, for another thread.
fn waits(class: &[u8], signature: Signature<'_>) -> bool {
    let is_untimed = signature.descriptor.starts_with(b"()");
    is_untimed
        && match signature.name {
            b"join" => class == b"java/lang/Thread" || class.starts_with(b"java/util/concurrent/"),
            b"get" => class.starts_with(b"java/util/concurrent/") && class.ends_with(b"Future"),
            _ => false,
        }
}
