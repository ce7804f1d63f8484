//! Assignability and the merging of types (JVMS 4.10.2.2). Its rules and its loads differ from type checking's.

use super::{Inferrer, refuse};
use crate::environment::Environment;
use crate::fault::Checked;
use crate::types::Type;

/// An array of primitives is, for merging, an `Object` with one dimension less.
fn as_objects(array: Type) -> Type {
    if array.element().is_reference() { array } else { Type::OBJECT.with_dimensions(array.dimensions() - 1) }
}

impl Environment<'_> {
    /// Whether a place of type `target` can take a `value` without changing its type.
    #[inline]
    pub(super) fn accepts(&mut self, target: Type, value: Type) -> Checked<bool> {
        Ok(value == target || self.join(value, target, true)? == target)
    }

    /// The type of a place that holds either; `TOP` if there is none.
    #[inline]
    pub(super) fn merge(&mut self, value: Type, target: Type) -> Checked<Type> {
        if value == target { Ok(value) } else { self.join(value, target, false) }
    }

    /// With `assigning`, an interface takes any class, and all that matters is whether the result is `target`.
    fn join(&mut self, value: Type, target: Type, assigning: bool) -> Checked<Type> {
        Ok(match (value, target) {
            _ if value == target => value,
            _ if !value.is_reference() || !target.is_reference() => Type::TOP,
            (Type::NULL, _) | (_, Type::OBJECT) => target,
            (_, Type::NULL) => value,
            (Type::OBJECT, _) if assigning && !target.is_array() && self.load(target)?.is_interface => target,
            (Type::OBJECT, _) => value,
            _ if !value.is_array() && !target.is_array() => self.join_classes(value, target, assigning)?,
            _ if target.is_array_interface() => target,
            _ if value.is_array_interface() => value,
            _ => self.join_arrays(as_objects(value), as_objects(target), assigning)?,
        })
    }

    fn join_arrays(&mut self, value: Type, target: Type, assigning: bool) -> Checked<Type> {
        if value.dimensions() == target.dimensions() {
            return Ok(self.join(value.element(), target.element(), assigning)?.with_dimensions(value.dimensions()));
        }
        let shallower = if value.dimensions() < target.dimensions() { value } else { target };
        let element = if shallower.element().is_array_interface() { shallower } else { Type::OBJECT };
        Ok(element.with_dimensions(shallower.dimensions()))
    }

    fn join_classes(&mut self, value: Type, target: Type, assigning: bool) -> Checked<Type> {
        let target_class = self.load(target)?;
        if target_class.is_interface {
            return Ok(if assigning { target } else { Type::OBJECT });
        }
        let value_class = self.load(value)?;
        Ok(if self.is_subclass(value_class, target_class) {
            target
        } else if assigning || value_class.is_interface {
            Type::OBJECT
        } else {
            self.spend(256)?;
            self.common_superclass(value_class, target_class)
        })
    }
}

impl Inferrer<'_, '_> {
    /// Refuses the code with `text` unless `value` is assignable to `target`.
    #[inline]
    pub(super) fn assign(&mut self, value: Type, target: Type, text: &str) -> Checked {
        if self.env.accepts(target, value)? { Ok(()) } else { Err(refuse(text).between(self.env.names, value, target)) }
    }
}
