//! Initialization (JVMS 5.5): what comes first, and what the initializer touches.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use tenon_check::{References, Target};
use tenon_classfile::{Opcode, Signature};
use tenon_link::{Class, Linking, Method};

/// What initializing a class takes.
#[derive(Debug, Serialize)]
pub struct Initialization {
    /// The classes whose initializers run, in order, unless they have run before; itself last.
    pub order: Vec<Initializer>,
    /// The other classes that `<clinit>`, or a method of the class's own that it calls, can initialize directly.
    pub triggers: Vec<String>,
}

/// A class that is initialized.
#[derive(Debug, Serialize)]
pub struct Initializer {
    /// Its binary name.
    pub class: String,
    /// Whether it has a `<clinit>`.
    pub has_code: bool,
}

/// A reference that resolves, with the method and the instruction that use it.
pub(crate) type Use = (Method, Opcode, Target);

pub(crate) fn describe(class: &Arc<Class>, targets: &[Use]) -> Initialization {
    let mut order = Vec::new();
    visit(class, &mut order);
    let mut seen: HashSet<_> = order.iter().map(|class| class.id()).collect();
    let initialized = targets.iter().filter_map(|(_, opcode, target)| match (opcode, target) {
        (Opcode::New, Target::Class(class)) => Some(class),
        (Opcode::Getstatic | Opcode::Putstatic, Target::Field { field, .. }) => Some(&field.class),
        (Opcode::Invokestatic, Target::Method { method, .. }) => Some(&method.class),
        _ => None,
    });
    let triggers = initialized.filter(|class| seen.insert(class.id())).map(|class| class.binary_name()).collect();
    let initializer = |class: &Arc<Class>| Initializer {
        class: class.binary_name(),
        has_code: class.declared_method(Signature::CLASS_INITIALIZER).is_some(),
    };
    Initialization { order: order.into_iter().map(initializer).collect(), triggers }
}

fn visit<'a>(class: &'a Arc<Class>, order: &mut Vec<&'a Arc<Class>>) {
    if !order.contains(&class) {
        class.initialized_first().for_each(|first| visit(first, order));
        order.push(class);
    }
}

/// The uses in `<clinit>`, and in the methods of the class's own that it calls.
pub(crate) fn initializer_targets(linking: Linking<'_>, references: &References) -> Vec<Use> {
    let (class, file) = (&references.class, &references.file);
    let (mut methods, mut next) = (Vec::from_iter(class.declared_method(Signature::CLASS_INITIALIZER)), 0);
    let (mut seen, mut targets) = (HashSet::new(), Vec::new());
    while let Some(user) = methods.get(next).cloned() {
        next += 1;
        for instruction in file.code(&file.methods()[usize::from(user.index)]).iter().flat_map(|it| it.instructions()) {
            let resolve = |index| references.target(linking, user.index, instruction.opcode, index).ok();
            let Some(target) = instruction.pool_index().and_then(resolve) else { continue };
            match &*target {
                Target::Method { method, .. } if method.class == *class && seen.insert(method.index) => {
                    methods.push(method.clone())
                }
                _ => {}
            }
            targets.push((user.clone(), instruction.opcode, target.into_owned()));
        }
    }
    targets
}
