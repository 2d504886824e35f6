//! The words and identifiers that mark a row as data, in English and Russian.

use strum::{IntoStaticStr, VariantArray, VariantNames};
use uuid::Uuid;
use wallet_core::model::{Named, SourceKind};

/// A longer text is no name, title, amount or date, and is not examined.
pub const MAX_NAME_BYTES: usize = 128;

#[derive(Clone, Copy, IntoStaticStr, VariantArray, VariantNames)]
pub enum RecipientType {
    Agent,
    Agency,
    Platform,
    Partner,
}

/// Removes case, spaces and punctuation. A sign such as % or $ stays, since it changes the meaning.
/// Empty if `name` is longer than [`MAX_NAME_BYTES`].
pub fn normalize_name(name: &str) -> String {
    let is_ignored = |character: char| character.is_whitespace() || "_-.,:*#()[]\"'`\u{200b}".contains(character);
    let name = if name.len() <= MAX_NAME_BYTES { name } else { "" };
    name.chars().filter(|character| !is_ignored(*character)).flat_map(char::to_lowercase).collect()
}

pub fn parse_kind(text: &str) -> Option<SourceKind> {
    SourceKind::parse_name(text).or_else(|| match normalize_name(text).as_str() {
        "комиссия" => Some(SourceKind::Commission),
        "реферал" | "реферальноевознаграждение" => Some(SourceKind::Referral),
        "выплата" => Some(SourceKind::Payout),
        "начальныйостаток" | "входящийостаток" | "openingbalance" => {
            Some(SourceKind::Opening)
        }
        _ => None,
    })
}

pub fn parse_recipient_type(text: &str) -> Option<RecipientType> {
    RecipientType::parse_name(text).or_else(|| match normalize_name(text).as_str() {
        "агент" => Some(RecipientType::Agent),
        "агентство" => Some(RecipientType::Agency),
        "платформа" => Some(RecipientType::Platform),
        "партнер" | "партнёр" => Some(RecipientType::Partner),
        _ => None,
    })
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '-').filter(|word| !word.is_empty())
}

pub fn is_guid(text: &str) -> bool {
    Uuid::try_parse(text).is_ok()
}

pub fn contains_guid(text: &str) -> bool {
    split_words(text).any(is_guid)
}

pub fn contains_total_label(text: &str) -> bool {
    const LABELS: [&str; 7] = ["total", "totals", "subtotal", "sum", "итого", "итог", "всего"];
    split_words(text).any(|word| LABELS.contains(&word.to_lowercase().as_str()))
}

/// True if `text` may be a row of data that was not split into cells.
pub fn resembles_unsplit_row(text: &str) -> bool {
    contains_guid(text)
        && split_words(text).any(|word| parse_kind(word).is_some() || parse_recipient_type(word).is_some())
}
