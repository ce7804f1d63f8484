//! The chain of calls that is shown for a way through the graph, and how much of it is left to chance.
//!
//! A call of `Iterator.next` or `Runnable.run` leads to every such object in the graph, so the shortest way often enters
//! a method from a call that never gets its object. The chain then goes by where that object is made.

use crate::eval::Manner;
use crate::exposure::{Exposure, Step};
use crate::program::{Place, Program};
use crate::reach::{NodeId, Reach, Subject};

/// A virtual call with more targets than this says little about which of them it runs.
const WIDE: usize = 8;

/// What leads to the end of a way.
#[derive(Default)]
pub(crate) struct Chain {
    /// The instructions, from the entry point's on.
    pub(crate) places: Vec<Place>,
    /// Those that their method can pass by, or that only make an object for some later call.
    choices: Vec<Place>,
}

impl Chain {
    pub(crate) fn to(reach: &Reach, exposure: &Exposure, end: &Step) -> Self {
        let mut chain = Self::default();
        for step in exposure.way_back(end) {
            let Some((from, edge)) = exposure.edge(reach, &step) else { break };
            if is_wide(reach, from) {
                chain.add_first_way(reach, step.node);
                break;
            }

            chain.places.extend(edge.frames_back());
            chain.add(reach.place(from, edge.pc), edge.manner.contains(Manner::CONDITIONAL));
        }
        chain.places.reverse();
        chain
    }

    /// How many conditions in libraries must all hold for control to come this way.
    pub(crate) fn remoteness(&self, program: &Program<'_>) -> usize {
        self.choices.iter().filter(|place| !program.is_own_class(place.method.class)).count()
    }

    fn add(&mut self, place: Option<Place>, is_choice: bool) {
        self.places.extend(place);
        self.choices.extend(place.filter(|_| is_choice));
    }

    /// Adds the way by which the search first came to a node, from its end.
    fn add_first_way(&mut self, reach: &Reach, mut node: NodeId) {
        let mut is_only_made = false;
        while node != NodeId::ROOT {
            let origin = reach.origins[node.index()];
            let maker = origin.maker.filter(|_| is_wide(reach, origin.from));
            let (from, pc) = maker.unwrap_or((origin.from, origin.pc));

            let place = reach.place(from, pc);
            is_only_made |= maker.is_some();
            self.add(place, is_only_made || origin.is_conditional);
            is_only_made &= place.is_none();
            node = from;
        }
    }
}

fn is_wide(reach: &Reach, node: NodeId) -> bool {
    let node = &reach.nodes[node.index()];
    matches!(node.subject, Subject::Dispatch(..)) && node.edges.len() > WIDE
}
