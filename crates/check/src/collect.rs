//! Gathers what the search and the sweep found into one finding for each root cause.

use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use rayon::prelude::*;
use tenon_application::ClassEntry;
use tenon_link::{Class, ClassId, Fault, Method, Need};

use crate::catalog::{Catalog, library_of};
use crate::diagnosis::{Referrer, explain};
use crate::exposure::{Exposure, Step, expose};
use crate::failure::Failure;
use crate::handler::Catch;
use crate::program::{MethodId, Place, Program};
use crate::reach::{Node, Reach, Subject};
use crate::severity::{GUARDED, Grade, Grader};
use crate::site::{self, Sites};
use crate::sweep::Flaws;
use crate::{Finding, Severity, Site};

/// A root cause, as its gravest site shows it.
struct Cause {
    grade: Grade,
    failure: Failure,
    /// The class at the gravest site.
    user: Option<ClassEntry>,
    path: Vec<Site>,
    sites: Vec<(Grade, Site)>,
}

pub(crate) struct Collector<'a> {
    program: &'a Program<'a>,
    reach: &'a Reach,
    grader: Grader<'a>,
    sites: Sites<'a>,
    causes: IndexMap<String, Cause, RandomState>,
    /// The reached classes that fail to verify for want of a library.
    unlinkable: HashMap<(ClassId, Vec<u8>), Grade>,
}

impl<'a> Collector<'a> {
    /// Starts with the failures that the search has met.
    pub(crate) fn of_reached(program: &'a Program<'a>, catalog: &'a Catalog<'a>, reach: &'a Reach) -> Self {
        let mut errors: Vec<_> = reach.failures.values().map(Failure::java_class).collect();
        errors.sort_unstable();
        errors.dedup();
        let exposure = |name| Some((name, expose(program, reach, Some(&program.jdk_class(name)?))));
        let exposures = || errors.into_par_iter().filter_map(exposure).collect::<Vec<_>>();
        let (exposures, grader) = rayon::join(exposures, || Grader::new(program, catalog, reach));
        let (sites, causes) = (Sites::new(program.application), IndexMap::default());
        let mut collector = Self { program, reach, grader, sites, causes, unlinkable: HashMap::new() };
        exposures.iter().for_each(|(name, exposure)| collector.add_reached(name, exposure));
        collector
    }

    fn referrer(&self, entry: Option<ClassEntry>) -> Option<Referrer<'a>> {
        let application = self.program.application;
        entry.map(|entry| Referrer { source: application.locate(entry).0, class: Some(application.name_of(entry)) })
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
        let cause = self.causes.entry(failure.cause()).or_insert_with(fresh);
        let is_gravest = grade < cause.grade || cause.sites.is_empty() && grade == cause.grade;
        if is_gravest {
            (cause.grade, cause.failure, cause.user) = (grade, failure.clone(), user);
        }
        cause.sites.extend(site.map(|site| (grade, site)));
        is_gravest.then_some(cause)
    }

    fn add_reached(&mut self, error: &str, exposure: &Exposure) {
        let reach = self.reach;
        let mut shortest: IndexMap<String, (Grade, usize, Step), RandomState> = IndexMap::default();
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
            let is_survived = self.is_survived(exposure, hit, failure, places.first());
            let grade = self.grader.reached(failure, referrer, hit, edge.manner, is_survived);
            if let Some((class, library)) = unlinkable(failure).filter(|_| grade.0 == Severity::Error) {
                self.unlinkable.insert((class, library.to_vec()), grade);
            }
            let site = places.first().map(|&place| self.site(place));
            self.add(failure, user, grade, site);
            let best = shortest.entry(failure.cause()).or_insert((grade, usize::MAX, *hit));
            if (grade, places.len()) < (best.0, best.1) {
                *best = (grade, places.len(), *hit);
            }
        }
        for (cause, (_, _, hit)) in shortest {
            let inner = exposure.edge(reach, &hit).and_then(|(_, edge)| edge.through.as_ref()).map_or(0, |it| it.len());
            let mut path: Vec<_> =
                exposure.places_back(reach, &hit).skip(inner).map(|place| self.site(place)).collect();
            path.reverse();
            self.causes[&cause].path = path;
        }
    }

    /// Whether the library has tried what fails here, and so will not come this way.
    fn is_survived(&self, exposure: &Exposure, hit: &Step, failure: &Failure, site: Option<&Place>) -> bool {
        let survivals = &self.grader.survivals;
        let is_dispatch = |step: &Step| matches!(self.reach.nodes[step.node.index()].subject, Subject::Dispatch(..));
        let way: Vec<_> = exposure.way_back(hit).take(5).collect();
        failure.missing_class().zip(site).is_some_and(|(missing, site)| {
            survivals.is_survived_by(missing, site.method.class)
                || way.windows(2).any(|pair| survivals.is_given_up(pair[0].node) && is_dispatch(&pair[1]))
        })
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

    /// Adds the failures that the sweep has found, and gives the findings.
    pub(crate) fn finish(mut self, flaws: Vec<Flaws>) -> Vec<Finding> {
        let dispatched =
            |node: &Node| if let Subject::Dispatch(_, method) = node.subject { Some(method) } else { None };
        let called: HashSet<MethodId> = self.reach.nodes.iter().filter_map(dispatched).collect();
        flaws.into_iter().for_each(|flaws| self.add_unreached(flaws, &called));

        let release = self.program.application.release();
        let mut findings = Vec::new();
        for (name, Cause { grade, failure, user, path, mut sites }) in std::mem::take(&mut self.causes) {
            let mut finding =
                Finding::new(&name, grade, failure.java_class(), failure.message(release), failure.phase());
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

fn unimplemented(class: &Arc<Class>, method: &Method) -> Option<Failure> {
    class.select(method).into_method(class, method).err().map(Failure::Link)
}
