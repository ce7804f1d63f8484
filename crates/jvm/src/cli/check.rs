//! `tenon check`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tenon_application::Purpose;
use tenon_check::Severity;
use tenon_config::{Baseline, Origins};
use tenon_report::check::{write_html, write_json, write_sarif, write_text};

use super::application::{self, ApplicationArguments};
use super::entry::EntryArguments;
use super::{Outcome, output, progress};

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

    /// Accept the findings in a baseline, so that only new ones fail
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Write the errors and warnings to a baseline, and accept them
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,

    /// What a build tool knows of the jars: their coordinates, and the versions that lost
    #[arg(long, value_name = "FILE")]
    origins: Option<PathBuf>,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Where SARIF's locations look for source files
    #[arg(long, value_name = "FOLDER", default_values = ["src/main/java", "src/main/kotlin", "src/main/scala", "src"])]
    source_root: Vec<PathBuf>,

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
    Sarif,
    Html,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let config = arguments.application.config()?;
    let options = arguments.entry.options(&config)?;
    let mut baseline = arguments.baseline.as_deref().map(Baseline::read).transpose()?;
    let origins = arguments.origins.as_deref().map(Origins::read).transpose()?;
    let application = application::open(&arguments.application.options(Purpose::Check, &config)?)?;
    let mut report = progress::show(application.progress(), || tenon_check::check(application, &options))?;
    report.name_origins(&origins.unwrap_or_default());
    report.suppress(&config.suppressions);
    if let Some(path) = &arguments.write_baseline {
        baseline.insert(report.baseline()).write(path)?;
    }
    if let Some(baseline) = &baseline {
        report.accept(baseline);
    }
    match arguments.format {
        Format::Text => output::styled(|out| write_text(out, &report, arguments.all)),
        Format::Json => output::plain(|out| write_json(out, &report, arguments.all)),
        Format::Sarif => output::plain(|out| write_sarif(out, &report, arguments.all, &arguments.source_root)),
        Format::Html => output::plain(|out| write_html(out, &report, arguments.all)),
    }?;
    let tolerated = if arguments.deny.is_some() { Severity::Note } else { Severity::Warning };
    Ok(Outcome::of(report.findings.iter().all(|finding| finding.severity >= tolerated)))
}
