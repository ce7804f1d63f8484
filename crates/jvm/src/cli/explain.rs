//! `tenon explain`.

use clap::{Args, ValueEnum};
use tenon_application::Purpose;
use tenon_report::explain::{write_html, write_json, write_text};

use super::application::ApplicationArguments;
use super::entry::EntryArguments;
use super::{Outcome, output};

#[derive(Args)]
pub(super) struct Arguments {
    /// A class, or one of its fields or methods; a descriptor picks among overloads, as in 'a.B.run(I)V'
    #[arg(value_name = "CLASS[.MEMBER]")]
    subject: String,

    #[command(flatten)]
    entry: EntryArguments,

    /// How to print the explanation
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    application: ApplicationArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let config = arguments.application.config()?;
    let options = arguments.entry.options(&config)?;
    let application = arguments.application.open_with(Purpose::Check, &config)?;
    let explanation = tenon_explain::explain(application, &options, &arguments.subject)?;
    match arguments.format {
        Format::Text => output::styled(|out| write_text(out, &explanation)),
        Format::Json => output::plain(|out| write_json(out, &explanation)),
        Format::Html => output::plain(|out| write_html(out, &explanation)),
    }?;
    Ok(if explanation.links() { Outcome::Passed } else { Outcome::Failed })
}
