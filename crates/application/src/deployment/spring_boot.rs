//! Spring Boot's executable jars and WARs, packed or unpacked, as its launchers read them.

use std::sync::Arc;

use hashbrown::HashSet;
use tenon_archive::Source;

use super::{Plan, attribute, has_files_under, open_parts};
use crate::{Error, Result, Role};

/// Where an executable archive keeps the application.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Jar,
    War,
}

impl Layout {
    pub(super) fn of(source: &Source) -> Option<Self> {
        let has = |layout: Self| has_files_under(source, layout.folders());
        let is_launched = attribute(source, "Start-Class").is_some();
        // A jar that merely holds such folders, and starts some other way, is a plain jar.
        if has(Self::Jar) && (is_launched || attribute(source, "Main-Class").is_none()) {
            return Some(Self::Jar);
        }
        (is_launched && has(Self::War)).then_some(Self::War)
    }

    /// The folder of classes, then the folders of jars.
    fn folders(self) -> &'static [&'static str] {
        match self {
            Self::Jar => &["BOOT-INF/classes/", "BOOT-INF/lib/"],
            Self::War => &["WEB-INF/classes/", "WEB-INF/lib/", "WEB-INF/lib-provided/"],
        }
    }

    fn root(self) -> &'static str {
        if self == Self::Jar { "BOOT-INF/" } else { "WEB-INF/" }
    }
}

/// What the application class loader sees of the archive: the launcher, and resources such as service files.
pub(super) fn launcher(archive: &Source, layout: Layout) -> Result<Source> {
    Ok(archive.filtered(|name| !name.starts_with(layout.root().as_bytes()))?)
}

/// The launcher's loader. It searches in archive order; only in an unpacked archive does it follow `classpath.idx`,
/// whose jars come after whatever that does not list.
pub(super) fn plan(archive: &Arc<Source>, layout: Layout) -> Result<Plan> {
    let (classes, libraries) = (layout.folders()[0].as_bytes(), &layout.folders()[1..]);
    let is_archive = |name: &[u8]| [".jar", ".zip", ".war"].iter().any(|suffix| name.ends_with(suffix.as_bytes()));
    let is_library = |name: &[u8]| libraries.iter().any(|it| name.starts_with(it.as_bytes())) && is_archive(name);
    let index = if archive.is_jar() { Vec::new() } else { class_path_index(archive, layout)? };
    let indexed: HashSet<&[u8]> = index.iter().map(String::as_bytes).collect();

    let found = archive.entries().filter_map(|(_, name)| match name.starts_with(classes) {
        true => Some(classes),
        false => (is_library(name) && !indexed.contains(name)).then_some(name),
    });
    let listed = index.iter().map(String::as_bytes).filter(|name| archive.find(name).is_some());
    let mut seen = HashSet::new();
    let parts: Vec<_> = found.chain(listed).filter(|name| seen.insert(*name)).collect();

    let is_recent = attribute(archive, "Main-Class").is_none_or(|launcher| launcher.contains(".loader.launch."));
    let loader = if is_recent { "launch.LaunchedClassLoader" } else { "LaunchedURLClassLoader" };
    let label = format!("org.springframework.boot.loader.{loader} @?");
    Ok(Plan {
        own: parts.iter().position(|&name| name == classes).into_iter().collect(),
        main_class: attribute(archive, "Start-Class"),
        ..Plan::new(label, Role::SpringBoot(archive.clone()), open_parts(archive, &parts)?)
    })
}

/// The names in `classpath.idx`, whose lines read `- "BOOT-INF/lib/name.jar"`.
fn class_path_index(archive: &Source, layout: Layout) -> Result<Vec<String>> {
    let stated = archive.manifest().and_then(|manifest| manifest.get("Spring-Boot-Classpath-Index"));
    let file = stated.map_or_else(|| format!("{}classpath.idx", layout.root()), String::from);
    let mut bytes = Vec::new();
    archive.read_named(file.as_bytes(), &mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let names = lines.map(|(number, line)| {
        let name = line.strip_prefix("- \"").and_then(|rest| rest.strip_suffix('"'));
        name.map(String::from).ok_or_else(|| {
            let place = format_args!("{}/{file}:{number}", archive.location());
            Error::invalid(place, format_args!("Spring Boot refuses the line {line:?}, which is not - \"NAME\""))
        })
    });
    names.collect()
}
