//! JNI: finding and calling methods and constructors. A `jmethodID` is a [`MethodRef`].
//!
//! One function serves every result type, and is there three times: for `...`, a `va_list` and an array.

use smallvec::SmallVec;
use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{Signature, text};
use tenon_vm::RuntimeMethod;

use super::abi::VaList;
use super::function::{Object, Text, pointer, value_of};
use crate::prelude::*;
use crate::reflect::invoke::instantiate;
use crate::reflect::member::{method_of, reflect_method};

const VIRTUAL: usize = 34;
const NONVIRTUAL: usize = 64;
const STATIC: usize = 114;
const NEW: usize = 28;

/// The places of one form of a family of calls, for each of the ten result types.
fn family(first: usize) -> std::iter::StepBy<std::ops::Range<usize>> {
    (first..first + 30).step_by(3)
}

functions! {
    33 => GetMethodID(t, class: Object, name: Text, descriptor: Text) { find(t, class, name, descriptor, false) }
    113 => GetStaticMethodID(t, class: Object, name: Text, descriptor: Text) { find(t, class, name, descriptor, true) }
    7 => FromReflectedMethod(t, object: Object) {
        let method = object.non_null(t).map(|object| method_of(t, object))?;
        t.initialize(method.holder).and_then(|()| pointer(method))
    }
    9 => ToReflectedMethod(t, _class: Object, method: MethodRef) { reflect_method(t, method) }
    27 => AllocObject(t, class: Object) { class.class(t).and_then(|class| instantiate(t, class)) }
    NEW + 1 => NewObjectV(t, class: Object, method: MethodRef, list: *mut VaList) {
        construct(t, class, method, Source::List(list))
    }
    NEW + 2 => NewObjectA(t, class: Object, method: MethodRef, array: *const u64) {
        construct(t, class, method, Source::Array(array))
    }
    family(VIRTUAL + 1) => CallMethodV(t, this: Object, method: MethodRef, list: *mut VaList) {
        call(t, Some(this), method, Source::List(list), method.is_virtual())
    }
    family(VIRTUAL + 2) => CallMethodA(t, this: Object, method: MethodRef, array: *const u64) {
        call(t, Some(this), method, Source::Array(array), method.is_virtual())
    }
    family(NONVIRTUAL + 1) =>
        CallNonvirtualMethodV(t, this: Object, _class: Object, method: MethodRef, list: *mut VaList) {
        call(t, Some(this), method, Source::List(list), false)
    }
    family(NONVIRTUAL + 2) =>
        CallNonvirtualMethodA(t, this: Object, _class: Object, method: MethodRef, array: *const u64) {
        call(t, Some(this), method, Source::Array(array), false)
    }
    family(STATIC + 1) => CallStaticMethodV(t, _class: Object, method: MethodRef, list: *mut VaList) {
        call(t, None, method, Source::List(list), false)
    }
    family(STATIC + 2) => CallStaticMethodA(t, _class: Object, method: MethodRef, array: *const u64) {
        call(t, None, method, Source::Array(array), false)
    }
}

variadic!(new_object, 3, "rcx", NewObjectV);
variadic!(call_method, 3, "rcx", CallMethodV);
variadic!(call_nonvirtual_method, 4, "r8", CallNonvirtualMethodV);
variadic!(call_static_method, 3, "rcx", CallStaticMethodV);

pub(super) fn fill_variadic(table: &mut super::Table) {
    table[NEW] = new_object as *const () as usize;
    let families: [(usize, unsafe extern "C" fn()); 3] =
        [(VIRTUAL, call_method), (NONVIRTUAL, call_nonvirtual_method), (STATIC, call_static_method)];
    for (first, function) in families {
        family(first).for_each(|place| table[place] = function as usize);
    }
}

fn find(t: &mut Thread, class: Object, name: Text, descriptor: Text, is_static: bool) -> Result<i64> {
    let signature = Signature::new(name.get().unwrap_or(b"<init>"), descriptor.bytes());
    let class = class.mirrored(t)?;
    let found = match class.class() {
        None => None,
        Some(class) => {
            t.initialize(class)?;
            if signature.name.starts_with(b"<") {
                class.declared_method(signature)
            } else {
                class.lookup_method(signature)
            }
        }
    };
    match found.filter(|method| method.is_static() == is_static) {
        Some(method) => pointer(RuntimeMethod::of(&method)),
        None => {
            let owner = class.descriptor();
            let [owner, name, descriptor] = [&owner[..], signature.name, signature.descriptor].map(text);
            let message = format!("{}{owner}.{name}{descriptor}", if is_static { "static " } else { "" });
            Err(t.throw_new("java/lang/NoSuchMethodError", message))
        }
    }
}

/// Where the arguments of a call are.
enum Source {
    List(*mut VaList),
    Array(*const u64),
}

fn call(t: &mut Thread, this: Option<Object>, method: MethodRef, source: Source, selects: bool) -> Result<Value> {
    let mut values = SmallVec::<[Value; 8]>::new();
    values.extend(this.map(|this| this.non_null(t)).transpose()?.map(Value::from));
    for (index, letter) in MethodType(method.descriptor()).parameters().map(|it| it.letter()).enumerate() {
        // SAFETY: C code vouches that the arguments match the descriptor.
        values.push(unsafe {
            match source {
                Source::List(list) if letter == b'F' => (f64::from_bits((*list).next(true)) as f32).into(),
                Source::List(list) => value_of(letter, (*list).next(letter == b'D')),
                Source::Array(array) => value_of(letter, array.add(index).read()),
            }
        });
    }
    // The JDK's own C code sometimes calls on with an exception pending.
    let earlier = t.take_exception();
    let result = if selects { t.call_virtual(method, &values) } else { t.call(method, &values) }?;
    earlier.map(|exception| t.throw(exception));
    Ok(result)
}

fn construct(t: &mut Thread, class: Object, method: MethodRef, source: Source) -> Result<Handle> {
    let object = class.class(t).and_then(|class| instantiate(t, class))?;
    call(t, Some(Object::of(Some(object))), method, source, false).map(|_| object)
}
