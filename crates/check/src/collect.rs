//! Gathers what the search and the sweep found into one finding for each root cause.

use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;

use tenon_application::ClassEntry;
use tenon_link::{Class, ClassId, Fault, Method, Need};

use crate::catalog::library_of;
use crate::cause::{CauseId, Causes};
use crate::diagnosis::{Referrer, explain};
use crate::exposure::{Exposure, NEAR, Step, expose};
use crate::failure::Failure;
use crate::grade::{Dormancy, GUARDED, Grade, Grader};
use crate::handler::Catch;
use crate::path::chain;
use crate::program::{MethodId, Place, Program};
use crate::reach::{Node, Reach, Subject};
use crate::site::{self, Sites};
use crate::sweep::Flaws;
use crate::{Finding, Reason, Severity, Site};

/// A root cause, as its gravest site shows it.
struct Cause {
    grade: Grade,
    failure: Failure,
    /// The class at the gravest site.
    user: Option<ClassEntry>,
    path: Vec<Site>,
    sites: Vec<(Grade, Site)>,
}

struct Collector<'a> {
    program: &'a Program<'a>,
    reach: &'a Reach,
    grader: Grader<'a>,
    sites: Sites<'a>,
    dormancy: Dormancy,
    names: Causes,
    causes: IndexMap<CauseId, Cause, RandomState>,
    /// The reached classes that fail to verify for want of a library.
    unlinkable: HashMap<(ClassId, Vec<u8>), Grade>,
    /// The ways to everything, for each exception that a handler turns a failure into.
    wrapped: HashMap<ClassId, Exposure>,
}

pub(crate) fn findings<'a>(
    program: &'a Program<'a>,
    reach: &'a Reach,
    grader: Grader<'a>,
    exposures: &[(&str, Exposure)],
    flaws: Vec<Flaws>,
) -> Vec<Finding> {
    let (sites, causes) = (Sites::new(program.application), IndexMap::default());
    let mut collector = Collector {
        program,
        reach,
        grader,
        sites,
        dormancy: Dormancy::default(),
        names: Causes::default(),
        causes,
        unlinkable: HashMap::new(),
        wrapped: HashMap::new(),
    };
    exposures.iter().for_each(|(name, exposure)| collector.add_reached(name, exposure));
    collector.level_libraries();
    let dispatched = |node: &Node| if let Subject::Dispatch(_, method) = node.subject { Some(method) } else { None };
    let called: HashSet<MethodId> = reach.nodes.iter().filter_map(dispatched).collect();
    flaws.into_iter().for_each(|flaws| collector.add_unreached(flaws, &called));
    collector.finish()
}

