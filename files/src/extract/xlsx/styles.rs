//! Number formats, which tell a date from a number and name a number's currency.

use super::archive::Part;
use super::xml::Node;
use crate::extract::location::format_extract_error;
use crate::limits::{MAX_STYLES, check_count};
use foldhash::HashMap;

/// Longer than the name of any currency.
const MAX_UNIT_CHARS: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub enum NumberFormat {
    Date,
    /// `unit` is what is displayed beside the digits, such as `$` or `руб`. It may be empty.
    Number {
        unit: String,
    },
}

#[derive(Default)]
pub struct Styles {
    /// By style index.
    formats: Vec<NumberFormat>,
}

impl Styles {
    pub fn read(part: &Part) -> Result<Self, String> {
        let (mut custom_formats, mut format_ids) = (HashMap::<u32, NumberFormat>::default(), Vec::new());
        part.walk(|path, node| {
            match (path, node) {
                ("/styleSheet/numFmts/numFmt", Node::Start(element)) => {
                    check_count(custom_formats.len() + 1, MAX_STYLES, "number formats")
                        .map_err(format_extract_error)?;
                    let format = parse_format_code(&element.get_text("formatCode")?);
                    custom_formats.extend(element.get_number("numFmtId")?.map(|id| (id, format)));
                }
                ("/styleSheet/cellXfs/xf", Node::Start(element)) => {
                    check_count(format_ids.len() + 1, MAX_STYLES, "cell styles").map_err(format_extract_error)?;
                    format_ids.push(element.get_number("numFmtId")?.unwrap_or(0));
                }
                _ => {}
            }
            Ok(())
        })?;
        let get_format = |id| custom_formats.get(&id).cloned().unwrap_or_else(|| get_builtin_format(id));
        Ok(Self { formats: format_ids.into_iter().map(get_format).collect() })
    }

    pub fn get_format(&self, style_index: usize) -> Option<&NumberFormat> {
        self.formats.get(style_index)
    }
}

/// ECMA-376, 18.8.30. Its currency formats show the viewer's own currency, so they name none.
fn get_builtin_format(id: u32) -> NumberFormat {
    match id {
        14..=22 | 27..=36 | 45..=47 | 50..=58 => NumberFormat::Date,
        9 | 10 => NumberFormat::Number { unit: "%".to_owned() },
        _ => NumberFormat::Number { unit: String::new() },
    }
}

/// Reads the first section of `code`, which is that of positive numbers.
fn parse_format_code(code: &str) -> NumberFormat {
    let code = ["General", "GENERAL", "general", "E+", "E-", "e+", "e-"]
        .iter()
        .fold(code.to_owned(), |code, token| code.replace(token, "0"));
    let (mut characters, mut unit, mut has_digits) = (code.chars(), String::new(), false);
    while let Some(character) = characters.next() {
        match character.to_ascii_lowercase() {
            ';' => break,
            '"' => unit.extend(characters.by_ref().take_while(|next| *next != '"')),
            '\\' => unit.extend(characters.next()),
            // The next character only sets the width of padding, or fills it.
            '_' | '*' => drop(characters.next()),
            '[' => {
                // A colour, a condition, or a currency and locale as in [$€-407].
                let content: String = characters.by_ref().take_while(|next| *next != ']').collect();
                unit.extend(content.strip_prefix('$').and_then(|currency| currency.split('-').next()));
            }
            '0' | '#' | '?' => has_digits = true,
            'd' | 'm' | 'y' | 'h' | 's' if !has_digits => return NumberFormat::Date,
            _ => unit.push(character),
        }
    }
    let is_unit_character = |character: &char| match character {
        '$' | '%' => true,
        // Typographic spaces, dashes, quotes and direction marks.
        '\u{a0}' | '\u{2000}'..='\u{206f}' | '−' => false,
        _ => character.is_alphabetic() || !character.is_ascii(),
    };
    NumberFormat::Number { unit: unit.chars().filter(is_unit_character).take(MAX_UNIT_CHARS).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_code_gives_its_unit_or_is_a_date() {
        for (code, unit) in [
            ("General", ""),
            ("0.00E+00", ""),
            ("@", ""),
            (r#"#,##0.00;[Red]\-#,##0.00;"нет""#, ""),
            (r#"_-* #,##0.00\ _€_-;\-* #,##0.00\ _€_-;_-* "-"??\ _€_-;_-@_-"#, ""),
            (r"#,##0.00\ [$₽-419]", "₽"),
            (r#"#,##0.00" руб.""#, "руб"),
            (r"#,##0.00\р\.", "р"),
            ("[$$-409]#,##0.00", "$"),
            (r#"_("$"* #,##0.00_)"#, "$"),
            ("[Blue]#,##0.00 €", "€"),
            ("#,##0.00 USD", "USD"),
            (r"[$USD]\ 0.00", "USD"),
            (r#"0.0" тыс. руб.""#, "тысруб"),
            ("0.0%", "%"),
        ] {
            assert_eq!(parse_format_code(code), NumberFormat::Number { unit: unit.to_owned() }, "{code}");
        }
        for code in ["DD.MM.YYYY", r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", "[h]:mm:ss", "mm:ss.000", r#""на "d mmm yy"#]
        {
            assert_eq!(parse_format_code(code), NumberFormat::Date, "{code}");
        }
    }
}
