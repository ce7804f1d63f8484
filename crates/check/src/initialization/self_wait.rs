//! Initializers that wait for another thread to run code of their own class, which that thread cannot do yet.

use tenon_classfile::MemberRef;
use tenon_link::{ClassId, Phase};

use super::Hazards;
use crate::eval::Manner;
use crate::program::Place;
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
        let body = self.program.body(class)?;
        let callee = |index| body.file.pool().member_ref(index);
        let mut later = body.code(method.index)?.instructions().filter(|instruction| instruction.pc > task.pc);
        later.find(|it| it.pool_index().and_then(callee).is_some_and(waits)).map(|it| Place { method, pc: it.pc })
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
fn waits(callee: MemberRef<'_>) -> bool {
    let is_untimed = callee.signature.descriptor.starts_with(b"()");
    is_untimed
        && match callee.signature.name {
            b"join" => {
                callee.class_name == b"java/lang/Thread" || callee.class_name.starts_with(b"java/util/concurrent/")
            }
            b"get" => callee.class_name.starts_with(b"java/util/concurrent/") && callee.class_name.ends_with(b"Future"),
            _ => false,
        }
}
