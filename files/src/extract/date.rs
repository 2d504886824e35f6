//! The moment of a row, from its date, time and time zone cells. The calendar grammar is the core's.

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use std::sync::LazyLock;
use wallet_core::model::{DAY, Timestamp, WrittenDate, parse_written_date};

const UNREADABLE_DATE: &str = "date is not a date; write it as YYYY-MM-DD or DD.MM.YYYY, with a time if you have one";
const UNREADABLE_TIME: &str = "time is not a time of day; write it as HH:MM or HH:MM:SS";
const UNREADABLE_ZONE: &str = "timezone is not an offset such as +03:00 or a name such as Europe/Moscow";
const AMBIGUOUS: &str = "date is ambiguous: either number may be the month, and the column's other dates do not \
                         prove one order; write it as YYYY-MM-DD or DD.MM.YYYY";
const MOSCOW_OFFSET_SECONDS: i32 = 3 * 3600;
static MOSCOW: LazyLock<TimeZone> = LazyLock::new(|| TimeZone::get("Europe/Moscow").expect("the time zones of tzdata"));

type TimestampResult = Result<Timestamp, &'static str>;

/// The text of a row's cells. `time` and `zone` may be empty.
#[derive(Clone, Copy, Default)]
pub struct DateCells<'a> {
    pub date: &'a str,
    pub time: &'a str,
    pub zone: &'a str,
    /// True if `date` comes from a workbook's date cell.
    pub is_date_cell: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParsedTimestamp {
    Exact(Timestamp),
    /// From a workbook's date cell.
    DateCell {
        timestamp: Timestamp,
        date: Date,
    },
    /// From a date such as 19/01/2026. A reading is None if that order gives no calendar date.
    Unordered {
        day_first: Option<TimestampResult>,
        month_first: Option<TimestampResult>,
    },
}

/// The orders of day and month that the dates of one column prove.
#[derive(Default)]
pub struct DateOrderEvidence {
    day_first: bool,
    month_first: bool,
    has_swappable_date_cell: bool,
    has_date_cell_past_12th: bool,
}

impl DateOrderEvidence {
    /// Returns None if `parsed` needs the evidence of the whole column: pass it to [`Self::resolve`] then.
    pub fn record(&mut self, parsed: ParsedTimestamp) -> Option<TimestampResult> {
        match parsed {
            ParsedTimestamp::Exact(timestamp) => Some(Ok(timestamp)),
            ParsedTimestamp::DateCell { timestamp, date } => {
                self.has_date_cell_past_12th |= date.day() > 12;
                self.has_swappable_date_cell |= date.day() <= 12 && date.day() != date.month();
                Some(Ok(timestamp))
            }
            ParsedTimestamp::Unordered { day_first, month_first } => {
                self.day_first |= month_first.is_none();
                self.month_first |= day_first.is_none();
                if day_first == month_first { day_first } else { day_first.xor(month_first) }
            }
        }
    }

    /// A spreadsheet that opens day-first text as month-first, or the reverse, swaps the two wherever it can. It leaves
    /// the days past the 12th as text.
    pub fn may_have_swapped_date_cells(&self) -> bool {
        (self.day_first || self.month_first) && self.has_swappable_date_cell && !self.has_date_cell_past_12th
    }

    pub fn resolve(&self, parsed: ParsedTimestamp) -> TimestampResult {
        match (parsed, self.day_first, self.month_first) {
            (ParsedTimestamp::Unordered { day_first: Some(result), .. }, true, false)
            | (ParsedTimestamp::Unordered { month_first: Some(result), .. }, false, true) => result,
            _ => Err(AMBIGUOUS),
        }
    }
}

