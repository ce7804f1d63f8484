//! Writes Tenon's results for people and for programs.
//!
//! Text is written with ANSI styles; give it a stream that strips them where they are not wanted, such as `anstream`'s.
#![forbid(unsafe_code)]

mod bytecode;
pub mod check;
pub mod explain;
mod html;
pub mod run;
pub mod terminal;
pub mod verify;
