//! Says what was meant where a command line is written as for `java`.

use std::env::split_paths;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{bail, ensure};
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// Rewords a refusal of `arguments`, if the mistake is a known one.
pub(super) fn explain(mut error: clap::Error, arguments: &[OsString]) -> clap::Error {
    let culprit = error.get(ContextKind::InvalidArg).or(error.get(ContextKind::InvalidSubcommand));
    let culprit = culprit.map(ToString::to_string).unwrap_or_default();
    let tip = match error.kind() {
        // The parser takes `-jar` for `-j -a -r`, and blames only `-j`.
        ErrorKind::UnknownArgument => {
            let mut words = arguments.iter().enumerate().skip(1).map(|(at, it)| (at, it.to_string_lossy()));
            let Some((at, word)) = words.find(|(_, word)| word.starts_with(&culprit)) else { return error };
            error.insert(ContextKind::InvalidArg, ContextValue::String(word.escape_debug().to_string()));
            // Its tip is to pass the option as a file's name, which nobody means.
            error.remove(ContextKind::Suggested);
            match &*word {
                "-jar" | "--class-path" if at == 1 => "name a command first: `tenon check`, or `tenon run` to run it",
                "-version" => "write `tenon --version`, or `tenon run -version`",
                "-jar" => "name the jar by itself, as in `tenon check app.jar`",
                _ if word.starts_with("-cp=") => "write `-cp PATH`, or `--class-path=PATH`",
                _ if ["-X", "-D", "-ea", "-javaagent"].iter().any(|it| word.starts_with(it)) => {
                    "that is an option of java, which only `tenon run` takes"
                }
                _ => return error,
            }
        }
        ErrorKind::InvalidSubcommand if Path::new(&culprit).exists() => {
            "name a command first, as in `tenon check app.jar`"
        }
        _ => return error,
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

/// Fails if a `PATH` is no file, but looks like a class or a class path.
pub(super) fn refuse_path(path: &Path) -> anyhow::Result<()> {
    let Some(word) = path.to_str().filter(|_| path.symlink_metadata().is_err()) else { return Ok(()) };
    let starts_with_capital = word.rsplit('.').next().is_some_and(|name| name.starts_with(char::is_uppercase));
    if starts_with_capital && word.split('.').all(tenon_classfile::is_identifier) {
        bail!("{word}: no such file; a main class is given as `--main {word}`");
    }
    ensure!(split_paths(word).nth(1).is_none(), "{word}: no such file; a class path is given with -cp");
    refuse_entry(path)
}

/// Fails if an entry of a class path is no file, but looks like a pattern or like a class path of Windows.
pub(super) fn refuse_entry(path: &Path) -> anyhow::Result<()> {
    let Some(word) = path.to_str().filter(|_| path.symlink_metadata().is_err()) else { return Ok(()) };
    ensure!(!word.contains(';'), "{word}: no such file; here, colons part the entries of a class path");
    let is_pattern = word.strip_suffix('*').filter(|_| path.ends_with("*")).unwrap_or(word).contains('*');
    ensure!(!is_pattern, "{word}: no such file; the only pattern is 'FOLDER/*', for the jars in a folder");
    Ok(())
}

/// Parses a number, and on failure says what it should have been.
pub(super) fn number(what: &'static str, range: RangeInclusive<u16>) -> impl Fn(&str) -> Result<u16, String> + Clone {
    move |text| text.parse().ok().filter(|it| range.contains(it)).ok_or_else(|| format!("expected {what}"))
}

/// Parses a Java release.
pub(super) fn release(text: &str) -> Result<u16, String> {
    number("a Java release, such as 8 or 17", 1..=999)(text)
}
