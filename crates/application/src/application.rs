//! The application as a whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use tenon_archive::{ClassSlot, EntryId, Jdk, Source};
use tenon_classfile::dotted;
use tenon_link::{Cause, Class, Config, Fault, LinkError, Linker, Linking, Loader, LoaderKind, Verification};

use crate::deployment::{Deployment, Start, advice};
use crate::module::{Layer, ModulePath};
use crate::release::OlderRelease;
use crate::{Delegation, Error, Failure, Input, Options, Progress, Purpose, Realm, Result};

/// Enough for the deepest hierarchy that linking allows. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 64 << 20;

/// Classes next to each other in a jar need each other, so one thread takes a run of them.
const BATCH: usize = 32;

/// An application's JDK and loaders. Classes are loaded when first needed, and are kept.
pub struct Application {
    jdk: Jdk,
    pub(crate) older: Option<OlderRelease>,
    pub(crate) linker: Linker,
    pub(crate) platform: Arc<Loader>,
    pub(crate) layer: Layer,
    pub(crate) realms: Vec<Realm>,
    pub(crate) purpose: Purpose,
    /// Whether two realms can mean different classes by one name.
    pub(crate) has_rival_loaders: bool,
    start: Start,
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

    pub(crate) fn origin(self) -> u64 {
        (self.realm as u64 + 1) << 32 | u64::from(self.slot.0)
    }
}

