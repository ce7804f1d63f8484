//! `@file` arguments, as the `java` launcher's manual describes them.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Context;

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
    let text = fs::read_to_string(path).with_context(|| format!("cannot read the argument file {}", path.display()))?;
    Ok(split(text.trim_start_matches('\u{feff}')).into_iter().map(OsString::from).collect())
}

/// Splits at white space. Quotes group, and within them a backslash escapes or continues the line; `#` starts a comment.
fn split(text: &str) -> Vec<String> {
    let is_blank = |character: &char| matches!(character, ' ' | '\t' | '\x0c' | '\n' | '\r');
    let mut arguments = Vec::new();
    let (mut current, mut quote) = (None::<String>, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\n' | '\r', _) | (' ' | '\t' | '\x0c', None) => {
                arguments.extend(current.take());
                quote = None;
            }
            ('#', None) => {
                current = None;
                while characters.next_if(|next| !matches!(next, '\n' | '\r')).is_some() {}
            }
            ('"' | '\'', None) => {
                quote = Some(character);
                current.get_or_insert_default();
            }
            (_, Some(open)) if character == open => quote = None,
            ('\\', Some(_)) => match characters.next() {
                Some('\n' | '\r') => while characters.next_if(is_blank).is_some() {},
                escaped => current.get_or_insert_default().extend(escaped.map(|letter| match letter {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'f' => '\x0c',
                    other => other,
                })),
            },
            _ => current.get_or_insert_default().push(character),
        }
    }
    arguments.extend(current);
    arguments
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn quotes_escapes_comments_and_line_ends() {
        let text = "-cp \"a b\":'c\\\\d'\r\n# a comment\r\n\"one\\\r\n   two\" \"\" e\\f \"open\nlast";
        assert_eq!(split(text), ["-cp", "a b:c\\d", "onetwo", "", "e\\f", "open", "last"]);
    }
}
