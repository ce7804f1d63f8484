//! The output of `tenon check`.

mod html;
mod json;
mod picture;
mod sarif;
mod text;

pub use html::write_html;
pub use json::write_json;
pub use sarif::write_sarif;
use tenon_check::{Finding, Report, Severity};
pub use text::write_text;

/// The findings to list: notes only if `all` is set.
fn listed(report: &Report, all: bool) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(move |finding| all || finding.severity != Severity::Note)
}
