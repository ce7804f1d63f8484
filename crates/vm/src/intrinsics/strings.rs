//! Intrinsics for the loops and accessors under `String`.

use tenon_heap::Ref;

use super::arrays::{elements, hash, part, same_rows};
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

/// The characters of a current array of bytes that holds UTF-16, unless it is null.
unsafe fn chars<'a>(bytes: Ref) -> Option<&'a [u16]> {
    // SAFETY: the caller's promise. An array's elements are aligned, so none comes before the first pair.
    Some(unsafe { elements::<u8>(bytes)?.align_to().1 })
}

fn compare<T: Copy + Eq + Into<i32>>(first: &[T], second: &[T]) -> i32 {
    let difference = first.iter().zip(second).skip(same_rows(first, second)).find(|(a, b)| a != b);
    difference.map_or(first.len() as i32 - second.len() as i32, |(&a, &b)| a.into() - b.into())
}

fn find_char(chars: &[u16], sought: u16) -> Option<usize> {
    let lacks = |row: &&[u16; 16]| !row.iter().fold(false, |has, &char| has | (char == sought));
    let start = 16 * chars.as_chunks().0.iter().take_while(lacks).count();
    chars[start..].iter().position(|&char| char == sought).map(|index| start + index)
}

/// Where a string that is not empty first stands in `chars`, from `from` on.
fn find_string<T: Copy + Into<u16>>(chars: &[u16], sought: &[T], from: u32) -> Option<i32> {
    let (first, mut next) = ((*sought.first()?).into(), from as usize);
    let starts = &chars[..(chars.len() + 1).checked_sub(sought.len())?];
    while let Some(distance) = find_char(starts.get(next..)?, first) {
        next += distance;
        if chars[next..].iter().zip(sought).all(|(&char, &other)| char == other.into()) {
            return Some(next as i32);
        }
        next += 1;
    }
    Some(-1)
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
            intrinsic!(|_, a: Ref = 0, b: Ref = 1| Some(compare::<u8>(elements(a)?, elements(b)?)))
        }
        (b"StringUTF16", b"hashCode", b"([B)I") => intrinsic!(|_, value: Ref = 0| Some(hash(0, chars(value)?))),
        (b"StringUTF16", b"compareTo", b"([B[B)I") => {
            intrinsic!(|_, a: Ref = 0, b: Ref = 1| Some(compare(chars(a)?, chars(b)?)))
        }
        (b"StringUTF16", b"indexOfChar", b"([BIII)I") => {
            intrinsic!(|_, value: Ref = 0, char: u32 = 1, from: u32 = 2, end: u32 = 3| {
                Some(found(from, find_char(chars(value)?.get(from as usize..end as usize)?, char.try_into().ok()?)))
            })
        }
        (b"StringUTF16", b"indexOfUnsafe", b"([BI[BII)I") => {
            intrinsic!(|_, value: Ref = 0, count: u32 = 1, sought: Ref = 2, length: u32 = 3, from: u32 = 4| {
                find_string(chars(value)?.get(..count as usize)?, chars(sought)?.get(..length as usize)?, from)
            })
        }
        (b"StringUTF16", b"indexOfLatin1Unsafe", b"([BI[BII)I") => {
            intrinsic!(|_, value: Ref = 0, count: u32 = 1, sought: Ref = 2, length: u32 = 3, from: u32 = 4| {
                find_string::<u8>(chars(value)?.get(..count as usize)?, part(sought, 0, length)?, from)
            })
        }
        (b"StringUTF16", b"getChars", b"([BII[CI)V") => {
            intrinsic!(|_, value: Ref = 0, from: u32 = 1, end: u32 = 2, target: Ref = 3, to: u32 = 4| {
                let source = chars(value)?.get(from as usize..end as usize)?;
                Some(part(target, to, end - from)?.copy_from_slice(source))
            })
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
