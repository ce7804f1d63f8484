//! The boot layer: the resolved modules as linking knows them, in their loaders.

use std::sync::Arc;

use hashbrown::HashMap;
use tenon_archive::{Image, Source};
use tenon_classfile::encode;
use tenon_link::{Audience, LoaderKind, Module};

use super::path::Candidate;
use super::resolution::{Graph, is_module_path_alone, main_module};
use super::{Descriptor, ModulePath, system};
use crate::{Error, Failure, Options, Result};

/// From this release on, the JDK's internals are closed unless an option opens them.
const ENCAPSULATED_FROM: u16 = 16;

/// A module of the boot layer.
#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) module: Arc<Module>,
    pub(crate) loader: LoaderKind,
    pub(crate) descriptor: Descriptor,
}

#[derive(Debug, Default)]
pub(crate) struct Layer {
    members: Vec<Member>,
    by_name: HashMap<String, usize>,
    /// The members from the module path. Their sources are, in this order, the application loader's first.
    from_path: Vec<(usize, Arc<Source>)>,
    /// The package of each of those, with its index in `from_path`.
    packages: HashMap<Vec<u8>, usize>,
    unresolved: Vec<(String, Arc<Source>)>,
    /// The application's own modules, as indexes into `from_path`.
    own: Vec<usize>,
    main_class: Option<String>,
    failures: Vec<Failure>,
}

impl Layer {
    /// Resolves modules as the launcher does. What would stop it is left in [`Self::failures`].
    pub(crate) fn boot(image: &Image, path: ModulePath, options: &Options, release: u16) -> Result<Self> {
        if release < 9 && !options.module_path.is_empty() {
            return Err(Error::BadOption(format!("Java {release} has no module path")));
        }
        let mut candidates = system::modules(image)?;
        candidates.extend(path.modules.into_iter().filter(|it| image.modules().all(|name| name != it.descriptor.name)));
        let graph = match Graph::resolve(&candidates, options) {
            Ok(graph) => graph,
            Err(error) if path.failures.is_empty() => return Err(error),
            // The root that was not found may be a module that could not be read.
            Err(_) => return Ok(Self { failures: path.failures, ..Self::default() }),
        };
        let mut failures = if path.failures.is_empty() { graph.failures.clone() } else { path.failures };
        if failures.is_empty() {
            failures = graph.inconsistencies(image, release);
        }
        failures.sort();

        let modules = connect(&graph, release);
        drop(graph);
        let (loaders, main) = (system::loader_map(image)?, main_module(options));
        let mut layer = Self { failures, ..Self::default() };
        for (index, Candidate { descriptor, source, is_first }) in candidates.into_iter().enumerate() {
            let Some(module) = modules.get(&index).cloned() else {
                layer.unresolved.extend(source.map(|source| (descriptor.name, source)));
                continue;
            };
            let is_own = main.map_or(is_first && is_module_path_alone(options), |(name, _)| name == descriptor.name);
            let loader = loaders.get(&descriptor.name).copied().unwrap_or(LoaderKind::Application);
            layer.add(Member { module, loader, descriptor }, source, is_own);
        }
        if let Some((name, class)) = main {
            if layer.own.is_empty() {
                return Err(Error::BadOption(format!("the main module {name} is the JDK's, not the module path's")));
            }
            layer.main_class = class.map(String::from).or(layer.main_class);
        }
        options.add_exports.iter().try_for_each(|value| layer.add_export(value))?;
        options.add_reads.iter().try_for_each(|value| layer.add_reads(value))?;
        Ok(layer)
    }

