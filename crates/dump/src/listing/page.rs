//! Text with `javap`'s layout: indented lines without trailing spaces, and a column for comments.

use std::fmt;

const COMMENT_COLUMN: usize = 40;

#[derive(Default)]
pub(super) struct Page {
    pub(super) text: String,
    /// The number of spaces before each line.
    pub(super) margin: usize,
    line_start: usize,
}

impl Page {
    /// Adds text that may hold line breaks.
    pub(super) fn put(&mut self, text: &str) {
        let mut lines = text.split('\n');
        self.word(lines.next().unwrap_or_default());
        for line in lines {
            self.end_line();
            self.word(line);
        }
    }

    /// Adds text without line breaks.
    #[inline]
    pub(super) fn word(&mut self, text: &str) {
        if !text.is_empty() {
            self.spaces(0);
            self.text.push_str(text);
        }
    }

    #[inline]
    pub(super) fn spaces(&mut self, count: usize) {
        const SPACES: &str = "                                                                ";
        let mut count = count + if self.text.len() == self.line_start { self.margin } else { 0 };
        while count > 0 {
            self.text.push_str(&SPACES[..count.min(SPACES.len())]);
            count = count.saturating_sub(SPACES.len());
        }
    }

    /// Adds `prefix` and a number, flush right in `width` columns.
    pub(super) fn number(&mut self, width: usize, prefix: &str, number: impl itoa::Integer) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(number);
        self.spaces(width.saturating_sub(prefix.len() + digits.len()));
        self.text.push_str(prefix);
        self.text.push_str(digits);
    }

    /// Adds text flush left in `width` columns.
    pub(super) fn padded(&mut self, width: usize, text: &str) {
        self.put(text);
        self.spaces(width.saturating_sub(columns(text)));
    }

    /// Starts a comment in its column.
    pub(super) fn comment(&mut self) {
        let used = columns(self.text[self.line_start..].trim_end_matches(' '));
        self.spaces((self.margin + COMMENT_COLUMN).saturating_sub(used).max(1));
        self.word("// ");
    }

    pub(super) fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.line_start = self.text.len();
    }
}

/// The length of a string as Java counts it.
pub(super) fn columns(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

impl fmt::Write for Page {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if text.bytes().any(|byte| byte == b'\n') {
            self.put(text)
        } else {
            self.word(text)
        }
        Ok(())
    }
}
