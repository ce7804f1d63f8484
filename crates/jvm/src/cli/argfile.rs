//! `@file` arguments, as the `java` launcher's manual describes them.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Context;
use tenon_archive::parse_argument_file;

/// Replaces each `@file` after the program's name by the file's arguments, and `@@text` by `@text`.
pub(crate) fn expand(arguments: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    let mut arguments = arguments.into_iter();
    let mut expanded: Vec<OsString> = arguments.next().into_iter().collect();
    for argument in arguments {
        expanded.extend(expand_one(argument)?);
    }
    Ok(expanded)
}

/// What one argument stands for.
pub(crate) fn expand_one(argument: OsString) -> anyhow::Result<Vec<OsString>> {
    match argument.to_str().and_then(|text| text.strip_prefix('@')) {
        None | Some("") => Ok(vec![argument]),
        Some(escaped) if escaped.starts_with('@') => Ok(vec![escaped.into()]),
        Some(path) => read(Path::new(path)),
    }
}

/// The arguments in a file.
pub(crate) fn read(path: &Path) -> anyhow::Result<Vec<OsString>> {
    let text = super::input::read(path).and_then(|bytes| std::io::read_to_string(&*bytes));
    let text = text.with_context(|| format!("cannot read the argument file {}", path.display()))?;
    Ok(parse_argument_file(&text).into_iter().map(OsString::from).collect())
}