impl Application {
    /// Opens the JDK and every input. No class is read yet.
    pub fn open(options: &Options) -> Result<Self> {
        let threads = options.threads.map_or(0, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;
        let jdk = Jdk::locate(options.jdk.as_deref())?;
        let release = options.release.unwrap_or(jdk.feature());
        let older = (release != jdk.feature()).then(|| OlderRelease::open(&jdk, release)).transpose()?;
        let preview = options.enable_preview;
        let linker = Linker::new(Config { release, preview, verification: Verification::Remote, fixed_loaders: true });
        let platform = linker.new_loader(LoaderKind::Platform, "'platform'".into(), None, 0);
        let boot = || Layer::boot(jdk.image(), ModulePath::scan(&options.module_path, release)?, options, release);
        let (deployment, layer) = if options.module_path.is_empty() {
            let (deployment, layer) = pool.join(|| Deployment::plan(options, release, None), boot);
            (deployment?, layer?)
        } else {
            let layer = pool.install(boot)?;
            (pool.install(|| Deployment::plan(options, release, Some(&layer)))?, layer)
        };
        let (realms, start) = deployment.build(&linker, &platform, options.purpose);
        if let (Some(Input::Path(path)), Some(jar)) = (options.inputs.first(), realms[0].class_path.sources().first())
            && jar.path() == path
        {
            layer.open_as_executable(jar);
        }
        if layer.failures().is_empty() && !start.has_classes && !options.jdk_alone {
            let described = options.loaders.iter().flat_map(|loader| loader.path.clone());
            let paths = options.inputs.iter().flat_map(Input::paths).chain(options.module_path.clone());
            let names: Vec<_> = paths.chain(described).map(|path| path.display().to_string()).collect();
            let advice = realms[0].class_path.sources().iter().find_map(|source| advice(source));
            return Err(Error::NoClasses(names.join(", ") + &advice.map(|it| format!("; {it}")).unwrap_or_default()));
        }
        let is_rival = |realm: &Realm| realm.delegation == Delegation::ChildFirst || realm.parent.is_none();
        let has_rival_loaders = realms.len() > 2 || realms[1..].iter().any(is_rival);
        Ok(Self {
            jdk,
            older,
            linker,
            platform,
            layer,
            realms,
            purpose: options.purpose,
            has_rival_loaders,
            start,
            pool,
            progress: options.progress.clone(),
            unreadable: Mutex::default(),
        })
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
        self.start.realm
    }

    /// The realms that hold the application's own code, in order. [`Self::main_realm`] is among them.
    pub fn own_realms(&self) -> BTreeSet<usize> {
        self.start.own.iter().map(|&(realm, _)| realm).chain([self.main_realm()]).collect()
    }

    /// The realm in which to start a main class: [`Self::main_realm`] if that finds it, else the last that has it.
    pub fn realm_for_main(&self, name: &[u8]) -> usize {
        let has = |realm: &usize| self.realms[*realm].class_path.find_class(name).is_some();
        let is_found = self.search_order(self.main_realm()).iter().any(has);
        (0..self.realms.len()).rfind(|realm| !is_found && has(realm)).unwrap_or(self.main_realm())
    }

    /// The realm that is taken for the thread's context loader while a class's code runs: [`Self::main_realm`], unless
    /// the class is in a loader beside or below that.
    pub fn context_realm(&self, class: &Class) -> usize {
        let own = self.realm_of(class.loader()).filter(|own| !self.search_order(self.main_realm()).contains(own));
        own.unwrap_or(self.main_realm())
    }

    /// The count of the classes that have been worked on, for another thread to show.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The realm of a loader; `None` for the bootstrap and platform loaders.
    pub fn realm_of(&self, loader: &Loader) -> Option<usize> {
        self.realms.binary_search_by_key(&loader.id(), |realm| realm.loader.id()).ok()
    }

    /// The realms that a loader searches, in order, for a name that is no exception to its delegation.
    pub fn search_order(&self, realm: usize) -> Vec<usize> {
        self.search_order_for(realm, b"")
    }

    /// The realms that a loader searches, in order, for the class or resource with an internal name.
    pub fn search_order_for(&self, realm: usize, name: &[u8]) -> Vec<usize> {
        let own = &self.realms[realm];
        let mut order = own.parent.map(|parent| self.search_order_for(parent, name)).unwrap_or_default();
        order.insert(if own.delegation_for(name) == Delegation::ChildFirst { 0 } else { order.len() }, realm);
        order
    }

    /// The binary name of the class that the deployment starts: Spring Boot's `Start-Class`, the main module's main
    /// class, or the `Main-Class` of the first input.
    pub fn main_class(&self) -> Option<String> {
        self.start.main_class.clone()
    }

    /// The application's own code, as opposed to its libraries: the first path entry, `BOOT-INF/classes`,
    /// `WEB-INF/classes`, the main module, or the first entry of each described loader that has no child.
    pub fn own_sources(&self) -> Vec<&Arc<Source>> {
        self.start.own.iter().map(|&(realm, source)| &self.realms[realm].class_path.sources()[source]).collect()
    }

    /// The classes of [`Self::own_sources`].
    pub fn own_entries(&self) -> Vec<ClassEntry> {
        let source_of = |entry: &ClassEntry| (entry.realm, self.realms[entry.realm].class_path.winner(entry.slot).0);
        self.entries().filter(|entry| self.start.own.binary_search(&source_of(entry)).is_ok()).collect()
    }

    /// What stops the JVM before it loads the main class. HotSpot reports whichever it meets first.
    pub fn launch_failures(&self) -> &[Failure] {
        self.layer.failures()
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

    /// The number of [`Self::entries`].
    pub fn class_count(&self) -> usize {
        self.realms.iter().map(|realm| realm.class_path.class_count()).sum()
    }

    /// The internal name of an entry's class.
    pub fn name_of(&self, entry: ClassEntry) -> &[u8] {
        self.realms[entry.realm].class_path.class_name(entry.slot)
    }

    /// The binary name of a class that has the same simple name as `name`, for when that cannot be found.
    pub fn namesake(&self, name: &str) -> Option<String> {
        let simple = format!("/{}", name.rsplit(['.', '/']).next()?);
        self.entries().map(|entry| self.name_of(entry)).find(|it| it.ends_with(simple.as_bytes())).map(dotted)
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

    /// The JDK's module in the boot layer that owns a package, so that no jar can add to it.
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
    pub(crate) fn map_entries<T: Send>(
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

    /// Notes that a file could not be read, which fails the current [`Self::run`].
    pub(crate) fn refuse(&self, error: tenon_archive::Error) -> LinkError {
        let refusal = Fault::Refused(error.to_string()).into();
        self.unreadable.lock().push(error);
        refusal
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
