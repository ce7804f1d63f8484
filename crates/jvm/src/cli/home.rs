//! `tenon home`.

use std::io::Write;
use std::path::PathBuf;

use tenon_archive::Jdk;

use super::Outcome;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder to make, or to renew
    folder: PathBuf,
    /// The JDK whose class library it uses [default: JAVA_HOME, else that of the java on PATH]
    #[arg(long, value_name = "HOME")]
    jdk: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let home = crate::run::home::create(&arguments.folder, &Jdk::locate(arguments.jdk.as_deref())?)?;
    writeln!(std::io::stdout(), "{}", home.display())?;
    Ok(Outcome::Passed)
}
