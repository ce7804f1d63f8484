//! Intrinsics of `Object`, `System`, `Class` and `Thread`.

use tenon_heap::Ref;

use super::{Intrinsic, intrinsic};
use crate::{ClassRef, RuntimeClass, Type};

pub(super) fn present(object: Ref) -> Option<Ref> {
    (!object.is_null()).then_some(object)
}

/// The class that a `Class` object stands for, unless it is null or primitive.
unsafe fn class_of(mirror: Ref) -> Option<ClassRef> {
    // SAFETY: callers pass a current `Class` object.
    unsafe { Type::of_mirror(present(mirror)?) }.class()
}

pub(super) fn find(class: &[u8], name: &[u8]) -> Option<Intrinsic> {
    Some(match (class, name) {
        (b"Object", b"getClass") => {
            intrinsic!(|_, this: Ref = 0| RuntimeClass::of_object(this).show_mirror())
        }
        (b"Object", b"hashCode") | (b"System", b"identityHashCode") => {
            intrinsic!(|t, object: Ref = 0| present(object).map(|object| object.identity_hash(|| t.random())))
        }
        (b"Thread", b"currentThread") => intrinsic!(|t| present(t.current_object())),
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
        (b"Class", b"isPrimitive") => intrinsic!(|_, this: Ref = 0| Some(class_of(this).is_none())),
        _ => return None,
    })
}
