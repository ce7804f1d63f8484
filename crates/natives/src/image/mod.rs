//! The boot image: the module graph and the built-in loaders as `System.initPhase2` leaves them, kept between runs.
//!
//! The JDK has two fields through which it takes these ready-made from a VM. Everything else boots afresh, so whatever
//! depends on the process is computed by the JDK's own code in every run.

mod cache;
mod capture;
mod graph;
pub(crate) mod modules;

use serde::{Deserialize, Serialize};
use tenon_vm::InitState;

use self::cache::Entry;
use self::graph::{Graph, Node};
use self::modules::{JOURNAL, Journal, Step};
use crate::boot::{SYSTEM, initialized};
use crate::prelude::*;
use crate::settings::starts_with_any;

/// The classes through which the JDK takes an archive, each with the static field that holds it.
const ARCHIVES: [(&str, &str); 2] = [
    ("jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders"),
    ("jdk/internal/module/ArchivedBootLayer", "archivedBootLayer"),
];

/// The beginnings of the names of the properties that shape the module graph or the built-in loaders.
const SHAPING: [&str; 4] = ["jdk.module.", "jdk.system.module.", "jdk.boot.class.path.", "java.system.class.loader"];

/// Those among them that only add to a finished graph, each with the method of `ModuleBootstrap` that does it.
const ADJUSTING: [(&[&str], &str); 3] = [
    (&["jdk.module.addreads."], "addExtraReads"),
    (&["jdk.module.addexports.", "jdk.module.addopens."], "addExtraExportsAndOpens"),
    (&["jdk.module.enable.native.access."], "addEnableNativeAccess"),
];

/// Those among them that pick the roots of the graph from the JDK's own modules. Each choice has an image of its own.
const SELECTING: [&str; 2] = ["jdk.module.main", ADDED_MODULES];
const ADDED_MODULES: &str = "jdk.module.addmods.";

const BOOTSTRAP: &str = "jdk/internal/module/ModuleBootstrap";

/// The releases whose use of archives is known.
const RELEASES: [u16; 3] = [17, 21, 25];

#[derive(Serialize, Deserialize)]
struct Image<'a> {
    /// Its first nodes are the [`ARCHIVES`], and then the modules.
    #[serde(borrow)]
    graph: Graph<'a>,
    #[serde(borrow)]
    steps: Vec<Step<'a>>,
}

fn log(message: impl std::fmt::Display) {
    if settings().log.image {
        vm().log("cds", format_args!("{message}"));
    }
}

/// Why no image can serve this run, if none can.
fn obstacle() -> Option<&'static str> {
    let settings = settings();
    let adjusts = |name: &[u8]| ADJUSTING.iter().any(|(prefixes, _)| starts_with_any(name, prefixes));
    let shapes = settings
        .properties
        .iter()
        .any(|(name, _)| starts_with_any(name, &SHAPING) && !adjusts(name) && !starts_with_any(name, &SELECTING));
    let obstacles = [
        (!settings.uses_image, "it is turned off"),
        (!RELEASES.contains(&vm().release()), "this release of the JDK is not known to take one"),
        (shapes || !settings.boot_class_path.is_empty(), "the options change the modules or the built-in loaders"),
        // The JDK asserts that an archived graph is not adjusted.
        (
            settings.has_property(&SHAPING) && settings.assertions.status("jdk.internal.module.ModuleBootstrap", true),
            "assertions are on",
        ),
        (has_loaders(), "the built-in loaders exist already"),
    ];
    obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}

fn has_loaders() -> bool {
    let class = vm().linker.bootstrap().find(ARCHIVES[0].0.as_bytes());
    class.is_some_and(|class| RuntimeClass::of(&class).init_state() != InitState::Pending)
}

