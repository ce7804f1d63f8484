//! One record of the central directory (APPNOTE 4.3.12), read in place.

use std::io;
use std::ops::Range;

use super::{u16_at, u32_at, u64_at};
use crate::error::malformed;

pub(super) const SIGNATURE: &[u8; 4] = b"PK\x01\x02";
/// Stands in a 32-bit field whose value is in a zip64 structure.
pub(super) const ZIP64_MARK: u64 = 0xFFFF_FFFF;
const FIXED_LEN: usize = 46;
const ENCRYPTED: u16 = 1;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const ZIP64_TAG: u16 = 1;
const TIMESTAMP_TAG: u16 = 0x5455;

/// What the central directory says of an entry.
pub(crate) struct Record {
    /// Where the name lies in the directory.
    pub(crate) name: Range<usize>,
    pub(crate) size: u64,
    pub(crate) crc: u32,
    pub(crate) deflated: bool,
    pub(super) stored_size: u64,
    pub(super) header_offset: u64,
    pub(super) extra_len: usize,
    /// Where the next record starts.
    pub(super) end: usize,
}

impl Record {
    pub(super) fn parse(directory: &[u8], at: usize) -> io::Result<Self> {
        let damaged = || malformed("damaged jar: a record of its central directory is malformed");
        let fixed = directory[at..].first_chunk::<FIXED_LEN>().filter(|it| it.starts_with(SIGNATURE));
        let fixed = fixed.ok_or_else(damaged)?;
        let [name_len, extra_len, comment_len] = [28, 30, 32].map(|field| usize::from(u16_at(fixed, field)));
        let name = at + FIXED_LEN..at + FIXED_LEN + name_len;
        let end = name.end + extra_len + comment_len;
        if end > directory.len() {
            return Err(damaged());
        }
        let mut wide = [24, 20, 42].map(|field| u64::from(u32_at(fixed, field)));
        if wide.contains(&ZIP64_MARK) {
            widen(&mut wide, &directory[name.end..][..extra_len]).ok_or_else(damaged)?;
        }
        let [size, stored_size, header_offset] = wide;
        let deflated = u16_at(fixed, 10) == DEFLATED;
        Ok(Self { name, size, crc: u32_at(fixed, 16), deflated, stored_size, header_offset, extra_len, end })
    }

    /// Fails where the JDK refuses the whole archive for this record.
    pub(super) fn check(&self, directory: &[u8]) -> io::Result<()> {
        let (fixed, name) = (&directory[self.name.start - FIXED_LEN..], &directory[self.name.clone()]);
        let mut extra = &directory[self.name.end..][..self.extra_len];
        while next_field(&mut extra).is_some() {}
        let why = match u16_at(fixed, 10) {
            _ if u16_at(fixed, 8) & ENCRYPTED != 0 => "is encrypted",
            _ if !name.is_ascii() && str::from_utf8(name).is_err() => "has a name that is not in UTF-8",
            // Fewer bytes than a field's header are padding.
            _ if extra.len() >= 4 => "has an extra field that is cut short",
            STORED | DEFLATED => return Ok(()),
            method => &format!("uses compression method {method}"),
        };
        Err(malformed(format!("Java cannot open this jar: the entry {:?} {why}", String::from_utf8_lossy(name))))
    }

    pub(crate) fn modified(&self, directory: &[u8]) -> Modified {
        match extra_field(&directory[self.name.end..][..self.extra_len], TIMESTAMP_TAG) {
            Some(&[flags, a, b, c, d, ..]) if flags & 1 != 0 => Modified::Unix(i32::from_le_bytes([a, b, c, d])),
            _ => {
                let date = u16_at(directory, self.name.start - FIXED_LEN + 14);
                Modified::Date { year: 1980 + (date >> 9), month: date >> 5 & 15, day: date & 31 }
            }
        }
    }
}

/// When an entry of a jar was last changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields of a date")]
pub enum Modified {
    /// Seconds since 1970, from an extended timestamp.
    Unix(i32),
    /// A local date, which need not exist.
    Date { year: u16, month: u16, day: u16 },
}

/// Replaces the marked fields by their values in the zip64 extra field (APPNOTE 4.5.3).
fn widen(fields: &mut [u64; 3], extra: &[u8]) -> Option<()> {
    let mut values = extra_field(extra, ZIP64_TAG)?.chunks_exact(8);
    for field in fields.iter_mut().filter(|field| **field == ZIP64_MARK) {
        *field = u64_at(values.next()?, 0);
    }
    Some(())
}

fn extra_field(mut extra: &[u8], tag: u16) -> Option<&[u8]> {
    std::iter::from_fn(|| next_field(&mut extra)).find(|&(found, _)| found == tag).map(|(_, block)| block)
}

/// Takes an extra field's tag and data (APPNOTE 4.5.1) off the front, if all of it is there.
fn next_field<'a>(extra: &mut &'a [u8]) -> Option<(u16, &'a [u8])> {
    let (header, rest) = extra.split_first_chunk::<4>()?;
    let block;
    (block, *extra) = rest.split_at_checked(u16_at(header, 2).into())?;
    Some((u16_at(header, 0), block))
}
