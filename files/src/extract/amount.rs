//! Amounts as people and spreadsheets write them. An error completes a sentence that starts with "amount".

use super::cell::{Cell, CellType};
use super::names::MAX_NAME_BYTES;
use wallet_core::model::{Currency, Money, MoneyError};

pub const UNQUOTED_COMMA_HINT: &str = "an amount with a decimal comma needs quotes, or semicolons between cells";
const ROUBLE_NAMES: [&str; 10] =
    ["₽", "р", "руб", "рубль", "рубли", "рубля", "рублей", "rur", "российский рубль", "russian ruble"];
const NOT_A_NUMBER: &str = "is not a number";
/// The significant digits that a spreadsheet keeps.
const SPREADSHEET_DIGITS: i32 = 15;
/// A kopeck amount times a rate such as 1.25% has six decimals. Digits past those are binary representation error.
const MAX_FORMULA_DECIMALS: i32 = 6;

pub fn is_currency(text: &str, currency: &Currency) -> bool {
    let text = text.trim_end_matches('.').to_lowercase();
    text == currency.code.to_lowercase()
        || text == currency.symbol.trim_end_matches('.').to_lowercase()
        || (currency.code == "RUB" && ROUBLE_NAMES.contains(&text.as_str()))
}

/// Quotes `unit` only if it cannot be an amount or free text.
pub fn describe_currency_mismatch(unit: &str, currency: &Currency) -> String {
    let is_quotable = unit.chars().count() <= 12 && !unit.contains(|it: char| it.is_control() || it.is_numeric());
    let is_numeric_code = unit.len() == 3 && unit.bytes().all(|byte| byte.is_ascii_digit());
    let unit = if is_quotable || is_numeric_code { format!("\"{unit}\"") } else { "another unit".to_owned() };
    format!("{unit}, but the ledger's currency is {}", currency.code)
}

pub fn read_amount(cell: Option<&Cell>, currency: &Currency) -> Result<Money, String> {
    let cell = cell.ok_or(NOT_A_NUMBER)?;
    match cell.cell_type {
        CellType::Number { unit, .. } if !unit.is_empty() && !is_currency(unit, currency) => {
            Err(format!("is formatted as {}", describe_currency_mismatch(unit, currency)))
        }
        CellType::Number { value, .. } => parse_amount(&format_spreadsheet_number(value), currency),
        CellType::Date => Err("is formatted as a date; check its value, and format it as a number".to_owned()),
        _ => parse_amount(&cell.text, currency),
    }
}

/// The decimal that a spreadsheet's binary number stands for. It keeps an exponent if its digits miss the kopecks.
fn format_spreadsheet_number(value: f64) -> String {
    let scientific = format!("{value:.*e}", SPREADSHEET_DIGITS as usize - 1);
    let exponent = scientific.split_once('e').and_then(|(_, exponent)| exponent.parse::<i32>().ok());
    match exponent.map(|exponent| (SPREADSHEET_DIGITS - 1 - exponent).min(MAX_FORMULA_DECIMALS)) {
        // The zeros keep three decimals from being taken for thousands.
        Some(decimals @ 2..) => format!("{value:.*}00", decimals as usize),
        _ => scientific,
    }
}

fn is_dash(character: char) -> bool {
    "-−–—".contains(character)
}

/// The text before the number, the number, and the text after it. None if there is no digit.
fn split_number(text: &str) -> Option<[&str; 3]> {
    let (start, last) = (text.find(char::is_numeric)?, text.rfind(|character: char| character.is_ascii_digit())?);
    // A point before the digits is the number's, as in .50, unless it ends a word, as in руб.50.
    let before_point = text[..start].strip_suffix(['.', ',']).filter(|rest| !rest.ends_with(char::is_alphabetic));
    let start = before_point.map_or(start, str::len);
    Some([&text[..start], &text[start..=last], &text[last + 1..]])
}

fn get_unit(affix: &str) -> &str {
    affix.trim_matches(|character: char| character.is_whitespace() || is_dash(character) || "+()'".contains(character))
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || ".,'’".contains(character)
}

/// Reads `1234.50`, `1 234,50 руб.`, `1,234.50` and `1.234,50`. Rejects `1,234`, which could be either.
fn parse_amount(text: &str, currency: &Currency) -> Result<Money, String> {
    let Some([prefix, number, suffix]) = split_number(text) else {
        // The accounting format shows zero as a dash.
        let unit = text.replacen(is_dash, "", 1);
        let is_zero = unit != text && (unit.trim().is_empty() || is_currency(unit.trim(), currency));
        return if is_zero { Ok(Money::ZERO) } else { Err(NOT_A_NUMBER.to_owned()) };
    };
    if prefix.starts_with('#') {
        return Err("is a spreadsheet's error value; correct its formula".to_owned());
    }
    let amount = parse_digits(number)?;
    for affix in [prefix, suffix] {
        let unit = get_unit(affix);
        if !unit.is_empty() && unit != "." && !is_currency(unit, currency) {
            return Err(format!("is in {}", describe_currency_mismatch(unit, currency)));
        }
        if amount != Money::ZERO && affix.contains(|character| is_dash(character) || character == '(') {
            return Err("is negative; a payout is written as a positive amount too".to_owned());
        }
    }
    Ok(amount)
}