    fn add(&mut self, member: Member, source: Option<Arc<Source>>, is_own: bool) {
        if let Some(source) = source {
            for package in member.descriptor.packages.iter().flatten() {
                self.packages.entry_ref(&package[..]).or_insert(self.from_path.len());
            }
            if is_own {
                self.main_class = member.descriptor.main_class.clone().filter(|_| self.own.is_empty());
                self.own.push(self.from_path.len());
            }
            self.from_path.push((self.members.len(), source));
        }
        self.by_name.insert(member.descriptor.name.clone(), self.members.len());
        self.members.push(member);
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Member> {
        self.by_name.get(name).map(|&index| &self.members[index])
    }

    /// The members from the module path, each with its source.
    pub(crate) fn path_members(&self) -> impl ExactSizeIterator<Item = (&Member, &Arc<Source>)> {
        self.from_path.iter().map(|(index, source)| (&self.members[*index], source))
    }

    /// The one of [`Self::path_members`] that has a package, and its position there.
    pub(crate) fn owner_of(&self, package: &[u8]) -> Option<(usize, &Member)> {
        self.packages.get(package).map(|&position| (position, &self.members[self.from_path[position].0]))
    }

    /// The modules of the module path that nothing requires.
    pub(crate) fn unresolved(&self) -> impl Iterator<Item = (&str, &Arc<Source>)> {
        self.unresolved.iter().map(|(name, source)| (name.as_str(), source))
    }

    /// If the application is modules: their positions in [`Self::path_members`], and the main class.
    pub(crate) fn start(&self) -> Option<(Vec<usize>, Option<String>)> {
        (!self.own.is_empty()).then(|| (self.own.clone(), self.main_class.clone()))
    }

    pub(crate) fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// Applies a manifest's `Add-Exports` and `Add-Opens`, as `java -jar` does. Like that, it ignores malformed items.
    pub(crate) fn open_as_executable(&self, jar: &Source) {
        let lists = ["Add-Exports", "Add-Opens"].into_iter().filter_map(|name| jar.manifest()?.get(name));
        for item in lists.filter(|_| jar.is_jar()).flat_map(str::split_ascii_whitespace) {
            self.add_export(&format!("{item}=ALL-UNNAMED")).ok();
        }
    }

    /// Applies a value of `--add-exports` or `--add-opens`. Like `java`, it ignores modules that are not there.
    fn add_export(&self, value: &str) -> Result<()> {
        let parts = value.split_once('=').and_then(|(source, targets)| Some((source.split_once('/')?, targets)));
        let ((module, package), targets) = parts.ok_or_else(|| malformed(value, "MODULE/PACKAGE"))?;
        if let Some(member) = self.get(module) {
            let package = package.replace('.', "/");
            self.audiences(targets).for_each(|audience| member.module.add_export(&encode(&package), audience));
        }
        Ok(())
    }

    fn add_reads(&self, value: &str) -> Result<()> {
        let (module, targets) = value.split_once('=').ok_or_else(|| malformed(value, "MODULE"))?;
        if let Some(member) = self.get(module) {
            self.audiences(targets).for_each(|audience| member.module.add_reads(audience));
        }
        Ok(())
    }

    fn audiences(&self, targets: &str) -> impl Iterator<Item = Audience<'_>> {
        targets.split(',').filter_map(|target| match target {
            "ALL-UNNAMED" => Some(Audience::AllUnnamed),
            _ => self.get(target).map(|target| Audience::Only(&target.module)),
        })
    }
}

fn malformed(value: &str, subject: &str) -> Error {
    Error::BadOption(format!("'{value}' is not of the form {subject}=TARGET[,TARGET]..."))
}

/// Makes the run-time module of each resolved one, with what it reads and exports.
fn connect(graph: &Graph<'_>, release: u16) -> HashMap<usize, Arc<Module>> {
    let make = |index: usize| {
        let Candidate { descriptor, source, .. } = &graph.modules[index];
        let version = descriptor.version.clone().filter(|_| source.is_some());
        (index, Module::named(descriptor.name.clone(), version, descriptor.is_open))
    };
    let modules: HashMap<_, _> = graph.resolved().map(make).collect();
    for (&index, module) in &modules {
        let descriptor = graph.descriptor(index);
        if descriptor.is_automatic {
            module.add_reads(Audience::Everyone);
        }
        graph.reads(index).iter().for_each(|other| module.add_reads(Audience::Only(&modules[other])));
        for grant in descriptor.exports.iter().chain(&descriptor.opens) {
            if grant.to.is_empty() {
                module.add_export(&grant.package, Audience::Everyone);
            }
            for target in grant.to.iter().filter_map(|name| graph.find(name)) {
                module.add_export(&grant.package, Audience::Only(&modules[&target]));
            }
        }
        if release < ENCAPSULATED_FROM && graph.modules[index].source.is_none() {
            // The packages that the class path could reach were those of Java 8, where `jdk.internal` was small.
            let packages = descriptor.packages.iter().flatten();
            let reachable = packages.filter(|package| release < 9 || !package.starts_with(b"jdk/internal/"));
            reachable.for_each(|package| module.add_export(package, Audience::AllUnnamed));
        }
    }
    modules
}
