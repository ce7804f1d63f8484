//! A record's `equals`, `hashCode` and `toString`, as `ObjectMethods` defines them.

use tenon_classfile::descriptor::FieldType;
use tenon_classfile::{Constant, MethodFlags, Opcode, ReferenceKind, Signature, Tag};

use super::conversion::box_of;
use super::writer::{ClassWriter, Code};
use super::{Attempt, ENTRY, LOOKUP, Request, Stop, argument, concat, require};
use crate::interpreter::Site;
use crate::{Thread, Type, vm};

/// The rest of the bootstrap method's descriptor.
pub(super) const BOOTSTRAP: &[u8] = b"Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
    [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;";

const OBJECTS: &[u8] = b"java/util/Objects";

struct Record {
    name: &'static [u8],
    fields: Vec<Signature<'static>>,
}

pub(super) fn link(t: &mut Thread, mut request: Request) -> Attempt<Site> {
    let (from, known) = (request.from, vm().known());
    require(argument!(request, Constant::Class { name } => request.text(name)) == from.name())?;
    let names = argument!(request, Constant::String { value } => request.text(value));
    let mut record = Record { name: from.name(), fields: Vec::new() };
    while request.arguments.len() > 0 {
        let getter =
            argument!(request, Constant::MethodHandle { kind: ReferenceKind::GetField, reference } => reference);
        let getter = request.member(getter)?;
        let is_own = from.declared_field(getter.signature).is_some_and(|field| !field.is_static());
        require(is_own && getter.class_name == from.name())?;
        t.accessible_type(from, FieldType(getter.signature.descriptor))?;
        record.fields.push(getter.signature);
    }
    let mut class = ClassWriter::new([from.name(), b"$$ObjectMethods"].concat());
    let (entry, this) = (Signature::new(ENTRY, request.types.descriptor), Type::Class(from));
    match (request.name, &*request.types.parameters, request.types.result) {
        (b"equals", parameters, Type::Primitive(b'Z')) if parameters == [this, known.object.into()] => {
            class.method(MethodFlags::STATIC, entry, 4, |code| record.equals(code));
        }
        (b"hashCode", parameters, Type::Primitive(b'I')) if parameters == [this] => {
            class.method(MethodFlags::STATIC, entry, 3, |code| record.hash_code(code));
        }
        (b"toString", parameters, result) if parameters == [this] && result == known.string.into() => {
            let mirror = t.mirror(from)?;
            let simple = t.call_method(mirror, "getSimpleName", "()Ljava/lang/String;", &[])?.object();
            let recipe = record.recipe(&t.modified_utf8(simple.ok_or(Stop::Declined)?), names)?;
            class
                .method(MethodFlags::STATIC, entry, 2 * record.fields.len() + 1, |code| record.describe(code, &recipe));
        }
        _ => return Err(Stop::Declined),
    }
    Ok(request.site(request.define_nestmate(t, class)?, None))
}

impl Record {
    fn get(&self, code: &mut Code<'_>, slot: usize, field: Signature<'_>) {
        code.object(slot).member(Opcode::Getfield, Tag::Fieldref, self.name, field);
    }

    fn equals(&self, code: &mut Code<'_>) {
        let same = code.object(0).object(1).jump(Opcode::IfAcmpeq);
        let mut different = vec![code.object(1).class(Opcode::Instanceof, self.name).jump(Opcode::Ifeq)];
        let other = code.object(1).class(Opcode::Checkcast, self.name).keep();
        // The JDK compares the last component first.
        for &field in self.fields.iter().rev() {
            self.get(code, 0, field);
            self.get(code, other, field);
            different.push(match field.descriptor[0] {
                b'L' | b'[' => {
                    let descriptor = b"(Ljava/lang/Object;Ljava/lang/Object;)Z";
                    code.call(Opcode::Invokestatic, OBJECTS, b"equals", descriptor).jump(Opcode::Ifeq)
                }
                letter @ (b'F' | b'D') => {
                    let descriptor = [b'(', letter, letter, b')', b'I'];
                    code.call(Opcode::Invokestatic, box_of(letter), b"compare", &descriptor).jump(Opcode::Ifne)
                }
                b'J' => code.op(Opcode::Lcmp).jump(Opcode::Ifne),
                _ => code.jump(Opcode::IfIcmpne),
            });
        }
        code.land([same]).int(1).finish(b'Z');
        code.land(different).int(0).finish(b'Z');
    }

    fn hash_code(&self, code: &mut Code<'_>) {
        code.int(0);
        for &field in &self.fields {
            self.get(code.int(31).op(Opcode::Imul), 0, field);
            match field.descriptor[0] {
                b'L' | b'[' => code.call(Opcode::Invokestatic, OBJECTS, b"hashCode", b"(Ljava/lang/Object;)I"),
                letter => code.call(Opcode::Invokestatic, box_of(letter), b"hashCode", &[b'(', letter, b')', b'I']),
            };
            code.op(Opcode::Iadd);
        }
        code.finish(b'I');
    }

    fn recipe(&self, simple_name: &[u8], names: &[u8]) -> Attempt<Vec<u8>> {
        let is_plain = |byte: &u8| ![concat::ARGUMENT, concat::CONSTANT, b'%'].contains(byte);
        require(simple_name.iter().chain(names).all(is_plain) && 2 * self.fields.len() <= concat::MAX_SLOTS)?;
        let names: Vec<_> = names.split(|&byte| byte == b';').filter(|_| !names.is_empty()).collect();
        require(names.len() == self.fields.len() && names.iter().all(|name| !name.is_empty()))?;
        let components: Vec<_> = names.iter().map(|&name| [name, &[b'=', concat::ARGUMENT]].concat()).collect();
        Ok([simple_name, b"[", &components.join(&b", "[..]), b"]"].concat())
    }

    fn describe(&self, code: &mut Code<'_>, recipe: &[u8]) {
        if self.fields.is_empty() {
            return code.string(recipe).finish(b'L');
        }
        let mut site = b"(".to_vec();
        for &field in &self.fields {
            self.get(code, 0, field);
            let is_primitive = field.descriptor.len() == 1;
            site.extend(if is_primitive { field.descriptor } else { b"Ljava/lang/Object;" });
            // Its frames show in the trace of a component's `toString`.
            if !is_primitive && vm().release() < 19 {
                code.call(Opcode::Invokestatic, OBJECTS, b"toString", b"(Ljava/lang/Object;)Ljava/lang/String;");
            }
        }
        site.extend(b")Ljava/lang/String;");
        let rest = b"Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
        let descriptor = [LOOKUP, rest].concat();
        let (bootstrap, site) = (Signature::new(concat::BOOTSTRAP, &descriptor), Signature::new(b"concat", &site));
        code.call_site(concat::FACTORY, bootstrap, recipe, site).finish(b'L');
    }
}
