//! `tenon dump`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use rayon::prelude::*;
use tenon_archive::Jdk;
use tenon_dump::{Access, Dump, Finder, Located, Options, Search};
use tenon_report::terminal::{ERROR, Inert, WARNING};

use super::{Outcome, output};

/// How many classes are listed at once, and how many bytes of them. This bounds the memory used.
const BATCH: usize = 64;
const BATCH_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[command(args_override_self = true, after_help = "Each long option of javap may have one dash, as in -constants.")]
pub(super) struct Arguments {
    /// Class names, class files, jars, folders of classes or jars, or jrt:/MODULE
    #[arg(value_name = "CLASS", required = true)]
    classes: Vec<OsString>,

    /// Show everything, with the constant pool
    #[arg(short, long)]
    verbose: bool,

    /// Show the code
    #[arg(short)]
    code: bool,

    /// Show line numbers and local variables
    #[arg(short)]
    lines: bool,

    /// Show descriptors
    #[arg(short = 's')]
    descriptors: bool,

    /// Show the values of constants
    #[arg(long)]
    constants: bool,

    /// Show each file's path, size, date and checksum
    #[arg(long)]
    sysinfo: bool,

    /// Show all members
    #[arg(short, long, group = "access")]
    private: bool,

    /// Show all but private members [default]
    #[arg(long, group = "access")]
    package: bool,

    /// Show protected and public members
    #[arg(long, group = "access")]
    protected: bool,

    /// Show public members
    #[arg(long, group = "access")]
    public: bool,

    /// Show every byte, with the item that it belongs to
    #[arg(long, conflicts_with = "format")]
    hex: bool,

    /// How to print the classes
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Where to look for classes after the JDK [default: CLASSPATH, else .] [also: -cp, -classpath]
    #[arg(long, value_name = "PATH")]
    class_path: Option<OsString>,

    /// Modules in which to look for classes, after the JDK
    #[arg(long, value_name = "PATH")]
    module_path: Option<OsString>,

    /// Look for classes in this module only
    #[arg(short, long)]
    module: Option<String>,

    /// Read multi-release jars as this Java release does
    #[arg(long, value_name = "RELEASE", value_parser = super::mistake::release)]
    multi_release: Option<u16>,

    /// The JDK whose classes are found and whose javap is followed [default: JAVA_HOME, else the java on PATH]
    #[arg(long, alias = "system", value_name = "HOME")]
    jdk: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Respells `javap`'s long options that have one dash.
pub(super) fn long_form(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(
            option @ ("-verbose" | "-constants" | "-sysinfo" | "-private" | "-package" | "-protected" | "-public"),
        ) => format!("-{option}").into(),
        _ => argument,
    }
}

impl Arguments {
    fn search(&self, release: u16) -> anyhow::Result<Search> {
        let module_path: Vec<_> = self.module_path.iter().flat_map(std::env::split_paths).collect();
        Ok(Search {
            modules: match module_path.is_empty() {
                true => Vec::new(),
                false => tenon_application::modules_on(&module_path, self.multi_release.unwrap_or(release))?,
            },
            class_path: self.class_path.clone(),
            module: self.module.clone(),
            multi_release: self.multi_release,
        })
    }

    fn options(&self, release: u16) -> Options {
        let levels =
            [(self.private, Access::Private), (self.protected, Access::Protected), (self.public, Access::Public)];
        Options {
            format: match self.format {
                _ if self.hex => tenon_dump::Format::Hex,
                Format::Text => tenon_dump::Format::Listing,
                Format::Json => tenon_dump::Format::Json,
            },
            release,
            access: levels.iter().find(|(chosen, _)| *chosen).map_or(Access::Package, |(_, level)| *level),
            verbose: self.verbose,
            code: self.code,
            lines: self.lines,
            descriptors: self.descriptors,
            constants: self.constants,
            system_info: self.sysinfo,
        }
    }
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let jdk = Jdk::locate(arguments.jdk.as_deref())?;
    let options = arguments.options(jdk.feature());
    if options.lines && !options.code && !options.verbose && options.nests_tables_in_code() {
        complain(format_args!("{WARNING}warning{WARNING:#}: -l shows nothing without -c, as in this JDK's javap"));
    }
    let search = arguments.search(jdk.feature())?;
    let finder = Finder::new(jdk, search);
    let mut printer = Printer {
        is_json: options.format == tenon_dump::Format::Json,
        is_terminal: io::stdout().is_terminal(),
        printed: 0,
        outcome: Outcome::Passed,
    };
    let mut classes = Vec::new();
    for argument in &arguments.classes {
        match finder.find(argument) {
            Ok(found) => classes.extend(found),
            Err(error) => printer.fail(error),
        }
    }
    output::plain(|out| printer.print_all(out, &classes, &options))?;
    Ok(printer.outcome)
}

struct Printer {
    is_json: bool,
    is_terminal: bool,
    printed: usize,
    outcome: Outcome,
}

impl Printer {
    fn print_all(&mut self, out: &mut impl Write, mut classes: &[Located<'_>], options: &Options) -> io::Result<()> {
        if self.is_json {
            write!(out, r#"{{"schema":1,"classes":["#)?;
        }
        while let Some(batch) = classes.split_off(..batch_length(classes)).filter(|batch| !batch.is_empty()) {
            let dumps: Vec<_> = match batch {
                [only] => vec![tenon_dump::dump(only, options)],
                _ => batch.par_iter().map(|class| tenon_dump::dump(class, options)).collect(),
            };
            for (class, dump) in batch.iter().zip(dumps) {
                match dump {
                    Ok(dump) => self.print(out, class, dump)?,
                    Err(error) => self.fail(error),
                }
            }
        }
        if self.is_json { writeln!(out, "\n]}}") } else { Ok(()) }
    }

    fn print(&mut self, out: &mut impl Write, class: &Located<'_>, dump: Dump) -> io::Result<()> {
        if self.is_json {
            write!(out, "{}\n{}", if self.printed == 0 { "" } else { "," }, dump.text)?;
        } else if self.is_terminal {
            dump.text.lines().try_for_each(|line| writeln!(out, "{}", Inert(line)))?;
        } else {
            out.write_all(dump.text.as_bytes())?;
        }
        self.printed += 1;
        if let Some(fault) = dump.fault {
            out.flush()?;
            self.fail(format_args!("{}: {}", class.address(), fault.message));
            complain(format_args!("  at byte {0} ({0:#x}), in {1}", fault.offset, fault.item));
            fault.excerpt.lines().for_each(|line| complain(format_args!("  {}", Inert(line))));
        }
        Ok(())
    }

    fn fail(&mut self, error: impl std::fmt::Display) {
        self.outcome = Outcome::Failed;
        complain(format_args!("{ERROR}error{ERROR:#}: {}", Inert(error)));
    }
}

/// How many of the first classes are listed together.
fn batch_length(classes: &[Located<'_>]) -> usize {
    let mut bytes = 0;
    let has_room = |class: &&Located<'_>| {
        let before = bytes;
        bytes = class.size().saturating_add(bytes);
        before < BATCH_BYTES
    };
    classes.iter().take(BATCH).take_while(has_room).count()
}

fn complain(line: std::fmt::Arguments<'_>) {
    // There is nowhere left to complain if standard error is closed.
    let _ = writeln!(anstream::stderr(), "{line}");
}
