//! Reads the `StackMapTable` attribute (JVMS 4.7.4), a piece at a time.

use std::fmt;

use crate::{Pc, PoolIndex};

/// How a frame differs from the one before it, and so what follows it in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// The same locals and an empty stack.
    Same {
        /// Whether the offset takes two bytes of its own.
        extended: bool,
    },
    /// The same locals. The one item on the stack follows.
    OneItem {
        /// Whether the offset takes two bytes of its own.
        extended: bool,
    },
    /// So many locals fewer.
    Chop(u8),
    /// So many more locals follow.
    Append(u8),
    /// A count and the locals follow, then a count and the stack.
    Full,
}

impl FrameKind {
    /// The kind that a `frame_type` stands for, unless that is reserved.
    #[inline]
    pub fn of(frame_type: u8) -> Option<Self> {
        Some(match frame_type {
            0..64 | 251 => Self::Same { extended: frame_type == 251 },
            64..128 | 247 => Self::OneItem { extended: frame_type == 247 },
            128..247 => return None,
            248..251 => Self::Chop(251 - frame_type),
            252..255 => Self::Append(frame_type - 251),
            255 => Self::Full,
        })
    }
}

/// A `verification_type_info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are the specification's names")]
pub enum Item {
    Top,
    Integer,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    Object(PoolIndex),
    Uninitialized(Pc),
}

impl Item {
    /// The item that a tag stands for, unless it is undefined. One that has an operand gets it from `operand`.
    #[inline]
    pub fn of<E>(tag: u8, operand: impl FnOnce() -> Result<u16, E>) -> Result<Option<Self>, E> {
        use Item::*;
        Ok(match tag {
            7 => Some(Object(PoolIndex(operand()?))),
            8 => Some(Uninitialized(operand()?)),
            _ => [Top, Integer, Float, Double, Long, Null, UninitializedThis].get(usize::from(tag)).copied(),
        })
    }
}

/// Why a table cannot be read. It is displayed in HotSpot's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableError {
    /// It ends too early.
    Truncated,
    /// A frame is of no defined kind.
    ReservedFrame,
    /// An item has no defined tag.
    UnknownItem,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Truncated => "access beyond the end of attribute",
            Self::ReservedFrame => "reserved frame type",
            Self::UnknownItem => "bad verification type",
        })
    }
}

/// What is left of a table.
#[derive(Clone, Debug)]
pub struct Entries<'a> {
    rest: &'a [u8],
    /// The position that an offset of 0 means.
    base: u32,
}

impl<'a> Entries<'a> {
    /// Starts on the attribute's contents, and gives the number of frames.
    #[inline]
    pub fn new(table: &'a [u8]) -> Result<(u16, Self), TableError> {
        let mut entries = Self { rest: table, base: 0 };
        Ok((entries.count()?, entries))
    }

    /// Whether every byte has been read.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    fn byte(&mut self) -> Result<u8, TableError> {
        self.rest.split_off_first().copied().ok_or(TableError::Truncated)
    }

    /// Reads one of the counts of a full frame.
    #[inline]
    pub fn count(&mut self) -> Result<u16, TableError> {
        let (&bytes, rest) = self.rest.split_first_chunk().ok_or(TableError::Truncated)?;
        self.rest = rest;
        Ok(u16::from_be_bytes(bytes))
    }

    /// Reads the start of a frame: its position in the code, which may be out of range, and its kind.
    #[inline]
    pub fn frame(&mut self) -> Result<(u32, FrameKind), TableError> {
        let tag = self.byte()?;
        let offset = if tag < 128 { u16::from(tag % 64) } else { self.count()? };
        let kind = FrameKind::of(tag).ok_or(TableError::ReservedFrame)?;
        let pc = self.base.saturating_add(offset.into());
        self.base = pc.saturating_add(1);
        Ok((pc, kind))
    }

    /// Reads one type.
    #[inline]
    pub fn item(&mut self) -> Result<Item, TableError> {
        Item::of(self.byte()?, || self.count())?.ok_or(TableError::UnknownItem)
    }
}
