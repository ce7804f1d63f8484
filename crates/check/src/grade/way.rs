//! What the way to a failure tells of how likely control is to take it.

use super::Grader;
use crate::eval::Manner;
use crate::exposure::{Exposure, Step};
use crate::failure::Failure;

use crate::program::Place;
use crate::reach::{NodeId, Subject};

#[derive(Clone, Copy)]
pub(crate) struct Way {
    /// That of its last step.
    pub(super) manner: Manner,
    /// The library has tried what fails, and so will not come this way.
    pub(super) is_survived: bool,
    /// It leads through an object that says of itself that it cannot be used.
    pub(super) is_unavailable: bool,
    /// The application's own code makes a call that fails every time, or a subclass overrules the probe that guards it.
    pub(super) is_asked_for: bool,
}

impl Grader<'_> {
    /// What the way to a failure tells of it. `places` are its instructions, from the last.
    pub(crate) fn way(
        &self,
        exposure: &Exposure,
        hit: &Step,
        failure: &Failure,
        manner: Manner,
        places: &[Place],
    ) -> Way {
        let (program, reach, survivals) = (self.program, self.reach, &self.survivals);
        let subject = |step: &Step| reach.nodes[step.node.index()].subject;
        let near: Vec<_> = exposure.way_back(hit).take(5).collect();
        let selected =
            || near.windows(2).filter(|it| matches!(subject(&it[1]), Subject::Dispatch(..))).map(|it| &it[0]);
        let is_survived = failure.missing_class().zip(places.first()).is_some_and(|(missing, site)| {
            survivals.is_survived_by(missing, site.method.class)
                || selected().any(|step| survivals.is_given_up(step.node))
        });
        let is_overruled = places
            .first()
            .is_some_and(|site| reach.evidence.overruled.get(&site.method).is_some_and(|it| it.contains(&site.pc)));
        let is_unavailable = !is_overruled
            && selected().any(
                |step| matches!(subject(step), Subject::Method(it) if reach.evidence.unavailable.contains(&it.class)),
            );
        // Back from the failure, the edges that are always taken end at a call in the application's own code.
        let is_own = |from: NodeId| reach.place(from, 0).is_some_and(|it| program.is_own_class(it.method.class));
        let edges = exposure.way_back(hit).filter_map(|step| exposure.edge(reach, &step));
        let first =
            edges.enumerate().find(|&(_, (from, edge))| is_own(from) || !reach.nodes[from.index()].always_takes(edge));
        let is_asked_for = is_overruled || first.is_some_and(|(distance, (from, _))| distance > 0 && is_own(from));

        Way { manner, is_survived, is_unavailable, is_asked_for }
    }
}
