//! Hazards of class initialization (JVMS 5.5): deadlocks, and statics that are read before they are set.
//!
//! Both follow only the calls that an initializer makes on every run, so that what is reported can really happen.

mod deadlock;
mod early_read;
mod self_wait;

use std::collections::VecDeque;

use hashbrown::HashSet;

use tenon_link::ClassId;

use crate::eval::{Level, Manner};
use crate::program::{MethodId, Place, Program};
use crate::reach::{Edge, NodeId, Reach, Subject};
use crate::site::Sites;
use crate::{Finding, Site};

/// How many methods are followed from one initializer.
const MAX_FOLLOWED: usize = 256;

struct Hazards<'a> {
    program: &'a Program<'a>,
    reach: &'a Reach,
    sites: Sites<'a>,
}

pub(crate) fn findings(program: &Program<'_>, reach: &Reach) -> Vec<Finding> {
    let mut hazards = Hazards { program, reach, sites: Sites::new(program.application) };
    let mut findings = hazards.deadlocks();
    findings.extend(hazards.self_waits());
    findings.extend(hazards.early_reads());
    findings
}

/// Whether an edge is taken, on the same thread, whenever its method runs.
fn is_certain(edge: &Edge) -> bool {
    edge.is_always_taken() && !edge.manner.contains(Manner::DETACHED)
}

/// A node that certainly runs, with the position in the same list of the one that led to it, and the instruction there.
type Visit = (NodeId, Option<(usize, u16)>);

impl Hazards<'_> {
    /// The classes that are surely initialized, each with the node of its initialization.
    fn initialized(&self) -> impl Iterator<Item = (NodeId, ClassId)> {
        self.reach.nodes.iter().zip(0..).filter_map(|(node, id)| match node.subject {
            Subject::Initialization(class) if node.level == Level::Firm => Some((NodeId(id), class)),
            _ => None,
        })
    }

    fn initializer(&self, class: ClassId) -> Option<(MethodId, NodeId)> {
        let method = MethodId { class, index: self.program.known(class).initializer? };
        Some((method, self.reach.id(Subject::Method(method))?))
    }

    /// What certainly runs from `start` on, nearest first. `enters` says which initializations are looked into.
    fn certain_from(&self, start: NodeId, enters: impl Fn(NodeId) -> bool) -> Vec<Visit> {
        let (mut visits, mut seen) = (vec![(start, None)], HashSet::<NodeId>::from([start]));
        let mut queue = VecDeque::from([0]);
        while let Some(at) = queue.pop_front().filter(|_| visits.len() < MAX_FOLLOWED) {
            for edge in self.reach.nodes[visits[at].0.index()].edges.iter().filter(|edge| is_certain(edge)) {
                let goes_on = match self.reach.nodes[edge.to.index()].subject {
                    Subject::Method(_) => true,
                    Subject::Initialization(_) => enters(edge.to),
                    _ => continue,
                };
                if seen.insert(edge.to) {
                    queue.extend(goes_on.then_some(visits.len()));
                    visits.push((edge.to, Some((at, edge.pc))));
                }
            }
        }
        visits
    }

    /// The instructions that lead to a visit, outermost first.
    fn places(&self, visits: &[Visit], at: usize) -> Vec<Place> {
        let way = std::iter::successors(visits[at].1, |&(from, _)| visits[from].1);
        let mut places: Vec<_> = way.filter_map(|(from, pc)| self.reach.place(visits[from].0, pc)).collect();
        places.reverse();
        places
    }

    fn site(&mut self, place: Place) -> Site {
        self.sites.at(self.program.class(place.method.class), place.method.index, place.pc)
    }
}
