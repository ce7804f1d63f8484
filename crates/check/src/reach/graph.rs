//! The call graph: what leads to what.

use hashbrown::HashMap;
use tenon_classfile::Pc;
use tenon_link::ClassId;

use crate::eval::{Level, Manner, Through};
use crate::program::{MethodId, Place};
use crate::table::{ByClass, ByMember};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(pub(crate) u32);

impl NodeId {
    /// What leads to the entry points.
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Root,
    Method(MethodId),
    /// Initializing a class: it leads to `<clinit>`, and to initializing the supertypes.
    Initialization(ClassId),
    /// A virtual call through a class: it leads to the method that each instance selects.
    Dispatch(ClassId, MethodId),
    /// An instance of a class: it leads to the methods that the JDK may call on it.
    Instance(ClassId),
    /// One occurrence of a failure, by its position among the graph's failures.
    Failure(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub(crate) to: NodeId,
    /// The instruction, if the edge leaves a method.
    pub(crate) pc: Pc,
    pub(crate) level: Level,
    pub(crate) manner: Manner,
    /// The frames between that instruction and what it leads to.
    pub(crate) through: Option<Through>,
}

impl Edge {
    /// The frames of [`Self::through`], from the innermost.
    pub(crate) fn frames_back(&self) -> impl Iterator<Item = Place> {
        self.through.iter().flat_map(|places| places.iter().rev().copied())
    }

    /// Whether it is taken whenever the node that it leaves runs.
    pub(crate) fn is_always_taken(&self) -> bool {
        self.level == Level::Firm && !self.manner.intersects(Manner::CONDITIONAL | Manner::PROBED)
    }
}

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) subject: Subject,
    /// The level at which it was first reached.
    pub(crate) level: Level,
    pub(crate) edges: Vec<Edge>,
    /// Whether it is a method in which a probe keeps some code from running.
    pub(crate) has_guard: bool,
    /// Whether it is a method with a `catch`.
    pub(crate) has_handlers: bool,
}

impl Node {
    /// Whether one of its edges is taken whenever it runs: a virtual call takes only one of several.
    pub(crate) fn always_takes(&self, edge: &Edge) -> bool {
        edge.is_always_taken() && (self.edges.len() == 1 || !matches!(self.subject, Subject::Dispatch(..)))
    }
}

/// How the search first came to a node. Both nodes here are older than it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub(crate) from: NodeId,
    pub(crate) pc: Pc,
    /// If that is a virtual call, what gave it the receiver: an instance, or the instruction that makes a lambda.
    pub(crate) maker: Option<(NodeId, Pc)>,
}

/// Finds the node of a subject. [`NodeId::ROOT`] stands for none.
#[derive(Default)]
pub(super) struct Index {
    methods: ByMember<NodeId>,
    initializations: ByClass<NodeId>,
    instances: ByClass<NodeId>,
    /// The virtual calls through the class that declares their method.
    dispatches: ByMember<NodeId>,
    others: HashMap<Subject, NodeId>,
}

impl Index {
    pub(super) fn get(&self, subject: Subject) -> Option<NodeId> {
        let node = match subject {
            Subject::Method(method) => self.methods.get(method.class, method.index),
            Subject::Initialization(class) => self.initializations.get(class),
            Subject::Instance(class) => self.instances.get(class),
            Subject::Dispatch(named, method) if named == method.class => self.dispatches.get(named, method.index),
            _ => self.others.get(&subject),
        };
        node.copied().filter(|&node| node != NodeId::ROOT)
    }

    #[inline]
    pub(super) fn at(&mut self, subject: Subject) -> &mut NodeId {
        match subject {
            Subject::Method(method) => self.methods.at(method.class, method.index),
            Subject::Initialization(class) => self.initializations.at(class),
            Subject::Instance(class) => self.instances.at(class),
            Subject::Dispatch(named, method) if named == method.class => self.dispatches.at(named, method.index),
            _ => self.others.entry(subject).or_default(),
        }
    }
}

const _: () = assert!(size_of::<Edge>() == 16);
