//! Floating-point numbers as Java's `toString` writes them.

use std::fmt::LowerExp;
use std::str::FromStr;

use num_bigint::BigUint;

/// The first JDK that always writes the shortest decimal that identifies a number.
const SHORTEST_SINCE: u16 = 19;

/// `d.ddd` times ten to the `exponent`.
struct Decimal {
    digits: String,
    exponent: i32,
}

pub(crate) fn float(value: f32, release: u16) -> String {
    write(value, f32::MANTISSA_DIGITS, f32::MIN_EXP, release)
}

pub(crate) fn double(value: f64, release: u16) -> String {
    write(value, f64::MANTISSA_DIGITS, f64::MIN_EXP, release)
}

fn write<F: Copy + Into<f64> + LowerExp + FromStr + PartialEq>(
    value: F,
    precision: u32,
    least_exponent: i32,
    release: u16,
) -> String {
    let wide: f64 = value.into();
    let sign = if wide.is_sign_negative() { "-" } else { "" };
    let Decimal { digits, exponent } = match wide.abs() {
        size if size.is_nan() => return "NaN".into(),
        f64::INFINITY => return format!("{sign}Infinity"),
        0.0 => return format!("{sign}0.0"),
        _ if release >= SHORTEST_SINCE => shortest(value),
        size => legacy(size, precision as i32, least_exponent),
    };
    let digits = digits.trim_end_matches('0');
    let split = |at: usize| {
        let (whole, fraction) = digits.split_at(at.min(digits.len()));
        format!("{sign}{whole:0<at$}.{fraction:0<1}")
    };
    match exponent {
        0..7 => split(exponent as usize + 1),
        -3..0 => format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        _ => format!("{}E{exponent}", split(1)),
    }
}

/// The closest of the shortest decimals, of two digits at least, that read back as `value`.
fn shortest<F: Copy + LowerExp + FromStr + PartialEq>(value: F) -> Decimal {
    let parse = |text: &str| {
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        Decimal { digits: mantissa.replace(['-', '.'], ""), exponent: exponent.parse().unwrap_or_default() }
    };
    let any = parse(&format!("{value:e}"));
    let closest = format!("{value:.*e}", any.digits.len().max(2) - 1);
    if closest.parse().ok() == Some(value) { parse(&closest) } else { any }
}

/// What older JDKs write: whole numbers nearly in full, and others by Steele and White's method with equal margins.
fn legacy(size: f64, precision: i32, least_exponent: i32) -> Decimal {
    let (field, fraction) = ((size.to_bits() >> 52) as i32, size.to_bits() & ((1 << 52) - 1));
    let (mantissa, power) = (fraction | u64::from(field != 0) << 52, field.max(1) - 1075);
    let unit = (power + mantissa.ilog2() as i32 + 1).max(least_exponent) - precision;
    if size.fract() == 0.0 && size < 2f64.powi(63) {
        let dropped = if unit > 3 { (1u64 << (unit - 2)).ilog10() } else { 0 };
        let digits = ((size as u64 + 10u64.pow(dropped) / 2) / 10u64.pow(dropped)).to_string();
        return Decimal { exponent: (digits.len() as u32 + dropped) as i32 - 1, digits };
    }
    let margin_power = unit - 1 - i32::from(mantissa.is_power_of_two());
    let mut exponent = size.log10().floor() as i32;
    let base = power.min(margin_power).min(0);
    let scaled = |n: u64, twos: i32, tens: i32| (BigUint::from(n) << (twos - base)) * ten_to(tens);
    let (mut rest, mut margin) = (scaled(mantissa, power, -exponent), scaled(1, margin_power, -exponent));
    let one = scaled(1, 0, exponent);
    let mut number = 0u64;
    let (low, high) = loop {
        let is_first = number == 0;
        number = number * 10 + u64::try_from(&rest / &one).unwrap_or_default();
        rest %= &one;
        let (low, high) = (rest < margin, &rest + &margin > one);
        let needs_second_digit = is_first && !(-3..8).contains(&exponent);
        if (low || high) && !needs_second_digit {
            break (low, high);
        }
        (rest, margin, exponent) = (rest * 10u8, margin * 10u8, exponent - 1);
    };
    let past_half = (rest << 1u8).cmp(&one).then((number % 2).cmp(&0)).is_gt();
    let digits = (number + u64::from(high && (!low || past_half))).to_string();
    Decimal { exponent: exponent + digits.len() as i32 - 1, digits }
}

/// Ten to a power, or 1 if that is negative.
fn ten_to(power: i32) -> BigUint {
    BigUint::from(10u8).pow(power.max(0) as u32)
}
