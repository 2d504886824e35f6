//! Collects the rows of an extract, whatever file format they come from.

use super::cell::InputRow;
use super::date::{DateOrderEvidence, ParsedTimestamp};
use super::header::{Column, Header, REQUIRED_COLUMNS, find_missing_columns};
use super::header_search::{HeaderSearch, PartialHeader, join_column_names};
use super::location::{RowLocation, format_extract_error};
use super::names::parse_kind;
use super::options::ReadOptions;
use super::row::ExtractRow;
use super::row_parser::RowParser;
use crate::limits::{MAX_ROWS, MAX_TOTAL_CELL_BYTES, MAX_TOTAL_REFERENCE_BYTES, check_count, check_size};
use foldhash::HashMap;
use std::mem;
use uuid::Uuid;
use wallet_core::model::SourceKind;

pub struct Table<'a> {
    pub options: &'a ReadOptions<'a>,
    /// None outside a workbook.
    sheet_name: Option<String>,
    is_sheet_hidden: bool,
    header: Option<Header>,
    header_search: HeaderSearch,
    date_order: DateOrderEvidence,
    /// Indexes into `rows`, with dates that need the final `date_order`.
    ambiguous_dates: Vec<(usize, ParsedTimestamp)>,

    has_any_header: bool,
    /// The best of the finished sheets.
    partial_header: Option<PartialHeader>,
    rows: Vec<ExtractRow>,
    locations_by_key: HashMap<(SourceKind, Uuid, Uuid), RowLocation>,
    cell_bytes: usize,
    reference_bytes: usize,
}

impl<'a> Table<'a> {
    pub fn new(options: &'a ReadOptions<'a>) -> Self {
        Self {
            options,
            sheet_name: None,
            is_sheet_hidden: false,
            header: None,
            header_search: HeaderSearch::default(),
            date_order: DateOrderEvidence::default(),
            ambiguous_dates: Vec::new(),
            has_any_header: false,
            partial_header: None,
            rows: Vec::new(),
            locations_by_key: HashMap::default(),
            cell_bytes: 0,
            reference_bytes: 0,
        }
    }

    pub fn get_header(&self) -> Option<&Header> {
        self.header.as_ref()
    }

    /// Each sheet needs its own header.
    pub fn start_sheet(&mut self, name: &str, is_hidden: bool) -> Result<(), String> {
        self.finish_sheet()?;
        (self.sheet_name, self.is_sheet_hidden) = (Some(name.to_owned()), is_hidden);
        Ok(())
    }

    /// Returns true if `row` is data.
    pub fn add_row(&mut self, row: InputRow) -> Result<bool, String> {
        (self.options.check_interrupts)();
        self.cell_bytes += row.cells.iter().map(|cell| cell.text.len() + 1).sum::<usize>();
        check_size(self.cell_bytes, MAX_TOTAL_CELL_BYTES, "of text in its cells").map_err(format_extract_error)?;

        let has_kind = self.header.as_ref().is_some_and(|it| parse_kind(it.get_text(row, Column::Kind)).is_some());
        if row.cells.is_empty() || (!has_kind && self.try_header(row)?) {
            return Ok(false);
        }
        let Some(header) = &self.header else { return Ok(false) };
        let parser = RowParser { header, row, options: self.options };
        let Some(result) = parser.parse_row().transpose() else {
            return Ok(false);
        };
        if self.is_sheet_hidden {
            let name = self.sheet_name.as_deref().unwrap_or_default();
            return Err(format!("sheet \"{name}\" of the extract is hidden and holds data; unhide it or delete it"));
        }
        if row.is_hidden {
            return Err(row
                .location
                .format_error("it is hidden or filtered out, and holds data; unhide it or delete it"));
        }
        let (parsed_row, timestamp) = result.map_err(|error| row.location.format_error(error))?;
        self.push_row(parsed_row, timestamp).map(|()| true)
    }

