//! Files other than classes: resources, service providers and `web.xml`.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_archive::{ClassPath, Source, parse_service_file};
use tenon_classfile::{dotted, encode, package_of};
use tenon_link::Class;

use crate::{Application, Failure, Role};

pub(crate) const SERVICES: &str = "META-INF/services/";
const SERVICE_ERROR: &str = "java.util.ServiceConfigurationError";

/// The internal name of a provider class, and the source that declares it.
type Provider<'a> = (Vec<u8>, &'a Arc<Source>);

/// Which sources of a class path have each service file, so that a look-up need not ask them all.
pub(crate) struct ServiceFiles {
    in_jars: HashMap<Vec<u8>, Vec<usize>>,
    /// A folder may not be listed in full, so it is always asked.
    folders: Vec<usize>,
}

impl ServiceFiles {
    /// Indexes the sources from `first` on.
    fn new(class_path: &ClassPath, first: usize) -> Self {
        let mut files = Self { in_jars: HashMap::new(), folders: Vec::new() };
        for (index, source) in class_path.sources().iter().enumerate().skip(first) {
            if source.is_jar() {
                let names = source.entries().map(|(_, name)| name).filter(|name| name.starts_with(SERVICES.as_bytes()));
                names.for_each(|name| files.in_jars.entry_ref(name).or_default().push(index));
            } else {
                files.folders.push(index);
            }
        }
        files
    }

    fn candidates(&self, name: &[u8]) -> Vec<usize> {
        let mut sources = [&self.folders[..], self.in_jars.get(name).map_or(&[], Vec::as_slice)].concat();
        sources.sort_unstable();
        sources
    }
}

impl Application {
    /// The contents of every file of a name that a realm's loader finds, in the order of `ClassLoader.getResources`.
    pub fn resources(&self, realm: usize, name: &[u8]) -> Vec<(&Arc<Source>, Vec<u8>)> {
        let realms = self.search_order_for(realm, name).into_iter();
        let sources = realms.flat_map(|realm| self.realms[realm].class_path.sources());
        sources.filter_map(|source| self.read_resource(source, name)).collect()
    }

    /// `WEB-INF/web.xml` and its WAR, if the realm is a container's loader for one.
    pub fn web_xml(&self, realm: usize) -> Option<(&Arc<Source>, Vec<u8>)> {
        let Role::Web(archive) = &self.realms[realm].role else { return None };
        self.read_resource(archive, b"WEB-INF/web.xml")
    }

    fn read_resource<'a>(&self, source: &'a Arc<Source>, name: &[u8]) -> Option<(&'a Arc<Source>, Vec<u8>)> {
        let mut bytes = Vec::new();
        source.read_named(name, &mut bytes).map_err(|error| self.refuse(error)).ok()?.then_some((source, bytes))
    }

    /// As [`Self::resources`], but without the files in named modules, which `ServiceLoader` has no use for.
    fn service_files(&self, realm: usize, name: &[u8]) -> Vec<(&Arc<Source>, Vec<u8>)> {
        let sources = self.search_order_for(realm, name).into_iter().flat_map(|index| {
            let (realm, modules) = (&self.realms[index], if index == 0 { self.layer.path_members().len() } else { 0 });
            let files = realm.service_files.get_or_init(|| ServiceFiles::new(&realm.class_path, modules));
            files.candidates(name).into_iter().map(|source| &realm.class_path.sources()[source])
        });
        sources.filter_map(|source| self.read_resource(source, name)).collect()
    }

    /// The application's providers of a service, in the order of a `ServiceLoader` on a realm's loader: those of named
    /// modules, then those of service files. The JDK's own are left out. Fails at a malformed service file.
    pub fn service_providers(&self, realm: usize, service: &[u8]) -> Result<Vec<Provider<'_>>, Failure> {
        let modules = self.search_order(realm).contains(&0).then(|| self.layer.path_members()).into_iter().flatten();
        let mut providers = Vec::new();
        for (member, source) in modules {
            let provides = member.descriptor.provides.iter().filter(|(provided, _)| provided == service);
            providers.extend(provides.flat_map(|(_, classes)| classes).map(|class| (class.clone(), source)));
        }
        let file = format!("{SERVICES}{}", dotted(service));
        let mut seen = HashSet::new();
        for (source, bytes) in self.service_files(realm, file.as_bytes()) {
            let names = parse_service_file(&bytes).map_err(|error| Failure {
                error: SERVICE_ERROR,
                message: format!("{}: {}!/{file}:{}: {}", dotted(service), source.label(), error.line, error.message),
                source: source.label().into(),
                help: format!("correct {file}: {error}"),
            })?;
            let names = names.iter().map(|name| encode(&name.replace('.', "/")).into_owned());
            // A service file cannot name a class of a named module.
            let names = names.filter(|name| self.layer.owner_of(package_of(name)).is_none());
            providers.extend(names.filter(|name| seen.insert(name.clone())).map(|name| (name, source)));
        }
        Ok(providers)
    }

    /// Whether one of the JDK's own modules loads the providers of a service.
    pub fn is_used_by_jdk(&self, service: &[u8]) -> bool {
        let module = self.jdk_module_of(package_of(service)).and_then(|name| self.layer.get(name));
        module.is_some_and(|module| module.descriptor.uses.iter().any(|used| used == service))
    }

    /// What `ServiceLoader.load` throws at a caller whose module does not declare that it uses the service.
    pub fn undeclared_use(&self, caller: &Class, service: &[u8]) -> Option<Failure> {
        let (module, source) = (caller.module().name()?, self.source_of(caller)?);
        let descriptor = &self.layer.get(module)?.descriptor;
        (!descriptor.is_automatic && !descriptor.uses.iter().any(|used| used == service)).then(|| Failure {
            error: SERVICE_ERROR,
            message: format!("{}: module {module} does not declare `uses`", dotted(service)),
            source: source.label().into(),
            help: format!("add `uses {};` to the module-info.java of {module}", dotted(service)),
        })
    }
}
