//! Finds the methods that can run: rapid type analysis over evaluated methods.
//!
//! The search runs once for each [`Level`], surest first, so everything has the best level at which it can be reached.
//! A method's arguments are the join of what its callers pass, and it is evaluated again when they widen.

mod case;
mod dispatch;
mod graph;
mod guess;

use std::collections::VecDeque;

use foldhash::fast::RandomState;
pub(crate) use graph::{Edge, Node, NodeId, Origin, Subject};
use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use tenon_classfile::{Pc, Signature};
use tenon_link::ClassId;

use crate::cause::{CauseId, Causes};
use crate::eval::{Act, Action, Arguments, Basis, Evaluator, Evidence, Level, Manner, Through, Value, trimmed};
use crate::failure::Failure;
use crate::program::{MethodId, Place, Program};
use crate::table::ByClass;

/// How often a method's arguments may widen before they are given up as unknown.
const MAX_WIDENINGS: u8 = 2;

/// The most targets of a virtual call that is not [wide](Reach::is_wide).
const MAX_NARROW: usize = 8;

/// More than most applications have.
const NODES_PER_CLASS: usize = 10;

/// What can run, and what can fail.
#[derive(Default)]
pub(crate) struct Reach {
    pub(crate) nodes: Vec<Node>,
    /// For each node. It is kept apart from them, so that it stays in the cache.
    pub(crate) is_method: Vec<bool>,
    /// For each node.
    pub(crate) origins: Vec<Origin>,
    index: graph::Index,
    /// By where they occur, and their root cause.
    pub(crate) failures: IndexMap<(NodeId, Pc, CauseId), Failure, RandomState>,
    /// The reflection that could not be followed.
    pub(crate) unfollowed: HashSet<Place>,
    pub(crate) evidence: Evidence,
}

impl Reach {
    /// The instruction at `pc`, if the node is a method.
    pub(crate) fn place(&self, node: NodeId, pc: Pc) -> Option<Place> {
        let Subject::Method(method) = self.nodes[node.index()].subject else { return None };
        Some(Place { method, pc })
    }

    /// Whether a node is a virtual call with so many targets that it says little about which of them it runs.
    pub(crate) fn is_wide(&self, node: NodeId) -> bool {
        let node = &self.nodes[node.index()];
        matches!(node.subject, Subject::Dispatch(..)) && node.edges.len() > MAX_NARROW
    }

    pub(crate) fn id(&self, subject: Subject) -> Option<NodeId> {
        self.index.get(subject)
    }

    pub(crate) fn node(&self, subject: Subject) -> Option<&Node> {
        self.id(subject).map(|id| &self.nodes[id.index()])
    }
}

struct Caller {
    arguments: Arguments,
    widenings: u8,
    is_queued: bool,
}

struct Search<'p> {
    program: &'p Program<'p>,
    evaluator: Evaluator<'p>,
    reach: Reach,
    level: Level,
    queue: VecDeque<NodeId>,
    /// For each node, if it is a method that is called with something known.
    callers: Vec<Option<Box<Caller>>>,
    /// What waits for a later level.
    deferred: Vec<(NodeId, Action)>,
    types: ByClass<dispatch::Type>,
    /// The classes that reflection has been supposed to use.
    guessed: HashSet<ClassId>,
    cases: case::Cases,
    causes: Causes,
}

/// Searches from the entry points, which are the actions of the root.
pub(crate) fn search<'p>(program: &'p Program<'p>, entries: Vec<Action>) -> Reach {
    let mut search = Search {
        program,
        evaluator: Evaluator::new(program),
        reach: Reach::default(),
        level: Level::Firm,
        queue: VecDeque::new(),
        callers: Vec::new(),
        deferred: entries.into_iter().map(|action| (NodeId::ROOT, action)).collect(),
        types: ByClass::default(),
        guessed: HashSet::new(),
        cases: case::Cases::default(),
        causes: Causes::default(),
    };
    // Room that is never touched costs nothing, while growing copies all into fresh pages.
    search.reach.nodes.reserve(NODES_PER_CLASS * program.application.class_count());
    search.node(Origin::default(), Subject::Root);
    for level in [Level::Firm, Level::Optional, Level::Guess] {
        search.level = level;
        for (from, action) in std::mem::take(&mut search.deferred) {
            search.perform(from, action);
        }
        loop {
            while let Some(node) = search.queue.pop_front() {
                search.visit(node);
            }
            if !search.release_cases() {
                break;
            }
        }
    }

    Reach { evidence: search.evaluator.evidence, ..search.reach }
}

