//! Classes at run time: the VM's side of each class of `tenon-link`, from loading to unloading.

mod annotations;
mod define;
mod dispatch;
mod initialize;
mod load;
mod loader;
mod method;
mod mirror;
mod redefine;
mod runtime;
mod shape;
mod subtype;
mod types;

pub use define::{ClassSource, HiddenClass, Loading};
pub use dispatch::Dispatch;
pub(crate) use dispatch::{Selected, Selections, Tables};
pub use initialize::InitState;
pub(crate) use initialize::Initialization;
pub(crate) use loader::Loaders;
pub use loader::RuntimeLoader;
pub use method::{MethodRef, RuntimeMethod};
pub(crate) use mirror::MirrorFields;
pub(crate) use runtime::TABLE as CLASS_TABLE;
pub use runtime::{ClassRef, RuntimeClass};
pub use types::Type;
