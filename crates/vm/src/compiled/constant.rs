//! The objects that a compiler takes for constants, and what it may read of them.

use tenon_heap::{Ref, Slot, Strength};

use super::Compilation;
use crate::invoke::Offsets;
use crate::{ClassRef, MethodRef, RuntimeClass, Type, vm};

/// An object that the compiler knows. The reference is current until [`Compilation::apart`].
#[derive(Clone, Copy)]
pub struct Constant {
    /// The object, or null.
    pub object: Ref,
    /// The class whose constants or static fields lead to it.
    pub origin: ClassRef,
    /// A root of that class's that holds it.
    pub root: Option<&'static Slot>,
}

impl Compilation<'_> {
    /// The place where the code finds a constant.
    pub fn root(&mut self, constant: Constant) -> &'static Slot {
        self.uses(constant.origin);
        constant.root.unwrap_or_else(|| {
            let root = vm().heap.add_root(constant.object, Strength::Owned(constant.origin.owner));
            self.dependencies.roots.push((root, constant.origin.owner));
            root.slot()
        })
    }

    /// The `Class` object of a class, if it has been made.
    pub fn mirror(&self, class: ClassRef) -> Option<Constant> {
        class.mirror.get().map(|root| Constant { object: root.get(), origin: class, root: Some(root.slot()) })
    }

    /// The class of a constant, unless that is null.
    pub fn class_of(&self, constant: Constant) -> Option<ClassRef> {
        // SAFETY: a constant is current.
        (!constant.object.is_null()).then(|| unsafe { RuntimeClass::of_object(constant.object) })
    }

    /// The type that a constant stands for, if it is a `Class` object.
    pub fn mirrored(&self, constant: Constant) -> Option<Type> {
        // SAFETY: a constant is current, and this one is a `Class` object.
        (self.class_of(constant)? == vm().known().class).then(|| unsafe { Type::of_mirror(constant.object) })
    }

    /// The length of a constant, if it is an array.
    pub fn length(&self, constant: Constant) -> Option<u32> {
        // SAFETY: a constant is current, and this one is an array.
        self.class_of(constant)?.is_array().then(|| unsafe { constant.object.length() })
    }

    /// What a register would hold for a field or an element of a constant, if the constant is as large as that.
    pub fn peek(&self, constant: Constant, offset: u32, letter: u8) -> Option<u64> {
        let class = self.class_of(constant)?;
        let size = match (class.element_shift, self.mirrored(constant)) {
            (Some(shift), _) => tenon_heap::ARRAY_BASE + ((self.length(constant)? as usize) << shift),
            (_, Some(Type::Class(of))) => (class.layout().instance_size() + of.layout().static_size()) as usize,
            _ => class.layout().instance_size() as usize,
        };
        let access = crate::interpreter::Access::new(letter, false);
        // SAFETY: a constant is current, fields are aligned, and this one starts within it.
        ((offset as usize) < size).then(|| unsafe { access.load(constant.object, offset as usize) })
    }

    /// The method that a constant method handle runs or, without `through_handle`, that a constant `MemberName` names.
    pub fn target(&mut self, constant: Constant, through_handle: bool) -> Option<MethodRef> {
        let expected: &[u8] =
            if through_handle { b"java/lang/invoke/MethodHandle" } else { b"java/lang/invoke/MemberName" };
        self.class_of(constant).filter(|class| class.extends(expected))?;
        let (offsets, object): (_, Ref) = (Offsets::get(self.thread).ok()?, constant.object);
        // SAFETY: the constant is what the interpreter would follow in the same way.
        Some(unsafe { if through_handle { offsets.entry_point(object) } else { offsets.method(object) } })
    }
}
