//! The operations of the graph.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{AtomicRmwOp, Opcode};
use smallvec::SmallVec;
use tenon_classfile::descriptor::Kind;
use tenon_heap::{ARRAY_BASE, LENGTH};
use tenon_vm::compiled::runtime::Routine;

use super::StateId;
use crate::flow::BlockId;

/// The number of a node, and of what it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    /// The number 0, and so `null`.
    pub const ZERO: Value = Value(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int,
    Long,
    Float,
    Double,
    Ref,
    /// What a register holds, to be read as whatever it is used for.
    Bits,
    Void,
}

impl Type {
    /// The type that holds a value whose descriptor starts with `letter`.
    pub fn of(letter: u8) -> Type {
        match Kind::of(letter) {
            _ if letter == b'V' => Type::Void,
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::Ref,
        }
    }
}

/// A question about two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Of references too.
    Int(IntCC),
    Long(IntCC),
    Float(FloatCC),
    Double(FloatCC),
    /// Whether the first is an instance of a class, or with `is` unset, whether it is not.
    Instance {
        class: u32,
        is: bool,
        /// Whether null counts as an instance, unless the value cannot be null.
        null: Option<bool>,
        /// A class that it has had, which is worth trying first.
        likely: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub test: Test,
    pub values: [Value; 2],
}

impl Condition {
    pub fn int(code: IntCC, left: Value, right: Value) -> Condition {
        Condition { test: Test::Int(code), values: [left, right] }
    }

    /// That an `int` is not 0, or a reference not null.
    pub fn is_set(value: Value) -> Condition {
        Condition::int(IntCC::NotEqual, value, Value::ZERO)
    }

    pub fn negated(self) -> Condition {
        let test = match self.test {
            Test::Int(code) => Test::Int(code.complement()),
            Test::Long(code) => Test::Long(code.complement()),
            Test::Float(code) => Test::Float(code.complement()),
            Test::Double(code) => Test::Double(code.complement()),
            Test::Instance { class, is, null, likely } => Test::Instance { class, is: !is, null, likely },
        };
        Condition { test, ..self }
    }
}

/// A kind of memory. Two accesses can meet only if they are to the same kind, or one is `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Never written.
    Constant,
    /// A field, by its class's id and its offset. A fixed one is written only by its constructor.
    Field {
        class: u32,
        offset: u32,
        is_fixed: bool,
    },
    /// The elements of arrays, by the first letter of their descriptor.
    Element(u8),
    Any,
}

/// How a load or a store finds its place: at the base, plus the offset, plus any index shifted left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub place: Place,
    /// The first letter of the value's descriptor.
    pub letter: u8,
    pub offset: u32,
    pub shift: u8,
    pub is_volatile: bool,
}

impl Access {
    pub const CLASS: Access = Access::plain(Place::Constant, b'I', 0);
    pub const LENGTH: Access = Access::plain(Place::Constant, b'I', LENGTH);

    pub const fn plain(place: Place, letter: u8, offset: usize) -> Access {
        Access { place, letter, offset: offset as u32, shift: 0, is_volatile: false }
    }

    pub fn element(letter: u8) -> Access {
        let shift = match letter {
            b'B' | b'Z' => 0,
            b'C' | b'S' => 1,
            b'J' | b'D' => 3,
            _ => 2,
        };
        Access { shift, ..Access::plain(Place::Element(letter), letter, ARRAY_BASE) }
    }
}

/// What a node does. Those marked *(state)* have the state that the interpreter takes over from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Constants belong to no block. An `int` has the upper half clear.
    Number(u64),
    /// One of the graph's constant objects.
    Object(u32),
    /// A slot of the method's arguments or, in a loop's code, a register of the interpreter's.
    Parameter(u16),
    /// The address of the VM's thread.
    Thread,
    /// Takes an input for each predecessor of its block.
    Phi,
    /// With the type of its input.
    Unary(Opcode, Type),
    /// Cuts an `int` down to the type with this letter.
    Narrow(u8),
    /// A division's divisor is not 0.
    Binary(Opcode),
    MultiplyAdd,
    /// The third input if the test holds of the first two, and else the fourth.
    Select(Test),
    /// From a base and perhaps an index. An index into `Any` place is a `long`.
    Load(Access),
    /// Of a value to a base and perhaps an index.
    Store(Access),
    /// Gives the old value. It takes a base, an index and an operand, or without an operation, the expected value too.
    Atomic(Access, Option<AtomicRmwOp>),
    /// Keeps accesses from moving across it and, if set, stores from passing later loads in the processor.
    Fence(bool),
    /// Exits unless the test holds. *(state)*
    Guard(Test),
    /// Exits if the thread is asked to stop. *(state)*
    Poll,
    /// The same, or if the machine stack is full. *(state)*
    CheckStack,
    /// Stands before a loop, with the state for guards that are taken out of it, how often they have failed, and
    /// whether it has been compiled by itself. That shows it to be long, and hides its further rounds from the profile.
    LoopEntry(u8, bool),
    /// An instance of the class with this id or, given a length that is not negative, an array. *(state)*
    New(u32),
    /// An array of arrays of the class with this id, or null if making it would collect or throw.
    NewMultiArray(u32),
    /// A Java call, through a routine or else the machine entry of its first input. Each slot follows. *(state)*
    Call(Option<Routine>),
    /// A routine that never collects. If set, it may write to the heap or order accesses.
    Routine(Routine, bool),
    /// Tells whether the intrinsic of the code at this address took the slots. If set, it may write to the heap.
    Intrinsic(usize, bool),
    /// The result of the last intrinsic.
    IntrinsicResult,
    /// Runs this one of the graph's vector loops. The loop that follows it makes the same kinds of access.
    Vectors(usize),
}

impl Op {
    /// Whether it gives the same result for the same inputs, and does nothing else.
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(
            self,
            Unary(..) | Narrow(_) | Binary(_) | MultiplyAdd | Select(_) | Load(Access { place: Place::Constant, .. })
        )
    }

    /// Whether it can go if nothing uses its result.
    pub fn is_removable(self) -> bool {
        match self {
            Op::Load(access) => !access.is_volatile,
            _ => {
                self.is_pure()
                    || matches!(self, Op::Parameter(_) | Op::Thread | Op::Phi | Op::New(_) | Op::IntrinsicResult)
            }
        }
    }

    /// Whether any place but a fixed field may be different afterwards.
    pub fn changes_all(self) -> bool {
        match self {
            Op::Load(access) => access.is_volatile,
            Op::Store(access) => access.is_volatile || access.place == Place::Any,
            Op::Routine(_, writes) | Op::Intrinsic(_, writes) => writes,
            _ => matches!(self, Op::Atomic(..) | Op::Fence(_) | Op::Call(_)),
        }
    }
}

pub type Inputs = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub kind: Type,
    pub inputs: Inputs,
    pub state: Option<StateId>,
    pub block: BlockId,
}

impl Node {
    /// The condition of a guard or a selection.
    pub fn condition(&self) -> Option<Condition> {
        let (Op::Guard(test) | Op::Select(test)) = self.op else { return None };
        Some(Condition { test, values: [self.inputs[0], self.inputs[1]] })
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.op, Op::Number(_) | Op::Object(_))
    }
}
