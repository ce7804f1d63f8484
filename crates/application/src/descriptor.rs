//! What a `module-info.class` says, with its names spelled out.

use tenon_classfile::module::{ModuleInfo, PackageGrant};
use tenon_classfile::{ClassFile, FormatError, PoolIndex, Rules, text};

#[derive(Debug)]
pub(crate) struct Dependence {
    pub(crate) module: String,
    pub(crate) is_transitive: bool,
    pub(crate) is_static: bool,
}

/// An exported or opened package, and the modules that it is limited to, if any.
#[derive(Debug)]
pub(crate) struct Grant {
    pub(crate) package: Vec<u8>,
    pub(crate) to: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Descriptor {
    pub(crate) name: String,
    pub(crate) is_open: bool,
    pub(crate) resolved_by_default: bool,
    pub(crate) requires: Vec<Dependence>,
    pub(crate) exports: Vec<Grant>,
    pub(crate) opens: Vec<Grant>,
    pub(crate) uses: Vec<Vec<u8>>,
    /// Each service, with its providers.
    pub(crate) provides: Vec<(Vec<u8>, Vec<Vec<u8>>)>,
}

impl Descriptor {
    pub(crate) fn parse(bytes: Vec<u8>) -> Result<Self, FormatError> {
        let file = ClassFile::parse(bytes, Some(b"module-info"), Rules::STRUCTURE)?;
        let info = ModuleInfo::read(&file)?;
        let name = |index: &PoolIndex| file.pool().name(*index).to_vec();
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
            is_open: info.is_open(),
            resolved_by_default: info.resolved_by_default,
            requires: requires.collect(),
            exports: info.exports.iter().map(grant).collect(),
            opens: info.opens.iter().map(grant).collect(),
            uses: info.uses.iter().map(name).collect(),
            provides: info
                .provides
                .iter()
                .map(|(service, by)| (name(service), by.iter().map(name).collect()))
                .collect(),
        })
    }
}
