//! Decides how much a failure matters, from how it is reached and what is missing.

mod nature;
mod reliance;
mod remoteness;
mod survival;
mod unset;
mod way;

use std::cell::OnceCell;
use std::sync::Arc;

use nature::{Nature, Sought};
use reliance::Reliances;
pub(crate) use survival::Survivals;
use tenon_classfile::FormatErrorKind;
use tenon_link::{Fault, Selection};
pub(crate) use unset::Dormancy;
pub(crate) use way::Way;

use crate::catalog::Catalog;
use crate::diagnosis::Referrer;
use crate::eval::{Level, Manner};
use crate::exposure::{Shield, Step};
use crate::failure::Failure;
use crate::program::{Program, is_jdk};
use crate::reach::Reach;
use crate::stance::{Declarations, Stance};
use crate::sweep::Flaws;
use crate::{Reason, Severity};

pub(crate) type Grade = (Severity, Reason);

pub(crate) const GUARDED: Grade = (Severity::Note, Reason::Guarded);
const REACHABLE: Grade = (Severity::Error, Reason::Reachable);

pub(crate) struct Grader<'a> {
    program: &'a Program<'a>,
    pub(crate) catalog: &'a Catalog<'a>,
    pub(crate) declarations: Declarations,
    sought: Sought<'a>,
    reliances: Reliances,
    remoteness: OnceCell<Vec<u32>>,
    reach: &'a Reach,
    survivals: Survivals,
}

impl<'a> Grader<'a> {
    pub(crate) fn new(
        program: &'a Program<'a>,
        catalog: &'a Catalog<'a>,
        reach: &'a Reach,
        survivals: Survivals,
        tested: &'a [Vec<u8>],
        flaws: &[Flaws],
    ) -> Self {
        let (sought, reliances) =
            (Sought::new(program, reach, tested), Reliances::measure(program, catalog, reach, flaws));
        Self {
            program,
            catalog,
            declarations: Declarations::default(),
            sought,
            reliances,
            remoteness: OnceCell::new(),
            reach,
            survivals,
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
        if matches!(failure, Failure::NotFoundByName(..)) || way.is_survived && !way.is_asked_for {
            return GUARDED;
        }
        let is_inspected = || failure.culprit().is_some_and(|it| self.reach.evidence.inspected.contains(&it.id()));
        let is_remote = || self.is_remote(failure, at_site, nature, hit.node);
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
                if !is_remote() =>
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
        let is_misplaced = failure.is_format(FormatErrorKind::WrongName);
        if is_elsewhere || is_misplaced || is_partial_on_purpose(self.program, failure) {
            return (Severity::Note, Reason::Unreachable);
        }
        match !self.reach.unfollowed.is_empty()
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
