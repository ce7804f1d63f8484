//! Pattern switches: the search for the first label that fits, as `SwitchBootstraps` defines it.

use tenon_classfile::descriptor::Kind;
use tenon_classfile::{ClassFlags, Constant, MethodFlags, Opcode, Signature};

use super::writer::{ClassWriter, Code, Jump};
use super::{Attempt, ENTRY, OBJECT, Request, Stop, require};
use crate::interpreter::Site;
use crate::{ClassRef, Thread, Type};

const ENUM: &[u8] = b"java/lang/Enum";
const INT: Type = Type::Primitive(b'I');

enum Label {
    Class(ClassRef),
    String(&'static [u8]),
    /// The name of an enum's constant.
    Constant(&'static [u8]),
    Integer(i32),
}

pub(super) fn link(t: &mut Thread, request: Request, is_enum: bool) -> Attempt<Site> {
    let (&[Type::Class(selector), INT], INT) = (&*request.types.parameters, request.types.result) else {
        return Err(Stop::Declined);
    };
    let extends_enum = selector.parent().is_some_and(|parent| parent.name() == ENUM);
    require(!is_enum || extends_enum && Type::Class(selector).modifiers().contains(ClassFlags::ENUM))?;
    let label = |index| match (request.from.pool().get(index), is_enum) {
        (Constant::Class { .. }, _) => {
            let class = t.resolve_class(request.from, index)?;
            require(!is_enum || class == selector).map(|()| Label::Class(class))
        }
        (Constant::String { value }, false) => Ok(Label::String(request.text(value))),
        (Constant::String { value }, true) => Ok(Label::Constant(request.text(value))),
        (Constant::Integer(value), false) => Ok(Label::Integer(value)),
        _ => Err(Stop::Declined),
    };
    let labels: Vec<_> = request.arguments.clone().map(label).collect::<Attempt<_>>()?;
    let mut class = ClassWriter::new([request.from.name(), b"$$TypeSwitch"].concat());
    class.method(MethodFlags::STATIC, Signature::new(ENTRY, request.types.descriptor), 2, |code| {
        code.load(Kind::Int, 1).int(labels.len() as i32 + 1);
        code.call(Opcode::Invokestatic, b"java/util/Objects", b"checkIndex", b"(II)I").op(Opcode::Pop);
        let present = code.object(0).jump(Opcode::Ifnonnull);
        code.int(-1).finish(b'I');
        code.land([present]);
        for (label, position) in labels.iter().zip(0..) {
            let mut misses = vec![code.load(Kind::Int, 1).int(position).jump(Opcode::IfIcmpgt)];
            label.test(code, &mut misses);
            code.int(position).finish(b'I');
            code.land(misses);
        }
        code.int(labels.len() as i32).finish(b'I');
    });
    Ok(request.site(request.define_nestmate(t, class)?, None))
}

impl Label {
    /// Goes on if the selector fits, and otherwise takes one of `misses`.
    fn test(&self, code: &mut Code<'_>, misses: &mut Vec<Jump>) {
        let unless = |code: &mut Code<'_>, class| code.object(0).class(Opcode::Instanceof, class).jump(Opcode::Ifeq);
        let equals = |code: &mut Code<'_>| {
            code.call(Opcode::Invokevirtual, OBJECT, b"equals", b"(Ljava/lang/Object;)Z").jump(Opcode::Ifeq)
        };
        let miss = match *self {
            Label::Class(class) => unless(code, class.name()),
            Label::String(text) => equals(code.string(text).object(0)),
            Label::Constant(name) => {
                equals(code.string(name).object(0).call(Opcode::Invokevirtual, ENUM, b"name", b"()Ljava/lang/String;"))
            }
            Label::Integer(value) => {
                let (number, character) = (&b"java/lang/Number"[..], &b"java/lang/Character"[..]);
                let other = unless(code, number);
                code.object(0).class(Opcode::Checkcast, number).call(
                    Opcode::Invokevirtual,
                    number,
                    b"intValue",
                    b"()I",
                );
                let compare = code.jump(Opcode::Goto);
                misses.push(unless(code.land([other]), character));
                code.object(0).class(Opcode::Checkcast, character);
                code.call(Opcode::Invokevirtual, character, b"charValue", b"()C");
                code.land([compare]).int(value).jump(Opcode::IfIcmpne)
            }
        };
        misses.push(miss);
    }
}
