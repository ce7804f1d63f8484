//! The launcher's own part of the command line: what to run, and which options go on to the VM.

use std::collections::VecDeque;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tenon_archive::expand_wildcards;
use tenon_natives::{Launch, Main, Query, Settings, Stream};

use super::{Refusal, options};
use crate::cli::argfile;

/// Options for the VM whose value may be the next argument, each with what that value is called.
const SEPARABLE: [(&str, &str); 9] = [
    ("--module-path", "module path specification"),
    ("--upgrade-module-path", "module path specification"),
    ("--add-modules", "modules to be specified"),
    ("--limit-modules", "modules to be specified"),
    ("--enable-native-access", "modules to be specified"),
    ("--add-exports", "modules to be specified"),
    ("--add-opens", "modules to be specified"),
    ("--add-reads", "modules to be specified"),
    ("--patch-module", "modules to be specified"),
];

/// Options that name the program or end the launcher, which `JDK_JAVA_OPTIONS` may not hold.
const ONLY_TYPED: [&str; 13] = [
    "-jar",
    "-m",
    "--module",
    "--dry-run",
    "-h",
    "-?",
    "-help",
    "--help",
    "-X",
    "--help-extra",
    "-version",
    "--version",
    "--full-version",
];
const VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// A command line, sorted into its parts.
#[derive(Default)]
pub(super) struct Command {
    pub(super) jdk: Option<PathBuf>,
    pub(super) requests: super::watch::Requests,
    options: Vec<OsString>,
    class_path: Option<OsString>,
    has_source_version: bool,
    launch: Launch,
}

/// The arguments still to be read. An `@file` is opened when it is reached, so never one of the program's own.
struct Pending {
    expanded: VecDeque<OsString>,
    typed: VecDeque<OsString>,
    expands: bool,
}

impl Pending {
    fn next(&mut self) -> Result<Option<OsString>, Refusal> {
        while self.expanded.is_empty() {
            let Some(argument) = self.typed.pop_front() else { break };
            if !self.expands {
                return Ok(Some(argument));
            }
            self.expanded = match argument.to_str() {
                // A `#!` line gives all its options as one argument.
                Some(line) if line.starts_with("--source ") => line.split_ascii_whitespace().map(Into::into).collect(),
                _ => argfile::expand_one(argument).map_err(|error| Refusal::Launcher(format!("{error:#}")))?.into(),
            };
        }
        Ok(self.expanded.pop_front())
    }
}

impl Command {
    pub(super) fn parse(arguments: Vec<OsString>) -> Result<Self, Refusal> {
        let count = arguments.len();
        let typed = picked_up(VARIABLE, "NOTE: ")?.into_iter().chain(arguments).collect();
        let mut pending = Pending { expanded: VecDeque::new(), typed, expands: true };
        let mut command = Self::default();
        let mut is_jar = false;
        while command.launch.main.is_none() && !command.launch.ends_at_query() {
            let Some(argument) = pending.next()? else { break };
            if pending.typed.len() >= count {
                admit_from_variable(&argument)?;
            }
            if argument == "-jar" {
                is_jar = true;
            } else if argument.as_bytes().starts_with(b"-") {
                command.option(argument, &mut pending)?;
            } else {
                let is_source = argument.as_bytes().ends_with(b".java") && Path::new(&argument).exists();
                command.launch.main = Some(match (is_jar, is_source || command.has_source_version) {
                    (true, _) => Main::Jar(argument),
                    (false, true) => Main::Source(argument),
                    (false, false) => Main::Class(argument),
                });
            }
        }
        if is_jar && command.launch.main.is_none() && !command.launch.ends_at_query() {
            return Err(Refusal::Launcher("-jar requires jar file specification".into()));
        }
        command.launch.arguments = pending.expanded.into_iter().chain(pending.typed).collect();
        Ok(command)
    }

