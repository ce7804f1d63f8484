//! A check's report in SARIF 2.1.0, which code-scanning services read.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tenon_archive::to_url_path;
use tenon_check::{Finding, Reason, Report, Site};

use super::text;
use crate::terminal::{first_line, simple_name};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'$');
/// GitHub refuses a result with more related locations than 1,000, and shows 100.
const MAX_RELATED: usize = 100;

/// Writes the findings; the notes too if `all` is set. Source files are looked for below `source_roots`.
pub fn write_sarif(out: &mut impl Write, report: &Report, all: bool, source_roots: &[PathBuf]) -> io::Result<()> {
    let mut rules: Vec<_> = super::listed(report, all).map(|finding| finding.error).collect();
    rules.sort_unstable();
    rules.dedup();
    let results = super::listed(report, all).map(|finding| result(report, finding, &rules, &Sources(source_roots)));
    let rule = |error: &&str| json!({"id": error, "name": simple_name(error), "shortDescription": {"text": simple_name(error)}});
    let document = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "Tenon",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(rule).collect::<Value>(),
            }},
            "columnKind": "utf16CodeUnits",
            "results": results.collect::<Value>(),
            "properties": {"jdk": report.jdk, "classes": report.classes, "entryPoints": report.entry_points},
        }],
    });
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn result(report: &Report, finding: &Finding, rules: &[&str], sources: &Sources<'_>) -> Value {
    let headline = format!("{}: {}", simple_name(finding.error), first_line(&finding.message));
    let facts = text::caveat(finding.reason).map(String::from).into_iter().chain(finding.diagnosis.explanation.clone());
    let lines: Vec<_> =
        [headline].into_iter().chain(facts).chain([format!("help: {}", finding.diagnosis.help)]).collect();
    // A service shows a result only at a file that it has, so a failure in a library goes to the call that leads there.
    let own = finding.sites.iter().chain(finding.path.iter().rev()).find(|site| sources.find(site).is_some());
    let primary = own.or(finding.sites.first());
    let others = finding.sites.iter().filter(|&site| Some(site) != primary).take(MAX_RELATED);
    let related = others.enumerate().map(|(id, site)| {
        let mut location = sources.location(site);
        location["id"] = id.into();
        location
    });
    // A service refuses a result with no location, so one that is about no code goes to the application's first jar.
    let first_jar = Path::new(report.sources.first().map_or("module-info.java", String::as_str));
    let whole = || json!({"physicalLocation": {"artifactLocation": {"uri": uri(first_jar)}}});
    let is_accepted = matches!(finding.reason, Reason::Suppressed | Reason::Baseline);
    let mut result = json!({
        "ruleId": finding.error,
        "ruleIndex": rules.binary_search(&finding.error).unwrap_or_default(),
        "level": finding.severity.to_string(),
        "message": message(&lines.join("\n")),
        "locations": [primary.map_or_else(whole, |site| sources.location(site))],
        "relatedLocations": related.collect::<Value>(),
        // Every result has this, or none (SARIF 3.27.23).
        "suppressions": if is_accepted { json!([{"kind": "external"}]) } else { json!([]) },
        "partialFingerprints": {"tenonFinding/v1": finding.id},
        "properties": {"reason": finding.reason.code(), "phase": finding.phase.name()},
    });
    if !finding.path.is_empty() {
        let steps: Value = finding.path.iter().map(|site| json!({"location": sources.location(site)})).collect();
        result["codeFlows"] = json!([{"threadFlows": [{"locations": steps}]}]);
    }
    result
}

/// In a message, braces mark arguments and brackets mark links (SARIF 3.11.5, 3.11.6).
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

struct Sources<'a>(&'a [PathBuf]);

impl Sources<'_> {
    /// The source file's path below its root. Without debug information, it is named after the top-level class.
    fn relative(site: &Site) -> String {
        let (package, class) = site.class.rsplit_once('.').unwrap_or(("", &site.class));
        let guess = || format!("{}.java", class.split('$').next().unwrap_or(class));
        let file =
            site.file.as_deref().and_then(|file| file.rsplit(['/', '\\']).next()).map_or_else(guess, String::from);
        format!("{}/{file}", package.replace('.', "/")).trim_start_matches('/').into()
    }

    fn find(&self, site: &Site) -> Option<PathBuf> {
        self.0.iter().map(|root| root.join(Self::relative(site))).find(|path| path.is_file())
    }

    fn location(&self, site: &Site) -> Value {
        let path = self.find(site).unwrap_or_else(|| Self::relative(site).into());
        let mut physical = json!({"artifactLocation": {"uri": uri(&path)}});
        if let Some(line) = site.line.filter(|&line| line > 0) {
            physical["region"] = json!({"startLine": line});
        }
        let kind = if site.method.is_some() { "function" } else { "type" };
        json!({
            "physicalLocation": physical,
            "logicalLocations": [{"fullyQualifiedName": site.to_string(), "kind": kind}],
            "message": message(&format!("{site} in {}", site.source)),
        })
    }
}

fn uri(path: &Path) -> String {
    let text = utf8_percent_encode(&to_url_path(path.strip_prefix(".").unwrap_or(path)), ESCAPED).to_string();
    // The colon of a drive stands as it is; in a relative reference, one would be taken for the end of a scheme.
    if path.is_absolute() { format!("file://{}", text.replacen("%3A", ":", 1)) } else { text }
}
