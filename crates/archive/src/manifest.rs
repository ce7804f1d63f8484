//! `META-INF/MANIFEST.MF`, as `java.util.jar.Manifest` reads it.

use std::fmt;
use std::ops::Range;

use foldhash::HashMap;

pub(crate) const MANIFEST_NAME: &[u8] = b"META-INF/MANIFEST.MF";
/// The longest line that the JDK reads, without its ending.
const MAX_LINE: usize = 511;
/// The largest manifest or signature file that the JDK reads (`jdk.jar.maxSignatureFileSize`).
const MAX_SIZE: usize = 16_000_000;
const MAX_NAME: usize = 70;
const SECTION_START: &[u8] = b"Name: ";

/// A line of a manifest or a service file that the JDK refuses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

impl SyntaxError {
    /// Adds the cause where the fault is invisible in an editor.
    pub(crate) fn new(line: usize, message: impl Into<String>, text: &[u8]) -> Self {
        let mut message = message.into();
        if text.starts_with("\u{feff}".as_bytes()) {
            message.push_str(" (it starts with a byte order mark, which Java does not skip)");
        }
        Self { line, message }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for SyntaxError {}

/// The attributes of one section. Names ignore case, and of two with one name the later counts.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pairs: Vec<(String, String)>,
    /// Where the section lies in the file, with the blank line after it. A name can head several.
    pub(crate) spans: Vec<Range<usize>>,
}

impl Attributes {
    /// The value of an attribute.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// Whether an attribute is `true`, in any case.
    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Names and values as the file has them, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// A manifest: its main section, and a section for each entry or package that it names.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    main: Attributes,
    sections: HashMap<String, Attributes>,
    ignored_line: Option<String>,
}

impl Manifest {
    /// Parses a manifest, or a signature file, which has the same syntax.
    pub fn parse(bytes: &[u8]) -> Result<Self, SyntaxError> {
        let mut lines = Lines { bytes, at: 0, number: 0, joined: Vec::new(), unterminated: None };
        if bytes.len() > MAX_SIZE {
            return Err(SyntaxError::new(1, format!("too large: Java reads at most {MAX_SIZE} bytes"), b""));
        }
        let mut manifest = Self::default();
        lines.read_section(0, &mut manifest.main)?;
        while let (start, Some(head)) = (lines.at, lines.advance()?) {
            if head.is_empty() {
                continue;
            }
            if !head.get(..SECTION_START.len()).is_some_and(|it| it.eq_ignore_ascii_case(SECTION_START)) {
                return Err(lines.fault("invalid manifest format: after a blank line comes \"Name: \""));
            }
            let name = String::from_utf8_lossy(&lines.joined[SECTION_START.len()..]).into_owned();
            lines.read_section(start, manifest.sections.entry(name).or_default())?;
        }
        manifest.ignored_line = lines.unterminated;
        Ok(manifest)
    }

    /// The main section.
    pub fn main(&self) -> &Attributes {
        &self.main
    }

    /// The value of an attribute of the main section.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.main.get(name)
    }

    /// The section of an entry (`a/B.class`) or a package (`a/`).
    pub fn section(&self, name: &str) -> Option<&Attributes> {
        self.sections.get(name)
    }

    /// The named sections, in no particular order.
    pub fn sections(&self) -> impl Iterator<Item = (&str, &Attributes)> {
        self.sections.iter().map(|(name, attributes)| (name.as_str(), attributes))
    }

    /// The last attribute, if no line ending follows it. The JDK drops it without a word.
    pub fn ignored_line(&self) -> Option<&str> {
        self.ignored_line.as_deref()
    }
}

/// Reads lines, each joined with its continuations.
struct Lines<'a> {
    bytes: &'a [u8],
    at: usize,
    number: usize,
    joined: Vec<u8>,
    unterminated: Option<String>,
}

impl<'a> Lines<'a> {
    /// Reads the next line and its continuations into `joined`, and returns it without them.
    fn advance(&mut self) -> Result<Option<&'a [u8]>, SyntaxError> {
        self.joined.clear();
        let mut head = None;
        loop {
            let rest = &self.bytes[self.at..];
            let ending = memchr::memchr2(b'\n', b'\r', rest);
            let line = &rest[..ending.unwrap_or(rest.len())];
            self.joined.extend_from_slice(&line[usize::from(head.is_some())..]);
            self.number += 1;
            if line.len() > MAX_LINE {
                return Err(self.fault(&format!("line too long: Java reads at most {MAX_LINE} bytes")));
            }
            let Some(ending) = ending else {
                if !self.joined.is_empty() {
                    self.unterminated = Some(String::from_utf8_lossy(&self.joined).into_owned());
                }
                self.at = self.bytes.len();
                return Ok(head);
            };
            head.get_or_insert(line);
            self.at += ending + if rest[ending..].starts_with(b"\r\n") { 2 } else { 1 };
            if line.is_empty() || self.bytes.get(self.at) != Some(&b' ') {
                return Ok(head);
            }
        }
    }

    fn read_section(&mut self, start: usize, section: &mut Attributes) -> Result<(), SyntaxError> {
        while let Some(head) = self.advance()?.filter(|head| !head.is_empty()) {
            if head.starts_with(b" ") {
                return Err(self.fault("misplaced continuation line"));
            }
            let colon = memchr::memchr(b':', head).filter(|colon| head.get(colon + 1) == Some(&b' '));
            let colon = colon.ok_or_else(|| self.fault("invalid header field: expected \"Name: value\""))?;
            if self.unterminated.is_some() {
                break;
            }
            let [name, value] = [&head[..colon], &self.joined[colon + 2..]].map(String::from_utf8_lossy);
            let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
            if !(1..=MAX_NAME).contains(&name.len()) || !name.bytes().all(is_allowed) {
                return Err(self.fault(&format!("invalid header field name {name:?}")));
            }
            section.pairs.push((name.into_owned(), value.into_owned()));
        }
        section.spans.push(start..self.at);
        Ok(())
    }

    fn fault(&self, message: &str) -> SyntaxError {
        SyntaxError::new(self.number, message, &self.joined)
    }
}
