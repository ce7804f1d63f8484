//! The command line: picks the command, and turns its outcome into an exit status.

mod application;
pub(crate) mod argfile;
mod check;
mod dump;
mod entry;
mod explain;
#[cfg(vm)]
mod home;
mod output;
mod progress;
mod verify;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tenon_report::terminal::{ERROR, Inert};

/// A Java virtual machine built around the class life cycle.
#[derive(Parser)]
#[command(name = "tenon", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report the linkage errors that an application can hit
    Check(check::Arguments),
    /// Load and link every class, running none
    Verify(verify::Arguments),
    /// Show class files as javap does, as JSON, or byte by byte
    Dump(dump::Arguments),
    /// Take one class through the life cycle, without running it
    Explain(explain::Arguments),
    /// Run a Java program, as java does; see `tenon run --help`
    #[command(disable_help_flag = true)]
    Run {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Make a folder that works as JAVA_HOME, with Tenon as its java
    #[cfg(vm)]
    Home(home::Arguments),
}

/// What a command found, once it could do its work.
enum Outcome {
    Passed,
    Failed,
}

pub(crate) fn main(arguments: Vec<OsString>) -> ExitCode {
    match dispatch(arguments) {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::from(1),
        Err(error) => {
            // There is nowhere left to complain if standard error is closed.
            let _ = writeln!(anstream::stderr(), "{ERROR}error{ERROR:#}: {}", Inert(format_args!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn dispatch(arguments: Vec<OsString>) -> anyhow::Result<Outcome> {
    let arguments = argfile::expand(arguments)?.into_iter().map(application::long_form).map(dump::long_form);
    match Cli::parse_from(arguments).command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Dump(arguments) => dump::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        // Where there is a VM, `main` has handed it this command already.
        Command::Run { .. } => {
            anyhow::bail!("this build cannot run Java: that needs Linux on x86-64, and the feature vm")
        }
        #[cfg(vm)]
        Command::Home(arguments) => home::run(&arguments),
    }
}
