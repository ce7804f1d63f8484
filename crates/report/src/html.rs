//! The frame that Tenon's web pages share, and names from users' files made safe for them.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

/// Shows a value as the text of an element or of a quoted attribute.
pub(crate) struct Text<T>(pub(crate) T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => f.write_char(character),
        })
    }
}

/// Writes a page that needs no other file, and may load none.
pub(crate) fn page<W: Write>(
    out: &mut W,
    title: &str,
    style: &str,
    body: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    writeln!(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
    let policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
    writeln!(out, r#"<meta http-equiv="Content-Security-Policy" content="{policy}">"#)?;
    writeln!(out, r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#)?;
    writeln!(out, "<title>{}</title>\n<style>\n{}{style}</style>\n<body>", Text(title), include_str!("page.css"))?;
    body(out)?;
    writeln!(out, "</body>\n</html>")
}
