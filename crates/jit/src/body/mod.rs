//! A method as its profile shows it: the blocks that have run, and how often.

mod liveness;
mod operands;

use std::cell::OnceCell;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use liveness::Liveness;
pub use liveness::Registers;
pub use operands::{CallShape, Control, bytecode, moves};
use smallvec::{SmallVec, smallvec};
use tenon_translate::{Handler, Instruction, Op};
use tenon_vm::compiled::{Code, Reading};

use crate::flow::{BlockId, Edges, Flow, Loop};

pub struct Body {
    pub code: &'static Code,
    pub reading: Reading,
    /// The instruction that it is entered at.
    pub entry: u32,
    /// The instructions that are compiled: all, or one loop's.
    pub region: Range<u32>,
    /// Where each block starts, and then where the last ends.
    starts: Vec<u32>,
    /// Among the blocks that have run.
    pub flow: Flow,
    /// How often each block runs for one entry.
    pub frequencies: Vec<f32>,
    liveness: OnceCell<Liveness>,
}

/// The instructions of the loop that the interpreter enters at `entry`, just after a jump back or a poll.
fn loop_region(Reading { instructions, switches, .. }: &Reading, entry: u32) -> Range<u32> {
    let targets = |index: u32| Control::of(index, &instructions[index as usize], switches).targets(index);
    let end = instructions.len() as u32;
    let follows_poll = entry > 0 && instructions[entry as usize - 1].op == Op::Poll;
    let branch = (entry..end).take_while(|_| follows_poll).map(targets).find(|targets| targets.len() != 1);
    let start = branch.into_iter().flatten().fold(entry, u32::min);
    start..(entry..end).rfind(|&index| targets(index).contains(&start)).map_or(end, |last| last + 1)
}

/// The rows of the exception table that have caught something.
fn catching<'a>(code: &'a Code, reading: &'a Reading) -> impl Iterator<Item = &'a Handler> {
    code.translation.handlers.iter().zip(&reading.catches).filter(|&(_, &count)| count != 0).map(|(row, _)| row)
}

impl Body {
    pub fn new(code: &'static Code, mut reading: Reading, entry: Option<u32>) -> Body {
        let count = reading.instructions.len() as u32;
        let region = entry.map_or(0..count, |entry| loop_region(&reading, entry));
        let mut leaders = FixedBitSet::with_capacity(count as usize + 1);
        leaders.extend([0, count, region.start, region.end, entry.unwrap_or(0)].map(|index| index as usize));
        for index in 0..count {
            let instruction = reading.instructions[index as usize];
            if let control @ (Control::Jump(_) | Control::Branch(_) | Control::Switch(_) | Control::End) =
                Control::of(index, &instruction, &reading.switches)
            {
                leaders.extend(control.targets(index).into_iter().chain([index + 1]).map(|index| index as usize));
            }
            // These jumps skip the test that they go to, unless it would branch.
            if let Op::IncLoopLt | Op::IncLoopLtImm | Op::IncLoopLtLength = instruction.op {
                let [taken, fallen] = &mut reading.instructions[instruction.target(index) as usize].profile;
                *fallen = fallen.saturating_add(instruction.profile[0].saturating_sub(*taken));
            }
        }
        leaders.extend(catching(code, &reading).map(|row| row.target as usize));
        let starts: Vec<u32> = leaders.ones().map(|index| index as u32).collect();
        let (entry, flow) = (entry.unwrap_or(0), Flow::new(1, 0, |_| Edges::new()));
        let mut body =
            Body { code, reading, entry, region, starts, flow, frequencies: vec![], liveness: OnceCell::new() };

        body.flow = Flow::new(body.starts.len() - 1, body.block_at(entry), |block| body.successors(block).collect());
        body.frequencies = body.count_blocks();
        body
    }

    pub fn instruction(&self, index: u32) -> &Instruction {
        &self.reading.instructions[index as usize]
    }

