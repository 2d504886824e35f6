//! Delimited text, read record by record into buffers of a fixed size.

use super::amount::UNQUOTED_COMMA_HINT;
use super::cell::{Cell, InputRow, collect_text_cells};
use super::header::{Column, Header, REQUIRED_COLUMNS, find_missing_columns};
use super::location::RowLocation;
use super::names::resembles_unsplit_row;
use super::options::ReadOptions;
use super::row::ExtractRow;
use super::table::Table;
use crate::encoding::decode_to_utf8;
use crate::interrupt::CheckInterrupts;
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES, check_count, check_size};
use csv_core::ReadRecordResult;
use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

const DELIMITERS: [u8; 4] = *b",;\t|";
const MAX_RECORDS_BEFORE_HEADER: usize = 1000;
const UNCLOSED_QUOTE: &str = "a quote opens here and is not closed, so it would hide the lines below";

pub fn read_delimited(file: &[u8], options: &ReadOptions) -> Result<Vec<ExtractRow>, String> {
    let mut has_encoding_error = false;
    read_rows(file, options, &mut has_encoding_error).map_err(|error| match has_encoding_error {
        true => error + ". The file is not UTF-8: save it as \"CSV UTF-8\" or as XLSX",
        false => error,
    })
}

fn read_rows(file: &[u8], options: &ReadOptions, has_encoding_error: &mut bool) -> Result<Vec<ExtractRow>, String> {
    let delimiter = detect_delimiter(file, options);
    let mut reader = RecordReader::new(file, delimiter, options.check_interrupts);
    let mut table = Table::new(options);
    let mut comma_detector = UnquotedCommaDetector::default();
    while let Some(record) = reader.read_record()? {
        let cells = record.collect_cells();
        *has_encoding_error |= cells.iter().any(|cell| cell.text.contains(['\0', char::REPLACEMENT_CHARACTER]));
        // A stray quote takes in the lines up to the next one.
        if cells.iter().any(|cell| cell.text.split(['\r', '\n']).skip(1).any(resembles_unsplit_row)) {
            return Err(record.location.format_error(UNCLOSED_QUOTE));
        }
        let row = InputRow { location: record.location, cells: &cells, is_hidden: false };
        let is_data = table.add_row(row)?;
        match table.get_header().filter(|_| delimiter == b',') {
            Some(header) if is_data => comma_detector.check_row(header, row, record.field_ends.len())?,
            Some(_) if find_missing_columns(&cells, &options.currency).is_empty() => {
                comma_detector.record_width(record.field_ends.len());
            }
            _ => {}
        }
    }
    table.into_rows()
}

/// The delimiter with which some early record comes closest to being a header.
fn detect_delimiter(file: &[u8], options: &ReadOptions) -> u8 {
    let count_missing_columns = |delimiter: &u8| {
        let mut reader = RecordReader::new(file, *delimiter, options.check_interrupts);
        let mut fewest_missing = REQUIRED_COLUMNS.len();
        for _ in 0..MAX_RECORDS_BEFORE_HEADER {
            let Ok(Some(record)) = reader.read_record() else { break };
            fewest_missing = fewest_missing.min(find_missing_columns(&record.collect_cells(), &options.currency).len());
            if fewest_missing == 0 {
                break;
            }
        }
        fewest_missing
    };
    DELIMITERS.into_iter().min_by_key(count_missing_columns).unwrap_or(b',')
}

struct Record<'a> {
    /// The line on which it starts.
    location: RowLocation,
    bytes: &'a [u8],
    field_ends: &'a [usize],
}

impl<'a> Record<'a> {
    fn collect_cells(&self) -> Vec<Cell<'a>> {
        let starts = std::iter::once(&0).chain(self.field_ends);
        collect_text_cells(starts.zip(self.field_ends).map(|(&start, &end)| decode_field(&self.bytes[start..end])))
    }
}

