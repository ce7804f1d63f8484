//! Method types, method handles, dynamic constants and call sites (JVMS 5.4.3.5, 5.4.3.6), which the JDK makes.

use tenon_classfile::descriptor::{FieldType, MethodType};
use tenon_classfile::{PoolIndex, ReferenceKind, Signature};

use super::NATIVES;
use crate::interpreter::Site;
use crate::{ClassRef, Handle, MethodRef, Result, RuntimeClass, RuntimeMethod, Thread, Type, Value, vm};

impl Thread {
    /// Calls the method of `MethodHandleNatives` that has this name; no such name is overloaded.
    fn upcall(&mut self, name: &str, arguments: impl FnOnce(MethodRef) -> Vec<Value>) -> Result<Option<Handle>> {
        let class = self.system_class(NATIVES)?;
        self.initialize(class)?;
        let method = class.methods().find(|method| method.name() == name.as_bytes());
        let method = RuntimeMethod::of(&method.ok_or_else(|| self.throw_new("java/lang/NoSuchMethodError", name))?);
        Ok(self.call(method, &arguments(method))?.object())
    }

    /// A type that `from` names, which it must be able to access.
    pub(super) fn accessible_type(&mut self, from: ClassRef, descriptor: FieldType<'_>) -> Result<Type> {
        Ok(match descriptor.class_name() {
            Some(name) => RuntimeClass::of(&*self.linking(|linking| linking.resolve_class(from, name))?).into(),
            None => Type::Primitive(descriptor.letter()),
        })
    }

    /// The `Class` object of such a type.
    fn resolve_type(&mut self, from: ClassRef, descriptor: FieldType<'_>) -> Result<Handle> {
        self.accessible_type(from, descriptor).and_then(|resolved| self.mirror(resolved))
    }

    /// The `MethodType` that a descriptor means in `from`.
    pub(crate) fn method_type(&mut self, from: ClassRef, descriptor: &[u8]) -> Result<Handle> {
        let parameters: Vec<_> = MethodType(descriptor).parameters().collect();
        let parameters =
            self.new_object_array(vm().known().class, parameters, |t, each| t.resolve_type(from, each).map(Some))?;
        let result = self.resolve_type(from, MethodType(descriptor).result().unwrap_or(FieldType(b"V")))?;
        let made = self.upcall("findMethodHandleType", |_| vec![result.into(), parameters.into()])?;
        self.non_null(made)
    }

    /// A name, and a `MethodType` or a `Class`.
    fn name_and_type(&mut self, from: ClassRef, signature: Signature<'_>) -> Result<[Value; 2]> {
        let of = match signature.descriptor {
            [b'(', ..] => self.method_type(from, signature.descriptor)?,
            field => self.resolve_type(from, FieldType(field))?,
        };
        Ok([self.intern_modified_utf8(signature.name)?.into(), of.into()])
    }

    /// The `MethodHandle` that a constant of `from` stands for.
    pub(crate) fn method_handle(
        &mut self,
        from: ClassRef,
        kind: ReferenceKind,
        reference: PoolIndex,
    ) -> Result<Handle> {
        let (member, named) = self.resolve_named(from, reference)?;
        let is_field = member.tag == tenon_classfile::Tag::Fieldref;
        // The JDK would word these two faults in its own way.
        let misfits = |method: tenon_link::Method| method.is_static() != (kind == ReferenceKind::InvokeStatic);
        let has_wrong_tag = named.is_interface() != (member.tag == tenon_classfile::Tag::InterfaceMethodref);
        if !is_field && (has_wrong_tag || named.lookup_method(member.signature).is_some_and(misfits)) {
            self.resolve_method(from, reference, kind.opcode())?;
        }
        let [name, of] = self.name_and_type(from, member.signature)?;
        let (caller, named) = (self.mirror(from)?.into(), self.mirror(named)?.into());
        let made = self.upcall("linkMethodHandleConstant", |_| vec![caller, (kind as i32).into(), named, name, of])?;
        self.non_null(made)
    }

