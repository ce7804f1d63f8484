//! Facts about instructions that both verifiers need and the table of opcodes does not hold.

use tenon_classfile::{Instruction, Opcode, Switch};

use crate::types::Type;

/// What an array load or store expects the array to hold. `OBJECT` is any reference, and `BYTE` includes `boolean`.
#[inline]
pub(crate) fn array_component(opcode: Opcode) -> Type {
    const COMPONENTS: [Type; 8] =
        [Type::INT, Type::LONG, Type::FLOAT, Type::DOUBLE, Type::OBJECT, Type::BYTE, Type::CHAR, Type::SHORT];
    let first = if opcode < Opcode::Iastore { Opcode::Iaload } else { Opcode::Iastore };
    COMPONENTS[opcode as usize - first as usize]
}

/// Whether `array` is `null` or holds what [`array_component`] gave.
#[inline]
pub(crate) fn holds(array: Type, component: Type) -> bool {
    let actual = array.component();
    actual == component
        || actual == Type::NULL
        || component == Type::OBJECT && actual.is_reference()
        || component == Type::BYTE && actual == Type::BOOLEAN
}

/// The groups of slots that `pop` to `swap` take, from the top. No `long` or `double` may straddle two.
#[inline]
pub(crate) fn shuffled_groups(opcode: Opcode) -> &'static [u8] {
    match opcode {
        Opcode::Pop2 | Opcode::Dup2 => &[2],
        Opcode::DupX1 | Opcode::Swap => &[1, 1],
        Opcode::DupX2 => &[1, 2],
        Opcode::Dup2X1 => &[2, 1],
        Opcode::Dup2X2 => &[2, 2],
        _ => &[1],
    }
}

/// Before version 51, the padding of a switch must be zero.
pub(crate) fn has_bad_padding(code: &[u8], switch: &Instruction<'_>, major: u16) -> bool {
    let after = usize::from(switch.pc) + 1;
    major < 51 && code[after..after.next_multiple_of(4)].iter().any(|&byte| byte != 0)
}

pub(crate) fn has_sorted_keys(switch: Switch<'_>) -> bool {
    switch.cases().is_sorted_by(|a, b| a.0 < b.0)
}
