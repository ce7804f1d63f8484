//! Tells the code that hands out an enum's constants from the code that only tests for them.

use tenon_classfile::descriptor::{Kind, mentioned_classes};
use tenon_classfile::{ClassFlags, FieldFlags, Instructions, MethodFlags, Opcode};
use tenon_link::{Cause, ClassId};

use super::flow::Run;
use super::{Act, Manner};
use crate::body::{Callee, FieldLink, Traits};

impl Run<'_, '_> {
    /// The opcodes of the instructions after the current one.
    fn following(&self) -> impl Iterator<Item = Opcode> {
        Instructions::new(self.code.bytes, self.pc).skip(1).map(|it| it.opcode)
    }

    /// Notes that a static of an enum is read.
    pub(super) fn read_enum_static(&mut self, field: FieldLink) {
        let flags = self.program.field(field.id).flags();
        if flags.contains(FieldFlags::ENUM) {
            let is_comparison = |opcode| matches!(opcode, Opcode::IfAcmpeq | Opcode::IfAcmpne);
            let next: [_; 2] = std::array::from_fn(|at| self.following().nth(at).unwrap_or(Opcode::Nop));
            if is_comparison(next[0]) || next[0].is_load() && is_comparison(next[1]) {
                self.tests_constants = true;
            } else if !(self.is_numbered() || next[0] == Opcode::Aastore && self.lists_constants(field.id.class)) {
                self.act(Act::Supply(field.id.class, Some(field.id.index)), Manner::empty());
            }
        } else if flags.contains(FieldFlags::SYNTHETIC) && field.kind == Kind::Reference && !self.is_initializer() {
            // The compiler's array of all the constants.
            self.supply_all(field.id.class);
        }
    }

    /// Whether the constant just read only gives its ordinal to the table of a `switch`.
    fn is_numbered(&self) -> bool {
        let mut next = Instructions::new(self.code.bytes, self.pc).skip(1);
        next.next().and_then(|it| self.code.callee(&it)).is_some_and(|it| it.is(Traits::ENUM))
            && next.nth(1).is_some_and(|it| it.opcode == Opcode::Iastore)
    }

    /// Whether this is where the compiler makes the array of all the constants: right after the last is made.
    fn lists_constants(&self, class: ClassId) -> bool {
        let is_constant = |field| self.body.class.field(field).flags().contains(FieldFlags::ENUM);
        class == self.method.class
            && match self.is_initializer() {
                true => self.writes.last().is_some_and(|write| is_constant(write.1)),
                false => self.program.method(self.method).flags().contains(MethodFlags::SYNTHETIC),
            }
    }

    /// Notes a class literal. From an enum's, the JDK makes its constants.
    pub(super) fn supply_literal(&mut self, class: ClassId) {
        if self.program.known(class).is_enum && !self.is_only_inspected() {
            self.supply_all(class);
        }
    }

    /// Notes that any constant of a class can be had, if it is an enum.
    fn supply_all(&mut self, class: ClassId) {
        if self.program.known(class).is_enum {
            self.act(Act::Supply(class, None), Manner::empty());
        }
    }

    /// Whether a call is `values().length`, which sizes the table of a `switch`.
    pub(super) fn only_counts_constants(&self, callee: Callee) -> bool {
        self.program.known(callee.class).is_enum
            && callee.is(Traits::STATIC)
            && self.program.signature(callee.method()).name == b"values"
            && self.following().next() == Some(Opcode::Arraylength)
    }

    /// Notes a call with which the JDK gets from some constants to the others: those of any enum that this method uses.
    pub(super) fn derive_constants(&mut self, name: &[u8]) {
        if matches!(name, b"complementOf" | b"range" | b"getDeclaringClass" | b"getEnumConstants") {
            let code = self.code;
            code.instructions().filter_map(|it| code.field(&it)).for_each(|field| self.supply_all(field.class));
        }
    }

    /// Notes the constants that an element of an annotation can give.
    pub(super) fn read_annotation(&mut self, element: Callee) {
        let (program, class) = (self.program, self.program.class(element.class));
        if class.flags().contains(ClassFlags::ANNOTATION) {
            for name in mentioned_classes(program.signature(element.method()).descriptor) {
                if let Ok(result) = program.linking().load(class.loader(), name, Cause::Request) {
                    self.supply_all(program.id(&result));
                }
            }
        }
    }
}
