//! Why a class file was refused.

use std::fmt;

pub(crate) const TRUNCATED: &str = "Truncated class file";

/// The Java error that a refusal becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FormatErrorKind {
    /// `ClassFormatError`.
    Malformed,
    /// `UnsupportedClassVersionError`.
    UnsupportedVersion,
    /// `NoClassDefFoundError`: the file holds another class than the one asked for.
    WrongName,
    /// `NoClassDefFoundError`: the file is a module descriptor.
    NotAClass,
}

/// A failed format check (JVMS 4.8).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(Box<Refusal>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Refusal {
    kind: FormatErrorKind,
    message: String,
    offset: usize,
    is_metadata: bool,
    interfaces: Vec<Box<[u8]>>,
}

impl FormatError {
    #[cold]
    pub(crate) fn new(kind: FormatErrorKind, message: String, offset: usize) -> Self {
        Self(Box::new(Refusal { kind, message, offset, is_metadata: false, interfaces: Vec::new() }))
    }

    /// A `ClassFormatError` found `offset` bytes into the file.
    #[cold]
    pub fn malformed(message: impl Into<String>, offset: usize) -> Self {
        Self::new(FormatErrorKind::Malformed, message.into(), offset)
    }

    pub(crate) fn after_interfaces(mut self, interfaces: Vec<Box<[u8]>>) -> Self {
        self.0.interfaces = interfaces;
        self
    }

    /// The Java error that this becomes.
    pub fn kind(&self) -> FormatErrorKind {
        self.0.kind
    }

    pub(crate) fn about_metadata(mut self) -> Self {
        self.0.is_metadata = true;
        self
    }

    /// Whether the file is well formed but declares what no class may: illegal flags, a member twice, no superclass.
    pub fn is_metadata(&self) -> bool {
        self.0.is_metadata
    }

    /// HotSpot's message.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the bytes ended in the middle of an item.
    pub fn is_truncation(&self) -> bool {
        self.message() == TRUNCATED
    }

    /// How far into the file the parser had read.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The superinterfaces named before the fault. HotSpot loads each as it reads it, so their errors come first.
    pub fn interfaces(&self) -> impl Iterator<Item = &[u8]> {
        self.0.interfaces.iter().map(|name| &**name)
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for FormatError {}
