//! Intrinsics for the loops and accessors under `String`.

use tenon_heap::Ref;

use super::arrays::{elements, hash, part};
use super::objects::present;
use super::{Intrinsic, intrinsic};
use crate::object::string_contents;
use crate::{RuntimeClass, vm};

fn char_at((coder, bytes): (u8, &[u8]), index: usize) -> Option<u16> {
    if coder == 0 {
        bytes.get(index).map(|&byte| byte.into())
    } else {
        bytes.as_chunks().0.get(index).map(|&pair| u16::from_ne_bytes(pair))
    }
}

fn compare(first: &[u8], second: &[u8]) -> i32 {
    let difference = first.iter().zip(second).find(|(a, b)| a != b);
    difference.map_or(first.len() as i32 - second.len() as i32, |(&a, &b)| i32::from(a) - i32::from(b))
}

/// Copies characters to as many bytes and gives their number, unless one is above `most`, which is all ones.
fn narrow(chars: &[u16], bytes: &mut [u8], most: u16) -> Option<u32> {
    (chars.iter().fold(0, |all, char| all | char) <= most).then_some(())?;
    bytes.iter_mut().zip(chars).for_each(|(byte, char)| *byte = *char as u8);
    Some(chars.len() as u32)
}

fn found(from: u32, index: Option<usize>) -> i32 {
    index.map_or(-1, |index| (from as usize + index) as i32)
}

pub(super) fn find(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    Some(match (class, name, descriptor) {
        (b"String", b"length", b"()I") => {
            intrinsic!(|_, this: Ref = 0| Some(string_contents(this)).map(|(coder, bytes)| bytes.len() as u32 >> coder))
        }
        (b"String", b"charAt", b"(I)C") => {
            intrinsic!(|_, this: Ref = 0, index: u32 = 1| char_at(string_contents(this), index as usize))
        }
        (b"String", b"equals", b"(Ljava/lang/Object;)Z") => intrinsic!(|_, this: Ref = 0, other: Ref = 1| {
            let is_string = present(other).is_some_and(|other| RuntimeClass::of_object(other) == vm().known().string);
            Some(this == other || is_string && string_contents(this) == string_contents(other))
        }),
        (b"StringLatin1", b"hashCode", b"([B)I") => {
            intrinsic!(|_, value: Ref = 0| Some(hash::<u8>(0, elements(value)?)))
        }
        (b"StringLatin1", b"compareTo", b"([B[B)I") => {
            intrinsic!(|_, a: Ref = 0, b: Ref = 1| Some(compare(elements(a)?, elements(b)?)))
        }
        (b"StringLatin1", b"indexOfChar", b"([BIII)I") => {
            intrinsic!(|_, value: Ref = 0, char: u32 = 1, from: u32 = 2, end: u32 = 3| {
                Some(found(from, memchr::memchr(u8::try_from(char).ok()?, elements(value)?.get(from as usize..end as usize)?)))
            })
        }
        (b"StringLatin1", b"indexOf", b"([BI[BII)I") => {
            intrinsic!(|_, value: Ref = 0, count: u32 = 1, sought: Ref = 2, length: u32 = 3, from: u32 = 4| {
                let sought = part(sought, 0, length).filter(|sought| !sought.is_empty())?;
                Some(found(from, memchr::memmem::find(part(value, 0, count)?.get(from as usize..)?, sought)))
            })
        }
        (b"StringLatin1", b"inflate", b"([BI[CII)V") => {
            intrinsic!(|_, source: Ref = 0, from: u32 = 1, target: Ref = 2, to: u32 = 3, count: u32 = 4| {
                let pairs = part::<u16>(target, to, count)?.iter_mut().zip(part::<u8>(source, from, count)?);
                Some(pairs.for_each(|(char, byte)| *char = (*byte).into()))
            })
        }
        (b"StringUTF16", b"compress", b"([CI[BII)I") => {
            intrinsic!(|_, source: Ref = 0, from: u32 = 1, target: Ref = 2, to: u32 = 3, count: u32 = 4| {
                narrow(part(source, from, count)?, part(target, to, count)?, 0xFF)
            })
        }
        (b"StringLatin1", b"inflate", b"([BI[BII)V") => {
            intrinsic!(|_, source: Ref = 0, from: u32 = 1, target: Ref = 2, to: u32 = 3, count: u32 = 4| {
                let target = part::<u8>(target, to.checked_mul(2)?, count.checked_mul(2)?)?.as_chunks_mut().0;
                let pairs = target.iter_mut().zip(part::<u8>(source, from, count)?);
                Some(pairs.for_each(|(char, byte)| *char = u16::from(*byte).to_ne_bytes()))
            })
        }
        (b"StringCoding", b"implEncodeAsciiArray", b"([CI[BII)I") => {
            intrinsic!(|_, source: Ref = 0, from: u32 = 1, target: Ref = 2, to: u32 = 3, count: u32 = 4| {
                narrow(part(source, from, count)?, part(target, to, count)?, 0x7F)
            })
        }
        (b"StringCoding", b"hasNegatives", b"([BII)Z") => {
            intrinsic!(|_, bytes: Ref = 0, from: u32 = 1, count: u32 = 2| Some(!part::<u8>(bytes, from, count)?.is_ascii()))
        }
        (b"StringCoding", b"countPositives", b"([BII)I") => {
            intrinsic!(|_, bytes: Ref = 0, from: u32 = 1, count: u32 = 2| part::<u8>(bytes, from, count)?.is_ascii().then_some(count))
        }
        _ => return None,
    })
}
