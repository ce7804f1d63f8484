//! The natives of `java.lang`, `java.lang.ref` and `java.security`.

mod array_copy;
pub(crate) mod backtrace;
pub(crate) mod caller;
pub(crate) mod class;
pub(crate) mod class_loader;
pub(crate) mod module;
mod null_pointer;
mod object;
mod stack_walker;
pub(crate) mod system;
mod thread;
pub(crate) mod thread_life;

pub(crate) const TABLES: &[crate::declare::Table] = &[
    object::natives,
    class::natives,
    system::natives,
    array_copy::natives,
    thread::natives,
    class_loader::natives,
    module::natives,
    caller::natives,
    backtrace::natives,
    stack_walker::natives,
    null_pointer::natives,
];