fn parse_digits(text: &str) -> Result<Money, &'static str> {
    if text.contains(['e', 'E']) {
        return Err(
            "has an exponent, so a spreadsheet may have rounded it; format the column as a number with two decimals",
        );
    }
    let (whole, fraction) = match text.rfind(['.', ',']) {
        Some(index) if !text[..index].contains(&text[index..=index]) => (&text[..index], &text[index + 1..]),
        _ => (text, "0"),
    };
    if fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
        return Err("is ambiguous: its separator may mark thousands or decimals; write two decimals");
    }
    if whole.split(is_separator).skip(1).any(|group| group.len() != 3) {
        return Err(NOT_A_NUMBER);
    }
    Money::parse(&format!("0{}.{fraction}", whole.replace(is_separator, ""))).map_err(|error| match error {
        MoneyError::NotANumber => NOT_A_NUMBER,
        MoneyError::FractionOfKopeck => "has a fraction of a kopeck",
        MoneyError::OutOfRange => "does not fit numeric(18,2)",
    })
}

/// True if the cell may be an amount in any currency, valid or not. A date or a telephone, tax or account number is not.
pub fn resembles_amount(cell: &Cell, currency: &Currency) -> bool {
    if cell.has_unknown_value() {
        return true;
    }
    let parts = split_number(&cell.text).filter(|_| cell.text.len() <= MAX_NAME_BYTES);
    let Some([prefix, number, suffix]) = parts else { return false };
    let is_unit = |affix| get_unit(affix).chars().count() <= 3 || is_currency(get_unit(affix), currency);
    let is_identifier = number.len() >= 10 && number.bytes().all(|byte| byte.is_ascii_digit());
    let is_date = number.split('.').count() == 3 && number.split('.').nth(1).is_some_and(|month| month.len() < 3);
    number.chars().all(|character| character.is_ascii_digit() || is_separator(character))
        && !(is_identifier || is_date || prefix == "+")
        && is_unit(prefix)
        && is_unit(suffix)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_rouble() -> Currency {
        Currency { id: 643, code: "RUB".into(), symbol: "₽".into() }
    }

    #[test]
    fn amounts_parse_alike_in_any_locale() {
        for text in [
            "1234567.5",
            "+1234567,50",
            "1 234 567,50 ₽",
            "1 234 567,50р.",
            "руб.1234567,5",
            "RUB 1,234,567.50",
            "1\u{a0}234\u{202f}567,5",
            "1.234.567,500",
            "1'234'567.50",
        ] {
            assert_eq!(parse_amount(text, &get_rouble()), Ok(Money(123_456_750)), "{text}");
        }
        for (text, kopecks) in
            [("1,234,567", 123_456_700), ("0,500", 50), (".50", 50), ("- ₽", 0), ("—", 0), ("-0.00", 0)]
        {
            assert_eq!(parse_amount(text, &get_rouble()), Ok(Money(kopecks)), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_amount_is_rejected() {
        let texts = "1,230|1.500|1,23E+06|-5|(5.00)|5-|−5||₽|12,34,56|12 34|1234.567|01.02.2026|5 USD|$5|10%|5 тыс.|5k|#DIV/0!|½|1½";
        for text in texts.split('|') {
            assert!(parse_amount(text, &get_rouble()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_spreadsheet_remainder_is_exact_and_a_real_fraction_is_rejected() {
        let parse = |value: f64| parse_amount(&format_spreadsheet_number(value), &get_rouble());
        let to_roubles = |kopecks: i64| kopecks as f64 / 100.0;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let total = random.i64(1..10_i64.pow(random.clone().u32(2..=11)));
            let first_share = random.i64(0..=total);
            let second_share = random.i64(0..=total - first_share);
            let remainder = to_roubles(total) - to_roubles(first_share) - to_roubles(second_share);
            assert_eq!(parse(remainder), Ok(Money((total - first_share - second_share).into())), "{remainder}");
            for fraction in [0.005, 0.0001, 0.000_002] {
                assert_eq!(parse(remainder + fraction).unwrap_err(), "has a fraction of a kopeck", "{remainder}");
            }
        }
        assert_eq!(parse(9_999_999_999_999.99), Ok(Money(999_999_999_999_999)));
        assert!(parse(1e13).unwrap_err().contains("may have rounded it"));
    }
}
