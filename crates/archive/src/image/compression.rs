//! Undoes `jlink --compress`: zip, and the sharing of constant-pool strings.

use std::borrow::Cow;
use std::io;

use libdeflater::Decompressor;
use tenon_classfile::Tag;

use super::index::{Index, word};
use crate::error::{malformed, within_limit};

const MAGIC: u32 = 0xCAFE_FAFA;
/// Magic, two sizes, the name and configuration of the compressor, and a flag.
const HEADER_LEN: usize = 29;
/// `jlink` applies each of its two compressors at most once.
const MAX_LAYERS: usize = 2;

const SHARED_STRING: u8 = 23;
const SHARED_DESCRIPTOR: u8 = 25;

/// Peels the layers of compression off a resource.
pub(super) fn decompress<'a>(index: Index, stored: &'a [u8]) -> io::Result<Cow<'a, [u8]>> {
    let damaged = || malformed("damaged JDK image: a resource cannot be decompressed");
    let mut bytes = Cow::Borrowed(stored);
    for _ in 0..MAX_LAYERS {
        let Some((header, data)) = bytes.split_first_chunk::<HEADER_LEN>().filter(|_| word(&bytes, 0) == Some(MAGIC))
        else {
            break;
        };
        let size = header[12..].first_chunk().map_or(0, |&size| u64::from_ne_bytes(size));
        let size = within_limit(size)?;
        let expanded = match word(header, 5).and_then(|name| index.string(name)).ok_or_else(damaged)? {
            b"zip" => inflate(data, size),
            b"compact-cp" => unshare_strings(index, data),
            other => return Err(malformed(format!("unknown compressor \"{}\"", other.escape_ascii()))),
        };
        bytes = Cow::Owned(expanded.ok_or_else(damaged)?);
    }
    Ok(bytes)
}

fn inflate(data: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut out = vec![0; size];
    (Decompressor::new().zlib_decompress(data, &mut out) == Ok(size)).then_some(out)
}

/// Rebuilds a class file whose constant pool points into the image's string table.
fn unshare_strings(index: Index, mut data: &[u8]) -> Option<Vec<u8>> {
    let head = data.split_off(..10)?;
    let mut out = head.to_vec();
    let mut remaining = u16::from_be_bytes([head[8], head[9]]).checked_sub(1)?;
    while remaining > 0 {
        let tag = *data.split_off_first()?;
        let shared = match tag {
            SHARED_STRING => Some(Cow::Borrowed(index.string(read_index(&mut data)?)?)),
            SHARED_DESCRIPTOR => Some(Cow::Owned(read_descriptor(index, &mut data)?)),
            _ => None,
        };
        let mut slots = 1;
        if let Some(text) = shared {
            out.push(Tag::Utf8 as u8);
            out.extend(u16::try_from(text.len()).ok()?.to_be_bytes());
            out.extend_from_slice(&text);
        } else {
            let kind = Tag::from_number(tag)?;
            let text = if kind == Tag::Utf8 { u16::from_be_bytes(*data.first_chunk()?) } else { 0 };
            slots = kind.slots();
            out.push(tag);
            out.extend_from_slice(data.split_off(..kind.size() + usize::from(text))?);
        }
        within_limit(out.len() as u64).ok()?;
        remaining = remaining.saturating_sub(slots);
    }
    out.extend_from_slice(data);
    Some(out)
}

/// A descriptor is stored without its class names, followed by a package and a simple name for each `L`.
fn read_descriptor(index: Index, data: &mut &[u8]) -> Option<Vec<u8>> {
    let skeleton = index.string(read_index(data)?)?;
    let names_len = read_index(data)? as usize;
    let mut names = data.split_off(..names_len)?;
    let mut descriptor = Vec::new();
    for &byte in skeleton {
        descriptor.push(byte);
        if byte == b'L' {
            let package = index.string(read_index(&mut names)?)?;
            descriptor.extend_from_slice(package);
            descriptor.extend((!package.is_empty()).then_some(b'/'));
            descriptor.extend_from_slice(index.string(read_index(&mut names)?)?);
            u16::try_from(descriptor.len()).ok()?;
        }
    }
    Some(descriptor)
}

/// A big-endian number of four bytes or, if the top bit is set, of as many as the next two bits say.
fn read_index(data: &mut &[u8]) -> Option<u32> {
    let head = *data.split_off_first()?;
    let (len, high) = if head & 0x80 == 0 { (4, head) } else { (usize::from(head >> 5 & 3), head & 0x1F) };
    Some(data.split_off(..len.checked_sub(1)?)?.iter().fold(high.into(), |sum, &byte| sum << 8 | u32::from(byte)))
}
