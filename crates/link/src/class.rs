//! The run-time structure of a class, an interface or an array class, and the subtype relation.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use hashbrown::HashSet;
use parking_lot::Mutex;
use tenon_classfile::descriptor::FieldType;
use tenon_classfile::{ClassFile, ClassFlags, Version, dotted, package_of};

use crate::member::Members;
use crate::{Layout, LinkError, Loader, Module, NestFault, VirtualTable};

/// A class's number. Numbers are dense, and those of unloaded classes are used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub u32);

/// What an array class holds.
#[derive(Clone, Debug)]
pub enum Component {
    /// A primitive type, by its descriptor's letter.
    Primitive(u8),
    /// A class, an interface or another array class.
    Reference(Arc<Class>),
}

/// A class: a name together with a defining loader. Two are equal only if they are the same.
// Keeps the reference counts, which every thread writes, off the cache lines that every thread reads.
#[repr(align(64))]
pub struct Class {
    pub(crate) id: ClassId,
    pub(crate) name: Box<[u8]>,
    pub(crate) flags: ClassFlags,
    pub(crate) version: Version,
    pub(crate) loader: Arc<Loader>,
    pub(crate) module: Arc<Module>,
    pub(crate) super_class: Option<Arc<Class>>,
    pub(crate) interfaces: Box<[Arc<Class>]>,
    /// The number of superclasses.
    pub(crate) depth: u16,
    /// The longest chain of supertypes of either kind.
    pub(crate) height: u16,
    pub(crate) members: OnceLock<Members>,
    pub(crate) traits: Traits,
    pub(crate) rare: Option<Box<Rare>>,
    pub(crate) origin: u64,
    pub(crate) is_linked: AtomicBool,
    pub(crate) all_interfaces: OnceLock<Box<[Arc<Class>]>>,
    pub(crate) layout: OnceLock<Box<Layout>>,
    pub(crate) state: Mutex<State>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub(crate) is_hidden: bool,
    pub(crate) needs_verification: bool,
    /// A subclass of reflection's `MagicAccessorImpl`, which HotSpot neither verifies nor denies access.
    pub(crate) is_privileged: bool,
    pub(crate) defers_members: bool,
    /// An interface that declares an instance method with a body.
    pub(crate) declares_defaults: bool,
    /// It or a supertype is such an interface.
    pub(crate) inherits_defaults: bool,
}

/// What most classes lack.
#[derive(Default)]
pub(crate) struct Rare {
    pub(crate) component: Option<Component>,
    /// The name in a hidden class's file, by which it refers to itself.
    pub(crate) declared_name: Option<Box<[u8]>>,
    pub(crate) nest_host: Option<Box<[u8]>>,
    /// Sorted.
    pub(crate) nest_members: Box<[Box<[u8]>]>,
    /// Sorted.
    pub(crate) permitted: Option<Box<[Box<[u8]>]>>,
    pub(crate) injected_bytes: u32,
}

/// What changes, or can refer back to the class.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) file: Option<Arc<ClassFile>>,
    pub(crate) link_failure: Option<LinkError>,
    pub(crate) nest_host: Option<Result<Arc<Class>, Box<NestFault>>>,
    pub(crate) virtual_table: Option<Arc<VirtualTable>>,
    /// The array class of a class that no name finds.
    pub(crate) array: Option<Arc<Class>>,
}

impl Class {
    /// Its number.
    #[inline]
    pub fn id(&self) -> ClassId {
        self.id
    }

    /// Its internal name: `java/lang/String` or `[I`.
    #[inline]
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The name by which its own file refers to it. It differs from [`Self::name`] only for a hidden class.
    #[inline]
    pub fn declared_name(&self) -> &[u8] {
        self.rare.as_ref().and_then(|rare| rare.declared_name.as_deref()).unwrap_or(&self.name)
    }

    /// Its name as `Class.getName` gives it.
    pub fn binary_name(&self) -> String {
        let mut name = dotted(&self.name);
        if let Some(at) = name.rfind('+').filter(|_| self.element().is_some_and(Class::is_hidden)) {
            name.replace_range(at..=at, "/");
        }
        name
    }

    /// The name of its package, or of its element class's, as in `java/lang`.
    pub fn package(&self) -> &[u8] {
        self.element().map_or(b"java/lang", |element| package_of(&element.name))
    }

    /// The flags in its file; for an array class, those that it gets from its element class.
    #[inline]
    pub fn flags(&self) -> ClassFlags {
        self.flags
    }

