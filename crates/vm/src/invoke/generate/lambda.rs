//! Lambdas and method references: the class that `LambdaMetafactory` would make.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tenon_classfile::descriptor::MethodType;
use tenon_classfile::{Constant, MemberRef, MethodFlags, Opcode, PoolIndex, ReferenceKind, Signature, Tag};

use super::conversion::{VOID, is_adaptable};
use super::writer::{ClassWriter, Code};
use super::{Attempt, ENTRY, OBJECT, Request, Stop, Types, argument, require};
use crate::interpreter::Site;
use crate::{ClassRef, MethodRef, RuntimeMethod, Thread, vm};

/// The flags of `altMetafactory`.
const SERIALIZABLE: i32 = 1;
const MARKERS: i32 = 2;
const BRIDGES: i32 = 4;

const SERIALIZED: &[u8] = b"java/lang/invoke/SerializedLambda";
const SERIALIZED_CONSTRUCTOR: &[u8] = b"(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;I\
    Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V";

/// The method that a lambda calls.
struct Implementation {
    kind: ReferenceKind,
    reference: MemberRef<'static>,
    method: MethodRef,
    /// With the receiver first, and for a constructor, its class as the result.
    types: Types,
}

impl Implementation {
    fn resolve(t: &mut Thread, from: ClassRef, kind: ReferenceKind, index: PoolIndex) -> Attempt<Implementation> {
        use ReferenceKind::*;
        let (reference, named) = t.resolve_named(from, index)?;
        require(reference.tag != Tag::Fieldref && !named.is_array())?;
        require(named.is_interface() == (reference.tag == Tag::InterfaceMethodref))?;
        let mut types = Types::resolve(t, from, reference.signature.descriptor)?;
        let method = t.try_linking(|linking| {
            linking.link(named)?;
            linking.resolve_method(from, named, reference.signature, reference.tag, kind.opcode())
        });
        let method = RuntimeMethod::of(&method.map_err(|_| Stop::Declined)?);
        let is_inherited = method.flags().contains(MethodFlags::PROTECTED) && !from.shares_package_with(method.holder);
        require(!is_inherited && !method.is_signature_polymorphic() && method.is_static() == (kind == InvokeStatic))?;
        require(method.name().starts_with(b"<") == (kind == NewInvokeSpecial))?;
        match kind {
            InvokeStatic => {}
            NewInvokeSpecial => {
                require(method.holder == named && named.check_instantiable().is_ok())?;
                types.result = named.into();
            }
            _ => {
                require(kind != InvokeSpecial || named == from && method.holder == from && method.is_private())?;
                types.parameters.insert(0, named.into());
            }
        }
        Ok(Implementation { kind, reference, method, types })
    }

    fn has_receiver(&self) -> bool {
        !matches!(self.kind, ReferenceKind::InvokeStatic | ReferenceKind::NewInvokeSpecial)
    }

    /// The kind that `Lookup.revealDirect` would give.
    fn revealed_kind(&self) -> ReferenceKind {
        match self.kind {
            ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface => match self.method.holder.is_interface() {
                true => ReferenceKind::InvokeInterface,
                false => ReferenceKind::InvokeVirtual,
            },
            kind => kind,
        }
    }

    fn opcode(&self) -> Opcode {
        match (self.has_receiver(), self.reference.tag) {
            (false, _) => self.kind.opcode(),
            (true, Tag::InterfaceMethodref) => Opcode::Invokeinterface,
            (true, _) => Opcode::Invokevirtual,
        }
    }
}

struct Lambda {
    request: Request,
    /// The functional interface, then the markers.
    interfaces: Vec<ClassRef>,
    /// The interface's method, then its bridges.
    methods: Vec<Types>,
    implementation: Implementation,
    dynamic: Types,
    is_serializable: bool,
}

fn method_type(t: &mut Thread, request: &mut Request) -> Attempt<Types> {
    let descriptor = argument!(request, Constant::MethodType { descriptor } => request.text(descriptor));
    Ok(Types::resolve(t, request.from, descriptor)?)
}

fn integer(request: &mut Request, is_present: bool) -> Attempt<i32> {
    Ok(if is_present { argument!(request, Constant::Integer(value @ 0..) => value) } else { 0 })
}

