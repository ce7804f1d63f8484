//! Finds the code that waits for a setter which nothing calls: a feature that this application does not switch on.

use hashbrown::HashSet;
use tenon_classfile::{FieldFlags, Flow, Instruction, Instructions, Opcode, Pc};

use crate::body::{Code, Link};
use crate::program::{MethodId, Place, Program};
use crate::reach::{Reach, Subject};

/// Whether every way to an instruction needs an object in a private field, none of whose writers can run.
pub(crate) fn is_behind_unset_field(program: &Program<'_>, reach: &Reach, place: Place) -> bool {
    let Some(code) = program.code(place.method) else { return false };
    let (mut pending, mut seen) = (vec![0], HashSet::<Pc>::new());
    let mut has_decided = false;
    while let Some(start) = pending.pop() {
        let mut is_null = false;
        for instruction in Instructions::new(code.bytes, start) {
            // Another way may bring another value to the same test.
            if !is_null && !seen.insert(instruction.pc) {
                break;
            }
            if instruction.pc == place.pc {
                return false;
            }
            pending.extend(code.handlers_at(instruction.pc).map(|handler| handler.target));
            has_decided |= is_null && matches!(instruction.opcode, Opcode::Ifnull | Opcode::Ifnonnull);
            if !(is_null && instruction.opcode == Opcode::Ifnonnull) {
                pending.extend(instruction.targets().map(|target| target as Pc));
            }
            let falls_through = matches!(instruction.opcode.flow(), Flow::Next | Flow::Branch | Flow::Subroutine);
            if !falls_through || is_null && instruction.opcode == Opcode::Ifnull {
                break;
            }
            is_null = reads_unset_field(program, reach, code, &instruction);
        }
    }
    has_decided
}

/// A field with no writer at all is left out: reflection fills it.
fn reads_unset_field(program: &Program<'_>, reach: &Reach, code: Code<'_>, instruction: &Instruction<'_>) -> bool {
    let (Opcode::Getfield | Opcode::Getstatic, Some(Link::Field(link))) = (instruction.opcode, code.link(instruction))
    else {
        return false;
    };
    let (class, field) = (link.id.class, program.field(link.id));
    let mut writers = code.body.writers(field.index).peekable();
    class == code.body.class.id()
        && field.flags().contains(FieldFlags::PRIVATE)
        && !code.body.class.claims_nest()
        && writers.peek().is_some()
        && writers.all(|index| reach.id(Subject::Method(MethodId { class, index })).is_none())
}