/// Runs `phase2`, which boots the module system: from an image if there is one, and otherwise so as to make one.
pub(crate) fn boot_modules(t: &mut Thread, phase2: impl FnOnce(&mut Thread) -> Result) -> Result {
    let selection: Vec<_> =
        settings().properties.iter().filter(|(name, _)| starts_with_any(name, &SELECTING)).collect();
    let entry = match obstacle()
        .map_or_else(|| Entry::of(&vm().jdk, &selection), |reason| Err(std::io::Error::other(reason)))
    {
        Ok(entry) => entry,
        Err(reason) => {
            log(format_args!("No boot image: {reason}"));
            return phase2(t);
        }
    };
    let path = entry.path();
    let restored = match entry.read() {
        Ok(bytes) => t.scope(|t| restore(t, &bytes))?,
        Err(error) => Err(error.to_string()),
    };
    let Err(reason) = restored else {
        log(format_args!("Using the boot image {}", path.display()));
        return phase2(t).and_then(|()| adjust(t));
    };
    log(format_args!("Not using the boot image {}: {reason}", path.display()));
    if ADJUSTING.iter().any(|(prefixes, _)| settings().has_property(prefixes)) {
        return phase2(t);
    }
    let prepared = entry.prepare().map_err(|error| error.to_string());
    *JOURNAL.lock() = prepared.is_ok().then(Journal::default);
    phase2(t)?;
    let journal = JOURNAL.lock().take();
    let saved = match prepared.and(journal.ok_or("the boot layer refers to an unnamed module".into())) {
        Ok(journal) => t.scope(|t| save(t, journal, &entry))?,
        Err(reason) => Err(reason),
    };
    log(saved.map_or_else(|reason| format!("Not making a boot image: {reason}"), |()| "Made the boot image".into()));
    Ok(())
}

/// The static field of one of the [`ARCHIVES`].
fn archive_field(t: &mut Thread, (class, field): (&str, &str)) -> Result<(Handle, usize)> {
    let class = initialized(t, class)?;
    Ok((t.mirror(class)?, class.offset(field)))
}

fn boot_layer(t: &mut Thread) -> Result<Value> {
    let system = t.system_class(SYSTEM)?;
    Ok(t.mirror(system)?.get_object(t, system.offset("bootLayer")).into())
}

/// Hands the JDK its archives, or gives a reason and leaves it as if there were no image.
fn restore(t: &mut Thread, bytes: &[u8]) -> Result<Result<(), String>> {
    let Ok(Image { graph, steps }) = postcard::from_bytes(bytes) else { return Ok(Err("it is damaged".into())) };
    let Some(objects) = graph.build(t)?.filter(|_| !has_loaders()) else {
        return Ok(Err("this run's constants do not fit it".into()));
    };
    for (archive, &object) in ARCHIVES.into_iter().zip(&objects) {
        let (statics, offset) = archive_field(t, archive)?;
        statics.set_object(offset, Some(object));
    }
    modules::replay(t, steps, &objects[ARCHIVES.len()..])?;
    // A class that has instances has been initialized.
    for (node, object) in graph.nodes.iter().zip(&objects) {
        if let Node::Instance { .. } = node {
            t.initialize(object.class())?;
        }
    }
    Ok(Ok(()))
}

/// Applies the options that add to the graph, which the JDK skips when it takes an archive.
fn adjust(t: &mut Thread) -> Result {
    if settings().has_property(&[ADDED_MODULES]) {
        // This only takes the properties away, as booting would have.
        t.call_static(BOOTSTRAP, "addModules", "()Ljava/util/Set;", &[])?;
    }
    for (_, name) in ADJUSTING.iter().filter(|(prefixes, _)| settings().has_property(prefixes)) {
        let (class, layer) = (initialized(t, BOOTSTRAP)?, boot_layer(t)?);
        let takes_layer = |it: &tenon_link::Method| it.descriptor().starts_with(b"(Ljava/lang/ModuleLayer;)");
        let method = class.methods().filter(takes_layer).find(|method| method.name() == name.as_bytes());
        let method = method.ok_or_else(|| t.throw_new("java/lang/NoSuchMethodError", name))?;
        t.call(class.runtime_method(method.index), &[layer])?;
    }
    Ok(())
}

fn save(t: &mut Thread, journal: Journal, entry: &Entry) -> Result<Result<(), String>> {
    if journal.modules.iter().any(|(module, _)| module.name().is_some_and(|name| name.starts_with("jdk.incubator."))) {
        return Ok(Err("each run must warn of an incubator module".into()));
    }
    let layer = boot_layer(t)?;
    t.call_static(ARCHIVES[1].0, "archive", "(Ljava/lang/ModuleLayer;)V", &[layer])?;
    let mut roots = Vec::new();
    for archive in ARCHIVES {
        let (statics, offset) = archive_field(t, archive)?;
        roots.push(t.non_null(statics.get_object(t, offset))?);
    }
    roots.extend(journal.modules.iter().map(|(_, object)| object.handle()));
    Ok(capture::capture(t, &roots, ARCHIVES.len()).and_then(|graph| {
        let bytes = postcard::to_stdvec(&Image { graph, steps: journal.steps }).map_err(|error| error.to_string())?;
        entry.write(&bytes).map_err(|error| error.to_string())
    }))
}
