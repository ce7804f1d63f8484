//! The constant pool (JVMS 4.4).

use std::fmt;

use crate::Signature;

/// An index into the constant pool. 0 names no entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PoolIndex(pub u16);

impl PoolIndex {
    /// `None` for 0, which optional references use.
    #[inline]
    pub fn optional(self) -> Option<Self> {
        (self.0 != 0).then_some(self)
    }
}

impl From<PoolIndex> for usize {
    #[inline]
    fn from(index: PoolIndex) -> Self {
        index.0.into()
    }
}

impl fmt::Display for PoolIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The kind of a constant (JVMS table 4.4-B).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
#[allow(missing_docs, reason = "the variants are the specification's names")]
pub enum Tag {
    /// Index 0, the slot after a `long` or `double`, or an index past the end.
    #[default]
    Unusable = 0,
    Utf8 = 1,
    Integer = 3,
    Float = 4,
    Long = 5,
    Double = 6,
    Class = 7,
    String = 8,
    Fieldref = 9,
    Methodref = 10,
    InterfaceMethodref = 11,
    NameAndType = 12,
    MethodHandle = 15,
    MethodType = 16,
    Dynamic = 17,
    InvokeDynamic = 18,
    Module = 19,
    Package = 20,
}

impl Tag {
    /// The kind that a file's tag stands for.
    #[inline]
    pub fn from_number(number: u8) -> Option<Self> {
        use Tag::*;
        let (first, tags): (u8, &[Self]) = match number {
            ..3 => (1, &[Utf8]),
            3..15 => (
                3,
                &[Integer, Float, Long, Double, Class, String, Fieldref, Methodref, InterfaceMethodref, NameAndType],
            ),
            15.. => (15, &[MethodHandle, MethodType, Dynamic, InvokeDynamic, Module, Package]),
        };
        tags.get(usize::from(number.checked_sub(first)?)).copied()
    }

    /// The specification's name, without `CONSTANT_`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unusable => "",
            Self::Utf8 => "Utf8",
            Self::Integer => "Integer",
            Self::Float => "Float",
            Self::Long => "Long",
            Self::Double => "Double",
            Self::Class => "Class",
            Self::String => "String",
            Self::Fieldref => "Fieldref",
            Self::Methodref => "Methodref",
            Self::InterfaceMethodref => "InterfaceMethodref",
            Self::NameAndType => "NameAndType",
            Self::MethodHandle => "MethodHandle",
            Self::MethodType => "MethodType",
            Self::Dynamic => "Dynamic",
            Self::InvokeDynamic => "InvokeDynamic",
            Self::Module => "Module",
            Self::Package => "Package",
        }
    }

    /// The bytes that follow the tag; for `Utf8`, without the text.
    pub fn size(self) -> usize {
        use Tag::*;
        match self {
            Unusable => 0,
            Utf8 | Class | String | MethodType | Module | Package => 2,
            MethodHandle => 3,
            Integer | Float | Fieldref | Methodref | InterfaceMethodref | NameAndType | Dynamic | InvokeDynamic => 4,
            Long | Double => 8,
        }
    }

    /// The indexes that such an entry takes up (JVMS 4.4.5).
    pub fn slots(self) -> u16 {
        1 + u16::from(matches!(self, Self::Long | Self::Double))
    }

    /// Whether `ldc` or a bootstrap method can take such a constant (JVMS table 4.4-C).
    pub fn is_loadable(self) -> bool {
        use Tag::*;
        matches!(self, Integer | Float | Long | Double | Class | String | MethodHandle | MethodType | Dynamic)
    }
}

/// What a method handle does (JVMS table 5.4.3.5-A).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[allow(missing_docs, reason = "the variants are the specification's names")]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    /// The kind with this number.
    pub fn from_number(number: u16) -> Option<Self> {
        use ReferenceKind::*;
        let fields = [GetField, GetStatic, PutField, PutStatic];
        let methods = [InvokeVirtual, InvokeStatic, InvokeSpecial, NewInvokeSpecial, InvokeInterface];
        fields.into_iter().chain(methods).find(|&kind| kind as u16 == number)
    }

    /// The instruction that behaves as such a handle does.
    pub fn opcode(self) -> crate::Opcode {
        use crate::Opcode;
        match self {
            Self::GetField => Opcode::Getfield,
            Self::GetStatic => Opcode::Getstatic,
            Self::PutField => Opcode::Putfield,
            Self::PutStatic => Opcode::Putstatic,
            Self::InvokeVirtual => Opcode::Invokevirtual,
            Self::InvokeStatic => Opcode::Invokestatic,
            Self::InvokeSpecial | Self::NewInvokeSpecial => Opcode::Invokespecial,
            Self::InvokeInterface => Opcode::Invokeinterface,
        }
    }
}

/// One entry, with its references to others left as indexes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants and fields are the specification's names")]
pub enum Constant<'a> {
    Unusable,
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class { name: PoolIndex },
    String { value: PoolIndex },
    Fieldref { class: PoolIndex, name_and_type: PoolIndex },
    Methodref { class: PoolIndex, name_and_type: PoolIndex },
    InterfaceMethodref { class: PoolIndex, name_and_type: PoolIndex },
    NameAndType { name: PoolIndex, descriptor: PoolIndex },
    MethodHandle { kind: ReferenceKind, reference: PoolIndex },
    MethodType { descriptor: PoolIndex },
    Dynamic { bootstrap: u16, name_and_type: PoolIndex },
    InvokeDynamic { bootstrap: u16, name_and_type: PoolIndex },
    Module { name: PoolIndex },
    Package { name: PoolIndex },
}

