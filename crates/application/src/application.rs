//! The application as a whole, and how its loaders find classes.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use tenon_archive::{ClassSlot, EntryId, Jdk, Source};
use tenon_classfile::{ClassFile, dotted, package_of};
use tenon_link::{
    Cause, Class, Config, Definition, Fault, Host, LinkError, Linker, Linking, Loader, LoaderKind, Verification,
};

use crate::layer::{Layer, Member};
use crate::{Delegation, Error, Input, Options, Progress, Realm, Result, deployment};

/// Enough for the deepest hierarchy that linking allows. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 64 << 20;

/// Classes next to each other in a jar need each other, so one thread takes a run of them.
const BATCH: usize = 32;

/// An application's JDK and loaders. Classes are loaded when first needed, and are kept.
pub struct Application {
    jdk: Jdk,
    linker: Linker,
    platform: Arc<Loader>,
    layer: Layer,
    realms: Vec<Realm>,
    pool: rayon::ThreadPool,
    progress: Arc<Progress>,
    unreadable: Mutex<Vec<tenon_archive::Error>>,
}

/// A class file that one of the application's loaders would define: the first copy of its name in that loader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassEntry {
    /// The loader, among [`Application::realms`].
    pub realm: usize,
    /// The class, in that loader's class path.
    pub slot: ClassSlot,
}

impl ClassEntry {
    /// Where a class came from; `None` for the JDK's classes.
    pub fn of(class: &Class) -> Option<Self> {
        let realm = ((class.origin() >> 32) as usize).checked_sub(1)?;
        Some(Self { realm, slot: ClassSlot(class.origin() as u32) })
    }

    fn origin(self) -> u64 {
        (self.realm as u64 + 1) << 32 | u64::from(self.slot.0)
    }
}

impl Application {
    /// Opens the JDK and every input. No class is read yet.
    pub fn open(options: &Options) -> Result<Self> {
        let threads = options.threads.map_or(0, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;
        let jdk = Jdk::locate(options.jdk.as_deref())?;
        let linker = Linker::new(Config {
            release: jdk.feature(),
            preview: options.enable_preview,
            verification: Verification::Remote,
            fixed_loaders: true,
        });
        let platform = linker.new_loader(LoaderKind::Platform, "'platform'".into(), None, 0);
        let (realms, layer) = pool.join(
            || deployment::realms(options, &linker, &platform),
            || Layer::boot(jdk.image(), &options.add_modules),
        );
        let (realms, layer) = (realms?, layer?);
        options.add_exports.iter().try_for_each(|value| layer.add_export(value))?;
        if realms.iter().all(|realm| realm.class_path.class_count() == 0) {
            let names = options.inputs.iter().map(|input| match input {
                Input::ClassPath(value) => value.display().to_string(),
                Input::Path(path) => path.display().to_string(),
            });
            return Err(Error::NoClasses(names.collect::<Vec<_>>().join(", ")));
        }
        let progress = options.progress.clone();
        Ok(Self { jdk, linker, platform, layer, realms, pool, progress, unreadable: Mutex::default() })
    }

    /// The JDK that the application would run on.
    pub fn jdk(&self) -> &Jdk {
        &self.jdk
    }

    /// The Java release that it would run on.
    pub fn release(&self) -> u16 {
        self.linker.config().release
    }

    /// Loads, links and resolves in this application. Deep hierarchies need the stack of [`Self::run`].
    pub fn linking(&self) -> Linking<'_> {
        self.linker.with(self)
    }

    /// The application's own loaders, each after its parent.
    pub fn realms(&self) -> &[Realm] {
        &self.realms
    }

    /// The realm that the application's own code is in: where a main class is looked for.
    pub fn main_realm(&self) -> usize {
        self.realms.len() - 1
    }

    /// The realm of a loader; `None` for the bootstrap and platform loaders.
    pub fn realm_of(&self, loader: &Loader) -> Option<usize> {
        self.realms.iter().position(|realm| *realm.loader == *loader)
    }

