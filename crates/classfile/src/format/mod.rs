//! Format checking (JVMS 4.8): one pass over the file that checks it and builds its index.

/// Refuses the file, with a message that ends in the class's name, unless a condition holds.
macro_rules! require {
    ($parser:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($parser.refuse(format_args!($($message)+)));
        }
    };
}

mod attributes;
mod class_attributes;
mod code;
mod constants;
mod grammar;
mod header;
mod members;
mod modifiers;
mod names;

use std::borrow::Cow;
use std::fmt;

use crate::class::Index;
use crate::{FormatError, Pool, PoolIndex, Reader, Tag, text};

/// How much of the format is checked. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    /// Only what indexing needs. Any version is taken, and so is `module-info`.
    Structure,
    /// What HotSpot checks when verification is off, as it is for the JDK's own classes.
    Trusted,
    /// Everything: what HotSpot asks of every loader but the bootstrap loader.
    Strict,
}

/// The JVM that a class file is checked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// The JDK's feature release, such as 17. It sets the newest version, and some rules and messages.
    pub release: u16,
    /// Whether `--enable-preview` is on.
    pub preview: bool,
    /// How much is checked.
    pub checks: Checks,
}

impl Rules {
    /// For tools that show a file rather than load it.
    pub const STRUCTURE: Self = Self { release: u16::MAX, preview: true, checks: Checks::Structure };
}

type Result<T = ()> = std::result::Result<T, FormatError>;

struct Parser<'a> {
    bytes: &'a [u8],
    reader: Reader<'a>,
    rules: Rules,
    /// The name for messages: the one asked for, until the file gives its own.
    class_name: &'a [u8],
    index: Index,
    /// One more than the highest bootstrap method that a constant refers to.
    bootstrap_methods_needed: u32,
    /// The first `Module` or `Package` tag, which only a module descriptor may have.
    module_tag: Option<Tag>,
    variables: code::Variables,
    /// What some attribute names were found to be, by the low bits of their index.
    recent_attributes: [Option<(PoolIndex, attributes::Name)>; 64],
}

/// The index, as far as the file is sound, and the verdict.
pub(crate) fn check(bytes: &[u8], expected_name: Option<&[u8]>, rules: Rules) -> (Index, Result) {
    let mut parser = Parser {
        bytes,
        reader: Reader::new(bytes),
        rules,
        class_name: expected_name.unwrap_or(b"<Unknown>"),
        index: Index::default(),
        bootstrap_methods_needed: 0,
        module_tag: None,
        variables: code::Variables::default(),
        recent_attributes: [None; _],
    };
    let verdict = parser.class_file(expected_name).map_err(|error| {
        error.after_interfaces(parser.index.interfaces.iter().map(|&i| parser.pool().name(i).into()).collect())
    });
    (parser.index, verdict)
}

impl<'a> Parser<'a> {
    fn class_file(&mut self, expected_name: Option<&[u8]>) -> Result {
        require!(self, u32::try_from(self.bytes.len()).is_ok(), "More than 4 GB in class file");
        self.magic_and_version()?;
        self.constant_pool()?;
        self.this_class(expected_name)?;
        self.supertypes()?;
        self.fields()?;
        self.methods()?;
        self.class_attributes()?;
        require!(self, self.reader.rest().is_empty(), "Extra bytes at the end of class file");
        self.supertypes_fit().map_err(FormatError::about_metadata)
    }

    /// Whether the checks that go with verification are made.
    #[inline]
    fn verifies(&self) -> bool {
        self.rules.checks == Checks::Strict
    }

    #[inline]
    fn major(&self) -> u16 {
        self.index.version.major
    }

    #[inline]
    fn pool(&self) -> Pool<'_> {
        Pool { bytes: self.bytes, entries: &self.index.entries }
    }

    #[inline]
    fn is(&self, index: PoolIndex, tag: Tag) -> bool {
        self.pool().tag(index) == tag
    }

    /// The text of a `Utf8` entry, borrowed from the file rather than from the parser.
    #[inline]
    fn utf8(&self, index: PoolIndex) -> &'a [u8] {
        self.pool().entry(index).text(self.bytes)
    }

    fn shown(&self, index: PoolIndex) -> Cow<'a, str> {
        text(self.utf8(index))
    }

    fn shown_name(&self) -> Cow<'a, str> {
        text(self.class_name)
    }

    #[inline]
    fn offset(&self) -> u32 {
        self.reader.offset() as u32
    }

    #[cold]
    fn refuse(&self, message: fmt::Arguments<'_>) -> FormatError {
        self.malformed(format!("{message} {}", self.shown_name()))
    }

    #[cold]
    fn malformed(&self, message: String) -> FormatError {
        FormatError::malformed(message, self.reader.offset())
    }
}