    /// Returns true if `row` is a header. One that comes again may have another order, as in two concatenated files.
    fn try_header(&mut self, row: InputRow) -> Result<bool, String> {
        let currency = &self.options.currency;
        let missing_columns = find_missing_columns(row.cells, currency);
        if missing_columns.is_empty() {
            let header = Header::parse(row.cells, self.options).map_err(|error| row.location.format_error(error))?;
            if self.header.as_ref() != Some(&header) {
                self.resolve_dates()?;
            }
            (self.header, self.has_any_header) = (Some(header), true);
            return Ok(true);
        }
        if self.header.is_none() {
            if self.header_search.resembles_data(row, currency) {
                return Err(self.describe_data_without_header(row.location));
            }
            self.header_search.record_row(row, missing_columns, currency);
        }
        Ok(false)
    }

    fn push_row(&mut self, mut row: ExtractRow, timestamp: Option<ParsedTimestamp>) -> Result<(), String> {
        let location = row.location;
        self.reference_bytes += row.references.as_ref().and_then(|it| it.reference.as_ref()).map_or(0, String::len);
        check_size(self.reference_bytes, MAX_TOTAL_REFERENCE_BYTES, "of references").map_err(format_extract_error)?;
        check_count(self.rows.len() + 1, MAX_ROWS, "rows of data").map_err(format_extract_error)?;
        if self.rows.try_reserve(1).is_err() || self.locations_by_key.try_reserve(1).is_err() {
            return Err(location.format_error("the server is out of memory; split the extract"));
        }
        if let Some(first) = self.locations_by_key.insert((row.kind, row.source_id, row.account.id), location) {
            return Err(format!("{location} of the extract repeats the source and recipient of {first}"));
        }
        if let Some(timestamp) = timestamp {
            match self.date_order.record(timestamp) {
                Some(result) => row.occurred_at = Some(result.map_err(|error| location.format_error(error))?),
                None => self.ambiguous_dates.push((self.rows.len(), timestamp)),
            }
        }
        self.rows.push(row);
        Ok(())
    }

    /// Ends the date column: its order of day and month says nothing about the next one.
    fn resolve_dates(&mut self) -> Result<(), String> {
        let date_order = mem::take(&mut self.date_order);
        if date_order.may_have_swapped_date_cells() {
            return Err(format!(
                "sheet \"{}\" of the extract has both date cells and text such as 19/01/2026 for dates, so a spreadsheet \
                 may have swapped day and month in the cells; use the original file, or write dates as YYYY-MM-DD",
                self.sheet_name.as_deref().unwrap_or_default()
            ));
        }
        for (row_index, timestamp) in mem::take(&mut self.ambiguous_dates) {
            let row = &mut self.rows[row_index];
            row.occurred_at = Some(date_order.resolve(timestamp).map_err(|error| row.location.format_error(error))?);
        }
        Ok(())
    }

    fn describe_data_without_header(&self, location: RowLocation) -> String {
        let columns = join_column_names(&REQUIRED_COLUMNS);
        let partial_header = format_optional(self.header_search.partial_header.as_ref());
        let Some(name) = &self.sheet_name else {
            return format!(
                "no line of the extract is a header with the columns {columns}, above the data on {location}\
                 {partial_header}"
            );
        };
        format!(
            "{}sheet \"{name}\" of the extract has data on line {}, but no header above it with the columns {columns}\
             {partial_header}. Add the columns, or delete the sheet",
            if self.is_sheet_hidden { "the hidden " } else { "" },
            location.line
        )
    }

    fn finish_sheet(&mut self) -> Result<(), String> {
        let candidates = [self.partial_header.take(), mem::take(&mut self.header_search).partial_header];
        self.partial_header = candidates.into_iter().flatten().min_by_key(|header| header.missing_columns.len());
        self.header = None;
        self.resolve_dates()
    }

    pub fn into_rows(mut self) -> Result<Vec<ExtractRow>, String> {
        self.finish_sheet()?;
        if self.has_any_header {
            return Ok(self.rows);
        }
        let (columns, partial_header) = (join_column_names(&REQUIRED_COLUMNS), format_optional(self.partial_header));
        Err(format!("no line of the extract is a header with the columns {columns}{partial_header}"))
    }
}

fn format_optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
