//! Which modules the JVM resolves at start-up, and which of them read which (JEP 261, `java.lang.module`).

use hashbrown::{HashMap, HashSet};

use super::path::Candidate;
use super::{Descriptor, FIND_EXCEPTION};
use crate::{Error, Failure, Options, Result};

/// The observable modules, and which of them are resolved. A module is known by its index.
pub(super) struct Graph<'a> {
    pub(super) modules: &'a [Candidate],
    by_name: HashMap<&'a str, usize>,
    is_resolved: Vec<bool>,
    automatic: Vec<usize>,
    pub(super) failures: Vec<Failure>,
}

impl<'a> Graph<'a> {
    /// Resolves the root modules, all that they require, and the providers of the services that those use.
    pub(super) fn resolve(modules: &'a [Candidate], options: &Options) -> Result<Self> {
        let mut graph = Self {
            modules,
            by_name: modules.iter().enumerate().map(|(index, module)| (&*module.descriptor.name, index)).collect(),
            is_resolved: vec![false; modules.len()],
            automatic: (0..modules.len()).filter(|&index| modules[index].descriptor.is_automatic).collect(),
            failures: Vec::new(),
        };
        let mut providers: HashMap<&[u8], Vec<usize>> = HashMap::new();
        for (index, module) in modules.iter().enumerate().filter(|(_, module)| module.descriptor.resolved_by_default) {
            module
                .descriptor
                .provides
                .iter()
                .for_each(|(service, _)| providers.entry(service).or_default().push(index));
        }
        let (mut pending, mut automatic) = (graph.roots(options)?, graph.automatic.clone());
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut graph.is_resolved[index], true) {
                continue;
            }
            let descriptor = &modules[index].descriptor;
            if descriptor.is_automatic {
                pending.append(&mut automatic);
            }
            for name in descriptor.requires.iter().filter(|other| !other.is_static).map(|other| &other.module) {
                match graph.by_name.get(name.as_str()) {
                    Some(&other) => pending.push(other),
                    None => graph.failures.push(Failure {
                        error: FIND_EXCEPTION,
                        message: format!("Module {name} not found, required by {}", descriptor.name),
                        source: graph.label(index),
                        help: format!("put the jar of the module {name} on the module path"),
                    }),
                }
            }
            pending.extend(descriptor.uses.iter().filter_map(|service| providers.remove(&service[..])).flatten());
        }
        Ok(graph)
    }

    fn roots(&self, options: &Options) -> Result<Vec<usize>> {
        let all = |test: fn(&Candidate) -> bool| (0..self.modules.len()).filter(move |&it| test(&self.modules[it]));
        let first = main_module(options).map_or("ALL-DEFAULT", |(module, _)| module);
        let implied = is_module_path_alone(options).then_some("ALL-MODULE-PATH");
        let mut roots = Vec::new();
        for name in options.add_modules.iter().map(String::as_str).chain([first]).chain(implied) {
            match name {
                "ALL-DEFAULT" => roots.extend(all(is_default_root)),
                "ALL-SYSTEM" => roots.extend(all(|module| module.source.is_none())),
                "ALL-MODULE-PATH" => roots.extend(all(|module| module.source.is_some())),
                _ => roots.push(*self.by_name.get(name).ok_or_else(|| not_found(name))?),
            }
        }
        Ok(roots)
    }

    pub(super) fn descriptor(&self, index: usize) -> &'a Descriptor {
        &self.modules[index].descriptor
    }

    /// The name of a module's jar or folder, or for one of the JDK's, its own name.
    pub(super) fn label(&self, index: usize) -> String {
        self.modules[index].source.as_ref().map_or(&*self.descriptor(index).name, |source| source.label()).into()
    }

    /// The resolved module of a name.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied().filter(|&index| self.is_resolved[index])
    }

    pub(super) fn resolved(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.modules.len()).filter(|&index| self.is_resolved[index])
    }

    /// The modules that an explicit module reads. Whoever reads one automatic module reads them all.
    pub(super) fn reads(&self, reader: usize) -> HashSet<usize> {
        let mut pending: Vec<_> = self.descriptor(reader).requires.iter().collect();
        let mut read = HashSet::new();
        while let Some(dependence) = pending.pop() {
            if let Some(other) = self.find(&dependence.module).filter(|&other| read.insert(other)) {
                pending.extend(self.descriptor(other).requires.iter().filter(|next| next.is_transitive));
                if self.descriptor(other).is_automatic {
                    read.extend(&self.automatic);
                }
            }
        }
        read
    }
}

fn is_default_root(Candidate { descriptor, source, .. }: &Candidate) -> bool {
    source.is_none() && descriptor.resolved_by_default && descriptor.exports.iter().any(|grant| grant.to.is_empty())
}

fn not_found(name: &str) -> Error {
    Error::BadOption(format!("module {name} not found in the JDK or on the module path"))
}

/// The main module, and the class that is named with it.
pub(super) fn main_module(options: &Options) -> Option<(&str, Option<&str>)> {
    let value = options.main_module.as_deref()?;
    Some(value.split_once('/').map_or((value, None), |(module, class)| (module, Some(class))))
}

/// Whether nothing but the module path names the application, so that all of it is meant.
pub(super) fn is_module_path_alone(options: &Options) -> bool {
    options.main_module.is_none() && options.inputs.is_empty() && options.loaders.is_empty()
}
