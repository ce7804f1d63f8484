//! A cursor over big-endian class file data.

use crate::{FormatError, PoolIndex};

/// Reads forward through bytes; running off their end is "Truncated class file".
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, length: bytes.len() }
    }

    /// A reader at `offset` in `bytes`, or at their end.
    pub fn at(bytes: &'a [u8], offset: usize) -> Self {
        Self { rest: bytes.get(offset..).unwrap_or_default(), length: bytes.len() }
    }

    /// The position from the start of the bytes.
    #[inline]
    pub fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    /// What has not been read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Takes the next `count` bytes.
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], FormatError> {
        let (taken, rest) = self.rest.split_at_checked(count).ok_or_else(|| truncated(self.length))?;
        self.rest = rest;
        Ok(taken)
    }

    /// Takes the next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], FormatError> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(|| truncated(self.length))?;
        self.rest = rest;
        Ok(*taken)
    }

    /// Reads one byte.
    #[inline]
    pub fn u1(&mut self) -> Result<u8, FormatError> {
        self.array().map(u8::from_be_bytes)
    }

    /// Reads two bytes.
    #[inline]
    pub fn u2(&mut self) -> Result<u16, FormatError> {
        self.array().map(u16::from_be_bytes)
    }

    /// Reads four bytes.
    #[inline]
    pub fn u4(&mut self) -> Result<u32, FormatError> {
        self.array().map(u32::from_be_bytes)
    }

    /// Reads an index into the constant pool.
    #[inline]
    pub fn index(&mut self) -> Result<PoolIndex, FormatError> {
        self.u2().map(PoolIndex)
    }

    /// Reads a two-byte count and that many rows of `SIZE` bytes.
    #[inline]
    pub fn table<const SIZE: usize>(&mut self) -> Result<&'a [[u8; SIZE]], FormatError> {
        let count = usize::from(self.u2()?);
        Ok(self.take(count * SIZE)?.as_chunks().0)
    }

    /// Reads a two-byte count and that many indexes.
    pub fn indexes(&mut self) -> Result<impl ExactSizeIterator<Item = PoolIndex> + Clone + use<'a>, FormatError> {
        Ok(indexes(self.table()?))
    }

    /// Reads a two-byte count and that many items of any size.
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, FormatError>,
    ) -> Result<Vec<T>, FormatError> {
        (0..self.u2()?).map(|_| item(self)).collect()
    }
}

#[cold]
pub(crate) fn truncated(length: usize) -> FormatError {
    FormatError::malformed(crate::error::TRUNCATED, length)
}

pub(crate) fn indexes(rows: &[[u8; 2]]) -> impl ExactSizeIterator<Item = PoolIndex> + Clone + use<'_> {
    rows.iter().map(|&row| PoolIndex(u16::from_be_bytes(row)))
}

/// The two-byte columns of a table's row.
#[inline]
pub(crate) fn columns<const SIZE: usize, const COLUMNS: usize>(row: &[u8; SIZE]) -> [u16; COLUMNS] {
    const { assert!(SIZE == 2 * COLUMNS) };
    std::array::from_fn(|i| u16::from_be_bytes([row[2 * i], row[2 * i + 1]]))
}