pub(super) fn link(t: &mut Thread, request: Request, has_flags: bool) -> Attempt<Site> {
    let lambda = Lambda::resolve(t, request, has_flags)?;
    lambda.check(t)?;
    let class = lambda.request.define_nestmate(t, lambda.write())?;
    let only_instance = lambda.request.types.parameters.is_empty().then(|| t.allocate(class)).transpose()?;
    Ok(lambda.request.site(class, only_instance))
}

impl Lambda {
    fn resolve(t: &mut Thread, mut request: Request, has_flags: bool) -> Attempt<Lambda> {
        let mut interfaces = vec![request.types.result.class().ok_or(Stop::Declined)?];
        let mut methods = vec![method_type(t, &mut request)?];
        let (kind, reference) = argument!(request, Constant::MethodHandle { kind, reference } => (kind, reference));
        let implementation = Implementation::resolve(t, request.from, kind, reference)?;
        let dynamic = method_type(t, &mut request)?;
        let flags = integer(&mut request, has_flags)?;
        for _ in 0..integer(&mut request, flags & MARKERS != 0)? {
            let index = request.arguments.next().filter(|&index| request.from.pool().tag(index) == Tag::Class);
            let marker = t.resolve_class(request.from, index.ok_or(Stop::Declined)?)?;
            interfaces.extend(Some(marker).filter(|marker| !interfaces.contains(marker)));
        }
        for _ in 0..integer(&mut request, flags & BRIDGES != 0)? {
            let bridge = method_type(t, &mut request)?;
            require(methods.iter().all(|method| method.descriptor != bridge.descriptor))?;
            methods.push(bridge);
        }
        let (serializable, is_serializable) = (t.system_class("java/io/Serializable")?, flags & SERIALIZABLE != 0);
        match interfaces.iter().any(|interface| interface.is_subtype(serializable)) {
            true => require(is_serializable)?,
            false => interfaces.extend(is_serializable.then_some(serializable)),
        }
        require(request.arguments.len() == 0)?;
        Ok(Lambda { request, interfaces, methods, implementation, dynamic, is_serializable })
    }

    /// The linkage invariants of `LambdaMetafactory`, and that the class can be defined.
    fn check(&self, t: &mut Thread) -> Attempt {
        let Lambda { request, implementation, dynamic, .. } = self;
        let (captured, wanted) = (&request.types.parameters, &implementation.types.parameters);
        let is_open = |it: &ClassRef| it.class_file.as_ref().is_some_and(|file| file.permitted_subclasses().is_none());
        require(self.interfaces.iter().all(|interface| interface.is_interface() && is_open(interface)))?;
        // The class may override neither a final method of `Object` nor one that it has anyway.
        let is_taken = vm().known().object.methods().any(|method| method.name() == request.name);
        require(!is_taken && !request.name.starts_with(b"<") && request.name != b"writeReplace")?;
        require(wanted.len() == captured.len() + dynamic.parameters.len())?;
        for (position, (&given, &wanted)) in captured.iter().chain(&dynamic.parameters).zip(wanted).enumerate() {
            require(match position {
                0 if implementation.has_receiver() => given.is_subtype(wanted),
                _ if position < captured.len() => given == wanted,
                _ => is_adaptable(t, given, wanted, false)?,
            })?;
        }
        require(dynamic.result == VOID || is_adaptable(t, implementation.types.result, dynamic.result, true)?)?;
        for method in &self.methods {
            require(method.parameters.len() == dynamic.parameters.len())?;
            require(dynamic.parameters.iter().zip(&method.parameters).all(|(&it, &erased)| it.is_subtype(erased)))?;
            require(dynamic.result.is_subtype(method.result))?;
        }
        Ok(())
    }

    /// Puts or gets the field of a captured value.
    fn field(&self, code: &mut Code<'_>, opcode: Opcode, class: &[u8], position: usize) {
        let (name, descriptor) = self.field_signature(position);
        code.member(opcode, Tag::Fieldref, class, Signature::new(name.as_bytes(), &descriptor));
    }

    fn field_signature(&self, position: usize) -> (String, Vec<u8>) {
        (format!("arg${}", position + 1), self.request.types.parameters[position].descriptor())
    }

