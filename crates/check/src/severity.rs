//! Decides how much a failure matters, from how it is reached and what is missing.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_classfile::package_of;
use tenon_link::{Class, Fault, Selection};

use crate::catalog::{Catalog, library_of};
use crate::dependency::{Declarations, Stance};
use crate::diagnosis::Referrer;
use crate::eval::{Level, Manner};
use crate::exposure::{Shield, Step};
use crate::failure::Failure;
use crate::program::{Program, is_jdk};
use crate::reach::Reach;
use crate::reliance::{Reliance, Reliances};
use crate::survival::Survivals;
use crate::sweep::Flaws;
use crate::{Reason, Severity};

pub(crate) type Grade = (Severity, Reason);

pub(crate) const GUARDED: Grade = (Severity::Note, Reason::Guarded);
const REACHABLE: Grade = (Severity::Error, Reason::Reachable);

/// Behind so many conditions in libraries, a missing library is more often left out on purpose than needed: if its user
/// does not declare it, and if it does. `tools/experiment.py` measures what these limits cost.
const REMOTE_UNDECLARED: usize = 5;
const REMOTE_DECLARED: usize = 6;

/// What a failure says about the class path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Nature {
    /// Two jars that are both there do not fit.
    Conflict,
    /// Code was written for another JDK.
    Platform,
    /// A library is not there, and the jar that refers to it takes this stance.
    Absence(Stance),
    /// The same, where a library does not say, and hardly any of it refers to what is missing.
    Marginal,
}

/// What the way to a failure tells of it.
#[derive(Clone, Copy)]
pub(crate) struct Way {
    /// That of its last step.
    pub(crate) manner: Manner,
    /// The library has tried what fails, and so will not come this way.
    pub(crate) is_survived: bool,
    /// It leads through an object that says of itself that it cannot be used.
    pub(crate) is_unavailable: bool,
    /// The application's own code makes a call that fails every time, or a subclass overrules the probe that guards it.
    pub(crate) is_asked_for: bool,
    /// How many conditions in libraries lie on it.
    pub(crate) remoteness: usize,
}

pub(crate) struct Grader<'a> {
    program: &'a Program<'a>,
    pub(crate) catalog: &'a Catalog<'a>,
    pub(crate) declarations: Declarations,
    /// The libraries that some reachable code looks for by name.
    probed: HashSet<Vec<u8>>,
    /// For each library, the classes that look for it by name.
    seekers: HashMap<&'a [u8], Vec<&'a Arc<Class>>>,
    reliances: Reliances,
    reach: &'a Reach,
    pub(crate) survivals: Survivals,
    /// The missing classes' packages that reachable code has strings for.
    sought_packages: HashSet<Vec<u8>>,
    has_unfollowed_reflection: bool,
}

impl<'a> Grader<'a> {
    pub(crate) fn new(
        program: &'a Program<'a>,
        catalog: &'a Catalog<'a>,
        reach: &'a Reach,
        survivals: Survivals,
        tested: &[Vec<u8>],
        flaws: &[Flaws],
    ) -> Self {
        let by_name = reach.failures.values().filter(|failure| matches!(failure, Failure::NotFoundByName(..)));
        let sought = by_name
            .filter_map(Failure::missing_class)
            .chain(reach.evidence.sought.iter().map(|it| &it.0).chain(tested).map(Vec::as_slice));

        let mut seekers = HashMap::<_, Vec<_>>::new();
        for (missing, class) in &reach.evidence.sought {
            seekers.entry(library_of(missing)).or_default().push(program.class(*class));
        }
        Self {
            program,
            catalog,
            seekers,
            declarations: Declarations::default(),
            survivals,
            reliances: Reliances::measure(program, catalog, reach, flaws),
            reach,
            sought_packages: sought.clone().map(|class| package_of(class).to_vec()).collect(),
            probed: sought.map(|class| library_of(class).to_vec()).collect(),
            has_unfollowed_reflection: !reach.unfollowed.is_empty(),
        }
    }

