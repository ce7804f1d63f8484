//! Field resolution (JVMS 5.4.3.2).

use std::sync::Arc;

use tenon_classfile::{FieldFlags, Opcode, Signature};

use crate::{Class, ConstraintUse, Fault, Field, Linking, Method, Result};

impl Class {
    /// Field lookup: in this class, then in its superinterfaces, then in its superclass in the same way.
    pub fn lookup_field(self: &Arc<Self>, signature: Signature<'_>) -> Option<Field> {
        let digest = signature.digest();
        self.lineage().find_map(|class| {
            class.find_field(signature, digest).or_else(|| class.inherited_constant(signature, digest))
        })
    }

    /// Searches the superinterfaces depth first, entering only those that have the field somewhere above them.
    fn inherited_constant(&self, signature: Signature<'_>, digest: u32) -> Option<Field> {
        let declared = |interface: &Arc<Class>| interface.find_field(signature, digest);
        self.interfaces().iter().find_map(|interface| {
            declared(interface).or_else(|| {
                interface.all_interfaces().iter().find_map(declared)?;
                interface.inherited_constant(signature, digest)
            })
        })
    }
}

impl Linking<'_> {
    /// Finds the field that `from` names through the resolved class `named`.
    pub fn resolve_field(self, from: &Arc<Class>, named: &Arc<Class>, signature: Signature<'_>) -> Result<Field> {
        let field = named.lookup_field(signature).ok_or_else(|| Fault::NoSuchField {
            named: named.clone(),
            name: signature.name.into(),
            descriptor: signature.descriptor.into(),
        })?;
        if !self.can_access_member(from, named, &field.class, field.flags().bits())? {
            return Err(Fault::FieldDenied { from: from.clone(), field }.into());
        }
        self.constrain(signature.descriptor, [from, &field.class], || ConstraintUse::Field {
            from: from.clone(),
            field: field.clone(),
        })?;
        Ok(field)
    }
}

impl Field {
    fn suits(&self, opcode: Opcode) -> bool {
        self.is_static() == matches!(opcode, Opcode::Getstatic | Opcode::Putstatic)
    }

    /// Whether [`Self::check_use`] passes in whatever method the instruction stands.
    #[inline]
    pub fn is_usable(&self, opcode: Opcode) -> bool {
        let is_write = matches!(opcode, Opcode::Putfield | Opcode::Putstatic);
        self.suits(opcode) && !(is_write && self.flags().contains(FieldFlags::FINAL))
    }

    /// The checks of `getfield`, `putfield`, `getstatic` and `putstatic` (JVMS 6.5), for an instruction in `user` that
    /// found this field through `named`.
    pub fn check_use(&self, opcode: Opcode, named: &Arc<Class>, user: &Method) -> Result {
        if !self.suits(opcode) {
            return Err(Fault::FieldKindMismatch { named: named.clone(), field: self.clone() }.into());
        }
        if !self.is_usable(opcode) {
            let initializer: &[u8] = if self.is_static() { b"<clinit>" } else { b"<init>" };
            if user.class != self.class || user.class.version().major >= 53 && user.name() != initializer {
                return Err(Fault::FinalUpdate { named: named.clone(), field: self.clone(), user: user.clone() }.into());
            }
        }
        Ok(())
    }
}
