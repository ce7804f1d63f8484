//! What to show of a class file.

/// The form of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// What `javap` prints.
    #[default]
    Listing,
    /// Every byte, with the item of the specification that it belongs to.
    Hex,
    /// Every item, under its name in the specification.
    Json,
}

/// The most hidden members that a listing shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the variants are the language's levels of access")]
pub enum Access {
    Public,
    Protected,
    #[default]
    Package,
    Private,
}

/// The format, and `javap`'s options for a listing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The form of the output.
    pub format: Format,
    /// The feature release of the JDK whose `javap` is followed.
    pub release: u16,
    /// `-public`, `-protected`, `-package` or `-private`.
    pub access: Access,
    /// `-v`.
    pub verbose: bool,
    /// `-c`.
    pub code: bool,
    /// `-l`.
    pub lines: bool,
    /// `-s`.
    pub descriptors: bool,
    /// `-constants`.
    pub constants: bool,
    /// `-sysinfo`.
    pub system_info: bool,
}

impl Options {
    /// From JDK 22 on, `javap` reads with the Class-File API, and words a few things differently.
    pub(crate) fn follows_class_file_api(&self) -> bool {
        self.release >= 22
    }

    /// From JDK 24 on, the tables of `-l` stand inside the code of `-c`.
    pub fn nests_tables_in_code(&self) -> bool {
        self.release >= 24
    }
}
