//! Says what was meant where a command line is written as for `java`.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::Path;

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
            match &*word {
                "-jar" | "--class-path" if at == 1 => "name a command first: `tenon check`, or `tenon run` to run it",
                "-version" => "write `tenon --version`, or `tenon run -version`",
                "-jar" => "name the jar by itself, as in `tenon check app.jar`",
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

/// Whether an argument that should name a file looks like the name of a class instead.
pub(super) fn is_class_name(path: &Path) -> bool {
    let Some(word) = path.to_str() else { return false };
    let starts_with_capital = word.rsplit('.').next().is_some_and(|name| name.starts_with(char::is_uppercase));
    starts_with_capital && word.split('.').all(tenon_classfile::is_identifier) && path.symlink_metadata().is_err()
}

/// Parses a number, and on failure says what it should have been.
pub(super) fn number(what: &'static str, range: RangeInclusive<u16>) -> impl Fn(&str) -> Result<u16, String> + Clone {
    move |text| text.parse().ok().filter(|it| range.contains(it)).ok_or_else(|| format!("expected {what}"))
}

/// Parses a Java release.
pub(super) fn release(text: &str) -> Result<u16, String> {
    number("a Java release, such as 8 or 17", 1..=999)(text)
}
