//! Cycles of initialization that two threads can enter at different classes, and then wait in for ever.

use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use pathfinding::directed::bfs::{bfs_loop, bfs_reach};
use pathfinding::directed::strongly_connected_components::strongly_connected_components;
use tenon_link::{Class, Phase};

use super::{Hazards, is_certain};
use crate::catalog::outermost;
use crate::eval::{Level, Manner};
use crate::program::Place;
use crate::reach::{NodeId, Subject};
use crate::{Finding, Reason, Severity};

/// For each initialization, those that it waits for, with the instructions that lead there.
type Waits = IndexMap<NodeId, Vec<(NodeId, Vec<Place>)>, RandomState>;

/// An instruction outside a cycle that can be the first use of one of its classes.
#[derive(Clone, Copy)]
struct Trigger {
    class: NodeId,
    place: Place,
    is_in_task: bool,
}

impl<'a> Hazards<'a> {
    pub(super) fn deadlocks(&mut self) -> Vec<Finding> {
        let waits: Waits = self.initialized().map(|(node, _)| (node, self.waits_of(node))).collect();
        let next = |node: &NodeId| waits.get(node).into_iter().flatten().map(|wait| wait.0).collect::<Vec<_>>();
        let mut components = strongly_connected_components(&waits.keys().copied().collect::<Vec<_>>(), next);
        components.retain(|members| members.len() > 1);
        if components.is_empty() {
            return Vec::new();
        }
        components.iter_mut().for_each(|members| members.sort_unstable());
        components.sort_unstable();

        let early = self.initialized_before_any_thread();
        let triggers = self.triggers(&components.iter().flatten().copied().collect());
        let mut findings = Vec::new();
        for members in components.iter().filter(|members| !members.iter().any(|member| early.contains(member))) {
            if !members.iter().filter_map(|member| triggers.get(member)).flatten().any(|trigger| trigger.is_in_task) {
                continue;
            }
            let within = |node: &NodeId| {
                next(node).into_iter().filter(|it| members.binary_search(it).is_ok()).collect::<Vec<_>>()
            };
            let cycles = members.iter().take(super::MAX_FOLLOWED).filter_map(|member| bfs_loop(member, within));
            let found = cycles
                .filter(|cycle| cycle.len() <= super::MAX_FOLLOWED)
                .filter_map(|cycle| Some((self.entrances(&cycle[1..], &triggers)?, cycle)))
                .min_by_key(|it| it.1.len());
            findings.extend(found.map(|(entrances, cycle)| self.deadlock(&cycle, entrances, &waits)));
        }
        findings
    }

