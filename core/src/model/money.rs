//! Exact amounts: a whole number of kopecks.

use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub};

/// Wide enough that no sum of stored amounts overflows; what is stored must be [`Money::is_in_range`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(pub i128);

#[derive(Debug, PartialEq, Eq)]
pub enum MoneyError {
    NotANumber,
    FractionOfKopeck,
    OutOfRange,
}

/// The one currency of a ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Currency {
    pub id: i16,
    pub code: String,
    pub symbol: String,
}

impl Money {
    pub const ZERO: Self = Self(0);
    /// The largest `numeric(18,2)`.
    pub const MAX: Self = Self(999_999_999_999_999_999);

    /// Reads a decimal such as `630000.00`, `1.5000` or `6.3e5`. Never rounds.
    pub fn parse(text: &str) -> Result<Self, MoneyError> {
        Self::parse_scaled(text, 2)
    }

    pub fn parse_kopecks(text: &str) -> Result<Self, MoneyError> {
        Self::parse_scaled(text, 0)
    }

    fn parse_scaled(text: &str, places_to_kopecks: i32) -> Result<Self, MoneyError> {
        let (digits, exponent) = split_number(text, b'e');
        let (whole, fraction) = split_number(digits, b'.');
        if !is_integer(whole) || !is_digits(fraction) || !is_integer(exponent) {
            return Err(MoneyError::NotANumber);
        }
        // Decimal holds 28 digits, and any number of trailing zeros is allowed.
        let digits =
            if whole.len() < digits.len() { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
        let too_small = exponent.starts_with('-');
        let inexact = |small: bool| if small { MoneyError::FractionOfKopeck } else { MoneyError::OutOfRange };
        let decimal = Decimal::from_str_exact(digits).map_err(|_| inexact(whole.len() <= 17))?;
        if decimal.is_zero() {
            return Ok(Self::ZERO);
        }
        let exponent: i16 = exponent.parse().map_err(|_| inexact(too_small))?;
        let shift = i32::from(exponent) + places_to_kopecks - decimal.scale().cast_signed();
        let factor = 10_i128.checked_pow(shift.unsigned_abs());
        let kopecks = if shift < 0 {
            factor.filter(|factor| decimal.mantissa() % factor == 0).map(|factor| decimal.mantissa() / factor)
        } else {
            factor.and_then(|factor| decimal.mantissa().checked_mul(factor))
        };
        let amount = Self(kopecks.ok_or(inexact(shift < 0))?);
        if amount.is_in_range() { Ok(amount) } else { Err(MoneyError::OutOfRange) }
    }

    /// Twice as fast as `write!` with padding, and each outbox event has two amounts.
    pub fn write_decimal(self, out: &mut impl fmt::Write) -> fmt::Result {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.0.unsigned_abs());
        let (roubles, kopecks) = digits.split_at(digits.len().saturating_sub(2));
        let (sign, point) = (if self.0 < 0 { "-" } else { "" }, ["0.0", "0.", "."][digits.len().min(3) - 1]);
        [sign, roubles, point, kopecks].into_iter().try_for_each(|part| out.write_str(part))
    }

    pub fn is_in_range(self) -> bool {
        -Self::MAX <= self && self <= Self::MAX
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }
}

/// The parts before and after the first `separator`, in either case. Without one, the second part is zero.
fn split_number(text: &str, separator: u8) -> (&str, &str) {
    let index = text.bytes().position(|byte| byte.eq_ignore_ascii_case(&separator));
    index.map_or((text, "0"), |index| (&text[..index], &text[index + 1..]))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_integer(text: &str) -> bool {
    is_digits(text.strip_prefix(['+', '-']).unwrap_or(text))
}

impl fmt::Display for Money {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_decimal(out)
    }
}

/// As text, so that no reader takes it for a float.
impl Serialize for Money {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(input)?).map_err(|_| serde::de::Error::custom("not an amount"))
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Add for Money {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Money {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Neg for Money {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::{Money, MoneyError::*};

    #[test]
    fn every_spelling_reads_exactly() {
        let padded = format!("1.5{}", "0".repeat(60));
        for text in ["1.5", "1.50", "+1.5", "01.5", "15e-1", "0.015E+2", "1500000e-6", &padded] {
            assert_eq!(Money::parse(text), Ok(Money(150)), "{text}");
        }
        for text in ["0", "-0.00", "0e999999999999", "0.000"] {
            assert_eq!(Money::parse(text), Ok(Money::ZERO), "{text}");
        }
        assert_eq!(Money::parse("100.0"), Ok(Money(10_000)));
        assert_eq!([Money::parse_kopecks("150"), Money::parse_kopecks("1.5")], [Ok(Money(150)), Err(FractionOfKopeck)]);
        assert_eq!(Money::parse("9999999999999999.99"), Ok(Money::MAX));
        assert_eq!(Money::parse("-9999999999999999.99"), Ok(-Money::MAX));
    }

    #[test]
    fn what_is_not_exact_is_refused() {
        for text in ["0.001", "1e-3", "1e-99999", "1.00000000000000000000000000000000001"] {
            assert_eq!(Money::parse(text), Err(FractionOfKopeck), "{text}");
        }
        for text in ["10000000000000000", "-1e16", "1e400", "1e99999", &"9".repeat(40)] {
            assert_eq!(Money::parse(text), Err(OutOfRange), "{text}");
        }
        for text in ["", "-", "1,5", "1 000", "1_000", "NaN", "1e", "1.2.3", "0x10", "--1", "1.-5"] {
            assert_eq!(Money::parse(text), Err(NotANumber), "{text}");
        }
    }

    #[test]
    fn any_amount_survives_printing_and_exponents() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let bound = 10_i128.pow(random.u32(1..=18)) - 1;
            let amount = Money(random.i128(-bound..=bound));
            assert_eq!(Money::parse(&amount.to_string()), Ok(amount));
            assert_eq!(Money::parse(&format!("{}e-2", amount.0)), Ok(amount));
            assert_eq!(Money::parse(&format!("{amount}1")), Err(FractionOfKopeck));
        }
    }
}
