//! Overriding and method selection (JVMS 5.4.5, 5.4.6): which method a call runs.

use std::sync::Arc;

use smallvec::SmallVec;
use tenon_classfile::{MethodFlags, Signature};

use crate::{Class, Fault, Method, Result};

/// What a virtual or interface call finds in a receiver's class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The method to run.
    Method(Method),
    /// No implementation: `AbstractMethodError`. It holds the abstract method of a class that was found instead, if any.
    Abstract(Option<Method>),
    /// Several default methods, none more specific than the others: `IncompatibleClassChangeError`.
    Conflict(Box<[Method]>),
    /// An interface's method is implemented by one that is not public: `IllegalAccessError`.
    NotPublic(Method),
}

impl Selection {
    /// The method to run, or the error that a call of `resolved` on an instance of `receiver` throws.
    pub fn into_method(self, receiver: &Arc<Class>, resolved: &Method) -> Result<Method> {
        match self {
            Self::Method(method) => Ok(method),
            selection => {
                Err(Fault::Unselectable { receiver: receiver.clone(), resolved: resolved.clone(), selection }.into())
            }
        }
    }
}

impl Method {
    /// Whether the subclass `class` could override this method directly.
    pub(crate) fn is_inherited_in(&self, class: &Class) -> bool {
        self.flags().intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED) || self.class.shares_package_with(class)
    }

    /// Whether this method can override `other`, which has its signature and is declared in a supertype (JVMS 5.4.5).
    pub fn overrides(&self, other: &Method) -> bool {
        if !self.is_virtual() || !other.is_virtual() {
            return false;
        }
        // A method in between, in the other's package, can pass a package-private method on by widening it.
        let mut between = self.class.lineage().skip(1).take_while(|class| class.depth() > other.class.depth());
        other.is_inherited_in(&self.class)
            || between.any(|class| {
                let bridge = class.declared_method(other.signature()).filter(Method::is_virtual);
                bridge.is_some_and(|bridge| other.is_inherited_in(class) && bridge.is_inherited_in(&self.class))
            })
    }
}

impl Class {
    /// The method that `invokevirtual` or `invokeinterface` of `resolved` runs on an instance of this class.
    pub fn select(self: &Arc<Self>, resolved: &Method) -> Selection {
        if resolved.is_private() {
            return Selection::Method(resolved.clone());
        }
        let signature = resolved.signature();
        let digest = signature.digest();
        let mut declared = self.lineage().filter_map(|class| class.find_method(signature, digest));
        match declared.find(|method| method == resolved || method.overrides(resolved)) {
            Some(method) if resolved.class.is_interface() && !method.flags().contains(MethodFlags::PUBLIC) => {
                Selection::NotPublic(method)
            }
            Some(method) if method.is_abstract() => Selection::Abstract(Some(method)),
            Some(method) => Selection::Method(method),
            None => self.select_default(signature, digest),
        }
    }

    fn select_default(&self, signature: Signature<'_>, digest: u32) -> Selection {
        let mut defaults = self.maximally_specific(signature, digest);
        defaults.retain(|method| !method.is_abstract());
        match defaults.len() {
            0 => Selection::Abstract(None),
            1 => Selection::Method(defaults.remove(0)),
            _ => Selection::Conflict(defaults.into_iter().collect()),
        }
    }

    /// The maximally-specific superinterface methods with a signature (JVMS 5.4.3.3).
    pub(crate) fn maximally_specific(&self, signature: Signature<'_>, digest: u32) -> SmallVec<[Method; 2]> {
        let mut found = SmallVec::<[Method; 2]>::new();
        // An interface comes after all those that it extends.
        for method in self.all_interfaces().iter().filter_map(|interface| interface.find_method(signature, digest)) {
            if method.is_virtual() {
                found.retain(|earlier| !method.class.is_subtype_of(&earlier.class));
                found.push(method);
            }
        }
        found
    }

    /// The method that an `invokespecial` in this class runs, when it resolved to `resolved` through `named`.
    pub fn select_special(self: &Arc<Self>, named: &Arc<Class>, resolved: &Method) -> Result<Method> {
        let signature = resolved.signature();
        let is_super_call = !signature.is_constructor() && !named.is_interface() && self != named;
        let start = self.super_class().filter(|_| is_super_call && self.is_subclass_of(named)).unwrap_or(named);
        let digest = signature.digest();
        let declared = match start == named {
            true => Some(resolved.clone()).filter(|method| !method.class.is_interface() || method.class == *named),
            false => start.lineage().find_map(|class| class.find_method(signature, digest)),
        };
        let method = match declared.map_or_else(|| start.select_default(signature, digest), Selection::Method) {
            Selection::Abstract(_) => resolved.clone(),
            selection => selection.into_method(start, resolved)?,
        };
        if method.is_static() {
            Err(Fault::StaticMismatch { method, opcode: tenon_classfile::Opcode::Invokespecial }.into())
        } else if method.is_abstract() {
            Err(Fault::AbstractCall { named: named.clone(), method }.into())
        } else {
            Ok(method)
        }
    }
}
