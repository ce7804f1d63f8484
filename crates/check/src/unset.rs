//! Finds the code that waits for a setter which nothing calls: a feature that this application does not switch on.

use tenon_classfile::{FieldFlags, Instruction, Opcode};

use crate::body::{Code, arms};
use crate::program::{MethodId, Place, Program};
use crate::reach::{Reach, Subject};

/// Whether every way to an instruction needs an object in a private field, none of whose writers can run.
pub(crate) fn is_behind_unset_field(program: &Program<'_>, reach: &Reach, place: Place) -> bool {
    let Some(code) = program.code(place.method) else { return false };
    let mut has_decided = false;
    let passable = code.passable(|block| {
        let [.., read, test] = block else { return None };
        let is_null =
            matches!(test.opcode, Opcode::Ifnull | Opcode::Ifnonnull) && reads_unset_field(program, reach, code, read);
        has_decided |= is_null;
        arms(test).filter(|_| is_null).map(|(_, not_null)| not_null)
    });
    has_decided && !passable.contains(place.pc)
}

/// A field with no writer at all is left out: reflection fills it.
fn reads_unset_field(program: &Program<'_>, reach: &Reach, code: Code<'_>, instruction: &Instruction<'_>) -> bool {
    let is_read = matches!(instruction.opcode, Opcode::Getfield | Opcode::Getstatic);
    let Some(id) = code.field(instruction).filter(|_| is_read) else { return false };
    let (class, field) = (id.class, program.field(id));
    let mut writers = code.body.writers(field.index).peekable();
    class == code.body.class.id()
        && field.flags().contains(FieldFlags::PRIVATE)
        && !code.body.class.claims_nest()
        && writers.peek().is_some()
        && writers.all(|index| reach.id(Subject::Method(MethodId { class, index })).is_none())
}
