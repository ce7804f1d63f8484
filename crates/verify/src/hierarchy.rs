//! What the verifier asks of the class loaders.

use tenon_classfile::{MethodFlags, Signature};

/// The classes around the one being verified, as its defining loader sees them.
pub trait Hierarchy {
    /// A loaded class.
    type Class: Clone + PartialEq;
    /// Why a class did not load.
    type Error;

    /// The class being verified.
    fn current(&self) -> Self::Class;
    /// Loads a class through the current class's defining loader. The name is never an array's.
    fn load(&mut self, name: &[u8]) -> Result<Self::Class, Self::Error>;
    /// A class's internal name.
    fn name<'a>(&self, class: &'a Self::Class) -> &'a [u8];
    /// Whether a class is an interface.
    fn is_interface(&self, class: &Self::Class) -> bool;
    /// A class's direct superclass.
    fn super_class(&self, class: &Self::Class) -> Option<Self::Class>;
    /// Whether `sup` is `sub` or one of its superclasses.
    fn is_subclass(&self, sub: &Self::Class, sup: &Self::Class) -> bool;
    /// The proper superclass of the current class that has this name.
    fn superclass_named(&self, name: &[u8]) -> Option<Self::Class>;
    /// Whether a class is in the current class's run-time package.
    fn in_current_package(&self, class: &Self::Class) -> bool;
    /// Searches upward from `class` for a field or a method, and gives its declarer and its access flags.
    fn find_member(&self, class: &Self::Class, is_field: bool, signature: Signature<'_>) -> Option<(Self::Class, u16)>;
}

/// A class that a [`Session`] has loaded.
#[derive(Clone, Copy)]
pub(crate) struct Loaded {
    position: u32,
    pub is_interface: bool,
}

/// A [`Hierarchy`] without its type parameters, so that the verifiers are compiled once.
pub(crate) trait Classes {
    fn current(&mut self) -> Loaded;
    /// `None` if loading failed.
    fn load(&mut self, name: &[u8]) -> Option<Loaded>;
    fn is_subclass(&self, sub: Loaded, sup: Loaded) -> bool;
    /// The name of the nearest common superclass that the current class's loader knows by that name.
    fn common_superclass(&mut self, a: Loaded, b: Loaded) -> Option<Vec<u8>>;
    fn has_superclass(&self, name: &[u8]) -> bool;
    /// Whether a member, looked up from the named superclass, is protected and of another run-time package.
    fn is_protected(&self, superclass: &[u8], is_field: bool, signature: Signature<'_>) -> bool;
}

/// The use of a hierarchy for one class.
pub(crate) struct Session<'h, H: Hierarchy> {
    hierarchy: &'h mut H,
    loaded: Vec<H::Class>,
    /// Why the load that ended verification failed.
    pub failure: Option<H::Error>,
}

impl<'h, H: Hierarchy> Session<'h, H> {
    pub fn new(hierarchy: &'h mut H) -> Self {
        Self { hierarchy, loaded: Vec::new(), failure: None }
    }

    fn keep(&mut self, class: H::Class) -> Loaded {
        let loaded = Loaded { position: self.loaded.len() as u32, is_interface: self.hierarchy.is_interface(&class) };
        self.loaded.push(class);
        loaded
    }

    fn class(&self, loaded: Loaded) -> &H::Class {
        &self.loaded[loaded.position as usize]
    }
}

impl<H: Hierarchy> Classes for Session<'_, H> {
    fn current(&mut self) -> Loaded {
        self.keep(self.hierarchy.current())
    }

    fn load(&mut self, name: &[u8]) -> Option<Loaded> {
        self.hierarchy.load(name).map(|class| self.keep(class)).map_err(|error| self.failure = Some(error)).ok()
    }

    fn is_subclass(&self, sub: Loaded, sup: Loaded) -> bool {
        self.hierarchy.is_subclass(self.class(sub), self.class(sup))
    }

    fn common_superclass(&mut self, a: Loaded, b: Loaded) -> Option<Vec<u8>> {
        let mut class = self.class(a).clone();
        loop {
            let parent = self.hierarchy.super_class(&class)?;
            let name = self.hierarchy.name(&class);
            if self.hierarchy.is_subclass(self.class(b), &class)
                && (self.loaded.contains(&class) || self.hierarchy.load(name).is_ok_and(|named| named == class))
            {
                return Some(name.to_vec());
            }
            class = parent;
        }
    }

    fn has_superclass(&self, name: &[u8]) -> bool {
        self.hierarchy.superclass_named(name).is_some()
    }

    fn is_protected(&self, superclass: &[u8], is_field: bool, signature: Signature<'_>) -> bool {
        let class = self.hierarchy.superclass_named(superclass);
        class.and_then(|class| self.hierarchy.find_member(&class, is_field, signature)).is_some_and(
            |(declarer, flags)| {
                flags & MethodFlags::PROTECTED.bits() != 0 && !self.hierarchy.in_current_package(&declarer)
            },
        )
    }
}
