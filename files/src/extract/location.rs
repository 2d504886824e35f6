//! The position of a row, for error messages.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowLocation {
    /// Counts from 1. A text file or a relation is sheet 1.
    pub sheet: u32,
    /// Zero for the names of a relation's columns.
    pub line: u32,
}

impl fmt::Display for RowLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { line: 0, .. } => write!(formatter, "the header"),
            Self { sheet: 1, line } => write!(formatter, "line {line}"),
            Self { sheet, line } => write!(formatter, "line {line} of sheet {sheet}"),
        }
    }
}

impl RowLocation {
    pub fn format_error(self, error: impl fmt::Display) -> String {
        format!("{self} of the extract: {error}")
    }

    /// For the error of a check in `limits`.
    pub fn format_limit_error(self, error: String) -> String {
        format!("{self} of the extract {error}")
    }

    /// The spreadsheet name of this row's cell at `column_index`, such as `E2`.
    pub fn format_cell_name(self, column_index: usize) -> String {
        let column_number = u16::try_from(column_index).unwrap_or(u16::MAX);
        format!("{}{}", rust_xlsxwriter::column_number_to_name(column_number), self.line)
    }
}

/// For the error of a check in `limits` that concerns the whole extract.
pub fn format_extract_error(error: String) -> String {
    format!("the extract {error}")
}
