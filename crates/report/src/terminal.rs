//! Styles, counts, and names from users' files made safe for a terminal.

use std::fmt::{self, Display, Write};

use anstyle::{AnsiColor, Style};

/// For errors.
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
/// For warnings.
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
/// For notes and help.
pub const NOTE: Style = AnsiColor::Cyan.on_default().bold();
/// For success.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// For headlines.
pub const STRONG: Style = Style::new().bold();

/// Shows a value on one line, with the characters that would steer a terminal escaped.
pub struct Inert<T>(pub T);

impl<T: Display> Display for Inert<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|character| match character {
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => character.escape_unicode().fmt(f),
            _ if character.is_control() => character.escape_default().fmt(f),
            _ => f.write_char(character),
        })
    }
}

/// What `write` would show on a terminal, without its styles.
pub(crate) fn unstyled(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(anstream::adapter::strip_str(String::from_utf8_lossy(&bytes).trim_end()).to_string())
}

/// A number with its thousands set apart: `6,273`.
pub fn number(value: usize) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// A number with its noun: `1 error`, `6,273 classes`.
pub fn count(value: usize, noun: &str) -> String {
    let ending = match value {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", number(value))
}

/// `NoSuchMethodError` for `java.lang.NoSuchMethodError`.
pub fn simple_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// A message up to its first line break, of any of the kinds that Java knows.
pub fn first_line(message: &str) -> &str {
    message.split(['\n', '\r']).next().unwrap_or_default()
}