impl Search<'_> {
    /// The node of a subject, which is queued if it is new.
    fn node(&mut self, origin: Origin, subject: Subject) -> NodeId {
        let id = self.reach.index.at(subject);
        if *id == NodeId::ROOT {
            *id = NodeId(self.reach.nodes.len() as u32);
            self.reach.nodes.push(Node {
                subject,
                level: self.level,
                edges: Vec::new(),
                has_guard: false,
                has_handlers: false,
            });
            self.reach.is_method.push(matches!(subject, Subject::Method(_)));
            self.reach.origins.push(origin);
            self.callers.push(None);
            self.queue.push_back(*id);
        }
        *id
    }

    fn visit(&mut self, node: NodeId) {
        match self.reach.nodes[node.index()].subject {
            Subject::Method(method) => self.visit_method(node, method),
            Subject::Initialization(class) => self.visit_initialization(node, class),
            Subject::Dispatch(named, method) => self.visit_dispatch(node, named, method),
            Subject::Instance(class) => self.visit_instance(node, class),
            Subject::Root | Subject::Failure(_) => {}
        }
    }

    fn visit_method(&mut self, node: NodeId, method: MethodId) {
        let arguments = self.callers[node.index()].as_mut().map(|caller| {
            caller.is_queued = false;
            caller.arguments.clone()
        });
        let Some(evaluation) = self.evaluator.evaluate(method, &arguments.unwrap_or_default()) else { return };
        let earlier = std::mem::take(&mut self.reach.nodes[node.index()].edges);
        self.reach.nodes[node.index()].has_guard |= evaluation.has_guard;
        self.reach.nodes[node.index()].has_handlers = evaluation.has_handlers;
        self.reach.nodes[node.index()].edges.reserve_exact(evaluation.actions.len());
        match evaluation.tests_constants {
            true => self.perform_cases(node, method, evaluation.actions),
            false => evaluation.actions.into_iter().for_each(|action| self.perform(node, action)),
        }
        // An edge that an earlier evaluation found keeps its level, but is no surer than it is now.
        let edges = &mut self.reach.nodes[node.index()].edges;
        if !earlier.is_empty() {
            let now: HashMap<_, _> = edges.iter().enumerate().map(|(at, edge)| ((edge.pc, edge.to), at)).collect();
            for edge in earlier {
                match now.get(&(edge.pc, edge.to)) {
                    Some(&at) => edges[at].level = edge.level,
                    None => edges.push(edge),
                }
            }
        }
    }

    /// JVMS 5.5, step 7.
    fn visit_initialization(&mut self, node: NodeId, class: ClassId) {
        let class = self.program.class(class);
        for parent in class.initialized_first() {
            self.lead(node, Act::Initialize(self.program.id(parent)), Manner::empty());
        }
        if let Some(initializer) = class.declared_method(Signature::CLASS_INITIALIZER) {
            self.lead(node, Act::Call(self.program.method_id(&initializer), Arguments::new()), Manner::empty());
        }
    }

    /// Performs an act for a node that is no method.
    fn lead(&mut self, from: NodeId, act: Act, manner: Manner) {
        self.perform(from, Action { act, pc: 0, level: Level::Firm, manner, through: None });
    }

    fn perform(&mut self, from: NodeId, mut action: Action) {
        action.level = action.level.max(match action.act {
            // An object made under a probe outlives the guard.
            Act::Instantiate(_) | Act::Lambda(_) | Act::Supply(..) if action.manner.contains(Manner::PROBED) => {
                Level::Guess
            }
            _ => Level::Firm,
        });
        if action.level > self.level {
            return self.deferred.push((from, action));
        }
        let Action { act, pc, manner, through, .. } = action;

        let origin = Origin { from, pc, maker: None };
        let is_foreign = |class| self.program.known(class).is_jdk;
        let to = match act {
            Act::Call(method, _) if is_foreign(method.class) => return,
            Act::Initialize(class) | Act::Instantiate(class) if is_foreign(class) => return,
            Act::Call(method, arguments) => self.call(origin, method, arguments),
            Act::Dispatch(named, method) => self.node(origin, Subject::Dispatch(named, method)),
            Act::Initialize(class) => self.node(origin, Subject::Initialization(class)),
            Act::Instantiate(class) => self.node(origin, Subject::Instance(class)),
            Act::Lambda(lambda) => return self.create_lambda(from, pc, manner, &lambda),
            Act::Fail(failure) => {
                let (number, _) = self.reach.failures.insert_full((from, pc, self.causes.id(&failure)), failure);
                self.node(origin, Subject::Failure(number as u32))
            }
            Act::Mention(class) => return self.guess(from, pc, class),
            Act::Supply(class, constant) => return self.cases.supply(class, constant),
            Act::SupplyAny => return self.supply_any(from),
            Act::Unfollowed => {
                if let (Subject::Method(method), true) =
                    (self.reach.nodes[from.index()].subject, self.level < Level::Guess)
                {
                    self.reach.unfollowed.insert(Place { method, pc });
                }
                return;
            }
        };
        self.reach.nodes[from.index()].edges.push(Edge { to, pc, level: self.level, manner, through });
    }

    /// Reaches a method with some arguments.
    fn call(&mut self, origin: Origin, method: MethodId, arguments: Arguments) -> NodeId {
        let count = self.reach.nodes.len();
        let node = self.node(origin, Subject::Method(method));
        let known = &mut self.callers[node.index()];
        if node.index() == count && !arguments.is_empty() {
            *known = Some(Box::new(Caller { arguments, widenings: 0, is_queued: true }));
        } else if let Some(caller) = known {
            let mut joined = arguments;
            joined.truncate(caller.arguments.len());
            joined.iter_mut().zip(&caller.arguments).for_each(|(new, &old)| *new = join_argument(old, *new));
            joined.truncate(trimmed(&joined).len());
            if joined != caller.arguments {
                caller.widenings += u8::from(!caller.is_queued);
                caller.arguments = if caller.widenings < MAX_WIDENINGS { joined } else { Arguments::new() };
                if !std::mem::replace(&mut caller.is_queued, true) {
                    self.queue.push_back(node);
                }
                if caller.arguments.is_empty() {
                    *known = None;
                }
            }
        }
        node
    }

    fn perform_all(&mut self, from: NodeId, pc: Pc, manner: Manner, acts: &[Act], through: Option<&Through>) {
        for act in acts {
            self.perform(from, Action { act: act.clone(), pc, level: Level::Firm, manner, through: through.cloned() });
        }
    }
}

/// An argument stays a probe's answer only while every caller passes one.
fn join_argument(a: Value, b: Value) -> Value {
    match (a.shape == b.shape, a.basis, b.basis) {
        (true, ..) => a.join(b),
        (false, Basis::Probe, Basis::Probe) => Value::PROBED,
        _ => Value::UNKNOWN,
    }
}
