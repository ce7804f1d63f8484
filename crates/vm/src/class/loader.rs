//! Class loaders and modules at run time: the ties between their Java objects and `tenon-link`, and unloading.

use std::ops::Deref;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use tenon_heap::{Owner, Root, Strength};
use tenon_link::{Class, Loader, LoaderId, LoaderKind, Module};

use crate::observe::record::{self, Step};
use crate::{ClassRef, Global, Handle, RuntimeClass, Thread, vm};

/// A loader of `tenon-link`, to which it dereferences, together with its `ClassLoader` object.
///
/// Holding one does not keep the loader from being unloaded: a handle to its object does.
pub struct RuntimeLoader {
    loader: Arc<Loader>,
    pub(crate) owner: Owner,
    object: Option<Root>,
    /// Its modules' `Module` objects, by the modules' addresses.
    modules: Mutex<HashMap<usize, (Arc<Module>, Root)>>,
    /// The other loaders whose classes it has given out, and which it keeps alive.
    dependencies: Mutex<HashSet<LoaderId>>,
}

impl Deref for RuntimeLoader {
    type Target = Arc<Loader>;

    fn deref(&self) -> &Arc<Loader> {
        &self.loader
    }
}

impl RuntimeLoader {
    fn new(loader: Arc<Loader>, owner: Owner, object: Option<Root>) -> Arc<RuntimeLoader> {
        Arc::new(RuntimeLoader { loader, owner, object, modules: Mutex::default(), dependencies: Mutex::default() })
    }

    /// The run-time side of a loader of `tenon-link`.
    pub fn of(loader: &Loader) -> Arc<RuntimeLoader> {
        match loader.kind() {
            LoaderKind::Bootstrap => vm().loaders.bootstrap.clone(),
            _ => vm().loaders.table.lock().by_id[&loader.id()].clone(),
        }
    }

    /// Its `ClassLoader`; the bootstrap loader has none.
    pub fn object(&self, thread: &Thread) -> Option<Handle> {
        thread.handle(self.object?.get())
    }

    /// The `Module` object of one of its modules, if Java code has made it yet.
    pub fn module_object(&self, thread: &Thread, module: &Arc<Module>) -> Option<Handle> {
        if let Some((_, root)) = self.modules.lock().get(&Arc::as_ptr(module).addr()) {
            return thread.handle(root.get());
        }
        let loader = self.object(thread).filter(|_| module.name().is_none())?;
        let unnamed = loader.get_object(thread, vm().known().class_loader.offset("unnamedModule"))?;
        self.register_module(thread, module, unnamed);
        Some(unnamed)
    }

    /// Ties one of its modules to a `Module` object, and gives that to the `Class` objects made before it.
    pub fn register_module(&self, thread: &Thread, module: &Arc<Module>, object: Handle) {
        let root = vm().heap.add_root(object.raw(), Strength::Owned(self.owner));
        self.modules.lock().insert(Arc::as_ptr(module).addr(), (module.clone(), root));
        object.set(vm().known().module.injected_offset(), Arc::as_ptr(module).addr() as u64);
        if module.name().is_none() {
            module.set_identity_hash(thread.identity_hash(object) as u32);
        }
        let is_base = Arc::ptr_eq(module, &vm().java_base);
        if is_base || self.object.is_none() && module.name().is_none() {
            let members = self.classes().into_iter().filter(|class| Arc::ptr_eq(class.module(), module));
            let classes =
                members.filter_map(|class| RuntimeClass::of(&class).mirror.get().copied().map(Handle::of_root));
            let primitives =
                vm().primitive_mirrors.iter().filter(|_| is_base).filter_map(|cell| cell.get().map(Global::handle));
            classes.chain(primitives).for_each(|mirror| mirror.set_object(vm().known().mirror.module, Some(object)));
        }
    }

    /// Keeps the defining loader of a class that this loader has given out alive, as long as this one is.
    pub(super) fn depend_on(&self, class: ClassRef) {
        let other = &class.runtime_loader;
        if let Some(object) = other.object.filter(|_| other.kind() == LoaderKind::User && other.id() != self.id())
            && self.dependencies.lock().insert(other.id())
        {
            vm().heap.add_root(object.get(), Strength::Owned(self.owner));
        }
    }
}

/// What goes when an [`Owner`] dies.
enum Unit {
    Loader(Arc<RuntimeLoader>),
    /// A hidden class that can go before its loader does, and its array classes.
    Hidden(Vec<Arc<Class>>),
}

