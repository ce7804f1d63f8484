//! What a failure says about the class path: jars that do not fit, another JDK, or a library that is not there.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_archive::Source;
use tenon_classfile::{FormatErrorKind, package_of};
use tenon_link::{Class, Fault};

use super::reliance::Reliance;
use super::{Grader, remoteness};
use crate::catalog::{library_of, outermost};
use crate::diagnosis::Referrer;
use crate::failure::Failure;
use crate::program::{Program, is_jdk};
use crate::reach::{NodeId, Reach};
use crate::stance::Stance;

/// Behind so many conditions in libraries, a missing library is more often left out on purpose than needed.
/// `tools/experiment.py` measures what this limit costs.
const REMOTE: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    /// Two jars that are both there do not fit.
    Conflict,
    /// Code was written for another JDK.
    Platform,
    /// A library is not there, and the jar that refers to it takes this stance.
    Absence(Stance),
    /// The same, where a library does not say, and hardly any of it refers to what is missing.
    Marginal,
}

/// The missing classes that reachable code, or a framework, looks for by name.
#[derive(Default)]
pub(super) struct Sought<'a> {
    packages: HashSet<&'a [u8]>,
    /// Each with the classes that have such a name as a string.
    libraries: HashMap<&'a [u8], Vec<&'a Arc<Class>>>,
}

impl<'a> Sought<'a> {
    pub(super) fn new(program: &'a Program<'a>, reach: &'a Reach, tested: &'a [Vec<u8>]) -> Self {
        let by_name = reach.failures.values().filter(|failure| matches!(failure, Failure::NotFoundByName(..)));
        let others = by_name.filter_map(Failure::missing_class).chain(tested.iter().map(Vec::as_slice));
        let strings = reach.evidence.sought.iter().map(|(missing, class)| (&missing[..], Some(program.class(*class))));
        let mut sought = Self::default();
        for (missing, seeker) in strings.chain(others.map(|missing| (missing, None))) {
            sought.packages.insert(package_of(missing));
            sought.libraries.entry(library_of(missing)).or_default().extend(seeker);
        }
        sought
    }

    fn seekers(&self, missing: &[u8]) -> impl Iterator<Item = &'a Arc<Class>> {
        self.libraries.get(library_of(missing)).into_iter().flatten().copied()
    }
}

impl Grader<'_> {
    pub(super) fn nature(&mut self, failure: &Failure, at_site: Option<Referrer<'_>>) -> Nature {
        if let Some(cause) = failure.of_nest_host() {
            return self.nature(&cause, at_site);
        }
        if let Some(class) = failure.missing_class() {
            return self.absence(class, Referrer::of(self.catalog, failure, at_site));
        }
        match failure.fault() {
            Some(
                Fault::NoSuchMethod { named: class, .. }
                | Fault::NoSuchField { named: class, .. }
                | Fault::ClassDenied { class, .. }
                | Fault::SupertypeDenied { parent: class, .. },
            ) if is_jdk(class) => Nature::Platform,
            _ if failure.is_format(FormatErrorKind::UnsupportedVersion) => Nature::Platform,
            _ => Nature::Conflict,
        }
    }

    fn absence(&mut self, class: &[u8], referrer: Option<Referrer<'_>>) -> Nature {
        let (catalog, application) = (self.catalog, self.catalog.application);
        if application.jdk_module_of(package_of(class)).is_some() {
            return Nature::Platform;
        }
        if !catalog.is_absent_library(class) {
            // A library that only another loader has is absent for this one.
            let user = referrer.filter(|_| catalog.copies(class).next().is_some());
            let is_optional =
                user.is_some_and(|it| self.declarations.stance(catalog, it.source, class).0 == Stance::Optional);
            return if is_optional { Nature::Absence(Stance::Optional) } else { Nature::Conflict };
        }
        let Some(user) = referrer else { return Nature::Absence(Stance::Required) };
        let (reliance, is_own) = (self.reliances.of(user.source, class), self.is_own(user));
        let is_sought_by = |jar: &Arc<Source>| {
            self.sought.seekers(class).filter_map(|it| application.source_of(it)).any(|it| Arc::ptr_eq(it, jar))
        };
        Nature::Absence(match self.declarations.stance_in(catalog, user.source, user.class, class) {
            Stance::Silent if reliance == Reliance::InUse => Stance::Required,
            Stance::Silent if reliance == Reliance::Central => Stance::Silent,
            Stance::Silent if !is_own && self.sought.libraries.contains_key(library_of(class)) => Stance::Optional,
            Stance::Silent if !is_own && reliance == Reliance::Marginal => return Nature::Marginal,
            // Import-Package is generated, and often says too much.
            Stance::Imported if self.sought.packages.contains(package_of(class)) || is_sought_by(user.source) => {
                Stance::Optional
            }
            stance => stance,
        })
    }

    fn is_own(&self, user: Referrer<'_>) -> bool {
        self.program.is_own_code(user.source, user.class.unwrap_or_default())
    }

    /// Whether a library's class at a site, or one nested with it, looks for what is missing by name.
    pub(super) fn is_aware(&self, failure: &Failure, at_site: Option<Referrer<'_>>) -> bool {
        let user = at_site.filter(|&it| !self.is_own(it)).and_then(|it| it.class);
        let Some((missing, user)) = failure.missing_class().zip(user) else { return false };
        self.sought.seekers(missing).any(|it| outermost(it.name()) == outermost(user))
    }

    /// Whether a jar fails on its own classes. Compilers and shrinkers leave such code where it cannot run.
    pub(super) fn is_within_one_jar(&self, failure: &Failure, at_site: Option<Referrer<'_>>) -> bool {
        let provider = match failure.missing_class() {
            Some(class) => self.catalog.owner(package_of(class)),
            None => failure.culprit().and_then(|class| self.program.application.source_of(class)),
        };
        let referrer = Referrer::of(self.catalog, failure, at_site);
        // The application's own jar may have been merged from many, whose members disagree. It is often minimized too.
        let is_merged = |source| {
            self.program.is_own(source)
                && failure.culprit().is_some()
                && !matches!(failure.fault(), Some(Fault::AbstractCall { .. }))
        };
        provider
            .zip(referrer)
            .is_some_and(|(provider, referrer)| Arc::ptr_eq(provider, referrer.source) && !is_merged(provider))
    }

    /// Whether a failure lies in a feature of a library that so many conditions hide that it is most likely not used.
    pub(super) fn is_remote(
        &self,
        failure: &Failure,
        at_site: Option<Referrer<'_>>,
        nature: Nature,
        node: NodeId,
    ) -> bool {
        let is_needed = |user: Referrer<'_>| {
            self.is_own(user)
                || failure.missing_class().is_some_and(|it| self.reliances.of(user.source, it) >= Reliance::Central)
        };
        if Referrer::of(self.catalog, failure, at_site).is_some_and(is_needed) {
            return false;
        }
        // Jars that do not fit each other or the JDK's format are a fault wherever they meet.
        let may_be_unused = match nature {
            Nature::Conflict => self.is_within_one_jar(failure, at_site),
            Nature::Platform => !failure.is_format(FormatErrorKind::UnsupportedVersion),
            _ => !failure.missing_class().is_some_and(|class| self.catalog.may_have_moved(class)),
        };
        let conditions = || self.remoteness.get_or_init(|| remoteness::measure(self.program, self.reach))[node.index()];
        may_be_unused && (REMOTE..u32::MAX).contains(&conditions())
    }
}
