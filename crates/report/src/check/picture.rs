//! Draws the jars in conflict: which needs what, which copy is loaded, and which would have worked.

use std::io::{self, Write};

use tenon_check::Finding;

use crate::html::Text;
use crate::terminal::count;

const BOX: usize = 290;
const COLUMN: usize = 384;
const ROW: usize = 42;
/// The characters that fit in a box.
const LABEL: usize = 35;
const MAX_CONFLICTS: usize = 20;
/// The boxes in one column of one conflict.
const MAX_STACK: usize = 5;

/// The findings that one jar, or one missing library, is at the centre of.
struct Conflict<'a> {
    centre: &'a str,
    is_missing: bool,
    gravest: &'a Finding,
    findings: usize,
    users: Vec<&'a str>,
    shadowed: Vec<&'a str>,
}

fn conflicts<'a>(findings: &[&'a Finding]) -> Vec<Conflict<'a>> {
    let mut conflicts: Vec<Conflict<'a>> = Vec::new();
    for &finding in findings {
        let diagnosis = &finding.diagnosis;
        let Some(centre) = diagnosis.winner.as_deref().or(diagnosis.library.as_deref()) else { continue };
        let position = conflicts.iter().position(|it| it.centre == centre).unwrap_or_else(|| {
            let (is_missing, users, shadowed) = (diagnosis.winner.is_none(), Vec::new(), Vec::new());
            conflicts.push(Conflict { centre, is_missing, gravest: finding, findings: 0, users, shadowed });
            conflicts.len() - 1
        });
        let conflict = &mut conflicts[position];
        conflict.findings += 1;
        conflict.users.extend(finding.sites.iter().map(|site| &*site.source).filter(|&user| user != centre));
        conflict.shadowed.extend(diagnosis.shadowed.iter().map(String::as_str));
    }
    for jars in conflicts.iter_mut().flat_map(|conflict| [&mut conflict.users, &mut conflict.shadowed]) {
        jars.sort_unstable();
        jars.dedup();
    }
    conflicts
}

pub(super) fn write(out: &mut impl Write, findings: &[&Finding]) -> io::Result<()> {
    let all = conflicts(findings);
    let shown = &all[..all.len().min(MAX_CONFLICTS)];
    if shown.is_empty() {
        return Ok(());
    }
    let height = |it: &Conflict<'_>| ROW * it.users.len().max(it.shadowed.len()).clamp(1, MAX_STACK) + ROW / 2;
    let total = ROW * 3 / 4 + shown.iter().map(height).sum::<usize>();
    writeln!(out, r#"<h2>Jars in conflict</h2><svg viewBox="-1 0 {} {total}">"#, 2 * COLUMN + BOX + 2)?;
    for (column, heading) in ["refers to it", "is loaded", "is shadowed"].iter().enumerate() {
        writeln!(out, r#"<text class="faint" x="{}" y="16">{heading}</text>"#, column * COLUMN + BOX / 2)?;
    }
    let mut top = ROW * 3 / 4;
    for conflict in shown {
        draw(out, conflict, top)?;
        top += height(conflict);
    }
    writeln!(out, "</svg>")?;
    match all.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(out, "<p class=faint>and {}</p>", count(more, "more conflict")),
    }
}

fn draw(out: &mut impl Write, conflict: &Conflict<'_>, top: usize) -> io::Result<()> {
    let (severity, middle) = (conflict.gravest.severity, top + 15);
    let sides =
        [(0, &conflict.users, "faint", BOX, COLUMN), (2, &conflict.shadowed, "good absent", 2 * COLUMN, COLUMN + BOX)];
    for (column, jars, class, from, to) in sides {
        for (row, jar) in jars.iter().take(MAX_STACK).enumerate() {
            let is_rest = row + 1 == MAX_STACK && jars.len() > MAX_STACK;
            let label = if is_rest { count(jars.len() - row, "more jar") } else { (*jar).to_owned() };
            let (y, bend) = (middle + row * ROW, (from + to) / 2);
            write!(out, r#"<g class="{class}"><path d="M{from} {y}C{bend} {y} {bend} {middle} {to} {middle}"/>"#)?;
            draw_box(out, column, top + row * ROW, &label)?;
            writeln!(out, "</g>")?;
        }
    }
    let (dashes, state) = if conflict.is_missing { ("absent", "missing, ") } else { ("", "") };
    write!(out, r##"<a href="#{}"><g class="{severity} {dashes}">"##, Text(&conflict.gravest.id))?;
    draw_box(out, 1, top, conflict.centre)?;
    let (x, y, findings) = (COLUMN + BOX / 2, top + 46, count(conflict.findings, "finding"));
    writeln!(out, r#"<text class="faint" x="{x}" y="{y}">{state}{findings}</text></g></a>"#)
}

fn draw_box(out: &mut impl Write, column: usize, y: usize, label: &str) -> io::Result<()> {
    // The end of a jar's name holds its version.
    let short = match label.chars().count().saturating_sub(LABEL) {
        0 => label.to_owned(),
        excess => format!("…{}", label.chars().skip(excess + 1).collect::<String>()),
    };
    let x = column * COLUMN;
    write!(out, r#"<title>{}</title><rect x="{x}" y="{y}" width="{BOX}" height="30" rx="5"/>"#, Text(label))?;
    write!(out, r#"<text x="{}" y="{}">{}</text>"#, x + BOX / 2, y + 20, Text(short))
}
