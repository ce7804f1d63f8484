//! Objects as Rust code sees them: handles, values, allocation and strings.

mod allocate;
mod boxes;
mod global;
mod handle;
mod locals;
mod string;
mod value;

pub(crate) use boxes::box_name;
pub use global::Global;
pub use handle::Handle;
pub(crate) use locals::Locals;
pub(crate) use string::{Interned, string_contents};
pub use value::Value;
