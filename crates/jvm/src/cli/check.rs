//! `tenon check`.

use clap::{Args, ValueEnum};
use tenon_application::Purpose;
use tenon_check::Severity;
use tenon_report::check::{write_json, write_text};

use super::application::ApplicationArguments;
use super::entry::EntryArguments;
use super::{Outcome, output};

#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    entry: EntryArguments,

    /// List every finding by itself, and those that are guarded or unreachable too
    #[arg(long)]
    all: bool,

    /// Fail on warnings too
    #[arg(long, value_enum, value_name = "WHAT")]
    deny: Option<Deny>,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    application: ApplicationArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Deny {
    Warnings,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let config = arguments.application.config()?;
    let options = arguments.entry.options(&config)?;
    let application = arguments.application.open_with(Purpose::Check, &config)?;
    let report = tenon_check::check(application, &options)?;
    match arguments.format {
        Format::Text => output::styled(|out| write_text(out, &report, arguments.all)),
        Format::Json => output::plain(|out| write_json(out, &report, arguments.all)),
    }?;
    let tolerated = if arguments.deny.is_some() { Severity::Note } else { Severity::Warning };
    Ok(if report.findings.iter().all(|finding| finding.severity >= tolerated) {
        Outcome::Passed
    } else {
        Outcome::Failed
    })
}