    /// The version of its file.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Whether it is an interface.
    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.contains(ClassFlags::INTERFACE)
    }

    /// Whether it was defined as a hidden class.
    pub fn is_hidden(&self) -> bool {
        self.traits.is_hidden
    }

    /// Whether it is an interface with a default method, and so is initialized with the classes that implement it.
    pub fn declares_default_methods(&self) -> bool {
        self.traits.declares_defaults
    }

    /// Whether it has been linked.
    #[inline]
    pub fn is_linked(&self) -> bool {
        self.is_linked.load(Ordering::Acquire)
    }

    /// Its defining loader.
    #[inline]
    pub fn loader(&self) -> &Arc<Loader> {
        &self.loader
    }

    /// Its module.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// The number that the host gave with its [`Definition`](crate::Definition), to tell where it came from.
    pub fn origin(&self) -> u64 {
        self.origin
    }

    /// Its superclass: `Object` for an interface or an array class, and none for `Object`.
    #[inline]
    pub fn super_class(&self) -> Option<&Arc<Class>> {
        self.super_class.as_ref()
    }

    /// Its direct superinterfaces.
    pub fn interfaces(&self) -> &[Arc<Class>] {
        &self.interfaces
    }

    /// The number of its superclasses.
    pub fn depth(&self) -> usize {
        self.depth.into()
    }

    /// What it holds, if it is an array class.
    #[inline]
    pub fn component(&self) -> Option<&Component> {
        self.rare.as_ref()?.component.as_ref()
    }

    /// Whether it is an array class.
    #[inline]
    pub fn is_array(&self) -> bool {
        FieldType(&self.name).letter() == b'['
    }

    /// Itself, or the class at the bottom of an array class; `None` for an array of primitives.
    pub fn element(&self) -> Option<&Class> {
        match self.component() {
            None => Some(self),
            Some(Component::Reference(component)) => component.element(),
            Some(Component::Primitive(_)) => None,
        }
    }

    /// Its file, unless it is an array class or has released it. See [`Linking::file`](crate::Linking::file).
    pub fn file(&self) -> Option<Arc<ClassFile>> {
        self.state.lock().file.clone()
    }

    /// Lets go of the file. Names, flags and members stay.
    pub fn release_file(&self) -> Option<Arc<ClassFile>> {
        let file = self.file()?;
        self.members.get_or_init(|| Members::of(&file));
        self.state.lock().file.take()
    }

    /// Lets go of the file of a linked class, and of [deferred](crate::Definition::defer_members) members too. They
    /// come back if the class becomes a supertype; nothing else may ask for them.
    pub fn forget_file(&self) {
        self.state.lock().file = None;
    }

    #[inline]
    pub(crate) fn members(&self) -> &Members {
        self.members.get_or_init(|| Members::of(&self.file().expect("the members of a forgotten file are not used")))
    }

    /// Puts in a file with the same members in the same order, as an agent's redefinition does.
    pub fn replace_file(&self, file: Arc<ClassFile>) {
        self.state.lock().file = Some(file);
    }

    pub(crate) fn break_cycles(&self) {
        drop(std::mem::take(&mut *self.state.lock()));
    }

    /// Itself and its superclasses, nearest first.
    #[inline]
    pub fn lineage(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Class>> {
        std::iter::successors(Some(self), |class| class.super_class())
    }

    /// All its superinterfaces, direct or not, each once and after its own superinterfaces.
    pub fn all_interfaces(&self) -> &[Arc<Class>] {
        let inherited = self.super_class().map_or(&[][..], |parent| parent.all_interfaces());
        if self.interfaces.is_empty() {
            return inherited;
        }
        self.all_interfaces.get_or_init(|| {
            let own = self.interfaces.iter().flat_map(|direct| direct.all_interfaces().iter().chain([direct]));
            let mut seen = HashSet::new();
            inherited.iter().chain(own).filter(|interface| seen.insert(interface.id)).cloned().collect()
        })
    }

    /// What is initialized just before it is (JVMS 5.5, step 7): its superclass, then the superinterfaces that declare
    /// default methods. An interface has none.
    pub fn initialized_first(&self) -> impl Iterator<Item = &Arc<Class>> {
        let interfaces = self.interfaces.iter().flat_map(|direct| direct.all_interfaces().iter().chain([direct]));
        let with_defaults = interfaces.filter(|interface| interface.declares_default_methods());
        self.super_class.iter().chain(with_defaults).filter(|_| !self.is_interface())
    }

    /// Whether it is `other` or has it as a superclass.
    #[inline]
    pub fn is_subclass_of(&self, other: &Class) -> bool {
        let mut class = self;
        while let Some(parent) = class.super_class.as_deref().filter(|_| class.depth > other.depth) {
            class = parent;
        }
        class == other
    }

    /// Whether its instances can be assigned to the type `other` (JVMS 6.5, `checkcast`).
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        match (self.component(), other.component()) {
            _ if self == other => true,
            (Some(Component::Reference(mine)), Some(Component::Reference(theirs))) => mine.is_subtype_of(theirs),
            _ if other.is_interface() => self.all_interfaces().iter().any(|interface| **interface == *other),
            _ => self.is_subclass_of(other),
        }
    }

    /// Whether two classes are in one run-time package (JVMS 5.3).
    pub fn shares_package_with(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }
}

impl PartialEq for Class {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.binary_name())
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} of {}", self.loader.label())
    }
}
