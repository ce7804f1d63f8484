//! The output of `tenon explain`.

mod outline;

use std::io::{self, Write};

use outline::{Block, Tone};
use serde::Serialize;
use tenon_explain::Explanation;

use crate::html::{Text, page};
use crate::terminal::{ERROR, Inert, NOTE, STRONG};

/// A longer cell sticks out, rather than widen its whole column.
const MAX_COLUMN: usize = 60;

/// Writes the explanation for a terminal.
pub fn write_text(out: &mut impl Write, explanation: &Explanation) -> io::Result<()> {
    writeln!(out, "{STRONG}{}{STRONG:#}", Inert(outline::title(explanation)))?;
    outline::blocks(explanation).iter().try_for_each(|block| match block {
        Block::Heading(heading) => writeln!(out, "\n{STRONG}{}{STRONG:#}", Inert(heading)),
        Block::Line(depth, tone, line) => {
            let style = match tone {
                Tone::Plain => anstyle::Style::new(),
                Tone::Faint => anstyle::Style::new().dimmed(),
                Tone::Strong => STRONG,
                Tone::Error => ERROR,
                Tone::Help => NOTE,
            };
            writeln!(out, "{:1$}{style}{2}{style:#}", "", 2 * depth, Inert(line))
        }
        Block::Table(rows) => write_table(out, rows),
    })
}

fn write_table(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count().min(MAX_COLUMN)).max().unwrap_or_default();
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    rows.iter().try_for_each(|row| {
        let padded = |(cell, width): (&String, &usize)| {
            format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.chars().count())))
        };
        writeln!(out, "  {}", Inert(row.iter().zip(&widths).map(padded).collect::<String>().trim_end()))
    })
}

/// Writes the explanation as one web page.
pub fn write_html(out: &mut impl Write, explanation: &Explanation) -> io::Result<()> {
    let title = outline::title(explanation);
    page(out, &title, include_str!("page.css"), |out| {
        writeln!(out, "<h1>{}</h1>", Text(&title))?;
        outline::blocks(explanation).iter().try_for_each(|block| match block {
            Block::Heading(heading) => writeln!(out, "<h2>{}</h2>", Text(heading)),
            Block::Line(depth, tone, line) => {
                writeln!(out, r#"<p class="depth{depth} {}">{}</p>"#, format!("{tone:?}").to_lowercase(), Text(line))
            }
            Block::Table(rows) => {
                let row =
                    |row: &Vec<String>| row.iter().fold("\n<tr>".to_owned(), |tr, it| format!("{tr}<td>{}", Text(it)));
                writeln!(out, "<table>{}</table>", rows.iter().map(row).collect::<String>())
            }
        })
    })
}

/// Writes everything that was recorded.
pub fn write_json(out: &mut impl Write, explanation: &Explanation) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a> {
        schema: u8,
        #[serde(flatten)]
        explanation: &'a Explanation,
    }
    serde_json::to_writer_pretty(&mut *out, &Document { schema: 1, explanation })?;
    writeln!(out)
}