/// An offset beside the time wins over `cells.zone`, then comes `default_zone`, and then Moscow time.
pub fn parse_timestamp(cells: DateCells, default_zone: Option<&TimeZone>) -> Result<ParsedTimestamp, &'static str> {
    let (date_text, own_time_text) = split_date_and_time(cells.date);
    let date = parse_written_date(date_text).ok_or_else(|| describe_unreadable_date(cells.date))?;
    let (mut time, mut zone) = match own_time_text {
        "" => (Time::midnight(), None),
        text => parse_time_of_day(text).ok_or(UNREADABLE_DATE)?,
    };
    if !cells.time.is_empty() {
        let (repeated_date, time_text) = split_date_and_time(cells.time);
        let (column_time, column_zone) = parse_time_of_day(time_text).ok_or(UNREADABLE_TIME)?;
        // A workbook's date cell is at midnight if it has no time.
        let is_same_minute = (time.hour(), time.minute()) == (column_time.hour(), column_time.minute());
        let is_same_day = repeated_date.is_empty() || parse_written_date(repeated_date) == Some(date);
        if !is_same_day || (time != Time::midnight() && !is_same_minute) {
            return Err("date and time disagree; remove one of the two columns");
        }
        (time, zone) = (time.max(column_time), zone.or(column_zone));
    }
    let zone = match zone {
        Some(zone) => zone,
        None if cells.zone.is_empty() => default_zone.unwrap_or(&MOSCOW).clone(),
        None => parse_zone(cells.zone).or_else(|| parse_zone(&format!("+{}", cells.zone))).ok_or(UNREADABLE_ZONE)?,
    };
    let convert = |date| convert_to_timestamp(date, time, &zone);
    match date {
        WrittenDate::Exact(date) if cells.is_date_cell => {
            convert(date).map(|timestamp| ParsedTimestamp::DateCell { timestamp, date })
        }
        WrittenDate::Exact(date) | WrittenDate::ShortYear(date) => convert(date).map(ParsedTimestamp::Exact),
        WrittenDate::Unordered { day_first, month_first } => {
            Ok(ParsedTimestamp::Unordered { day_first: day_first.map(convert), month_first: month_first.map(convert) })
        }
        WrittenDate::UnorderedShortYear => {
            Err("date is ambiguous: more than one number may be the year; write it as YYYY-MM-DD or DD.MM.YYYY")
        }
    }
}

fn describe_unreadable_date(text: &str) -> &'static str {
    if text.parse::<f64>().is_ok() { "date is a bare number; format the column as a date" } else { UNREADABLE_DATE }
}

fn convert_to_timestamp(date: Date, time: Time, zone: &TimeZone) -> TimestampResult {
    if date.year() < 1990 {
        return Err("date is before 1990; leave the cell empty if the day is not known");
    }
    let micros = zone.to_timestamp(date.to_datetime(time)).map_or(i64::MAX, jiff::Timestamp::as_microsecond);
    if micros > jiff::Timestamp::now().as_microsecond() + 2 * DAY {
        return Err("date is in the future");
    }
    Ok(Timestamp(micros))
}

pub fn starts_with_date(text: &str) -> bool {
    parse_written_date(split_date_and_time(text).0).is_some()
}

pub fn is_time_of_day(text: &str) -> bool {
    parse_time_of_day(text).is_some()
}

pub fn has_time_of_day(text: &str) -> bool {
    parse_time_of_day(split_date_and_time(text).1).is_some_and(|(time, _)| time != Time::midnight())
}

/// The time starts at the digits before the first colon.
fn split_date_and_time(text: &str) -> (&str, &str) {
    let hour_start = |colon| text[..colon].trim_end_matches(|character: char| character.is_ascii_digit()).len();
    text.split_at(text.find(':').map_or(text.len(), hour_start))
}

/// Reads `10:00`, `10:00:00.5+03:00` or `1:00 pm UTC`.
fn parse_time_of_day(text: &str) -> Option<(Time, Option<TimeZone>)> {
    let end = text.find(|character: char| !character.is_ascii_digit() && !":.,".contains(character));
    let (clock, suffix) = text.split_at(end.unwrap_or(text.len()));
    let (hour, rest) = clock.split_once(':')?;
    let suffix = suffix.to_lowercase();
    let (mut hour, mut zone_text) = (hour.parse::<u8>().ok()?, suffix.trim());
    for (half_of_day, added_hours) in [("am", 0), ("pm", 12)] {
        if let Some(after) = zone_text.strip_prefix(half_of_day).filter(|after| !after.starts_with(char::is_alphabetic))
        {
            (hour, zone_text) = ((hour <= 12).then_some(hour % 12 + added_hours)?, after.trim());
        }
    }
    let zone = if zone_text.is_empty() { None } else { Some(parse_zone(zone_text)?) };
    Some((format!("{hour:02}:{rest}").parse().ok()?, zone))
}