/// A text cell may come as `="0012"`, which keeps a spreadsheet from reading it as a number.
fn decode_field(field: &[u8]) -> Cow<'_, str> {
    match field.trim_ascii() {
        [b'=', b'"', text @ .., b'"'] | [b'"', text @ .., b'"'] | text => String::from_utf8_lossy(text),
    }
}

struct RecordReader<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    field_ends: Vec<usize>,
    line: u32,
    previous_byte: u8,
    check_interrupts: CheckInterrupts<'a>,
}

impl<'a> RecordReader<'a> {
    fn new(file: &'a [u8], delimiter: u8, check_interrupts: CheckInterrupts<'a>) -> Self {
        Self {
            // With a final line break, only an open quote can leave a record unfinished.
            input: BufReader::new(Box::new(decode_to_utf8(file).chain(&b"\n"[..]))),
            parser: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            // One more than the limit, so that a full buffer means that it was exceeded.
            bytes: vec![0; MAX_ROW_BYTES + 1],
            field_ends: vec![0; MAX_COLUMNS + 1],
            line: 1,
            previous_byte: 0,
            check_interrupts,
        }
    }

    fn read_record(&mut self) -> Result<Option<Record<'_>>, String> {
        let (mut start, mut byte_count, mut field_count) = (None::<RowLocation>, 0, 0);
        loop {
            (self.check_interrupts)();
            let input = self.input.fill_buf().map_err(|error| format!("the extract is not readable text: {error}"))?;
            if input.is_empty() {
                return start.map_or(Ok(None), |location| Err(location.format_error(UNCLOSED_QUOTE)));
            }
            let (result, consumed, new_bytes, new_fields) =
                self.parser.read_record(input, &mut self.bytes[byte_count..], &mut self.field_ends[field_count..]);
            for &byte in &input[..consumed] {
                match (self.previous_byte, byte) {
                    (b'\r', b'\n') => {}
                    (_, b'\r' | b'\n') => self.line += 1,
                    _ => start = start.or(Some(RowLocation { sheet: 1, line: self.line })),
                }
                self.previous_byte = byte;
            }
            self.input.consume(consumed);
            (byte_count, field_count) = (byte_count + new_bytes, field_count + new_fields);

            let Some(location) = start else { continue };
            check_count(field_count, MAX_COLUMNS, "cells").map_err(|error| location.format_limit_error(error))?;
            check_size(byte_count, MAX_ROW_BYTES, "of text, or a quote that is not closed")
                .map_err(|error| location.format_limit_error(error))?;
            if result == ReadRecordResult::Record {
                let (bytes, field_ends) = (&self.bytes[..byte_count], &self.field_ends[..field_count]);
                return Ok(Some(Record { location, bytes, field_ends }));
            }
        }
    }
}

/// Finds `675000,40` split over two cells, even where the second falls under a column that may be empty:
/// its row is then wider than the header, or than another row.
#[derive(Default)]
struct UnquotedCommaDetector {
    min_width: Option<usize>,
    widest_suspect: Option<(RowLocation, usize)>,
}

impl UnquotedCommaDetector {
    fn record_width(&mut self, width: usize) {
        self.min_width = Some(self.min_width.unwrap_or(width).min(width));
    }

    fn check_row(&mut self, header: &Header, row: InputRow, width: usize) -> Result<(), String> {
        let next_cell = header.get_index(Column::Amount).and_then(|column_index| row.get_cell(column_index + 1));
        let is_suspect = !header.get_text(row, Column::Amount).contains(['.', ','])
            && next_cell.is_some_and(|cell| cell.text.starts_with(|first: char| first.is_ascii_digit()));
        if is_suspect && self.widest_suspect.is_none_or(|(_, suspect_width)| suspect_width < width) {
            self.widest_suspect = Some((row.location, width));
        }
        self.record_width(width);
        match self.widest_suspect {
            Some((location, suspect_width)) if Some(suspect_width) > self.min_width => {
                Err(location.format_error(format_args!("it has more cells than other lines; {UNQUOTED_COMMA_HINT}")))
            }
            _ => Ok(()),
        }
    }
}