    /// The realms that a loader searches, in order.
    pub fn search_order(&self, realm: usize) -> Vec<usize> {
        let mut order = self.realms[realm].parent.map(|parent| self.search_order(parent)).unwrap_or_default();
        order.insert(if self.realms[realm].delegation == Delegation::ChildFirst { 0 } else { order.len() }, realm);
        order
    }

    /// The main class that the manifest of the first input names.
    pub fn main_class(&self) -> Option<String> {
        let first = self.realms[self.main_realm()].class_path.sources().first()?;
        first.manifest()?.get("Main-Class").map(|name| name.trim().to_owned())
    }

    /// Every jar and folder.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.realms.iter().flat_map(|realm| realm.class_path.sources())
    }

    /// Every class file that a loader would define.
    pub fn entries(&self) -> impl Iterator<Item = ClassEntry> {
        let realms = self.realms.iter().enumerate();
        realms.flat_map(|(realm, own)| own.class_path.slots().map(move |slot| ClassEntry { realm, slot }))
    }

    /// The internal name of an entry's class.
    pub fn name_of(&self, entry: ClassEntry) -> &[u8] {
        self.realms[entry.realm].class_path.class_name(entry.slot)
    }

    /// The jar or folder that holds an entry, and its file there.
    pub fn locate(&self, entry: ClassEntry) -> (&Arc<Source>, EntryId) {
        let class_path = &self.realms[entry.realm].class_path;
        let (source, id) = class_path.winner(entry.slot);
        (&class_path.sources()[source], id)
    }

    /// The jar or folder that a class came from; `None` for the JDK's classes.
    pub fn source_of(&self, class: &Class) -> Option<&Arc<Source>> {
        ClassEntry::of(class).map(|entry| self.locate(entry).0)
    }

    /// The module of the boot layer that owns a package, so that no jar can add to it.
    pub fn jdk_module_of(&self, package: &[u8]) -> Option<&str> {
        self.jdk_member(package).map(|(name, _)| name)
    }

    /// Runs work on the application's threads, whose stacks are large. Fails if a class could not be read meanwhile.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let outcome = self.pool.install(work);
        let first = std::mem::take(&mut *self.unreadable.lock()).into_iter().min_by_key(ToString::to_string);
        first.map_or(Ok(outcome), |error| Err(error.into()))
    }

    /// Visits entries in parallel, counting progress, and gives the results in order. Call it within [`Self::run`].
    pub fn map_entries<T: Send>(
        &self,
        entries: &[ClassEntry],
        visit: impl Fn(ClassEntry) -> Option<T> + Sync,
    ) -> Vec<T> {
        self.progress.expect(entries.len());
        let batches = entries.par_chunks(BATCH).with_max_len(4).flat_map_iter(|batch| {
            self.progress.advance(batch.len());
            batch.iter().filter_map(|&entry| visit(entry))
        });
        batches.collect()
    }

    /// Loads the class of an entry through its own loader. A parent or the JDK may answer with another copy.
    pub fn load_entry(&self, entry: ClassEntry) -> tenon_link::Result<Arc<Class>> {
        self.linking().load(&self.realms[entry.realm].loader, self.name_of(entry), Cause::Request)
    }

    fn jdk_member(&self, package: &[u8]) -> Option<(&str, &Member)> {
        let name = self.jdk.image().module_of_package(package)?;
        Some((name, self.layer.get(name)?))
    }

    fn refuse(&self, error: tenon_archive::Error) -> LinkError {
        let refusal = Fault::Refused(error.to_string()).into();
        self.unreadable.lock().push(error);
        refusal
    }

    fn read_jdk_class(&self, module: &str, name: &[u8]) -> tenon_link::Result<Option<Vec<u8>>> {
        let bytes = self.jdk.image().read(module, &[name, b".class"].concat()).map_err(|error| self.refuse(error))?;
        Ok(bytes.map(Into::into))
    }

    fn read_entry(&self, entry: ClassEntry) -> tenon_link::Result<Vec<u8>> {
        let ((source, id), mut bytes) = (self.locate(entry), Vec::new());
        source.read(id, &mut bytes).map_err(|error| self.refuse(error))?;
        Ok(bytes)
    }

    fn define(&self, loader: &Arc<Loader>, definition: Definition<'_>) -> tenon_link::Result<Arc<Class>> {
        self.linking().define(loader, definition).or_else(|error| match error.fault() {
            // Another thread was quicker.
            Fault::Duplicate { earlier, .. } => Ok(earlier.clone()),
            _ => Err(error),
        })
    }

    fn find_in_jdk(&self, module: &str, member: &Member, name: &[u8]) -> tenon_link::Result<Option<Arc<Class>>> {
        let loader = match member.loader {
            LoaderKind::Bootstrap => self.linker.bootstrap(),
            LoaderKind::Platform => &self.platform,
            LoaderKind::Application | LoaderKind::User => &self.realms[0].loader,
        };
        if let Some(class) = loader.find(name) {
            return Ok(Some(class));
        }
        let module_of_class = Some(member.module.clone());
        let definition = |bytes| Definition {
            bytes,
            name: Some(name),
            module: module_of_class,
            trusted: true,
            ..Definition::default()
        };
        self.read_jdk_class(module, name)?.map(|bytes| self.define(loader, definition(bytes))).transpose()
    }

    fn find_in_realm(&self, index: usize, name: &[u8]) -> Option<tenon_link::Result<Arc<Class>>> {
        let realm = &self.realms[index];
        let own = || realm.class_path.find_class(name).map(|slot| self.define_entry(ClassEntry { realm: index, slot }));
        let inherited = || {
            let parent = realm.parent?;
            self.realms[parent].loader.find(name).map(Ok).or_else(|| self.find_in_realm(parent, name))
        };
        match realm.delegation {
            Delegation::ParentFirst => inherited().or_else(own),
            Delegation::ChildFirst => own().or_else(inherited),
        }
    }

    fn define_entry(&self, entry: ClassEntry) -> tenon_link::Result<Arc<Class>> {
        let (realm, name) = (&self.realms[entry.realm], self.name_of(entry));
        let failure = &realm.failures[entry.slot.index()];
        if let Some(error) = failure.get() {
            return Err(error.clone());
        }
        if name.starts_with(b"java/") {
            let message = format!("Prohibited package name: {}", dotted(package_of(name)));
            return Err(Fault::Security { name: name.into(), loader: realm.loader.clone(), message }.into());
        }
        let module = Some(realm.loader.unnamed_module().clone());
        let outcome = self.read_entry(entry).and_then(|bytes| {
            self.define(
                &realm.loader,
                Definition { bytes, name: Some(name), module, origin: entry.origin(), ..Definition::default() },
            )
        });
        outcome.map_err(|error| if error.is_repeatable() { failure.get_or_init(|| error).clone() } else { error })
    }
}

