//! The interpreter of the register form.
//!
//! `execute` is the loop. It calls compiled code, but itself never collects garbage or throws: for that it stops with an
//! `Exit`, which `driver` deals with before it starts the loop again. Interpreted calls do not recurse on the machine stack.

mod code;
mod constants;
mod driver;
mod execute;
mod field;
mod ip;
mod profile;
mod quicken;
mod registers;
mod unwind;

pub use code::Code;
pub(crate) use code::Entry;
pub(crate) use constants::{Constants, Site};
pub(crate) use field::Access;
pub(crate) use ip::Ip;
pub use profile::Reading;
pub(crate) use registers::{Registers, Word};
pub(crate) use tenon_translate::Instruction;
