//! The arguments that name an application, which `check`, `verify` and `explain` share.

use std::env::split_paths;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use tenon_application::{Application, Input, Options, Purpose};
use tenon_config::Config;

use super::mistake;

#[derive(Args)]
#[command(next_help_heading = "Application")]
pub(super) struct ApplicationArguments {
    /// Jars, WARs, EARs, class files, folders of classes or jars, and what Quarkus or Gradle builds; searched in order
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// A class path as java reads it, searched after each PATH [also: -cp, -classpath]
    #[arg(long, value_name = "PATH", overrides_with = "class_path")]
    class_path: Option<OsString>,

    /// The jars that a container gives a WAR: a jar, a folder of jars or a class path
    #[arg(long, value_name = "PATH")]
    provided: Vec<OsString>,

    /// A module path as java reads it
    #[arg(short = 'p', long, value_name = "PATH", overrides_with = "module_path")]
    module_path: Option<OsString>,

    /// The main module [default, if nothing else names the application: all of the module path]
    #[arg(short, long, value_name = "MODULE[/CLASS]")]
    module: Option<String>,

    /// The configuration file [default: tenon.toml, if the current folder has one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Link against the API of an older Java release
    #[arg(long, value_name = "N", value_parser = mistake::release)]
    release: Option<u16>,

    /// The JDK to link against [default: JAVA_HOME, else the java on PATH]
    #[arg(long, value_name = "HOME")]
    jdk: Option<PathBuf>,

    /// Root modules to resolve besides the default ones
    #[arg(long, value_name = "MODULE,...", value_delimiter = ',')]
    add_modules: Vec<String>,

    /// Let a module read others, as java does
    #[arg(long, value_name = "MODULE=TARGET")]
    add_reads: Vec<String>,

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
    #[arg(long, value_name = "N", value_parser = mistake::number("a number from 1 to 1024", 1..=1024))]
    threads: Option<u16>,
}

/// Respells `java`'s long options that have one dash.
pub(super) fn long_form(argument: OsString) -> OsString {
    if argument == "-cp" || argument == "-classpath" { "--class-path".into() } else { argument }
}

impl ApplicationArguments {
    /// Reads the configuration file.
    pub(super) fn config(&self) -> anyhow::Result<Config> {
        Ok(Config::find(self.config.as_deref())?)
    }

    /// What the arguments and the configuration name.
    pub(super) fn options(&self, purpose: Purpose, config: &Config) -> anyhow::Result<Options> {
        self.paths.iter().try_for_each(|path| mistake::refuse_path(path))?;
        self.class_path.iter().flat_map(split_paths).try_for_each(|entry| mistake::refuse_entry(&entry))?;
        let paths = self.paths.iter().cloned().map(Input::Path);
        Ok(Options {
            jdk: self.jdk.clone(),
            inputs: paths.chain(self.class_path.clone().map(Input::ClassPath)).collect(),
            provided: self.provided.iter().flat_map(split_paths).map(Input::Path).collect(),
            loaders: config.loaders.clone(),
            module_path: self.module_path.iter().flat_map(split_paths).collect(),
            main_module: self.module.clone(),
            release: self.release,
            add_modules: self.add_modules.clone(),
            add_reads: self.add_reads.clone(),
            add_exports: [&self.add_exports[..], &self.add_opens].concat(),
            enable_preview: self.enable_preview,
            threads: self.threads.and_then(|count| NonZeroUsize::new(count.into())),
            purpose,
            ..Options::default()
        })
    }
}

/// Whether options name no part of an application.
pub(super) fn is_empty(options: &Options) -> bool {
    options.inputs.is_empty() && options.module_path.is_empty() && options.loaders.is_empty()
}

/// Opens an application for the rest of the process: freeing it class by class would only delay the exit.
pub(super) fn open(options: &Options) -> anyhow::Result<&'static Application> {
    ensure!(
        options.jdk_alone || !is_empty(options),
        "no application: name a PATH, a --class-path, a --module-path, or loaders in tenon.toml"
    );
    Ok(Box::leak(Box::new(Application::open(options)?)))
}