    fn class_at(&self, node: NodeId) -> &'a Arc<Class> {
        match self.reach.nodes[node.index()].subject {
            Subject::Initialization(class) => self.program.class(class),
            subject => unreachable!("a cycle holds only initializations, not {subject:?}"),
        }
    }

    fn waits_of(&self, node: NodeId) -> Vec<(NodeId, Vec<Place>)> {
        let visits = self.certain_from(node, |_| false);
        let is_wait =
            |&at: &usize| matches!(self.reach.nodes[visits[at].0.index()].subject, Subject::Initialization(_));
        (1..visits.len()).filter(is_wait).map(|at| (visits[at].0, self.places(&visits, at))).collect()
    }

    /// What the main method is sure to have initialized before anything can have started a thread.
    fn initialized_before_any_thread(&self) -> HashSet<NodeId> {
        let nodes = &self.reach.nodes;
        let (mut early, mut harmless) = (HashSet::new(), HashSet::<NodeId>::new());
        let mut pending: Vec<_> =
            nodes[NodeId::ROOT.index()].edges.iter().rev().filter(|edge| is_certain(edge)).collect();
        let mut opened = HashSet::<NodeId>::new();
        while let Some(edge) = pending.pop() {
            let unseen = |node: &NodeId| {
                nodes[node.index()].edges.iter().map(|edge| edge.to).filter(|to| !harmless.contains(to))
            };
            let starts_task =
                |node: &NodeId| nodes[node.index()].edges.iter().any(|it| it.manner.contains(Manner::DETACHED));
            let mut below = Vec::new();
            if edge.manner.contains(Manner::DETACHED)
                || bfs_reach(edge.to, unseen).inspect(|&it| below.push(it)).any(|it| starts_task(&it))
            {
                if !is_certain(edge)
                    || !opened.insert(edge.to)
                    || !matches!(nodes[edge.to.index()].subject, Subject::Method(_))
                {
                    break;
                }
                // A thread may start within this call, so only its own first steps come before.
                pending = nodes[edge.to.index()].edges.iter().rev().collect();
                continue;
            }
            harmless.extend(below);
            if is_certain(edge) {
                early.extend(self.certain_from(edge.to, |_| true).into_iter().map(|visit| visit.0));
            }
        }
        early
    }

    fn triggers(&self, members: &HashSet<NodeId>) -> HashMap<NodeId, Vec<Trigger>> {
        let nodes = &self.reach.nodes;
        let is_firm = |edge: &&crate::reach::Edge| edge.level == Level::Firm;
        let tasks = nodes
            .iter()
            .flat_map(|node| &node.edges)
            .filter(is_firm)
            .filter(|edge| edge.manner.contains(Manner::DETACHED));
        let mut pending: Vec<_> = tasks.map(|edge| edge.to).collect();
        let mut in_task = vec![false; nodes.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut in_task[node.index()], true) {
                pending.extend(nodes[node.index()].edges.iter().filter(is_firm).map(|edge| edge.to));
            }
        }
        let mut triggers: HashMap<NodeId, Vec<Trigger>> = HashMap::new();
        for (node, id) in nodes.iter().zip(0..) {
            // Within one method, the first use of any of these classes decides the order.
            for edge in node.edges.iter().filter(is_firm).filter(|edge| members.contains(&edge.to)) {
                let Some(place) = self.reach.place(NodeId(id), edge.pc) else { continue };
                let is_in_task = in_task[id as usize] || edge.manner.contains(Manner::DETACHED);
                triggers.entry(edge.to).or_default().push(Trigger { class: edge.to, place, is_in_task });
            }
        }
        triggers
    }

    /// Two first uses, of different classes of a cycle, that can run on different threads.
    fn entrances(&self, cycle: &[NodeId], triggers: &HashMap<NodeId, Vec<Trigger>>) -> Option<[Trigger; 2]> {
        let classes: Vec<_> = cycle.iter().map(|&node| self.class_at(node)).collect();
        let is_first = |trigger: &&Trigger| {
            let user = self.program.class(trigger.place.method.class);
            let node = self.reach.node(Subject::Method(trigger.place.method));
            let is_preceded = node.is_some_and(|node| {
                node.edges.iter().any(|it| it.pc < trigger.place.pc && is_certain(it) && cycle.contains(&it.to))
            });
            !is_preceded
                && !classes.iter().any(|class| {
                    user.is_subclass_of(class)
                        || outermost(user.name()) == outermost(class.name()) && !self.program.is_own_class(user.id())
                })
        };
        let mut first: Vec<Trigger> =
            cycle.iter().filter_map(|node| triggers.get(node)).flatten().filter(is_first).copied().collect();
        first.sort_by_key(|trigger| !self.program.is_own_class(trigger.place.method.class));
        let in_task = first.iter().filter(|trigger| trigger.is_in_task);
        in_task.filter_map(|one| Some([*one, *first.iter().find(|other| other.class != one.class)?])).next()
    }

    fn deadlock(&mut self, cycle: &[NodeId], entrances: [Trigger; 2], waits: &Waits) -> Finding {
        let classes: Vec<_> = cycle.iter().map(|&node| self.class_at(node)).collect();
        let names: Vec<_> = classes.iter().map(|class| class.binary_name()).collect();
        let mut sorted = names[1..].to_vec();
        sorted.sort();
        // A library's users can do nothing about a cycle that only the library itself enters.
        let home = self.program.application.source_of(classes[0]).map(Arc::as_ptr);
        let is_outside = |trigger: &Trigger| {
            let user = trigger.place.method.class;
            self.program.is_own_class(user)
                || self.program.application.source_of(self.program.class(user)).map(Arc::as_ptr) != home
        };
        let severity = if entrances.iter().all(is_outside) { Severity::Warning } else { Severity::Note };
        let cause = format!("initialization-deadlock {}", sorted.join(" "));
        let mut finding = Finding::new(
            &cause,
            (severity, Reason::Hazard),
            "initialization-deadlock",
            names.join(" -> "),
            Phase::Initialize,
        );
        for (pair, names) in cycle.windows(2).zip(names.windows(2)) {
            let places =
                waits[&pair[0]].iter().find(|wait| wait.0 == pair[1]).map(|wait| &wait.1[..]).unwrap_or_default();
            let steps: Vec<_> = places.iter().map(|&place| self.site(place)).collect();
            finding.diagnosis.explanation.push(match steps.last() {
                Some(step) => format!("initializing {} needs {}, in {step}", names[0], names[1]),
                None => format!("initializing {} needs its supertype {}", names[0], names[1]),
            });
            finding.sites.extend(steps.last().cloned());
        }
        let [one, other] =
            entrances.map(|trigger| format!("{} in {}", self.class_at(trigger.class), self.site(trigger.place)));
        finding
            .diagnosis
            .explanation
            .push(format!("one thread can start with {one} while another starts with {other}"));
        finding.diagnosis.help =
            format!("break the cycle with a holder class, or use {} before any thread starts", names[0]);
        finding
    }
}