impl Host for Application {
    fn load(&self, _: Linking<'_>, loader: &Arc<Loader>, name: &[u8], _: Cause<'_>) -> tenon_link::Result<Arc<Class>> {
        let found = match self.jdk_member(package_of(name)) {
            Some((module, member)) => self.find_in_jdk(module, member, name).transpose(),
            None => self.realm_of(loader).and_then(|realm| self.find_in_realm(realm, name)),
        };
        found.unwrap_or_else(|| Err(LinkError::not_found(name, loader, None)))
    }

    fn may_disagree(&self, first: &Loader, second: &Loader) -> bool {
        self.has_rival_loaders() && self.realm_of(first).is_some() && self.realm_of(second).is_some()
    }

    fn has_rival_loaders(&self) -> bool {
        let children = &self.realms[1..];
        children.len() > 1 || children.iter().any(|realm| realm.delegation == Delegation::ChildFirst)
    }

    fn reread(&self, class: &Class) -> Option<ClassFile> {
        let bytes = self.read_entry(ClassEntry::of(class)?).ok()?;
        ClassFile::parse(bytes, Some(class.name()), self.linking().rules(class.loader(), true)).ok()
    }
}

impl Drop for Application {
    /// Classes and their loaders refer to each other, so they are parted here.
    fn drop(&mut self) {
        let builtin = [self.linker.bootstrap(), &self.platform];
        let loaders: Vec<_> = self.realms.iter().map(|realm| &realm.loader).chain(builtin).cloned().collect();
        self.pool.install(|| self.linker.unload(&loaders));
    }
}
