//! A class's run-time constant pool: what each constant resolved to, or the error that it failed with (JVMS 5.4.3).

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use tenon_classfile::{Constant, MemberRef, Opcode, Pc, Pool, PoolIndex, Signature};
use tenon_heap::Root;
use tenon_link::Field;

use crate::observe::record;
use crate::{ClassRef, Handle, MethodRef, Result, RuntimeClass, RuntimeMethod, Thread, Value, vm};

/// A linked `invokedynamic`, or a linked call of a method or variable handle.
pub(crate) struct Site {
    pub invoker: MethodRef,
    /// What the invoker takes after the call's own arguments, if it takes anything.
    pub appendix: Root,
    pub argument_slots: usize,
    pub has_receiver: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Constant(PoolIndex),
    /// Each kind of call makes checks of its own.
    Call(PoolIndex, Opcode),
    /// The linkage of a call of a method or variable handle.
    Handle(PoolIndex),
    /// An `invokedynamic`, by the index of its method and its position.
    CallSite(u16, Pc),
}

#[derive(Clone)]
pub(super) enum Resolved {
    Class(ClassRef),
    Field(Field),
    Method(MethodRef),
    Object(Root),
    Primitive(u64),
    Site(Arc<Site>),
    Failed(Root),
}

/// The constants of one class that have been resolved. Quickened instructions do not look here.
#[derive(Default)]
pub(crate) struct Constants(Mutex<HashMap<Key, Resolved>>);

impl RuntimeClass {
    /// Its constant pool. Panics for an array class.
    pub fn pool(&self) -> Pool<'_> {
        self.class_file.as_ref().expect("an array class has no constants").pool()
    }

    /// The class that one of its constants has been resolved to.
    pub fn resolved_class(&self, index: PoolIndex) -> Option<ClassRef> {
        match self.constants.0.lock().get(&Key::Constant(index))? {
            &Resolved::Class(class) => Some(class),
            _ => None,
        }
    }

    /// The name and the descriptor in a member's reference, a dynamic constant or a call site.
    pub fn signature_at(&self, index: PoolIndex) -> Signature<'_> {
        self.pool().name_and_type(self.pool().operands(index).1)
    }
}

macro_rules! expect {
    ($variant:ident, $resolved:expr) => {
        match $resolved {
            Resolved::$variant(value) => Ok(value),
            _ => unreachable!("a constant has one kind"),
        }
    };
}

impl Thread {
    /// The outcome of resolving `key`. The first to be recorded stands, a `LinkageError` included.
    pub(super) fn resolve_once(
        &mut self,
        class: ClassRef,
        key: Key,
        resolve: impl FnOnce(&mut Thread) -> Result<Resolved>,
    ) -> Result<Resolved> {
        let known = class.constants.0.lock().get(&key).cloned();
        let resolved = match known {
            Some(resolved) => resolved,
            None => {
                let constant = match key {
                    Key::Constant(index) | Key::Call(index, _) | Key::Handle(index) => Some(index),
                    Key::CallSite(..) => None,
                };
                let outcome = record::resolution(self, (class, constant), |t| t.scope(resolve))
                    .or_else(|thrown| self.remembered_failure(class, thrown))?;
                let recorded = class.constants.0.lock().entry(key).or_insert(outcome.clone()).clone();
                if let (Resolved::Failed(mine), Resolved::Failed(_)) = (outcome, &recorded) {
                    return Err(self.throw(Handle::of_root(mine)));
                }
                recorded
            }
        };
        let Resolved::Failed(error) = resolved else { return Ok(resolved) };
        let (error, throwable) = (Handle::of_root(error), vm().known().throwable);
        let message = error.get_object(self, throwable.offset("detailMessage"));
        let cause = error.get_object(self, throwable.offset("cause")).filter(|&cause| cause != error);
        let again = self.new_exception(error.class(), message, cause)?;
        Err(self.throw(again))
    }

    fn remembered_failure(&mut self, class: ClassRef, thrown: crate::Thrown) -> Result<Resolved> {
        let error = self.catch(thrown);
        match error.class().extends(b"java/lang/LinkageError") {
            true => Ok(Resolved::Failed(class.keep_root(error.raw()))),
            false => Err(self.throw(error)),
        }
    }