    /// Resolves the bootstrap method and the arguments of a dynamic constant or call site, and has the JDK run it.
    fn bootstrap(
        &mut self,
        from: ClassRef,
        index: PoolIndex,
        linker: &str,
        appendix: Option<Handle>,
    ) -> Result<Option<Handle>> {
        let (number, name_and_type) = from.pool().operands(index);
        let entry = from
            .class_file
            .as_ref()
            .and_then(|file| file.bootstrap_method(number.0))
            .expect("the format checks found it");
        let method = self.constant_object(from, entry.handle)?.into();
        let [name, of] = self.name_and_type(from, from.pool().name_and_type(name_and_type))?;
        let all =
            self.new_object_array(vm().known().object, entry.arguments(), |t, each| t.constant_object(from, each))?;
        let statics = match all.length() {
            0 => None,
            1 => all.element(self, 0).filter(|only| !only.class().is_array()).or(Some(all)),
            _ => Some(all),
        };
        let caller = self.mirror(from)?.into();
        self.upcall(linker, |upcall| {
            // JDK 17 takes the constant's index too.
            let index = upcall.descriptor().starts_with(b"(Ljava/lang/Object;I").then_some(index.0.into());
            [caller]
                .into_iter()
                .chain(index)
                .chain([method, name, of, statics.into()])
                .chain(appendix.map(Value::from))
                .collect()
        })
    }

    /// The value of a dynamic constant of `from`.
    pub(crate) fn dynamic_constant(&mut self, from: ClassRef, index: PoolIndex) -> Result<Value> {
        if !self.stack.machine_has_room() {
            return Err(self.throw_stack_overflow());
        }
        let value = self.bootstrap(from, index, "linkDynamicConstant", None)?;
        match FieldType(from.signature_at(index).descriptor).class_name() {
            Some(_) => Ok(value.into()),
            None => Ok(self.non_null(value)?.field(self, "value")),
        }
    }

    /// Links a site through `link`, which gives a `MemberName` and may put an appendix in the array that it is given.
    fn link_site(
        &mut self,
        from: ClassRef,
        index: PoolIndex,
        has_receiver: bool,
        link: impl FnOnce(&mut Thread, Handle) -> Result<Option<Handle>>,
    ) -> Result<Site> {
        let appendix = self.new_array(vm().known().object_array, 1)?;
        let member = link(self, appendix)?;
        let invoker = member.and_then(|member| from.keep(member).member_method());
        let descriptor = MethodType(from.signature_at(index).descriptor);
        Ok(Site {
            invoker: invoker
                .ok_or_else(|| self.throw_new("java/lang/LinkageError", "MethodHandleNatives produced a bad value"))?,
            appendix: from.keep_root(Handle::raw_or_null(appendix.element(self, 0))),
            argument_slots: descriptor.parameter_slots() + usize::from(has_receiver),
            has_receiver,
        })
    }

    /// Links an `invokedynamic` instruction.
    pub(crate) fn link_call_site(&mut self, from: ClassRef, index: PoolIndex) -> Result<Site> {
        if let Some(site) = self.generate_site(from, index)? {
            return Ok(site);
        }
        self.link_site(from, index, false, |t, appendix| t.bootstrap(from, index, "linkCallSite", Some(appendix)))
    }

    /// Links a call of `MethodHandle.invoke`, `invokeExact` or an access mode of `VarHandle`.
    pub(crate) fn link_handle_call(&mut self, from: ClassRef, method: MethodRef, index: PoolIndex) -> Result<Site> {
        self.link_site(from, index, true, |t, appendix| {
            let [name, of] = t.name_and_type(from, from.signature_at(index))?;
            let (caller, holder, kind) =
                (t.mirror(from)?.into(), t.mirror(method.holder)?.into(), ReferenceKind::InvokeVirtual as i32);
            t.upcall("linkMethod", |_| vec![caller, kind.into(), holder, name, of, appendix.into()])
        })
    }
}
