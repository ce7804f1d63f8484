//! Findings that a team has accepted, by a suppression or in a baseline. They become notes.

use hashbrown::HashMap;
use tenon_config::{Accepted, Baseline, Known, Suppression};
use wildcard::WildcardBuilder;

use crate::{Finding, Reason, Report, Severity, Site};

impl Report {
    /// Accepts the errors and warnings that a suppression fits. One that fits no finding is listed as stale.
    pub fn suppress(&mut self, suppressions: &[Suppression]) {
        for rule in suppressions {
            let mut is_used = false;
            for finding in self.findings.iter_mut().filter(|finding| fits(rule, finding)) {
                is_used = true;
                finding.accept(Reason::Suppressed, format!("suppressed by {}: {}", rule.place, rule.reason));
            }
            if !is_used {
                self.stale.push(format!("the suppression at {} fits no finding", rule.place));
            }
        }
        self.sort();
    }

    /// A baseline of the errors and warnings.
    pub fn baseline(&self) -> Baseline {
        let known = self.findings.iter().filter_map(|finding| {
            let severity = match finding.severity {
                Severity::Error => Accepted::Error,
                Severity::Warning => Accepted::Warning,
                Severity::Note => return None,
            };
            let message = finding.message.lines().next().unwrap_or_default().into();
            Some(Known { id: finding.id.clone(), severity, error: finding.error.into(), message })
        });
        Baseline::new(known.collect())
    }

    /// Accepts the errors and warnings that a baseline lists, unless they have grown graver. Its entries that are no
    /// error or warning any more are listed as stale.
    pub fn accept(&mut self, baseline: &Baseline) {
        let failing = self.findings.iter_mut().filter(|finding| finding.severity != Severity::Note);
        let mut failing: HashMap<_, _> = failing.map(|finding| (finding.id.clone(), finding)).collect();
        for Known { id, severity, error, message } in baseline.findings() {
            match failing.get_mut(id) {
                None => self.stale.push(format!("the baseline's {id} no longer occurs: {error}: {message}")),
                Some(finding) if finding.severity == Severity::Error && *severity == Accepted::Warning => {
                    finding.diagnosis.explanation.push("the baseline has this only as a warning".into());
                }
                Some(finding) => finding.accept(Reason::Baseline, "the baseline has this".into()),
            }
        }
        drop(failing);
        self.sort();
    }
}

impl Finding {
    fn accept(&mut self, reason: Reason, why: String) {
        if self.severity != Severity::Note {
            (self.severity, self.reason) = (Severity::Note, reason);
            self.diagnosis.explanation.push(why);
        }
    }
}

/// Conditions on sites must hold of them all, so that a suppression never hides a failure elsewhere.
fn fits(rule: &Suppression, finding: &Finding) -> bool {
    let allows = |pattern: &Option<String>, text: &str| pattern.as_ref().is_none_or(|it| matches(it, text));
    let is_covered = |site: &Site| allows(&rule.class, &site.class) && allows(&rule.jar, &site.source);
    let is_about_sites = rule.class.is_some() || rule.jar.is_some();
    allows(&rule.id, &finding.id)
        && (allows(&rule.error, finding.error) || finding.error.rsplit('.').take(1).any(|it| allows(&rule.error, it)))
        && allows(&rule.message, finding.message.lines().next().unwrap_or_default())
        && (!is_about_sites || !finding.sites.is_empty() && finding.sites.iter().all(is_covered))
}

fn matches(pattern: &str, text: &str) -> bool {
    let wildcard = WildcardBuilder::new(pattern.as_bytes()).without_one_metasymbol().without_escape().build();
    wildcard.is_ok_and(|wildcard| wildcard.is_match(text.as_bytes()))
}
