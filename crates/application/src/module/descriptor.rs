//! What a `module-info.class` says, with its names spelled out.

use tenon_archive::Source;
use tenon_classfile::module::{ModuleInfo, PackageGrant};
use tenon_classfile::{ClassFile, FormatError, PoolIndex, Rules, dotted, text};

pub(super) const MODULE_INFO: &[u8] = b"module-info.class";

/// A `requires` directive.
#[derive(Debug)]
pub struct Dependence {
    /// The other module.
    pub module: String,
    /// Whether readers of this module read the other too.
    pub is_transitive: bool,
    /// Whether the other module is optional at run time.
    pub is_static: bool,
}

/// An exported or opened package.
#[derive(Debug)]
pub struct Grant {
    /// The package's internal name.
    pub package: Vec<u8>,
    /// The modules that it is limited to, if any.
    pub to: Vec<String>,
}

/// A module's declaration. Classes and packages have their internal names.
#[derive(Debug, Default)]
pub struct Descriptor {
    /// The module's name.
    pub name: String,
    /// Its version.
    pub version: Option<String>,
    /// Whether all its packages are open.
    pub is_open: bool,
    /// Whether it was derived from a plain jar.
    pub is_automatic: bool,
    /// The modules that it depends on.
    pub requires: Vec<Dependence>,
    /// The packages that it exports.
    pub exports: Vec<Grant>,
    /// The packages that it opens.
    pub opens: Vec<Grant>,
    /// The services that it uses.
    pub uses: Vec<Vec<u8>>,
    /// Each service, with its providers.
    pub provides: Vec<(Vec<u8>, Vec<Vec<u8>>)>,
    /// The binary name of its main class.
    pub main_class: Option<String>,
    /// Its packages, if it lists them.
    pub(crate) packages: Option<Vec<Vec<u8>>>,
    pub(crate) resolved_by_default: bool,
    /// The first Java release that reads its file.
    pub(crate) release: u16,
}

impl Descriptor {
    /// The descriptor that a jar or folder holds, if it holds a sound one. On the class path, Java never reads it.
    pub fn of(source: &Source) -> Option<Self> {
        let mut bytes = Vec::new();
        source.read_named(MODULE_INFO, &mut bytes).ok()?.then(|| Self::parse(bytes).ok())?
    }

    pub(crate) fn parse(bytes: Vec<u8>) -> Result<Self, FormatError> {
        let file = ClassFile::parse(bytes, Some(b"module-info"), Rules::STRUCTURE)?;
        let info = ModuleInfo::read(&file)?;
        let name = |index: &PoolIndex| file.pool().name(*index).to_vec();
        let names = |indexes: &Vec<PoolIndex>| indexes.iter().map(name).collect();
        let module = |index: &PoolIndex| text(file.pool().name(*index)).into_owned();
        let grant =
            |grant: &PackageGrant| Grant { package: name(&grant.package), to: grant.to.iter().map(module).collect() };
        let requires = info.requires.iter().map(|requires| Dependence {
            module: module(&requires.module),
            is_transitive: requires.is_transitive(),
            is_static: requires.is_static(),
        });
        Ok(Self {
            name: module(&info.name),
            version: info.version.map(|index| text(file.pool().utf8(index)).into_owned()),
            is_open: info.is_open(),
            is_automatic: false,
            requires: requires.collect(),
            exports: info.exports.iter().map(grant).collect(),
            opens: info.opens.iter().map(grant).collect(),
            uses: names(&info.uses),
            provides: info.provides.iter().map(|(service, by)| (name(service), names(by))).collect(),
            main_class: info.main_class.map(|index| dotted(&name(&index))),
            packages: info.packages.as_ref().map(names),
            resolved_by_default: info.resolved_by_default,
            release: file.version().release(),
        })
    }

    /// Whether it exports a package to a module. An automatic module is assumed to have the package.
    pub(crate) fn exports_to(&self, package: &[u8], module: &str) -> bool {
        let reaches = |grant: &Grant| grant.to.is_empty() || grant.to.iter().any(|target| target == module);
        self.is_automatic || self.exports.iter().any(|grant| grant.package == package && reaches(grant))
    }
}
