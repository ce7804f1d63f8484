//! Tenon's optimizing compiler.
//!
//! `body` reads a method's register form and profile. `build` turns the paths that have run into a graph in static
//! single assignment form, inlining as it goes. `optimize` removes objects that do not escape and takes work out of
//! loops. `lower` hands the graph to Cranelift, which selects instructions and allocates registers.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![forbid(unsafe_code)]

mod body;
mod build;
mod flow;
mod graph;
mod lower;
mod optimize;

use tenon_vm::compiled::{Code, Compilation, Compiler, Product};

/// The compiler, for [`tenon_vm::compiled::use_compiler`].
pub struct Jit;

impl Compiler for Jit {
    fn compile(&self, vm: &mut Compilation<'_>, code: &'static Code, entry: Option<u32>) -> Result<Product, String> {
        let mut graph = build::build(vm, code, entry)?;
        optimize::optimize(&mut graph);
        lower::lower(&graph, vm)
    }
}
