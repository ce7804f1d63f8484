//! The chain of calls that is shown for a way through the graph.
//!
//! A call of `Iterator.next` or `Runnable.run` leads to every such object in the graph, so the shortest way often enters
//! a method from a call that never gets its object. The chain then goes by where that object is made.

use crate::exposure::{Exposure, Step};
use crate::program::Place;
use crate::reach::{NodeId, Reach};

/// The instructions that lead to the end of a way, from the entry point's on.
pub(crate) fn chain(reach: &Reach, exposure: &Exposure, end: &Step) -> Vec<Place> {
    let mut places = Vec::new();
    for step in exposure.way_back(end) {
        let Some((from, edge)) = exposure.edge(reach, &step) else { break };
        if reach.is_wide(from) {
            places.extend(first_way_back(reach, step.node));
            break;
        }
        places.extend(edge.frames_back().chain(reach.place(from, edge.pc)));
    }
    places.reverse();
    places
}

/// The instructions by which the search first came to a node, from the last.
fn first_way_back(reach: &Reach, node: NodeId) -> impl Iterator<Item = Place> {
    let before = |&(node, _): &(NodeId, _)| {
        let origin = reach.origins[node.index()];
        (node != NodeId::ROOT)
            .then(|| origin.maker.filter(|_| reach.is_wide(origin.from)).unwrap_or((origin.from, origin.pc)))
    };
    std::iter::successors(before(&(node, 0)), before).filter_map(|(from, pc)| reach.place(from, pc))
}
