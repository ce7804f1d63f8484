//! Finds the missing classes that a library is seen to do without.
//!
//! A library often tries a class once, under a handler, and keeps the answer in state that evaluation does not follow.
//! Its other uses of that class are then guarded, though no guard is in sight.

use hashbrown::HashSet;
use tenon_link::ClassId;

use crate::handler::Catch;
use crate::program::Program;
use crate::reach::{NodeId, Reach, Subject};

/// How many calls below a handler a failure counts as tried.
const DEPTH: usize = 3;

#[derive(Default)]
pub(crate) struct Survivals {
    /// Each missing class, with a library class whose own handler recovers from its absence.
    by_class: HashSet<(Vec<u8>, ClassId)>,
    /// The methods that a library tries under such a handler, and that fail.
    tried: HashSet<NodeId>,
    missing: HashSet<Vec<u8>>,
}

impl Survivals {
    pub(crate) fn find(program: &Program<'_>, reach: &Reach) -> Self {
        let mut survivals = Self::default();
        let Some(error) = program.jdk_class("java.lang.NoClassDefFoundError") else { return survivals };
        for (node, id) in reach.nodes.iter().zip(0..).filter(|(node, _)| node.has_handlers) {
            let Subject::Method(method) = node.subject else { continue };
            if program.is_own_class(method.class) {
                continue;
            }
            let is_caught = |pc| program.catch_at(crate::program::Place { method, pc }, &error) != Catch::None;
            let caught = node.edges.iter().filter(|edge| is_caught(edge.pc));
            let mut frontier: Vec<_> = caught.map(|edge| (vec![NodeId(id)], edge.to)).collect();
            let mut seen = HashSet::<NodeId>::new();
            while let Some((way, at)) = frontier.pop() {
                let node = &reach.nodes[at.index()];
                match node.subject {
                    Subject::Failure(number) => {
                        if let Some(missing) = reach.failures[number as usize].missing_class() {
                            survivals.by_class.insert((missing.to_vec(), method.class));
                            survivals.missing.insert(missing.to_vec());
                            survivals.tried.extend(&way[1..]);
                        }
                    }
                    Subject::Method(_) | Subject::Initialization(_) if way.len() <= DEPTH && seen.insert(at) => {
                        frontier.extend(node.edges.iter().map(|edge| ([&way[..], &[at]].concat(), edge.to)));
                    }
                    _ => {}
                }
            }
        }
        survivals
    }

    /// Whether some library recovers from the absence of a class.
    pub(crate) fn is_survived(&self, missing: &[u8]) -> bool {
        self.missing.contains(missing)
    }

    /// Whether a class recovers from the absence of another.
    pub(crate) fn is_survived_by(&self, missing: &[u8], user: ClassId) -> bool {
        self.by_class.contains(&(missing.to_vec(), user))
    }

    /// Whether a method is tried and given up, so that its object is never put to use.
    pub(crate) fn is_given_up(&self, method: NodeId) -> bool {
        self.tried.contains(&method)
    }
}
