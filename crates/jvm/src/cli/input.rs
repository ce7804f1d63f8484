//! The text files that a command line names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The largest file that is read, in bytes.
const MAX_SIZE: u64 = 256 << 20;

/// Reads a file or a pipe whole, unless it is too large or has no end.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_SIZE {
        return Err(io::Error::other(format!("too large: the limit is {} MiB", MAX_SIZE >> 20)));
    }
    Ok(bytes)
}
