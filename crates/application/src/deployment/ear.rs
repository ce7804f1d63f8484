//! Enterprise archives, packed or unpacked: one loader for their jars, and a child of it for each WAR.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use tenon_archive::Source;

use super::{Plan, has_extension, limit_parts, open_part, open_parts, war};
use crate::{Result, Role};

const DESCRIPTOR: &str = "META-INF/application.xml";

/// Whether a folder is an EAR, and so not merely a folder of jars.
pub(super) fn is_unpacked(folder: &Path) -> bool {
    folder.is_dir() && (has_extension(folder, "ear") || folder.join(DESCRIPTOR).is_file()) && !holds_classes(folder)
}

fn holds_classes(folder: &Path) -> bool {
    Source::open(folder, 0)
        .is_ok_and(|it| it.entries().any(|(_, name)| name.ends_with(b".class") && war_of(name).is_none()))
}

pub(super) fn is_ear(source: &Source) -> bool {
    if source.is_jar() { has_extension(source.label().as_ref(), "ear") } else { is_unpacked(source.path()) }
}

/// The WAR that a file is, or with a slash the unpacked one that it lies in.
fn war_of(name: &[u8]) -> Option<&[u8]> {
    let unpacked = memchr::memmem::find(name, b".war/").map(|at| &name[..at + b".war/".len()]);
    unpacked.or(name.ends_with(b".war").then_some(name))
}

/// The plans for an EAR, of which the first is to be the realm `first`. Its libraries come before its other jars, which
/// are its own code. No order is specified beyond that; here it is by name.
pub(super) fn plans(archive: &Source, first: usize) -> Result<Vec<Plan>> {
    let names = || archive.entries().map(|(_, name)| name);
    let is_module = |name: &[u8]| !name.split(|&byte| byte == b'/').any(|folder| folder == b"lib");
    let mut jars: Vec<_> = names().filter(|name| name.ends_with(b".jar") && war_of(name).is_none()).collect();
    jars.sort_unstable_by_key(|&name| (is_module(name), name));
    let mut plans = vec![Plan {
        own: (0..jars.len()).filter(|&position| is_module(jars[position])).collect(),
        ..Plan::new(format!("'{}'", archive.label()), Role::Enterprise, open_parts(archive, &jars)?)
    }];
    let wars: BTreeSet<_> = names().filter_map(war_of).collect();
    limit_parts(archive, wars.len(), "WARs")?;
    for name in wars {
        let web = Arc::new(open_part(archive, name)?);
        plans.push(Plan { parent: Some(first), label: format!("'{}'", web.label()), ..war::plan(&web, 0)? });
    }
    Ok(plans)
}
