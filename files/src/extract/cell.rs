//! A row of input, in one form for every file format.

use super::location::RowLocation;
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellType<'a> {
    Text,
    /// A workbook's number. `unit` is what its format displays beside the digits, if anything.
    Number {
        value: f64,
        unit: &'a str,
    },
    /// A workbook's date or time. The text is ISO 8601.
    Date,
    /// A formula with no stored result.
    Uncalculated,
    /// A value such as `#N/A`.
    FormulaError,
}

#[derive(Clone, Debug)]
pub struct Cell<'a> {
    pub column_index: usize,
    /// Trimmed.
    pub text: Cow<'a, str>,
    pub cell_type: CellType<'a>,
    /// True if it repeats a merged cell that starts in an earlier row.
    pub is_merged_copy: bool,
}

impl<'a> Cell<'a> {
    pub fn new(column_index: usize, text: impl Into<Cow<'a, str>>, cell_type: CellType<'a>) -> Self {
        let text = match text.into() {
            Cow::Borrowed(text) => Cow::Borrowed(trim_invisible(text)),
            Cow::Owned(text) => Cow::Owned(trim_invisible(&text).to_owned()),
        };
        Self { column_index, text, cell_type, is_merged_copy: false }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.cell_type == CellType::Text
    }

    pub fn has_unknown_value(&self) -> bool {
        matches!(self.cell_type, CellType::Uncalculated | CellType::FormulaError)
    }
}

/// Trims whitespace, and the zero-width characters that come with pasted text and with concatenated files.
pub fn trim_invisible(text: &str) -> &str {
    text.trim_matches(|character: char| {
        character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}'..='\u{200f}')
    })
}

pub fn collect_text_cells<'a>(texts: impl Iterator<Item = impl Into<Cow<'a, str>>>) -> Vec<Cell<'a>> {
    let cells = texts.enumerate().map(|(column_index, text)| Cell::new(column_index, text, CellType::Text));
    cells.filter(|cell| !cell.is_empty()).collect()
}

#[derive(Clone, Copy)]
pub struct InputRow<'a> {
    pub location: RowLocation,
    /// Only those that are not empty, by ascending `column_index`.
    pub cells: &'a [Cell<'a>],
    pub is_hidden: bool,
}

impl<'a> InputRow<'a> {
    /// None if the cell is empty, or holds what a database prints for null.
    pub fn get_cell(&self, column_index: usize) -> Option<&'a Cell<'a>> {
        let cell = &self.cells[self.cells.binary_search_by_key(&column_index, |cell| cell.column_index).ok()?];
        (cell.text != "\\N" && !cell.text.eq_ignore_ascii_case("null")).then_some(cell)
    }

    /// As [`Self::get_cell`], with an error if the workbook does not hold the cell's value.
    pub fn read_cell(&self, column_index: usize) -> Result<Option<&'a Cell<'a>>, String> {
        let cell = self.get_cell(column_index);
        let error = match cell.map(|cell| cell.cell_type) {
            Some(CellType::Uncalculated) => {
                "a formula that was not calculated; open the file in a spreadsheet program, recalculate and save it"
            }
            Some(CellType::FormulaError) => "a formula error; correct the formula",
            _ => return Ok(cell),
        };
        Err(format!("cell {} holds {error}", self.location.format_cell_name(column_index)))
    }
}
