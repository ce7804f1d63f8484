//! A check's report as text for a terminal.

use std::io::{self, Write};

use tenon_check::{Finding, Reason, Report, Severity, Site};
use tenon_link::Phase;

use crate::bytecode;
use crate::terminal::{ERROR, GOOD, Inert, NOTE, STRONG, WARNING, count, first_line, number, simple_name};

/// The calls shown at each end of a long path.
const PATH_ENDS: usize = 4;

/// Writes the findings and a summary. Findings with one remedy are shown as one, unless `all` is set.
pub fn write_text(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut positions = std::collections::HashMap::new();
    for finding in super::listed(report, all) {
        let position =
            remedy(finding).filter(|_| !all).map_or(groups.len(), |key| *positions.entry(key).or_insert(groups.len()));
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(finding);
    }
    for group in &mut groups {
        group.sort_by_key(|finding| (finding.reason, finding.path.is_empty(), finding.path.len()));
        write_finding(out, group[0], group.len() - 1)?;
    }
    report.stale.iter().try_for_each(|entry| writeln!(out, "{NOTE}stale{NOTE:#}: {}", Inert(entry)))?;
    write_summary(out, report, all)
}

/// What findings have in common when one change mends them all: a missing library or, short of an error, a pair of jars.
fn remedy(finding: &Finding) -> Option<(Severity, &str)> {
    match (&finding.diagnosis.library, finding.severity) {
        (Some(library), severity) => Some((severity, library)),
        (None, Severity::Error) => None,
        (None, severity) => Some((severity, &finding.diagnosis.help)),
    }
}

fn write_finding(out: &mut impl Write, finding: &Finding, similar: usize) -> io::Result<()> {
    let style = match finding.severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Note => NOTE,
    };
    let (error, message) = (simple_name(finding.error), Inert(first_line(&finding.message)));
    writeln!(out, "{style}{}{style:#}{STRONG}: {error}: {message}{STRONG:#}", finding.severity)?;
    if let Some((first, others)) = finding.sites.split_first() {
        write!(out, "  at {}{} in {}", Inert(first), Inert(position(first)), Inert(&first.source))?;
        match others.len() {
            0 => writeln!(out)?,
            more => writeln!(out, ", and {}", count(more, "more place"))?,
        }
    }
    if !finding.path.is_empty() {
        writeln!(out, "  reached from {}", Inert(path(&finding.path)))?;
    }
    if let Some(reason) = caveat(finding.reason) {
        writeln!(out, "  {reason}")?;
    }
    if let Some((stage, title)) = finding.phase.stage().filter(|_| finding.phase != Phase::Resolve) {
        writeln!(out, "  failed verification stage {stage} of 4: {title}")?;
    }
    if let Some(error) = &finding.bytecode {
        bytecode::write_text(out, error)?;
    }
    finding.diagnosis.explanation.iter().try_for_each(|fact| writeln!(out, "  {}", Inert(fact)))?;
    if similar > 0 {
        writeln!(
            out,
            "  and {} with the same remedy, see --all",
            count(similar, &format!("more {}", finding.severity))
        )?;
    }
    writeln!(out, "  {NOTE}help{NOTE:#}: {}\n", Inert(&finding.diagnosis.help))
}

pub(super) fn position(site: &Site) -> String {
    match (&site.file, site.line) {
        (Some(file), Some(line)) => format!(" ({file}:{line})"),
        _ => site.pc.map(|pc| format!(" (bytecode {pc})")).unwrap_or_default(),
    }
}

fn path(calls: &[Site]) -> String {
    let mut names: Vec<String> = calls.iter().map(Site::to_string).collect();
    // A bridge and its target have one name.
    names.dedup();
    if names.len() > 2 * PATH_ENDS + 1 {
        let left_out = format!("({} calls)", names.len() - 2 * PATH_ENDS);
        names.splice(PATH_ENDS..names.len() - PATH_ENDS, [left_out]);
    }
    names.join(" -> ")
}

pub(super) fn caveat(reason: Reason) -> Option<&'static str> {
    match reason {
        Reason::OptionalDependency => Some("only some inputs lead here, to a library that is meant to be optional"),
        Reason::Conditional => Some("only some settings, platforms or calls from the JDK lead here"),
        Reason::Reflection => Some("only reflection that could not be followed may lead here"),
        Reason::Guarded => Some("a probe or a handler guards it"),
        Reason::Unreachable => Some("no entry point leads here"),
        _ => None,
    }
}

pub(super) fn write_summary(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    let [errors, warnings, notes] =
        [Severity::Error, Severity::Warning, Severity::Note].map(|it| report.with_severity(it).count());
    match errors {
        0 => write!(out, "{GOOD}no errors{GOOD:#}")?,
        _ => write!(out, "{ERROR}{}{ERROR:#}", count(errors, "error"))?,
    }
    if warnings > 0 {
        write!(out, " and {WARNING}{}{WARNING:#}", count(warnings, "warning"))?;
    }
    let jars = report.sources.iter().filter(|source| source.ends_with(".jar")).count();
    let sources = count(report.sources.len(), if jars == report.sources.len() { "jar" } else { "source" });
    let noun = if report.entry_points.len() == 1 { "entry point" } else { "entry points" };
    let colon = if report.entry_points.iter().any(|it| it.contains(' ')) { ":" } else { "" };
    let entries =
        Inert(if report.entry_points.is_empty() { "not reached".into() } else { report.entry_points.join(", ") });
    write!(
        out,
        " in {} from {sources} (JDK {}, {noun}{colon} {entries})",
        count(report.classes, "class"),
        report.release
    )?;
    write!(out, "; {} reached", count(report.methods_reached, "method"))?;
    if report.unfollowed_reflection > 0 {
        write!(out, ", {} not followed", count(report.unfollowed_reflection, "reflective site"))?;
    }
    if report.accepted() > 0 {
        write!(out, "; {} accepted", number(report.accepted()))?;
    }
    let notes = notes - report.accepted();
    if notes > 0 {
        write!(out, "; {} guarded or unreachable{}", number(notes), if all { "" } else { ", see --all" })?;
    }
    writeln!(out)
}
