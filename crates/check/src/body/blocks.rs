//! The basic blocks of a method, and which of them control can get to.

use smallvec::SmallVec;
use tenon_classfile::{Flow, Instruction, Instructions, Pc};

use super::Code;

/// Where the basic blocks of a method start.
pub(crate) struct Blocks {
    /// Sorted.
    pub(crate) starts: SmallVec<[Pc; 16]>,
    pub(crate) has_subroutines: bool,
}

/// The basic blocks that control can get to.
pub(crate) struct Passable {
    blocks: Blocks,
    is_entered: Vec<bool>,
}

impl Passable {
    pub(crate) fn contains(&self, pc: Pc) -> bool {
        self.is_entered[self.blocks.starts.partition_point(|&start| start <= pc) - 1]
    }
}

impl<'a> Code<'a> {
    pub(crate) fn blocks(&self) -> Blocks {
        let mut starts: SmallVec<[Pc; 16]> = self.handlers.iter().map(|handler| handler.target).chain([0]).collect();
        let mut has_subroutines = false;
        for instruction in self.instructions().matching(|opcode| opcode.flow() != Flow::Next) {
            instruction.targets().for_each(|target| starts.push(target as Pc));
            has_subroutines |= instruction.opcode.flow() == Flow::Subroutine;
            if matches!(instruction.opcode.flow(), Flow::Branch | Flow::Subroutine) {
                starts.push(instruction.next_pc());
            }
        }
        starts.sort_unstable();
        starts.dedup();
        Blocks { starts, has_subroutines }
    }

    /// Follows control from the start. `shut` is given each block's instructions, and names the successors that the
    /// block never goes to.
    pub(crate) fn passable<S: IntoIterator<Item = Pc>>(
        &self,
        mut shut: impl FnMut(&[Instruction<'a>]) -> S,
    ) -> Passable {
        let blocks = self.blocks();
        let (mut is_entered, mut pending, mut block) = (vec![false; blocks.starts.len()], vec![0], Vec::new());
        while let Some(start) = pending.pop() {
            let Ok(index) = blocks.starts.binary_search(&start) else { continue };
            if std::mem::replace(&mut is_entered[index], true) {
                continue;
            }
            let end = blocks.starts.get(index + 1).copied().unwrap_or(Pc::MAX);
            block.clear();
            for instruction in Instructions::new(self.bytes, start).take_while(|it| it.pc < end) {
                block.push(instruction);
                if instruction.opcode.flow() != Flow::Next {
                    break;
                }
            }
            let Some(last) = block.last() else { continue };
            let falls_through = matches!(last.opcode.flow(), Flow::Next | Flow::Branch | Flow::Subroutine);
            let successors = last.targets().map(|it| it as Pc).chain(falls_through.then(|| last.next_pc()));
            let mut never: SmallVec<[Pc; 4]> = shut(&block).into_iter().collect();
            never.sort_unstable();
            pending.extend(successors.filter(|target| never.binary_search(target).is_err()));
            pending.extend(self.handlers.iter().filter(|it| it.start <= last.pc && start < it.end).map(|it| it.target));
        }
        Passable { blocks, is_entered }
    }
}

/// Where a conditional branch goes if its references are the same, or its one operand is null or zero; and where otherwise.
pub(crate) fn arms(branch: &Instruction<'_>) -> Option<(Pc, Pc)> {
    use tenon_classfile::Opcode::*;
    let (taken, next) = (branch.targets().next()? as Pc, branch.next_pc());
    match branch.opcode {
        Ifnull | Ifeq | IfAcmpeq if taken != next => Some((taken, next)),
        Ifnonnull | Ifne | IfAcmpne if taken != next => Some((next, taken)),
        _ => None,
    }
}
