//! The rows of a sheet before its header. Titles and lookup tables are skipped, but amounts never are.

use super::amount::{describe_currency_mismatch, resembles_amount};
use super::cell::{Cell, InputRow};
use super::header::{Column, REQUIRED_COLUMNS, find_amount_title_unit};
use super::location::RowLocation;
use super::names::{is_guid, normalize_name, parse_kind, resembles_unsplit_row};
use foldhash::HashSet;
use std::fmt;
use wallet_core::model::Currency;

/// The row that came closest to being a header.
pub struct PartialHeader {
    location: RowLocation,
    pub missing_columns: Vec<Column>,
    /// Why a title that starts as the amount column's did not count.
    amount_title_error: Option<String>,
}

impl fmt::Display for PartialHeader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "; {} lacks {}", self.location, join_column_names(&self.missing_columns))?;
        self.amount_title_error.iter().try_for_each(|error| write!(formatter, ": {error}"))
    }
}

pub fn join_column_names(columns: &[Column]) -> String {
    columns.iter().map(|column| column.name()).collect::<Vec<_>>().join(", ")
}

#[derive(Default)]
pub struct HeaderSearch {
    pub partial_header: Option<PartialHeader>,
    /// Columns whose title says that their numbers are not money.
    non_amount_indexes: HashSet<usize>,
}

impl HeaderSearch {
    /// Takes a row that is no header, for lack of `missing_columns`.
    pub fn record_row(&mut self, row: InputRow, missing_columns: Vec<Column>, currency: &Currency) {
        if row.cells.len() > 1 && !row.cells.iter().any(|cell| is_guid(&cell.text)) {
            for cell in
                row.cells.iter().filter(|cell| cell.text.contains(|it: char| it.is_alphabetic() || "№#%".contains(it)))
            {
                if is_non_amount_title(&cell.text) {
                    self.non_amount_indexes.insert(cell.column_index);
                } else {
                    self.non_amount_indexes.remove(&cell.column_index);
                }
            }
        }
        let fewest_missing = self.partial_header.as_ref().map_or(REQUIRED_COLUMNS.len(), |it| it.missing_columns.len());
        if missing_columns.len() < fewest_missing {
            let describe_title = |cell: &Cell| {
                let mismatch = describe_currency_mismatch(&find_amount_title_unit(cell)?.to_uppercase(), currency);
                Some(format!("the title of column {} adds {mismatch}", cell.column_index + 1))
            };
            let amount_title_error =
                row.cells.iter().find_map(describe_title).filter(|_| missing_columns.contains(&Column::Amount));
            self.partial_header = Some(PartialHeader { location: row.location, missing_columns, amount_title_error });
        }
    }

    /// True if `row` may be data that no header describes, and so must not be skipped.
    pub fn resembles_data(&self, row: InputRow, currency: &Currency) -> bool {
        let has_amount = row
            .cells
            .iter()
            .any(|cell| !self.non_amount_indexes.contains(&cell.column_index) && resembles_amount(cell, currency));
        let has_kind = || row.cells.iter().any(|cell| parse_kind(&cell.text).is_some());
        let has_guid = row.cells.iter().any(|cell| is_guid(&cell.text));
        let is_under_extract_titles = self.partial_header.as_ref().is_some_and(|header| {
            let is_missing = |column| header.missing_columns.contains(&column);
            header.missing_columns.len() == 1 || !(is_missing(Column::SourceId) || is_missing(Column::Amount))
        });
        (has_guid && (has_amount || has_kind()))
            || (has_amount && is_under_extract_titles)
            || row.cells.iter().any(|cell| resembles_unsplit_row(&cell.text))
    }
}

/// True for the title of a row number, a code, a contact, a date or a rate.
fn is_non_amount_title(title: &str) -> bool {
    const WORDS: [&str; 26] = [
        "n",
        "no",
        "id",
        "number",
        "code",
        "phone",
        "inn",
        "zip",
        "year",
        "date",
        "rate",
        "percent",
        "version",
        "номер",
        "код",
        "телефон",
        "тел",
        "инн",
        "кпп",
        "бик",
        "индекс",
        "год",
        "дата",
        "ставка",
        "процент",
        "версия",
    ];
    let is_money =
        ["amount", "сумм", "balance", "остат", "руб"].iter().any(|stem| normalize_name(title).contains(stem));
    let mut words = title.split(|character: char| !character.is_alphanumeric());
    !is_money && (title.contains(['№', '#', '%']) || words.any(|word| WORDS.contains(&normalize_name(word).as_str())))
}
