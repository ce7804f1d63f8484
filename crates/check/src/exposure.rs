//! Finds the ways to each failure that no handler or probe guards, and the shortest of them.

use std::collections::VecDeque;
use std::sync::Arc;

use rayon::prelude::*;
use tenon_link::Class;

use crate::eval::{Level, Manner};
use crate::failure::Failure;
use crate::handler::Catch;
use crate::program::{Place, Program, is_jdk};
use crate::reach::{Edge, NodeId, Reach, Subject};

/// How many calls below it a catch-all, or a probe that could not be worked out, still counts as a guard.
pub(crate) const NEAR: u8 = 3;

/// What stands between an entry point and a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shield {
    None,
    /// A probe that could not be worked out, this many calls from the end of its reach.
    Probe(u8),
    /// A catch-all, likewise.
    CatchAll(u8),
    /// A handler for this kind of error, which would not take it wrapped in a `RuntimeException`.
    Narrow,
    /// A handler for this kind of error, and for those too.
    Handler,
}

impl Shield {
    /// The shield one call further down.
    fn deeper(self) -> Self {
        match self {
            Self::Probe(0) | Self::CatchAll(0) => Self::None,
            Self::Probe(left) => Self::Probe(left - 1),
            Self::CatchAll(left) => Self::CatchAll(left - 1),
            other => other,
        }
    }
}

/// One step of a way from the root.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) node: NodeId,
    /// The step before, and the position among its node's edges of the one taken.
    pub(crate) previous: Option<(u32, u32)>,
    pub(crate) level: Level,
    pub(crate) shield: Shield,
    /// Whether the way is taken on every run.
    pub(crate) is_certain: bool,
}

/// The ways to the failures of one class of error.
pub(crate) struct Exposure {
    pub(crate) steps: Vec<Step>,
    /// The steps that end in a failure: surest first, then shortest first.
    pub(crate) hits: Vec<u32>,
}

struct Walk<'a> {
    program: &'a Program<'a>,
    reach: &'a Reach,
    /// What is thrown. With none, nothing shields.
    error: Option<&'a Arc<Class>>,
    /// Whether it is `ClassNotFoundException`: a class is looked up by name.
    is_by_name: bool,
    wrappers: Vec<Arc<Class>>,
    exposure: Exposure,
    /// The weakest shield with which each node has been reached.
    weakest: Vec<Option<Shield>>,

    /// The failures of this class that have not been reached unguarded, at their surest.
    awaited: usize,
}

/// The ways to the failures that the search has met, by the name of each class of error.
pub(crate) fn expose_all(program: &Program<'_>, reach: &Reach) -> Vec<(&'static str, Exposure)> {
    let mut errors: Vec<_> = reach.failures.values().map(Failure::java_class).collect();
    errors.sort_unstable();
    errors.dedup();
    let exposure = |name| Some((name, expose(program, reach, Some(&program.jdk_class(name)?))));
    errors.into_par_iter().filter_map(exposure).collect()
}

/// Walks the graph for errors of one class: first along the ways that are certain, then along all.
/// With no error, it finds the shortest way to everything.
pub(crate) fn expose(program: &Program<'_>, reach: &Reach, error: Option<&Arc<Class>>) -> Exposure {
    let wrappers = ["java.lang.reflect.InvocationTargetException", "java.util.ServiceConfigurationError"];
    let mut walk = Walk {
        program,
        reach,
        error,
        is_by_name: error.is_some_and(|error| error.name() == b"java/lang/ClassNotFoundException"),
        wrappers: wrappers.into_iter().filter_map(|name| program.jdk_class(name)).collect(),
        exposure: Exposure { steps: Vec::new(), hits: Vec::new() },
        weakest: Vec::new(),

        awaited: 0,
    };
    if error.is_some() {
        walk.breadth_first(true);
    }
    // A class that is looked up by name is only a finding where that is certain to fail.
    if !walk.is_by_name {
        walk.breadth_first(false);
    }
    walk.exposure
}

