//! Kopecks to and from `numeric`.

use pgrx::pg_sys::{self, Datum};
use pgrx::{AnyNumeric, IntoDatum};
use wallet_core::model::Money;

const BASE: i128 = 10_000;
const SHORT_FORM: u16 = 0x8000;
const NEGATIVE: u16 = 0x2000;

/// A `numeric` with two decimals, in the current memory context.
pub fn encode(amount: Money) -> Option<Datum> {
    match i64::try_from(amount.0) {
        // SAFETY: it takes plain values.
        Ok(kopecks) => Some(unsafe { pg_sys::int64_div_fast_to_numeric(kopecks, 2) }.into()),
        Err(_) => amount.to_string().parse::<AnyNumeric>().expect("a decimal number").into_datum(),
    }
}

/// None for NaN, a fraction of a kopeck, or over 32 digits.
///
/// PostgreSQL has no inverse of `int64_div_fast_to_numeric`, so this reads the on-disk layout, which every release
/// must keep: a 16-bit header, then digits in base 10,000, of which `weight + 1` precede the point.
pub fn decode(bytes: &[u8]) -> Option<Money> {
    let mut words = bytes.chunks_exact(2).map(|pair| u16::from_ne_bytes([pair[0], pair[1]]));
    let header = words.next().filter(|header| header & 0xc000 == SHORT_FORM)?;
    let weight = (header << 9).cast_signed() >> 9;
    if !(-1..8).contains(&weight) {
        return None;
    }
    let roubles = (0..=weight).fold(0, |roubles, _| roubles * BASE + i128::from(words.next().unwrap_or(0)));
    let fraction = words.next().unwrap_or(0);
    let kopecks = roubles * 100 + i128::from(fraction / 100);
    let sign = if header & NEGATIVE == 0 { 1 } else { -1 };
    (fraction % 100 == 0 && words.next().is_none()).then_some(Money(sign * kopecks))
}
