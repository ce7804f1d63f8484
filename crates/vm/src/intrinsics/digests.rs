//! Intrinsics for checksums, and for the step of a digest that takes in one block.

use std::sync::OnceLock;

use tenon_heap::{Plain, Ref};

use super::arrays::{elements, part};
use super::{Intrinsic, intrinsic};
use crate::RuntimeClass;

/// Runs `compress` on the `state` of a current digest, which lies at `offset`, and the block at `from` in `bytes`.
unsafe fn compress<T: Plain, const WORDS: usize, const BLOCK: usize>(
    (digest, offset): (Ref, &OnceLock<usize>),
    (bytes, from): (Ref, u32),
    compress: fn(&mut [T; WORDS], &[[u8; BLOCK]]),
) -> Option<()> {
    // SAFETY: the caller's promise, and the field is an array of `T`s.
    unsafe {
        let state = digest.get_ref(*offset.get_or_init(|| RuntimeClass::of_object(digest).offset("state")));
        compress(elements(state)?.try_into().ok()?, part::<u8>(bytes, from, BLOCK as u32)?.as_chunks().0);
    }
    Some(())
}

macro_rules! digest {
    ($compress:path) => {
        intrinsic!(|_, this: Ref = 0, bytes: Ref = 1, from: u32 = 2| {
            static STATE: OnceLock<usize> = OnceLock::new();
            compress((this, &STATE), (bytes, from), $compress)
        })
    };
}

pub(super) fn find(class: &[u8], name: &[u8]) -> Option<Intrinsic> {
    Some(match (class, name) {
        (b"sun/security/provider/SHA", b"implCompress0") => digest!(sha1::block_api::compress),
        (b"sun/security/provider/SHA2", b"implCompress0") => digest!(sha2::block_api::compress256),
        (b"sun/security/provider/SHA5", b"implCompress0") => digest!(sha2::block_api::compress512),
        (b"java/util/zip/CRC32", b"updateBytes0") => {
            intrinsic!(|_, sum: u32 = 0, bytes: Ref = 1, from: u32 = 2, count: u32 = 3| {
                let mut hasher = crc32fast::Hasher::new_with_initial(sum);
                hasher.update(part(bytes, from, count)?);
                Some(hasher.finalize())
            })
        }
        // The JDK keeps this sum inverted.
        (b"java/util/zip/CRC32C", b"updateBytes") => {
            intrinsic!(|_, sum: u32 = 0, bytes: Ref = 1, from: u32 = 2, end: u32 = 3| {
                Some(!crc32c::crc32c_append(!sum, part(bytes, from, end.checked_sub(from)?)?))
            })
        }
        (b"java/util/zip/Adler32", b"updateBytes") => {
            intrinsic!(|_, sum: u32 = 0, bytes: Ref = 1, from: u32 = 2, count: u32 = 3| {
                let mut hasher = simd_adler32::Adler32::from_checksum(sum);
                hasher.write(part(bytes, from, count)?);
                Some(hasher.finish())
            })
        }
        _ => return None,
    })
}
