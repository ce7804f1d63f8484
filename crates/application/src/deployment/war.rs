//! Web applications, packed or unpacked, as a servlet container loads them. Where containers differ, this is Tomcat.

use std::sync::Arc;

use tenon_archive::Source;

use super::{Plan, has_extension, has_files_under, open_parts};
use crate::{Delegation, Result, Role};

const CLASSES: &str = "WEB-INF/classes/";
const LIBRARIES: &str = "WEB-INF/lib/";

/// The APIs that a container implements, below `jakarta/` or `javax/`. It does not let a WAR replace them.
const APIS: [&str; 5] = ["annotation/", "el/", "security/auth/message/", "servlet/", "websocket/"];
/// The container's own packages, below `org/apache/`.
const INTERNALS: [&str; 7] = ["catalina/", "coyote/", "el/", "jasper/", "juli/", "naming/", "tomcat/"];
/// Libraries that lie within those packages, and that a WAR brings itself.
const EXEMPT: [&str; 3] = ["jakarta/servlet/jsp/jstl/", "javax/servlet/jsp/jstl/", "org/apache/tomcat/jdbc/"];

pub(super) fn is_war(source: &Source) -> bool {
    let is_a = |extension| has_extension(source.path(), extension);
    source.is_jar() && is_a("war") || !is_a("jar") && has_files_under(source, &[CLASSES, LIBRARIES])
}

/// The loader of a WAR: child-first, over its classes and then its jars. No order of jars is specified; here it is by
/// name. `earlier` counts the archives before this one, to tell their loaders apart.
pub(super) fn plan(archive: &Arc<Source>, earlier: usize) -> Result<Plan> {
    let is_library = |name: &&[u8]| {
        name.strip_prefix(LIBRARIES.as_bytes()).is_some_and(|file| file.ends_with(b".jar") && !file.contains(&b'/'))
    };
    let mut parts: Vec<_> = archive.entries().map(|(_, name)| name).filter(is_library).collect();
    parts.sort_unstable();
    parts.insert(0, CLASSES.as_bytes());
    let label = if earlier == 0 { "'webapp'".into() } else { format!("'webapp-{}'", earlier + 1) };
    Ok(Plan {
        delegation: Delegation::ChildFirst,
        exceptions: exceptions().collect(),
        own: vec![0],
        ..Plan::new(label, Role::Web(archive.clone()), open_parts(archive, &parts)?)
    })
}

fn exceptions() -> impl Iterator<Item = (Vec<u8>, Delegation)> {
    let apis = ["jakarta/", "javax/"].into_iter().flat_map(|root| APIS.map(|api| format!("{root}{api}")));
    let delegated = apis.chain(INTERNALS.map(|package| format!("org/apache/{package}")));
    let exempt = EXEMPT.into_iter().map(|prefix| (prefix.into(), Delegation::ChildFirst));
    exempt.chain(delegated.map(|prefix| (prefix.into_bytes(), Delegation::ParentFirst)))
}

/// Whether a class is one that containers provide.
pub(crate) fn is_container_class(name: &[u8]) -> bool {
    exceptions().find(|(prefix, _)| name.starts_with(prefix)).is_some_and(|rule| rule.1 == Delegation::ParentFirst)
}
