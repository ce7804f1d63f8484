//! The index of a JDK image: a perfect hash from a resource's full name to its location.

use std::io;
use std::ops::Range;

use crate::error::malformed;

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 0x0001_0000;
const HEADER_LEN: usize = 28;
/// The multiplier of the image's FNV hash, and also its first seed.
const FNV_PRIME: u32 = 0x0100_0193;

/// Where the tables lie in the file.
#[derive(Debug)]
pub(super) struct Layout {
    redirects: Range<usize>,
    offsets: Range<usize>,
    locations: Range<usize>,
    strings: Range<usize>,
}

impl Layout {
    pub(super) fn parse(bytes: &[u8]) -> io::Result<Self> {
        let field = |index| word(bytes, index).ok_or_else(|| malformed("not a JDK image: the file is too short"));
        if field(0)? != MAGIC {
            return Err(malformed("not a JDK image for this processor: wrong magic number"));
        }
        let version = field(1)?;
        if version != VERSION {
            return Err(malformed(format!("unknown JDK image format {}.{}", version >> 16, version & 0xFFFF)));
        }
        let mut end = HEADER_LEN;
        let mut table = |len: u64| {
            if len > bytes.len().saturating_sub(end) as u64 {
                return Err(malformed("truncated JDK image: its index is incomplete"));
            }
            end += len as usize;
            Ok(end - len as usize..end)
        };
        let slots = u64::from(field(4)?);
        Ok(Self {
            redirects: table(slots * 4)?,
            offsets: table(slots * 4)?,
            locations: table(field(5)?.into())?,
            strings: table(field(6)?.into())?,
        })
    }
}

/// A resource, named `/module/parent/base.extension`.
pub(super) struct Location<'a> {
    pub(super) module: &'a [u8],
    parent: &'a [u8],
    pub(super) base: &'a [u8],
    extension: &'a [u8],
    offset: u64,
    /// Zero if the resource is not compressed.
    compressed_size: u64,
    size: u64,
}

impl<'a> Location<'a> {
    /// The pieces of the name inside its module.
    pub(super) fn name_parts(&self) -> [&'a [u8]; 5] {
        let separator = |part: &[u8], text: &'static [u8]| if part.is_empty() { &[] } else { text };
        [self.parent, separator(self.parent, b"/"), self.base, separator(self.extension, b"."), self.extension]
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.compressed_size != 0
    }
}

/// The tables of an image. Where they are damaged, a look-up finds nothing.
#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) layout: &'a Layout,
}

impl<'a> Index<'a> {
    fn table(self, range: &Range<usize>) -> &'a [u8] {
        &self.bytes[range.clone()]
    }

    /// The resource `/module/name`, or just `name` if `module` is empty.
    pub(super) fn find(self, module: &[u8], name: &[u8]) -> Option<Location<'a>> {
        let slash: &[u8] = if module.is_empty() { b"" } else { b"/" };
        let slots = self.layout.redirects.len() / 4;
        let slot = |seed: u32| {
            let step =
                |hash: u32, part: &[u8]| part.iter().fold(hash, |it, &b| it.wrapping_mul(FNV_PRIME) ^ u32::from(b));
            (([slash, module, slash, name].into_iter().fold(seed, step) & 0x7FFF_FFFF) as usize).checked_rem(slots)
        };
        let slot = match word(self.table(&self.layout.redirects), slot(FNV_PRIME)?)?.cast_signed() {
            0 => return None,
            direct @ ..0 => !direct as usize,
            seed => slot(seed.cast_unsigned())?,
        };
        let location = self.location(word(self.table(&self.layout.offsets), slot)?)?;
        let rest = location.name_parts().into_iter().try_fold(name, |rest, part| rest.strip_prefix(part))?;
        (rest.is_empty() && location.module == module).then_some(location)
    }

    /// Every resource, in no particular order.
    pub(super) fn locations(self) -> impl Iterator<Item = Location<'a>> {
        words(self.table(&self.layout.offsets)).filter_map(move |offset| self.location(offset))
    }

    /// Decodes a list of attributes: each a byte of kind and length, then a big-endian value.
    pub(super) fn location(self, offset: u32) -> Option<Location<'a>> {
        let mut stream = self.table(&self.layout.locations).get(offset as usize..)?;
        let mut values = [0; 8];
        while let (&head, rest) = stream.split_first()?
            && head >> 3 != 0
        {
            let (value, rest) = rest.split_at_checked(usize::from(head & 7) + 1)?;
            *values.get_mut(usize::from(head >> 3))? = value.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
            stream = rest;
        }
        let [_, module, parent, base, extension, offset, compressed_size, size] = values;
        let string = |offset: u64| self.string(offset.try_into().ok()?);
        let (module, parent, base, extension) = (string(module)?, string(parent)?, string(base)?, string(extension)?);
        Some(Location { module, parent, base, extension, offset, compressed_size, size })
    }

    /// A string of the string table, in modified UTF-8.
    pub(super) fn string(self, offset: u32) -> Option<&'a [u8]> {
        let rest = self.table(&self.layout.strings).get(offset as usize..)?;
        Some(&rest[..memchr::memchr(0, rest)?])
    }

    /// The bytes of a resource as they are stored.
    pub(super) fn stored(self, location: &Location) -> Option<&'a [u8]> {
        let len = if location.is_compressed() { location.compressed_size } else { location.size };
        self.bytes[self.layout.strings.end..].get(location.offset.try_into().ok()?..)?.get(..len.try_into().ok()?)
    }
}

/// An image has the byte order of the processor that it is for.
pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word))
}

pub(super) fn word(bytes: &[u8], index: usize) -> Option<u32> {
    bytes.as_chunks().0.get(index).map(|&word| u32::from_ne_bytes(word))
}
