//! Conversions between modified UTF-8 (JVMS 4.4.7) and Rust strings, and the forms of a class name (JVMS 4.2.1).

use std::borrow::Cow;
use std::char::DecodeUtf16Error;

/// Decodes modified UTF-8 for display. Half a surrogate pair, which no string can hold, is written as in Java: `\ud800`.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    simd_cesu8::mutf8::decode(bytes).unwrap_or_else(|_| {
        let escape = |half: DecodeUtf16Error| format!("\\u{:04x}", half.unpaired_surrogate());
        char::decode_utf16(utf16(bytes)).map(|character| character.map_or_else(escape, String::from)).collect()
    })
}

/// The UTF-16 code units of modified UTF-8, unpaired surrogates included. A stray byte stands for itself.
pub fn utf16(mut bytes: &[u8]) -> impl Iterator<Item = u16> {
    std::iter::from_fn(move || {
        let low = |byte: u8| u16::from(byte & 0x3F);
        let (unit, rest) = match *bytes {
            [] => return None,
            [a @ 0xE0..=0xEF, b, c, ref rest @ ..] => (u16::from(a) << 12 | low(b) << 6 | low(c), rest),
            [a @ 0xC0..=0xDF, b, ref rest @ ..] => (low(a) << 6 | low(b), rest),
            [a, ref rest @ ..] => (a.into(), rest),
        };
        bytes = rest;
        Some(unit)
    })
}

/// Encodes a string as modified UTF-8.
pub fn encode(text: &str) -> Cow<'_, [u8]> {
    simd_cesu8::mutf8::encode(text)
}

/// A class or package name as Java source writes it: `java.lang.String` for `java/lang/String`.
pub fn dotted(internal_name: &[u8]) -> String {
    text(internal_name).replace('/', ".")
}

/// The package of an internal class name: `java/lang` for `java/lang/String`, empty for the unnamed package.
pub fn package_of(class_name: &[u8]) -> &[u8] {
    &class_name[..memchr::memrchr(b'/', class_name).unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn surrogates_are_joined_or_else_escaped() {
        assert_eq!(text(b"a\xed\xa0\xb5\xed\xb2\x9c\xc0\x80"), "a\u{1d49c}\0");
        assert_eq!(text(b"\xed\xb2\x9c\xc3\xa9\xed\xa0\xb5"), "\\udc9c\u{e9}\\ud835");
    }
}
