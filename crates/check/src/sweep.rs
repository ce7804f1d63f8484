//! Links every class and resolves every reference in it, reachable or not, on all threads.

use std::sync::Arc;

use tenon_application::{Application, ClassEntry};
use tenon_classfile::ClassFlags;
use tenon_link::{Class, LinkError, Method, Selection};

use crate::references::References;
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

pub(crate) fn sweep(application: &Application) -> Vec<Flaws> {
    let entries: Vec<_> = application.entries().collect();
    application.map_entries(&entries, |entry| flaws(application, entry))
}

fn flaws(application: &Application, entry: ClassEntry) -> Option<Flaws> {
    let linking = application.linking();
    let mut flaws = Flaws { entry, class: None, failures: Vec::new(), unimplemented: Vec::new() };
    let as_a_whole = |error| Flaw { error, method: None, site: site::whole(application, entry) };
    let class = match application.load_entry(entry) {
        // The JDK or a parent loader has its own copy, so this one is never used.
        Ok(class) if ClassEntry::of(&class) != Some(entry) => return None,
        Ok(class) => class,
        Err(error) => {
            flaws.failures.push(as_a_whole(error));
            return Some(flaws);
        }
    };
    let file = linking.file(&class)?;
    match linking.link(&class) {
        Err(error) => flaws.failures.push(as_a_whole(error)),
        Ok(()) => flaws.unimplemented = unimplemented(application, &class),
    }
    class.release_file();

    let references = References::new(class, file);
    for (info, method) in references.file.methods().iter().zip(0..) {
        for instruction in references.file.code(info).iter().flat_map(|code| code.instructions()) {
            if let Some(index) = instruction.pool_index()
                && let Err(error) = references.target(linking, method, instruction.opcode, index)
            {
                let site =
                    site::instruction(application, &references.class, Some(&references.file), method, instruction.pc);
                flaws.failures.push(Flaw { error, method: Some(method), site });
            }
        }
    }
    (!flaws.failures.is_empty() || !flaws.unimplemented.is_empty())
        .then(|| Flaws { class: Some(references.class), ..flaws })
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
