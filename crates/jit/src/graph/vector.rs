//! What a loop does to arrays, in a form that can be done for several rounds at once.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::IntCC;

use super::{Access, Op, Type};

/// How many rounds are done at once.
pub const LANES: i32 = 8;

/// The number of an input of the node that runs the loop. The first is the number of rounds, a multiple of [`LANES`].
#[derive(Clone, Copy)]
pub struct Input(pub usize);

/// The number of an earlier step, and so its value in each lane.
#[derive(Clone, Copy)]
pub struct Lanes(pub usize);

/// An array, and the index in the first round.
#[derive(Clone, Copy)]
pub struct Elements {
    pub access: Access,
    pub array: Input,
    pub first: Input,
}

pub enum Step {
    /// The same in every round.
    Invariant(Input),
    /// One more in each round, from this.
    Counter(Input),
    Load(Elements),
    /// Of one element, which the loop does not write, from an array and perhaps an index.
    LoadSame(Access, Vec<Input>),
    Store(Elements, Lanes),
    /// An [`Op::Unary`], [`Op::Narrow`] or [`Op::Binary`] that is not a shift.
    Compute(Op, Vec<Lanes>),
    Shift(Opcode, Lanes, Input),
    /// Of `int`s: the third where the first two compare so, and else the fourth.
    Select(IntCC, Vec<Lanes>),
}

/// A value that takes in something in each round, in an order that does not matter.
pub struct Reduction {
    pub opcode: Opcode,
    pub start: Input,
    pub term: Lanes,
}

#[derive(Default)]
pub struct VectorLoop {
    /// Each with the type of its lanes. Accesses are in the order of the program.
    pub steps: Vec<(Step, Type)>,
    /// What the node gives.
    pub reduction: Option<Reduction>,
}
