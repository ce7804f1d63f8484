//! The arguments that name an application, which `check`, `verify` and `explain` share.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use tenon_application::{Application, Input, Options, Purpose};

#[derive(Args)]
#[command(next_help_heading = "Application", group = ArgGroup::new("inputs").required(true).multiple(true))]
pub(super) struct ApplicationArguments {
    /// Jars, class files, folders of classes and folders of jars, searched in order
    #[arg(value_name = "PATH", group = "inputs")]
    paths: Vec<PathBuf>,

    /// A class path as java reads it, searched after each PATH [also: -cp, -classpath]
    #[arg(long, value_name = "PATH", group = "inputs", overrides_with = "class_path")]
    class_path: Option<OsString>,

    /// The JDK to link against [default: JAVA_HOME, else the java on PATH]
    #[arg(long, value_name = "HOME")]
    jdk: Option<PathBuf>,

    /// Root modules to resolve besides the default ones
    #[arg(long, value_name = "MODULE,...", value_delimiter = ',')]
    add_modules: Vec<String>,

    /// Export a package, as java does
    #[arg(long, value_name = "MODULE/PACKAGE=TARGET")]
    add_exports: Vec<String>,

    /// Open a package, as java does
    #[arg(long, value_name = "MODULE/PACKAGE=TARGET")]
    add_opens: Vec<String>,

    /// Accept classes that use the JDK's preview features
    #[arg(long)]
    enable_preview: bool,

    /// How many threads to use; the output never depends on it [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

/// Respells `java`'s long options that have one dash.
pub(super) fn long_form(argument: OsString) -> OsString {
    if argument == "-cp" || argument == "-classpath" { "--class-path".into() } else { argument }
}

impl ApplicationArguments {
    /// Opens the application for the rest of the process: freeing it class by class would only delay the exit.
    pub(super) fn open(&self, purpose: Purpose) -> anyhow::Result<&'static Application> {
        let paths = self.paths.iter().cloned().map(Input::Path);
        let options = Options {
            jdk: self.jdk.clone(),
            inputs: paths.chain(self.class_path.clone().map(Input::ClassPath)).collect(),
            add_modules: self.add_modules.clone(),
            add_exports: [&self.add_exports[..], &self.add_opens].concat(),
            enable_preview: self.enable_preview,
            threads: self.threads,
            purpose,
            ..Options::default()
        };
        Ok(Box::leak(Box::new(Application::open(&options)?)))
    }
}
