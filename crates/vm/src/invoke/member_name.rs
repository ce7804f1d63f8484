//! The native methods of `MethodHandleNatives`, most of which fill in or read a `MemberName`.

use std::sync::atomic::{Ordering, fence};

use tenon_classfile::{Opcode, ReferenceKind, Signature, Tag};
use tenon_link::{Fault, Field, LinkError};

use super::{MEMBER_NAME, NATIVES};
use crate::class::Dispatch;
use crate::{ClassRef, Handle, MethodRef, Native, Result, RuntimeClass, RuntimeMethod, Thread, Value, vm};

const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const KIND_SHIFT: i32 = 24;
/// The mode of `MethodHandles.publicLookup`, whose caller stands for no real class.
const UNCONDITIONAL: i32 = 0x20;

/// The code of a native method of `java.lang.invoke`, if the VM has it.
pub(crate) fn native(method: MethodRef) -> Option<Native> {
    if method.is_signature_polymorphic() {
        let message = format!(
            "{}.{} cannot be invoked reflectively",
            method.holder.binary_name().rsplit('.').next()?,
            tenon_classfile::text(method.name())
        );
        return Some(Native::raw(move |t, _| Err(t.throw_new("java/lang/UnsupportedOperationException", &message))));
    }
    (method.holder.name() == NATIVES.as_bytes()).then_some(())?;
    Some(match method.name() {
        // No compiled code depends on a call site, and the VM checks none of the JDK's constants.
        b"registerNatives" | b"clearCallSiteContext" => Native::raw(|_, _| Ok(Value::Void)),
        b"getNamedCon" => Native::raw(|_, _| Ok(Value::Int(0))),
        b"init" => Native::new(init),
        b"expand" => Native::new(expand),
        b"resolve" => Native::new(resolve),
        b"objectFieldOffset" | b"staticFieldOffset" => {
            Native::new(|_: &mut Thread, member: Handle| Ok(member.get::<i64>(injected(member) + 8)))
        }
        b"staticFieldBase" => Native::new(|t: &mut Thread, member: Handle| Ok(member.field(t, "clazz"))),
        b"getMemberVMInfo" => Native::new(vm_info),
        b"setCallSiteTargetNormal" | b"setCallSiteTargetVolatile" => {
            Native::new(|_: &mut Thread, site: Handle, target: Handle| {
                // A subclass may have a field of the same name.
                let base = site.class().lineage().find(|class| class.name() == b"java/lang/invoke/CallSite");
                base.inspect(|base| site.set_object(RuntimeClass::of(base).offset("target"), Some(target)));
                fence(Ordering::SeqCst);
                Ok(())
            })
        }
        _ => return None,
    })
}

fn injected(member: Handle) -> usize {
    member.class().injected_offset()
}

impl Handle {
    /// The method that this `MemberName` has been resolved to.
    pub fn member_method(self) -> Option<MethodRef> {
        debug_assert!(self.class().name() == MEMBER_NAME.as_bytes());
        // SAFETY: only `set_method` writes this word, and `clazz` keeps the method alive.
        unsafe { std::ptr::with_exposed_provenance::<RuntimeMethod>(self.get::<u64>(injected(self)) as usize).as_ref() }
    }
}

impl Thread {
    /// Makes a `MemberName` stand for `method`, as a call through the method's own class would find it.
    pub fn init_member_name(&mut self, member: Handle, method: MethodRef) -> Result {
        set_method(self, member, method, method.holder, method.dispatch() != Dispatch::Direct)
    }
}

