//! Links every class and resolves every reference in it, reachable or not, on all threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use tenon_application::{Application, ClassEntry};
use tenon_classfile::ClassFlags;
use tenon_link::{Class, ClassId, LinkError, Method, Selection};

use crate::body::Body;
use crate::program::Program;
use crate::{Site, site};

/// One failure in a class.
#[derive(Debug)]
pub(crate) struct Flaw {
    pub(crate) error: LinkError,
    /// The method's position, unless the class as a whole fails.
    pub(crate) method: Option<u16>,
    pub(crate) site: Site,
}

/// What fails in one class.
#[derive(Debug)]
pub(crate) struct Flaws {
    pub(crate) entry: ClassEntry,
    /// The class, if it loads.
    pub(crate) class: Option<Arc<Class>>,
    pub(crate) failures: Vec<Flaw>,
    /// The methods of other jars' types that the class is concrete without implementing.
    pub(crate) unimplemented: Vec<Method>,
}

/// Finds what fails in every class. The code that it resolves is kept for as long as `is_searching` holds.
///
/// Classes that are loaded already come first: their files can then be let go, and the search is about to need them.
pub(crate) fn sweep(program: &Program<'_>, is_searching: &AtomicBool) -> Vec<Flaws> {
    let application = program.application;
    let (entries, next) = (application.entries().collect::<Vec<_>>(), AtomicUsize::new(0));
    application.progress().expect(entries.len());
    let step = || match program.take_unswept() {
        Some(class) => {
            application.progress().advance(1);
            Some(class_flaws(program, class, is_searching.load(Relaxed)))
        }
        None => entries.get(next.fetch_add(1, Relaxed)).map(|&entry| loading_flaws(program, entry)),
    };
    let workers = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
    let mut flaws: Vec<_> = workers.flat_map_iter(|_| std::iter::from_fn(step).flatten()).collect();
    flaws.sort_unstable_by_key(|flaws| flaws.entry);
    flaws
}

fn as_a_whole(application: &Application, entry: ClassEntry, error: LinkError) -> Flaw {
    Flaw { error, method: None, site: site::whole(application, entry) }
}

/// Loads a class, which is then among the unswept.
fn loading_flaws(program: &Program<'_>, entry: ClassEntry) -> Option<Flaws> {
    let application = program.application;
    let loaded = application.load_entry(entry);
    // If the JDK or a parent loader has its own copy, this one is never used.
    match loaded.as_ref().ok().filter(|class| ClassEntry::of(class) == Some(entry)) {
        Some(class) => _ = program.id(class),
        None => application.progress().advance(1),
    }
    let failures = vec![as_a_whole(application, entry, loaded.err()?)];
    Some(Flaws { entry, class: None, failures, unimplemented: Vec::new() })
}

fn class_flaws(program: &Program<'_>, class: ClassId, keeps_code: bool) -> Option<Flaws> {
    match keeps_code || program.is_resolved(class) {
        true => body_flaws(program.application, program.kept_body(class)?),
        false => body_flaws(program.application, &program.resolve(class)?),
    }
}

fn body_flaws(application: &Application, body: &Body) -> Option<Flaws> {
    let (linking, class, entry) = (application.linking(), &body.class, ClassEntry::of(&body.class)?);
    let (mut failures, unimplemented) = match linking.link(class) {
        Ok(()) => (Vec::new(), unimplemented(application, class)),
        Err(error) => (vec![as_a_whole(application, entry, error)], Vec::new()),
    };
    failures.extend(body.unresolved.iter().map(|it| {
        let site = site::instruction(application, class, body.file(linking).map(|file| &**file), it.method, it.pc);
        Flaw { error: it.error.clone(), method: Some(it.method), site }
    }));
    (!failures.is_empty() || !unimplemented.is_empty()).then(|| Flaws {
        entry,
        class: Some(class.clone()),
        failures,
        unimplemented,
    })
}

/// Types from one jar were compiled together, so only supertypes from elsewhere can have gained a method.
fn unimplemented(application: &Application, class: &Arc<Class>) -> Vec<Method> {
    if class.flags().contains(ClassFlags::ABSTRACT) {
        return Vec::new();
    }
    let home = application.source_of(class).map(Arc::as_ptr);
    let is_foreign = |parent: &&Arc<Class>| {
        parent.flags().contains(ClassFlags::ABSTRACT)
            && application.source_of(parent).is_some_and(|source| Some(Arc::as_ptr(source)) != home)
    };
    let supertypes = class.lineage().chain(class.all_interfaces()).filter(is_foreign);
    supertypes
        .flat_map(Class::abstract_methods)
        .filter(|method| !matches!(class.select(method), Selection::Method(_)))
        .collect()
}
