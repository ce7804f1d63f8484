//! Finds where instructions start, and checks the local variable table against that.

use tenon_classfile::{Instruction, Opcode, Pc};

use super::Checker;
use crate::fault::{Cause, Checked, Fault};

/// What starts at a position of the code: nothing, an instruction, or an instruction that has a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark(u32);

impl Mark {
    pub const INSIDE: Self = Self(0);
    const INSTRUCTION: Self = Self(1);

    pub fn of_frame(number: usize) -> Self {
        Self(number as u32 + 2)
    }

    #[inline]
    pub fn frame(self) -> Option<usize> {
        (self.0 as usize).checked_sub(2)
    }
}

/// The lengths of the opcodes from 202 on, which HotSpot uses internally. It steps over them at first, and refuses
/// them when it gets there.
const INTERNAL_LENGTHS: &[u8] = b"1333333333333333331444243300231333121";

/// The length of each opcode's instructions; 0 if it varies or is undefined.
const LENGTHS: [u8; 256] = {
    let mut lengths = [0; 256];
    let mut byte = 0;
    while byte < 202 + INTERNAL_LENGTHS.len() {
        lengths[byte] = match Opcode::from_byte(byte as u8) {
            Some(opcode) => opcode.layout().length(),
            None => INTERNAL_LENGTHS[byte - 202] - b'0',
        };
        byte += 1;
    }
    lengths
};

/// The length of the instruction at `pc`; more than any code has if it is no instruction.
#[inline(always)]
pub(super) fn length(code: &[u8], pc: usize) -> usize {
    #[inline(never)]
    fn varying(code: &[u8], pc: usize) -> usize {
        Instruction::decode(code, pc as Pc).map_or(1 << 16, |instruction| instruction.length.into())
    }
    match LENGTHS[usize::from(code[pc])] {
        0 => varying(code, pc),
        length => length.into(),
    }
}

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn mark_instructions(&mut self) -> Checked {
        let bytes = self.code.bytes;
        let marks = &mut self.marks[..bytes.len()];
        let (mut last, mut pc) = (0, 0);
        while pc < bytes.len() {
            marks[pc] = Mark::INSTRUCTION;
            (last, pc) = (pc, pc + length(bytes, pc));
        }
        if pc > bytes.len() {
            self.pc = last as Pc;
            return Err(self.bad_code("Bad instruction"));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn starts_instruction(&self, pc: usize) -> bool {
        self.marks.get(pc).is_some_and(|&mark| mark != Mark::INSIDE)
    }

    /// Whether a range of instructions can end before `pc`.
    #[inline]
    pub(super) fn is_boundary(&self, pc: usize) -> bool {
        pc == self.marks.len() || self.starts_instruction(pc)
    }

    #[inline]
    pub(super) fn check_variable_ranges(&self) -> Checked {
        for variable in self.code.local_variables() {
            let (start, length) = (usize::from(variable.start), usize::from(variable.length));
            if !self.starts_instruction(start) {
                return Err(Fault::new(Cause::Misfit, format_args!("Illegal local variable table start_pc {start}")));
            }
            if !self.is_boundary(start + length) {
                return Err(Fault::new(Cause::Misfit, format_args!("Illegal local variable table length {length}")));
            }
        }
        Ok(())
    }
}
