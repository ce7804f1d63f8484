//! Finds the linkage errors that an application can hit, and tells them from optional dependencies.
//!
//! [`check`] does two things at once. The *sweep* links every class and resolves every reference. The *search* starts at
//! the entry points and evaluates methods on constants, to find what can run and what guards it. Each failure is then
//! graded by how it is reached, and explained by what is on the class path.
#![forbid(unsafe_code)]

mod catalog;
mod collect;
mod dependency;
mod diagnosis;
mod entry;
mod eval;
mod exposure;
mod failure;
mod finding;
mod handler;
mod program;
mod reach;
mod references;
mod severity;
mod site;
mod sweep;

pub use diagnosis::diagnose;
pub use finding::{Diagnosis, Finding, Reason, Report, Severity, Site};
use tenon_application::Application;

use crate::entry::Entries;
use crate::eval::Level;
use crate::program::Program;
use crate::reach::Subject;

/// What to check, beyond the application itself.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The binary names of the main classes. With none, the deployment's own entry points are used, else all the code
    /// of the first path entry.
    pub main_classes: Vec<String>,
}

/// Why a check could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The application could not be read.
    #[error(transparent)]
    Application(#[from] tenon_application::Error),
    /// No input has this main class.
    #[error("cannot find the main class {0}")]
    MainNotFound(String),
    /// The launcher would not start this class.
    #[error("the class {0} has no main method that java would start")]
    NoMainMethod(String),
}

/// Checks an application.
pub fn check(application: &Application, options: &Options) -> Result<Report, Error> {
    application.run(|| {
        let program = Program::new(application);
        let Entries { actions, descriptions, .. } = Entries::find(&program, options)?;
        let mut flaws = Vec::new();
        let reach = rayon::in_place_scope(|scope| {
            scope.spawn(|_| flaws = sweep::sweep(application));
            reach::search(&program, actions)
        });
        let mut findings = collect::findings(&program, &reach, flaws);
        findings.sort_by(|a, b| {
            (a.severity, a.reason, a.error, &a.message).cmp(&(b.severity, b.reason, b.error, &b.message))
        });
        let is_reached = |node: &&reach::Node| matches!(node.subject, Subject::Method(_)) && node.level < Level::Guess;
        Ok(Report {
            jdk: application.jdk().version().into(),
            release: application.release(),
            classes: application.realms().iter().map(|realm| realm.class_path.class_count()).sum(),
            sources: application.sources().map(|source| source.label().to_owned()).collect(),
            entry_points: descriptions,
            methods_reached: reach.nodes.iter().filter(is_reached).count(),
            unfollowed_reflection: reach.unfollowed.len(),
            findings,
        })
    })?
}
