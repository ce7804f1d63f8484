//! `tenon verify`.

use clap::{Args, ValueEnum};
use tenon_application::Purpose;
use tenon_report::verify::{write_json, write_text, write_tsv};

use super::application::{self, ApplicationArguments};
use super::{Outcome, output, progress};

#[derive(Args)]
pub(super) struct Arguments {
    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    application: ApplicationArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Tsv,
    Json,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let application =
        application::open(&arguments.application.options(Purpose::Verify, &arguments.application.config()?)?)?;
    let verification = progress::show(application.progress(), || application.verify())?;
    match arguments.format {
        Format::Text => output::styled(|out| write_text(out, &verification)),
        Format::Tsv => output::plain(|out| write_tsv(out, &verification)),
        Format::Json => output::plain(|out| write_json(out, &verification)),
    }?;
    Ok(Outcome::of(verification.rejections().next().is_none()))
}
