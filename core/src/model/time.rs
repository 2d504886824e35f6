//! Timestamps at the precision that the journal stores, and the parser of event times.

use super::date::parse_date;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use std::fmt;

pub const SECOND: i64 = 1_000_000;
pub const HOUR: i64 = 3600 * SECOND;
pub const DAY: i64 = 24 * HOUR;

/// Microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeError {
    Unreadable,
    NoOffset,
    Ahead,
}

impl TimeError {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Unreadable => "is not a time",
            Self::NoOffset => "has no offset from UTC",
            Self::Ahead => "is over a day ahead",
        }
    }
}

impl Timestamp {
    /// The start of the year 9999.
    pub const LAST: Self = Self(253_370_764_800 * SECOND);

    pub fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1000))
    }

    /// Reads ISO 8601 and its relatives, RFC 2822, and a count since the epoch. Without an offset it needs `zone`.
    pub fn parse(text: &str, zone: Option<&TimeZone>) -> Result<Self, TimeError> {
        let text = text.trim();
        if let Ok(time) = text.parse() {
            return Ok(Self::from_jiff(time));
        }
        let count = text.strip_prefix("/Date(").and_then(|rest| rest.split(['+', '-', ')']).next()).unwrap_or(text);
        if count.bytes().all(|byte| byte.is_ascii_digit() || b".eE".contains(&byte)) {
            return Self::parse_epoch_count(count).ok_or(TimeError::Unreadable);
        }
        Self::parse_with_month_name(text).map_or_else(|| Self::parse_with_numeric_date(text, zone), Ok)
    }

    fn from_jiff(time: jiff::Timestamp) -> Self {
        Self(time.as_microsecond())
    }

    /// With the month's name: RFC 2822, and what JavaScript, Java and git print.
    fn parse_with_month_name(text: &str) -> Option<Self> {
        let text = text.split(" (").next()?.replace(" GMT+", " +").replace(" GMT-", " -");
        let text = text.replace(" GMT", " +0000").replace(" UTC", " +0000");
        let formats = ["%a %b %d %Y %H:%M:%S %z", "%a %b %d %H:%M:%S %z %Y", "%a %b %d %H:%M:%S %Y %z"];
        let parsed = formats.iter().find_map(|format| jiff::Timestamp::strptime(format, &text).ok());
        // RFC 2822 would take a zone that it does not know, such as MSK, for UTC.
        let has_offset = text.ends_with(|last: char| last.is_ascii_digit());
        parsed
            .or_else(|| rfc2822::parse(&text).ok().filter(|_| has_offset).map(|time| time.timestamp()))
            .map(Self::from_jiff)
    }

    /// A date that [`parse_date`] reads, a time, and optionally an offset and a zone's name, separated by spaces.
    fn parse_with_numeric_date(text: &str, zone: Option<&TimeZone>) -> Result<Self, TimeError> {
        // One more than any readable time has.
        let mut words: Vec<String> = text.split_whitespace().take(5).map(str::to_owned).collect();
        let date = words.first().and_then(|word| parse_date(word));
        if let Some(date) = date {
            words[0] = date.to_string();
        }
        if let Some(time) = words.get_mut(1).filter(|time| time.find(':') == Some(1)) {
            time.insert(0, '0');
        }
        let (local, rest) = words.split_at(words.len().min(if date.is_some() { 2 } else { 1 }));
        let (mut zone, mut joined) = (zone.cloned(), local.join("T"));
        match rest {
            [] => {}
            [name] if name.contains('/') => zone = Some(TimeZone::get(name).map_err(|_| TimeError::Unreadable)?),
            [offset] | [offset, _] => match offset.trim_start_matches("UTC").trim_start_matches("GMT") {
                "" => joined += "Z",
                hour if hour.len() == 2 && hour.is_ascii() => joined += &format!("{}0{}", &hour[..1], &hour[1..]),
                offset if offset.starts_with(['+', '-', 'Z']) => joined += offset,
                _ => return Err(TimeError::Unreadable),
            },
            _ => return Err(TimeError::Unreadable),
        }
        joined.parse().map(Self::from_jiff).or_else(|_| {
            let local: DateTime = joined.parse().map_err(|_| TimeError::Unreadable)?;
            if local.year() <= 1970 {
                return Ok(Self(0));
            }
            zone.ok_or(TimeError::NoOffset)?.to_timestamp(local).map(Self::from_jiff).map_err(|_| TimeError::Unreadable)
        })
    }

    /// A count must mean a year from 1973 to 2286, so its length gives its unit, and excludes both .NET's ticks and a
    /// date such as 20260201.
    fn parse_epoch_count(text: &str) -> Option<Self> {
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let point = whole.len() + usize::from(exponent.parse::<u8>().ok()?);
        let digits = format!("{whole}{fraction:0<width$}", width = point - whole.len());
        let (whole, fraction) = digits.split_at(point);
        let decimals_to_micros = match whole.trim_start_matches('0').len() {
            0 if !whole.is_empty() => return Some(Self(0)),
            9 | 10 => 6,
            12 | 13 => 3,
            15 | 16 => 0,
            19 => return whole[..whole.len() - 3].parse().ok().map(Self),
            _ => return None,
        };
        format!("{whole}{fraction:0<decimals_to_micros$.decimals_to_micros$}").parse().ok().map(Self)
    }

    /// None for what producers send to mean "unset": the epoch, year 1, minus infinity.
    pub fn validate_event_time(self, arrival: Self) -> Result<Option<Self>, TimeError> {
        if self > arrival.add_micros(DAY) { Err(TimeError::Ahead) } else { Ok((self.0 > 0).then_some(self)) }
    }

    pub fn add_micros(self, micros: i64) -> Self {
        Self(self.0.saturating_add(micros))
    }
}

