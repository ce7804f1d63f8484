//! Run-time modules (JVMS 5.3.6): who reads whom, and who may see which package.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use hashbrown::HashMap;
use parking_lot::RwLock;

/// The modules that a relation extends to.
#[derive(Clone, Copy, Debug)]
pub enum Audience<'a> {
    /// Every module.
    Everyone,
    /// Every unnamed module.
    AllUnnamed,
    /// One module.
    Only(&'a Arc<Module>),
}

#[derive(Debug, Default)]
struct ModuleSet {
    everyone: bool,
    all_unnamed: bool,
    /// Weak, so that a relation keeps no loader's module alive.
    members: Vec<Weak<Module>>,
}

impl ModuleSet {
    fn add(&mut self, audience: Audience<'_>) {
        match audience {
            Audience::Everyone => self.everyone = true,
            Audience::AllUnnamed => self.all_unnamed = true,
            Audience::Only(module) if !self.lists(module) => {
                self.members.retain(|member| member.strong_count() > 0);
                self.members.push(Arc::downgrade(module));
            }
            Audience::Only(_) => {}
        }
    }

    fn lists(&self, module: &Module) -> bool {
        self.members.iter().any(|member| std::ptr::eq(member.as_ptr(), module))
    }

    fn contains(&self, module: &Module) -> bool {
        self.everyone || self.all_unnamed && module.name.is_none() || self.lists(module)
    }
}

/// A named module, or a loader's unnamed one.
#[derive(Debug, Default)]
pub struct Module {
    name: Option<String>,
    version: Option<String>,
    is_open: bool,
    identity_hash: AtomicU32,
    reads: RwLock<ModuleSet>,
    exports: RwLock<HashMap<Box<[u8]>, ModuleSet>>,
}

impl Module {
    pub(crate) fn unnamed() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    /// A named module that reads only `java.base` and, unless it is open, exports nothing.
    /// `version` is the one that messages show; they show none for the JDK's own modules.
    pub fn named(name: String, version: Option<String>, is_open: bool) -> Arc<Self> {
        Arc::new(Self { name: Some(name), version, is_open, ..Self::default() })
    }

    /// Its name, unless it is unnamed.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The version that messages show.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// The identity hash of its `java.lang.Module`, by which messages tell unnamed modules apart; 0 outside a VM.
    pub fn identity_hash(&self) -> u32 {
        self.identity_hash.load(Ordering::Relaxed)
    }

    /// Sets [`Self::identity_hash`].
    pub fn set_identity_hash(&self, hash: u32) {
        self.identity_hash.store(hash, Ordering::Relaxed);
    }

    /// Lets this module read others.
    pub fn add_reads(&self, others: Audience<'_>) {
        self.reads.write().add(others);
    }

    /// Exports a package, named as in `java/lang`. To linking, an opened package is an exported one.
    pub fn add_export(&self, package: &[u8], to: Audience<'_>) {
        self.exports.write().entry_ref(package).or_default().add(to);
    }

    /// Whether this module reads another.
    pub fn reads(&self, other: &Module) -> bool {
        self.name.is_none()
            || std::ptr::eq(self, other)
            || other.name() == Some("java.base")
            || self.reads.read().contains(other)
    }

    /// Whether this module exports a package to another.
    pub fn exports(&self, package: &[u8], to: &Module) -> bool {
        self.is_open || std::ptr::eq(self, to) || self.exports.read().get(package).is_some_and(|set| set.contains(to))
    }
}
