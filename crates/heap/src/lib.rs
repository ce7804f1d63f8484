//! The Java heap: object layout, 32-bit references and a generational, moving collector.
//!
//! The heap lies in the lowest 32 GB of the address space, so a [`Ref`] is an address divided by 8. New objects come
//! from a thread's [`Buffer`] in eden. A minor collection copies the young survivors; a major one marks everything and
//! slides it to the bottom of the old generation. The crate knows classes only by their [`Shape`], and threads only as
//! a source of roots: stopping them is the caller's job.
#![cfg(all(target_os = "linux", target_pointer_width = "64", target_endian = "little"))]

pub mod cards;
mod heap;
mod image;
mod major;
mod memory;
mod minor;
mod object;
mod policy;
mod references;
mod roots;
mod shape;
mod spaces;

pub use heap::{Buffer, Collected, Config, Goal, Heap, Usage};
pub use memory::Mapping;
pub use object::{ARRAY_BASE, HEADER_SIZE, LENGTH, Plain, Ref, Slot, array_size, status};
pub use roots::{Owner, Root, Strength, Visitor};
pub use shape::{Kind, Reachability, ReferenceFields, Shape, Statics};
