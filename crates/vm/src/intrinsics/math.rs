//! Intrinsics for numbers.

use super::{Intrinsic, intrinsic};

/// The functions that `Math` may compute within an ulp. Like HotSpot's, the C library's are nearly always correctly
/// rounded, which those of `StrictMath` are less often.
pub(super) fn find_approximate(name: &[u8]) -> Option<Intrinsic> {
    Some(match name {
        b"sin" => intrinsic!(|_, x: f64 = 0| Some(x.sin())),
        b"cos" => intrinsic!(|_, x: f64 = 0| Some(x.cos())),
        b"tan" => intrinsic!(|_, x: f64 = 0| Some(x.tan())),
        b"exp" => intrinsic!(|_, x: f64 = 0| Some(x.exp())),
        b"log" => intrinsic!(|_, x: f64 = 0| Some(x.ln())),
        // C and Java disagree on 1 to the power of NaN or infinity.
        b"pow" => {
            intrinsic!(|_, x: f64 = 0, y: f64 = 2| y.is_finite().then(|| if y == 2.0 { x * x } else { x.powf(y) }))
        }
        _ => return None,
    })
}

/// The functions that give exactly the result of the library's own code.
pub(super) fn find(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    Some(match (name, descriptor) {
        (b"sqrt", b"(D)D") => intrinsic!(|_, x: f64 = 0| Some(x.sqrt())),
        (b"floor", b"(D)D") => intrinsic!(|_, x: f64 = 0| Some(x.floor())),
        (b"ceil", b"(D)D") => intrinsic!(|_, x: f64 = 0| Some(x.ceil())),
        (b"rint", b"(D)D") => intrinsic!(|_, x: f64 = 0| Some(x.round_ties_even())),
        (b"abs", b"(D)D") => intrinsic!(|_, x: f64 = 0| Some(x.abs())),
        (b"abs", b"(I)I") => intrinsic!(|_, x: i32 = 0| Some(x.wrapping_abs())),
        (b"min", b"(II)I") => intrinsic!(|_, x: i32 = 0, y: i32 = 1| Some(x.min(y))),
        (b"max", b"(II)I") => intrinsic!(|_, x: i32 = 0, y: i32 = 1| Some(x.max(y))),
        (b"fma", b"(DDD)D") => intrinsic!(|_, x: f64 = 0, y: f64 = 2, z: f64 = 4| Some(x.mul_add(y, z))),
        (b"fma", b"(FFF)F") => intrinsic!(|_, x: f32 = 0, y: f32 = 1, z: f32 = 2| Some(x.mul_add(y, z))),
        (b"multiplyHigh", b"(JJ)J") => {
            intrinsic!(|_, x: i64 = 0, y: i64 = 2| Some(((i128::from(x) * i128::from(y)) >> 64) as i64))
        }
        (b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble", _) => {
            intrinsic!(|_, x: u64 = 0| Some(x))
        }
        (b"bitCount", b"(I)I") => intrinsic!(|_, x: u32 = 0| Some(x.count_ones())),
        (b"bitCount", b"(J)I") => intrinsic!(|_, x: u64 = 0| Some(x.count_ones())),
        (b"numberOfLeadingZeros", b"(I)I") => intrinsic!(|_, x: u32 = 0| Some(x.leading_zeros())),
        (b"numberOfLeadingZeros", b"(J)I") => intrinsic!(|_, x: u64 = 0| Some(x.leading_zeros())),
        (b"numberOfTrailingZeros", b"(I)I") => intrinsic!(|_, x: u32 = 0| Some(x.trailing_zeros())),
        (b"numberOfTrailingZeros", b"(J)I") => intrinsic!(|_, x: u64 = 0| Some(x.trailing_zeros())),
        (b"reverseBytes", b"(I)I") => intrinsic!(|_, x: u32 = 0| Some(x.swap_bytes())),
        (b"reverseBytes", b"(J)J") => intrinsic!(|_, x: u64 = 0| Some(x.swap_bytes())),
        _ => return None,
    })
}
