//! The four stages of verification, and the classes that the verifier loads.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use tenon_application::Application;
use tenon_check::References;
use tenon_classfile::{ClassFile, dotted};
use tenon_link::{Cause, Class, Event, Host, LinkError, Linking, Loader, Phase, Result};

use crate::Problem;

/// The first version whose methods are verified by type checking.
const TYPE_CHECKING: u16 = 50;

/// What verification does with a class.
#[derive(Debug, Serialize)]
pub struct Verification {
    /// Format, metadata, bytecode and references.
    pub stages: Vec<Stage>,
    /// The classes that are loaded only to compare types, in order.
    pub loads: Vec<VerifierLoad>,
}

/// One stage of verification.
#[derive(Debug, Serialize)]
pub struct Stage {
    /// From 1 to 4.
    pub number: u8,
    /// What it looks at.
    pub name: &'static str,
    /// How it ends.
    pub verdict: Verdict,
    /// What was checked, in words.
    pub detail: String,
    /// The errors. Those of stage 4 are thrown only when their instruction runs.
    pub problems: Vec<Problem>,
}

/// How a stage ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// All is well.
    Passed,
    /// It finds an error.
    Failed,
    /// The class is trusted.
    Skipped,
    /// An earlier step fails.
    NotReached,
}

/// A class that the verifier asks for.
#[derive(Debug, Serialize)]
pub struct VerifierLoad {
    /// Its binary name.
    pub class: String,
    /// The class being verified: the one explained, or a supertype.
    pub verifying: String,
}

/// Passes everything on to the application, and notes what the verifier does.
struct Witness<'a> {
    application: &'a Application,
    class: &'a Arc<Class>,
    was_verified: Cell<bool>,
    loads: RefCell<Vec<VerifierLoad>>,
}

impl Host for Witness<'_> {
    fn load(&self, linking: Linking<'_>, loader: &Arc<Loader>, name: &[u8], cause: Cause<'_>) -> Result<Arc<Class>> {
        if let Cause::Verification(class) = cause {
            self.loads.borrow_mut().push(VerifierLoad { class: dotted(name), verifying: class.binary_name() });
        }
        self.application.load(linking, loader, name, cause)
    }

    fn may_disagree(&self, first: &Loader, second: &Loader) -> bool {
        self.application.may_disagree(first, second)
    }

    fn reread(&self, class: &Class) -> Option<ClassFile> {
        self.application.reread(class)
    }

    fn observe(&self, event: Event<'_>) {
        if matches!(event, Event::Verifying(class) if class == self.class) {
            self.was_verified.set(true);
        }
    }
}

pub(crate) fn run(
    application: &Application,
    loaded: &Result<Arc<Class>>,
    references: Option<&References>,
) -> Verification {
    let phases = [Phase::Format, Phase::Metadata, Phase::Bytecode, Phase::Resolve];
    let stage =
        |(number, name)| Stage { number, name, verdict: Verdict::NotReached, detail: String::new(), problems: vec![] };
    let mut stages: Vec<_> = phases.into_iter().filter_map(Phase::stage).map(stage).collect();
    let Some(references) = references else {
        if let Err(error) = loaded {
            // A supertype is loaded once the class's own format has passed.
            let failed =
                if error.needs().next().is_some() { Some(2) } else { error.fault().phase().stage().map(|it| it.0) };
            for stage in stages.iter_mut().take(failed.unwrap_or(0).into()) {
                stage.verdict = if Some(stage.number) == failed { Verdict::Failed } else { Verdict::Passed };
            }
        }
        return Verification { stages, loads: Vec::new() };
    };
    let (class, file) = (&references.class, &references.file);
    let witness = Witness { application, class, was_verified: Cell::new(false), loads: RefCell::default() };
    let linked = application.linking().linker.with(&witness).link(class);
    let mut settle = |position: usize, detail: String, errors: &[LinkError]| {
        let stage = &mut stages[position];
        stage.problems = errors.iter().map(|error| Problem::new(application, error, Some(class))).collect();
        (stage.verdict, stage.detail) = (if errors.is_empty() { Verdict::Passed } else { Verdict::Failed }, detail);
    };
    settle(0, format!("version {}, {} bytes", file.version(), file.bytes().len()), &[]);
    settle(1, "its supertypes may be extended, and it overrides nothing final".into(), &[]);
    let way = if file.version().major < TYPE_CHECKING { "by type inference" } else { "by type checking" };
    settle(2, way.into(), linked.clone().err().as_slice());
    if linked.is_ok() {
        let (count, errors) = resolve_all(application.linking(), references);
        settle(3, format!("{} of {count} resolve", count - errors.len()), &errors);
        if !witness.was_verified.get() {
            (stages[2].verdict, stages[2].detail) =
                (Verdict::Skipped, "the bootstrap loader's classes are trusted".into());
        }
    }
    Verification { stages, loads: witness.loads.into_inner() }
}

/// The number of constants that instructions refer to, and the error of each that fails.
fn resolve_all(linking: Linking<'_>, references: &References) -> (usize, Vec<LinkError>) {
    let (mut used, mut failed, mut errors) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (method, user) in references.file.methods().iter().zip(0..) {
        for instruction in references.file.code(method).iter().flat_map(|code| code.instructions()) {
            let Some(index) = instruction.pool_index() else { continue };
            used.insert(index);
            errors.extend(
                references.target(linking, user, instruction.opcode, index).err().filter(|_| failed.insert(index)),
            );
        }
    }
    (used.len(), errors)
}
