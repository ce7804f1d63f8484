//! The natives of `jdk.internal`.

mod memory_access;
pub(crate) mod signal;
mod r#unsafe;
pub(crate) mod vm;

pub(crate) const TABLES: &[crate::declare::Table] =
    &[memory_access::natives, r#unsafe::natives, vm::natives, signal::natives];
