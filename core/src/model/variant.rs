//! Enums that are stored, published and parsed by their variants' names.

use strum::{VariantArray, VariantNames};

/// A longer name is not a spelling of any variant.
const MAX_SPELLING_BYTES: usize = 64;

pub trait Named: Copy + VariantArray + VariantNames + Into<&'static str> {
    const ALL: &[Self] = <Self as VariantArray>::VARIANTS;
    const NAMES: &[&str] = <Self as VariantNames>::VARIANTS;

    fn name(self) -> &'static str {
        self.into()
    }

    fn parse_name(name: &str) -> Option<Self> {
        let find = |is_match: fn(&str, &str) -> bool| Self::ALL.iter().copied().find(|it| is_match(name, it.name()));
        find(str::eq).or_else(|| find(eq_normalized))
    }
}

impl<T: Copy + VariantArray + VariantNames + Into<&'static str>> Named for T {}

/// `PendingPayment`, `PENDING_PAYMENT` and `pending-payment` are one name. `_id` is not `Id`.
pub fn eq_normalized(given: &str, name: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        let inner = |at: usize| at > 0 && at + 1 < text.len();
        let kept = text.bytes().enumerate().filter(move |(at, byte)| !(matches!(byte, b'_' | b'-') && inner(*at)));
        kept.map(|(_, byte)| byte.to_ascii_lowercase())
    }
    given.len() <= MAX_SPELLING_BYTES && letters(given).eq(letters(name))
}
