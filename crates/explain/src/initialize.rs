//! Initialization (JVMS 5.5): what comes first, and what the initializer touches.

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

pub(crate) fn describe(linking: Linking<'_>, references: &References) -> Initialization {
    let mut order = Vec::new();
    visit(&references.class, &mut order);
    let mut triggers = Vec::new();
    for (_, opcode, target) in initializer_targets(linking, references) {
        let class = match (opcode, target) {
            (Opcode::New, Target::Class(class)) => class,
            (Opcode::Getstatic | Opcode::Putstatic, Target::Field { field, .. }) => field.class,
            (Opcode::Invokestatic, Target::Method { method, .. }) => method.class,
            _ => continue,
        };
        if !order.contains(&&class) && !triggers.contains(&class) {
            triggers.push(class);
        }
    }
    let initializer = |class: &Arc<Class>| Initializer {
        class: class.binary_name(),
        has_code: class.declared_method(Signature::CLASS_INITIALIZER).is_some(),
    };
    let triggers = triggers.iter().map(|class| class.binary_name()).collect();
    Initialization { order: order.into_iter().map(initializer).collect(), triggers }
}

fn visit<'a>(class: &'a Arc<Class>, order: &mut Vec<&'a Arc<Class>>) {
    if !order.contains(&class) {
        class.initialized_first().for_each(|first| visit(first, order));
        order.push(class);
    }
}

/// Each reference that resolves in `<clinit>` and in the methods of the class's own that it calls, with its user.
pub(crate) fn initializer_targets(linking: Linking<'_>, references: &References) -> Vec<(Method, Opcode, Target)> {
    let (class, file) = (&references.class, &references.file);
    let (mut methods, mut next) = (Vec::from_iter(class.declared_method(Signature::CLASS_INITIALIZER)), 0);
    let mut targets = Vec::new();
    while let Some(user) = methods.get(next).cloned() {
        next += 1;
        for instruction in file.code(&file.methods()[usize::from(user.index)]).iter().flat_map(|it| it.instructions()) {
            let resolve = |index| references.target(linking, user.index, instruction.opcode, index).ok();
            let Some(target) = instruction.pool_index().and_then(resolve) else { continue };
            match &*target {
                Target::Method { method, .. } if method.class == *class && !methods.contains(method) => {
                    methods.push(method.clone())
                }
                _ => {}
            }
            targets.push((user.clone(), instruction.opcode, target.into_owned()));
        }
    }
    targets
}
