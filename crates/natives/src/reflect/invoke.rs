//! Calls through reflection, with the boxing and widening that they need (JLS 5.1.2, 5.1.7).

use super::member::method_of;
use crate::prelude::*;

natives! {
    "jdk/internal/reflect/NativeMethodAccessorImpl" | "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        invoke0(t, method: Handle, receiver: Option<Handle>, arguments: Option<Handle>) => {
            invoke(t, method, receiver, arguments)
        };
    }
    "jdk/internal/reflect/NativeConstructorAccessorImpl"
    | "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" {
        newInstance0(t, constructor: Handle, arguments: Option<Handle>) => {
            let method = method_of(t, constructor);
            let object = instantiate(t, method.holder)?;
            call(t, method, Some(object), get!(t, constructor, parameterTypes), arguments).map(|_| object)
        };
    }
}

/// Makes an instance without a constructor, as reflection and JNI do, or throws `InstantiationException`.
pub(crate) fn instantiate(t: &mut Thread, class: ClassRef) -> Result<Handle> {
    if class.check_instantiable().is_err() || class.is_array() {
        return Err(t.throw_new("java/lang/InstantiationException", class.binary_name()));
    }
    if class == vm().known().class {
        return Err(t.throw_new("java/lang/IllegalAccessException", class.binary_name()));
    }
    t.new_instance(class)
}

/// Wraps a value whose descriptor starts with `letter`.
pub(crate) fn boxed(t: &mut Thread, letter: u8, value: Value) -> Result<Option<Handle>> {
    match letter {
        b'V' => Ok(None),
        b'L' | b'[' => Ok(value.object()),
        _ => t.boxed(letter, value).map(Some),
    }
}

/// The type and the value in a box.
pub(crate) fn unboxed(t: &Thread, object: Handle) -> Option<(u8, Value)> {
    let letter = object.class().unboxed()?;
    Some((letter, object.get_value(t, object.class().offset("value"), letter)))
}

/// Converts between primitive types where that loses no magnitude, or throws `IllegalArgumentException`.
pub(super) fn widen(t: &mut Thread, (from, value): (u8, Value), to: u8) -> Result<Value> {
    Ok(match (from, to, value) {
        _ if from == to => value,
        (b'B', b'S', _) | (b'B' | b'S' | b'C', b'I', _) => value,
        (b'B' | b'S' | b'C' | b'I', b'J', _) => i64::from(value.int()).into(),
        (b'B' | b'S' | b'C' | b'I', b'F', _) => (value.int() as f32).into(),
        (b'B' | b'S' | b'C' | b'I', b'D', _) => f64::from(value.int()).into(),
        (_, b'F', Value::Long(long)) => (long as f32).into(),
        (_, b'D', Value::Long(long)) => (long as f64).into(),
        (_, b'D', Value::Float(float)) => f64::from(float).into(),
        _ => return Err(mismatch(t)),
    })
}

fn mismatch(t: &mut Thread) -> tenon_vm::Thrown {
    t.throw_new(ILLEGAL_ARGUMENT, "argument type mismatch")
}

/// The value of primitive type `to` that an object holds.
pub(super) fn unbox_as(t: &mut Thread, object: Option<Handle>, to: u8) -> Result<Value> {
    let object = object.ok_or_else(|| t.throw_bare(ILLEGAL_ARGUMENT))?;
    let contents = unboxed(t, object).ok_or_else(|| mismatch(t))?;
    widen(t, contents, to)
}

fn invoke(
    t: &mut Thread,
    object: Handle,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<Option<Handle>> {
    let method = method_of(t, object);
    t.initialize(method.holder)?;
    let receiver = (!method.is_static()).then(|| t.non_null(receiver)).transpose()?;
    if receiver.is_some_and(|receiver| !receiver.is_instance_of(method.holder)) {
        return Err(t.throw_new(ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
    }
    let result = call(t, method, receiver, get!(t, object, parameterTypes), arguments)?;
    boxed(t, method.result, result)
}

fn call(
    t: &mut Thread,
    method: MethodRef,
    receiver: Option<Handle>,
    types: Value,
    given: Option<Handle>,
) -> Result<Value> {
    let types = t.non_null(types.object())?;
    if types.length() != given.map_or(0, Handle::length) {
        return Err(t.throw_new(ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    let mut values: Vec<Value> = receiver.into_iter().map(Value::from).collect();
    for index in 0..types.length() {
        let argument = given.and_then(|given| given.element(t, index));
        values.push(match t.non_null(types.element(t, index))?.mirrored() {
            Type::Primitive(letter) => unbox_as(t, argument, letter)?,
            Type::Class(class) if argument.is_none_or(|it| it.is_instance_of(class)) => argument.into(),
            Type::Class(_) => return Err(mismatch(t)),
        });
    }
    let result = if method.is_virtual() { t.call_virtual(method, &values) } else { t.call(method, &values) };
    result.or_else(|thrown| {
        let cause = t.catch(thrown);
        let class = t.system_class("java/lang/reflect/InvocationTargetException")?;
        let wrapper = t.construct(class, "(Ljava/lang/Throwable;)V", &[cause.into()])?;
        Err(t.throw(wrapper))
    })
}
