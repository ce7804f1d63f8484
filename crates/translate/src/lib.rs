//! Translates bytecode into the register form that the interpreter runs.
//!
//! A frame is an array of 64-bit registers: the local variables, one or two for the frame's monitors, then the operand
//! stack. A `long` or `double` keeps its two slots but lies wholly in the first. Loads and constants make no
//! instruction of their own: they become the operands of whatever uses them.
//!
//! Translation resolves nothing. An instruction that needs the constant pool starts as [`Op::Link`], which the VM
//! rewrites to a quickened form when it first runs. Subroutines are copied for each caller, so `jsr` and `ret` become
//! jumps, and each instruction has one exact map of the registers that hold references.
#![forbid(unsafe_code)]

mod arithmetic;
mod assemble;
mod blocks;
mod branch;
mod bytecode;
mod emit;
mod op;
mod quick;
mod state;

use std::fmt;

pub use op::{Instruction, Op, Register};
use tenon_classfile::{ClassFile, MethodInfo, Pc, PoolIndex};

/// A method in register form.
#[derive(Clone, Debug, Default)]
pub struct Translation {
    /// The instructions. The method starts at the first.
    pub instructions: Box<[Instruction]>,
    /// The exception table, in the order of search.
    pub handlers: Box<[Handler]>,
    /// The tables that [`Op::TableSwitch`] and [`Op::LookupSwitch`] index.
    pub switches: Box<[Case]>,
    /// The number of registers.
    pub registers: usize,
    /// The register that holds a `synchronized` method's monitor. The operand stack starts after it.
    pub monitor: Register,
    /// If the method has `monitorenter` or `monitorexit`, the register that counts the monitors that its frame holds.
    pub entries: Option<Register>,
    positions: Box<[Position]>,
    /// Bit sets of `registers` bits, each rounded up to whole words.
    maps: Box<[u64]>,
}

/// Where an instruction came from, and where its map starts.
#[derive(Clone, Copy, Debug)]
struct Position {
    pc: Pc,
    map: u32,
}

/// A row of the exception table, in indexes of instructions. The exception goes in the first operand register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    /// The first instruction covered.
    pub start: u32,
    /// The first instruction no longer covered.
    pub end: u32,
    /// Where the handler starts.
    pub target: u32,
    /// The class caught; `None` catches everything.
    pub catch_type: Option<PoolIndex>,
}

/// One case of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// The key.
    pub key: i32,
    /// The distance from the switch to the target, in instructions.
    pub jump: i32,
    /// How often the interpreter has taken it.
    pub count: u32,
}

/// Why a method cannot be translated. Only the first two can happen to verified code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// Locals and operands together need more registers than an instruction can name.
    FrameTooLarge,
    /// Copying the subroutines for each caller would take too much.
    TooManySubroutines,
    /// The instruction at this position would not pass verification.
    Malformed(Pc),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FrameTooLarge => f.write_str("its locals and operand stack take more than 65,532 slots"),
            Self::TooManySubroutines => f.write_str("its subroutines are nested too deeply"),
            Self::Malformed(pc) => write!(f, "its bytecode is malformed at {pc}"),
        }
    }
}

impl std::error::Error for Error {}

impl Translation {
    /// Translates a method. One without bytecode becomes a call of [`Op::Native`]. If `intrinsic` is set, it starts with
    /// [`Op::Intrinsic`].
    pub fn of(file: &ClassFile, method: &MethodInfo, intrinsic: bool) -> Result<Translation, Error> {
        emit::Translator::new(file, method)?.run(file, method, intrinsic)
    }

    /// The bytecode instruction that the instruction at `index` came from.
    #[inline]
    pub fn pc(&self, index: usize) -> Pc {
        self.positions[index].pc
    }

    /// The registers that hold references just before the instruction at `index` runs.
    pub fn references(&self, index: usize) -> impl Iterator<Item = usize> + '_ {
        let words = &self.maps[self.positions[index].map as usize..][..self.registers.div_ceil(64)];
        words.iter().enumerate().flat_map(|(number, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| 64 * number + rest.trailing_zeros() as usize)
        })
    }
}
