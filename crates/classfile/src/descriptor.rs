//! Field and method descriptors (JVMS 4.3).
//!
//! These functions expect descriptors that passed the format checks; on others they give some answer and never panic.

use crate::dotted;

/// A computational type (JVMS 2.11.1): `boolean`, `byte`, `short` and `char` compute as `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `int` and the smaller integers.
    Int,
    /// `long`.
    Long,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// An object or an array.
    Reference,
}

impl Kind {
    /// The kind of the field type whose descriptor starts with `letter`.
    #[inline]
    pub const fn of(letter: u8) -> Self {
        match letter {
            b'B' | b'C' | b'I' | b'S' | b'Z' => Self::Int,
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            _ => Self::Reference,
        }
    }

    /// The local variable or stack slots that a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// A field descriptor, such as `I`, `Ljava/lang/String;` or `[[J`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldType<'a>(pub &'a [u8]);

impl<'a> FieldType<'a> {
    /// The first character, which tells the sort of type.
    #[inline]
    pub fn letter(self) -> u8 {
        self.0.first().copied().unwrap_or(b'V')
    }

    /// The computational type.
    #[inline]
    pub fn kind(self) -> Kind {
        Kind::of(self.letter())
    }

    /// The name that a `CONSTANT_Class` gives this type: `a/B` or `[La/B;`. `None` for a primitive.
    #[inline]
    pub fn class_name(self) -> Option<&'a [u8]> {
        match self.0 {
            [b'L', name @ .., b';'] => Some(name),
            [b'[', ..] => Some(self.0),
            _ => None,
        }
    }

    /// The number of array dimensions.
    pub fn dimensions(self) -> usize {
        self.0.iter().take_while(|&&byte| byte == b'[').count()
    }

    /// The type without its array dimensions.
    pub fn element(self) -> Self {
        Self(&self.0[self.dimensions()..])
    }

    /// The type as Java source writes it: `int`, `java.lang.String[]`.
    pub fn source_name(self) -> String {
        let element = self.element();
        let name = element.class_name().map_or_else(|| primitive_name(element.letter()).unwrap_or("?").into(), dotted);
        name + &"[]".repeat(self.dimensions())
    }
}

/// The keyword for a primitive type's letter, or for `V`.
pub const fn primitive_name(letter: u8) -> Option<&'static str> {
    Some(match letter {
        b'B' => "byte",
        b'C' => "char",
        b'D' => "double",
        b'F' => "float",
        b'I' => "int",
        b'J' => "long",
        b'S' => "short",
        b'Z' => "boolean",
        b'V' => "void",
        _ => return None,
    })
}

/// The descriptor of the array that `newarray` makes for an operand (JVMS table 6.5.newarray-A).
pub fn primitive_array(code: i32) -> Option<&'static [u8; 2]> {
    [b"[Z", b"[C", b"[F", b"[D", b"[B", b"[S", b"[I", b"[J"].get(usize::try_from(code).ok()?.checked_sub(4)?).copied()
}

/// The name of the array class whose components are of the class or array named `component`.
pub fn array_of(component: &[u8]) -> Vec<u8> {
    if component.starts_with(b"[") { [b"[", component].concat() } else { [b"[L", component, b";"].concat() }
}

/// The classes that a field or method descriptor names, in order, looking through arrays.
pub fn mentioned_classes(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = descriptor;
    std::iter::from_fn(move || {
        let start = rest.iter().position(|&byte| byte == b'L')? + 1;
        let (name, after) = rest[start..].split_at(memchr::memchr(b';', &rest[start..])?);
        rest = after;
        Some(name)
    })
}

/// A method descriptor, such as `(ILjava/lang/String;)V`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodType<'a>(pub &'a [u8]);

impl<'a> MethodType<'a> {
    /// The parameter types, in order.
    #[inline]
    pub fn parameters(self) -> Parameters<'a> {
        Parameters(self.0.get(1..).unwrap_or_default())
    }

    /// The return type; `None` for `void`.
    pub fn result(self) -> Option<FieldType<'a>> {
        self.parameters().result()
    }

    /// The slots that the arguments take, without any receiver.
    pub fn parameter_slots(self) -> usize {
        self.parameters().map(|parameter| parameter.kind().slots()).sum()
    }

    /// The parameter types as Java source writes them: `int, java.lang.String`.
    pub fn source_parameters(self) -> String {
        self.parameters().map(FieldType::source_name).collect::<Vec<_>>().join(", ")
    }

    /// The return type as Java source writes it.
    pub fn source_result(self) -> String {
        self.result().map_or_else(|| "void".into(), FieldType::source_name)
    }
}

/// The parameter types of a [`MethodType`] that have not been taken yet.
#[derive(Clone, Debug)]
pub struct Parameters<'a>(&'a [u8]);

impl<'a> Parameters<'a> {
    /// Skips the remaining parameters and gives the return type; `None` for `void`.
    #[inline]
    pub fn result(mut self) -> Option<FieldType<'a>> {
        while self.next().is_some() {}
        self.0.get(1..).map(FieldType).filter(|result| result.letter() != b'V')
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = FieldType<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let start = FieldType(self.0).dimensions();
        let end = match *self.0.get(start)? {
            b')' => return None,
            b'L' => memchr::memchr(b';', self.0)?,
            _ => start,
        };
        let (parameter, rest) = self.0.split_at(end + 1);
        self.0 = rest;
        Some(FieldType(parameter))
    }
}
