//! Modules: their descriptors, the module path, resolution, and the boot layer that results.

mod automatic;
mod consistency;
mod descriptor;
mod layer;
mod path;
mod resolution;
mod system;

pub use descriptor::{Dependence, Descriptor, Grant};
pub(crate) use layer::{Layer, Member};
pub(crate) use path::ModulePath;
pub use path::modules_on;

const FIND_EXCEPTION: &str = "java.lang.module.FindException";
