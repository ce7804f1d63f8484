//! A failure that an initializer catches and keeps in a static, for other methods to throw later.

use tenon_classfile::{Instruction, Opcode};

use super::flow::Run;
use super::{Act, Basis, Doom, Manner, Shape, Value};
use crate::handler::straight;
use crate::program::FieldId;

impl Run<'_, '_> {
    /// Notes where the handler of the current instruction puts a failure.
    pub(super) fn keep_failure(&mut self, doom: Doom) {
        let is_certain = self.is_initializer() && !self.is_conditional(self.pc) && !self.is_off_default;
        let Some(failure) = doom.failure.filter(|_| is_certain) else { return };
        let (code, error) = (self.code, self.program.class(doom.error));
        let handler = code.handlers_at(self.pc).find(|it| code.takes(it, error));
        let stores =
            handler.into_iter().flat_map(|it| straight(code, it.target)).filter(|it| it.opcode == Opcode::Putstatic);
        for field in stores.filter_map(|it| code.field(&it)) {
            if [&b"Throwable;"[..], b"Error;", b"Exception;"]
                .iter()
                .any(|it| self.program.field(field).descriptor().ends_with(it))
            {
                self.evaluator.kept.insert(field, self.evaluator.failures[failure as usize].clone());
            }
        }
    }

    /// The value of a static that holds a failure. Code that goes straight on to throw fails with it.
    pub(super) fn kept_failure(&mut self, field: FieldId) -> Option<Value> {
        let failure = self.evaluator.kept.get(&field)?.clone();
        let end =
            straight(self.code, self.pc).last().and_then(|it| Instruction::decode(self.code.bytes, it.next_pc()).ok());
        if end.is_some_and(|it| it.opcode == Opcode::Athrow) {
            self.act(Act::Fail(failure), Manner::empty());
        }
        Some(Value::new(Shape::Object, Basis::Probe))
    }
}
