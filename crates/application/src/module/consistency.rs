//! What makes the JVM refuse a set of resolved modules: cycles, split packages and services out of sight.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use tenon_archive::Image;
use tenon_classfile::{dotted, package_of};

use super::resolution::Graph;
use crate::Failure;

const RESOLUTION_EXCEPTION: &str = "java.lang.module.ResolutionException";
const LAYER_EXCEPTION: &str = "java.lang.LayerInstantiationException";

/// From this release on, a service may belong to an absent module that is required only statically.
const OPTIONAL_SERVICES_FROM: u16 = 24;

/// The resolved modules that have each package of the module path, the JDK's first.
type Holders<'a> = BTreeMap<&'a [u8], Vec<usize>>;

impl<'a> Graph<'a> {
    pub(super) fn inconsistencies(&self, image: &Image, release: u16) -> Vec<Failure> {
        let in_jdk = |package: &[u8]| self.find(image.module_of_package(package)?);
        let mut holders = Holders::new();
        for index in self.own() {
            for package in self.descriptor(index).packages.iter().flatten() {
                holders.entry(package).or_insert_with(|| in_jdk(package).into_iter().collect()).push(index);
            }
        }
        let mut failures: Vec<_> = self.cycle().into_iter().collect();
        let mut pairs = HashSet::new();
        for (package, modules) in &holders {
            match modules[..] {
                [first, second, ..] if pairs.insert([first, second]) => {
                    failures.push(self.split(package, first, second))
                }
                [only] if package.starts_with(b"java/") && pairs.insert([only; 2]) => failures.push(Failure {
                    error: LAYER_EXCEPTION,
                    message: format!("Prohibited package name: {}", dotted(package)),
                    source: self.label(only),
                    help: "only the JDK may have packages below java: rename the package".into(),
                }),
                _ => {}
            }
        }
        let holder = |package: &[u8]| holders.get(package).map(|modules| modules[0]).or_else(|| in_jdk(package));
        failures.extend(self.own().filter_map(|index| self.unseen_service(index, holder, release)));
        failures
    }

    /// The resolved modules of the module path.
    fn own(&self) -> impl Iterator<Item = usize> {
        self.resolved().filter(|&index| self.modules[index].source.is_some())
    }

    fn cycle(&self) -> Option<Failure> {
        let required = |index| self.descriptor(index).requires.iter().filter_map(|other| self.find(&other.module));
        let (mut entered, mut left) = (HashSet::new(), HashSet::new());
        for start in self.own() {
            let mut path = Vec::from_iter(entered.insert(start).then(|| (start, required(start))));
            while let Some((index, rest)) = path.last_mut() {
                match rest.next() {
                    Some(next) if entered.insert(next) => path.push((next, required(next))),
                    Some(next) if !left.contains(&next) => {
                        let cycle = path.iter().map(|step| step.0).skip_while(|&step| step != next).chain([next]);
                        let names: Vec<_> = cycle.map(|step| &*self.descriptor(step).name).collect();
                        return Some(Failure {
                            error: RESOLUTION_EXCEPTION,
                            message: format!("Cycle detected: {}", names.join(" -> ")),
                            source: self.label(next),
                            help: "modules cannot require each other: use versions that were built together".into(),
                        });
                    }
                    Some(_) => {}
                    None => {
                        left.insert(*index);
                        path.pop();
                    }
                }
            }
        }
        None
    }

    /// Resolution fails if some module sees a package twice. Otherwise defining the layer does.
    fn split(&self, package: &[u8], first: usize, second: usize) -> Failure {
        let (name, dotted) = (|index| &self.descriptor(index).name, dotted(package));
        let sees = |reader: usize, holder: usize| {
            self.descriptor(holder).exports_to(package, name(reader))
                && (self.descriptor(reader).is_automatic || self.reads(reader).contains(&holder))
        };
        let within = [(first, second), (second, first)].into_iter().find(|&(reader, other)| sees(reader, other));
        let third = || self.own().find(|&reader| sees(reader, first) && sees(reader, second));
        let (error, message) = if let Some((reader, other)) = within {
            let (reader, other) = (name(reader), name(other));
            let seen = format!("module {other} exports package {dotted} to {reader}");
            (RESOLUTION_EXCEPTION, format!("Module {reader} contains package {dotted}, {seen}"))
        } else if let Some(reader) = third() {
            let both = format!("{} and {}", name(first), name(second));
            (RESOLUTION_EXCEPTION, format!("Modules {both} export package {dotted} to module {}", name(reader)))
        } else {
            (LAYER_EXCEPTION, format!("Package {dotted} in both module {} and module {}", name(first), name(second)))
        };
        let (one, other) = (self.label(first), self.label(second));
        let help = format!(
            "a package belongs to one module, but {one} and {other} both have {dotted}: drop {other}, or put it on the class path"
        );
        Failure { error, message, source: other, help }
    }

    /// A service that an explicit module uses or provides, and whose package no module exports to it.
    fn unseen_service(&self, index: usize, holder: impl Fn(&[u8]) -> Option<usize>, release: u16) -> Option<Failure> {
        let module = Some(self.descriptor(index)).filter(|module| !module.is_automatic)?;
        let uses = module.uses.iter().map(|service| ("uses", service));
        let mut services = uses.chain(module.provides.iter().map(|(service, _)| ("provides", service))).peekable();
        let reads = services.peek().map(|_| self.reads(index))?;
        let (verb, service) = services.find(|(_, service)| {
            let package = package_of(service);
            let exports = |holder| reads.contains(&holder) && self.descriptor(holder).exports_to(package, &module.name);
            !holder(package).is_some_and(|holder| holder == index || exports(holder))
        })?;
        let (name, package, service) = (&module.name, dotted(package_of(service)), dotted(service));
        let implied = reads.iter().flat_map(|&read| &self.descriptor(read).requires).filter(|it| it.is_transitive);
        let mut optional = module.requires.iter().chain(implied).filter(|other| other.is_static);
        let fault = format!("does not read a module that exports {package}");
        let message = match release {
            ..OPTIONAL_SERVICES_FROM => format!("Module {name} {fault}"),
            _ if optional.any(|other| self.find(&other.module).is_none()) => return None,
            _ => format!("Module {name} {verb} {service} but {fault} to {name}"),
        };
        Some(Failure {
            error: RESOLUTION_EXCEPTION,
            message,
            source: self.label(index),
            help: format!(
                "{name} {verb} {service}: resolve a module that exports it, with --add-modules if it is optional"
            ),
        })
    }
}
