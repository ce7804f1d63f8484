//! The seam between linking and whoever drives it: a static tree of loaders, or a running VM.

use std::sync::Arc;

use tenon_classfile::ClassFile;

use crate::{Class, Linking, Loader, Result};

/// Why a class is being loaded.
#[derive(Clone, Copy, Debug)]
pub enum Cause<'a> {
    /// The program or the user asked for it by name.
    Request,
    /// It is the superclass of the class with this name.
    Superclass(&'a [u8]),
    /// It is a superinterface of the class with this name.
    Interface(&'a [u8]),
    /// The verifier must compare it with another type in this class's code.
    Verification(&'a Arc<Class>),
    /// This class refers to it.
    Resolution(&'a Arc<Class>),
    /// This class names it as its nest host.
    NestHost(&'a Arc<Class>),
}

/// A step in a class's life.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The class has been created, and no other thread can see it yet. If another thread's copy wins the race to be
    /// recorded, [`Event::Discarded`] follows.
    Created(&'a Arc<Class>),
    /// The class was created in vain, and its id is about to be reused.
    Discarded(&'a Arc<Class>),
    /// Its bytecode is about to be verified.
    Verifying(&'a Arc<Class>),
    /// Its verification has ended.
    Verified(&'a Arc<Class>, &'a Result),
}

/// Finds classes for loaders. It may call back into [`Linking`], and may run Java code.
pub trait Host {
    /// Loads the class or interface `name` through the initiating loader `loader`, which has no record of it yet.
    fn load(&self, linking: Linking<'_>, loader: &Arc<Loader>, name: &[u8], cause: Cause<'_>) -> Result<Arc<Class>>;

    /// Whether two different loaders could ever give different classes for one name. If not, no constraint between them
    /// can be violated.
    fn may_disagree(&self, _first: &Loader, _second: &Loader) -> bool {
        true
    }

    /// Whether [`Self::may_disagree`] holds for any two loaders at all.
    fn has_rival_loaders(&self) -> bool {
        true
    }

    /// Reads again the file of a class that had [released](Class::release_file) it.
    fn reread(&self, _class: &Class) -> Option<ClassFile> {
        None
    }

    /// Hears of each step.
    fn observe(&self, _event: Event<'_>) {}
}
