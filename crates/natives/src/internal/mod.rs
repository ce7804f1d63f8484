//! The natives of `jdk.internal`.

mod continuation;
mod memory_access;
pub(crate) mod signal;
mod r#unsafe;
pub(crate) mod vm;

pub(crate) const TABLES: &[crate::declare::Table] =
    &[continuation::natives, memory_access::natives, r#unsafe::natives, vm::natives, signal::natives];
