//! Intrinsics for the multiplications under `BigInteger.modPow`, in words twice as wide as Java's.

use tenon_heap::Ref;

use super::arrays::part;
use super::{Intrinsic, intrinsic};

/// The first `length` words of a current `int[]`, which starts with the most significant, as pairs from the least.
unsafe fn limbs(array: Ref, length: u32) -> Option<Vec<u64>> {
    // SAFETY: the caller's promise.
    let (pairs, []) = unsafe { part::<u32>(array, 0, length) }?.as_chunks() else { return None };
    Some(pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low)).collect())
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
    // SAFETY: the caller's promise.
    let (result, words) = unsafe {
        (multiply(&limbs(a, length)?, &limbs(b, length)?, &limbs(modulus, length)?, inverse), part(product, 0, length)?)
    };
    let pairs = words.as_chunks_mut().0.iter_mut().rev();
    pairs.zip(result).for_each(|(pair, limb)| *pair = [(limb >> 32) as u32, limb as u32]);
    Some(product)
}

pub(super) fn find(name: &[u8]) -> Option<Intrinsic> {
    Some(match name {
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
