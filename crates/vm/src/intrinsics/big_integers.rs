//! Intrinsics for `BigInteger`'s multiplications, in words twice as wide as Java's.

use smallvec::{SmallVec, smallvec};
use tenon_heap::Ref;

use super::arrays::part;
use super::{Intrinsic, intrinsic};
use crate::{RuntimeClass, Thread};

type Limbs = SmallVec<[u64; 16]>;

/// The first `length` words of a current `int[]`, which starts with the most significant, as pairs from the least.
unsafe fn limbs(array: Ref, length: u32) -> Option<Limbs> {
    // SAFETY: the caller's promise.
    let (odd, pairs) = unsafe { part::<u32>(array, 0, length) }?.as_rchunks();
    let whole = pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low));
    Some(whole.chain(odd.iter().map(|&word| word.into())).collect())
}

/// The reverse of [`limbs`].
fn store(limbs: &[u64], words: &mut [u32]) {
    let (odd, pairs) = words.as_rchunks_mut();
    odd.iter_mut().for_each(|word| *word = limbs[pairs.len()] as u32);
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = [(limb >> 32) as u32, limb as u32]);
}

/// Adds `number` times `factor` to the first limbs of `sum`, which has room for the carry.
fn add_product(sum: &mut [u64], number: &[u64], factor: u64) {
    let ((low, high), mut carry) = (sum.split_at_mut(number.len()), 0);
    for (limb, &other) in low.iter_mut().zip(number) {
        (*limb, carry) = other.carrying_mul_add(factor, *limb, carry);
    }
    for limb in high.iter_mut().take(2) {
        (*limb, carry) = limb.carrying_mul_add(1, carry, 0);
    }
}

/// `a` times `b`, divided by 2 to the power of their bits, modulo `modulus`, whose negated inverse is `inverse`.
fn multiply(a: &[u64], b: &[u64], modulus: &[u64], inverse: u64) -> Vec<u64> {
    let mut sum = vec![0; 2 * modulus.len() + 1];
    for (position, &limb) in b.iter().enumerate() {
        let window = &mut sum[position..];
        add_product(window, a, limb);
        add_product(window, modulus, window[0].wrapping_mul(inverse));
    }
    let mut rest = sum.split_off(modulus.len());
    let padded = || modulus.iter().chain(&[0]);
    while rest.iter().rev().ge(padded().rev()) {
        let mut borrow = false;
        rest.iter_mut().zip(padded()).for_each(|(limb, &other)| (*limb, borrow) = limb.borrowing_sub(other, borrow));
    }
    rest
}

/// `implMontgomeryMultiply`, of current arrays. The product may be one of the factors.
unsafe fn multiply_into([a, b, modulus]: [Ref; 3], length: u32, inverse: u64, product: Ref) -> Option<Ref> {
    length.is_multiple_of(2).then_some(())?;
    // SAFETY: the caller's promise.
    let (result, words) = unsafe {
        (multiply(&limbs(a, length)?, &limbs(b, length)?, &limbs(modulus, length)?, inverse), part(product, 0, length)?)
    };
    store(&result, words);
    Some(product)
}

/// `implMultiplyToLen`, of current arrays. In older JDKs it makes the product's array if it is given none.
unsafe fn multiply_to_length(t: &mut Thread, factors: [(Ref, u32); 2], product: Ref) -> Option<Ref> {
    let [(x, x_length), (y, y_length)] = factors;
    // SAFETY: the caller's promise, and making an array in this way moves none.
    unsafe {
        let (a, b, length) = (limbs(x, x_length)?, limbs(y, y_length)?, x_length + y_length);
        let product = if product.is_null() { t.try_allocate(RuntimeClass::of_object(x), length)? } else { product };
        let (long, short) = if a.len() < b.len() { (&b, &a) } else { (&a, &b) };
        let mut sum: Limbs = smallvec![0; a.len() + b.len()];
        short.iter().enumerate().for_each(|(position, &limb)| add_product(&mut sum[position..], long, limb));
        store(&sum, part(product, 0, length)?);
        Some(product)
    }
}

pub(super) fn find(name: &[u8]) -> Option<Intrinsic> {
    Some(match name {
        b"implMultiplyToLen" => {
            intrinsic!(|t, x: Ref = 0, x_length: u32 = 1, y: Ref = 2, y_length: u32 = 3, product: Ref = 4| {
                multiply_to_length(t, [(x, x_length), (y, y_length)], product)
            })
        }
        b"implSquareToLen" => intrinsic!(|t, x: Ref = 0, length: u32 = 1, product: Ref = 2, room: u32 = 3| {
            multiply_to_length(t, [(x, length); 2], (room == length.checked_mul(2)?).then_some(product)?)
        }),
        b"implMontgomeryMultiply" => {
            intrinsic!(|_, a: Ref = 0, b: Ref = 1, n: Ref = 2, length: u32 = 3, inverse: u64 = 4, product: Ref = 6| {
                multiply_into([a, b, n], length, inverse, product)
            })
        }
        b"implMontgomerySquare" => {
            intrinsic!(|_, a: Ref = 0, n: Ref = 1, length: u32 = 2, inverse: u64 = 3, product: Ref = 5| {
                multiply_into([a, a, n], length, inverse, product)
            })
        }
        _ => return None,
    })
}
