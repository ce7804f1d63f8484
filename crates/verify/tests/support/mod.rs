//! Makes class files for tests. The comparison with HotSpot, in the `tenon-jvm` crate, uses this too.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod assembler;
pub mod random;
