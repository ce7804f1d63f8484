//! The command line: picks the command, and turns its outcome into an exit status.
#![forbid(unsafe_code)]

mod application;
pub(crate) mod argfile;
mod check;
mod dump;
mod entry;
mod explain;
#[cfg(vm)]
mod home;
mod input;
mod mistake;
mod output;
mod progress;
mod shell;
mod verify;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tenon_report::terminal::{ERROR, Inert};

const AFTER_HELP: &str = "\
Start with `tenon check app.jar lib/`. The JDK comes from --jdk, else JAVA_HOME, else the java on PATH.
The exit status is 0 if all is well, 1 if a fault was found, and 2 if the work could not be done.";

/// A Java virtual machine built around the class life cycle.
#[derive(Parser)]
#[command(name = "tenon", version, after_help = AFTER_HELP)]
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
    /// Print a script that makes a shell complete Tenon's commands
    Completions(shell::Completions),
    /// Write the manual pages into a folder
    Manual(shell::Manual),
}

/// What a command found, once it could do its work.
enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    fn of(is_well: bool) -> Self {
        if is_well { Self::Passed } else { Self::Failed }
    }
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
    let arguments: Vec<_> = arguments.collect();
    let cli = Cli::try_parse_from(&arguments).unwrap_or_else(|error| mistake::explain(error, &arguments).exit());
    match cli.command {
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
        Command::Completions(arguments) => shell::completions(&arguments),
        Command::Manual(arguments) => shell::manual(&arguments),
    }
}
