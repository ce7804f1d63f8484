//! How the application's loaders find and define classes.

use std::sync::Arc;

use tenon_archive::Signing;
use tenon_classfile::{ClassFile, dotted, package_of};
use tenon_link::{Cause, Class, Definition, Fault, Host, LinkError, Linking, Loader, LoaderKind, Module, Result};

use crate::module::Member;
use crate::verification::note_defined;
use crate::{Application, ClassEntry, Delegation, Purpose};

/// A class, or why it cannot be defined; `None` if the search goes on.
type Found = Option<Result<Arc<Class>>>;

impl Application {
    /// The JDK's module that has a package, if it is in the boot layer.
    pub(crate) fn jdk_member(&self, package: &[u8]) -> Option<(&str, &Member)> {
        let name = self.jdk().image().module_of_package(package)?;
        Some((name, self.layer.get(name)?))
    }

    pub(crate) fn read_jdk_class(&self, module: &str, name: &[u8]) -> Result<Option<Vec<u8>>> {
        let bytes = self.jdk().image().read(module, &[name, b".class"].concat()).map_err(|error| self.refuse(error))?;
        Ok(bytes.map(Into::into))
    }

    fn read_entry(&self, entry: ClassEntry) -> Result<Vec<u8>> {
        let ((source, id), mut bytes) = (self.locate(entry), Vec::new());
        source.read(id, &mut bytes).map_err(|error| self.refuse(error))?;
        Ok(bytes)
    }

    fn define(&self, loader: &Arc<Loader>, definition: Definition<'_>) -> Result<Arc<Class>> {
        self.linking().define(loader, definition).or_else(|error| match error.fault() {
            // Another thread was quicker.
            Fault::Duplicate { earlier, .. } => Ok(earlier.clone()),
            _ => Err(error),
        })
    }

    fn find_in_jdk(&self, name: &[u8]) -> Found {
        let member = self.jdk_member(package_of(name));
        let (module, kind) = match member {
            Some((_, member)) => (&member.module, member.loader),
            None => (self.older.as_ref()?.removed_module_of(name)?, LoaderKind::Bootstrap),
        };
        let loader = match kind {
            LoaderKind::Bootstrap => self.linker.bootstrap(),
            LoaderKind::Platform => &self.platform,
            LoaderKind::Application | LoaderKind::User => &self.realms[0].loader,
        };
        // The application loader also has classes of the class path.
        if let Some(class) = loader.find(name).filter(|class| ClassEntry::of(class).is_none()) {
            return Some(Ok(class));
        }
        let current = member.map_or(Ok(None), |(module, _)| self.read_jdk_class(module, name));
        let bytes = match &self.older {
            Some(older) => current.and_then(|current| older.class(self, name, current)),
            None => current,
        };
        Some(bytes.transpose()?.and_then(|bytes| {
            let (name, module, release) = (Some(name), Some(module.clone()), Some(self.jdk().feature()));
            self.define(
                loader,
                Definition { bytes: bytes.into(), name, module, trusted: true, release, ..Definition::default() },
            )
        }))
    }

    fn find_in_realm(&self, index: usize, name: &[u8]) -> Found {
        let realm = &self.realms[index];
        let own = || {
            let entry = ClassEntry { realm: index, slot: realm.class_path.find_class(name)? };
            Some(self.define_entry(entry, self.module_of_entry(entry)?))
        };
        let inherited = || {
            let parent = realm.parent?;
            self.realms[parent].loader.find(name).map(Ok).or_else(|| self.find_in_realm(parent, name))
        };
        match realm.delegation_for(name) {
            Delegation::ParentFirst => inherited().or_else(own),
            Delegation::ChildFirst => own().or_else(inherited),
        }
    }

    /// The module of an entry's class. `None` if its loader never finds it: the application loader looks for a class
    /// only in the named module that has its package.
    pub(crate) fn module_of_entry(&self, entry: ClassEntry) -> Option<&Arc<Module>> {
        let realm = &self.realms[entry.realm];
        if entry.realm > 0 {
            return Some(realm.loader.unnamed_module());
        }
        let package = package_of(self.name_of(entry));
        if self.release() >= 9 && self.jdk_member(package).is_some() {
            return None;
        }
        let (source, _) = realm.class_path.winner(entry.slot);
        match self.layer.owner_of(package) {
            Some((owner, member)) => (owner == source).then_some(&member.module),
            None => (source >= self.layer.path_members().len()).then_some(realm.loader.unnamed_module()),
        }
    }

    fn define_entry(&self, entry: ClassEntry, module: &Arc<Module>) -> Result<Arc<Class>> {
        let (realm, name) = (&self.realms[entry.realm], self.name_of(entry));
        let failure = &realm.failures[entry.slot.index()];
        if let Some(error) = failure.get() {
            return Err(error.clone());
        }
        let outcome = self.admit(entry).and_then(|()| self.read_entry(entry)).and_then(|bytes| {
            let (name, module, origin) = (Some(name), Some(module.clone()), entry.origin());
            let defer_members = self.purpose == Purpose::Verify;
            let class = self.define(
                &realm.loader,
                Definition { bytes: bytes.into(), name, module, origin, defer_members, ..Definition::default() },
            )?;
            note_defined(&class);
            Ok(class)
        });
        outcome.map_err(|error| if error.is_repeatable() { failure.get_or_init(|| error).clone() } else { error })
    }

    /// The checks that `ClassLoader` and `JarFile` make before the JVM sees a class.
    fn admit(&self, entry: ClassEntry) -> Result {
        let name = self.name_of(entry);
        let message = match self.signing(entry)? {
            Signing::EntryRefused(message) | Signing::JarRefused(message) => message,
            _ if name.starts_with(b"java/") => format!("Prohibited package name: {}", dotted(package_of(name))),
            _ => return Ok(()),
        };
        Err(Fault::Security { name: name.into(), loader: self.realms[entry.realm].loader.clone(), message }.into())
    }

    pub(crate) fn signing(&self, entry: ClassEntry) -> Result<Signing> {
        let (source, id) = self.locate(entry);
        let is_signed = if self.purpose == Purpose::Check { source.is_signed() } else { Ok(false) };
        let signing = is_signed.and_then(|it| if it { source.signing(id) } else { Ok(Signing::Accepted(Vec::new())) });
        signing.map_err(|error| self.refuse(error))
    }
}

impl Host for Application {
    fn load(&self, _: Linking<'_>, loader: &Arc<Loader>, name: &[u8], _: Cause<'_>) -> Result<Arc<Class>> {
        let found = self.find_in_jdk(name).or_else(|| self.find_in_realm(self.realm_of(loader)?, name));
        found.unwrap_or_else(|| Err(LinkError::not_found(name, loader, None)))
    }

    fn may_disagree(&self, first: &Loader, second: &Loader) -> bool {
        self.has_rival_loaders && self.realm_of(first).is_some() && self.realm_of(second).is_some()
    }

    fn has_rival_loaders(&self) -> bool {
        self.has_rival_loaders
    }

    fn reread(&self, class: &Class) -> Option<ClassFile> {
        let bytes = self.read_entry(ClassEntry::of(class)?).ok()?;
        ClassFile::parse(bytes, Some(class.name()), self.linking().rules(class.loader(), true)).ok()
    }
}
