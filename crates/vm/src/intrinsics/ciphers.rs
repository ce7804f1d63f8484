//! Intrinsics for AES and for the hash of its Galois/Counter Mode, on processors that have instructions for them.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::sync::OnceLock;

use tenon_heap::Ref;

use super::arrays::{elements, part};
use super::{Intrinsic, intrinsic};
use crate::RuntimeClass;

fn number(vector: __m128i) -> u128 {
    // SAFETY: both are 16 plain bytes.
    unsafe { transmute(vector) }
}

fn vector(number: u128) -> __m128i {
    // SAFETY: as above.
    unsafe { transmute(number) }
}

/// Enciphers or deciphers a block. The JDK keeps the last of the keys for deciphering first.
#[target_feature(enable = "aes,ssse3")]
fn aes<const DECRYPTS: bool>(keys: &[[u32; 4]], block: [u8; 16]) -> Option<[u8; 16]> {
    let (first, middle, last) = match keys {
        [last, first, middle @ ..] if DECRYPTS => (first, middle, last),
        [first, middle @ .., last] => (first, middle, last),
        _ => return None,
    };
    let big_endian = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
    let key =
        |&[a, b, c, d]: &[u32; 4]| _mm_shuffle_epi8(_mm_setr_epi32(a as i32, b as i32, c as i32, d as i32), big_endian);
    let mut state = _mm_xor_si128(vector(u128::from_le_bytes(block)), key(first));
    for round in middle {
        state = if DECRYPTS { _mm_aesdec_si128(state, key(round)) } else { _mm_aesenc_si128(state, key(round)) };
    }
    state = if DECRYPTS { _mm_aesdeclast_si128(state, key(last)) } else { _mm_aesenclast_si128(state, key(last)) };
    Some(number(state).to_le_bytes())
}

/// The product in GCM's field, whose elements have the lowest power in their highest bit.
#[target_feature(enable = "pclmulqdq")]
fn galois_product(x: u128, y: u128) -> u128 {
    let (x, y) = (vector(x), vector(y));
    let middle = number(_mm_xor_si128(_mm_clmulepi64_si128::<0x01>(x, y), _mm_clmulepi64_si128::<0x10>(x, y)));
    let low = number(_mm_clmulepi64_si128::<0x00>(x, y)) ^ middle << 64;
    let high = number(_mm_clmulepi64_si128::<0x11>(x, y)) ^ middle >> 64;
    let (high, low) = (high << 1 | low >> 127, low << 1);
    let folded = low ^ low << 127 ^ low << 126 ^ low << 121;
    high ^ folded ^ folded >> 1 ^ folded >> 2 ^ folded >> 7
}

#[target_feature(enable = "pclmulqdq")]
fn ghash(state: [u64; 2], key: [u64; 2], blocks: &[[u8; 16]]) -> [u64; 2] {
    let [state, key] = [state, key].map(|[high, low]| u128::from(high) << 64 | u128::from(low));
    let state = blocks.iter().fold(state, |state, &block| galois_product(state ^ u128::from_be_bytes(block), key));
    [(state >> 64) as u64, state as u64]
}

macro_rules! cipher {
    ($decrypts:literal) => {
        intrinsic!(|_, this: Ref = 0, source: Ref = 1, from: u32 = 2, target: Ref = 3, to: u32 = 4| {
            static KEYS: OnceLock<usize> = OnceLock::new();
            let keys = elements(this.get_ref(*KEYS.get_or_init(|| RuntimeClass::of_object(this).offset("K"))))?;
            let block = aes::<$decrypts>(keys.as_chunks().0, *part(source, from, 16)?.first_chunk()?)?;
            Some(part(target, to, 16)?.copy_from_slice(&block))
        })
    };
}

pub(super) fn find(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    (is_x86_feature_detected!("aes") && is_x86_feature_detected!("ssse3") && is_x86_feature_detected!("pclmulqdq"))
        .then_some(())?;
    Some(match (class, name, descriptor) {
        (b"AESCrypt", b"implEncryptBlock", b"([BI[BI)V") => cipher!(false),
        (b"AESCrypt", b"implDecryptBlock", b"([BI[BI)V") => cipher!(true),
        (b"GHASH", b"processBlocks", b"([BII[J[J)V") => {
            intrinsic!(|_, bytes: Ref = 0, from: u32 = 1, count: u32 = 2, state: Ref = 3, key: Ref = 4| {
                let (blocks, key) = (part(bytes, from, count.checked_mul(16)?)?.as_chunks().0, *elements(key)?.first_chunk()?);
                elements(state)?.first_chunk_mut().map(|state| *state = ghash(*state, key, blocks))
            })
        }
        _ => return None,
    })
}
