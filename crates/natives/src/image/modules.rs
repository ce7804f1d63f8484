//! What booting told the VM about modules, kept so that it can be told again.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tenon_link::{Audience, Module};
use tenon_vm::Global;

use super::graph::Name;
use crate::lang::module::install;
use crate::prelude::*;

/// An [`Audience`], with a module named by its place in the order of definition.
#[derive(Serialize, Deserialize)]
pub(super) enum Target {
    Everyone,
    AllUnnamed,
    Only(usize),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Step<'a> {
    Define {
        version: Option<String>,
        is_open: bool,
        #[serde(borrow)]
        packages: Vec<Name<'a>>,
    },
    Read(usize, Target),
    Export(usize, #[serde(borrow)] Name<'a>, Target),
}

/// The steps so far, and the modules that they defined.
#[derive(Default)]
pub(super) struct Journal {
    pub steps: Vec<Step<'static>>,
    pub modules: Vec<(Arc<Module>, Global)>,
}

/// Present while an image is being made. A step that cannot be kept ends it.
pub(super) static JOURNAL: Mutex<Option<Journal>> = Mutex::new(None);

impl Journal {
    fn position(&self, module: &Arc<Module>) -> Option<usize> {
        self.modules.iter().position(|(known, _)| Arc::ptr_eq(known, module))
    }

    fn target(&self, audience: Audience<'_>) -> Option<Target> {
        Some(match audience {
            Audience::Everyone => Target::Everyone,
            Audience::AllUnnamed => Target::AllUnnamed,
            Audience::Only(module) => Target::Only(self.position(module)?),
        })
    }
}

fn note(step: impl FnOnce(&mut Journal) -> Option<Step<'static>>) {
    JOURNAL.lock().take_if(|journal| step(journal).map(|step| journal.steps.push(step)).is_none());
}

pub(crate) fn note_definition(module: &Arc<Module>, object: Handle, is_open: bool, packages: Vec<Vec<u8>>) {
    note(|journal| {
        journal.modules.push((module.clone(), Global::new(object)));
        let packages = packages.into_iter().map(|package| Name(package.into())).collect();
        Some(Step::Define { version: module.version().map(str::to_owned), is_open, packages })
    });
}

pub(crate) fn note_read(from: &Arc<Module>, to: Audience<'_>) {
    note(|journal| Some(Step::Read(journal.position(from)?, journal.target(to)?)));
}

pub(crate) fn note_export(from: &Arc<Module>, package: Vec<u8>, to: Audience<'_>) {
    note(|journal| Some(Step::Export(journal.position(from)?, Name(package.into()), journal.target(to)?)));
}

/// Takes the steps again. `objects` are the `Module` objects, in the order of definition.
pub(super) fn replay(t: &mut Thread, steps: Vec<Step<'_>>, objects: &[Handle]) -> Result {
    fn audience(modules: &[Arc<Module>], target: Target) -> Audience<'_> {
        match target {
            Target::Everyone => Audience::Everyone,
            Target::AllUnnamed => Audience::AllUnnamed,
            Target::Only(position) => Audience::Only(&modules[position]),
        }
    }
    let mut modules = Vec::new();
    for step in steps {
        match step {
            Step::Define { version, is_open, packages } => {
                modules.push(install(t, objects[modules.len()], is_open, version, packages.iter().map(|it| &*it.0))?);
            }
            Step::Read(from, to) => modules[from].add_reads(audience(&modules, to)),
            Step::Export(from, package, to) => modules[from].add_export(&package.0, audience(&modules, to)),
        }
    }
    Ok(())
}