impl<'a> Collector<'a> {
    fn referrer(&self, entry: Option<ClassEntry>) -> Option<Referrer<'a>> {
        entry.map(|entry| Referrer::at(self.program.application, entry))
    }

    fn site(&mut self, place: Place) -> Site {
        self.sites.at(self.program.class(place.method.class), place.method.index, place.pc)
    }

    /// Adds a site to its root cause, and gives that if the site is the first of its gravity.
    fn add(
        &mut self,
        failure: &Failure,
        user: Option<ClassEntry>,
        grade: Grade,
        site: Option<Site>,
    ) -> Option<&mut Cause> {
        let fresh = || Cause { grade, failure: failure.clone(), user, path: Vec::new(), sites: Vec::new() };
        let cause = self.causes.entry(self.names.id(failure)).or_insert_with(fresh);
        let is_gravest = grade < cause.grade || cause.sites.is_empty() && grade == cause.grade;
        if is_gravest {
            (cause.grade, cause.failure, cause.user) = (grade, failure.clone(), user);
        }
        cause.sites.extend(site.map(|site| (grade, site)));
        is_gravest.then_some(cause)
    }

    fn add_reached(&mut self, error: &str, exposure: &Exposure) {
        let reach = self.reach;
        let mut shortest: IndexMap<CauseId, (Grade, usize, Step), RandomState> = IndexMap::default();
        for hit in exposure.hits.iter().map(|&number| &exposure.steps[number as usize]) {
            let Subject::Failure(number) = reach.nodes[hit.node.index()].subject else { continue };
            let Some((_, edge)) = exposure.edge(reach, hit) else { continue };
            let failure = &reach.failures[number as usize];
            if failure.java_class() != error {
                continue;
            }
            // Reflection fails on behalf of the code that passed it the name.
            let places: Vec<_> =
                exposure.places_back(reach, hit).skip(edge.through.as_ref().map_or(0, |it| it.len())).collect();
            let user = places.first().and_then(|place| ClassEntry::of(self.program.class(place.method.class)));
            let referrer = self.referrer(user);
            let way = self.grader.way(exposure, hit, failure, edge.manner, &places);
            let mut grade = self.grader.reached(failure, referrer, hit, way);
            if grade.0 != Severity::Note && self.is_translated(failure, &places) {
                grade = GUARDED;
            }
            let mut is_dormant = |&place: &Place| self.dormancy.is_dormant(self.program, reach, place);
            grade = match grade {
                (Severity::Error, _) if places.first().is_some_and(&mut is_dormant) => {
                    (Severity::Warning, Reason::Conditional)
                }
                (Severity::Warning, reason @ Reason::OptionalDependency) if places.iter().any(is_dormant) => {
                    (Severity::Note, reason)
                }
                _ => grade,
            };
            if let Some((class, library)) = unlinkable(failure).filter(|_| grade.0 == Severity::Error) {
                self.unlinkable.insert((class, library.to_vec()), grade);
            }
            let site = places
                .first()
                .map(|&place| self.site(place))
                .or_else(|| Some(site::whole(self.program.application, listed(failure)?)));
            self.add(failure, user, grade, site);
            let best = shortest.entry(self.names.id(failure)).or_insert((grade, usize::MAX, *hit));
            if (grade, places.len()) < (best.0, best.1) {
                *best = (grade, places.len(), *hit);
            }
        }
        for (cause, (_, _, hit)) in shortest {
            let inner = exposure.edge(reach, &hit).and_then(|(_, edge)| edge.through.as_ref()).map_or(0, |it| it.len());
            let places = chain(reach, exposure, &hit);
            self.causes[&cause].path = places[..places.len() - inner].iter().map(|&place| self.site(place)).collect();
        }
    }

    /// The classes of one missing jar have one remedy, and a run meets whichever comes first. So all that are reached
    /// without a guard are as grave as the gravest.
    fn level_libraries(&mut self) {
        let catalog = self.grader.catalog;
        let root = |cause: &Cause| {
            let missing = cause
                .failure
                .missing_class()
                .filter(|_| !matches!(cause.grade.1, Reason::Guarded | Reason::Unreachable))?;
            catalog.absent_root(missing).map(<[u8]>::to_vec)
        };
        let mut libraries = HashMap::<_, Vec<&mut Cause>>::new();
        for cause in self.causes.values_mut() {
            if let Some(root) = root(cause) {
                libraries.entry(root).or_default().push(cause);
            }
        }
        for causes in libraries.into_values() {
            let Some(gravest) = causes.iter().map(|cause| cause.grade).min() else { continue };
            causes.into_iter().filter(|cause| cause.grade.0 != gravest.0).for_each(|cause| cause.grade = gravest);
        }
    }

    /// Whether a handler near a failure turns it into a checked exception of its library, from which every caller recovers.
    fn is_translated(&mut self, failure: &Failure, places: &[Place]) -> bool {
        let (program, reach) = (self.program, self.reach);
        let Some(error) = program.jdk_class(failure.java_class()) else { return false };
        let wrapping = places
            .iter()
            .take(usize::from(NEAR) + 1)
            .find_map(|&it| Some((it.method, program.wrapper_at(it, &error)?)));
        let is_checked = |class| !program.class(class).lineage().any(|it| it.name() == b"java/lang/RuntimeException");
        let Some((method, wrapper)) = wrapping.filter(|it| !program.known(it.1).is_jdk && is_checked(it.1)) else {
            return false;
        };
        let ways = self.wrapped.entry(wrapper).or_insert_with(|| expose(program, reach, Some(program.class(wrapper))));
        reach.id(Subject::Method(method)).is_some_and(|node| ways.is_always_caught(node))
    }

    fn add_unreached(&mut self, flaws: Flaws, called: &HashSet<MethodId>) {
        let (entry, referrer) = (Some(flaws.entry), self.referrer(Some(flaws.entry)));
        for flaw in flaws.failures {
            let method =
                flaws.class.as_ref().zip(flaw.method).map(|(class, index)| MethodId { class: class.id(), index });
            // In a method that runs, a failure that was not met is in code that cannot run.
            let node = method.and_then(|method| self.reach.node(Subject::Method(method)));
            let failure = Failure::Link(flaw.error);
            // HotSpot verifies methods in no fixed order, so it may name any of that library's classes.
            let fellow = flaws
                .class
                .as_ref()
                .zip(failure.missing_class())
                .and_then(|(class, missing)| self.unlinkable.get(&(class.id(), library_of(missing).to_vec())));
            let grade = fellow
                .copied()
                .unwrap_or_else(|| self.grader.unreached(&failure, referrer, node.is_some_and(|node| node.has_guard)));
            let place = method.zip(flaw.site.pc).map(|(method, pc)| Place { method, pc });
            let is_caught = grade.0 == Severity::Warning
                && place.zip(flaws.class.as_ref()).is_some_and(|(place, class)| self.is_caught(class, place, &failure));
            self.add(&failure, entry, if is_caught { GUARDED } else { grade }, Some(flaw.site));
        }
        let Some(class) = &flaws.class else { return };
        for method in
            flaws.unimplemented.iter().filter(|it| called.contains(&MethodId { class: it.class.id(), index: it.index }))
        {
            if let Some(failure) = unimplemented(class, method) {
                let grade = self.grader.unreached(&failure, referrer, false);
                self.add(&failure, entry, grade, Some(site::whole(self.program.application, flaws.entry)));
            }
        }
    }

    /// Whether a handler right at a site recovers from its failure.
    fn is_caught(&self, class: &Arc<Class>, place: Place, failure: &Failure) -> bool {
        let place = Place { method: MethodId { class: self.program.id(class), ..place.method }, ..place };
        self.program
            .jdk_class(failure.java_class())
            .is_some_and(|error| self.program.catch_at(place, &error) != Catch::None)
    }

    fn finish(mut self) -> Vec<Finding> {
        let release = self.program.application.release();
        let mut findings = Vec::new();
        for (id, Cause { grade, failure, user, path, mut sites }) in std::mem::take(&mut self.causes) {
            let mut finding = Finding::new(
                self.names.name(id),
                grade,
                failure.java_class(),
                failure.message(release),
                failure.phase(),
            );
            sites.sort_by(|a, b| (Some(&a.1) != path.last(), a.0, &a.1).cmp(&(Some(&b.1) != path.last(), b.0, &b.1)));
            let mut seen = HashSet::new();
            let is_first: Vec<bool> = sites.iter().map(|(_, site)| seen.insert(site)).collect();
            drop(seen);
            finding.sites = sites.into_iter().zip(is_first).filter(|it| it.1).map(|it| it.0.1).collect();
            finding.path = path;
            let referrer = self.referrer(user);
            finding.diagnosis = explain(self.grader.catalog, &mut self.grader.declarations, &failure, referrer);
            if let Some(Fault::Verify { error, .. }) = failure.fault() {
                finding.bytecode = Some(error.clone());
            }
            findings.push(finding);
        }
        findings
    }
}

/// The class that cannot be verified, and the library that it lacks, if that is what a failure is.
fn unlinkable(failure: &Failure) -> Option<(ClassId, &[u8])> {
    let Failure::Link(error) = failure else { return None };
    let class = error
        .needs()
        .find_map(|need| if let Need::Verification { method, .. } = need { Some(method.class.id()) } else { None });
    Some((class?, library_of(failure.missing_class()?)))
}

/// The class whose members cannot be listed, if that is what a failure is.
fn listed(failure: &Failure) -> Option<ClassEntry> {
    let Failure::Link(error) = failure else { return None };
    if let Need::Listing(class) = error.needs().next()? { ClassEntry::of(class) } else { None }
}

fn unimplemented(class: &Arc<Class>, method: &Method) -> Option<Failure> {
    class.select(method).into_method(class, method).err().map(Failure::Link)
}
