//! The bootstrap loader's classes from outside the JDK's image: `--patch-module` and `-Xbootclasspath/a`.

use std::collections::BTreeMap;
use std::path::Path;

use parking_lot::RwLock;
use tenon_archive::Source;
use tenon_classfile::package_of;

/// Each source, with the module that it patches.
static SOURCES: RwLock<Vec<(Option<String>, Source)>> = RwLock::new(Vec::new());
/// Where each package of the appended path was first found.
static LOCATIONS: RwLock<BTreeMap<Vec<u8>, String>> = RwLock::new(BTreeMap::new());

/// Adds a jar or a folder, as a patch to `module` or else at the end of the path.
pub(crate) fn append(module: Option<&str>, path: &Path, release: u16) -> tenon_archive::Result<()> {
    let source = Source::open(path, release)?;
    SOURCES.write().push((module.map(str::to_owned), source));
    Ok(())
}

/// Whether the bootstrap loader has only the JDK's image.
pub(crate) fn is_empty() -> bool {
    SOURCES.read().is_empty()
}

/// A class file and the path of its source.
pub(crate) fn read(module: Option<&str>, name: &[u8]) -> Option<(Vec<u8>, String)> {
    SOURCES.read().iter().filter(|(patched, _)| patched.as_deref() == module).find_map(|(_, source)| {
        let mut bytes = Vec::new();
        source.read_named(&[name, b".class"].concat(), &mut bytes).ok()?.then_some(())?;
        let location = source.path().display().to_string();
        LOCATIONS.write().entry(package_of(name).to_vec()).or_insert_with(|| location.clone());
        Some((bytes, location))
    })
}

/// The jar or folder that a package was loaded from.
pub(crate) fn location(package: &[u8]) -> Option<String> {
    LOCATIONS.read().get(package).cloned()
}