    fn option(&mut self, argument: OsString, pending: &mut Pending) -> Result<(), Refusal> {
        let (name, attached) = match options::split_once(argument.as_bytes(), b'=') {
            Some((name, value)) if name.starts_with(b"--") => (name, Some(OsStr::from_bytes(value))),
            _ => (argument.as_bytes(), None),
        };
        let name = String::from_utf8_lossy(name);
        let mut value = |what: &str| {
            let value = match attached {
                Some(value) => Some(value.to_owned()).filter(|value| !value.is_empty() || name == "--class-path"),
                None => pending.next()?.filter(|value| !value.as_bytes().starts_with(b"-")),
            };
            value.ok_or_else(|| Refusal::Launcher(format!("{} requires {what}", argument.display())))
        };
        let stream = if name.starts_with("--") { Stream::Output } else { Stream::Error };
        let long_name = if name == "-p" { "--module-path" } else { &name };
        if let Some((long_name, what)) = SEPARABLE.iter().find(|(separable, _)| *separable == long_name) {
            self.options.push(joined(&format!("{long_name}="), &value(what)?));
            return Ok(());
        }
        let queries = &mut self.launch.queries;
        match &*name {
            "--jdk" => self.jdk = Some(value("a folder")?.into()),
            "--trace" => self.requests.trace = Some(value("a file")?.into()),
            "--trace-jdk" => self.requests.traces_jdk = true,
            "--leaks" => self.requests.leaks = true,
            "-cp" | "-classpath" | "--class-path" => self.class_path = Some(value("class path specification")?),
            "-m" | "--module" => self.launch.main = Some(Main::Module(value("module name")?)),
            "--source" => {
                self.has_source_version = true;
                self.options.push(joined("-Djdk.internal.javac.source=", &value("source version")?));
            }
            "-d" | "--describe-module" => queries.push(Query::DescribeModule(value("module name")?)),
            "--list-modules" => queries.push(Query::ListModules),
            "--show-module-resolution" => self.options.push("-Djdk.module.showModuleResolution=true".into()),
            "--validate-modules" => {
                self.options.push("-Djdk.module.validation=true".into());
                queries.push(Query::ValidateModules);
            }
            "-version" | "--version" => queries.push(Query::Version { stream, goes_on: false }),
            "-showversion" | "--show-version" => queries.push(Query::Version { stream, goes_on: true }),
            "-h" | "-?" | "-help" | "--help" => queries.push(Query::Help(stream)),
            "-X" | "--help-extra" => queries.push(Query::ExtraHelp(stream)),
            "-fullversion" | "--full-version" => queries.push(Query::FullVersion(stream)),
            _ if name.starts_with("-splash:") => eprintln!("Tenon warning: Ignoring option {name}"),
            _ if name.starts_with("-Djava.class.path=") => {
                self.class_path = Some(OsStr::from_bytes(&argument.as_bytes()["-Djava.class.path=".len()..]).into());
            }
            "--dry-run" => self.launch.is_dry_run = true,
            "--disable-@files" => pending.expands = false,
            "-server" | "-client" => {}
            "-Xdiag" => self.options.push("-Dsun.java.launcher.diag=true".into()),
            _ if name.starts_with("-XshowSettings") => queries.push(Query::Settings(argument.clone())),
            _ => self.options.push(argument.clone()),
        }
        Ok(())
    }

    /// Works out the VM's settings for a JDK of this feature release.
    pub(super) fn settle(mut self, release: u16) -> Result<(Settings, Launch), Refusal> {
        let mut class_path = self.class_path.or_else(|| env::var_os("CLASSPATH")).map(|path| expand_wildcards(&path));
        if matches!(self.launch.main, Some(Main::Class(_) | Main::Source(_))) && !self.has_source_version {
            class_path.get_or_insert_with(|| ".".into());
        }
        if let Some(Main::Source(file)) = &mut self.launch.main {
            let class = if release >= 22 { "SourceLauncher" } else { "Main" };
            let launcher = format!("jdk.compiler/com.sun.tools.javac.launcher.{class}");
            self.launch.arguments.insert(0, std::mem::replace(file, launcher.into()));
            self.options.push("--add-modules=ALL-DEFAULT".into());
        }
        match &self.launch.main {
            Some(Main::Jar(jar)) if !Path::new(jar).exists() => {
                return Err(Refusal::Launcher(format!("Unable to access jarfile {}", jar.display())));
            }
            Some(Main::Jar(jar)) => class_path = Some(jar.clone()),
            Some(Main::Module(main)) => {
                let module = options::split_once(main.as_bytes(), b'/').map_or(main.as_bytes(), |parts| parts.0);
                self.options.push(joined("-Djdk.module.main=", OsStr::from_bytes(module)));
            }
            _ => {}
        }
        let all = [picked_up("JAVA_TOOL_OPTIONS", "")?, self.options, picked_up("_JAVA_OPTIONS", "")?].concat();
        let mut settings = options::parse(all, release)?;
        if let Some(class_path) = class_path {
            settings.set_property(b"java.class.path", class_path.as_bytes());
        }
        if let Some(main) = &self.launch.main {
            let words = [main.name()].into_iter().chain(&self.launch.arguments).map(|word| word.as_bytes());
            settings.set_property(b"sun.java.command", &words.collect::<Vec<_>>().join(&b' '));
        }
        Ok((settings, self.launch))
    }
}

fn admit_from_variable(argument: &OsStr) -> Result<(), Refusal> {
    let what = match argument.to_string_lossy() {
        option if ONLY_TYPED.contains(&option.split('=').next().unwrap_or_default()) => {
            format!("Option {option} is not allowed")
        }
        option if option.starts_with('-') => return Ok(()),
        _ => "Cannot specify main class".into(),
    };
    Err(Refusal::Launcher(format!("{what} in environment variable {VARIABLE}")))
}

fn joined(prefix: &str, value: &OsStr) -> OsString {
    OsString::from_iter([prefix.as_ref(), value])
}

/// The options in an environment variable: words between white space, which quotes may group.
fn picked_up(variable: &str, note: &str) -> Result<Vec<OsString>, Refusal> {
    let Some(text) = env::var_os(variable) else { return Ok(Vec::new()) };
    eprintln!("{note}Picked up {variable}: {}", text.display());
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    for &byte in text.as_bytes() {
        match quote {
            Some(open) if byte == open => quote = None,
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            None if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    if quote.is_some() {
        return Err(Refusal::Launcher(format!("Unmatched quote in environment variable {variable}")));
    }
    Ok(words.into_iter().chain(word).map(|word| OsStr::from_bytes(&word).to_owned()).collect())
}