    fn write(&self) -> ClassWriter {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let Types { descriptor, parameters: captured, .. } = &self.request.types;
        let number = if vm().release() < 21 { format!("${}", COUNT.fetch_add(1, Relaxed)) } else { String::new() };
        let name = &[self.request.from.name(), b"$$Lambda", number.as_bytes()].concat();
        let mut class = ClassWriter::new(name.clone());
        self.interfaces.iter().for_each(|interface| class.implement(interface.name()));
        for (name, descriptor) in (0..captured.len()).map(|position| self.field_signature(position)) {
            class.field(Signature::new(name.as_bytes(), &descriptor));
        }
        let result = MethodType(descriptor).result().map_or(0, |result| result.0.len());
        let constructor = &[&descriptor[..descriptor.len() - result], b"V"].concat();
        class.method(MethodFlags::PRIVATE, Signature::new(b"<init>", constructor), 4, |code| {
            code.object(0).call(Opcode::Invokespecial, OBJECT, b"<init>", b"()V");
            // Each pass leaves the receiver for the next.
            code.object(0).each(1, captured, |code, position| {
                self.field(code, Opcode::Putfield, name, position);
                code.object(0);
            });
            code.finish(b'V');
        });
        for (position, method) in self.methods.iter().enumerate() {
            let flags = MethodFlags::PUBLIC | if position == 0 { MethodFlags::empty() } else { MethodFlags::BRIDGE };
            let stack = usize::from(self.implementation.method.argument_slots) + 3;
            class.method(flags, Signature::new(self.request.name, method.descriptor), stack, |code| {
                self.forward(code, name, method);
            });
        }
        if self.is_serializable {
            let (flags, signature) =
                (MethodFlags::PRIVATE | MethodFlags::FINAL, Signature::new(b"writeReplace", b"()Ljava/lang/Object;"));
            class.method(flags, signature, 16, |code| self.replace(code, name));
        }
        if captured.is_empty() {
            let identity = Signature::new(ENTRY, b"(Ljava/lang/Object;)Ljava/lang/Object;");
            class.method(MethodFlags::STATIC, identity, 1, |code| code.object(0).finish(b'L'));
        } else {
            let stack = MethodType(descriptor).parameter_slots() + 2;
            class.method(MethodFlags::STATIC, Signature::new(ENTRY, descriptor), stack, |code| {
                code.class(Opcode::New, name).op(Opcode::Dup).each(0, captured, |_, _| {});
                code.call(Opcode::Invokespecial, name, b"<init>", constructor).finish(b'L');
            });
        }
        class
    }

    /// The body of the interface's method or a bridge.
    fn forward(&self, code: &mut Code<'_>, class: &[u8], method: &Types) {
        let Implementation { kind, reference, types, .. } = &self.implementation;
        let captured = self.request.types.parameters.len();
        if *kind == ReferenceKind::NewInvokeSpecial {
            code.class(Opcode::New, reference.class_name).op(Opcode::Dup);
        }
        (0..captured).for_each(|position| self.field(code.object(0), Opcode::Getfield, class, position));
        code.each(1, &method.parameters, |code, at| {
            code.convert(method.parameters[at], self.dynamic.parameters[at], types.parameters[captured + at]);
        });
        code.member(self.implementation.opcode(), reference.tag, reference.class_name, reference.signature);
        code.convert(types.result, method.result, method.result).finish(method.result.letter());
    }

    /// The body of `writeReplace`.
    fn replace(&self, code: &mut Code<'_>, class: &[u8]) {
        let (captured, method) = (&self.request.types.parameters, self.implementation.method);
        code.class(Opcode::New, SERIALIZED).op(Opcode::Dup).class(Opcode::LdcW, self.request.from.name());
        code.string(self.interfaces[0].name()).string(self.request.name).string(self.methods[0].descriptor);
        code.int(self.implementation.revealed_kind() as i32);
        code.string(method.holder.name()).string(method.name()).string(method.descriptor());
        code.string(self.dynamic.descriptor).int(captured.len() as i32).class(Opcode::Anewarray, OBJECT);
        for (position, &of) in captured.iter().enumerate() {
            self.field(code.op(Opcode::Dup).int(position as i32).object(0), Opcode::Getfield, class, position);
            code.wrap(of).op(Opcode::Aastore);
        }
        code.call(Opcode::Invokespecial, SERIALIZED, b"<init>", SERIALIZED_CONSTRUCTOR).finish(b'L');
    }
}
