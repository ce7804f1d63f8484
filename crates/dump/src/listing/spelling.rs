//! Names and strings from a class file as `javap` spells them.

use std::borrow::Cow;
use std::fmt::Write;

use tenon_classfile::{is_identifier, utf16};

/// The text itself. Java's encoders write half a surrogate pair as `?`.
pub(super) fn plain(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => char::decode_utf16(utf16(bytes)).map(|character| character.unwrap_or('?')).collect(),
    }
}

/// A class name with dots.
pub(super) fn dotted(bytes: &[u8]) -> String {
    plain(bytes).replace('/', ".")
}

fn short_escape(character: char) -> Option<&'static str> {
    Some(match character {
        '\t' => "\\t",
        '\n' => "\\n",
        '\r' => "\\r",
        '\u{8}' => "\\b",
        '\u{c}' => "\\f",
        '"' => "\\\"",
        '\'' => "\\'",
        '\\' => "\\\\",
        _ => return None,
    })
}

/// Whether every byte passes a test, in a form that compiles to vector instructions.
#[inline]
fn all(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(true, |passed, &byte| passed & test(byte))
}

/// The text with quotes, backslashes and control characters escaped.
pub(super) fn escaped(bytes: &[u8]) -> Cow<'_, str> {
    let text = plain(bytes);
    if all(bytes, |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\'') & (byte != b'\\')) {
        return text;
    }
    let mut out = String::new();
    for character in text.chars() {
        let _infallible = match short_escape(character) {
            Some(escape) => out.write_str(escape),
            None if character.is_control() => write!(out, "\\u{:04x}", u32::from(character)),
            None => out.write_char(character),
        };
    }
    out.into()
}

/// A literal in ASCII between two `quote`s.
pub(super) fn literal(units: impl Iterator<Item = u16>, quote: char) -> String {
    let mut out = String::from(quote);
    for unit in units {
        let character = char::from_u32(unit.into()).unwrap_or_default();
        let _infallible = match (character, short_escape(character)) {
            ('"' | '\'', _) if character != quote => out.write_char(character),
            (_, Some(escape)) => out.write_str(escape),
            (' '..='~', _) => out.write_char(character),
            _ => write!(out, "\\u{unit:04x}"),
        };
    }
    out.push(quote);
    out
}

/// A name, in quotes unless it is made of identifiers and slashes.
pub(super) fn name(bytes: &[u8]) -> Cow<'_, str> {
    let text = plain(bytes);
    let is_simple = || {
        let starts = |byte: u8| byte.is_ascii_alphabetic() | (byte == b'_') | (byte == b'$');
        let rest = bytes.iter().zip(&bytes[1..]);
        starts(bytes[0]) & rest.fold(true, |ok, (&a, &b)| ok & (starts(b) | (a != b'/') & matches!(b, b'/'..=b'9')))
    };
    if !text.is_empty() && (is_simple() || text.split_terminator('/').all(is_identifier)) {
        return text;
    }
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', "\\t");
    format!("\"{escaped}\"").into()
}
