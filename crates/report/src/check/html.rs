//! A check's report as one web page.

use std::io::{self, Write};

use tenon_check::{Finding, Report, Severity, Site};

use super::{picture, text};
use crate::bytecode;
use crate::html::{Text, page};
use crate::terminal::{count, first_line, simple_name, unstyled};

/// How many of a finding's places are listed.
const MAX_SITES: usize = 25;
/// How many findings start unfolded.
const UNFOLDED: usize = 10;

/// Writes the summary, a picture of the jars in conflict and the findings; the notes too if `all` is set.
pub fn write_html(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    let findings: Vec<_> = super::listed(report, all).collect();
    let (tone, verdict) = match findings.first().map(|finding| finding.severity) {
        Some(Severity::Error) => ("error", count(report.with_severity(Severity::Error).count(), "linkage error")),
        _ => ("good", "no linkage errors".into()),
    };
    page(out, &format!("tenon check: {verdict}"), include_str!("page.css"), |out| {
        writeln!(out, "<h1>tenon check: <span class={tone}>{verdict}</span></h1>")?;
        writeln!(out, "<p class=faint>{}</p>", Text(unstyled(|out| text::write_summary(out, report, all))?))?;
        report.stale.iter().try_for_each(|entry| writeln!(out, "<p><b class=note>stale</b> {}</p>", Text(entry)))?;
        picture::write(out, &findings)?;
        if !findings.is_empty() {
            writeln!(out, r#"<h2>Findings</h2><input type="search" placeholder="Filter" aria-label="Filter">"#)?;
            findings.iter().enumerate().try_for_each(|(position, it)| write_finding(out, it, position < UNFOLDED))?;
            writeln!(out, "<script>\n{}</script>", include_str!("filter.js"))?;
        }
        writeln!(out, "<h2>Class path</h2><details><summary>In search order</summary><ol>")?;
        report.sources.iter().try_for_each(|source| writeln!(out, "<li><code>{}</code>", Text(source)))?;
        writeln!(out, "</ol></details>")
    })
}

fn write_finding(out: &mut impl Write, finding: &Finding, unfolded: bool) -> io::Result<()> {
    let (severity, open) = (finding.severity, if unfolded { " open" } else { "" });
    writeln!(out, r#"<details class="finding {severity}" id="{}"{open}>"#, Text(&finding.id))?;
    let (error, message) = (Text(simple_name(finding.error)), Text(first_line(&finding.message)));
    writeln!(out, "<summary><b class={severity}>{severity}</b> <b>{error}</b> <code>{message}</code></summary>")?;
    let facts = finding.diagnosis.explanation.iter().map(String::as_str);
    text::caveat(finding.reason)
        .into_iter()
        .chain(facts)
        .try_for_each(|fact| writeln!(out, "<p>{}</p>", Text(fact)))?;
    if let Some(error) = &finding.bytecode {
        writeln!(out, "<pre>{}</pre>", Text(unstyled(|out| bytecode::write_text(out, error))?))?;
    }
    writeln!(out, "<p><b class=note>help</b> {}</p>", Text(&finding.diagnosis.help))?;
    if !finding.path.is_empty() {
        write_sites(out, "Reached from", "ol", &finding.path)?;
    }
    let shown = &finding.sites[..finding.sites.len().min(MAX_SITES)];
    let rest = if shown.len() < finding.sites.len() { format!(", the first {MAX_SITES}") } else { String::new() };
    write_sites(out, &format!("{}{rest}", count(finding.sites.len(), "place")), "ul", shown)?;
    writeln!(out, "</details>")
}

fn write_sites(out: &mut impl Write, heading: &str, list: &str, sites: &[Site]) -> io::Result<()> {
    writeln!(out, "<h3>{heading}</h3><{list}>")?;
    for site in sites {
        let (position, source) = (Text(text::position(site)), Text(&site.source));
        writeln!(out, "<li><code>{}<span class=faint>{position} in {source}</span></code>", Text(site))?;
    }
    writeln!(out, "</{list}>")
}