fn set_method(t: &mut Thread, member: Handle, method: MethodRef, named: ClassRef, selects: bool) -> Result {
    let (sort, kind, class) = match () {
        () if method.is_static() => (IS_METHOD, ReferenceKind::InvokeStatic, method.holder),
        () if method.signature().is_constructor() => (IS_CONSTRUCTOR, ReferenceKind::InvokeSpecial, method.holder),
        () if !selects => (IS_METHOD, ReferenceKind::InvokeSpecial, method.holder),
        () if !method.holder.is_interface() => (IS_METHOD, ReferenceKind::InvokeVirtual, method.holder),
        () if named.is_interface() => (IS_METHOD, ReferenceKind::InvokeInterface, method.holder),
        () => (IS_METHOD, ReferenceKind::InvokeVirtual, named),
    };
    let sensitivity = if method.is_caller_sensitive() { CALLER_SENSITIVE } else { 0 };
    member.set_field("flags", i32::from(method.flags().bits()) | sort | sensitivity | (kind as i32) << KIND_SHIFT);
    member.set_field("clazz", t.mirror(class)?);
    member.set(injected(member), std::ptr::from_ref(method).expose_provenance() as u64);
    member.set::<i64>(injected(member) + 8, if selects { 0 } else { -2 });
    Ok(())
}

fn set_field(t: &mut Thread, member: Handle, field: &Field, writes: bool) -> Result {
    let kind = match (field.is_static(), writes) {
        (false, false) => ReferenceKind::GetField,
        (true, false) => ReferenceKind::GetStatic,
        (false, true) => ReferenceKind::PutField,
        (true, true) => ReferenceKind::PutStatic,
    };
    member.set_field(
        "flags",
        i32::from(field.flags().bits())
            | IS_FIELD
            | if RuntimeClass::is_trusted_final(field) { TRUSTED_FINAL } else { 0 }
            | (kind as i32) << KIND_SHIFT,
    );
    member.set_field("clazz", t.mirror(RuntimeClass::of(&field.class))?);
    member.set(injected(member) + 8, RuntimeClass::offset_of(field) as i64);
    Ok(())
}

/// The class in the field `clazz` of a `MemberName` or a reflected member.
fn class_of(t: &Thread, member: Handle) -> Option<ClassRef> {
    member.field(t, "clazz").object()?.mirrored().class()
}

/// Fills in a `MemberName` from a reflected `Method`, `Constructor` or `Field`.
fn init(t: &mut Thread, member: Handle, reflected: Handle) -> Result {
    let (Some(class), index) = (class_of(t, reflected), reflected.field(t, "slot").int() as u16) else { return Ok(()) };
    if reflected.class().name() == b"java/lang/reflect/Field" {
        return set_field(t, member, &class.field(index), false);
    }
    // The JDK makes these itself, since they have no one type.
    let method = class.runtime_method(index);
    if method.is_signature_polymorphic() {
        Ok(())
    } else {
        t.link(class).and_then(|()| t.init_member_name(member, method))
    }
}

/// Gives a `MemberName` that the VM made its name and descriptor.
fn expand(t: &mut Thread, member: Handle) -> Result {
    let method = member.member_method().ok_or_else(|| t.throw_new("java/lang/InternalError", "nothing to expand"))?;
    for (field, text) in [("name", method.name()), ("type", method.descriptor())] {
        if member.field(t, field).object().is_none() {
            member.set_field(field, t.intern_modified_utf8(text)?);
        }
    }
    Ok(())
}

/// What the JDK's assertions expect of a resolved member: its index, and its class or itself.
fn vm_info(t: &mut Thread, member: Handle) -> Result<Handle> {
    let index = t.boxed(b'J', member.get::<i64>(injected(member) + 8).into())?;
    let target = if member.member_method().is_some() { Some(member) } else { member.field(t, "clazz").object() };
    t.new_object_array(vm().known().object, [Some(index), target], |_, each| Ok(each))
}

/// The descriptor of a `MethodType` or a `Class`, or a string that is one.
fn descriptor(t: &Thread, of: Handle) -> Vec<u8> {
    let known = vm().known();
    if of.class() == known.string {
        return t.modified_utf8(of);
    } else if of.class() == known.class {
        return of.mirrored().descriptor();
    }
    let part = |mirror: Option<Handle>| mirror.map(|mirror| mirror.mirrored().descriptor()).unwrap_or_default();
    let mut text = vec![b'('];
    if let Some(parameters) = of.field(t, "ptypes").object() {
        (0..parameters.length()).for_each(|index| text.extend(part(parameters.element(t, index))));
    }
    text.push(b')');
    text.extend(part(of.field(t, "rtype").object()));
    text
}

