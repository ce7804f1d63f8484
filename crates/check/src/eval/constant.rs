//! Tells the code that hands out an enum's constants from the code that only tests for them.

use tenon_classfile::descriptor::{Kind, mentioned_classes};
use tenon_classfile::{ClassFlags, FieldFlags, Instruction, MethodFlags, Opcode};
use tenon_link::{Cause, ClassId};

use super::flow::Run;
use super::{Act, Manner, Shape, Value};
use crate::body::{Callee, Code, FieldLink, Traits};
use crate::program::Program;

impl Run<'_, '_> {
    fn is_followed_by(&self, opcode: Opcode) -> bool {
        self.following().next().is_some_and(|it| it.opcode == opcode)
    }

    /// Notes that a static of an enum is read.
    pub(super) fn read_enum_static(&mut self, field: FieldLink) {
        let flags = self.program.field(field.id).flags();
        if flags.contains(FieldFlags::ENUM) {
            if self.is_compared() {
                self.tests_constants = true;
            } else if !(self.is_numbered()
                || self.is_followed_by(Opcode::Aastore) && self.lists_constants(field.id.class))
            {
                self.act(Act::Supply(field.id.class, Some(field.id.index)), Manner::empty());
            }
        } else if flags.contains(FieldFlags::SYNTHETIC) && field.kind == Kind::Reference && !self.is_initializer() {
            // The compiler's array of all the constants.
            self.supply_all(field.id.class);
        }
    }

    /// Whether the constant just read only decides a branch on whether it is some other value.
    fn is_compared(&self) -> bool {
        let mut next = self.following().peekable();
        next.next_if(|it| it.opcode.is_load());
        match next.next() {
            Some(call) if is_equals(self.program, self.code, &call) => {
                next.next().is_some_and(|it| matches!(it.opcode, Opcode::Ifeq | Opcode::Ifne))
            }
            test => test.is_some_and(|it| matches!(it.opcode, Opcode::IfAcmpeq | Opcode::IfAcmpne)),
        }
    }

    /// Whether the constant just read only gives its ordinal to the table of a `switch`.
    fn is_numbered(&self) -> bool {
        let mut next = self.following();
        next.next().and_then(|it| self.code.callee(&it)).is_some_and(|it| it.is(Traits::ENUM))
            && next.nth(1).is_some_and(|it| it.opcode == Opcode::Iastore)
    }

    /// Whether this is where the compiler makes the array of all the constants: right after the last is made.
    fn lists_constants(&self, class: ClassId) -> bool {
        let is_constant = |field| self.body.class.field(field).flags().contains(FieldFlags::ENUM);
        class == self.method.class
            && match self.is_initializer() {
                true => self.writes.last().is_some_and(|write| {
                    is_constant(write.1) && !(write.1 + 1..self.body.class.field_count()).take(1).any(is_constant)
                }),
                false => self.program.method(self.method).flags().contains(MethodFlags::SYNTHETIC),
            }
    }

    /// Notes a class literal. From an enum's, the JDK makes its constants.
    pub(super) fn supply_literal(&mut self, class: ClassId) {
        let next = || self.code.callee(&self.following().next()?);
        let makes_empty = |it: Callee| {
            self.program.class(it.class).name() == b"java/util/EnumMap"
                || self.program.signature(it.method()).name == b"noneOf"
        };
        if self.program.known(class).is_enum && !self.is_only_inspected() && !next().is_some_and(makes_empty) {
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
            && self.is_followed_by(Opcode::Arraylength)
    }

    /// Notes the constants that a call of the JDK gets at.
    pub(super) fn derive_constants(&mut self, class: &[u8], name: &[u8], arguments: &[Value]) {
        match (class.strip_prefix(b"java/").unwrap_or_default(), name) {
            (b"lang/Enum", b"<init>") if self.lets_this_escape() => self.supply_all(self.method.class),
            (b"lang/Enum", b"valueOf") | (b"lang/Class", b"getEnumConstants") | (b"util/EnumSet", b"allOf")
                if matches!(arguments.first(), Some(Value { shape: Shape::Class(_), .. })) => {}
            (b"lang/Enum", b"valueOf")
            | (b"lang/Class", b"getEnumConstants")
            | (b"util/EnumSet", b"allOf" | b"complementOf" | b"range")
            | (b"io/ObjectInputStream" | b"io/ObjectInput", b"readObject") => {
                let code = self.code;
                code.instructions().filter_map(|it| code.field(&it)).for_each(|field| self.supply_all(field.class));
                self.act(Act::SupplyAny, Manner::empty());
            }
            _ => {}
        }
    }

    /// Whether a constructor uses its object for more than its fields and its superclass's constructor.
    fn lets_this_escape(&self) -> bool {
        let count = |wanted: &[Opcode]| self.code.instructions().filter(|it| wanted.contains(&it.opcode)).count();
        count(&[Opcode::Aload0]) > 1 + count(&[Opcode::Putfield, Opcode::Getfield])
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

/// Whether an instruction calls `Enum.equals`.
pub(crate) fn is_equals(program: &Program<'_>, code: Code<'_>, call: &Instruction<'_>) -> bool {
    code.callee(call).is_some_and(|it| {
        program.class(it.class).name() == b"java/lang/Enum" && program.signature(it.method()).name == b"equals"
    })
}
