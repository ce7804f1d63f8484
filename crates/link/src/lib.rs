//! Loading, linking and resolution (JVMS chapter 5): the one class model behind `tenon check` and `tenon run`.
//!
//! A [`Linker`] holds what all threads share. Every operation is a method of [`Linking`], which pairs it with a
//! [`Host`]: whoever knows how a loader finds a class. No lock is held while the host is called.
//!
//! | JVMS | Module |
//! |---|---|
//! | 5.3 creation and loading | `load`, `derive`, `loader`, `module` |
//! | 5.3.4 loader constraints | `constraint` |
//! | 5.4.1 verification | `verification` |
//! | 5.4.2 preparation | `layout`, `table` |
//! | 5.4.3 resolution | `resolve` |
//! | 5.4.4 access control | `access` |
//! | 5.4.5, 5.4.6 overriding and selection | `select` |
#![forbid(unsafe_code)]

mod access;
mod class;
mod constraint;
mod derive;
mod error;
mod host;
mod layout;
mod linker;
mod load;
mod loader;
mod member;
mod module;
mod resolve;
mod select;
mod table;
mod verification;

pub use class::{Class, ClassId, Component};
pub use derive::{Definition, Hidden, MAX_HIERARCHY_DEPTH};
pub use error::{ClassDenial, ConstraintUse, Fault, LinkError, Need, NestFault, Phase, Relation, SealFault, Thrown};
pub use host::{Cause, Event, Host};
pub use layout::{HEADER_SIZE, Layout, REFERENCE_SIZE};
pub use linker::{Config, Linker, Linking, Verification};
pub use loader::{Loader, LoaderId, LoaderKind};
pub use member::{Field, Method};
pub use module::{Audience, Module};
pub use select::Selection;
pub use table::VirtualTable;

/// The outcome of a step of linking.
pub type Result<T = ()> = std::result::Result<T, LinkError>;

const OBJECT: &[u8] = b"java/lang/Object";
