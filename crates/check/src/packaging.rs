//! Slips in packaging that a launcher passes over in silence, or fails on with no linkage error.

use tenon_application::{Application, Role};
use tenon_archive::Source;
use tenon_classfile::text;
use tenon_link::Phase;

use crate::{Finding, Reason, Severity, Site};

/// The attributes of a manifest that bear on linking.
const ATTRIBUTES: [&str; 6] = ["Add-Exports", "Add-Opens", "Class-Path", "Main-Class", "Multi-Release", "Start-Class"];

/// The most files that one finding lists.
const LISTED: usize = 5;

/// The slips, given what else the check has found.
pub(crate) fn findings(application: &Application, others: &[Finding]) -> Vec<Finding> {
    let mut findings: Vec<_> = application.sources().filter_map(|source| dropped_attribute(source)).collect();
    findings.extend(skipped_entries(application, others));
    findings.extend(application.realms().iter().filter_map(|realm| match &realm.role {
        Role::SpringBoot(archive) => compressed_jars(archive),
        _ => None,
    }));
    findings
}

fn warning(name: &'static str, source: &Source, message: String, help: &str) -> Finding {
    let cause = format!("{name} {}", crate::duplicate::unversioned(source.label()));
    let mut finding = Finding::new(&cause, (Severity::Warning, Reason::Hazard), name, message, Phase::Load);
    let (class, source) = ("META-INF/MANIFEST.MF".into(), source.label().into());
    finding.sites.push(Site { class, method: None, pc: None, line: None, file: None, source });
    finding.diagnosis.help = help.into();
    finding
}

fn dropped_attribute(source: &Source) -> Option<Finding> {
    let (name, _) = source.manifest().filter(|_| source.is_jar())?.ignored_line()?.split_once(':')?;
    let name = ATTRIBUTES.iter().find(|known| known.eq_ignore_ascii_case(name))?;
    let message = format!("Java ignores {name} in {}, because no line end follows it", source.label());
    Some(warning("ignored-manifest-line", source, message, "end the manifest's last line"))
}

/// Many libraries name jars that are not there, so this is told only where it may explain an error.
fn skipped_entries(application: &Application, others: &[Finding]) -> Option<Finding> {
    let class_path = &application.realms()[0].class_path;
    let first =
        class_path.sources().first().filter(|it| it.manifest().is_some_and(|it| it.get("Class-Path").is_some()))?;
    let is_missing = |it: &Finding| it.severity == Severity::Error && it.error == "java.lang.NoClassDefFoundError";
    (!class_path.skipped().is_empty() && others.iter().any(is_missing)).then(|| {
        let message = format!("Java skips {} of the entries that Class-Path names", class_path.skipped().len());
        let mut finding = warning("skipped-class-path", first, message, "put the jars where the manifest says");
        finding.diagnosis.explanation = class_path.skipped().iter().take(LISTED).map(ToString::to_string).collect();
        finding
    })
}

fn compressed_jars(archive: &Source) -> Option<Finding> {
    let is_nested = |name: &[u8]| {
        name.ends_with(b".jar") && [&b"BOOT-INF/lib"[..], b"WEB-INF/lib"].iter().any(|it| name.starts_with(it))
    };
    let (_, name) = archive.entries().find(|&(id, name)| is_nested(name) && archive.is_compressed(id))?;
    let message = format!("Spring Boot's launcher cannot read {}, because it is compressed", text(name));
    Some(warning("compressed-nested-jar", archive, message, "store nested jars uncompressed, as `jar -0` does"))
}
