//! The order, the dominators and the loops of a control-flow graph, whose blocks are numbered from 0.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

/// The number of a block.
pub type BlockId = usize;
/// The blocks that one block leads to, or comes from.
pub type Edges = SmallVec<[BlockId; 2]>;

const UNREACHED: usize = usize::MAX;

/// A natural loop.
pub struct Loop {
    pub header: BlockId,
    /// The blocks that jump back to the header.
    pub latches: Edges,
    /// All its blocks, those of inner loops included.
    pub blocks: FixedBitSet,
}

pub struct Flow {
    /// The reachable blocks. Each comes after all its predecessors, except those that go back to it.
    pub order: Vec<BlockId>,
    /// Outer loops come before the loops within them.
    pub loops: Vec<Loop>,
    rank: Vec<usize>,
    dominator: Vec<BlockId>,
}

impl Flow {
    /// Where there is a choice, a block's first successor follows it in the order.
    pub fn new(count: usize, entry: BlockId, successors: impl Fn(BlockId) -> Edges) -> Flow {
        let (mut order, mut rank) = (Vec::with_capacity(count), vec![UNREACHED; count]);
        let mut predecessors = vec![Edges::new(); count];
        let mut pending = vec![(entry, successors(entry))];
        rank[entry] = 0;
        while let Some((block, rest)) = pending.last_mut() {
            let Some(next) = rest.pop() else {
                order.push(*block);
                pending.pop();
                continue;
            };
            predecessors[next].push(*block);
            if std::mem::replace(&mut rank[next], 0) == UNREACHED {
                pending.push((next, successors(next)));
            }
        }
        order.reverse();
        order.iter().enumerate().for_each(|(place, &block)| rank[block] = place);
        let mut flow = Flow { order, loops: vec![], rank, dominator: vec![UNREACHED; count] };
        flow.find_dominators(&predecessors);
        flow.loops = flow.order.iter().filter_map(|&header| flow.find_loop(header, &predecessors)).collect();
        flow
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self, predecessors: &[Edges]) {
        self.dominator[self.order[0]] = self.order[0];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known = predecessors[block].iter().copied().filter(|&from| self.dominator[from] != UNREACHED);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        if self.rank[a] > self.rank[b] { a = self.dominator[a] } else { b = self.dominator[b] }
                    }
                    a
                });
                let common = common.expect("a predecessor comes earlier");
                changed |= std::mem::replace(&mut self.dominator[block], common) != common;
            }
        }
    }

    fn find_loop(&self, header: BlockId, predecessors: &[Edges]) -> Option<Loop> {
        let latches: Edges =
            predecessors[header].iter().copied().filter(|&from| self.dominates(header, from)).collect();
        latches.first()?;
        let (mut blocks, mut pending) = (FixedBitSet::with_capacity(predecessors.len()), latches.to_vec());
        blocks.insert(header);
        while let Some(block) = pending.pop() {
            if !blocks.put(block) {
                pending.extend(&predecessors[block]);
            }
        }
        Some(Loop { header, latches, blocks })
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank[block] != UNREACHED
    }

    /// Whether an edge goes against the order.
    pub fn goes_back(&self, from: BlockId, to: BlockId) -> bool {
        self.rank[to] <= self.rank[from]
    }

    /// The last block that lies on every way to `block`.
    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.dominator[block]
    }

    pub fn dominates(&self, above: BlockId, mut block: BlockId) -> bool {
        while self.rank[block] > self.rank[above] {
            block = self.dominator[block];
        }
        block == above
    }

    /// The loop that `block` is the header of.
    pub fn loop_at(&self, block: BlockId) -> Option<&Loop> {
        self.loops.iter().find(|found| found.header == block)
    }

    /// The other loops that lie within a loop.
    pub fn loops_within(&self, of: &Loop) -> Vec<&Loop> {
        self.loops.iter().filter(|it| it.header != of.header && of.blocks.contains(it.header)).collect()
    }

    /// The blocks of a loop, in order.
    pub fn blocks_of<'a>(&'a self, of: &'a Loop) -> impl Iterator<Item = BlockId> + 'a {
        let all = self.order[self.rank[of.header]..].iter().copied();
        all.filter(|&block| of.blocks.contains(block)).take(of.blocks.count_ones(..))
    }
}
