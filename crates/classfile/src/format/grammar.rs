//! The grammars of modified UTF-8, names and descriptors (JVMS 4.2, 4.3, 4.4.7), checked many bytes at a time.

use wide::i8x16;

use crate::{is_identifier_part, is_identifier_start};

/// A text of the constant pool. It keeps the rest of the file in view, so that whole vectors can be read past its end.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub(super) onward: &'a [u8],
    pub(super) length: usize,
}

/// The bytes that one step of a search may look at.
type Window = [u8; 65];

/// Why a descriptor is illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Syntax,
    ClassName,
    Dimensions,
}

#[inline(always)]
fn is(bytes: i8x16, byte: u8) -> i8x16 {
    bytes.simd_eq(i8x16::splat(byte as i8))
}

impl<'a> Text<'a> {
    #[inline]
    pub(super) fn bytes(self) -> &'a [u8] {
        &self.onward[..self.length]
    }

    /// The first position from `at` that `marks` picks out, or the length. `marks` sees each byte and the next one.
    ///
    /// A step covers `VECTORS` times 16 bytes, so that most texts take one, and the branches are easy to predict.
    #[inline(always)]
    fn find<const VECTORS: usize>(self, mut at: usize, marks: impl Fn(i8x16, i8x16) -> i8x16) -> usize {
        let scan = |window: &Window| {
            let vector = |at: usize| i8x16::from_array(std::array::from_fn(|i| window[at + i] as i8));
            let mask = |at: usize| u64::from(marks(vector(at), vector(at + 1)).to_bitmask()) << at;
            (0..VECTORS).fold(0, |found, number| found | mask(16 * number))
        };
        loop {
            let rest = self.onward.get(at..).unwrap_or_default();
            let found = match rest.first_chunk() {
                Some(window) => scan(window),
                None => scan(&padded(rest)),
            };
            let clear = (found.trailing_zeros() as usize).min(16 * VECTORS);
            at += clear;
            if (clear < 16 * VECTORS) | (at >= self.length) {
                return at.min(self.length);
            }
        }
    }

    /// JVMS 4.4.7. Until version 47, a character may take more bytes than it needs.
    #[inline(always)]
    pub(super) fn is_modified_utf8(self, allow_overlong: bool) -> bool {
        let plain = self.find::<3>(0, |bytes, _| i8x16::splat(1).simd_gt(bytes));
        plain == self.length || self.is_modified_utf8_from(plain, allow_overlong)
    }

    #[inline(never)]
    fn is_modified_utf8_from(self, at: usize, allow_overlong: bool) -> bool {
        // Scala's and Kotlin's metadata is long, and is all ASCII and zeros, which are written C0 80.
        let other = self.find::<4>(at, |bytes, next| {
            let (leads, trails) = (is(bytes, 0xc0), is(bytes, 0x80));
            (leads ^ is(next, 0x80)) | (i8x16::splat(1).simd_gt(bytes) ^ (leads | trails))
        });
        let mut rest = &self.bytes()[at..];
        if other == self.length && !matches!(rest, [0x80, ..] | [.., 0xc0]) {
            return true;
        }
        while let Some((_, _, next)) = next_unit(rest).filter(|&(_, overlong, _)| allow_overlong || !overlong) {
            rest = next;
        }
        rest.is_empty()
    }

    /// Where a class name that starts at `at` meets a character that it cannot hold, or an empty segment.
    #[inline(always)]
    fn class_name_end(self, at: usize) -> usize {
        self.find::<3>(at, |bytes, next| {
            is(bytes, b';') | is(bytes, b'.') | is(bytes, b'[') | is(bytes, b'/') & is(next, b'/')
        })
    }

    /// Whether `start..end`, in which [`Self::class_name_end`] found no fault, has no empty first or last segment.
    #[inline(always)]
    fn has_segments(self, start: usize, end: usize) -> bool {
        start < end && self.onward[start] != b'/' && self.onward[end - 1] != b'/'
    }

    /// JVMS 4.2.1. `old` asks for the rule before version 49: Java identifiers.
    #[inline]
    pub(super) fn is_class_name(self, old: bool) -> bool {
        if old {
            return identifier_end(self.bytes(), true) == Some(self.length);
        }
        self.class_name_end(0) == self.length && self.has_segments(0, self.length)
    }

    /// JVMS 4.2.2, apart from `<init>` and `<clinit>`.
    #[inline(always)]
    pub(super) fn is_member_name(self, is_method: bool, old: bool) -> bool {
        if old {
            return identifier_end(self.bytes(), false) == Some(self.length);
        }
        let end = self.find::<2>(0, |bytes, _| {
            let always = is(bytes, b';') | is(bytes, b'.') | is(bytes, b'[') | is(bytes, b'/');
            if is_method { always | is(bytes, b'<') | is(bytes, b'>') } else { always }
        });
        end == self.length && end > 0
    }

    /// Where the field type that starts at `start` ends (JVMS 4.3.2).
    #[inline(always)]
    fn field_type_end(self, start: usize, old: bool) -> Result<usize, Flaw> {
        let bytes = self.bytes();
        let mut at = start;
        loop {
            match *bytes.get(at).ok_or(Flaw::Syntax)? {
                b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => return Ok(at + 1),
                b'[' if at - start == 255 => return Err(Flaw::Dimensions),
                b'[' => at += 1,
                b'L' if old => {
                    let end = identifier_end(&bytes[at + 1..], true).ok_or(Flaw::Syntax)? + at + 1;
                    return if bytes.get(end) == Some(&b';') { Ok(end + 1) } else { Err(Flaw::Syntax) };
                }
                b'L' => {
                    let end = self.class_name_end(at + 1);
                    if bytes.get(end) == Some(&b';') && self.has_segments(at + 1, end) {
                        return Ok(end + 1);
                    }
                    return Err(if bytes[end..].contains(&b';') { Flaw::ClassName } else { Flaw::Syntax });
                }
                _ => return Err(Flaw::Syntax),
            }
        }
    }

    /// JVMS 4.3.2.
    #[inline]
    pub(super) fn field_descriptor(self, old: bool) -> Result<(), Flaw> {
        if self.field_type_end(0, old)? == self.length { Ok(()) } else { Err(Flaw::Syntax) }
    }

    /// JVMS 4.3.3. Gives the number of slots that the parameters take.
    #[inline(never)]
    pub(super) fn method_descriptor(self, old: bool) -> Result<usize, Flaw> {
        let bytes = self.bytes();
        if !bytes.starts_with(b"(") {
            return Err(Flaw::Syntax);
        }
        let (mut at, mut slots) = (1, 0);
        while let Some(&letter) = bytes.get(at).filter(|&&letter| letter != b')') {
            slots += 1 + usize::from(letter == b'J' || letter == b'D');
            at = self.field_type_end(at, old)?;
        }
        let end = if bytes.get(at + 1) == Some(&b'V') { at + 2 } else { self.field_type_end(at + 1, old)? };
        if end == self.length { Ok(slots) } else { Err(Flaw::Syntax) }
    }
}

