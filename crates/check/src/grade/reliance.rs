//! Measures how much of a jar relies on a library that is missing. That tells a side feature from the jar's purpose.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tenon_application::ClassEntry;
use tenon_archive::Source;

use crate::catalog::{Catalog, library_of};
use crate::failure::Failure;
use crate::program::Program;
use crate::reach::Reach;
use crate::sweep::Flaws;

/// A library is marginal to a jar if fewer than one in so many classes refer to it.
const MARGINAL: usize = 200;
/// It is central if at least one in so many do.
const CENTRAL: usize = 4;
/// Fewer classes than this tell nothing.
const MANY: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reliance {
    Marginal,
    Partial,
    /// The jar exists to work with the library.
    Central,
    /// That, and much code that runs needs the library.
    InUse,
}

/// By a library, and the address of a jar's source.
pub(crate) struct Reliances(HashMap<(Vec<u8>, usize), Reliance>);

impl Reliances {
    pub(crate) fn measure(program: &Program<'_>, catalog: &Catalog<'_>, reach: &Reach, flaws: &[Flaws]) -> Self {
        let application = program.application;
        let absent = |failure: &Failure| {
            failure.missing_class().filter(|it| catalog.is_absent_library(it)).map(|it| library_of(it).to_vec())
        };
        // The classes of each jar that refer to each library.
        let mut users = HashMap::<_, (&Arc<Source>, HashSet<ClassEntry>)>::new();
        for (flaws, flaw) in flaws.iter().flat_map(|flaws| flaws.failures.iter().map(move |flaw| (flaws, flaw))) {
            let Some(library) = absent(&flaw.error.clone().into()) else { continue };
            let source = application.locate(flaws.entry).0;
            users
                .entry((library, Arc::as_ptr(source).addr()))
                .or_insert((source, HashSet::new()))
                .1
                .insert(flaws.entry);
        }
        // The classes of any jar in which the search has met each library's absence.
        let mut reached = HashMap::<_, HashSet<_>>::new();
        for (&(node, pc, _), failure) in &reach.failures {
            if let Some((library, place)) = absent(failure).zip(reach.place(node, pc)) {
                reached.entry(library).or_default().insert(place.method.class);
            }
        }
        let mut sizes = HashMap::new();
        let reliances = users.into_iter().map(|(key, (source, all))| {
            let size = *sizes
                .entry(key.1)
                .or_insert_with(|| source.entries().filter(|(_, name)| name.ends_with(b".class")).count());
            let reliance = match () {
                () if all.len() * MARGINAL < size => Reliance::Marginal,
                () if all.len() * CENTRAL < size || all.len() < MANY => Reliance::Partial,
                () if reached.get(&key.0).is_none_or(|classes| classes.len() < MANY) => Reliance::Central,
                () => Reliance::InUse,
            };
            (key, reliance)
        });
        Self(reliances.collect())
    }

    /// How much a jar relies on the library of a missing class.
    pub(crate) fn of(&self, source: &Arc<Source>, missing: &[u8]) -> Reliance {
        self.0.get(&(library_of(missing).to_vec(), Arc::as_ptr(source).addr())).copied().unwrap_or(Reliance::Partial)
    }
}
