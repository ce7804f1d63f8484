//! What a compiler may ask while it compiles one unit. Each answer is noted, so that the code dies with what it needs.

use std::sync::atomic::Ordering::Relaxed;

use tenon_classfile::descriptor::FieldType;
use tenon_heap::{Owner, Ref, Root};

use super::hierarchy::Assumption;
use super::machine_code::{Product, Unit};
use super::{Code, Reading, registry};
use crate::{ClassRef, MethodRef, RuntimeClass, RuntimeMethod, Thread, vm};

/// Turns register form into machine code.
pub trait Compiler: Sync {
    /// Compiles a method, or with `entry`, the loop that the interpreter enters at that instruction; or says why not.
    ///
    /// A loop's code takes the address of the interpreter's registers, and ends only in exits.
    fn compile(
        &self,
        compilation: &mut Compilation<'_>,
        code: &'static Code,
        entry: Option<u32>,
    ) -> Result<Product, String>;
}

/// What compiled code needs.
#[derive(Default)]
pub(crate) struct Dependencies {
    pub owners: Vec<Owner>,
    /// The roots of its constants, each with the owner whose class led to the constant.
    pub(super) roots: Vec<(Root, Owner)>,
    pub(super) assumptions: Vec<Assumption>,
    /// The code that it was compiled from, and how much each profile said then.
    sources: Vec<(&'static Code, u32)>,
}

impl Dependencies {
    /// Whether the interpreter has since seen something new in one of the sources.
    pub(super) fn has_learnt(&self) -> bool {
        self.sources.iter().any(|&(code, knowledge)| code.knowledge() != knowledge)
    }
}

impl Drop for Dependencies {
    fn drop(&mut self) {
        self.roots.iter().for_each(|(root, _)| root.slot().set(Ref::NULL));
    }
}

/// The compilation of one unit. No collection happens during it, except in [`Compilation::apart`].
pub struct Compilation<'t> {
    pub(super) thread: &'t mut Thread,
    pub(super) dependencies: Dependencies,
    pub(super) redefinitions: u32,
    /// How many owners the thread kept alive before.
    kept: usize,
}

impl Drop for Compilation<'_> {
    fn drop(&mut self) {
        self.thread.new_owners.truncate(self.kept);
    }
}

impl<'t> Compilation<'t> {
    pub(super) fn new(thread: &'t mut Thread, unit: Unit) -> Compilation<'t> {
        let (kept, redefinitions) = (thread.new_owners.len(), registry::REDEFINITIONS.load(Relaxed));
        let mut compilation = Compilation { thread, dependencies: Dependencies::default(), redefinitions, kept };
        compilation.uses(unit.method.holder);
        compilation
    }

    /// Notes that the code names a class, by its address or its id, or calls one of its methods.
    pub fn uses(&mut self, class: &RuntimeClass) {
        if class.owner != Owner::PERMANENT && !self.dependencies.owners.contains(&class.owner) {
            self.dependencies.owners.push(class.owner);
            self.thread.new_owners.push(class.owner);
        }
    }

    /// The code that a call of `method` runs, if it has been called.
    pub fn code_of(&self, method: MethodRef) -> Option<&'static Code> {
        method.entry.code()
    }

    /// The bytes of the compiled code that `method` has, if it has any.
    pub fn compiled_size(&self, method: MethodRef) -> Option<usize> {
        super::space::code_at(method.entry.machine()).map(|code| code.memory.len())
    }

    /// Notes that the code follows a reading. What the interpreter sees there later may have the unit compiled again.
    pub fn relies_on(&mut self, code: &'static Code, reading: &Reading) {
        self.uses(code.method.holder);
        if !self.dependencies.sources.iter().any(|&(other, _)| std::ptr::eq(other, code)) {
            self.dependencies.sources.push((code, reading.knowledge));
        }
    }

    /// The class with an id from a profile, if it can have instances. It may have taken over the id of an unloaded one.
    pub fn profiled_class(&self, id: u32) -> Option<ClassRef> {
        RuntimeClass::with_instances(id)
    }

    /// The class that a type in one of `from`'s descriptors stands for, if it has been loaded.
    pub fn loaded_class(&self, from: ClassRef, declared: FieldType<'_>) -> Option<ClassRef> {
        let (loader, name) = match declared.0 {
            [b'[', _] => (vm().linker.bootstrap(), declared.0),
            [b'[', component @ ..] => return self.array_class(self.loaded_class(from, FieldType(component))?),
            [b'L', name @ .., b';'] => (from.loader(), name),
            _ => return None,
        };
        // Only the JDK defines classes in `java.`.
        let class =
            loader.find(name).or_else(|| vm().linker.bootstrap().find(name).filter(|_| name.starts_with(b"java/")))?;
        RuntimeClass::by_id(class.id().0)
    }

    /// The class of arrays of a class, if such an array or its `Class` object has been made.
    pub fn array_class(&self, component: ClassRef) -> Option<ClassRef> {
        RuntimeClass::with_instances(component.array.get()?.number)
    }

    /// The method that a call of `resolved` selects in `class`, unless that would throw.
    pub fn select(&self, class: ClassRef, resolved: MethodRef) -> Option<MethodRef> {
        let selected =
            class.is_subtype(resolved.holder).then(|| class.select(resolved).into_method(class, resolved))?;
        Some(RuntimeMethod::of(&selected.ok()?))
    }

    /// The method that a call of `resolved` selects in `class` and in all its subclasses. If one is loaded that overrides
    /// it, the code is invalidated.
    pub fn sole_target(&mut self, class: ClassRef, resolved: MethodRef) -> Option<MethodRef> {
        let method = self.select(class, resolved).filter(|method| !method.holder.is_interface())?;
        let assumption = Assumption { class, method };
        if !self.dependencies.assumptions.contains(&assumption) {
            assumption.holds().then(|| self.dependencies.assumptions.push(assumption))?;
            self.uses(class);
        }
        Some(method)
    }

    /// Runs a long step that does not touch the heap, while collections go on.
    pub fn apart<T>(&mut self, step: impl FnOnce() -> T) -> T {
        self.thread.blocking(step)
    }
}
