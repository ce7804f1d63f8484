//! The API of an older Java release, from the JDK's `lib/ct.sym`.
//!
//! That file has a signature file for each class of each release's API, and leaves out the JDK's internals. Those
//! come from the JDK itself, which is the best evidence there is, and nothing that they lack counts as missing.

mod signature;

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_archive::{EntryId, Jdk, Source};
use tenon_classfile::{ClassFile, ClassFlags, Rules, package_of, text};
use tenon_link::{Audience, Class, Fault, LinkError, Module, Need};

use crate::{Application, ClassEntry, Error, Result};

/// Where the JDK has kept its internals.
const INTERNAL_PACKAGES: [&[u8]; 4] = [b"sun/", b"com/sun/", b"jdk/internal/", b"jdk/nashorn/internal/"];

pub(crate) struct OlderRelease {
    symbols: Source,
    /// Each class of the API, with its signature file and its module.
    classes: HashMap<Vec<u8>, (EntryId, Arc<Module>)>,
    packages: HashSet<Vec<u8>>,
}

impl OlderRelease {
    pub(crate) fn open(jdk: &Jdk, release: u16) -> Result<Self> {
        let refuse = |cause: String| Error::BadOption(format!("cannot link for Java {release}: {cause}"));
        if release > jdk.feature() {
            return Err(refuse(format!("the JDK is {}; name a newer one with --jdk", jdk.version())));
        }
        let symbols = Source::open(jdk.home().join("lib").join("ct.sym"), 0).map_err(|it| refuse(it.to_string()))?;
        // A file is `RELEASES/module/package/Class.sig`, with a digit of base 36 for each release that shares it.
        let digit = char::from_digit(release.into(), 36).map_or(0, |digit| digit.to_ascii_uppercase() as u8);
        let (mut classes, mut packages, mut modules) = (HashMap::new(), HashSet::new(), HashMap::new());
        for (id, file) in symbols.entries() {
            let mut parts = file.strip_suffix(b".sig").unwrap_or_default().splitn(3, |&byte| byte == b'/');
            if let (Some(releases), Some(module), Some(name)) = (parts.next(), parts.next(), parts.next())
                && releases.contains(&digit)
            {
                let module = modules.entry(module.to_vec()).or_insert_with(|| {
                    let module = Module::named(text(module).into(), None, true);
                    module.add_reads(Audience::Everyone);
                    module
                });
                packages.get_or_insert_with(package_of(name), <[u8]>::to_vec);
                classes.insert(name.to_vec(), (id, module.clone()));
            }
        }
        if classes.is_empty() {
            return Err(refuse(format!("{} does not describe it", symbols.location())));
        }
        Ok(Self { symbols, classes, packages })
    }

    /// The module of a class whose whole package the JDK has since removed.
    pub(crate) fn removed_module_of(&self, name: &[u8]) -> Option<&Arc<Module>> {
        self.classes.get(name).map(|(_, module)| module)
    }

    /// The file of a class as the release had it, given the JDK's own.
    pub(crate) fn class(
        &self,
        application: &Application,
        name: &[u8],
        current: Option<Vec<u8>>,
    ) -> tenon_link::Result<Option<Vec<u8>>> {
        let parse = |bytes| ClassFile::parse(bytes, None, Rules::STRUCTURE);
        let current = current.and_then(|bytes| parse(bytes).ok());
        let Some(&(id, _)) = self.classes.get(name) else {
            let is_newer =
                |file: &ClassFile| file.flags().contains(ClassFlags::PUBLIC) && self.is_api(application, name);
            return Ok(current.filter(|file| !is_newer(file)).map(ClassFile::into_bytes));
        };
        let mut bytes = Vec::new();
        self.symbols.read(id, &mut bytes).map_err(|error| application.refuse(error))?;
        let symbols = parse(bytes).map_err(|error| Fault::Refused(format!("{}: {error}", self.symbols.location())))?;
        let is_known = |supertype: &[u8]| self.classes.contains_key(supertype);
        Ok(Some(signature::complete(&symbols, current.as_ref(), is_known)))
    }

    /// Whether `ct.sym` would list a public class of this name if the release had it.
    fn is_api(&self, application: &Application, name: &[u8]) -> bool {
        let package = package_of(name);
        let is_standard = name.starts_with(b"java/") || name.starts_with(b"javax/");
        let is_exported =
            || application.jdk_member(package).is_some_and(|(_, it)| it.descriptor.exports_to(package, ""));
        (is_standard || self.packages.contains(package) && !name.starts_with(b"sun/")) && is_exported()
    }

    fn is_internal(&self, application: &Application, name: &[u8]) -> bool {
        let package = package_of(name);
        // Libraries use `com.sun` too, so there it takes a package that the JDK has, or one that is called internal.
        let is_jdk = !name.starts_with(b"com/sun/")
            || application.jdk_member(package).is_some()
            || package.split(|&byte| byte == b'/').any(|part| part == b"internal");
        INTERNAL_PACKAGES.iter().any(|prefix| name.starts_with(prefix))
            && is_jdk
            && !self.classes.contains_key(name)
            && !self.is_api(application, name)
    }
}

impl Application {
    /// Whether an error rests on the internals of an older release, of which `ct.sym` says nothing. It may well not
    /// happen there.
    pub fn is_unknowable(&self, error: &LinkError) -> bool {
        let Some(older) = &self.older else { return false };
        let is_internal = |class: &Class| ClassEntry::of(class).is_none() && older.is_internal(self, class.name());
        let is_needed_by_internal =
            |need: &Need| matches!(need, Need::Supertype { class, .. } if older.is_internal(self, class));
        error.needs().any(is_needed_by_internal)
            || match error.fault() {
                Fault::NotFound { name, .. } => older.is_internal(self, name),
                Fault::NoSuchField { named, .. } | Fault::NoSuchMethod { named, .. } => {
                    named.lineage().any(|class| is_internal(class))
                }
                Fault::WrongClassKind { named: class, .. }
                | Fault::ClassDenied { class, .. }
                | Fault::WrongSupertypeKind { parent: class, .. }
                | Fault::FinalSuperclass { parent: class, .. }
                | Fault::Sealed { parent: class, .. }
                | Fault::SupertypeDenied { parent: class, .. } => self.release() < 9 && is_internal(class),
                Fault::FieldDenied { field, .. } => is_internal(&field.class),
                Fault::MethodDenied { method, .. } | Fault::Unselectable { resolved: method, .. } => {
                    is_internal(&method.class)
                }
                _ => false,
            }
    }
}
