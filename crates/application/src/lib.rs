//! A Java application at rest: the JDK, its modules, and a tree of class loaders that answers without running any code.
//!
//! [`Application::open`] builds it from [`Options`]. [`Application::linking`] then loads, links and resolves in it, from
//! any number of threads, and [`Application::verify`] does so for every class.
#![forbid(unsafe_code)]

mod absence;
mod application;
mod clash;
mod deployment;
mod error;
mod lookup;
mod module;
mod options;
mod progress;
mod realm;
mod release;
mod resource;
mod verification;

pub use absence::Absence;
pub use application::{Application, ClassEntry};
pub use clash::{ClashKind, PackageClash};
pub use error::{Error, Failure, Result};
pub use module::{Dependence, Descriptor, Grant, modules_on};
pub use options::{Input, Options, Purpose};
pub use progress::Progress;
pub use realm::{Realm, Role};
pub use tenon_config::Delegation;
pub use verification::{Rejection, Verdict, Verification};
