//! The blocks of a method: runs of bytecode with one entry, each translated again until its entry state is stable.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use hashbrown::HashMap;
use tenon_classfile::{Code, Flow, Pc, PoolIndex};

use crate::Error;
use crate::state::State;

/// The most blocks that copying subroutines may make.
const MAX_BLOCKS: usize = 200_000;

/// A chain of calls of subroutines. Code is translated once for each chain that reaches it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Context(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SubroutineCall {
    pub caller: Context,
    pub subroutine: Pc,
    pub return_to: Pc,
}

/// An index into [`Blocks::all`].
pub(crate) type BlockId = u32;

pub(crate) struct Block {
    pub context: Context,
    pub pc: Pc,
    pub entry: State,
    queued: bool,
    /// Its latest translation.
    pub emitted: Range<usize>,
    pub handlers: Vec<(Option<PoolIndex>, BlockId)>,
}

#[derive(Default)]
pub(crate) struct Blocks {
    pub all: Vec<Block>,
    /// For each position, whether a block must start there.
    leaders: Vec<bool>,
    by_start: HashMap<(Context, Pc), BlockId>,
    queue: BinaryHeap<Reverse<(Pc, BlockId)>>,
    /// The innermost call of each context but the first, which is the method's own.
    calls: Vec<SubroutineCall>,
    contexts: HashMap<SubroutineCall, Context>,
}

impl Blocks {
    pub fn new(code: &Code<'_>) -> Blocks {
        let mut leaders = vec![false; code.bytes.len()];
        let mut mark = |pc: i32| {
            if let Some(leader) = leaders.get_mut(pc as usize) {
                *leader = true;
            }
        };
        for instruction in code.instructions().filter(|instruction| instruction.opcode.flow() != Flow::Next) {
            instruction.targets().for_each(&mut mark);
        }
        code.handlers().flat_map(|row| [row.start, row.end, row.target]).for_each(|pc| mark(pc.into()));
        Blocks { leaders, ..Blocks::default() }
    }

    #[inline]
    pub fn is_leader(&self, pc: Pc) -> bool {
        self.leaders.get(usize::from(pc)).is_none_or(|&leader| leader)
    }

    /// Records that control reaches `pc` in `state`, and gives the block that starts there.
    pub fn reach(&mut self, context: Context, pc: Pc, state: &State) -> Result<BlockId, Error> {
        let id = *self.by_start.entry((context, pc)).or_insert(self.all.len() as BlockId);
        let changed = match self.all.get_mut(id as usize) {
            Some(block) if block.entry.depth != state.depth => return Err(Error::Malformed(pc)),
            Some(block) => block.entry.merge(state),
            None if id as usize == MAX_BLOCKS => return Err(Error::TooManySubroutines),
            None => {
                self.all.push(Block {
                    context,
                    pc,
                    entry: state.clone(),
                    queued: false,
                    emitted: 0..0,
                    handlers: vec![],
                });
                true
            }
        };
        if changed && !std::mem::replace(&mut self.all[id as usize].queued, true) {
            self.queue.push(Reverse((pc, id)));
        }
        Ok(id)
    }

    /// The earliest block whose translation is missing or out of date.
    pub fn next_pending(&mut self) -> Option<BlockId> {
        let Reverse((_, id)) = self.queue.pop()?;
        self.all[id as usize].queued = false;
        Some(id)
    }

    pub fn call(&self, context: Context) -> Option<SubroutineCall> {
        self.calls.get((context.0 as usize).checked_sub(1)?).copied()
    }

    /// The context within a subroutine that is called from `context`.
    pub fn enter(&mut self, context: Context, subroutine: Pc, return_to: Pc) -> Context {
        // Subroutines do not recurse, so one that is in the chain already has been left without `ret`.
        let mut chain = std::iter::successors(self.call(context), |call| self.call(call.caller));
        let caller = chain.find(|call| call.subroutine == subroutine).map_or(context, |left| left.caller);
        let call = SubroutineCall { caller, subroutine, return_to };
        *self.contexts.entry(call).or_insert_with(|| {
            self.calls.push(call);
            Context(self.calls.len() as u32)
        })
    }
}
