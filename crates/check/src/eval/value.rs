//! What is known of a value without running the program.

use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use tenon_link::ClassId;

use crate::program::MethodId;

/// A string among the [`Constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextId(u32);

/// A short array among the [`Constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ListId(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    #[default]
    Unknown,
    Int(i32),
    /// A `float` or a `double`, by its bits as a `float`: enough for a version number.
    Real(u32),
    Null,
    /// Some object.
    Object,
    /// An object of exactly this class.
    Instance(ClassId),
    Text(TextId),
    /// A `Boolean` or an `Integer`.
    Boxed(i32),
    List(ListId),
    Class(ClassId),
    /// The `Class` of a primitive type, by its descriptor's letter.
    PrimitiveClass(u8),
    /// The loader of one of the application's realms.
    Loader(u32),
    /// A `Method` or a `Constructor`.
    Member(MethodId),
    /// Any `Constructor` of this class.
    Constructor(ClassId),
    /// A lambda that captures nothing, by its body.
    Lambda(MethodId),
    /// An `Optional`, and whether it holds a value.
    Optional(bool),
    /// The result of `Runtime.version()`.
    Version,
}

impl Shape {
    /// Whether a reference is null; `None` if that is not known.
    pub(crate) fn is_null(self) -> Option<bool> {
        match self {
            Self::Unknown | Self::Int(_) | Self::Real(_) => None,
            shape => Some(shape == Self::Null),
        }
    }
}

/// What a value follows from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Basis {
    /// The code alone.
    #[default]
    Code,
    /// The JDK, the platform or the class path: a branch on it is a guard.
    Probe,
    /// A system property or environment variable being unset: the user can change it.
    Setting,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub(crate) shape: Shape,
    pub(crate) basis: Basis,
}

impl Value {
    pub(crate) const UNKNOWN: Self = Self { shape: Shape::Unknown, basis: Basis::Code };
    /// The result of a probe that could not be worked out.
    pub(crate) const PROBED: Self = Self { shape: Shape::Unknown, basis: Basis::Probe };

    /// A value that follows from `basis`. A setting that is not known is simply unknown.
    pub(crate) fn new(shape: Shape, basis: Basis) -> Self {
        if shape == Shape::Unknown && basis == Basis::Setting { Self::UNKNOWN } else { Self { shape, basis } }
    }

    pub(crate) fn based_on(self, basis: Basis) -> Self {
        Self::new(self.shape, self.basis.max(basis))
    }

    /// What holds of both values.
    pub(crate) fn join(self, other: Self) -> Self {
        if self.shape == other.shape {
            return self.based_on(other.basis);
        }
        let is_object = self.shape.is_null() == Some(false) && other.shape.is_null() == Some(false);
        let basis = if self.basis == Basis::Probe || other.basis == Basis::Probe { Basis::Probe } else { Basis::Code };
        let is_firm = self.basis != Basis::Setting && other.basis != Basis::Setting;
        Self { shape: if is_object && is_firm { Shape::Object } else { Shape::Unknown }, basis }
    }
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        Self { shape, basis: Basis::Code }
    }
}

/// The strings and arrays that values refer to.
#[derive(Default)]
pub(crate) struct Constants {
    texts: IndexSet<Rc<str>, RandomState>,
    lists: IndexSet<Rc<[Value]>, RandomState>,
}

impl Constants {
    /// Longer strings are no names and no versions.
    const LONGEST_TEXT: usize = 256;

    pub(crate) fn text(&mut self, text: &str) -> Shape {
        if text.len() > Self::LONGEST_TEXT {
            return Shape::Object;
        }
        let index = self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0);
        Shape::Text(TextId(index as u32))
    }

    pub(crate) fn list(&mut self, values: &[Value]) -> Shape {
        let index = self.lists.get_index_of(values).unwrap_or_else(|| self.lists.insert_full(values.into()).0);
        Shape::List(ListId(index as u32))
    }

    pub(crate) fn text_of(&self, value: Value) -> Option<Rc<str>> {
        let Shape::Text(TextId(index)) = value.shape else { return None };
        self.texts.get_index(index as usize).cloned()
    }

    pub(crate) fn list_of(&self, value: Value) -> Option<Rc<[Value]>> {
        let Shape::List(ListId(index)) = value.shape else { return None };
        self.lists.get_index(index as usize).cloned()
    }
}

/// Whether a string reads as the binary name of a class in a package.
pub(crate) fn is_class_like(text: &str) -> bool {
    let is_name =
        |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '$');
    text.rsplit_once('.').is_some_and(|(package, name)| {
        name.starts_with(char::is_uppercase) && is_name(name) && package.split('.').all(is_name)
    })
}
