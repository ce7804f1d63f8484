//! The state that all threads share, and the making and unloading of loaders.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use crate::constraint::Constraints;
use crate::{Class, ClassId, Host, Loader, LoaderId, LoaderKind};

/// Which classes are verified, as `-Xverify` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verification {
    /// No class.
    None,
    /// All but those of the bootstrap loader.
    #[default]
    Remote,
    /// Every class.
    All,
}

/// The JVM to behave as.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The JDK's feature release, such as 17.
    pub release: u16,
    /// Whether `--enable-preview` is on.
    pub preview: bool,
    /// Which classes are verified.
    pub verification: Verification,
    /// Whether loaders always give the same answer, so that a class that failed to link need not be tried again.
    pub fixed_loaders: bool,
}

/// What all threads share.
#[derive(Debug)]
pub struct Linker {
    config: Config,
    bootstrap: Arc<Loader>,
    next_loader: AtomicU32,
    ids: Mutex<ClassIds>,
    pub(crate) constraints: Mutex<Constraints>,
}

#[derive(Debug)]
struct ClassIds {
    next: u32,
    free: Vec<ClassId>,
}

impl Linker {
    /// A linker with a bootstrap loader and no classes. Class ids start at 1.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            bootstrap: Arc::new(Loader::new(LoaderId(0), LoaderKind::Bootstrap, "'bootstrap'".into(), None, 2048)),
            next_loader: AtomicU32::new(1),
            ids: Mutex::new(ClassIds { next: 1, free: Vec::new() }),
            constraints: Mutex::default(),
        }
    }

    /// The JVM that this behaves as.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The bootstrap loader.
    pub fn bootstrap(&self) -> &Arc<Loader> {
        &self.bootstrap
    }

    /// Makes a loader. `label` is what messages call it: `'app'`, or `com.example.Loader @1b6d3586`.
    /// `expected_classes` only sizes its table.
    pub fn new_loader(
        &self,
        kind: LoaderKind,
        label: String,
        parent: Option<&Arc<Loader>>,
        expected_classes: usize,
    ) -> Arc<Loader> {
        let id = LoaderId(self.next_loader.fetch_add(1, Ordering::Relaxed));
        Arc::new(Loader::new(id, kind, label, Some(parent.unwrap_or(&self.bootstrap).clone()), expected_classes))
    }

    /// Pairs the linker with the host that answers for this thread.
    pub fn with<'a>(&'a self, host: &'a dyn Host) -> Linking<'a> {
        Linking { linker: self, host }
    }

    /// Takes an id that no class has. The VM uses this for its primitive types too.
    pub fn new_class_id(&self) -> ClassId {
        let mut ids = self.ids.lock();
        ids.free.pop().unwrap_or_else(|| {
            ids.next += 1;
            ClassId(ids.next - 1)
        })
    }

    /// Forgets loaders that nothing can use any more, and gives the classes that they defined. Their ids are free for
    /// reuse, and their memory is returned once the caller has dropped its own references.
    pub fn unload(&self, loaders: &[Arc<Loader>]) -> Vec<Arc<Class>> {
        let classes: Vec<_> = loaders.iter().flat_map(|loader| loader.take_classes()).collect();
        self.constraints.lock().forget(loaders);
        classes.iter().for_each(|class| self.retire(class));
        classes
    }

    /// Forgets a hidden class that nothing can use any more, though its loader lives on.
    pub fn unload_hidden(&self, class: &Arc<Class>) {
        if class.loader().remove_unnamed(class) {
            self.retire(class);
        }
    }

    pub(crate) fn retire(&self, class: &Class) {
        class.break_cycles();
        self.ids.lock().free.push(class.id());
    }
}

/// A [`Linker`] with the [`Host`] that finds classes for it. All operations that may load a class are its methods.
#[derive(Clone, Copy)]
pub struct Linking<'a> {
    /// The shared state.
    pub linker: &'a Linker,
    pub(crate) host: &'a dyn Host,
}