    /// The class that a `Class` constant of `from` names.
    pub fn resolve_class(&mut self, from: ClassRef, index: PoolIndex) -> Result<ClassRef> {
        let resolve = |t: &mut Thread| {
            let class = t.linking(|linking| linking.resolve_class(from, from.pool().name(index)))?;
            Ok(Resolved::Class(RuntimeClass::of(&class)))
        };
        expect!(Class, self.resolve_once(from, Key::Constant(index), resolve)?)
    }

    /// A member's symbolic reference, and the class that it names.
    pub(crate) fn resolve_named(&mut self, from: ClassRef, index: PoolIndex) -> Result<(MemberRef<'static>, ClassRef)> {
        let member = from.pool().member_ref(index).expect("verified code names a member");
        Ok((member, self.resolve_class(from, member.class)?))
    }

    /// The field that a constant names, and the class that it is named through.
    pub(crate) fn resolve_field(&mut self, from: ClassRef, index: PoolIndex) -> Result<(Field, ClassRef)> {
        let (member, named) = self.resolve_named(from, index)?;
        let resolve = |t: &mut Thread| {
            t.linking(|linking| linking.resolve_field(from, named, member.signature)).map(Resolved::Field)
        };
        expect!(Field, self.resolve_once(from, Key::Constant(index), resolve)?).map(|field| (field, named))
    }

    /// The method that a constant names for an instruction, and the class that it is named through.
    pub(crate) fn resolve_method(
        &mut self,
        from: ClassRef,
        index: PoolIndex,
        opcode: Opcode,
    ) -> Result<(MethodRef, ClassRef)> {
        let (member, named) = self.resolve_named(from, index)?;
        let resolve = |t: &mut Thread| {
            let method =
                t.linking(|linking| linking.resolve_method(from, named, member.signature, member.tag, opcode))?;
            Ok(Resolved::Method(RuntimeMethod::of(&method)))
        };
        expect!(Method, self.resolve_once(from, Key::Call(index, opcode), resolve)?).map(|method| (method, named))
    }

    /// Links a site once.
    pub(super) fn resolve_site(
        &mut self,
        from: ClassRef,
        key: Key,
        link: impl FnOnce(&mut Thread) -> Result<Site>,
    ) -> Result<Arc<Site>> {
        expect!(Site, self.resolve_once(from, key, |t| link(t).map(|site| Resolved::Site(Arc::new(site))))?)
    }

    /// What `ldc` gives for a constant that is not a number.
    pub(super) fn resolve_loadable(&mut self, from: ClassRef, index: PoolIndex) -> Result<Resolved> {
        let constant = from.pool().get(index);
        if let Constant::Class { .. } = constant {
            let class = self.resolve_class(from, index)?;
            return self.mirror_root(class).map(Resolved::Object);
        }
        self.resolve_once(from, Key::Constant(index), |t| {
            let value = match constant {
                Constant::String { value } => t.intern_modified_utf8(from.pool().utf8(value))?.into(),
                Constant::MethodType { descriptor } => t.method_type(from, from.pool().utf8(descriptor))?.into(),
                Constant::MethodHandle { kind, reference } => t.method_handle(from, kind, reference)?.into(),
                Constant::Dynamic { .. } => t.dynamic_constant(from, index)?,
                _ => {
                    return Err(
                        t.throw_new("java/lang/VerifyError", format!("constant {index} of {from} cannot be loaded"))
                    );
                }
            };
            Ok(match value {
                Value::Object(object) => Resolved::Object(from.keep_root(Handle::raw_or_null(object))),
                _ => Resolved::Primitive(value.bits()),
            })
        })
    }

    /// A loadable constant as an object: a number is boxed.
    pub(crate) fn constant_object(&mut self, from: ClassRef, index: PoolIndex) -> Result<Option<Handle>> {
        let pool = from.pool();
        let (letter, bits) = match pool.get(index) {
            Constant::Integer(value) => (b'I', Value::from(value).bits()),
            Constant::Float(value) => (b'F', Value::from(value).bits()),
            Constant::Long(value) => (b'J', Value::from(value).bits()),
            Constant::Double(value) => (b'D', Value::from(value).bits()),
            _ => match self.resolve_loadable(from, index)? {
                Resolved::Primitive(bits) => (from.signature_at(index).descriptor[0], bits),
                resolved => return expect!(Object, resolved).map(|root| self.handle(root.get())),
            },
        };
        self.boxed(letter, Value::primitive(tenon_classfile::descriptor::Kind::of(letter), bits)).map(Some)
    }
}
