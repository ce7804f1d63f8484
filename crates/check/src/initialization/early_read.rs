//! Statics that are read while their class is being initialized, before the initializer has set them.

use hashbrown::{HashMap, HashSet};
use tenon_classfile::{Flow, Opcode, Pc, text};
use tenon_link::{ClassId, Field, Phase};

use super::{Hazards, is_certain};

use crate::program::{FieldId, MethodId, Place};
use crate::reach::{NodeId, Subject};
use crate::{Finding, Reason, Severity};

/// The statics that a method reads before its first branch, other than to test them.
type Reads = HashMap<MethodId, Vec<(Pc, FieldId)>>;

impl Hazards<'_> {
    pub(super) fn early_reads(&mut self) -> Vec<Finding> {
        let (mut reads, mut findings) = (Reads::new(), Vec::new());
        for (node, class) in self.initialized().collect::<Vec<_>>() {
            for (field, places) in self.early_reads_of(node, class, &mut reads).unwrap_or_default() {
                findings.push(self.early_read(&self.program.field(field), &places));
            }
        }
        findings
    }

    fn early_reads_of(&self, node: NodeId, class: ClassId, reads: &mut Reads) -> Option<Vec<(FieldId, Vec<Place>)>> {
        let (initializer, start) = self.initializer(class)?;
        let body = self.program.body(class)?;
        // Where each static is first set, of those that only the initializer sets.
        let mut set_at = HashMap::new();
        let code = body.code(initializer.index)?;
        for instruction in code.instructions().matching(|it| it == Opcode::Putstatic).filter(|it| !it.wide) {
            set_at.entry(code.field(&instruction)?).or_insert(instruction.pc);
        }
        let last = set_at.values().copied().max()?;

        let (mut found, mut readers) = (Vec::new(), HashSet::new());
        let edges = self.reach.nodes[start.index()].edges.iter().filter(|edge| edge.pc < last && is_certain(edge));
        let mut followed = Vec::new();
        for edge in edges.filter(|edge| edge.to != node).take(super::MAX_FOLLOWED) {
            if followed.contains(&edge.to) {
                continue;
            }
            followed.push(edge.to);
            let visits = self.certain_from(edge.to, |other| other != node);
            for (at, visit) in visits.iter().enumerate() {
                let Subject::Method(method) = self.reach.nodes[visit.0.index()].subject else { continue };
                for (pc, field) in reads.entry(method).or_insert_with(|| self.reads(method)).iter() {
                    let is_early = field.class == class && set_at.get(field).is_some_and(|&set| edge.pc < set);
                    // The statics that one method reads too early have one cause.
                    if is_early
                        && body.writers(field.index).count() == 1
                        && set_at.remove(field).is_some()
                        && readers.insert(method)
                    {
                        let ends = [Place { method: initializer, pc: edge.pc }, Place { method, pc: *pc }];
                        found.push((*field, [&ends[..1], &self.places(&visits, at), &ends[1..]].concat()));
                    }
                }
            }
        }
        Some(found)
    }

    fn reads(&self, method: MethodId) -> Vec<(Pc, FieldId)> {
        let Some(code) = self.program.code(method) else { return Vec::new() };
        let is_test = |pc: Pc| {
            code.bytes
                .get(usize::from(pc))
                .and_then(|&it| Opcode::from_byte(it))
                .is_some_and(|it| it.flow() == Flow::Branch)
        };
        let straight = code.instructions().take_while(|instruction| instruction.opcode.flow() == Flow::Next);
        let reads = straight.filter(|it| it.opcode == Opcode::Getstatic && !is_test(it.next_pc()));
        reads.filter_map(|it| Some((it.pc, code.field(&it)?))).collect()
    }

    fn early_read(&mut self, field: &Field, places: &[Place]) -> Finding {
        let (class, name) = (&field.class, text(field.name()));
        let is_own = places.iter().any(|place| self.program.is_own_class(place.method.class));
        let grade = (if is_own { Severity::Warning } else { Severity::Note }, Reason::Hazard);
        let message = format!(
            "{class}.{name} is read as {} before it is set",
            if field.is_reference() { "null" } else { "zero" }
        );
        let mut finding = Finding::new(
            &format!("read-before-initialization {field}"),
            grade,
            "read-before-initialization",
            message,
            Phase::Initialize,
        );
        finding.path = places.iter().map(|&place| self.site(place)).collect();
        finding.sites.extend(finding.path.last().cloned());
        finding
            .diagnosis
            .explanation
            .push(format!("if {class} is initialized first, its initializer gets here before it sets {name}"));
        finding.diagnosis.help = match places
            .iter()
            .any(|place| place.method.class != class.id() && self.program.method(place.method).name() == b"<clinit>")
        {
            true => format!("break the cycle: move {name} to a class that needs no other"),
            false => format!("move {name} above what needs it in {class}"),
        };
        finding
    }
}
