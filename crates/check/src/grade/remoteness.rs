//! How many conditions in libraries must hold, at the least, for control to get from the application's own code to a node.

use std::collections::VecDeque;

use hashbrown::HashMap;

use crate::eval::{Level, Manner};
use crate::program::Program;
use crate::reach::{NodeId, Reach, Subject};

/// For each node; the greatest number if only a guess or a wide call leads there.
pub(super) fn measure(program: &Program<'_>, reach: &Reach) -> Vec<u32> {
    // The receiver of a call with many targets is as remote as the code that makes it, and one more choice.
    let mut made = HashMap::<NodeId, Vec<NodeId>>::new();
    for (origin, node) in reach.origins.iter().zip(0..).filter(|(origin, _)| reach.is_wide(origin.from)) {
        origin.maker.inspect(|(maker, _)| made.entry(*maker).or_default().push(NodeId(node)));
    }
    let is_start = |subject| match subject {
        Subject::Method(method) => program.is_own_class(method.class),
        _ => subject == Subject::Root,
    };
    let starts = reach.nodes.iter().zip(0..).filter(|(node, _)| node.level < Level::Guess && is_start(node.subject));
    let mut queue: VecDeque<_> = starts.map(|(_, id)| (NodeId(id), 0)).collect();
    let mut distances = vec![u32::MAX; reach.nodes.len()];
    while let Some((at, distance)) = queue.pop_front() {
        if distances[at.index()] != u32::MAX {
            continue;
        }
        distances[at.index()] = distance;
        let is_own = is_start(reach.nodes[at.index()].subject);
        let is_library = !is_own && reach.is_method[at.index()];
        let edges = reach.nodes[at.index()].edges.iter().filter(|edge| edge.level < Level::Guess && !reach.is_wide(at));
        let calls = edges.map(|edge| (edge.to, is_library && edge.manner.contains(Manner::CONDITIONAL)));
        for (to, is_choice) in calls.chain(made.get(&at).into_iter().flatten().map(|&to| (to, !is_own))) {
            match is_choice {
                true => queue.push_back((to, distance + 1)),
                false => queue.push_front((to, distance)),
            }
        }
    }
    distances
}
