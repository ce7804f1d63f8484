//! Calls from Rust into Java.

use smallvec::SmallVec;
use tenon_classfile::Signature;

use crate::{ClassRef, Handle, MethodRef, Result, Thread, Value};

impl Thread {
    /// Calls what `method` selects in the class of the first argument.
    pub fn call_virtual(&mut self, method: MethodRef, arguments: &[Value]) -> Result<Value> {
        let receiver = self.non_null(arguments[0].object())?;
        let selected = self.select(receiver.class(), method)?;
        self.call(selected, arguments)
    }

    /// Finds a method in a class or its supertypes, or throws `NoSuchMethodError`.
    pub fn method(&mut self, class: ClassRef, name: &str, descriptor: &str) -> Result<MethodRef> {
        let found = class.lookup_method(Signature::new(name.as_bytes(), descriptor.as_bytes()));
        let missing = || self.throw_new("java/lang/NoSuchMethodError", format!("{class}.{name}{descriptor}"));
        found.map(|method| crate::RuntimeMethod::of(&method)).ok_or_else(missing)
    }

    /// Initializes a class of the bootstrap loader and calls one of its static methods.
    pub fn call_static(&mut self, class: &str, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        let class = self.system_class(class)?;
        self.initialize(class)?;
        let method = self.method(class, name, descriptor)?;
        self.call(method, arguments)
    }

    /// Calls an instance method of `receiver` by name.
    pub fn call_method(
        &mut self,
        receiver: Handle,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        let method = self.method(receiver.class(), name, descriptor)?;
        self.call(method, &with_receiver(receiver, arguments))
    }

    /// Makes an instance and runs the constructor that has this descriptor.
    pub fn construct(&mut self, class: ClassRef, descriptor: &str, arguments: &[Value]) -> Result<Handle> {
        let object = self.new_instance(class)?;
        self.call_method(object, "<init>", descriptor, arguments)?;
        Ok(object)
    }
}

fn with_receiver(receiver: Handle, arguments: &[Value]) -> SmallVec<[Value; 8]> {
    std::iter::once(receiver.into()).chain(arguments.iter().copied()).collect()
}
