//! Method and interface method resolution (JVMS 5.4.3.3, 5.4.3.4).

use std::sync::Arc;

use tenon_classfile::{MethodFlags, Opcode, Signature, Tag};

use crate::{Class, ConstraintUse, Fault, Linking, Method, Result};

impl Class {
    /// The nearest method with a signature in this class or a superclass.
    pub fn lookup_in_classes(self: &Arc<Self>, signature: Signature<'_>) -> Option<Method> {
        let digest = signature.digest();
        self.lineage().find_map(|class| class.find_method(signature, digest))
    }

    /// Method lookup, or interface method lookup if this is an interface.
    pub fn lookup_method(self: &Arc<Self>, signature: Signature<'_>) -> Option<Method> {
        // An interface inherits only the public instance methods of `Object`.
        let is_inherited = |method: &Method| {
            !self.is_interface()
                || method.class == *self
                || method.flags() & (MethodFlags::PUBLIC | MethodFlags::STATIC) == MethodFlags::PUBLIC
        };
        self.lookup_in_classes(signature)
            .filter(is_inherited)
            .or_else(|| self.lookup_polymorphic(signature.name))
            .or_else(|| {
                let candidates = self.maximally_specific(signature, signature.digest());
                candidates.into_iter().min_by_key(Method::is_abstract)
            })
    }

    fn lookup_polymorphic(self: &Arc<Self>, name: &[u8]) -> Option<Method> {
        let class = self.lineage().find(|class| class.has_polymorphic_methods())?;
        class.methods().find(|method| method.name() == name && method.is_signature_polymorphic())
    }
}

impl Linking<'_> {
    /// Finds the method that `from` names through the resolved class `named`, in a constant of kind `tag`, and makes
    /// the checks of the instruction `opcode` (JVMS 6.5).
    pub fn resolve_method(
        self,
        from: &Arc<Class>,
        named: &Arc<Class>,
        signature: Signature<'_>,
        tag: Tag,
        opcode: Opcode,
    ) -> Result<Method> {
        let symbolic = || (named.clone(), signature.name.into(), signature.descriptor.into());
        if named.is_interface() != (tag == Tag::InterfaceMethodref) {
            let (named, name, descriptor) = symbolic();
            return Err(Fault::WrongClassKind { named, name, descriptor, opcode }.into());
        }
        let missing = |inherited: bool| {
            let (named, name, descriptor) = symbolic();
            Fault::NoSuchMethod { named, name, descriptor, inherited }
        };
        let method = named.lookup_method(signature).ok_or_else(|| missing(false))?;

        // An array's `clone` is public, though it is `Object`'s.
        let is_array_clone = named.is_array() && signature.name == b"clone";
        if !is_array_clone && !self.can_access_member(from, named, &method.class, method.flags().bits())? {
            return Err(Fault::MethodDenied { from: from.clone(), method }.into());
        }
        if method.is_signature_polymorphic() {
            self.resolve_descriptor(from, signature.descriptor)?;
        } else {
            self.constrain(signature.descriptor, [from, &method.class], || ConstraintUse::Call {
                from: from.clone(),
                named: named.clone(),
                method: method.clone(),
            })?;
        }

        if opcode == Opcode::Invokespecial {
            if signature.is_constructor() && method.class != *named {
                return Err(missing(true).into());
            }
            let is_direct = from == named || from.interfaces().contains(named) || from.traits.is_privileged;
            if named.is_interface() && !is_direct {
                return Err(Fault::IndirectSuperinterface { from: from.clone(), named: named.clone(), method }.into());
            }
        }
        if method.is_static() != (opcode == Opcode::Invokestatic) {
            return Err(Fault::StaticMismatch { method, opcode }.into());
        }
        Ok(method)
    }
}
