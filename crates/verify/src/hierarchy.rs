//! What the verifier asks of the class loaders.

use tenon_classfile::Signature;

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
