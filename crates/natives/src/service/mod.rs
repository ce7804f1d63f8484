//! What lets tools look into the VM and change it: management beans, agents, attaching and thread dumps.

pub(crate) mod agent;
pub(crate) mod attach;
mod memory;
mod runtime;
pub(crate) mod thread_dump;
mod threads;
pub(crate) mod transform;

pub(crate) const TABLES: &[crate::declare::Table] =
    &[agent::natives, transform::natives, memory::natives, runtime::natives, threads::natives];
