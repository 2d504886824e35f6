//! The one grammar of calendar dates, for events, extracts and arguments.

use jiff::civil::Date;

/// A longer text is no date, and is not examined.
const MAX_DATE_BYTES: usize = 64;
/// The forms of each month's name. A prefix of three letters or more matches.
const MONTH_NAMES: [&str; 12] = [
    "january январь января",
    "february февраль февраля",
    "march марта",
    "april апрель апреля",
    "may май мая",
    "june июнь июня",
    "july июль июля",
    "august августа",
    "september сентябрь сентября",
    "october октябрь октября",
    "november ноябрь ноября нояб",
    "december декабрь декабря",
];
const IGNORED_WORDS: [&str; 16] =
    ["г", "года", "в", "t", "at", "st", "nd", "rd", "th", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrittenDate {
    /// Its form fixes the order: `2026-03-05`, `20260305`, `05.03.2026`, `5 марта 2026`, `Mar 5, 2026`.
    Exact(Date),
    /// `05.03.26` or `5-Mar-26`, with the year taken to be last and in this century.
    ShortYear(Date),
    /// `05/03/2026`. A reading is None if that order gives no date; at least one is Some.
    Unordered { day_first: Option<Date>, month_first: Option<Date> },
    /// `05/03/26`.
    UnorderedShortYear,
}

/// Reads only [`WrittenDate::Exact`] forms, so that a format that works on one day of the month works on all.
pub fn parse_date(text: &str) -> Option<Date> {
    match parse_written_date(text)? {
        WrittenDate::Exact(date) => Some(date),
        _ => None,
    }
}

pub fn parse_written_date(text: &str) -> Option<WrittenDate> {
    let text = Some(text).filter(|text| text.len() <= MAX_DATE_BYTES)?.to_lowercase();
    let mut tokens = split_tokens(&text);
    tokens.retain(|token| !(IGNORED_WORDS.contains(token) || token.ends_with("day")));
    let is_month_name = |token| parse_month_name(token).is_some();
    let (year, month, day) = match tokens[..] {
        [digits] if digits.len() == 8 && digits.is_ascii() => (&digits[..4], &digits[4..6], &digits[6..]),
        [year, month, day] if year.len() == 4 && !is_month_name(year) => (year, month, day),
        [month, day, year] if is_month_name(month) => (year, month, day),
        [day, month, year] if is_month_name(month) || text.contains(&format!("{day}.{month}.")) => (year, month, day),
        [first, second, year] => {
            let (day_first, month_first) = (build_date(year, second, first), build_date(year, first, second));
            day_first.or(month_first)?;
            let date = WrittenDate::Unordered { day_first, month_first };
            return Some(if year.len() == 4 { date } else { WrittenDate::UnorderedShortYear });
        }
        _ => return None,
    };
    build_date(year, month, day).map(if year.len() == 4 { WrittenDate::Exact } else { WrittenDate::ShortYear })
}

fn build_date(year: &str, month: &str, day: &str) -> Option<Date> {
    let century = match year.len() {
        2 => 2000,
        4 => 0,
        _ => return None,
    };
    let parse_number = |digits: &str| digits.parse::<i8>().ok().filter(|_| digits.len() <= 2);
    Date::new(century + year.parse::<i16>().ok()?, parse_month_name(month).or(parse_number(month))?, parse_number(day)?)
        .ok()
}

/// Runs of digits and runs of letters.
fn split_tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for mut word in text.split(|character: char| !character.is_alphanumeric()) {
        while let Some(first) = word.chars().next() {
            let end = word.find(|character: char| character.is_numeric() != first.is_numeric());
            let (token, rest) = word.split_at(end.unwrap_or(word.len()));
            tokens.push(token);
            word = rest;
        }
    }
    tokens
}

fn parse_month_name(word: &str) -> Option<i8> {
    let is_match = |names: &str| word.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(word));
    (1..).zip(MONTH_NAMES).find(|(_, names)| is_match(names)).map(|(number, _)| number)
}

#[cfg(test)]
mod tests {
    use super::{WrittenDate::*, parse_date, parse_written_date};
    use jiff::civil::date;

    #[test]
    fn a_form_that_fixes_the_order_is_exact() {
        let texts =
            "2026-03-05|2026/3/5|2026.03.05|20260305| 5.3.2026 |5 марта 2026 г.|March 5th, 2026|Thursday, 5 March 2026";
        for text in texts.split('|') {
            assert_eq!(parse_date(text), Some(date(2026, 3, 5)), "{text}");
        }
    }

    #[test]
    fn any_other_form_gives_its_possible_readings() {
        let (march, may) = (date(2026, 3, 5), date(2026, 5, 3));
        for (text, expected) in [
            ("05.03.26", Some(ShortYear(march))),
            ("5-Mar-26", Some(ShortYear(march))),
            ("05/03/2026", Some(Unordered { day_first: Some(march), month_first: Some(may) })),
            ("19-01-2026", Some(Unordered { day_first: Some(date(2026, 1, 19)), month_first: None })),
            ("1/19/2026", Some(Unordered { day_first: None, month_first: Some(date(2026, 1, 19)) })),
            ("19/01/26", Some(UnorderedShortYear)),
        ] {
            assert_eq!((parse_written_date(text), parse_date(text)), (expected, None), "{text}");
        }
        for text in
            ["", "19/19/2026", "30.02.2026", "03.2026", "1.2.3", "46086", "2026-03-05 10:00", "вчера", "½.½.2026"]
        {
            assert_eq!(parse_written_date(text), None, "{text}");
        }
    }

    #[test]
    fn any_date_survives_formatting() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let expected = date(1900, 1, 1) + jiff::Span::new().days(random.i32(0..100_000));
            for format in ["%Y-%m-%d", "%Y%m%d", "%-d.%-m.%Y", "%A, %d %B %Y", "%a %b %-d, %Y"] {
                let text = expected.strftime(format).to_string();
                assert_eq!(parse_date(&text), Some(expected), "{text}");
            }
        }
    }
}
