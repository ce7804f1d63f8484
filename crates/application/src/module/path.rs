//! The module path: finding the modules in its jars and folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use tenon_archive::Source;
use tenon_classfile::{Version, dotted, package_of};

use super::descriptor::MODULE_INFO;
use super::{Descriptor, FIND_EXCEPTION, automatic};
use crate::{Error, Failure, Result};

/// A module that resolution can find.
#[derive(Debug)]
pub(super) struct Candidate {
    pub(super) descriptor: Descriptor,
    /// Its jar or folder; `None` in the JDK.
    pub(super) source: Option<Arc<Source>>,
    /// Whether the first element of the module path holds it.
    pub(super) is_first: bool,
}

/// The modules of the module path, in order; of several with one name, the first.
#[derive(Default)]
pub(crate) struct ModulePath {
    pub(super) modules: Vec<Candidate>,
    pub(super) failures: Vec<Failure>,
}

impl ModulePath {
    pub(crate) fn scan(elements: &[PathBuf], release: u16) -> Result<Self> {
        let read_all = |element: &PathBuf| -> Result<Vec<_>> {
            Ok(modules_in(element)?.par_iter().map(|path| read(path, release)).collect())
        };
        let scanned: Vec<_> = elements.par_iter().map(read_all).collect();
        let (mut found, mut names) = (Self::default(), HashSet::new());
        for (index, (element, modules)) in elements.iter().zip(scanned).enumerate() {
            let mut siblings = HashMap::new();
            for module in modules? {
                let (descriptor, source) = match module? {
                    Ok(module) => module,
                    Err(failure) => {
                        found.failures.push(failure);
                        continue;
                    }
                };
                let (name, file) = (descriptor.name.clone(), source.label().to_owned());
                if let Some(other) = siblings.insert(name.clone(), file.clone()) {
                    let folder = element.display();
                    let message = format!("Two versions of module {name} found in {folder} ({file} and {other})");
                    let help = format!("keep only one of {other} and {file}");
                    found.failures.push(Failure { error: FIND_EXCEPTION, message, source: file, help });
                }
                if names.insert(name) {
                    found.modules.push(Candidate { descriptor, source: Some(source), is_first: index == 0 });
                }
            }
        }
        Ok(found)
    }
}

/// The modules of a module path, each with its name. Fails where Java would refuse the path.
pub fn modules_on(elements: &[PathBuf], release: u16) -> Result<Vec<(String, Arc<Source>)>> {
    let ModulePath { modules, failures } = ModulePath::scan(elements, release)?;
    match failures.into_iter().next() {
        Some(failure) => Err(Error::invalid(failure.message, failure.help)),
        None => Ok(modules.into_iter().filter_map(|it| Some((it.descriptor.name, it.source?))).collect()),
    }
}

/// The element itself, or if it is a folder of modules, its jars and unpacked modules, sorted.
fn modules_in(element: &Path) -> Result<Vec<PathBuf>> {
    let is_unpacked = |path: &Path| path.join("module-info.class").exists();
    let is_jar = |path: &Path| path.extension().is_some_and(|it| it == "jar") && !path.is_dir();
    if is_unpacked(element) || is_jar(element) {
        return Ok(vec![element.to_owned()]);
    }
    if element.is_file() {
        return Err(Error::invalid(element.display(), "a module is a .jar file or a folder"));
    }
    let listed = fs::read_dir(Path::new(".").join(element))
        .and_then(|files| files.map(|file| Ok(element.join(file?.file_name()))).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|cause| Error::invalid(element.display(), cause))?;
    paths.retain(|path| is_jar(path) || is_unpacked(path));
    paths.sort();
    Ok(paths)
}

/// Reads one module. The inner error is what Java throws at it.
fn read(path: &Path, release: u16) -> Result<std::result::Result<(Descriptor, Arc<Source>), Failure>> {
    let (source, mut bytes) = (Arc::new(Source::open(path, release)?), Vec::new());
    source.entry_count()?;
    let (descriptor, message, remedy) = match source.read_named(MODULE_INFO, &mut bytes)? {
        true => (explicit(&source, bytes, release), "Error reading module:", "rebuild it"),
        false => (automatic::derive(&source)?, "Unable to derive module descriptor for", "put it on the class path"),
    };
    Ok(descriptor.map(|descriptor| (descriptor, source.clone())).map_err(|reason| Failure {
        error: FIND_EXCEPTION,
        message: format!("{message} {}", path.display()),
        source: source.label().into(),
        help: format!("{} cannot be a module ({reason}): {remedy}", source.label()),
    }))
}

fn explicit(source: &Source, bytes: Vec<u8>, release: u16) -> std::result::Result<Descriptor, String> {
    let mut descriptor = Descriptor::parse(bytes).map_err(|error| error.to_string())?;
    if descriptor.release > release {
        return Err(format!("Unsupported major.minor version {}.0", Version::major_of(descriptor.release)));
    }
    let mut packages = descriptor.packages.take().map_or_else(|| automatic::packages(source, |_| true), Ok)?;
    packages.sort();
    let exported = descriptor.exports.iter().map(|grant| &grant.package[..]);
    let providers = descriptor.provides.iter().flat_map(|(_, providers)| providers).map(|class| package_of(class));
    let is_absent = |wanted: &&[u8]| packages.binary_search_by(|package| package[..].cmp(wanted)).is_err();
    if let Some(absent) = exported.chain(providers).find(is_absent) {
        return Err(format!("Package {} not found in module", dotted(absent)));
    }
    Ok(Descriptor { packages: Some(packages), ..descriptor })
}
