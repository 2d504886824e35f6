//! Passes the rows of one worksheet to the table. Only cells with a value cost anything, whatever its dimensions.

use super::archive::Part;
use super::cell_value::{CellContext, StoredCell};
use super::error::describe_unreadable;
use super::merged_ranges::{MergedRanges, parse_cell_name};
use super::xml::{Element, Node};
use crate::extract::cell::{Cell, InputRow};
use crate::extract::location::RowLocation;
use crate::extract::table::Table;
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES, check_count, check_size};

pub fn read_sheet(part: &Part, sheet_number: u32, context: &CellContext, table: &mut Table) -> Result<(), String> {
    let mut reader = SheetReader {
        context,
        merged_ranges: MergedRanges::read(part)?,
        location: RowLocation { sheet: sheet_number, line: 0 },
        is_row_hidden: false,
        cells: Vec::new(),
        row_bytes: 0,
        next_column_index: 0,
        stored_cell: StoredCell::default(),
    };
    part.walk(|path, node| match (path.strip_prefix("/worksheet/sheetData/"), node) {
        (Some("row"), Node::Start(element)) => reader.start_row(element),
        (Some("row"), Node::End) => reader.finish_row(table),
        (Some("row/c"), Node::Start(element)) => reader.start_cell(element),
        (Some("row/c"), Node::End) => reader.finish_cell(),
        (Some("row/c/v" | "row/c/is/t" | "row/c/is/r/t"), Node::Text(text)) => reader.append_value(text),
        (Some(child @ ("row/c/v" | "row/c/f")), Node::Start(_)) => {
            reader.stored_cell.has_value |= child == "row/c/v";
            reader.stored_cell.has_formula |= child == "row/c/f";
            Ok(())
        }
        _ => Ok(()),
    })
}

struct SheetReader<'a> {
    context: &'a CellContext,
    merged_ranges: MergedRanges<'a>,
    location: RowLocation,
    is_row_hidden: bool,
    cells: Vec<Cell<'a>>,
    row_bytes: usize,
    next_column_index: usize,
    stored_cell: StoredCell,
}

impl SheetReader<'_> {
    fn start_row(&mut self, element: Element) -> Result<(), String> {
        let line = element.get_number("r")?.or(self.location.line.checked_add(1));
        self.location.line = line
            .filter(|line| *line > self.location.line)
            .ok_or_else(|| describe_unreadable("its rows are out of order"))?;
        self.is_row_hidden = element.get_flag("hidden")? == Some(true)
            || (element.get_flag("customHeight")? == Some(true) && element.get_text("ht")?.parse() == Ok(0.0));
        (self.row_bytes, self.next_column_index) = (0, 0);
        self.cells.clear();
        Ok(())
    }

    fn start_cell(&mut self, element: Element) -> Result<(), String> {
        let column_index = match element.get_attribute("r")? {
            Some(name) => parse_cell_name(&name)?.1,
            None => self.next_column_index,
        };
        check_count(column_index.max(self.cells.len()) + 1, MAX_COLUMNS, "cells")
            .map_err(|error| self.location.format_limit_error(error))?;
        self.next_column_index = column_index + 1;
        self.stored_cell = StoredCell {
            column_index,
            type_code: element.get_text("t")?.into_owned(),
            style_index: element.get_number("s")?.unwrap_or(0),
            ..StoredCell::default()
        };
        Ok(())
    }

    fn append_value(&mut self, text: &str) -> Result<(), String> {
        self.check_row_size(self.row_bytes + self.stored_cell.value.len() + text.len())?;
        self.stored_cell.value += text;
        Ok(())
    }

    fn finish_cell(&mut self) -> Result<(), String> {
        let cell = self.context.convert_cell(&self.stored_cell)?;
        self.row_bytes += cell.text.len();
        self.cells.extend((!cell.is_empty()).then_some(cell));
        self.check_row_size(self.row_bytes)
    }

    fn finish_row(&mut self, table: &mut Table) -> Result<(), String> {
        if self.cells.is_empty() {
            return Ok(());
        }
        self.cells.sort_by_key(|cell| cell.column_index);
        if self.cells.windows(2).any(|pair| pair[0].column_index == pair[1].column_index) {
            return Err(describe_unreadable(format_args!("{} has two cells in one column", self.location)));
        }
        self.merged_ranges.apply(self.location.line, &mut self.cells)?;
        self.check_row_size(self.cells.iter().map(|cell| cell.text.len()).sum())?;
        table.add_row(InputRow { location: self.location, cells: &self.cells, is_hidden: self.is_row_hidden }).map(drop)
    }

    fn check_row_size(&self, byte_count: usize) -> Result<(), String> {
        check_size(byte_count, MAX_ROW_BYTES, "of text").map_err(|error| self.location.format_limit_error(error))
    }
}
