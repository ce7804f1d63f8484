//! One of the application's own class loaders.

use std::sync::{Arc, OnceLock};

use tenon_archive::{ClassPath, Source};
use tenon_link::{LinkError, Loader};

use crate::Delegation;
use crate::resource::ServiceFiles;

/// What kind of loader a realm stands for.
#[derive(Clone, Debug)]
pub enum Role {
    /// The JDK's application class loader, with the module path and the class path.
    Application,
    /// The loader that Spring Boot's launcher makes for this archive.
    SpringBoot(Arc<Source>),
    /// A servlet container's loader for this WAR.
    Web(Arc<Source>),
    /// An application server's loader for the jars of an EAR.
    Enterprise,
    /// The loader that Quarkus's launcher makes.
    Quarkus,
    /// A loader that the user has described.
    Described,
}

/// A loader, and where it finds classes.
pub struct Realm {
    /// The loader as linking knows it.
    pub loader: Arc<Loader>,
    /// What kind of loader it is.
    pub role: Role,
    /// Its own sources.
    pub class_path: ClassPath,
    /// Its parent among [`Application::realms`](crate::Application::realms); `None` if that is the platform loader.
    pub parent: Option<usize>,
    /// Where it looks first, but for the names that [`Self::delegation_for`] excepts.
    pub delegation: Delegation,
    /// Prefixes of names that have a delegation of their own. The first that fits counts.
    pub(crate) exceptions: Vec<(Vec<u8>, Delegation)>,
    /// For each slot of the class path, why the class cannot be defined.
    pub(crate) failures: Box<[OnceLock<LinkError>]>,
    pub(crate) service_files: OnceLock<ServiceFiles>,
}

impl Realm {
    /// Where it looks first for the class or resource with an internal name.
    pub fn delegation_for(&self, name: &[u8]) -> Delegation {
        self.exceptions.iter().find(|(prefix, _)| name.starts_with(prefix)).map_or(self.delegation, |rule| rule.1)
    }
}
