//! The `ClassFile` structure (JVMS 4.1).

use std::borrow::Cow;
use std::fmt;

use crate::pool::Entry;
use crate::{
    Attribute, Attributes, BootstrapMethod, ClassFlags, Code, EnclosingMethod, FieldInfo, FormatError, InnerClass,
    MethodInfo, Pool, PoolIndex, Reader, RecordComponent, Rules, Signature, SignatureIndex, format,
};

/// A class file's version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// 44 plus the Java release that introduced it.
    pub major: u16,
    /// 65535 if the class uses preview features.
    pub minor: u16,
}

impl Version {
    /// The major version of a Java release.
    pub const fn major_of(release: u16) -> u16 {
        release.saturating_add(44)
    }

    /// The first Java release that can load this version.
    pub const fn release(self) -> u16 {
        self.major.saturating_sub(44)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Where things are in a class file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index {
    pub(crate) version: Version,
    pub(crate) entries: Vec<Entry>,
    pub(crate) flags: u16,
    pub(crate) this_class: PoolIndex,
    pub(crate) super_class: PoolIndex,
    pub(crate) interfaces: Vec<PoolIndex>,
    pub(crate) fields: Vec<FieldInfo>,
    pub(crate) methods: Vec<MethodInfo>,
    pub(crate) field_index: SignatureIndex,
    pub(crate) method_index: SignatureIndex,
    pub(crate) attributes: u32,
    pub(crate) bootstrap_methods: Vec<u32>,
}

/// A class file that passed the format checks. It keeps its bytes and decodes them on demand.
#[derive(Clone, Debug)]
pub struct ClassFile {
    bytes: Cow<'static, [u8]>,
    index: Index,
}

impl ClassFile {
    /// Checks and indexes a class file. `expected_name` is the internal name that it was asked for by, if any.
    pub fn parse(
        bytes: impl Into<Cow<'static, [u8]>>,
        expected_name: Option<&[u8]>,
        rules: Rules,
    ) -> Result<Self, FormatError> {
        let bytes = bytes.into();
        let (index, verdict) = format::check(&bytes, expected_name, rules);
        verdict.map(|()| Self { bytes, index })
    }

    /// Indexes a file under [`Rules::STRUCTURE`] up to its first fault, if any. What follows the fault is absent.
    pub fn salvage(bytes: Vec<u8>) -> (Self, Option<FormatError>) {
        let (mut index, verdict) = format::check(&bytes, None, Rules::STRUCTURE);
        if index.attributes == 0 {
            index.attributes = u32::MAX;
        }
        (Self { bytes: bytes.into(), index }, verdict.err())
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Gives the buffer back, for reuse.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes.into_owned()
    }

    /// The version.
    #[inline]
    pub fn version(&self) -> Version {
        self.index.version
    }

    /// The constant pool.
    #[inline]
    pub fn pool(&self) -> Pool<'_> {
        Pool { bytes: &self.bytes, entries: &self.index.entries }
    }

    /// The flags that the JVM recognizes.
    pub fn flags(&self) -> ClassFlags {
        ClassFlags::from_bits_retain(self.index.flags)
    }

    /// The entry that names this class.
    pub fn this_class(&self) -> PoolIndex {
        self.index.this_class
    }

    /// The internal name of this class.
    pub fn name(&self) -> &[u8] {
        self.pool().name(self.index.this_class)
    }

    /// The entry that names the superclass; only `Object` has none.
    pub fn super_class(&self) -> Option<PoolIndex> {
        self.index.super_class.optional()
    }

    /// The internal name of the superclass.
    pub fn super_name(&self) -> Option<&[u8]> {
        self.super_class().map(|index| self.pool().name(index))
    }

    /// The entries that name the direct superinterfaces.
    pub fn interfaces(&self) -> &[PoolIndex] {
        &self.index.interfaces
    }

    /// The internal names of the direct superinterfaces.
    pub fn interface_names(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.index.interfaces.iter().map(|&index| self.pool().name(index))
    }

    /// The fields, in the file's order.
    pub fn fields(&self) -> &[FieldInfo] {
        &self.index.fields
    }

    /// The methods, in the file's order.
    pub fn methods(&self) -> &[MethodInfo] {
        &self.index.methods
    }

    /// The fields by signature.
    pub fn field_index(&self) -> &SignatureIndex {
        &self.index.field_index
    }

    /// The methods by signature.
    pub fn method_index(&self) -> &SignatureIndex {
        &self.index.method_index
    }

    /// A field's name and descriptor.
    #[inline]
    pub fn field_signature(&self, field: &FieldInfo) -> Signature<'_> {
        Signature::new(self.pool().utf8(field.name), self.pool().utf8(field.descriptor))
    }

