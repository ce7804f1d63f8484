//! String concatenation: the calls of `StringConcatHelper` that `StringConcatFactory` would arrange.

use tenon_classfile::descriptor::{Kind, MethodType};
use tenon_classfile::{Constant, MethodFlags, Opcode, Signature, utf16};

use super::writer::{ClassWriter, Code};
use super::{Attempt, ENTRY, Request, STRING, argument, require};
use crate::interpreter::Site;
use crate::{Thread, Type, vm};

pub(super) const FACTORY: &[u8] = b"java/lang/invoke/StringConcatFactory";
pub(super) const BOOTSTRAP: &[u8] = b"makeConcatWithConstants";
/// The most slots that the arguments may take.
pub(super) const MAX_SLOTS: usize = 200;
/// What stands in a recipe for an argument, and for a constant.
pub(super) const ARGUMENT: u8 = 1;
pub(super) const CONSTANT: u8 = 2;

const HELPER: &[u8] = b"java/lang/StringConcatHelper";
const STRING_TYPE: &[u8] = b"Ljava/lang/String;";
const STRINGIFIER: &[u8] = b"(Ljava/lang/Object;)Ljava/lang/String;";

pub(super) fn link(t: &mut Thread, mut request: Request) -> Attempt<Site> {
    let recipe = argument!(request, Constant::String { value } => request.text(value));
    // The text before each argument, and that after the last.
    let mut texts = Vec::new();
    for piece in recipe.split(|&byte| byte == ARGUMENT) {
        let mut parts = piece.split(|&byte| byte == CONSTANT);
        let mut text = parts.next().unwrap_or_default().to_vec();
        for part in parts {
            text.extend(argument!(request, Constant::String { value } => request.text(value)).iter().chain(part));
        }
        texts.push(text);
    }
    let (types, descriptor) = (&request.types.parameters, request.types.descriptor);
    require(request.arguments.len() == 0 && texts.len() == types.len() + 1 && !types.is_empty())?;
    require(
        request.types.result == vm().known().string.into() && MethodType(descriptor).parameter_slots() <= MAX_SLOTS,
    )?;
    let erase = |of: &Type| of.class().map_or(vec![of.letter()], |_| b"Ljava/lang/Object;".to_vec());
    let erased = [&b"("[..], &types.iter().flat_map(erase).collect::<Vec<_>>(), b")", STRING_TYPE].concat();
    let mut class = ClassWriter::new(b"java/lang/String$$StringConcat".to_vec());
    if let ([Type::Class(_)], [prefix, suffix], 24..) = (&**types, &*texts, vm().release())
        && !prefix.is_empty()
        && !suffix.is_empty()
    {
        return enclose(t, &request, class, [prefix, suffix]);
    }
    class.method(MethodFlags::STATIC, Signature::new(ENTRY, &erased), 7, |code| {
        let is_simple = types.iter().all(|of| of.class().is_some());
        match (is_simple, &*texts.iter().map(Vec::as_slice).collect::<Vec<_>>()) {
            (true, [[], []]) => helper(code.object(0), b"newStringOf", STRINGIFIER),
            (true, [[], suffix]) => join(code.object(0).string(suffix)),
            (true, [prefix, []]) => join(code.string(prefix).object(0)),
            (true, [[], [], []]) => join(code.object(0).object(1)),
            (_, texts) => fill(code, types, texts),
        }
        code.finish(b'L');
    });
    Ok(request.site(request.define_in_jdk(t, class)?, None))
}

/// From JDK 24 on, one object between two texts is left to a `Concat1`, whose frame shows in stack traces.
fn enclose(t: &mut Thread, request: &Request, mut class: ClassWriter, texts: [&[u8]; 2]) -> Attempt<Site> {
    let texts = t.new_object_array(vm().known().string, texts, |t, text| t.intern_modified_utf8(text).map(Some))?;
    let holder = t.system_class("java/lang/StringConcatHelper$Concat1")?;
    let appendix = t.construct(holder, "([Ljava/lang/String;)V", &[texts.into()])?;
    let descriptor = [b"(Ljava/lang/Object;L", holder.name(), b";)", STRING_TYPE].concat();
    class.method(MethodFlags::STATIC, Signature::new(ENTRY, &descriptor), 2, |code| {
        code.object(1).object(0).call(Opcode::Invokevirtual, holder.name(), b"concat", STRINGIFIER).finish(b'L');
    });
    Ok(request.site(request.define_in_jdk(t, class)?, Some(appendix)))
}

fn helper(code: &mut Code<'_>, name: &[u8], descriptor: &[u8]) {
    code.call(Opcode::Invokestatic, HELPER, name, descriptor);
}

fn join(code: &mut Code<'_>) {
    helper(code, b"simpleConcat", b"(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/String;");
}

/// Measures the result, makes its array, and fills that from the end.
fn fill(code: &mut Code<'_>, types: &[Type], texts: &[&[u8]]) {
    // The slot of each argument and its type, once all but the integers have become strings.
    let (mut operands, mut slot) = (Vec::new(), 0);
    for letter in types.iter().map(|of| of.letter()) {
        operands.push(match letter {
            b'Z' => (slot, &b"Z"[..]),
            b'C' => (slot, &b"C"[..]),
            b'J' => (slot, &b"J"[..]),
            b'B' | b'S' | b'I' => (slot, &b"I"[..]),
            b'F' | b'D' => {
                let descriptor = [&[b'(', letter, b')'], STRING_TYPE].concat();
                code.load(Kind::of(letter), slot).call(Opcode::Invokestatic, STRING, b"valueOf", &descriptor);
                (code.keep(), STRING_TYPE)
            }
            _ => {
                helper(code.object(slot), b"stringOf", STRINGIFIER);
                (code.keep(), STRING_TYPE)
            }
        });
        slot += Kind::of(letter).slots();
    }
    // The helper keeps the length in the low half of a `long`, and the coder above it.
    let units = || texts.iter().flat_map(|text| utf16(text));
    code.long(units().count() as u64 | u64::from(units().any(|unit| unit > 0xFF)) << 32);
    for &(slot, of) in &operands {
        helper(code.load(Kind::of(of[0]), slot), b"mix", &[b"(J", of, b")J"].concat());
    }
    helper(code.op(Opcode::Dup2), b"newArray", b"(J)[B");
    let buffer = code.keep();
    let prepend = |code: &mut Code<'_>, of: &[u8], prefix: &[u8]| {
        // Up to JDK 21, `null` stands for no prefix.
        if prefix.is_empty() && vm().release() <= 21 {
            code.op(Opcode::AconstNull)
        } else {
            code.string(prefix)
        };
        helper(code, b"prepend", &[b"(J[B", of, STRING_TYPE, b")J"].concat());
    };
    if let [.., suffix @ [_, ..]] = texts {
        prepend(code.object(buffer).string(suffix), STRING_TYPE, b"");
    }
    for (&(slot, of), prefix) in operands.iter().zip(texts).rev() {
        prepend(code.object(buffer).load(Kind::of(of[0]), slot), of, prefix);
    }
    helper(code.object(buffer).op(Opcode::DupX2).op(Opcode::Pop), b"newString", b"([BJ)Ljava/lang/String;");
}
