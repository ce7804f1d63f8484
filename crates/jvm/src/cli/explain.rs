//! `tenon explain`.

use std::path::Path;

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use tenon_application::{Input, Purpose};
use tenon_classfile::{ClassFile, Rules, dotted};
use tenon_report::explain::{write_html, write_json, write_text};

use super::application::{self, ApplicationArguments};
use super::entry::EntryArguments;
use super::{Outcome, output};

#[derive(Args)]
pub(super) struct Arguments {
    /// A class, its file, or one of its fields or methods; a descriptor picks among overloads, as in 'a.B.run(I)V'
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
    let (config, file) = (arguments.application.config()?, Path::new(&arguments.subject));
    let is_class_file = file.extension().is_some_and(|it| it == "class") && file.is_file();
    let is_path = file.exists() && (arguments.subject.contains('/') || arguments.subject.ends_with(".jar"));
    ensure!(is_class_file || !is_path, "name the class first, as in `tenon explain app.Main {}`", file.display());

    let mut options = arguments.application.options(Purpose::Check, &config)?;
    let mut subject = arguments.subject.clone();
    if is_class_file {
        subject = class_in(file).with_context(|| file.display().to_string())?;
        options.inputs.insert(0, Input::Path(file.into()));
    }
    options.jdk_alone = application::is_empty(&options);
    let entry_points = arguments.entry.options(&config)?;
    let explanation = tenon_explain::explain(application::open(&options)?, &entry_points, &subject)?;
    match arguments.format {
        Format::Text => output::styled(|out| write_text(out, &explanation)),
        Format::Json => output::plain(|out| write_json(out, &explanation)),
        Format::Html => output::plain(|out| write_html(out, &explanation)),
    }?;
    Ok(Outcome::of(explanation.links()))
}

/// The binary name of the class that a file holds.
fn class_in(file: &Path) -> anyhow::Result<String> {
    Ok(dotted(ClassFile::parse(super::input::read(file)?, None, Rules::STRUCTURE)?.name()))
}
