//! Splits a dump into records, one at a time.

use super::console_record::{get_first_line, parse_console_record};
use super::json::find_object;
use super::json_record::parse_json_record;
use super::record::Record;
use crate::encoding::decode_to_utf8;
use crate::interrupt::CheckInterrupts;
use crate::limits::{MAX_FILE_BYTES, MAX_RECORD_BYTES, check_size, describe_size_limit};
use std::io::Read;

const MAX_REPORTED_ERRORS: usize = 10;
/// Of what the tools write to standard error, which is often redirected to the same file.
const DIAGNOSTIC_PREFIXES: [&[u8]; 2] = [b"% ", b"Processed a total of "];

/// An iterator over a dump's records. An error is its last item, and names the first lines that are no record.
pub struct RecordReader<'a> {
    text: Vec<u8>,
    position: usize,
    line: i64,
    /// True if the records are the elements of one JSON array.
    is_array: bool,
    default_topic: Option<String>,
    check_interrupts: CheckInterrupts<'a>,
}

impl<'a> RecordReader<'a> {
    /// `default_topic` is that of the records that name none.
    pub fn new(
        file: &[u8],
        default_topic: Option<&str>,
        check_interrupts: CheckInterrupts<'a>,
    ) -> Result<Self, String> {
        let text = decode_file(file, check_interrupts).map_err(|error| format!("the events file {error}"))?;
        let is_array = matches!(text.trim_ascii(), [b'[', content @ .., b']']
            if matches!(content.trim_ascii(), [] | [b'{', .., b'}']));
        let default_topic = default_topic.map(str::to_owned);
        Ok(Self { text, position: 0, line: 1, is_array, default_topic, check_interrupts })
    }

    fn read_record(&mut self) -> Option<Result<Record, String>> {
        loop {
            (self.check_interrupts)();
            let (line, rest) = (self.line, &self.text[self.position..]);
            let first_byte = rest.first()?;
            let window = &rest[..rest.len().min(MAX_RECORD_BYTES + 1)];
            let (mut record, mut length) =
                if first_byte.is_ascii_whitespace() || (self.is_array && b"[,]".contains(first_byte)) {
                    (None, 1)
                } else if DIAGNOSTIC_PREFIXES.iter().any(|prefix| rest.starts_with(prefix)) {
                    (None, get_first_line(rest).len())
                } else {
                    let (record, length) = parse_record(window, self.default_topic.as_deref());
                    (Some(record), length)
                };
            if length > MAX_RECORD_BYTES {
                record = Some(Err(describe_size_limit(MAX_RECORD_BYTES, "in one record")));
                length = length.max(get_first_line(rest).len());
            }
            self.line += rest[..length].iter().filter(|&&byte| byte == b'\n').count() as i64;
            self.position += length;
            match record {
                Some(Ok(record)) => return Some(Ok(Record { line, ..record })),
                Some(Err(error)) => return Some(Err(format!("line {line} of the events file {error}"))),
                None => {}
            }
        }
    }
}

impl Iterator for RecordReader<'_> {
    type Item = Result<Record, String>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.read_record()?.map_err(|first_error| {
            let later_errors = std::iter::from_fn(|| self.read_record()).filter_map(Result::err);
            let errors: Vec<String> =
                std::iter::once(first_error).chain(later_errors).take(MAX_REPORTED_ERRORS).collect();
            self.position = self.text.len();
            errors.join("\n")
        }))
    }
}

fn decode_file(file: &[u8], check_interrupts: CheckInterrupts) -> Result<Vec<u8>, String> {
    check_size(file.len(), MAX_FILE_BYTES, "in one file")?;
    let (mut text, mut decoder) = (Vec::new(), decode_to_utf8(file));
    // Both calls report a failed allocation as an error.
    let mut result = text.try_reserve_exact(file.len() + 1).map(|()| 1).map_err(std::io::Error::from);
    while let Ok(1..) = result {
        check_interrupts();
        result = decoder.by_ref().take(MAX_RECORD_BYTES as u64).read_to_end(&mut text);
    }
    result.map(|_| text).map_err(|error| format!("cannot be read: {error}"))
}

/// The record that `text` starts with, and its length in bytes.
fn parse_record(text: &[u8], default_topic: Option<&str>) -> (Result<Record, String>, usize) {
    let object = text.starts_with(b"{").then(|| find_object(text));
    if let Some(Ok(object)) = object
        && let Some(record) = parse_json_record(object).transpose()
    {
        return (record, object.len());
    }
    let (record, length) = parse_console_record(text);
    let record = match (default_topic, object) {
        (Some(topic), _) => record.map(|record| Record { topic: topic.to_owned(), ..record }),
        (None, Some(Err(error))) if !get_first_line(text).contains(&b'\t') => Err(error),
        (None, _) => {
            Err(r#"lacks "topic" or "value". If kafka-console-consumer printed it, give the topic"#.to_owned())
        }
    };
    (record, length)
}
