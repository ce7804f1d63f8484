//! Defines a class from a file that a loader, an agent or the VM itself supplies (JVMS 5.3.5).

use crate::{ClassRef, Handle, Result, RuntimeClass, RuntimeLoader, Thread, vm};
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use tenon_classfile::{ClassFile, Rules, dotted, package_of};
use tenon_heap::{Owner, Strength};
use tenon_link::{Cause, Definition, Hidden, LoaderKind, Module};

use super::load::{Birth, REQUESTED, traced_define};

/// A class file to define, and what comes with it.
#[derive(Default)]
pub struct ClassSource<'a> {
    /// The file.
    pub bytes: Cow<'static, [u8]>,
    /// In place of `bytes`: a file that has passed this loader's format checks under this name.
    pub checked: Option<Box<ClassFile>>,
    /// The internal name that the class must have, if one was given.
    pub name: Option<&'a [u8]>,
    /// Its `ProtectionDomain`.
    pub protection_domain: Option<Handle>,
    /// Where it came from, for the log.
    pub source: Option<&'a str>,
    /// Set for a hidden class.
    pub hidden: Option<HiddenClass>,
    /// Whether the VM wrote it, so that it is not verified.
    pub trusted: bool,
}

/// A class that is about to be defined, as an agent is told of it.
pub struct Loading<'a> {
    /// Its defining loader.
    pub loader: &'a RuntimeLoader,
    /// Its module.
    pub module: &'a Arc<Module>,
    /// Its internal name.
    pub name: &'a [u8],
    /// Its `ProtectionDomain`.
    pub protection_domain: Option<Handle>,
}

/// The options of a hidden class.
#[derive(Clone, Copy, Default)]
pub struct HiddenClass {
    /// The host of the nest that it joins.
    pub nest_host: Option<ClassRef>,
    /// Whether it stays as long as its loader does.
    pub strong: bool,
    /// What `MethodHandles.classData` gives.
    pub class_data: Option<Handle>,
}

/// Roughly how much memory a class takes for each byte of its file, and besides.
const METADATA: (usize, usize) = (3, 2048);

/// The name in a class file; empty if the file is broken, which defining it will report.
fn declared_name(bytes: &[u8]) -> Vec<u8> {
    ClassFile::parse(bytes.to_vec(), None, Rules::STRUCTURE).map(|file| file.name().to_vec()).unwrap_or_default()
}

impl Thread {
    /// Defines a class, and gives its `Class` object.
    pub fn define_class(&mut self, loader: &RuntimeLoader, source: ClassSource<'_>) -> Result<Handle> {
        let own_owner = source.hidden.filter(|hidden| !hidden.strong).map(|_| vm().heap.new_owner());
        if own_owner.is_some() || loader.kind() == LoaderKind::User {
            vm().heap.note_metadata(
                METADATA.0 * source.checked.as_ref().map_or(source.bytes.len(), |file| file.bytes().len()) + METADATA.1,
            );
        }
        // Until the class has a `Class` object, nothing else keeps its owner alive.
        self.new_owners.extend(own_owner);
        let mirror = self.escape(|t| t.define_owned(loader, source, own_owner));
        self.new_owners.truncate(self.new_owners.len() - usize::from(own_owner.is_some()));
        mirror
    }

    /// Keeps the packages under `java` to the JDK. `ClassLoader` does so only when it is told the class's name.
    fn check_package(&mut self, loader: &RuntimeLoader, name: Option<&[u8]>, bytes: &[u8]) -> Result {
        if matches!(loader.kind(), LoaderKind::Bootstrap | LoaderKind::Platform) {
            return Ok(());
        }
        let name = name.map_or_else(|| declared_name(bytes).into(), Cow::Borrowed);
        if !name.starts_with(b"java/") {
            return Ok(());
        }
        let (label, package) = (loader.label(), dotted(package_of(&name)));
        let message = format!("Class loader (instance of): {label} tried to load prohibited package name: {package}");
        Err(self.throw_new("java/lang/SecurityException", message))
    }

    fn define_owned(
        &mut self,
        loader: &RuntimeLoader,
        source: ClassSource<'_>,
        own_owner: Option<Owner>,
    ) -> Result<Handle> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let ClassSource { mut bytes, mut checked, name, protection_domain, source, hidden, trusted } = source;
        self.check_package(loader, name, &bytes)?;
        if hidden.is_none() && vm().natives.transforms() {
            bytes = checked.take().map_or(bytes, |file| file.into_bytes().into());
            let name = name.map_or_else(|| declared_name(&bytes), <[u8]>::to_vec);
            let module = &loader.module_of_package(package_of(&name));
            vm().natives.transform(self, &Loading { loader, module, name: &name, protection_domain }, bytes.to_mut());
        }
        let nest_host = hidden.and_then(|hidden| hidden.nest_host);
        if let Some(owner) = own_owner {
            for needed in
                [loader.object(self), nest_host.map(|host| self.mirror(host)).transpose()?].into_iter().flatten()
            {
                vm().heap.add_root(needed.raw(), Strength::Owned(owner));
            }
        }
        let birth = Birth { own_owner, objects: [protection_domain, hidden.and_then(|hidden| hidden.class_data)] };
        let hidden = hidden.map(|_| {
            let mut name = name.map_or_else(|| declared_name(&bytes), <[u8]>::to_vec);
            name.extend(format!("+0x{:016x}", SERIAL.fetch_add(1, Relaxed) << 10).bytes());
            Hidden { name, nest_host: nest_host.map(|host| (**host).clone()) }
        });
        let in_base = |name: &&[u8]| vm().jdk.image().module_of_package(package_of(name)) == Some("java.base");
        let module =
            name.filter(|_| loader.kind() == LoaderKind::Bootstrap).filter(in_base).map(|_| vm().java_base.clone());
        let definition =
            Definition { bytes, checked, name, module, hidden, trusted, origin: REQUESTED, ..Definition::default() };
        let source = source.unwrap_or("__JVM_DefineClass__");
        let defined =
            self.linking_for(birth, |linking| traced_define(linking, loader, definition, Cause::Request, source));
        let class = RuntimeClass::of(&*defined.map_err(|error| self.throw_link_error(&error))?);
        self.mirror(class)
    }
}
