//! The interpreter of the register form.
//!
//! `execute` is the loop. It calls no Java code, never collects garbage and never throws: for all that it stops with an
//! `Exit`, which `driver` deals with before it starts the loop again. Java calls do not recurse on the machine stack.

mod code;
mod constants;
mod driver;
mod execute;
mod field;
mod quicken;
mod registers;
mod unwind;

pub(crate) use code::{Code, Entry};
pub(crate) use constants::{Constants, Site};
pub(crate) use registers::{Registers, Word};
pub(crate) use tenon_translate::Instruction;
