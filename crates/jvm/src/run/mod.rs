//! `tenon run`: the `java` launcher. It reads its own command line, so that start-up pays for no parser.

mod command;
mod compiler;
mod flags;
pub(crate) mod home;
mod limits;
mod options;
mod postmortem;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use tenon_archive::Jdk;

use self::command::Command;

/// Why the VM was not started, in `java`'s words.
#[derive(Debug)]
enum Refusal {
    /// A fault of the launcher's own arguments.
    Launcher(String),
    /// A fault of an option for the VM.
    Option(String),
}

/// Runs Java if the command line asks for that: `tenon run`, or the binary under the name of one of the JDK's tools.
pub(crate) fn main(arguments: &[OsString]) -> Option<ExitCode> {
    let (program, rest) = arguments.split_first()?;
    let name = Path::new(program).file_name()?.to_str()?;
    let arguments = match home::tool_arguments(name, rest) {
        Some(arguments) => arguments,
        None => rest.split_first().filter(|(first, _)| *first == "run")?.1.to_vec(),
    };
    let Err(refusal) = launch(arguments);
    match refusal {
        Refusal::Launcher(message) => eprintln!("Error: {message}"),
        Refusal::Option(message) => eprintln!(
            "{message}\nError: Could not create the Java Virtual Machine.\n\
             Error: A fatal exception has occurred. Program will exit."
        ),
    }
    Some(ExitCode::FAILURE)
}

fn launch(arguments: Vec<OsString>) -> Result<std::convert::Infallible, Refusal> {
    let mut command = Command::parse(arguments)?;
    let requests = std::mem::take(&mut command.requests);
    let home = command.jdk.clone().or_else(home::enclosing);
    let jdk = Jdk::locate(home.as_deref()).map_err(|error| Refusal::Launcher(error.to_string()))?;
    let (settings, launch) = command.settle(jdk.feature())?;
    requests.start(&settings, &launch, jdk.home())?;
    compiler::install(&settings);
    tenon_natives::run(jdk, settings, launch)
}
