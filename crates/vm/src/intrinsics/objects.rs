//! Intrinsics of `Object`, `System`, `Class`, `Reflection`, `Thread`, `Reference` and `Array`.

use std::sync::OnceLock;

use tenon_heap::Ref;

use super::{Intrinsic, intrinsic};
use crate::{ClassRef, RuntimeClass, Type, vm};

pub(super) fn present(object: Ref) -> Option<Ref> {
    (!object.is_null()).then_some(object)
}

/// The class that a `Class` object stands for, unless it is null or primitive.
unsafe fn class_of(mirror: Ref) -> Option<ClassRef> {
    // SAFETY: callers pass a current `Class` object.
    unsafe { Type::of_mirror(present(mirror)?) }.class()
}

pub(super) fn find(class: &[u8], name: &[u8], is_native: bool) -> Option<Intrinsic> {
    Some(match (class, name) {
        (b"Object", b"getClass") => {
            intrinsic!(|_, this: Ref = 0| RuntimeClass::of_object(this).show_mirror())
        }
        (b"Object", b"hashCode") | (b"System", b"identityHashCode") => {
            intrinsic!(|t, object: Ref = 0| present(object).map(|object| object.identity_hash(|| t.random())))
        }
        (b"Thread", b"currentThread") => intrinsic!(|t| present(t.current_object())),
        (b"Thread", b"currentCarrierThread") => intrinsic!(|t| present(t.peer.object.get())),
        (b"Object", b"clone") => intrinsic!(|t, this: Ref = 0| t.try_clone(this)),
        (b"ref/Reference", b"refersTo0") => {
            intrinsic!(|_, this: Ref = 0, object: Ref = 1| {
                static REFERENT: OnceLock<usize> = OnceLock::new();
                Some(this.get_ref(*REFERENT.get_or_init(|| vm().known().reference.offset("referent"))) == object)
            })
        }
        (b"reflect/Array", b"getLength") => intrinsic!(|_, array: Ref = 0| {
            RuntimeClass::of_object(present(array)?).element_shift.map(|_| array.length())
        }),
        (b"reflect/Array", b"newArray") => intrinsic!(|t, component: Ref = 0, length: u32 = 1| {
            t.try_allocate(class_of(component)?.array.get()?, length)
        }),
        (b"Class", b"getSuperclass") => intrinsic!(|_, this: Ref = 0| {
            let parent = class_of(this).filter(|class| !class.is_interface()).and_then(|class| class.parent());
            parent.map_or(Some(Ref::NULL), |parent| parent.mirror.get().map(|root| root.get()))
        }),
        (b"Class", b"isInstance") => intrinsic!(|_, this: Ref = 0, object: Ref = 1| {
            class_of(this).map(|class| !object.is_null() && RuntimeClass::of_object(object).is_subtype(class))
        }),
        (b"Class", b"isAssignableFrom") => {
            intrinsic!(|_, this: Ref = 0, other: Ref = 1| Some(class_of(other)?.is_subtype(class_of(this)?)))
        }
        (b"Class", b"isArray") => {
            intrinsic!(|_, this: Ref = 0| Some(class_of(this).is_some_and(|class| class.element_shift.is_some())))
        }
        (b"Class", b"isInterface") => {
            intrinsic!(|_, this: Ref = 0| Some(class_of(this).is_some_and(|class| class.is_interface())))
        }
        (b"Class", b"isHidden") => {
            intrinsic!(|_, this: Ref = 0| Some(class_of(this).is_some_and(|class| class.is_hidden())))
        }
        (b"Class", b"getModifiers") if is_native => {
            intrinsic!(|_, this: Ref = 0| Some(Type::of_mirror(this).modifiers().bits()))
        }
        (b"jdk/internal/reflect/Reflection", b"getClassAccessFlags") => intrinsic!(|_, mirror: Ref = 0| {
            Some(Type::of_mirror(present(mirror)?).file_flags().bits())
        }),
        (b"Class", b"isPrimitive") => intrinsic!(|_, this: Ref = 0| Some(class_of(this).is_none())),
        _ => return None,
    })
}
