//! What the launcher is to run or print, once the class library has booted.

use std::ffi::OsString;

/// What to do once the class library has booted.
#[derive(Debug, Default)]
pub struct Launch {
    /// What to print first.
    pub queries: Vec<Query>,
    /// The program.
    pub main: Option<Main>,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// Whether to stop once the main class is loaded.
    pub is_dry_run: bool,
}

impl Launch {
    /// Whether the rest of the command line is not read.
    pub fn ends_at_query(&self) -> bool {
        matches!(
            self.queries.last(),
            Some(Query::Version { goes_on: false, .. } | Query::FullVersion(_) | Query::Help(_) | Query::ExtraHelp(_))
        )
    }
}

/// How the program is named.
#[derive(Debug)]
pub enum Main {
    /// By its main class.
    Class(OsString),
    /// By a jar.
    Jar(OsString),
    /// By a module, and perhaps a class after a slash.
    Module(OsString),
    /// By a source file, which the compiler's launcher then stands in for.
    Source(OsString),
}

impl Main {
    /// The name.
    pub fn name(&self) -> &OsString {
        let (Self::Class(name) | Self::Jar(name) | Self::Module(name) | Self::Source(name)) = self;
        name
    }
}

/// Something that the launcher prints.
#[derive(Debug)]
pub enum Query {
    /// The version.
    Version {
        /// Where to.
        stream: Stream,
        /// Whether the program runs afterwards.
        goes_on: bool,
    },
    /// The version of the build, on one line.
    FullVersion(Stream),
    /// The usage.
    Help(Stream),
    /// The `-X` options.
    ExtraHelp(Stream),
    /// The settings that this `-XshowSettings` option selects.
    Settings(OsString),
    /// The observable modules.
    ListModules,
    /// One module.
    DescribeModule(OsString),
    /// The faults of the modules, which booting has reported.
    ValidateModules,
}

/// Where text goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Output,
    /// Standard error.
    Error,
}
