//! Intrinsics that copy, fill and compare arrays.

use tenon_heap::{ARRAY_BASE, Plain, Ref};

use super::objects::present;
use super::{Intrinsic, intrinsic};
use crate::interpreter::Registers;
use crate::{RuntimeClass, Thread};

/// All the elements of a current array of `T`s, unless it is null.
pub(super) unsafe fn elements<'a, T: Plain>(array: Ref) -> Option<&'a mut [T]> {
    // SAFETY: the caller's promise.
    Some(unsafe { std::slice::from_raw_parts_mut(present(array)?.pointer(ARRAY_BASE).cast(), array.length() as usize) })
}

/// `count` elements from `start`, if the array has them.
pub(super) unsafe fn part<'a, T: Plain>(array: Ref, start: u32, count: u32) -> Option<&'a mut [T]> {
    // SAFETY: the caller's promise.
    unsafe { elements(array) }?.get_mut(start as usize..)?.get_mut(..count as usize)
}

/// `System.arraycopy`, where no element fails its check.
pub(super) fn copy(_: &mut Thread, r: Registers) -> Option<u64> {
    let (source, target) = (present(r.get(0))?, present(r.get(2))?);
    // As unsigned numbers, negative ones fail the test of the bounds.
    let [from, to, count] = [1, 3, 4].map(|index| r.get::<u32>(index) as usize);
    // SAFETY: both are arrays with elements of one size, and both ranges are within them.
    unsafe {
        let (source_class, target_class) = (RuntimeClass::of_object(source), RuntimeClass::of_object(target));
        let fits = source_class.is_subtype(target_class);
        let shift = target_class
            .element_shift
            .filter(|_| fits || source_class.component_class.and(target_class.component_class).is_some())?;
        if from + count > source.length() as usize || to + count > target.length() as usize {
            return None;
        }
        if !fits
            && !elements::<u32>(source)?[from..][..count]
                .iter()
                .all(|&value| RuntimeClass::can_store(target, Ref(value)))
        {
            return None;
        }
        let (start, bytes) = (ARRAY_BASE + (to << shift), count << shift);
        target.pointer(start).copy_from(source.pointer(ARRAY_BASE + (from << shift)), bytes);
        if target_class.component_class.is_some() {
            target.remember_range(start, bytes);
        }
    }
    Some(0)
}

/// How many elements are the same from the start, in whole rows of 16.
#[inline(always)]
pub(super) fn same_rows<T: Eq>(first: &[T], second: &[T]) -> usize {
    16 * first.as_chunks::<16>().0.iter().zip(second.as_chunks::<16>().0).take_while(|(a, b)| a == b).count()
}

/// `ArraysSupport.vectorizedMismatch`: the first element that differs, or the complement of how many were left out: none.
unsafe fn mismatch(first: *const u8, second: *const u8, length: usize, shift: u32) -> i32 {
    // SAFETY: the JDK has checked both ranges.
    let [first, second] = [first, second].map(|start| unsafe { std::slice::from_raw_parts(start, length << shift) });
    let same = same_rows(first, second);
    first[same..]
        .iter()
        .zip(&second[same..])
        .position(|(a, b)| a != b)
        .map_or(!0, |index| ((same + index) >> shift) as i32)
}

/// The hash that strings and arrays have: each element is added to 31 times the hash so far.
#[inline(always)]
pub(super) fn hash<T: Copy + Into<i32>>(start: i32, all: &[T]) -> i32 {
    let step = |hash: i32, &element: &T| hash.wrapping_mul(31).wrapping_add(element.into());
    let (start, rest) = match all.as_chunks() {
        // SAFETY: the processor has the instructions.
        (rows @ [_, _, ..], rest) if is_x86_feature_detected!("avx2") => (unsafe { hash_rows(start, rows) }, rest),
        _ => (start, all),
    };
    // Only one multiplication in four waits for the last.
    let (fours, rest) = rest.as_chunks::<4>();
    let four = |hash: i32, four: &[T; 4]| hash.wrapping_mul(31i32.pow(4)).wrapping_add(four.iter().fold(0, step));
    rest.iter().fold(fours.iter().fold(start, four), step)
}

/// The same, with a sum for each column.
#[target_feature(enable = "avx2")]
fn hash_rows<T: Copy + Into<i32>>(start: i32, rows: &[[T; 32]]) -> i32 {
    let mut sums = [0i32; 32];
    sums[31] = start;
    for row in rows {
        for (sum, &element) in sums.iter_mut().zip(row) {
            *sum = sum.wrapping_mul(const { 31i32.wrapping_pow(32) }).wrapping_add(element.into());
        }
    }
    sums.iter().fold(0, |hash, &sum| hash.wrapping_mul(31).wrapping_add(sum))
}

macro_rules! hash_all {
    ($type:ty) => {
        intrinsic!(|_, array: Ref = 0| Some(elements::<$type>(array).map_or(0, |all| hash(1, all))))
    };
}

macro_rules! fill {
    ($type:ty) => {
        intrinsic!(|_, array: Ref = 0, value: $type = 1| elements(array).map(|all| all.fill(value)))
    };
}

pub(super) fn find(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    Some(match (name, descriptor) {
        (b"fill", b"([BB)V" | b"([ZZ)V") => fill!(i8),
        (b"fill", b"([CC)V" | b"([SS)V") => fill!(u16),
        (b"fill", b"([II)V" | b"([FF)V") => fill!(u32),
        (b"fill", b"([JJ)V" | b"([DD)V") => fill!(u64),
        (b"hashCode", b"([B)I") => hash_all!(i8),
        (b"hashCode", b"([C)I") => hash_all!(u16),
        (b"hashCode", b"([I)I") => hash_all!(i32),
        (b"vectorizedMismatch", b"(Ljava/lang/Object;JLjava/lang/Object;JII)I") => {
            intrinsic!(|_, a: Ref = 0, from_a: u64 = 1, b: Ref = 3, from_b: u64 = 4, length: i32 = 6, shift: u32 = 7| {
                (length > 0).then(|| mismatch(a.pointer(from_a as usize), b.pointer(from_b as usize), length as usize, shift))
            })
        }
        _ => return None,
    })
}
