//! Attributes (JVMS 4.7), decoded on demand.

use crate::reader::{columns, indexes};
use crate::{ClassFlags, FormatError, Pc, Pool, PoolIndex, Reader};

/// One attribute, undecoded.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// Its contents.
    pub data: &'a [u8],
    /// Where the contents start in the file.
    pub offset: usize,
}

impl<'a> Attribute<'a> {
    /// The contents as a single index, as in `Signature` or `SourceFile`.
    pub fn index(&self) -> Option<PoolIndex> {
        Reader::new(self.data).index().ok()
    }

    /// The contents as a counted list of indexes, as in `Exceptions` or `NestMembers`.
    pub fn indexes(&self) -> impl ExactSizeIterator<Item = PoolIndex> + Clone + use<'a> {
        indexes(self.rows())
    }

    /// The contents as a counted table with rows of `SIZE` bytes.
    pub fn rows<const SIZE: usize>(&self) -> &'a [[u8; SIZE]] {
        Reader::new(self.data).table().unwrap_or_default()
    }
}

/// The attributes of a class, a member, a record component or a method's code.
#[derive(Clone, Debug)]
pub struct Attributes<'a> {
    pool: Pool<'a>,
    reader: Reader<'a>,
    left: u16,
}

impl<'a> Attributes<'a> {
    /// The table whose `attributes_count` stands at `offset` in the file.
    pub fn at(pool: Pool<'a>, offset: usize) -> Self {
        let mut reader = Reader::at(pool.bytes, offset);
        Self { pool, left: reader.u2().unwrap_or(0), reader }
    }

    /// The first attribute with this name.
    pub fn named(mut self, name: &[u8]) -> Option<Attribute<'a>> {
        self.find(|attribute| attribute.name == name)
    }

    /// Where the table ends in the file.
    pub fn end(mut self) -> usize {
        while self.next().is_some() {}
        self.reader.offset()
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = Attribute<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let name = self.pool.utf8(self.reader.index().ok()?);
        let length = self.reader.u4().ok()?;
        let offset = self.reader.offset();
        Some(Attribute { name, data: self.reader.take(length as usize).ok()?, offset })
    }
}

/// A row of `InnerClasses` (JVMS 4.7.6).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InnerClass {
    /// The nested class.
    pub inner: PoolIndex,
    /// The class that it is a member of, unless it is local or anonymous.
    pub outer: Option<PoolIndex>,
    /// Its simple name, unless it is anonymous.
    pub name: Option<PoolIndex>,
    /// The bits of its [`ClassFlags`], as in the file.
    pub flag_bits: u16,
}

impl InnerClass {
    /// Decodes a row.
    pub fn from_row(row: &[u8; 8]) -> Self {
        let [inner, outer, name, flag_bits] = columns(row);
        Self {
            inner: PoolIndex(inner),
            outer: PoolIndex(outer).optional(),
            name: PoolIndex(name).optional(),
            flag_bits,
        }
    }

    /// Its flags as declared in source.
    pub fn flags(&self) -> ClassFlags {
        ClassFlags::from_bits_truncate(self.flag_bits)
    }
}

/// The `EnclosingMethod` attribute (JVMS 4.7.7).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    /// The enclosing class.
    pub class: PoolIndex,
    /// The method's `NameAndType`, unless the class stands in an initializer.
    pub method: Option<PoolIndex>,
}

impl EnclosingMethod {
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, FormatError> {
        Ok(Self { class: reader.index()?, method: reader.index()?.optional() })
    }
}

/// A row of `LocalVariableTable` or `LocalVariableTypeTable` (JVMS 4.7.13, 4.7.14).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    /// Where the variable comes into scope.
    pub start: Pc,
    /// For how many bytes of code.
    pub length: u16,
    /// Its name.
    pub name: PoolIndex,
    /// Its descriptor or generic signature.
    pub descriptor: PoolIndex,
    /// Its slot.
    pub slot: u16,
}

impl LocalVariable {
    /// Decodes a row.
    #[inline]
    pub fn from_row(row: &[u8; 10]) -> Self {
        let [start, length, name, descriptor, slot] = columns(row);
        Self { start, length, name: PoolIndex(name), descriptor: PoolIndex(descriptor), slot }
    }
}

/// An entry of `BootstrapMethods` (JVMS 4.7.23).
#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    /// The `MethodHandle` to call.
    pub handle: PoolIndex,
    arguments: &'a [[u8; 2]],
}

impl<'a> BootstrapMethod<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self, FormatError> {
        Ok(Self { handle: reader.index()?, arguments: reader.table()? })
    }

    /// The static arguments.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = PoolIndex> + Clone + use<'a> {
        indexes(self.arguments)
    }
}

/// A component of a `Record` attribute (JVMS 4.7.30).
#[derive(Clone, Debug)]
pub struct RecordComponent<'a> {
    /// Its name.
    pub name: PoolIndex,
    /// Its descriptor.
    pub descriptor: PoolIndex,
    /// Its attributes.
    pub attributes: Attributes<'a>,
}

impl<'a> RecordComponent<'a> {
    pub(crate) fn read(pool: Pool<'a>, reader: &mut Reader<'a>) -> Result<Self, FormatError> {
        let (name, descriptor) = (reader.index()?, reader.index()?);
        let attributes = Attributes::at(pool, reader.offset());
        *reader = Reader::at(pool.bytes, attributes.clone().end());
        Ok(Self { name, descriptor, attributes })
    }
}