/// RFC 3339, in UTC.
impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.6}", jiff::Timestamp::from_microsecond(self.0).unwrap_or(jiff::Timestamp::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::{TimeError::*, TimeZone, Timestamp};

    const SEVEN_UTC: Timestamp = Timestamp(1_772_694_000_000_000);

    #[test]
    fn every_common_format_parses_alike() {
        for text in [
            "2026-03-05T07:00:00Z",
            "2026-03-05t07:00:00.0000000z",
            "2026-03-05 10:00:00+03",
            "2026-03-05T10:00+0300",
            "2026-03-05 10:00:00 +03:00",
            "2026-03-05 10:00:00 +0300 MSK",
            "2026-03-05 07:00:00 UTC",
            "2026-03-05T10:00:00+03:00[Europe/Moscow]",
            "20260305T070000Z",
            "Thu, 05 Mar 2026 07:00:00 GMT",
            "5 Mar 2026 10:00:00 +0300",
            "Thu Mar 05 2026 10:00:00 GMT+0300 (Moscow Standard Time)",
            "Thu Mar 05 07:00:00 UTC 2026",
            "Thu Mar 5 10:00:00 2026 +0300",
            "05.03.2026 10:00:00 +03:00",
            "05.03.2026 7:00:00 +00:00",
            "5.3.2026 7:00:00 +00:00",
            "2026/03/05 10:00:00 +03:00",
            "2026-03-05 10:00:00 UTC+3",
            "2026-03-05 10:00:00 GMT+03:00",
            "2026-03-05 10:00:00 Europe/Moscow",
            "/Date(1772694000000+0300)/",
            "1.772694E9",
            "1772694000",
            "1772694000.000",
            "1772694000000",
            "1772694000000000",
            "1772694000000000000",
        ] {
            assert_eq!(Timestamp::parse(text, None), Ok(SEVEN_UTC), "{text}");
        }
        assert_eq!(Timestamp::parse("1772694000.25", None), Ok(SEVEN_UTC.add_micros(250_000)));
        assert_eq!(SEVEN_UTC.to_string(), "2026-03-05T07:00:00.000000Z");
    }

    #[test]
    fn an_ambiguous_time_gets_its_error() {
        let moscow = TimeZone::get("Europe/Moscow").unwrap();
        assert_eq!(Timestamp::parse("2026-03-05T10:00:00", Some(&moscow)), Ok(SEVEN_UTC));
        assert_eq!(Timestamp::parse("2026-03-05 10:00:00", None), Err(NoOffset));
        for text in [
            "",
            "yesterday",
            "20260201",
            "2026-13-05T10:00:00Z",
            "1.2.3",
            "2026-03-05 10:00:00 MSK",
            "сегодня",
            "Thu, 05 Mar 2026 10:00:00 MSK",
            "03/05/2026 10:00:00 +03:00",
            "13/05/2026 10:00:00 +03:00",
            "26.03.05 10:00:00 +03:00",
            "2026-03-05 10:00:00 PM",
            "2026-03-05 10:00:00 PM +03:00",
            "1e999",
        ] {
            assert_eq!(Timestamp::parse(text, Some(&moscow)), Err(Unreadable), "{text}");
        }
        let read = |text| Timestamp::parse(text, None).and_then(|time| time.validate_event_time(SEVEN_UTC));
        assert_eq!(read("2126-03-05T07:00:00Z"), Err(Ahead));
        assert_eq!([read("0"), read("0001-01-01T00:00:00"), read("1970-01-01T00:00:00Z")], [Ok(None); 3]);
    }
}
