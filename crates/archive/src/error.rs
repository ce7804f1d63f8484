//! The error of this crate: a file, perhaps an entry of it, and a cause.

use std::sync::Arc;
use std::{fmt, io};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file or an entry could not be read. Displays as `file!/entry: cause`.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    file: String,
    entry: Option<String>,
    cause: Arc<io::Error>,
}

impl Error {
    pub(crate) fn new(file: impl fmt::Display, cause: io::Error) -> Self {
        Self(Box::new(Details { file: file.to_string(), entry: None, cause: Arc::new(cause) }))
    }

    pub(crate) fn in_entry(mut self, entry: &[u8]) -> Self {
        self.0.entry = Some(String::from_utf8_lossy(entry).into_owned());
        self
    }

    /// The file at fault, with the jars that enclose it.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The entry at fault, if the rest of the file is readable.
    pub fn entry(&self) -> Option<&str> {
        self.0.entry.as_deref()
    }

    /// The cause alone. Damaged contents have the kind [`io::ErrorKind::InvalidData`].
    pub fn cause(&self) -> &io::Error {
        &self.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.entry {
            Some(entry) => write!(f, "{}!/{}: {}", self.0.file, entry.escape_debug(), self.0.cause),
            None => write!(f, "{}: {}", self.0.file, self.0.cause),
        }
    }
}

impl std::error::Error for Error {}

/// A cause that lies in a file's contents.
pub(crate) fn malformed(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

pub(crate) fn changed() -> io::Error {
    malformed("the file changed while it was being read")
}

/// Accepts the size of something about to be read into memory, up to [`crate::MAX_ENTRY_SIZE`].
pub(crate) fn within_limit(size: u64) -> io::Result<usize> {
    if size > crate::MAX_ENTRY_SIZE {
        return Err(malformed(format!(
            "too large: {size} bytes, where the limit is {} MiB",
            crate::MAX_ENTRY_SIZE >> 20
        )));
    }
    Ok(size as usize)
}