/// Reads `+03:00`, `UTC`, `UTC+3`, `МСК+2` or `Europe/Moscow`.
pub fn parse_zone(text: &str) -> Option<TimeZone> {
    let text = text.to_lowercase().replace('−', "-").replace(char::is_whitespace, "");
    if text.contains('/') {
        return TimeZone::get(&text).ok();
    }
    let (name, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let base_seconds = match (name, offset) {
        ("msk" | "мск", "") => return Some(MOSCOW.clone()),
        ("utc" | "gmt" | "z", "") => return Some(TimeZone::UTC),
        ("msk" | "мск", _) => MOSCOW_OFFSET_SECONDS,
        ("utc" | "gmt" | "", _) => 0,
        _ => return None,
    };
    Offset::from_seconds(base_seconds + parse_offset_seconds(offset)?).ok().map(Offset::to_time_zone)
}

fn parse_offset_seconds(text: &str) -> Option<i32> {
    let digits = text.strip_prefix(['+', '-']).filter(|digits| digits.is_ascii() && digits.len() <= 5)?;
    let (hours, minutes) =
        digits.split_once(':').unwrap_or(if digits.len() == 4 { digits.split_at(2) } else { (digits, "0") });
    let parse = |part: &str, max: u8| part.parse().ok().filter(|value: &u8| *value <= max && !part.starts_with('+'));
    let seconds = i32::from(parse(hours, 14)?) * 3600 + i32::from(parse(minutes, 59)?) * 60;
    Some(if text.starts_with('-') { -seconds } else { seconds })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `cells` is the date, and optionally the time and the zone, separated by semicolons.
    fn parse(cells: &str) -> TimestampResult {
        let mut texts = cells.split(';');
        let [date, time, zone] = std::array::from_fn(|_| texts.next().unwrap_or_default());
        DateOrderEvidence::default()
            .record(parse_timestamp(DateCells { date, time, zone, is_date_cell: false }, None)?)
            .unwrap_or(Err(AMBIGUOUS))
    }

    #[test]
    fn times_and_zones_parse_in_one_cell_or_in_three() {
        for (cells, expected) in [
            ("5 марта 2026 г.", "2026-03-04 21:00Z"),
            ("5.3.26", "2026-03-04 21:00Z"),
            ("03/03/2026", "2026-03-02 21:00Z"),
            ("13/03/2026 9:05", "2026-03-13 06:05Z"),
            ("3/13/2026 12:05:01 AM", "2026-03-12 21:05:01Z"),
            ("July 4 2026 1:00 PM UTC+3", "2026-07-04 10:00Z"),
            ("2026-03-05T07:00:00.25Z", "2026-03-05 07:00:00.25Z"),
            ("2026-03-05 10:00:00+03", "2026-03-05 07:00Z"),
            ("2026-03-05 10:00 -0330", "2026-03-05 13:30Z"),
            ("2026-03-05 10:00 America/Lima", "2026-03-05 15:00Z"),
            ("05.03.2013", "2013-03-04 20:00Z"),
            ("Thu, 05 Mar 2026 07:00:00 GMT", "2026-03-05 07:00Z"),
            ("2022-03-31;23:30:00;+00:00", "2022-03-31 23:30Z"),
            ("2022-03-31 00:00:00.000;23:30", "2022-03-31 20:30Z"),
            ("2022-03-31 23:30:15;23:30;Asia/Omsk", "2022-03-31 17:30:15Z"),
            ("31.03.2022;2022-03-31 23:30;МСК+2", "2022-03-31 18:30Z"),
            ("31.03.2022 23:30;;5", "2022-03-31 18:30Z"),
            ("2022-03-31T23:30Z;;Asia/Omsk", "2022-03-31 23:30Z"),
        ] {
            assert_eq!(parse(cells), Ok(Timestamp::parse(expected, None).unwrap()), "{cells}");
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_moment_is_rejected() {
        let cases = "05/03/2026|05-03-26|19/01/26|46086|30.02.2026|03.2026|2126-03-05|0001-01-01|1970-01-01|вчера|\
                     2026-03-05 25:00|2026-03-05 10:00 EST|2026-03-05 10:00+99|10:00|2026-03-05;noon|2026-03-05;0.5|\
                     2026-03-05 10:00;11:00|2026-03-05;2026-03-06 11:00|2026-03-05;10:00;EST|2026-03-05;10:00;180";
        for cells in cases.split('|') {
            assert!(parse(cells).is_err(), "{cells}");
        }
    }
}