#[cold]
fn padded(rest: &[u8]) -> Window {
    let mut window = [0; _];
    window[..rest.len()].copy_from_slice(rest);
    window
}

/// Splits off the first UTF-16 unit of modified UTF-8, and tells whether it took more bytes than it needed.
#[inline]
fn next_unit(bytes: &[u8]) -> Option<(u32, bool, &[u8])> {
    let low = |byte: u8| u32::from(byte & 0x3f);
    match *bytes {
        [a @ 0x01..=0x7f, ref rest @ ..] => Some((a.into(), false, rest)),
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ref rest @ ..] => {
            let unit = u32::from(a & 0x1f) << 6 | low(b);
            Some((unit, unit != 0 && unit < 0x80, rest))
        }
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ref rest @ ..] => {
            let unit = u32::from(a & 0x0f) << 12 | low(b) << 6 | low(c);
            Some((unit, unit < 0x800, rest))
        }
        _ => None,
    }
}

/// The length of the Java identifier, or of the identifiers joined by slashes, that `bytes` starts with.
#[inline(never)]
fn identifier_end(bytes: &[u8], slashes: bool) -> Option<usize> {
    let (mut rest, mut after_slash) = (bytes, false);
    while let Some((unit, _, next)) = next_unit(rest) {
        let is_first = rest.len() == bytes.len();
        let is_slash = slashes && rest[0] == b'/';
        if is_slash && after_slash {
            return None;
        }
        let fits = match rest[0] {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => true,
            b'0'..=b'9' => !is_first,
            0x80.. => char::from_u32(unit).is_some_and(if is_first { is_identifier_start } else { is_identifier_part }),
            _ => is_slash,
        };
        if !fits {
            break;
        }
        (rest, after_slash) = (next, is_slash);
    }
    Some(bytes.len() - rest.len()).filter(|&length| length > 0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Long runs of letters, so that the odd bytes fall on both sides of the edges of a step.
    fn texts(odd: &'static [&'static [u8]]) -> impl Strategy<Value = Vec<u8>> {
        let piece = (prop_oneof![0..2usize, 0..70usize], prop::sample::select(odd));
        prop::collection::vec(piece, 0..6)
            .prop_map(|pieces| pieces.iter().flat_map(|&(run, odd)| [&vec![b'a'; run], odd].concat()).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn modified_utf8_is_judged_as_a_character_at_a_time(
            bytes in texts(&[b"\xc0\x80", b"\xc0\x80", b"\xc0", b"\x80", b"\0", b"\xc3\xa9", b""]),
            after in texts(&[b"\x80", b"\0"]),
        ) {
            let units = std::iter::successors(Some(&bytes[..]), |rest| next_unit(rest).map(|unit| unit.2));
            let text = Text { onward: &[&bytes[..], &after].concat(), length: bytes.len() };
            prop_assert_eq!(text.is_modified_utf8(true), units.last().is_some_and(<[u8]>::is_empty));
        }

        #[test]
        fn names_are_judged_as_a_character_at_a_time(
            name in texts(&[b"/", b"/", b"/", b"", b".", b";", b"[", b"<"]),
            after in texts(&[b"/", b";"]),
        ) {
            let is_unqualified = |part: &[u8]| !part.is_empty() && !part.iter().any(|byte| b".;[/".contains(byte));
            let is_class = name.split(|&byte| byte == b'/').all(is_unqualified);
            let text = Text { onward: &[&name[..], &after].concat(), length: name.len() };
            prop_assert_eq!(text.is_class_name(false), is_class);
            prop_assert_eq!(text.is_member_name(false, false), is_unqualified(&name));
            prop_assert_eq!(text.is_member_name(true, false), is_unqualified(&name) && !name.contains(&b'<'));
            let descriptor = Text { onward: &[b"(JL", &name[..], b";)V", &after].concat(), length: name.len() + 6 };
            prop_assert_eq!(descriptor.method_descriptor(false).ok(), is_class.then_some(3));
        }
    }
}
