//! The conversions between a lambda's interface method and its implementation: which are allowed, and their code.

use tenon_classfile::Opcode;
use tenon_classfile::descriptor::{Kind, primitive_name};

use super::OBJECT;
use super::writer::Code;
use crate::{Result, Thread, Type};

pub(super) const VOID: Type = Type::Primitive(b'V');

/// The class that boxes a primitive type.
pub(super) fn box_of(letter: u8) -> &'static [u8] {
    crate::object::box_name(letter).as_bytes()
}

/// Identity, or a widening primitive conversion (JLS 5.1.2).
fn widens(from: u8, to: u8) -> bool {
    let rank = |letter| b"BSIJFD".iter().position(|&it| it == letter);
    from == to || rank(if from == b'C' { b'S' } else { from }).zip(rank(to)).is_some_and(|(from, to)| from < to)
}

/// Whether `LambdaMetafactory` adapts one type to another. With `may_cast`, a reference may be checked at run time.
pub(super) fn is_adaptable(t: &mut Thread, from: Type, to: Type, may_cast: bool) -> Result<bool> {
    Ok(match (from, to) {
        _ if from == VOID || to == VOID => from == to,
        (Type::Primitive(from), Type::Primitive(to)) => widens(from, to),
        (Type::Primitive(from), Type::Class(to)) => t.system_class(crate::object::box_name(from))?.is_subtype(to),
        (Type::Class(from), Type::Primitive(to)) => match from.unboxed() {
            Some(from) => widens(from, to),
            None => may_cast && from.name() != b"java/lang/Void",
        },
        (Type::Class(from), Type::Class(to)) => may_cast || from.is_subtype(to),
    })
}

impl Code<'_> {
    fn widen(&mut self, from: u8, to: u8) -> &mut Self {
        match (Kind::of(from), Kind::of(to)) {
            (Kind::Int, Kind::Long) => self.op(Opcode::I2l),
            (Kind::Int, Kind::Float) => self.op(Opcode::I2f),
            (Kind::Int, Kind::Double) => self.op(Opcode::I2d),
            (Kind::Long, Kind::Float) => self.op(Opcode::L2f),
            (Kind::Long, Kind::Double) => self.op(Opcode::L2d),
            (Kind::Float, Kind::Double) => self.op(Opcode::F2d),
            _ => self,
        }
    }

    /// Boxes the value on the stack, if it is primitive.
    pub fn wrap(&mut self, of: Type) -> &mut Self {
        let Type::Primitive(letter) = of else { return self };
        self.call(
            Opcode::Invokestatic,
            box_of(letter),
            b"valueOf",
            &[&[b'(', letter, b')', b'L'], box_of(letter), b";"].concat(),
        )
    }

    fn unwrap(&mut self, class: &[u8], letter: u8) -> &mut Self {
        let name = [primitive_name(letter).unwrap_or_default(), "Value"].concat();
        self.call(Opcode::Invokevirtual, class, name.as_bytes(), &[b'(', b')', letter])
    }

    fn cast(&mut self, from: &[u8], to: &[u8]) -> &mut Self {
        if from == to || to == OBJECT { self } else { self.class(Opcode::Checkcast, to) }
    }

    /// Converts the value on the stack to the type `to`. A reference is first checked to be a `dynamic`.
    pub fn convert(&mut self, from: Type, dynamic: Type, to: Type) -> &mut Self {
        let from = match (from, dynamic) {
            _ if from == VOID || to == VOID => return self,
            (Type::Class(from), Type::Class(dynamic)) => {
                self.cast(from.name(), dynamic.name());
                dynamic.into()
            }
            _ => from,
        };
        match (from, to) {
            (Type::Primitive(from), Type::Primitive(to)) => self.widen(from, to),
            (Type::Primitive(from), Type::Class(to)) => match to.unboxed() {
                Some(to) => self.widen(from, to).wrap(Type::Primitive(to)),
                None => self.wrap(Type::Primitive(from)).cast(box_of(from), to.name()),
            },
            (Type::Class(from), Type::Primitive(to)) => match from.unboxed() {
                Some(letter) => self.unwrap(from.name(), letter).widen(letter, to),
                None => {
                    let class = if matches!(to, b'Z' | b'C') { box_of(to) } else { b"java/lang/Number" };
                    self.cast(from.name(), class).unwrap(class, to)
                }
            },
            (Type::Class(from), Type::Class(to)) => self.cast(from.name(), to.name()),
        }
    }
}
