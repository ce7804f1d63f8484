//! Reports packages that are sealed or signed in one jar and continued in another, if both sides can be loaded.

use hashbrown::HashMap;
use tenon_application::{ClashKind, ClassEntry, PackageClash};
use tenon_classfile::dotted;
use tenon_link::Phase;

use crate::eval::Level;
use crate::program::Program;
use crate::reach::{Reach, Subject};
use crate::{Finding, Reason, Severity, site};

pub(crate) fn findings(program: &Program<'_>, reach: &Reach, clashes: &[PackageClash]) -> Vec<Finding> {
    if clashes.is_empty() {
        return Vec::new();
    }
    // The classes that running code loads, each with the first node that needs it: that is about the order of loading.
    let mut loaded: HashMap<ClassEntry, (Level, usize)> = HashMap::new();
    for (order, node) in reach.nodes.iter().enumerate() {
        if let Subject::Initialization(class) | Subject::Dispatch(class, _) = node.subject {
            let class = program.class(class);
            for entry in class.lineage().chain(class.all_interfaces()).filter_map(|it| ClassEntry::of(it)) {
                loaded.entry(entry).or_insert((node.level, order));
            }
        }
    }
    clashes.iter().map(|clash| finding(program, clash, &loaded)).collect()
}

fn finding(program: &Program<'_>, clash: &PackageClash, loaded: &HashMap<ClassEntry, (Level, usize)>) -> Finding {
    let application = program.application;
    let mut first = clash.sides.each_ref().map(|side| {
        let used = side.iter().filter_map(|entry| Some((*loaded.get(entry)?, *entry))).min();
        used.map_or((None, side[0]), |(when, entry)| (Some(when), entry))
    });
    let [guarding, other] = first.map(|(_, entry)| application.locate(entry).0.label());
    first.sort_by_key(|(when, _)| (when.is_none(), *when));
    let [(_, earlier), (when, later)] = first;
    let grade = match when {
        Some((Level::Firm, _)) => (Severity::Error, Reason::Reachable),
        Some((Level::Optional, _)) => (Severity::Warning, Reason::Conditional),
        Some((Level::Guess, _)) => (Severity::Warning, Reason::Reflection),
        None => (Severity::Note, Reason::Unreachable),
    };
    let package = dotted(&clash.package);
    let (fact, help) = match clash.kind {
        ClashKind::Sealed => {
            (format!("{guarding} seals the package {package}, and {other} adds to it"), "remove the seal")
        }
        ClashKind::Signers => (
            format!("{guarding} and {other} share the package {package}, but not their signers"),
            "remove the signatures",
        ),
    };
    let cause = format!("java.lang.SecurityException {:?} {package}", clash.kind);
    let mut finding = Finding::new(
        &cause,
        grade,
        "java.lang.SecurityException",
        application.clash_message(clash, later),
        Phase::Load,
    );
    finding.sites = [later, earlier].map(|entry| site::whole(application, entry)).into();
    finding.diagnosis.explanation.push(fact);
    finding.diagnosis.help = format!("keep the package {package} in one of {guarding} and {other}, or {help}");
    finding.diagnosis.winner = Some(application.locate(earlier).0.label().into());
    finding
}
