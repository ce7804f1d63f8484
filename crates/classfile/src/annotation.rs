//! Annotations (JVMS 4.7.16). The JVM does not check their contents, so decoding them can fail in any class.

use crate::{Attributes, FormatError, PoolIndex, Reader};

/// How deeply annotations and arrays may nest in an element value.
pub const MAX_NESTING: usize = 256;

/// One annotation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    /// The descriptor of the annotation interface.
    pub descriptor: PoolIndex,
    /// Each element's name and value.
    pub elements: Vec<(PoolIndex, ElementValue)>,
}

/// The value of an annotation's element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ElementValue {
    /// A primitive (by its descriptor's letter) or a string (`s`), and its constant.
    Constant(u8, PoolIndex),
    /// An enum's descriptor and the name of one of its constants.
    Enum(PoolIndex, PoolIndex),
    /// A class, by its descriptor.
    Class(PoolIndex),
    /// A nested annotation.
    Annotation(Annotation),
    /// An array.
    Array(Vec<ElementValue>),
}

impl Annotation {
    /// Reads one `annotation` structure.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, FormatError> {
        Self::read_nested(reader, 0)
    }

    fn read_nested(reader: &mut Reader<'_>, depth: usize) -> Result<Self, FormatError> {
        let descriptor = reader.index()?;
        let elements = reader.list(|reader| Ok((reader.index()?, ElementValue::read_nested(reader, depth)?)))?;
        Ok(Self { descriptor, elements })
    }

    /// The annotations that reflection sees among these attributes; none if they are malformed.
    pub fn visible(attributes: Attributes<'_>) -> Vec<Self> {
        let table = attributes.named(b"RuntimeVisibleAnnotations");
        table.and_then(|table| Reader::new(table.data).list(Self::read).ok()).unwrap_or_default()
    }
}

impl ElementValue {
    /// Reads one `element_value` structure.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, FormatError> {
        Self::read_nested(reader, 0)
    }

    fn read_nested(reader: &mut Reader<'_>, depth: usize) -> Result<Self, FormatError> {
        if depth >= MAX_NESTING {
            return Err(FormatError::malformed(format!("Annotation nested over {MAX_NESTING} deep"), reader.offset()));
        }
        Ok(match reader.u1()? {
            tag @ (b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's') => {
                Self::Constant(tag, reader.index()?)
            }
            b'e' => Self::Enum(reader.index()?, reader.index()?),
            b'c' => Self::Class(reader.index()?),
            b'@' => Self::Annotation(Annotation::read_nested(reader, depth + 1)?),
            b'[' => Self::Array(reader.list(|reader| Self::read_nested(reader, depth + 1))?),
            tag => return Err(FormatError::malformed(format!("Unknown element value tag {tag}"), reader.offset())),
        })
    }

    /// The members of an array, or this value alone.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Array(members) => members,
            single => std::slice::from_ref(single),
        }
    }
}
