//! A class loader's name space (JVMS 5.3): the classes that it has defined or initiated.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};
use parking_lot::{Mutex, RwLock};

use crate::{Class, ClassId, Module};

/// A loader's number. Numbers are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoaderId(pub u32);

/// The part that a loader plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoaderKind {
    /// The loader that is part of the VM.
    Bootstrap,
    /// The loader of the JDK's less privileged modules.
    Platform,
    /// The loader of the class path and the module path.
    Application,
    /// Any other.
    User,
}

/// A part of a name space, on a cache line of its own so that threads seldom contend.
#[derive(Default)]
#[repr(align(64))]
struct Shard(RwLock<HashTable<(u64, Arc<Class>)>>);

/// A class loader as linking sees it. How it finds classes is the [`Host`](crate::Host)'s business.
pub struct Loader {
    id: LoaderId,
    kind: LoaderKind,
    label: String,
    parent: Option<Arc<Loader>>,
    hasher: RandomState,
    shards: Box<[Shard]>,
    /// Hidden classes and arrays of them, which no name finds.
    unnamed_classes: Mutex<HashMap<ClassId, Arc<Class>>>,
    unnamed_module: Arc<Module>,
    packages: RwLock<HashMap<Box<[u8]>, Arc<Module>>>,
}

impl Loader {
    pub(crate) fn new(
        id: LoaderId,
        kind: LoaderKind,
        label: String,
        parent: Option<Arc<Self>>,
        classes: usize,
    ) -> Self {
        let shards = (classes / 64).next_power_of_two().min(256);
        Self {
            id,
            kind,
            label,
            parent,
            hasher: RandomState::default(),
            shards: (0..shards).map(|_| Shard::default()).collect(),
            unnamed_classes: Mutex::default(),
            unnamed_module: Arc::new(Module::unnamed()),
            packages: RwLock::default(),
        }
    }

    /// Its number.
    #[inline]
    pub fn id(&self) -> LoaderId {
        self.id
    }

    /// The part that it plays.
    #[inline]
    pub fn kind(&self) -> LoaderKind {
        self.kind
    }

    /// What HotSpot's messages call it.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its parent; only the bootstrap loader has none.
    pub fn parent(&self) -> Option<&Arc<Loader>> {
        self.parent.as_ref()
    }

    /// The module of its classes that belong to no named module.
    pub fn unnamed_module(&self) -> &Arc<Module> {
        &self.unnamed_module
    }

    /// Gives a package to a named module. Fails with the module that already has it.
    pub fn assign_package(&self, package: &[u8], module: &Arc<Module>) -> Result<(), Arc<Module>> {
        self.packages.write().try_insert(package.into(), module.clone()).map(drop).map_err(|e| e.entry.get().clone())
    }

    /// The module of the classes that this loader defines in a package.
    pub fn module_of_package(&self, package: &[u8]) -> Arc<Module> {
        self.packages.read().get(package).unwrap_or(&self.unnamed_module).clone()
    }

    fn shard(&self, name: &[u8]) -> (u64, &Shard) {
        let hash = self.hasher.hash_one(name);
        (hash, &self.shards[(hash >> 32) as usize & (self.shards.len() - 1)])
    }

    /// The class that this loader has defined or initiated under a name.
    pub fn find(&self, name: &[u8]) -> Option<Arc<Class>> {
        let (hash, shard) = self.shard(name);
        shard.0.read().find(hash, |(other, class)| *other == hash && class.name() == name).map(|entry| entry.1.clone())
    }

    /// Records a class, unless one has its name already: that one is returned.
    pub(crate) fn insert(&self, class: &Arc<Class>) -> Option<Arc<Class>> {
        let (hash, shard) = self.shard(class.name());
        let mut table = shard.0.write();
        let entry = table.entry(hash, |entry| entry.0 == hash && entry.1.name() == class.name(), |entry| entry.0);
        let recorded = &entry.or_insert_with(|| (hash, class.clone())).into_mut().1;
        (!Arc::ptr_eq(recorded, class)).then(|| recorded.clone())
    }

    pub(crate) fn insert_unnamed(&self, class: &Arc<Class>) {
        self.unnamed_classes.lock().insert(class.id(), class.clone());
    }

    pub(crate) fn remove_unnamed(&self, class: &Class) -> bool {
        self.unnamed_classes.lock().remove(&class.id()).is_some()
    }

    /// Every class that it has defined or initiated, in no particular order.
    pub fn classes(&self) -> Vec<Arc<Class>> {
        let mut classes: Vec<_> = self.unnamed_classes.lock().values().cloned().collect();
        for shard in &self.shards {
            classes.extend(shard.0.read().iter().map(|entry| entry.1.clone()));
        }
        classes
    }

    /// Empties the name space, and gives the classes that this loader defined.
    pub(crate) fn take_classes(&self) -> Vec<Arc<Class>> {
        let mut classes = self.classes();
        classes.retain(|class| class.loader().id == self.id);
        self.unnamed_classes.lock().clear();
        self.shards.iter().for_each(|shard| *shard.0.write() = HashTable::new());
        classes
    }
}

impl PartialEq for Loader {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Loader {}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}
