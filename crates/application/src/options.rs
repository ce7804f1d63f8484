//! How a user names an application.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Progress;

/// A part of the application, in search order.
#[derive(Clone, Debug)]
pub enum Input {
    /// The value of `-cp`, as `java` reads it.
    ClassPath(OsString),
    /// A jar, a JMOD file, a class file, a folder of classes or of jars; or, packed or not, a Spring Boot jar, a WAR, an
    /// EAR, or an application as Quarkus or Gradle lays it out.
    Path(PathBuf),
}

/// What the application is opened for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// To see what it would do when run: each loader behaves as the real one does.
    #[default]
    Check,
    /// To judge each class by itself: every format check is made, as by a user's loader, and whatever depends on the
    /// order of loading (package sealing, jar signatures) is left out.
    Verify,
}

/// What to open. The fields mirror the options of `java`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The JDK's home; by default `JAVA_HOME`, else that of the `java` on `PATH`.
    pub jdk: Option<PathBuf>,
    /// The application's classes.
    pub inputs: Vec<Input>,
    /// The jars that a container gives its WARs. They serve look-ups, and are no part of the application.
    pub provided: Vec<Input>,
    /// Whether the JDK is all that is wanted, so that it is no error to name no class.
    pub jdk_alone: bool,
    /// More loaders, each after its parent.
    pub loaders: Vec<tenon_config::Loader>,
    /// The elements of `--module-path`: modules, and folders of modules.
    pub module_path: Vec<PathBuf>,
    /// `--module`, as `module` or `module/class`.
    pub main_module: Option<String>,
    /// The Java release to link for, if it is older than the JDK's.
    pub release: Option<u16>,
    /// `--add-reads`, each as `module=target,...`.
    pub add_reads: Vec<String>,
    /// `--add-modules`: module names, `ALL-DEFAULT`, `ALL-SYSTEM` or `ALL-MODULE-PATH`.
    pub add_modules: Vec<String>,
    /// `--add-exports` and `--add-opens`, each as `module/package=target,...`.
    pub add_exports: Vec<String>,
    /// `--enable-preview`.
    pub enable_preview: bool,
    /// The number of threads; by default one for each core. No result depends on it.
    pub threads: Option<NonZeroUsize>,
    /// What it is opened for.
    pub purpose: Purpose,
    /// Where to count the work done, for another thread to show.
    pub progress: Arc<Progress>,
}

impl Options {
    /// The options for these jars and folders, with defaults for the rest.
    pub fn paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { inputs: paths.into_iter().map(|path| Input::Path(path.into())).collect(), ..Self::default() }
    }
}

impl Input {
    /// The paths that it spells, in order.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::ClassPath(value) => std::env::split_paths(value).collect(),
            Self::Path(path) => vec![path.clone()],
        }
    }
}
