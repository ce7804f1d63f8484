//! `tenon completions` and `tenon manual`: what an installation puts beside the binary.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Outcome, output};

#[derive(Args)]
pub(super) struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(Args)]
pub(super) struct Manual {
    /// Where to write tenon.1 and a page for each command
    folder: PathBuf,
}

pub(super) fn completions(arguments: &Completions) -> anyhow::Result<Outcome> {
    // The generator panics if it cannot write, so it gets a buffer and not a pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "tenon", &mut script);
    output::plain(|out| out.write_all(&script))?;
    Ok(Outcome::Passed)
}

pub(super) fn manual(Manual { folder }: &Manual) -> anyhow::Result<Outcome> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
        .with_context(|| format!("cannot write the manual to {}", folder.display()))?;
    Ok(Outcome::Passed)
}
