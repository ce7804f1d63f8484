//! One of the application's own class loaders.

use std::sync::{Arc, OnceLock};

use tenon_archive::ClassPath;
use tenon_link::{LinkError, Loader};

/// Where a loader looks first. Either way, a package of the JDK is found only in the JDK.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delegation {
    /// In its parent, as loaders do by default.
    ParentFirst,
    /// In its own sources, as a web application's loader does.
    ChildFirst,
}

/// A loader, and where it finds classes.
pub struct Realm {
    /// The loader as linking knows it.
    pub loader: Arc<Loader>,
    /// Its own sources.
    pub class_path: ClassPath,
    /// Its parent among [`Application::realms`](crate::Application::realms); `None` if that is the platform loader.
    pub parent: Option<usize>,
    /// Where it looks first.
    pub delegation: Delegation,
    /// For each slot of the class path, why the class cannot be defined.
    pub(crate) failures: Box<[OnceLock<LinkError>]>,
}

impl Realm {
    pub(crate) fn new(
        loader: Arc<Loader>,
        class_path: ClassPath,
        parent: Option<usize>,
        delegation: Delegation,
    ) -> Self {
        let failures = class_path.slots().map(|_| OnceLock::new()).collect();
        Self { loader, class_path, parent, delegation, failures }
    }
}
