//! Verification types (JVMS 4.10.1.2), four bytes each.

use tenon_classfile::Pc;
use tenon_classfile::descriptor::Kind;

/// The top byte counts array dimensions, and the rest is the element type. The elements are numbered so that each
/// question about a type is one comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Type(u32);

const RETURN_ADDRESS: u32 = 0x1_0000;
const UNINITIALIZED: u32 = 0x2_0000;
const FIRST_CLASS: u32 = 0x3_0002;
const DIMENSION: u32 = 1 << 24;

/// The classes that the rules themselves name, in the order of their [`Type`] constants.
pub(crate) const WELL_KNOWN: [&[u8]; 8] = [
    b"java/lang/Object",
    b"java/lang/Throwable",
    b"java/lang/String",
    b"java/lang/Class",
    b"java/lang/Cloneable",
    b"java/io/Serializable",
    b"java/lang/invoke/MethodHandle",
    b"java/lang/invoke/MethodType",
];

/// The descriptor letter of each primitive type.
const LETTERS: [(u8, Type); 8] = [
    (b'I', Type::INT),
    (b'J', Type::LONG),
    (b'F', Type::FLOAT),
    (b'D', Type::DOUBLE),
    (b'Z', Type::BOOLEAN),
    (b'B', Type::BYTE),
    (b'C', Type::CHAR),
    (b'S', Type::SHORT),
];

impl Type {
    /// An unusable slot. As a result type, `void`.
    pub const TOP: Self = Self(0);
    pub const LONG: Self = Self(1);
    pub const DOUBLE: Self = Self(2);
    pub const LONG_SECOND: Self = Self(3);
    pub const DOUBLE_SECOND: Self = Self(4);
    // These four occur only as the elements of arrays.
    pub const BOOLEAN: Self = Self(5);
    pub const BYTE: Self = Self(6);
    pub const CHAR: Self = Self(7);
    pub const SHORT: Self = Self(8);
    pub const INT: Self = Self(9);
    pub const FLOAT: Self = Self(10);
    pub const UNINITIALIZED_THIS: Self = Self(FIRST_CLASS - 2);
    pub const NULL: Self = Self(FIRST_CLASS - 1);
    pub const OBJECT: Self = Self::class(0);
    pub const THROWABLE: Self = Self::class(1);
    pub const STRING: Self = Self::class(2);
    pub const CLASS: Self = Self::class(3);
    pub const CLONEABLE: Self = Self::class(4);
    pub const SERIALIZABLE: Self = Self::class(5);
    pub const METHOD_HANDLE: Self = Self::class(6);
    pub const METHOD_TYPE: Self = Self::class(7);

    /// The class with this number in [`Names`](crate::names::Names).
    pub const fn class(number: usize) -> Self {
        Self(FIRST_CLASS + number as u32)
    }

    /// The object that the `new` at `pc` made, before its constructor has run.
    pub const fn uninitialized(pc: Pc) -> Self {
        Self(UNINITIALIZED + pc as u32)
    }

    /// What `jsr` pushes when it calls the subroutine that starts at this instruction.
    pub const fn return_address(entry: u16) -> Self {
        Self(RETURN_ADDRESS + entry as u32)
    }

    /// The type that values of a kind have; `Object` for references.
    #[inline]
    pub const fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::INT,
            Kind::Long => Self::LONG,
            Kind::Float => Self::FLOAT,
            Kind::Double => Self::DOUBLE,
            Kind::Reference => Self::OBJECT,
        }
    }

    /// The kind of a value of this type.
    pub const fn kind(self) -> Kind {
        match self {
            Self::INT => Kind::Int,
            Self::LONG => Kind::Long,
            Self::FLOAT => Kind::Float,
            Self::DOUBLE => Kind::Double,
            _ => Kind::Reference,
        }
    }

    /// The primitive element type that a descriptor's letter stands for.
    pub fn of_letter(letter: u8) -> Option<Self> {
        LETTERS.iter().find(|entry| entry.0 == letter).map(|entry| entry.1)
    }

    pub fn letter(self) -> Option<u8> {
        LETTERS.iter().find(|entry| entry.1 == self).map(|entry| entry.0)
    }

    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether this is `long` or `double`, or in a frame the first of their two slots.
    #[inline]
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::LONG | Self::DOUBLE)
    }

    #[inline]
    pub const fn is_second_half(self) -> bool {
        matches!(self, Self::LONG_SECOND | Self::DOUBLE_SECOND)
    }

    /// What the second slot of a `long` or `double` holds.
    #[inline]
    pub const fn second_half(self) -> Self {
        Self(self.0 + 2)
    }

    /// Adds the one or two slots that a value takes.
    #[inline]
    pub fn append_to(self, slots: &mut Vec<Self>) {
        slots.push(self);
        if self.is_wide() {
            slots.push(self.second_half());
        }
    }

    /// Whether this is a usable value of one slot.
    #[inline]
    pub const fn is_category_1(self) -> bool {
        self.0 >= Self::INT.0
    }

    /// Whether this is a class, an array or `null`.
    #[inline]
    pub const fn is_reference(self) -> bool {
        self.0 >= Self::NULL.0
    }

    #[inline]
    pub const fn is_reference_or_uninitialized(self) -> bool {
        self.0 >= UNINITIALIZED
    }

    #[inline]
    pub const fn is_uninitialized(self) -> bool {
        self.is_reference_or_uninitialized() && !self.is_reference()
    }

    #[inline]
    pub const fn is_array(self) -> bool {
        self.0 >= DIMENSION
    }

    /// Whether the JVM gives every array this supertype, `Object` aside.
    pub const fn is_array_interface(self) -> bool {
        matches!(self, Self::CLONEABLE | Self::SERIALIZABLE)
    }

    /// The number of a class that is no array.
    #[inline]
    pub fn class_number(self) -> Option<usize> {
        (FIRST_CLASS..DIMENSION).contains(&self.0).then(|| (self.0 - FIRST_CLASS) as usize)
    }

    /// The `new` that made an uninitialized object.
    #[inline]
    pub fn created_at(self) -> Option<Pc> {
        self.0.wrapping_sub(UNINITIALIZED).try_into().ok()
    }

    /// The subroutine that a return address returns from.
    pub fn subroutine(self) -> Option<u16> {
        self.0.wrapping_sub(RETURN_ADDRESS).try_into().ok()
    }

    #[inline]
    pub const fn dimensions(self) -> u8 {
        (self.0 / DIMENSION) as u8
    }

    #[inline]
    pub const fn element(self) -> Self {
        Self(self.0 % DIMENSION)
    }

    /// The array of this type's element with so many dimensions.
    #[inline]
    pub const fn with_dimensions(self, dimensions: u8) -> Self {
        Self(self.element().0 + dimensions as u32 * DIMENSION)
    }

    /// The array of this type, unless it would have more than 255 dimensions.
    pub fn array(self) -> Option<Self> {
        self.0.checked_add(DIMENSION).map(Self)
    }

    /// What an array holds; `null` holds `null`. `TOP` for any other type.
    #[inline]
    pub fn component(self) -> Self {
        if self == Self::NULL { self } else { Self(self.0.saturating_sub(DIMENSION)) }
    }

    /// The type on the stack: `boolean`, `byte`, `char` and `short` compute as `int`.
    #[inline]
    pub fn computational(self) -> Self {
        if (Self::BOOLEAN..=Self::SHORT).contains(&self) { Self::INT } else { self }
    }
}
