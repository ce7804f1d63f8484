//! Lays the blocks out one after another, and turns the blocks that branches name into distances.

use crate::emit::Translator;
use crate::{Handler, Instruction, Op, Translation};

impl Translator<'_> {
    /// Finishes the translation. The first `prologue` instructions belong to no block.
    pub fn assemble(mut self, prologue: usize) -> Translation {
        let blocks = &self.blocks.all;
        let mut order: Vec<u32> = (0..blocks.len() as u32).collect();
        order.sort_unstable_by_key(|&id| (blocks[id as usize].context, blocks[id as usize].pc));

        let mut kept: Vec<_> = self.emitted[..prologue].iter().collect();
        kept.reserve(self.emitted.len());
        let mut spans = vec![0..0; blocks.len()];
        for (rank, &id) in order.iter().enumerate() {
            let start = kept.len() as u32;
            kept.extend(&self.emitted[blocks[id as usize].emitted.clone()]);
            kept.pop_if(|last| last.instruction.op == Op::Goto && last.target == order.get(rank + 1).copied());
            spans[id as usize] = start..kept.len() as u32;
        }

        let distance = |from: usize, block: u32| spans[block as usize].start as i32 - from as i32;
        let mut instructions: Box<[Instruction]> = kept.iter().map(|emitted| emitted.instruction).collect();
        for (index, emitted) in kept.iter().enumerate() {
            let Instruction { op, operand, .. } = emitted.instruction;
            if let Some(block) = emitted.target {
                instructions[index].operand |=
                    u64::from((distance(index, block) * size_of::<Instruction>() as i32) as u32);
                let target = kept[spans[block as usize].start as usize].instruction;
                absorb_target(&mut instructions[index], target);
            } else if matches!(op, Op::TableSwitch | Op::LookupSwitch) {
                let cases = &mut self.switches[operand as u32 as usize..][..=(operand >> 32) as usize];
                cases.iter_mut().for_each(|case| case.jump = distance(index, case.jump as u32));
            }
        }

        let handlers =
            order.iter().map(|&id| (&spans[id as usize], &blocks[id as usize].handlers)).flat_map(|(span, rows)| {
                let spans = &spans;
                rows.iter().map(move |&(catch_type, block)| Handler {
                    start: span.start,
                    end: span.end,
                    target: spans[block as usize].start,
                    catch_type,
                })
            });
        Translation {
            instructions,
            handlers: handlers.collect(),
            switches: self.switches.into(),
            registers: self.registers,
            monitor: self.monitor,
            entries: self.entries,
            positions: kept.iter().map(|emitted| emitted.position).collect(),
            maps: self.maps.into(),
        }
    }
}

/// Lets a jump do the work of the instruction that it goes to: a return, or the test at the head of a counted loop.
fn absorb_target(jump: &mut Instruction, target: Instruction) {
    match (jump.op, target.op) {
        (Op::Goto, Op::Return | Op::ReturnBoolean | Op::ReturnConst | Op::ReturnVoid) => *jump = target,
        (Op::IncLoop, Op::IfGe) if jump.a == target.a => (jump.op, jump.b) = (Op::IncLoopLt, target.b),
        (Op::IncLoop, Op::IfGeLength) if jump.a == target.a => (jump.op, jump.b) = (Op::IncLoopLtLength, target.b),
        (Op::IncLoop, Op::IfGeImm) if jump.a == target.a => {
            jump.op = Op::IncLoopLtImm;
            jump.operand |= target.operand >> 32 << 32;
        }
        _ => {}
    }
}