    fn seekers(&self, missing: &[u8]) -> impl Iterator<Item = &'a Arc<Class>> {
        self.seekers.get(library_of(missing)).into_iter().flatten().copied()
    }

    /// Whether a library's class at a site, or one nested with it, looks for what is missing by name.
    fn is_aware(&self, failure: &Failure, at_site: Option<Referrer<'_>>) -> bool {
        let outermost = |name: &'_ [u8]| name.split(|&it| it == b'$').next().map(<[u8]>::to_vec);
        let Some((missing, Referrer { source, class: Some(user) })) = failure.missing_class().zip(at_site) else {
            return false;
        };
        !self.program.is_own_code(source, user)
            && self.seekers(missing).any(|it| outermost(it.name()) == outermost(user))
    }

    fn nature(&mut self, failure: &Failure, at_site: Option<Referrer<'_>>) -> Nature {
        let application = self.catalog.application;
        if let Some(cause) = failure.of_nest_host() {
            return self.nature(&cause, at_site);
        }
        if let Some(class) = failure.missing_class() {
            if application.jdk_module_of(package_of(class)).is_some() {
                return Nature::Platform;
            }
            let referrer = Referrer::of(self.catalog, failure, at_site);
            if !self.catalog.is_absent_library(class) {
                // A library that only another loader has is absent for this one.
                let is_elsewhere = self.catalog.copies(class).next().is_some();
                let stance = referrer
                    .filter(|_| is_elsewhere)
                    .map(|it| self.declarations.stance(self.catalog, it.source, class).0);
                return if stance == Some(Stance::Optional) {
                    Nature::Absence(Stance::Optional)
                } else {
                    Nature::Conflict
                };
            }
            let Some(Referrer { source, class: user }) = referrer else {
                return Nature::Absence(Stance::Required);
            };
            let stance = self.declarations.stance_in(self.catalog, source, user, class);
            let (reliance, is_own) =
                (self.reliances.of(source, class), self.program.is_own_code(source, user.unwrap_or_default()));
            return Nature::Absence(match stance {
                Stance::Silent if reliance == Reliance::InUse => Stance::Required,
                Stance::Silent if reliance == Reliance::Central => Stance::Silent,
                Stance::Silent if !is_own && self.probed.contains(library_of(class)) => Stance::Optional,
                Stance::Silent if !is_own && reliance == Reliance::Marginal => return Nature::Marginal,
                // Import-Package is generated, and often says too much.
                Stance::Imported
                    if self.sought_packages.contains(package_of(class))
                        || self
                            .seekers(class)
                            .any(|it| application.source_of(it).is_some_and(|it| Arc::ptr_eq(it, source))) =>
                {
                    Stance::Optional
                }
                stance => stance,
            });
        }
        match failure.fault() {
            Some(Fault::NoSuchMethod { named: class, .. } | Fault::NoSuchField { named: class, .. })
                if is_jdk(class) =>
            {
                Nature::Platform
            }
            Some(Fault::ClassDenied { class, .. } | Fault::SupertypeDenied { parent: class, .. }) if is_jdk(class) => {
                Nature::Platform
            }
            Some(Fault::Format { error, .. })
                if error.kind() == tenon_classfile::FormatErrorKind::UnsupportedVersion =>
            {
                Nature::Platform
            }
            _ => Nature::Conflict,
        }
    }

    /// Whether a jar fails on its own classes. Compilers and shrinkers leave such code where it cannot run.
    fn is_within_one_jar(&self, failure: &Failure, at_site: Option<Referrer<'_>>) -> bool {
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
    fn is_remote(&self, failure: &Failure, at_site: Option<Referrer<'_>>, nature: Nature, conditions: usize) -> bool {
        let is_own = |it: Referrer<'_>| self.program.is_own_code(it.source, it.class.unwrap_or_default());
        let limit = if nature == Nature::Absence(Stance::Required) { REMOTE_DECLARED } else { REMOTE_UNDECLARED };
        let is_central = |it: Referrer<'_>| {
            failure
                .missing_class()
                .is_some_and(|class| matches!(self.reliances.of(it.source, class), Reliance::Central | Reliance::InUse))
        };
        if conditions < limit
            || Referrer::of(self.catalog, failure, at_site).is_some_and(|it| is_own(it) || is_central(it))
        {
            return false;
        }
        // Jars that do not fit each other or the JDK's format are a fault wherever they meet.
        match (nature, failure.missing_class()) {
            (Nature::Conflict, _) => self.is_within_one_jar(failure, at_site),
            (Nature::Platform, _) => !matches!(failure.fault(), Some(Fault::Format { .. })),
            (_, missing) => !missing.is_some_and(|class| self.catalog.may_have_moved(class)),
        }
    }

    /// The grade of a failure at the end of a way from an entry point.
    pub(crate) fn reached(&mut self, failure: &Failure, at_site: Option<Referrer<'_>>, hit: &Step, way: Way) -> Grade {
        use Severity::*;
        let manner = way.manner;
        if matches!(hit.shield, Shield::Handler | Shield::Narrow | Shield::CatchAll(_)) {
            return GUARDED;
        }
        if matches!(failure, Failure::Link(error) if self.program.application.is_unknowable(error)) {
            return (Note, Reason::Conditional);
        }
        if hit.is_certain && !manner.contains(Manner::INDIRECT) {
            return REACHABLE;
        }
        if manner.contains(Manner::INDIRECT) && is_partial_on_purpose(self.program, failure) {
            return (Note, Reason::Conditional);
        }
        let nature = self.nature(failure, at_site);
        // Code that looks a class up by name is prepared not to find it.
        if matches!(failure, Failure::NotFoundByName(..)) || way.is_survived {
            return GUARDED;
        }
        let is_inspected = || failure.culprit().is_some_and(|it| self.reach.evidence.inspected.contains(&it.id()));
        let is_remote = self.is_remote(failure, at_site, nature, way.remoteness);
        match (nature, hit.shield, hit.level) {
            (Nature::Conflict, Shield::Probe(_), _) if !is_inspected() => (Warning, Reason::Conditional),
            (_, Shield::Probe(_), _) => GUARDED,
            (Nature::Absence(_) | Nature::Marginal | Nature::Platform, ..) if manner.contains(Manner::SECONDARY) => {
                (Note, Reason::Unreachable)
            }
            (Nature::Absence(Stance::Optional), ..)
                if way.is_unavailable || !way.is_asked_for && self.is_aware(failure, at_site) =>
            {
                GUARDED
            }
            (Nature::Absence(Stance::Optional), _, Level::Firm) if !way.is_asked_for => {
                (Warning, Reason::OptionalDependency)
            }
            (Nature::Absence(Stance::Optional), _, Level::Optional | Level::Guess) => {
                (Note, Reason::OptionalDependency)
            }
            (Nature::Marginal, _, Level::Firm) if !way.is_asked_for => (Warning, Reason::Conditional),
            (.., Level::Firm)
            | (Nature::Conflict | Nature::Absence(Stance::Required | Stance::Imported), _, Level::Optional)
                if !is_remote =>
            {
                REACHABLE
            }
            (.., Level::Firm | Level::Optional) => (Warning, Reason::Conditional),
            (Nature::Absence(Stance::Silent) | Nature::Marginal | Nature::Platform, _, Level::Guess) => {
                (Note, Reason::Reflection)
            }
            (.., Level::Guess) => (Warning, Reason::Reflection),
        }
    }

    /// The grade of a failure that no way leads to. `is_guarded` says that a probe keeps its code from running.
    pub(crate) fn unreached(&mut self, failure: &Failure, at_site: Option<Referrer<'_>>, is_guarded: bool) -> Grade {
        if is_guarded || failure.missing_class().is_some_and(|class| self.survivals.is_survived(class)) {
            return GUARDED;
        }
        // A launcher's own classes are not meant to see the application's.
        let is_elsewhere = failure.missing_class().is_some_and(|class| self.catalog.copies(class).next().is_some());
        // A class file that lies under another name is data, for some other loader.
        let is_misplaced = matches!(failure.fault(), Some(Fault::Format { error, .. }) if error.kind() == tenon_classfile::FormatErrorKind::WrongName);
        if is_elsewhere || is_misplaced || is_partial_on_purpose(self.program, failure) {
            return (Severity::Note, Reason::Unreachable);
        }
        match self.has_unfollowed_reflection
            && !self.is_within_one_jar(failure, at_site)
            && matches!(self.nature(failure, at_site), Nature::Conflict | Nature::Absence(Stance::Required))
        {
            true => (Severity::Warning, Reason::Reflection),
            false => (Severity::Note, Reason::Unreachable),
        }
    }
}

/// Whether a class lacks an interface's method by design, as Clojure's `reify` allows: only a call that is known to go
/// to such an object is a fault.
fn is_partial_on_purpose(program: &Program<'_>, failure: &Failure) -> bool {
    let Some(Fault::Unselectable { receiver, resolved, selection }) = failure.fault() else { return false };
    let is_clojure =
        receiver.interfaces().iter().any(|it| matches!(it.name(), b"clojure/lang/IObj" | b"clojure/lang/IType"));
    let [mine, theirs] = [receiver, &resolved.class].map(|class| program.application.source_of(class));
    let is_one_library =
        mine.zip(theirs).is_some_and(|(mine, theirs)| Arc::ptr_eq(mine, theirs) && !program.is_own(mine));
    // A package-private method of a JDK superclass can hide an interface's default, as `ReferenceQueue.forEach` does.
    let is_hidden = matches!(selection, Selection::NotPublic(method) if is_jdk(&method.class));
    is_clojure || is_hidden || is_one_library && !receiver.is_interface()
}
