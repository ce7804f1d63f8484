//! Module descriptors (JVMS 4.7.25 to 4.7.27).

use crate::{ClassFile, FormatError, PoolIndex, Reader};

/// The `Module` attribute and its companions. Names are indexes into the pool of `module-info.class`.
#[derive(Clone, Debug)]
pub struct ModuleInfo {
    /// The module's name.
    pub name: PoolIndex,
    /// `module_flags`.
    pub flags: u16,
    /// Its version, as a `Utf8`.
    pub version: Option<PoolIndex>,
    /// The modules that it depends on.
    pub requires: Vec<Requires>,
    /// The packages that it exports.
    pub exports: Vec<PackageGrant>,
    /// The packages that it opens.
    pub opens: Vec<PackageGrant>,
    /// The services that it uses.
    pub uses: Vec<PoolIndex>,
    /// Each service that it provides, with the providers.
    pub provides: Vec<(PoolIndex, Vec<PoolIndex>)>,
    /// `ModulePackages`, if present.
    pub packages: Option<Vec<PoolIndex>>,
    /// `ModuleMainClass`, if present.
    pub main_class: Option<PoolIndex>,
    /// Whether the JDK's `ModuleResolution` attribute keeps it out of the default root set.
    pub resolved_by_default: bool,
}

/// A dependence on another module.
#[derive(Clone, Copy, Debug)]
pub struct Requires {
    /// The other module.
    pub module: PoolIndex,
    /// `requires_flags`.
    pub flags: u16,
    /// The version compiled against, as a `Utf8`.
    pub version: Option<PoolIndex>,
}

impl Requires {
    /// Whether readers of this module read the other too.
    pub fn is_transitive(&self) -> bool {
        self.flags & 0x0020 != 0
    }

    /// Whether the other module is optional at run time.
    pub fn is_static(&self) -> bool {
        self.flags & 0x0040 != 0
    }
}

/// An `exports` or `opens` directive.
#[derive(Clone, Debug)]
pub struct PackageGrant {
    /// The package.
    pub package: PoolIndex,
    /// `exports_flags` or `opens_flags`.
    pub flags: u16,
    /// The modules that it is limited to; empty for all.
    pub to: Vec<PoolIndex>,
}

impl ModuleInfo {
    /// Decodes the descriptor in a `module-info.class` that was parsed with [`Checks::Structure`](crate::Checks).
    pub fn read(file: &ClassFile) -> Result<Self, FormatError> {
        let attribute = |name: &[u8]| file.attributes().named(name);
        let module = attribute(b"Module").ok_or_else(|| FormatError::malformed("Module attribute not found", 0))?;
        let reader = &mut Reader::new(module.data);
        let grant =
            |r: &mut Reader<'_>| Ok(PackageGrant { package: r.index()?, flags: r.u2()?, to: r.indexes()?.collect() });
        Ok(Self {
            name: reader.index()?,
            flags: reader.u2()?,
            version: reader.index()?.optional(),
            requires: reader
                .list(|r| Ok(Requires { module: r.index()?, flags: r.u2()?, version: r.index()?.optional() }))?,
            exports: reader.list(grant)?,
            opens: reader.list(grant)?,
            uses: reader.indexes()?.collect(),
            provides: reader.list(|r| Ok((r.index()?, r.indexes()?.collect())))?,
            packages: attribute(b"ModulePackages").map(|packages| packages.indexes().collect()),
            main_class: attribute(b"ModuleMainClass").and_then(|main| main.index()),
            resolved_by_default: attribute(b"ModuleResolution").and_then(|a| a.index()).is_none_or(|a| a.0 & 1 == 0),
        })
    }

    /// Whether all its packages are open.
    pub fn is_open(&self) -> bool {
        self.flags & 0x0020 != 0
    }
}
