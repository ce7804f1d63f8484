//! Class hierarchy analysis: which methods no loaded class overrides, and which code relies on that.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::machine_code::MachineCode;
use super::registry;
use crate::{ClassRef, MethodRef, RuntimeClass, Thread};

/// The most subclasses that one question looks at.
const MAX_SUBCLASSES: usize = 1000;

/// No subclass of `class` declares a method like `method`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Assumption {
    pub class: ClassRef,
    pub method: MethodRef,
}

/// Both tables go by class ids, and leave out `Object`.
#[derive(Default)]
struct Hierarchy {
    subclasses: HashMap<u32, Vec<ClassRef>>,
    /// The methods that are assumed not to be overridden, each with the address of code that assumes so.
    assumed: HashMap<u32, Vec<(MethodRef, usize)>>,
}

// SAFETY: classes and methods are shared between threads, and leave the tables before they are freed.
unsafe impl Send for Hierarchy {}

static HIERARCHY: LazyLock<Mutex<Hierarchy>> = LazyLock::new(Mutex::default);

fn parent_id(class: &RuntimeClass) -> Option<u32> {
    class.super_class().filter(|parent| parent.depth() > 0).map(|parent| parent.id().0)
}

pub(crate) fn class_created(class: ClassRef) {
    if let Some(parent) = parent_id(class) {
        HIERARCHY.lock().subclasses.entry(parent).or_default().push(class);
    }
}

pub(crate) fn class_destroyed(class: &RuntimeClass) {
    let subclasses = &mut HIERARCHY.lock().subclasses;
    subclasses.remove(&class.number);
    if let Some(siblings) = parent_id(class).and_then(|parent| subclasses.get_mut(&parent))
        && let Some(index) = siblings.iter().rposition(|&sibling| sibling == class)
    {
        siblings.swap_remove(index);
    }
}

impl Hierarchy {
    fn holds(&self, Assumption { class, method }: Assumption) -> bool {
        let mut pending = vec![class];
        for _ in 0..MAX_SUBCLASSES {
            let Some(next) = pending.pop() else { return true };
            if next != class && next.declared_method(method.signature()).is_some() {
                return false;
            }
            pending.extend(self.subclasses.get(&next.number).into_iter().flatten());
        }
        false
    }

    /// The addresses of the code that would be wrong about an instance of `class`.
    fn broken_by(&self, class: ClassRef) -> Vec<usize> {
        let assumed = class.lineage().skip(1).filter_map(|ancestor| self.assumed.get(&ancestor.id().0)).flatten();
        assumed
            .filter(|(method, _)| class.declared_method(method.signature()).is_some())
            .map(|&(_, code)| code)
            .collect()
    }

    fn forget(&mut self, code: &MachineCode) {
        for assumption in &code.dependencies.assumptions {
            if let Some(assumed) = self.assumed.get_mut(&assumption.class.number) {
                assumed.retain(|&(_, other)| other != code.memory.start);
            }
        }
    }
}

impl Assumption {
    pub fn holds(self) -> bool {
        self.class.depth() > 0 && !self.class.is_interface() && HIERARCHY.lock().holds(self)
    }
}

/// Notes what new code assumes, and tells whether that still holds.
pub(super) fn register(code: &MachineCode) -> bool {
    let hierarchy = &mut *HIERARCHY.lock();
    code.dependencies.assumptions.iter().all(|&assumption| {
        hierarchy.assumed.entry(assumption.class.number).or_default().push((assumption.method, code.memory.start));
        hierarchy.holds(assumption)
    })
}

pub(super) fn unregister(code: &MachineCode) {
    HIERARCHY.lock().forget(code);
}

impl Thread {
    /// Invalidates the code that assumes away one of a class's methods, before the class can have an instance.
    pub(crate) fn admit(&mut self, class: ClassRef) {
        if parent_id(class).is_none() || HIERARCHY.lock().broken_by(class).is_empty() {
            return;
        }
        self.stop_world(|_, _| {
            registry::invalidate(|| {
                let hierarchy = &mut *HIERARCHY.lock();
                let broken = hierarchy.broken_by(class);
                broken.iter().filter_map(|&code| super::space::code_at(code)).for_each(|code| hierarchy.forget(code));
                broken
            })
        });
    }
}