#[derive(Default)]
struct Table {
    by_owner: HashMap<Owner, Unit>,
    by_id: HashMap<LoaderId, Arc<RuntimeLoader>>,
}

/// All the loaders that are alive.
pub(crate) struct Loaders {
    pub bootstrap: Arc<RuntimeLoader>,
    table: Mutex<Table>,
}

impl Loaders {
    pub fn new(bootstrap: &Arc<Loader>) -> Loaders {
        Loaders { bootstrap: RuntimeLoader::new(bootstrap.clone(), Owner::PERMANENT, None), table: Mutex::default() }
    }

    pub(super) fn add_hidden(&self, owner: Owner, class: &Arc<Class>) {
        if let Unit::Hidden(classes) = self.table.lock().by_owner.entry(owner).or_insert(Unit::Hidden(vec![])) {
            classes.push(class.clone());
        }
    }

    /// Frees the classes of owners that the collector found dead. The world is stopped.
    pub fn unload(&self, owners: &[Owner]) {
        let (mut loaders, mut classes) = (vec![], vec![]);
        let mut table = self.table.lock();
        for owner in owners {
            match table.by_owner.remove(owner) {
                Some(Unit::Loader(loader)) => {
                    loaders.extend(table.by_id.remove(&loader.id()).map(|gone| gone.loader.clone()))
                }
                Some(Unit::Hidden(hidden)) => classes.extend(hidden),
                None => {}
            }
        }
        drop(table);
        classes.iter().for_each(|class| vm().linker.unload_hidden(class));
        classes.extend(vm().linker.unload(&loaders));
        let count = classes.iter().filter(|class| !class.is_array()).count();
        vm().unloaded_classes.fetch_add(count as u64, std::sync::atomic::Ordering::Relaxed);
        for class in classes {
            if vm().options.log.unload && !class.is_array() {
                vm().log("class,unload", format_args!("unloading class {class}"));
            }
            record::instant(Step::Unload, &class);
            RuntimeClass::destroy(&class);
        }
    }
}

impl Thread {
    /// The loader that a `ClassLoader` object is, or the bootstrap loader for `null`.
    pub fn loader(&self, object: Option<Handle>) -> Arc<RuntimeLoader> {
        let Some(object) = object else { return vm().loaders.bootstrap.clone() };
        let base = vm().known().class_loader;
        let registered = |table: &Table| match table.by_owner.get(&Owner(object.get(base.injected_offset()))) {
            Some(Unit::Loader(loader)) => Some(loader.clone()),
            _ => None,
        };
        if let Some(loader) = registered(&vm().loaders.table.lock()) {
            return loader;
        }
        let parent = self.loader(object.get_object(self, base.offset("parent")));
        let (kind, classes) = match object.class().name() {
            b"jdk/internal/loader/ClassLoaders$AppClassLoader" => (LoaderKind::Application, 1024),
            b"jdk/internal/loader/ClassLoaders$PlatformClassLoader" => (LoaderKind::Platform, 0),
            _ => (LoaderKind::User, 0),
        };
        let label = object.get_object(self, base.offset("nameAndId"));
        let label = label.map_or_else(|| object.class().binary_name(), |label| self.text(label));
        let mut table = vm().loaders.table.lock();
        registered(&table).unwrap_or_else(|| {
            let owner = vm().heap.new_owner();
            let strength = if kind == LoaderKind::User { Strength::Owned(owner) } else { Strength::Strong };
            let root = vm().heap.add_root(object.raw(), strength);
            let loader =
                RuntimeLoader::new(vm().linker.new_loader(kind, label, Some(&parent), classes), owner, Some(root));
            object.set(base.injected_offset(), owner.0);
            table.by_owner.insert(owner, Unit::Loader(loader.clone()));
            table.by_id.insert(loader.id(), loader.clone());
            loader
        })
    }

    /// Every loader that has been used and not unloaded.
    pub fn loaders(&self) -> Vec<Arc<RuntimeLoader>> {
        let loaders = &vm().loaders;
        std::iter::once(&loaders.bootstrap).chain(loaders.table.lock().by_id.values()).cloned().collect()
    }

    /// The module that a `Module` object is: the one registered for it, or else its loader's unnamed module.
    pub fn module(&self, object: Handle) -> Arc<Module> {
        let class = vm().known().module;
        let loader = self.loader(object.get_object(self, class.offset("loader")));
        let address = object.get::<u64>(class.injected_offset()) as usize;
        loader.modules.lock().get(&address).map_or(loader.unnamed_module(), |(module, _)| module).clone()
    }
}
