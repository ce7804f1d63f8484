//! `tenon check`.

use clap::{Args, ValueEnum};
use tenon_application::Purpose;
use tenon_check::{Options, Severity};
use tenon_report::check::{write_json, write_text};

use super::application::ApplicationArguments;
use super::{Outcome, output};

#[derive(Args)]
pub(super) struct Arguments {
    /// A main class to start from [default: the deployment's own entry points, else all the code of the first path entry]
    #[arg(long, value_name = "CLASS")]
    main: Vec<String>,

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
    let application = arguments.application.open(Purpose::Check)?;
    let report = tenon_check::check(application, &Options { main_classes: arguments.main.clone() })?;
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
