//! The VM's side of compiled code: when to compile, what a compiler may know, and how its code runs and is left.
//!
//! Compiled frames lie on the machine stack. A run of them stands on the Java stack as one frame, their *anchor*. Code
//! keeps no register across a call, and says at each [`Site`] how to rebuild the interpreter's frames. Whatever is rare
//! is done that way: a failed guard, an exception that leaves a frame, a safepoint, a contended monitor, a yield.

mod compilation;
mod constant;
mod deoptimize;
mod field;
mod hierarchy;
mod hotness;
mod linked;
mod machine_code;
mod queue;
mod registry;
pub mod runtime;
mod space;
mod stubs;
mod transition;
mod walk;

pub use compilation::{Compilation, Compiler};
pub use constant::Constant;
pub use field::FieldAccess;
pub(crate) use hierarchy::{class_created, class_destroyed};
pub(crate) use hotness::Hotness;
pub use linked::{Linked, Selection};
pub use machine_code::{Blame, Location, Product, Scope, Site, SiteKind, Sites, VirtualObject};
pub use queue::{Policy, time_spent, use_compiler};
pub(crate) use registry::{after_collection, invalidate_all};
pub(crate) use stubs::call_interpreter;
pub(crate) use transition::{Outcome, Transfer};
pub(crate) use walk::{Activations, CompiledFrame};

pub use crate::class::Dispatch;
pub use crate::interpreter::{Code, Reading};

/// The most registers that the frames of one site may take together. A Java stack has this many to spare.
pub const MAX_REGISTERS: usize = 1 << 14;
