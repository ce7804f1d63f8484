//! Lists a module's declaration and attributes.

use std::fmt::Display;

use tenon_classfile::module::{ModuleInfo, PackageGrant};
use tenon_classfile::{PoolIndex, Reader};

use super::spelling::{dotted, plain};
use super::{Listing, Result};
use crate::flags::words;

const MODULE_FLAGS: &[(u16, &str)] = &[(0x20, " ACC_OPEN"), (0x8000, " ACC_MANDATED"), (0x1000, " ACC_SYNTHETIC")];
const REQUIRES_FLAGS: &[(u16, &str)] =
    &[(0x20, " ACC_TRANSITIVE"), (0x40, " ACC_STATIC_PHASE"), (0x1000, " ACC_SYNTHETIC"), (0x8000, " ACC_MANDATED")];
const GRANT_FLAGS: &[(u16, &str)] = &[(0x8000, " ACC_MANDATED"), (0x1000, " ACC_SYNTHETIC")];
const RESOLUTION_FLAGS: &[(u16, &str)] = &[
    (1, " DO_NOT_RESOLVE_BY_DEFAULT"),
    (2, " WARN_DEPRECATED"),
    (4, " WARN_DEPRECATED_FOR_REMOVAL"),
    (8, " WARN_INCUBATING"),
];

impl<'a> Listing<'a> {
    pub(super) fn module_info(&self) -> Option<ModuleInfo> {
        ModuleInfo::read(self.file).ok()
    }

    pub(super) fn module_declaration(&mut self, module: &ModuleInfo) {
        put!(self, "{}module {}", if module.is_open() { "open " } else { "" }, dotted(self.pool.name(module.name)));
        module.version.inspect(|&version| put!(self, "@{}", plain(self.pool.utf8(version))));
    }

    pub(super) fn directives(&mut self, module: &ModuleInfo) {
        for requires in &module.requires {
            let phase = if requires.is_static() { " static" } else { "" };
            let reach = if requires.is_transitive() { " transitive" } else { "" };
            self.directive(&format!("requires{phase}{reach}"), requires.module, "", &[]);
        }
        module.exports.iter().for_each(|grant| self.directive("exports", grant.package, "to", &grant.to));
        module.opens.iter().for_each(|grant| self.directive("opens", grant.package, "to", &grant.to));
        module.uses.iter().for_each(|&service| self.directive("uses", service, "", &[]));
        module.provides.iter().for_each(|(service, classes)| self.directive("provides ", *service, "with", classes));
    }

    fn directive(&mut self, verb: &str, subject: PoolIndex, preposition: &str, others: &[PoolIndex]) {
        put!(self, "{verb} {}", dotted(self.pool.name(subject)));
        if !others.is_empty() {
            let names: Vec<_> = others.iter().map(|&other| dotted(self.pool.name(other))).collect();
            put!(self, " {preposition}\n  {}", names.join(",\n  "));
        }
        put_line!(self, ";");
    }

    /// A line of raw numbers, with a comment around the value of an entry.
    fn annotated(&mut self, raw: impl Display, before: &str, index: Option<PoolIndex>, after: &str) {
        put!(self, "{raw}");
        if index.is_some() || !before.is_empty() {
            self.page.comment();
            self.page.put(before);
            index.inspect(|&index| self.value(index));
            self.page.put(after);
        }
        self.page.end_line();
    }

    fn flagged(&mut self, index: PoolIndex, flags: u16, after: &str) {
        self.annotated(format_args!("#{index},{flags:x}"), "", Some(index), after);
    }

    fn reference(&mut self, label: &str, index: Option<PoolIndex>) {
        self.annotated(format_args!("{label}#{}", index.unwrap_or_default()), "", index, "");
    }

    fn section<T>(&mut self, name: &str, rows: &[T], row: impl Fn(&mut Self, &T)) {
        self.annotated(rows.len(), name, None, "");
        self.indented(|this| rows.iter().for_each(|item| row(this, item)));
    }

    fn others(&mut self, before: &str, others: &[PoolIndex]) {
        self.indented(|this| others.iter().for_each(|&it| this.annotated(format_args!("#{it}"), before, Some(it), "")));
    }

    pub(super) fn module(&mut self, reader: &mut Reader<'a>) -> Result {
        let end = reader.offset() + reader.rest().len();
        let module = ModuleInfo::read(self.file).map_err(|_| crate::structure::overrun(end))?;
        self.flagged(module.name, module.flags, &words(module.flags, MODULE_FLAGS));
        self.reference("", module.version);
        self.section("requires", &module.requires, |this, requires| {
            this.flagged(requires.module, requires.flags, &words(requires.flags, REQUIRES_FLAGS));
            this.reference("", requires.version);
        });
        self.section("exports", &module.exports, Self::grant);
        self.section("opens", &module.opens, Self::grant);
        self.section("uses", &module.uses, |this, &service| this.reference("", Some(service)));
        self.section("provides", &module.provides, |this, (service, classes)| {
            this.annotated(format_args!("#{service}"), "", Some(*service), &format!(" with ... {}", classes.len()));
            this.others("... with ", classes);
        });
        Ok(())
    }

    fn grant(&mut self, grant: &PackageGrant) {
        let count = if grant.to.is_empty() { String::new() } else { format!(" to ... {}", grant.to.len()) };
        self.flagged(grant.package, grant.flags, &(words(grant.flags, GRANT_FLAGS) + &count));
        self.others("... to ", &grant.to);
    }

    fn named(&mut self, index: PoolIndex) {
        self.annotated(format_args!("#{index}"), &dotted(self.pool.name(index)), None, "");
    }

    pub(super) fn module_packages(&mut self, reader: &mut Reader<'a>) -> Result {
        reader.indexes().map(|packages| packages.for_each(|package| self.named(package)))
    }

    pub(super) fn module_hashes(&mut self, reader: &mut Reader<'a>) -> Result {
        self.reference("algorithm: ", reader.index()?.optional());
        self.annotated(reader.clone().u2()?, "hashes", None, "");
        self.rows(reader, |this, reader, _| {
            this.named(reader.index()?);
            let length = reader.u2()?;
            put_line!(this, "hash_length: {length}\nhash: [{}]", hex::encode(reader.take(length.into())?));
            Ok(())
        })
    }

    pub(super) fn module_resolution(&mut self, reader: &mut Reader<'a>) -> Result {
        reader.u2().map(|flags| self.annotated(format_args!("{flags:x}"), &words(flags, RESOLUTION_FLAGS), None, ""))
    }

    pub(super) fn module_target(&mut self, reader: &mut Reader<'a>) -> Result {
        reader.index().map(|platform| self.reference("target_platform: ", platform.optional()))
    }
}
