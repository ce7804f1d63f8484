//! Resolution (JVMS 5.4.3): from a symbolic reference to a direct one, with the checks that each instruction adds.
//!
//! Nothing is remembered here. The VM keeps each outcome, failures too, beside the constant that it belongs to.

mod field;
mod method;

use std::sync::Arc;

use tenon_classfile::ClassFlags;
use tenon_classfile::descriptor::mentioned_classes;

use crate::{Cause, Class, Fault, Linking, Result};

impl Linking<'_> {
    /// Finds the class that `from` means by a name (JVMS 5.4.3.1).
    pub fn resolve_class(self, from: &Arc<Class>, name: &[u8]) -> Result<Arc<Class>> {
        if name == from.declared_name() {
            return Ok(from.clone());
        }
        let class = self.load(from.loader(), name, Cause::Resolution(from))?;
        self.check_class_access(from, &class)?;
        Ok(class)
    }

    /// Resolves the classes in a descriptor, as a method type, a method handle or a call site does (JVMS 5.4.3.5).
    pub fn resolve_descriptor(self, from: &Arc<Class>, descriptor: &[u8]) -> Result {
        mentioned_classes(descriptor).try_for_each(|name| self.resolve_class(from, name).map(drop))
    }
}

impl Class {
    /// Checks that `new` can make an instance.
    pub fn check_instantiable(self: &Arc<Self>) -> Result {
        match self.flags().intersects(ClassFlags::INTERFACE | ClassFlags::ABSTRACT) {
            true => Err(Fault::NotInstantiable(self.clone()).into()),
            false => Ok(()),
        }
    }
}
