//! What the JDK's class library needs from a VM: native methods, JNI, and the boot and shutdown sequences.
//!
//! The natives that a VM must supply are written here, grouped by the class that they serve. All others are found in
//! the JDK's own libraries, or the user's, and are called through JNI.
#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#![allow(clippy::unit_arg, reason = "a void native is one expression: `Ok(effect())`")]

#[macro_use]
mod declare;

mod ahead;
mod assertions;
mod boot;
mod boot_path;
mod class_path;
mod foreign;
mod image;
mod internal;
mod jni;
mod lang;
mod launch;
mod machine;
mod program;
mod properties;
mod reflect;
mod service;
mod settings;

pub use assertions::Assertions;
pub use boot::run;
pub use declare::is_supplied;
pub use machine::physical_memory;
pub use program::{Launch, Main, Query, Stream};
pub use settings::{Agent, Settings};

/// What nearly every native uses.
mod prelude {
    pub(crate) use tenon_vm::{ClassRef, Handle, MethodRef, Result, RuntimeClass, Thread, Type, Value, vm};

    pub(crate) use crate::boot::settings;

    pub(crate) const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";
    pub(crate) const INTERNAL_ERROR: &str = "java/lang/InternalError";
    pub(crate) const OUT_OF_BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";
    pub(crate) const UNSUPPORTED: &str = "java/lang/UnsupportedOperationException";
}
