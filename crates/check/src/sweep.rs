//! Links every class and resolves every reference in it, reachable or not, on all threads.

use std::sync::Arc;

use parking_lot::Mutex;
use tenon_application::{Application, ClassEntry};
use tenon_classfile::{ClassFlags, Opcode, PoolIndex};
use tenon_link::{Class, LinkError, Linking, Method, Selection};

use crate::proven::Proven;
use crate::references::{References, Target};
use crate::{Site, site};

/// Up to this many classes, their files stay in memory, so that the search need not inflate them again.
const MAX_KEPT: usize = 32_000;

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
    let proven: Vec<Mutex<Proven>> = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
    application.map_entries(&entries, |entry| {
        flaws(
            application,
            entry,
            &mut proven[rayon::current_thread_index().unwrap_or(0)].lock(),
            entries.len() <= MAX_KEPT,
        )
    })
}

fn flaws(application: &Application, entry: ClassEntry, proven: &mut Proven, keeps_files: bool) -> Option<Flaws> {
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
    if !keeps_files {
        class.release_file();
    }

    let references = References::new(class, file);
    let pool = references.file.pool();
    let mut passed = vec![Opcode::Nop; pool.count()];
    for (info, method) in references.file.methods().iter().zip(0..) {
        let Some(code) = references.file.code(info) else { continue };
        for instruction in code.instructions().matching(Opcode::names_constant) {
            let Some(index) = instruction.pool_index() else { continue };
            // The last opcode with which each constant was seen to resolve wherever it stands.
            let passed = &mut passed[usize::from(index).min(pool.count() - 1)];
            if *passed == instruction.opcode {
                continue;
            }
            match resolve(linking, &references, proven, method, instruction.opcode, index) {
                Ok(is_anywhere) => *passed = if is_anywhere { instruction.opcode } else { Opcode::Nop },
                Err(error) => {
                    let site = site::instruction(
                        application,
                        &references.class,
                        Some(&references.file),
                        method,
                        instruction.pc,
                    );
                    flaws.failures.push(Flaw { error, method: Some(method), site });
                }
            }
        }
    }
    (!flaws.failures.is_empty() || !flaws.unimplemented.is_empty())
        .then(|| Flaws { class: Some(references.class), ..flaws })
}

/// Resolves an instruction's constant, and tells whether it would resolve in any other method of the class too.
fn resolve(
    linking: Linking<'_>,
    references: &References,
    proven: &mut Proven,
    user: u16,
    opcode: Opcode,
    index: PoolIndex,
) -> Result<bool, LinkError> {
    let member = references.file.pool().member_ref(index).filter(|member| member.class != references.file.this_class());
    let key = member.and_then(|member| proven.key(&references.class, opcode, &member));
    if key.is_some_and(|key| proven.contains(key)) {
        return Ok(true);
    }
    let target = references.target(linking, user, opcode, index)?;
    key.inspect(|&key| proven.insert(key, opcode, &target));
    Ok(!matches!(&*target, Target::Field { field, .. } if !field.is_usable(opcode)))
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
