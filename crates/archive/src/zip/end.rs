//! Finds the central directory from the end of an archive, accepting what `java.util.zip.ZipFile` accepts.

use std::io;

use super::record::{self, ZIP64_MARK};
use super::window::Window;
use super::{LOCAL_SIGNATURE, u16_at, u32_at, u64_at};
use crate::error::malformed;

const END_SIGNATURE: &[u8; 4] = b"PK\x05\x06";
const END_LEN: usize = 22;
const LOCATOR64_SIGNATURE: &[u8; 4] = b"PK\x06\x07";
const LOCATOR64_LEN: usize = 20;
const END64_SIGNATURE: &[u8; 4] = b"PK\x06\x06";
const END64_LEN: usize = 56;

/// How much of the file's tail is searched: first enough for a jar without a comment, then the longest comment.
const TAILS: [u64; 2] = [128, END_LEN as u64 + 0xFFFF];

/// Where the central directory lies.
pub(super) struct DirectoryRange {
    pub(super) start: u64,
    pub(super) len: u64,
    /// The length of whatever precedes the archive, such as a launch script. Entries' offsets count from here.
    pub(super) base: u64,
}

/// The fields of an end record (APPNOTE 4.3.14 and 4.3.16).
struct End {
    position: u64,
    count: u64,
    directory_len: u64,
    directory_offset: u64,
}

pub(super) fn locate(window: &Window) -> io::Result<DirectoryRange> {
    if window.len() == 0 {
        return Err(malformed("not a jar: the file is empty"));
    }
    for tail_len in TAILS {
        let tail_start = window.len().saturating_sub(tail_len);
        let mut tail = vec![0; (window.len() - tail_start) as usize];
        window.read_at(&mut tail, tail_start)?;
        for at in memchr::memmem::rfind_iter(&tail, END_SIGNATURE) {
            let Some(bytes) = tail[at..].first_chunk::<END_LEN>() else { continue };
            let end = End {
                position: tail_start + at as u64,
                count: u16_at(bytes, 10).into(),
                directory_len: u32_at(bytes, 12).into(),
                directory_offset: u32_at(bytes, 16).into(),
            };
            let closes_the_file = at + END_LEN + usize::from(u16_at(bytes, 20)) == tail.len();
            if closes_the_file || end.points_at_headers(window) {
                let range = end.zip64(window).unwrap_or(end).range();
                return range.ok_or_else(|| malformed("damaged jar: the central directory lies outside the file"));
            }
        }
    }
    Err(malformed(if starts_with(window, 0, LOCAL_SIGNATURE) {
        "truncated jar: the central directory at its end is missing"
    } else {
        "not a jar: it has no zip central directory"
    }))
}

impl End {
    fn range(&self) -> Option<DirectoryRange> {
        let start = self.position.checked_sub(self.directory_len)?;
        Some(DirectoryRange { start, len: self.directory_len, base: start.checked_sub(self.directory_offset)? })
    }

    /// Tells an end record that has bytes after it from a chance match of the signature.
    fn points_at_headers(&self, window: &Window) -> bool {
        self.range().is_some_and(|range| {
            starts_with(window, range.start, record::SIGNATURE) && starts_with(window, range.base, LOCAL_SIGNATURE)
        })
    }

    /// The zip64 end record, if there is one that agrees with this one.
    fn zip64(&self, window: &Window) -> Option<End> {
        let locator = window.array_at::<LOCATOR64_LEN>(self.position.checked_sub(LOCATOR64_LEN as u64)?).ok()?;
        let position = locator.starts_with(LOCATOR64_SIGNATURE).then(|| u64_at(&locator, 8))?;
        let bytes = window.array_at::<END64_LEN>(position).ok().filter(|bytes| bytes.starts_with(END64_SIGNATURE))?;
        let wide = End {
            position,
            count: u64_at(&bytes, 32),
            directory_len: u64_at(&bytes, 40),
            directory_offset: u64_at(&bytes, 48),
        };
        let agrees = [wide.count, 0xFFFF].contains(&self.count)
            && [wide.directory_len, ZIP64_MARK].contains(&self.directory_len)
            && [wide.directory_offset, ZIP64_MARK].contains(&self.directory_offset);
        agrees.then_some(wide)
    }
}

fn starts_with(window: &Window, offset: u64, signature: &[u8; 4]) -> bool {
    window.array_at(offset).is_ok_and(|bytes| &bytes == signature)
}
