//! The natives of reflection: members, calls, arrays and the constant pool.

pub(crate) mod array;
mod constant_pool;
pub(crate) mod invoke;
pub(crate) mod member;

pub(crate) const TABLES: &[crate::declare::Table] =
    &[member::natives, invoke::natives, array::natives, constant_pool::natives];