    /// A method's name and descriptor.
    #[inline]
    pub fn method_signature(&self, method: &MethodInfo) -> Signature<'_> {
        Signature::new(self.pool().utf8(method.name), self.pool().utf8(method.descriptor))
    }

    /// A method's body; `None` if it is abstract or native.
    #[inline(always)]
    pub fn code(&self, method: &MethodInfo) -> Option<Code<'_>> {
        if method.code == 0 { None } else { Code::read(self.pool(), method).ok() }
    }

    /// The attributes of the class.
    pub fn attributes(&self) -> Attributes<'_> {
        Attributes::at(self.pool(), self.index.attributes as usize)
    }

    /// The attributes of a field.
    pub fn field_attributes(&self, field: &FieldInfo) -> Attributes<'_> {
        Attributes::at(self.pool(), field.offset as usize + 6)
    }

    /// The attributes of a method.
    pub fn method_attributes(&self, method: &MethodInfo) -> Attributes<'_> {
        Attributes::at(self.pool(), method.offset as usize + 6)
    }

    /// An attribute of the class that the JVM ignores before version `since` (JVMS table 4.7-B).
    fn attribute_since(&self, name: &[u8], since: u16) -> Option<Attribute<'_>> {
        if self.version().major >= since { self.attributes().named(name) } else { None }
    }

    fn class_names<'a>(&'a self, attribute: Attribute<'a>) -> impl Iterator<Item = &'a [u8]> {
        attribute.indexes().map(|index| self.pool().name(index))
    }

    /// The name of the source file.
    pub fn source_file(&self) -> Option<&[u8]> {
        Some(self.pool().utf8(self.attributes().named(b"SourceFile")?.index()?))
    }

    /// The class that this one claims as its nest host.
    pub fn nest_host(&self) -> Option<&[u8]> {
        Some(self.pool().name(self.attribute_since(b"NestHost", 55)?.index()?))
    }

    /// The classes that this one accepts into its nest.
    pub fn nest_members(&self) -> impl Iterator<Item = &[u8]> {
        self.attribute_since(b"NestMembers", 55).into_iter().flat_map(|attribute| self.class_names(attribute))
    }

    /// The subclasses that this class permits; `None` if it is not sealed.
    pub fn permitted_subclasses(&self) -> Option<impl Iterator<Item = &[u8]>> {
        self.attribute_since(b"PermittedSubclasses", 61).map(|attribute| self.class_names(attribute))
    }

    /// The checked exceptions that a method declares.
    pub fn declared_exceptions(&self, method: &MethodInfo) -> impl Iterator<Item = &[u8]> {
        self.method_attributes(method)
            .named(b"Exceptions")
            .into_iter()
            .flat_map(|attribute| self.class_names(attribute))
    }

    /// The rows of `InnerClasses`.
    pub fn inner_classes(&self) -> impl Iterator<Item = InnerClass> {
        self.attributes().named(b"InnerClasses").into_iter().flat_map(|table| table.rows()).map(InnerClass::from_row)
    }

    /// Where a local or anonymous class is declared.
    pub fn enclosing_method(&self) -> Option<EnclosingMethod> {
        EnclosingMethod::read(&mut Reader::new(self.attribute_since(b"EnclosingMethod", 49)?.data)).ok()
    }

    /// The components of a record; `None` if the class has no `Record` attribute.
    pub fn record_components(&self) -> Option<Vec<RecordComponent<'_>>> {
        let mut reader = Reader::at(&self.bytes, self.attribute_since(b"Record", 60)?.offset);
        reader.list(|reader| RecordComponent::read(self.pool(), reader)).ok()
    }

    /// An entry of `BootstrapMethods`.
    pub fn bootstrap_method(&self, number: u16) -> Option<BootstrapMethod<'_>> {
        let offset = *self.index.bootstrap_methods.get(usize::from(number))?;
        BootstrapMethod::read(&mut Reader::at(&self.bytes, offset as usize)).ok()
    }
}
