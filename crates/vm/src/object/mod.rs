//! Objects as Rust code sees them: handles, values, allocation and strings.

mod allocate;
mod handle;
mod string;
mod value;

pub(crate) use allocate::box_name;
pub(crate) use handle::Locals;
pub use handle::{Global, Handle};
pub(crate) use string::Interned;
pub use value::Value;