/// A symbolic reference to a field or a method (JVMS 4.4.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// `Fieldref`, `Methodref` or `InterfaceMethodref`.
    pub tag: Tag,
    /// The entry that names the class.
    pub class: PoolIndex,
    /// The class in which the search starts.
    pub class_name: &'a [u8],
    /// The member's name and descriptor.
    pub signature: Signature<'a>,
}

/// An indexed entry: enough to answer most questions without going back to the file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    /// For text and numbers, where the value starts in the file; otherwise, in its low half, the second operand.
    pub(crate) second: u32,
    /// For text, its length; otherwise the first operand.
    pub(crate) first: u16,
    pub(crate) tag: Tag,
    /// The grammars that the format checks have found this text to follow.
    pub(crate) proven: u8,
}

impl Entry {
    #[inline]
    pub(crate) fn text(self, file: &[u8]) -> &[u8] {
        let start = self.second as usize;
        if self.tag == Tag::Utf8 { &file[start..start + usize::from(self.first)] } else { &[] }
    }

    #[inline]
    pub(crate) fn operands(self) -> (PoolIndex, PoolIndex) {
        (PoolIndex(self.first), PoolIndex(self.second as u16))
    }
}

/// A view of a class file's constants. Asking for the wrong kind of entry gives empty text or `None`, never a panic.
#[derive(Clone, Copy, Debug)]
pub struct Pool<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) entries: &'a [Entry],
}

impl<'a> Pool<'a> {
    /// The file's `constant_pool_count`: one more than the last index.
    #[inline]
    pub fn count(self) -> usize {
        self.entries.len()
    }

    /// Every index from 1 on, the unusable ones too.
    pub fn indexes(self) -> impl Iterator<Item = PoolIndex> + use<> {
        (1..self.entries.len() as u16).map(PoolIndex)
    }

    #[inline]
    pub(crate) fn entry(self, index: PoolIndex) -> Entry {
        self.entries.get(usize::from(index)).copied().unwrap_or_default()
    }

    /// The kind of an entry.
    #[inline]
    pub fn tag(self, index: PoolIndex) -> Tag {
        self.entry(index).tag
    }

    /// The two operands of an entry that refers to others, whatever its kind.
    #[inline]
    pub fn operands(self, index: PoolIndex) -> (PoolIndex, PoolIndex) {
        self.entry(index).operands()
    }

    /// The text of a `Utf8` entry.
    #[inline]
    pub fn utf8(self, index: PoolIndex) -> &'a [u8] {
        self.entry(index).text(self.bytes)
    }

    /// The text that a `Class`, `String`, `MethodType`, `Module` or `Package` entry refers to.
    #[inline]
    pub fn name(self, index: PoolIndex) -> &'a [u8] {
        self.utf8(self.operands(index).0)
    }

    /// The name and descriptor of a `NameAndType` entry.
    #[inline]
    pub fn name_and_type(self, index: PoolIndex) -> Signature<'a> {
        let (name, descriptor) = self.operands(index);
        Signature { name: self.utf8(name), descriptor: self.utf8(descriptor) }
    }

    /// A `Fieldref`, `Methodref` or `InterfaceMethodref` entry.
    #[inline]
    pub fn member_ref(self, index: PoolIndex) -> Option<MemberRef<'a>> {
        let entry = self.entry(index);
        let (class, name_and_type) = entry.operands();
        matches!(entry.tag, Tag::Fieldref | Tag::Methodref | Tag::InterfaceMethodref).then(|| MemberRef {
            tag: entry.tag,
            class,
            class_name: self.name(class),
            signature: self.name_and_type(name_and_type),
        })
    }

    /// Any entry.
    #[inline]
    pub fn get(self, index: PoolIndex) -> Constant<'a> {
        let entry = self.entry(index);
        let (first, second) = entry.operands();
        match entry.tag {
            Tag::Unusable => Constant::Unusable,
            Tag::Utf8 => Constant::Utf8(self.utf8(index)),
            Tag::Integer => Constant::Integer(i32::from_be_bytes(self.number(entry))),
            Tag::Float => Constant::Float(f32::from_be_bytes(self.number(entry))),
            Tag::Long => Constant::Long(i64::from_be_bytes(self.number(entry))),
            Tag::Double => Constant::Double(f64::from_be_bytes(self.number(entry))),
            Tag::Class => Constant::Class { name: first },
            Tag::String => Constant::String { value: first },
            Tag::Fieldref => Constant::Fieldref { class: first, name_and_type: second },
            Tag::Methodref => Constant::Methodref { class: first, name_and_type: second },
            Tag::InterfaceMethodref => Constant::InterfaceMethodref { class: first, name_and_type: second },
            Tag::NameAndType => Constant::NameAndType { name: first, descriptor: second },
            Tag::MethodHandle => ReferenceKind::from_number(first.0)
                .map_or(Constant::Unusable, |kind| Constant::MethodHandle { kind, reference: second }),
            Tag::MethodType => Constant::MethodType { descriptor: first },
            Tag::Dynamic => Constant::Dynamic { bootstrap: first.0, name_and_type: second },
            Tag::InvokeDynamic => Constant::InvokeDynamic { bootstrap: first.0, name_and_type: second },
            Tag::Module => Constant::Module { name: first },
            Tag::Package => Constant::Package { name: first },
        }
    }

    fn number<const N: usize>(self, entry: Entry) -> [u8; N] {
        std::array::from_fn(|i| self.bytes[entry.second as usize + i])
    }
}
