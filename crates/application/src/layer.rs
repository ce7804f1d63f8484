//! The boot layer: which modules the JVM resolves at start-up, in which loaders, and how they see each other.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_archive::Image;
use tenon_classfile::{ClassFile, Opcode, Rules, Tag, encode, text};
use tenon_link::{Audience, LoaderKind, Module};

use crate::descriptor::Descriptor;
use crate::{Error, Result};

/// A module of the boot layer.
#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) module: Arc<Module>,
    pub(crate) loader: LoaderKind,
    descriptor: Descriptor,
}

#[derive(Debug)]
pub(crate) struct Layer(HashMap<String, Member>);

impl Layer {
    /// Resolves the JDK's modules as the launcher does for an application on the class path (JEP 261).
    pub(crate) fn boot(image: &Image, add_modules: &[String]) -> Result<Self> {
        let mut observable = HashMap::new();
        for name in image.modules() {
            let descriptor = Descriptor::parse(read(image, name, b"module-info.class")?)
                .map_err(|error| Error::invalid(image.path().display(), format_args!("module {name}: {error}")))?;
            observable.insert(descriptor.name.clone(), descriptor);
        }
        let loaders = loader_map(image)?;
        let resolved: HashSet<String> = resolve(&observable, add_modules)?.into_iter().map(String::from).collect();
        let members = observable.into_iter().filter(|(name, _)| resolved.contains(name)).map(|(name, descriptor)| {
            let module = Module::named(name.clone(), None, descriptor.is_open);
            let loader = loaders.get(&name).copied().unwrap_or(LoaderKind::Application);
            (name, Member { module, loader, descriptor })
        });
        let layer = Self(members.collect());
        layer.0.values().for_each(|member| layer.connect(member));
        Ok(layer)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Member> {
        self.0.get(name)
    }

    fn connect(&self, member: &Member) {
        let mut pending: Vec<_> = member.descriptor.requires.iter().collect();
        let mut seen = HashSet::new();
        while let Some(dependence) = pending.pop() {
            if let Some(other) = self.get(&dependence.module).filter(|_| seen.insert(&dependence.module)) {
                member.module.add_reads(Audience::Only(&other.module));
                pending.extend(other.descriptor.requires.iter().filter(|next| next.is_transitive));
            }
        }
        for grant in member.descriptor.exports.iter().chain(&member.descriptor.opens) {
            if grant.to.is_empty() {
                member.module.add_export(&grant.package, Audience::Everyone);
            }
            for target in grant.to.iter().filter_map(|name| self.get(name)) {
                member.module.add_export(&grant.package, Audience::Only(&target.module));
            }
        }
    }

    /// Applies a value of `--add-exports` or `--add-opens`. Like `java`, it ignores modules that are not there.
    pub(crate) fn add_export(&self, value: &str) -> Result<()> {
        let parts = value.split_once('=').and_then(|(source, targets)| Some((source.split_once('/')?, targets)));
        let Some(((module, package), targets)) = parts else {
            return Err(Error::BadOption(format!("'{value}' is not of the form MODULE/PACKAGE=TARGET[,TARGET]...")));
        };
        let Some(member) = self.get(module) else { return Ok(()) };
        let audiences = targets.split(',').filter_map(|target| match target {
            "ALL-UNNAMED" => Some(Audience::AllUnnamed),
            _ => self.get(target).map(|target| Audience::Only(&target.module)),
        });
        audiences.for_each(|audience| member.module.add_export(&encode(&package.replace('.', "/")), audience));
        Ok(())
    }
}

fn read(image: &Image, module: &str, name: &[u8]) -> Result<Vec<u8>> {
    let missing = || Error::invalid(image.path().display(), format_args!("{module} has no {}", text(name)));
    Ok(image.read(module, name)?.ok_or_else(missing)?.into_owned())
}

/// The root modules, all that they require, and the providers of the services that those use.
fn resolve<'a>(observable: &'a HashMap<String, Descriptor>, add_modules: &'a [String]) -> Result<HashSet<&'a str>> {
    let by_default = || observable.values().filter(|module| module.resolved_by_default);
    let has_api = |module: &&Descriptor| module.exports.iter().any(|grant| grant.to.is_empty());
    let mut pending: Vec<&str> = by_default().filter(has_api).map(|module| &*module.name).collect();
    for name in add_modules {
        match name.as_str() {
            "ALL-SYSTEM" => pending.extend(by_default().map(|module| &*module.name)),
            "ALL-DEFAULT" | "ALL-MODULE-PATH" => {}
            name => pending.push(name),
        }
    }
    let mut providers: HashMap<&[u8], Vec<&str>> = HashMap::new();
    for module in by_default() {
        module.provides.iter().for_each(|(service, _)| providers.entry(service).or_default().push(&module.name));
    }
    let mut resolved = HashSet::new();
    while let Some(name) = pending.pop() {
        let module = observable.get(name).ok_or_else(|| Error::BadOption(format!("module {name} not found")))?;
        if resolved.insert(name) {
            pending.extend(module.requires.iter().filter(|other| !other.is_static).map(|other| &*other.module));
            pending.extend(module.uses.iter().filter_map(|service| providers.get(&service[..])).flatten());
        }
    }
    Ok(resolved)
}

/// The modules of the bootstrap and platform loaders. The JDK lists them only in the initializer of one class.
fn loader_map(image: &Image) -> Result<HashMap<String, LoaderKind>> {
    let bytes = read(image, "java.base", b"jdk/internal/module/ModuleLoaderMap$Modules.class")?;
    let file = ClassFile::parse(bytes, None, Rules::STRUCTURE)
        .map_err(|error| Error::invalid(image.path().display(), error))?;
    let pool = file.pool();
    let (mut map, mut names) = (HashMap::new(), Vec::new());
    for instruction in file.methods().iter().filter_map(|method| file.code(method)).flat_map(|code| code.instructions())
    {
        let Some(index) = instruction.pool_index() else { continue };
        if pool.tag(index) == Tag::String {
            names.push(text(pool.name(index)).into_owned());
        } else if let Some(field) = pool.member_ref(index).filter(|_| instruction.opcode == Opcode::Putstatic) {
            let listed = std::mem::take(&mut names).into_iter();
            match field.signature.name {
                b"bootModules" => map.extend(listed.map(|name| (name, LoaderKind::Bootstrap))),
                b"platformModules" => map.extend(listed.map(|name| (name, LoaderKind::Platform))),
                _ => {}
            }
        }
    }
    Ok(map)
}