impl Walk<'_> {
    fn breadth_first(&mut self, is_certain: bool) {
        self.weakest = vec![None; self.reach.nodes.len()];
        let name = self.error.map(|error| error.binary_name()).unwrap_or_default();
        self.awaited = self.reach.failures.values().filter(|failure| failure.java_class() == name).count();
        let mut queues: [VecDeque<Step>; 3] = Default::default();
        queues[0].push_back(Step {
            node: NodeId::ROOT,
            previous: None,
            level: Level::Firm,
            shield: Shield::None,
            is_certain,
        });
        while let Some(step) = queues.iter_mut().find_map(VecDeque::pop_front) {
            let (node, number) = (&self.reach.nodes[step.node.index()], self.exposure.steps.len() as u32);
            if let Subject::Failure(failure) = node.subject {
                self.exposure.steps.push(step);
                self.exposure.hits.push(number);
                let is_awaited = self.reach.failures[failure as usize].java_class().as_bytes() == name.as_bytes();
                if step.shield == Shield::None
                    && self.weakest[step.node.index()].replace(Shield::None).is_none()
                    && is_awaited
                {
                    self.awaited -= 1;
                    if self.awaited == 0 {
                        return;
                    }
                }
                continue;
            }
            if !self.improves(&step) {
                continue;
            }
            self.weakest[step.node.index()] = Some(step.shield);
            self.exposure.steps.push(step);

            for (edge, position) in node.edges.iter().zip(0..) {
                if is_certain && !node.always_takes(edge) || self.weakest[edge.to.index()] == Some(Shield::None) {
                    continue;
                }
                let level = if edge.manner.contains(Manner::PROBED) { Level::Optional } else { Level::Firm };
                let next = Step {
                    node: edge.to,
                    previous: Some((number, position)),
                    level: level.max(step.level).max(edge.level),
                    shield: self.shield(&step, edge),
                    is_certain,
                };
                if self.improves(&next) {
                    // Only calls add to a path's length.
                    match self.reach.is_method[edge.to.index()] {
                        true => queues[next.level as usize].push_back(next),
                        false => queues[next.level as usize].push_front(next),
                    }
                }
            }
        }
    }

    fn improves(&self, step: &Step) -> bool {
        self.weakest[step.node.index()].is_none_or(|weakest| step.shield < weakest)
    }

    /// The shield at the far end of an edge.
    fn shield(&self, step: &Step, edge: &Edge) -> Shield {
        let Some(error) = self.error.filter(|_| !edge.manner.contains(Manner::DETACHED)) else { return Shield::None };
        let mut shield = step.shield;
        if edge.manner.contains(Manner::PROBED) {
            shield = shield.max(Shield::Probe(NEAR));
        }
        if let Subject::Method(method) = self.reach.nodes[step.node.index()].subject {
            let inner = edge.through.iter().flat_map(|places| places.iter().copied());
            for place in (self.reach.nodes[step.node.index()].has_handlers && !edge.manner.contains(Manner::LAZY))
                .then_some(Place { method, pc: edge.pc })
                .into_iter()
                .chain(inner)
            {
                if shield == Shield::Narrow && self.program.wrapper_at(place, error).is_some() {
                    shield = Shield::None;
                }
                shield = shield.max(self.handlers(place, edge.manner, error));
            }
        }
        if shield == Shield::None {
            return shield;
        }
        match (shield, self.reach.nodes[edge.to.index()].subject) {
            // A framework that catches all from code that it cannot know is not guarding that code.
            (Shield::CatchAll(_), Subject::Method(callee)) if edge.manner.contains(Manner::INDIRECT) => {
                let source = |class| self.program.application.source_of(self.program.class(class)).map(Arc::as_ptr);
                let catcher = edge.through.as_ref().and_then(|places| places.last()).map(|place| place.method);
                match catcher.or_else(|| self.exposure.last_method(self.reach, step)) {
                    Some(caller) if source(caller.class) == source(callee.class) => shield.deeper(),
                    _ => Shield::None,
                }
            }
            (_, Subject::Method(_)) => shield.deeper(),
            _ => shield,
        }
    }

    fn handlers(&self, place: Place, manner: Manner, error: &Class) -> Shield {
        let wrappers = self.wrappers.iter().filter(|_| manner.contains(Manner::WRAPPED));
        let is_linkage = error.name().ends_with(b"Error");
        // Whatever a handler wraps this in, a caller that recovers from something may take that.
        if self.is_by_name && self.program.recovers_from_any(place) {
            return Shield::Handler;
        }
        // A library's own exception is expected where it is named, or close by.
        if !is_jdk(error)
            && !self.program.is_named_at(place, error)
            && self.program.catch_at(place, error) != Catch::None
        {
            return Shield::CatchAll(NEAR);
        }
        match self.program.catch_at(place, error) {
            Catch::Specific if self.program.takes_unchecked(place) => Shield::Handler,
            Catch::Specific => Shield::Narrow,
            Catch::All if !is_linkage => Shield::Handler,
            Catch::All => Shield::CatchAll(NEAR),
            Catch::None => match wrappers.map(|wrapper| self.program.catch_at(place, wrapper)).max() {
                Some(Catch::All | Catch::Specific) => Shield::CatchAll(NEAR),
                _ => Shield::None,
            },
        }
    }
}

impl Exposure {
    /// Whether a handler stands on every way to a node.
    pub(crate) fn is_always_caught(&self, node: NodeId) -> bool {
        self.steps.iter().filter(|step| step.node == node).all(|step| step.shield >= Shield::CatchAll(0))
    }

    /// The steps of a way, from its end back to the root.
    pub(crate) fn way_back(&self, end: &Step) -> impl Iterator<Item = Step> {
        std::iter::successors(Some(*end), |step| step.previous.map(|(number, _)| self.steps[number as usize]))
    }

    /// The edge by which a step was reached, and the node that it leaves.
    pub(crate) fn edge<'r>(&self, reach: &'r Reach, step: &Step) -> Option<(NodeId, &'r Edge)> {
        let (number, position) = step.previous?;
        let from = self.steps[number as usize].node;
        Some((from, &reach.nodes[from.index()].edges[position as usize]))
    }

    fn last_method(&self, reach: &Reach, end: &Step) -> Option<crate::program::MethodId> {
        self.way_back(end).find_map(|step| match reach.nodes[step.node.index()].subject {
            Subject::Method(method) => Some(method),
            _ => None,
        })
    }

    /// The instructions along a way, from the last back to the entry point's.
    pub(crate) fn places_back<'a>(&'a self, reach: &'a Reach, end: &Step) -> impl Iterator<Item = Place> + use<'a> {
        let way: Vec<_> = self.way_back(end).collect();
        way.into_iter()
            .filter_map(|step| self.edge(reach, &step))
            .flat_map(|(from, edge)| edge.frames_back().chain(reach.place(from, edge.pc)))
    }
}
