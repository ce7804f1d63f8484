//! Finds the linkage errors that an application can hit, and tells them from optional dependencies.
//!
//! [`check`] does two things at once. The *sweep* links every class and resolves every reference. The *search* starts at
//! the entry points and evaluates methods on constants, to find what can run and what guards it. Each failure is then
//! graded by how it is reached, and explained by what is on the class path.
#![forbid(unsafe_code)]

mod acceptance;
mod body;
mod catalog;
mod cause;
mod clash;
mod collect;
mod diagnosis;
mod duplicate;
mod entry;
mod eval;
mod exposure;
mod failure;
mod finding;
mod grade;
mod handler;
mod initialization;
mod metadata;
mod origin;
mod packaging;
mod path;
mod program;
mod reach;
mod references;
mod site;
mod stance;
mod sweep;
mod table;
mod usage;

use std::sync::atomic::{AtomicBool, Ordering};

pub use diagnosis::diagnose;
pub use finding::{Diagnosis, Finding, Reason, Report, Severity, Site};
pub use references::{References, Target};
use tenon_application::Application;
pub use tenon_config::EntryPoint;
pub use usage::{Usage, reachability};

use crate::catalog::Catalog;
use crate::entry::Entries;
use crate::eval::Level;
use crate::exposure::Exposure;
use crate::grade::{Grader, Survivals};
use crate::program::Program;
use crate::reach::{Reach, Subject};

/// What to check, beyond the application itself.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The binary names of the main classes. With none, the deployment's own entry points are used, else all the code
    /// of the first path entry.
    pub main_classes: Vec<String>,
    /// Rules that name more entry points, beside those for well-known frameworks.
    pub entry_points: Vec<EntryPoint>,
    /// The binary names of classes that a real run has loaded.
    pub loaded_classes: Vec<String>,
}

/// Why a check could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The application could not be read.
    #[error(transparent)]
    Application(#[from] tenon_application::Error),
    /// No input has this main class.
    #[error("cannot find the main class {name}{}", similar.as_ref().map(|it| format!("; did you mean {it}?")).unwrap_or_default())]
    MainNotFound {
        /// The name that was given.
        name: String,
        /// A class of that simple name in another package.
        similar: Option<String>,
    },
    /// The application has no code of its own, and nothing names any that a library has.
    #[error("found no entry point: name a main class with --main, or a WAR's container with --provided")]
    NoEntryPoint,
    /// The launcher would not start this class.
    #[error("the class {0} has no main method that java would start")]
    NoMainMethod(String),
}

/// Checks an application.
pub fn check(application: &Application, options: &Options) -> Result<Report, Error> {
    let mut report = Report {
        jdk: application.jdk().version().into(),
        release: application.release(),
        classes: application.class_count(),
        sources: application.sources().map(|source| source.label().to_owned()).collect(),
        entry_points: Vec::new(),
        methods_reached: 0,
        unfollowed_reflection: 0,
        findings: application.launch_failures().iter().map(Finding::at_launch).collect(),
        stale: Vec::new(),
    };
    if report.findings.is_empty() {
        application.run(|| analyze(application, options, &mut report))??;
    }
    report.sort();
    Ok(report)
}

/// What the search finds, and what follows from that without the sweep.
struct Searched {
    reach: Reach,
    exposures: Vec<(&'static str, Exposure)>,
    survivals: Survivals,
    hazards: Vec<Finding>,
}

impl Searched {
    fn of(program: &Program<'_>, reach: Reach) -> Self {
        let hazards =
            || initialization::findings(program, &reach).into_iter().chain(duplicate::findings(program, &reach));
        let (exposures, (survivals, hazards)) = rayon::join(
            || exposure::expose_all(program, &reach),
            || (Survivals::find(program, &reach), hazards().collect()),
        );
        Self { reach, exposures, survivals, hazards }
    }
}

fn analyze(application: &Application, options: &Options, report: &mut Report) -> Result<(), Error> {
    let (program, catalog) = (Program::new(application, &options.main_classes), Catalog::new(application));
    let (mut flaws, mut clashes, is_searching) = (Vec::new(), Vec::new(), AtomicBool::new(true));
    let (searched, sought) = rayon::in_place_scope(|scope| {
        scope.spawn(|_| (flaws, clashes) = (sweep::sweep(&program, &is_searching), application.package_clashes()));
        let Entries { actions, descriptions, sought, .. } = Entries::find(&program, &catalog, options)?;
        if descriptions.is_empty() {
            return Err(Error::NoEntryPoint);
        }
        report.entry_points = descriptions;
        let reach = reach::search(&program, actions);
        is_searching.store(false, Ordering::Relaxed);
        Ok::<_, Error>((Searched::of(&program, reach), sought))
    })?;
    let Searched { reach, exposures, survivals, hazards } = searched;
    let grader = Grader::new(&program, &catalog, &reach, survivals, &sought, &flaws);
    report.findings = collect::findings(&program, &reach, grader, &exposures, flaws);
    report.findings.extend(clash::findings(&program, &reach, &clashes).into_iter().chain(hazards));
    report.findings.extend(packaging::findings(application, &report.findings));
    let is_reached = |node: &&reach::Node| matches!(node.subject, Subject::Method(_)) && node.level < Level::Guess;
    report.methods_reached = reach.nodes.iter().filter(is_reached).count();
    report.unfollowed_reflection = reach.unfollowed.len();
    // The report need not wait for the graph to be freed.
    rayon::spawn(move || drop(reach));
    Ok(())
}
