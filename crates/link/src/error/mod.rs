//! Errors of linking, as data. `wording` turns them into HotSpot's messages.

mod fault;
mod wording;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use fault::{ClassDenial, ConstraintUse, Fault, NestFault, Phase, SealFault};
use tenon_classfile::{Pc, dotted, text};

use crate::{Class, Loader, MAX_HIERARCHY_DEPTH, Method};

/// A Java exception in whatever form the VM keeps it.
pub type Thrown = Arc<dyn Any + Send + Sync>;

/// How a class names a supertype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// As its superclass.
    Extends,
    /// As a superinterface.
    Implements,
}

/// A step that failed because something that it needed did.
#[derive(Clone, Debug)]
pub enum Need {
    /// Loading a class needed one of its supertypes.
    Supertype {
        /// The name of the class being loaded.
        class: Box<[u8]>,
        /// Its defining loader.
        loader: Arc<Loader>,
        /// How it names the supertype.
        relation: Relation,
    },
    /// Linking this class needed a supertype linked.
    LinkedSupertype(Arc<Class>),
    /// Reflection on the members of this class needed the types in their signatures.
    Listing(Arc<Class>),
    /// Verifying an instruction needed a class loaded.
    Verification {
        /// The method being verified.
        method: Method,
        /// The instruction.
        pc: Pc,
    },
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Supertype { class, relation: Relation::Extends, .. } => {
                write!(f, "loading {} loads its superclass", dotted(class))
            }
            Self::Supertype { class, .. } => write!(f, "loading {} loads its interfaces", dotted(class)),
            Self::LinkedSupertype(class) => write!(f, "linking {class} links its supertypes"),
            Self::Listing(class) => write!(f, "listing the members of {class} loads the types in their signatures"),
            Self::Verification { method, .. } => {
                write!(
                    f,
                    "verifying {}.{} loads a class to check an assignment or a catch",
                    method.class,
                    text(method.name())
                )
            }
        }
    }
}

/// A failure to load, link or resolve: its root cause, and the steps that it brought down. Cheap to clone.
#[derive(Clone)]
pub struct LinkError(Arc<Node>);

enum Node {
    Root(Fault),
    /// `root` is the innermost error, so that a long chain need not be walked for it.
    Step {
        need: Need,
        inner: LinkError,
        root: LinkError,
        steps: usize,
    },
}

impl LinkError {
    /// No class of this name is to be had from a loader. `thrown` is the loader's `ClassNotFoundException`.
    pub fn not_found(name: &[u8], loader: &Arc<Loader>, thrown: Option<Thrown>) -> Self {
        Fault::NotFound { name: name.into(), loader: loader.clone(), thrown }.into()
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(&*self.0), |node| match node {
            Node::Step { inner, .. } => Some(&*inner.0),
            Node::Root(_) => None,
        })
    }

    /// The root cause.
    pub fn fault(&self) -> &Fault {
        match &*self.0 {
            Node::Root(fault) => fault,
            Node::Step { root, .. } => root.fault(),
        }
    }

    /// The steps that failed because of the root cause, outermost first.
    pub fn needs(&self) -> impl Iterator<Item = &Need> {
        self.nodes().filter_map(|node| match node {
            Node::Step { need, .. } => Some(need),
            Node::Root(_) => None,
        })
    }

    fn steps(&self) -> usize {
        match &*self.0 {
            Node::Root(_) => 0,
            Node::Step { steps, .. } => *steps,
        }
    }

    /// The failure of a step that needed what has failed.
    #[cold]
    #[must_use]
    pub fn needed_for(self, need: Need) -> Self {
        match self.steps() + 1 {
            // Past the limit the depth is the fault, whatever lies at the bottom and in whichever order classes were loaded.
            steps if steps > MAX_HIERARCHY_DEPTH && matches!(need, Need::Supertype { .. }) => {
                Self::from(Fault::TooDeep).within(need, MAX_HIERARCHY_DEPTH)
            }
            steps if steps > MAX_HIERARCHY_DEPTH => self,
            steps => self.within(need, steps),
        }
    }

    fn within(self, need: Need, steps: usize) -> Self {
        let root = if let Node::Step { root, .. } = &*self.0 { root.clone() } else { self.clone() };
        Self(Arc::new(Node::Step { need, inner: self, root, steps }))
    }

    /// Whether loading the class would fail in the same way whatever had led to it, so that a host may remember this.
    pub fn is_repeatable(&self) -> bool {
        match self.fault() {
            Fault::Circular(_) => false,
            Fault::TooDeep => self.steps() == MAX_HIERARCHY_DEPTH,
            _ => true,
        }
    }

    pub(crate) fn is_fatal(&self) -> bool {
        matches!(self.fault(), Fault::Thrown { is_fatal: true, .. })
    }
}

impl From<Fault> for LinkError {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self(Arc::new(Node::Root(fault)))
    }
}

impl fmt::Debug for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.fault().java_class(), self.fault().message(u16::MAX))
    }
}
