//! A Java application at rest: the JDK, its modules, and a tree of class loaders that answers without running any code.
//!
//! [`Application::open`] builds it from [`Options`]. [`Application::linking`] then loads, links and resolves in it, from
//! any number of threads, and [`Application::verify`] does so for every class.
#![forbid(unsafe_code)]

mod application;
mod deployment;
mod descriptor;
mod error;
mod layer;
mod options;
mod progress;
mod realm;
mod verification;

pub use application::{Application, ClassEntry};
pub use error::{Error, Result};
pub use options::{Input, Options, Purpose};
pub use progress::Progress;
pub use realm::{Delegation, Realm};
pub use verification::{Rejection, Verdict, Verification};