    pub fn control(&self, index: u32) -> Control<'_> {
        Control::of(index, self.instruction(index), &self.reading.switches)
    }

    pub fn block_at(&self, index: u32) -> BlockId {
        self.starts.partition_point(|&start| start <= index) - 1
    }

    pub fn instructions_of(&self, block: BlockId) -> Range<u32> {
        self.starts[block]..self.starts[block + 1]
    }

    /// The blocks that have followed one, and how often if the profile says.
    fn edges(&self, block: BlockId) -> SmallVec<[(BlockId, Option<u32>); 2]> {
        let last = self.starts[block + 1] - 1;
        if self.instructions_of(block).any(|index| self.instruction(index).op == Op::Link) {
            return smallvec![];
        }
        let (control, &Instruction { op, profile: [first, second], .. }) = (self.control(last), self.instruction(last));
        let counts: SmallVec<[Option<u32>; 2]> = match control {
            Control::Branch(_) => smallvec![Some(second), Some(first)],
            Control::Switch(cases) => cases.iter().map(|case| Some(case.count)).collect(),
            _ => smallvec![(op.closes_loop() && op != Op::Poll).then_some(first.max(1))],
        };
        let edges = control.targets(last).into_iter().zip(counts);
        let taken = edges.filter(|(target, count)| *count != Some(0) && self.region.contains(target));
        taken.map(|(target, count)| (self.block_at(target), count)).collect()
    }

    /// The blocks that have followed one, and the handlers that have caught what it threw.
    fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let Range { start, end } = self.instructions_of(block);
        let rows = catching(self.code, &self.reading).filter(move |row| row.start < end && start < row.end);
        let handlers = rows.filter(|row| self.region.contains(&row.target)).map(|row| self.block_at(row.target));
        self.edges(block).into_iter().map(|(next, _)| next).chain(handlers)
    }

    pub fn has_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.successors(from).any(|next| next == to)
    }

    fn count_blocks(&self) -> Vec<f32> {
        let mut counts = vec![0.0; self.starts.len() - 1];
        for &block in &self.flow.order {
            let back = self.edges(block).into_iter().filter(|&(next, _)| self.flow.goes_back(block, next));
            back.for_each(|(next, count)| counts[next] += count.unwrap_or(1) as f32);
        }
        // The first branch is reached once for each entry, and for each round of the loops that start on the way.
        let (mut entries, mut block) = (0.0, self.flow.order[0]);
        loop {
            entries -= counts[block];
            match self.edges(block)[..] {
                [(next, None)] if !self.flow.goes_back(block, next) => block = next,
                ref edges => {
                    let last = self.instruction(self.starts[block + 1] - 1);
                    entries += match self.control(self.starts[block + 1] - 1) {
                        Control::Branch(_) => last.profile[0] as f32 + last.profile[1] as f32,
                        _ => edges.iter().map(|(_, count)| count.unwrap_or(1) as f32).sum(),
                    };
                    break;
                }
            }
        }
        let entries = entries.max(1.0);
        counts[self.flow.order[0]] += entries;
        for &block in &self.flow.order {
            let forward = self.edges(block).into_iter().filter(|&(next, _)| !self.flow.goes_back(block, next));
            forward.for_each(|(next, count)| counts[next] += count.map_or(counts[block], |count| count as f32));
        }
        counts.into_iter().map(|count| count / entries).collect()
    }

    /// How many instructions have run.
    pub fn size(&self) -> usize {
        self.flow.order.iter().map(|&block| self.instructions_of(block).len()).sum()
    }

    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::of(self.code, &self.reading))
    }

    /// The registers that a loop writes.
    pub fn written_in(&self, of: &Loop) -> Registers {
        let mut written = Registers::none(self.code);
        // A handler finds its exception in the first operand register.
        written.set(self.code.translation.monitor + 1, catching(self.code, &self.reading).next().is_some());
        for index in of.blocks.ones().flat_map(|block| self.instructions_of(block)) {
            let moved = moves(self.instruction(index)).into_iter().map(|(to, _)| to);
            moved.chain(self.liveness().written(index)).for_each(|register| _ = written.set(register, true));
        }
        written
    }
}