fn resolve(
    t: &mut Thread,
    member: Handle,
    caller: Option<Handle>,
    mode: i32,
    speculative: bool,
) -> Result<Option<Handle>> {
    if member.member_method().is_some() {
        return Ok(Some(member));
    }
    let flags = member.field(t, "flags").int();
    let kind = ReferenceKind::from_number((flags >> KIND_SHIFT & 0xF) as u16);
    let (Some(class), Some(name), Some(of), Some(kind)) =
        (member.field(t, "clazz").object(), member.field(t, "name").object(), member.field(t, "type").object(), kind)
    else {
        return Err(t.throw_new("java/lang/IllegalArgumentException", "nothing to resolve"));
    };
    let (name, descriptor) = (t.modified_utf8(name), descriptor(t, of));
    let signature = Signature::new(&name, &descriptor);
    let named = class.mirrored().class().filter(|_| name != b"<clinit>");
    let Some(named) = named.map(|class| if class.is_array() { vm().known().object } else { class }) else {
        let error = if flags & IS_FIELD != 0 { "java/lang/NoSuchFieldError" } else { "java/lang/NoSuchMethodError" };
        return if speculative { Ok(None) } else { Err(t.throw_new(error, "resolution failed")) };
    };
    t.link(named)?;
    let caller = caller.and_then(|caller| caller.mirrored().class()).filter(|_| mode & UNCONDITIONAL == 0);
    let outcome = if flags & IS_FIELD != 0 {
        let writes = matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic);
        find_field(t, named, signature, caller).map(|field| set_field(t, member, &field, writes))
    } else {
        let opcode = if flags & IS_CONSTRUCTOR != 0 { Opcode::Invokespecial } else { kind.opcode() };
        find_method(t, named, signature, opcode, caller).map(|method| {
            set_method(
                t,
                member,
                method,
                named,
                opcode != Opcode::Invokespecial && method.dispatch() != Dispatch::Direct,
            )
        })
    };
    match outcome {
        Ok(filled) => filled.map(|()| Some(member)),
        Err(_) if speculative => Ok(None),
        Err(error) => Err(t.throw_link_error(&error)),
    }
}

/// Access to a field is the JDK's to check, but the caller's loader must agree on the field's type.
fn find_field(
    t: &mut Thread,
    named: ClassRef,
    signature: Signature<'_>,
    caller: Option<ClassRef>,
) -> Result<Field, LinkError> {
    let found = named.lookup_field(signature);
    match t.try_linking(|linking| linking.resolve_field(caller.unwrap_or(named), named, signature)) {
        Err(error) if matches!(error.fault(), Fault::FieldDenied { .. }) => found.ok_or(error),
        outcome => outcome,
    }
}

fn find_method(
    t: &mut Thread,
    named: ClassRef,
    signature: Signature<'_>,
    opcode: Opcode,
    caller: Option<ClassRef>,
) -> Result<MethodRef, LinkError> {
    let fits = |method: &tenon_link::Method| {
        method.is_static() == (opcode == Opcode::Invokestatic)
            && (!signature.is_constructor() || method.class == **named)
    };
    // A signature-polymorphic method is asked for with erased types, which need no check.
    let unchecked = named
        .lookup_method(signature)
        .filter(fits)
        .filter(|method| caller.is_none() || method.is_signature_polymorphic());
    let tag = if named.is_interface() { Tag::InterfaceMethodref } else { Tag::Methodref };
    let from = caller.unwrap_or(named);
    let method = unchecked
        .map_or_else(|| t.try_linking(|linking| linking.resolve_method(from, named, signature, tag, opcode)), Ok)?;
    let is_super_call = opcode == Opcode::Invokespecial && !method.is_abstract() && !method.is_signature_polymorphic();
    Ok(RuntimeMethod::of(&if is_super_call { from.select_special(named, &method)? } else { method }))
}
