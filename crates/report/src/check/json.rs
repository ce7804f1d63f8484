//! A check's report as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};
use tenon_check::{Finding, Report, Severity, Site};

use crate::bytecode;

/// Writes the summary and the findings; the notes too if `all` is set.
pub fn write_json(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    let count = |severity| report.with_severity(severity).count();
    let document = json!({
        "schema": 1,
        "jdk": report.jdk,
        "release": report.release,
        "classes": report.classes,
        "sources": report.sources,
        "entry_points": report.entry_points,
        "methods_reached": report.methods_reached,
        "unfollowed_reflection": report.unfollowed_reflection,
        "errors": count(Severity::Error),
        "warnings": count(Severity::Warning),
        "notes": count(Severity::Note),
        "accepted": report.accepted(),
        "stale": report.stale,
        "findings": super::listed(report, all).map(finding).collect::<Value>(),
    });
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn finding(finding: &Finding) -> Value {
    let diagnosis = &finding.diagnosis;
    json!({
        "id": finding.id,
        "severity": finding.severity.to_string(),
        "reason": finding.reason.code(),
        "error": finding.error,
        "message": finding.message,
        "phase": finding.phase.name(),
        "stage": finding.phase.stage().map(|stage| stage.0),
        "sites": finding.sites.iter().map(site).collect::<Value>(),
        "path": finding.path.iter().map(Site::to_string).collect::<Value>(),
        "explanation": diagnosis.explanation,
        "winner": diagnosis.winner,
        "shadowed": diagnosis.shadowed,
        "library": diagnosis.library,
        "bytecode": finding.bytecode.as_deref().map(bytecode::to_json),
        "help": diagnosis.help,
    })
}

fn site(site: &Site) -> Value {
    json!({"class": site.class, "method": site.method, "pc": site.pc, "line": site.line, "file": site.file, "source": site.source})
}
