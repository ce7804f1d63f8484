//! How natives are declared and found, and how they reach the fields of the JDK's classes.

use std::sync::OnceLock;

use tenon_classfile::text;
use tenon_vm::{Native, Natives};

use crate::prelude::*;
use crate::{boot_path, foreign, internal, jni, lang, reflect, service};

/// The natives of one module, by class and method name.
pub(crate) type Table = fn(&str, &str) -> Option<Native>;

/// Declares this module's [`Table`], named `natives`. A method's parameters are the thread, the receiver if there is
/// one, and as many of its arguments as it needs. A guard picks between JDKs whose descriptors differ.
macro_rules! natives {
    ($($($class:literal)|+ {
        $($($name:ident)|+ ($t:tt $(, $parameter:tt: $type:ty)*) $(if $guard:expr)? => $body:expr;)*
    })*) => {
        pub(crate) fn natives(class: &str, name: &str) -> Option<tenon_vm::Native> {
            match class {
                $($($class)|+ => match name {
                    $($(stringify!($name))|+ $(if $guard)? => {
                        Some(tenon_vm::Native::new(|$t: &mut Thread $(, $parameter: $type)*| -> Result<_> { $body }))
                    })*
                    _ => None,
                },)*
                _ => None,
            }
        }
    };
}

/// Reads a field of one of the JDK's classes, which is looked up by name the first time.
macro_rules! get {
    ($t:expr, $object:expr, $name:ident) => {{
        static FIELD: $crate::declare::NamedField = $crate::declare::NamedField::new(stringify!($name));
        FIELD.get($t, $object)
    }};
}

/// Writes fields of one of the JDK's classes, which are looked up by name the first time.
macro_rules! set {
    ($object:expr, $($name:ident: $value:expr),+ $(,)?) => {{
        $({
            static FIELD: $crate::declare::NamedField = $crate::declare::NamedField::new(stringify!($name));
            FIELD.set($object, $value.into());
        })+
    }};
}

/// An instance field, with its offset and type once it has been used.
pub(crate) struct NamedField {
    name: &'static str,
    place: OnceLock<(usize, u8)>,
}

impl NamedField {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, place: OnceLock::new() }
    }

    /// The outermost class that has the name is the JDK's; a user's subclass may use it again.
    fn place(&self, object: Handle) -> (usize, u8) {
        *self.place.get_or_init(|| {
            let fields = object.class().lineage().flat_map(|class| class.fields());
            let field = fields.filter(|field| field.name() == self.name.as_bytes()).last();
            let field = field.unwrap_or_else(|| panic!("this JDK's {} has no field {}", object.class(), self.name));
            (RuntimeClass::offset_of(&field), field.descriptor()[0])
        })
    }

    pub(crate) fn get(&self, t: &Thread, object: Handle) -> Value {
        let (offset, letter) = self.place(object);
        object.get_value(t, offset, letter)
    }

    pub(crate) fn set(&self, object: Handle, value: Value) {
        let (offset, letter) = self.place(object);
        object.set_value(offset, letter, value);
    }
}

fn supplied(class: &str, name: &str) -> Option<Native> {
    [lang::TABLES, reflect::TABLES, internal::TABLES, service::TABLES, foreign::TABLES]
        .into_iter()
        .flatten()
        .find_map(|table| table(class, name))
}

/// Whether this crate has the code of a native method of the JDK with this feature release.
pub fn is_supplied(release: u16, class: &str, name: &str) -> bool {
    RELEASE.set(release);
    supplied(class, name).is_some()
}

thread_local! {
    static RELEASE: std::cell::Cell<u16> = const { std::cell::Cell::new(0) };
}

/// For guards: whether the JDK whose native is being bound is of this feature release or a later one.
pub(crate) fn since(release: u16) -> bool {
    RELEASE.get() >= release
}

/// This crate, as the VM's core sees it.
pub(crate) struct Supplier;

impl Natives for Supplier {
    fn bind(&self, t: &mut Thread, method: MethodRef) -> Result<Native> {
        RELEASE.set(vm().release());
        let own = || supplied(&text(method.holder.name()), &text(method.name()));
        match method.holder.is_privileged().then(own).flatten() {
            Some(native) => Ok(native),
            None => jni::bind(t, method),
        }
    }

    fn boot_class(&self, module: Option<&str>, name: &[u8]) -> Option<(Vec<u8>, String)> {
        boot_path::read(module, name)
    }

    fn transforms(&self) -> bool {
        service::transform::is_wanted()
    }

    fn transform(&self, t: &mut Thread, class: &tenon_vm::Loading<'_>, bytes: &mut Vec<u8>) {
        service::transform::on_load(t, class, bytes);
    }

    fn call_foreign(&self, t: &mut Thread, arguments: &[Value]) -> Result<Value> {
        foreign::downcall::call(t, arguments)
    }
}
