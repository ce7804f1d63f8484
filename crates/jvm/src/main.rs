//! The `tenon` command.

mod cli;
#[cfg(vm)]
mod run;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    #[cfg(vm)]
    if let Some(status) = run::main(&arguments) {
        return status;
    }
    cli::main(arguments)
}
