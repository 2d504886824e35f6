//! Converts a cell's stored value by its type and its number format.

use super::error::describe_unreadable;
use super::manifest::{FormulaResults, Manifest};
use super::shared_strings::SharedStrings;
use super::styles::{NumberFormat, Styles};
use super::xml::decode_escapes;
use crate::extract::cell::{Cell, CellType};
use jiff::SignedDuration;
use jiff::civil::date;

const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

/// A `c` element.
#[derive(Default)]
pub struct StoredCell {
    pub column_index: usize,
    pub type_code: String,
    pub style_index: usize,
    pub has_formula: bool,
    pub has_value: bool,
    pub value: String,
}

/// The workbook's parts that all of its cells refer to.
pub struct CellContext {
    pub manifest: Manifest,
    pub shared_strings: SharedStrings,
    pub styles: Styles,
}

impl CellContext {
    pub fn convert_cell(&self, stored: &StoredCell) -> Result<Cell<'_>, String> {
        let (column_index, value) = (stored.column_index, stored.value.trim());
        if stored.has_formula && !self.is_calculated(stored) {
            return Ok(Cell::new(column_index, "", CellType::Uncalculated));
        }
        let number = value.parse().ok().filter(|number: &f64| number.is_finite());
        Ok(match (stored.type_code.as_str(), number) {
            _ if value.is_empty() => Cell::new(column_index, "", CellType::Text),
            ("s", _) => {
                let text = value.parse().ok().and_then(|index| self.shared_strings.get(index));
                let text = text.ok_or_else(|| describe_unreadable("a cell refers to a missing shared string"))?;
                Cell::new(column_index, text, CellType::Text)
            }
            ("b", _) => Cell::new(column_index, if value == "0" { "false" } else { "true" }, CellType::Text),
            ("e", _) => Cell::new(column_index, "", CellType::FormulaError),
            ("d", _) => Cell::new(column_index, value.to_owned(), CellType::Date),
            ("" | "n", Some(number)) => self.convert_number(stored, number),
            _ => Cell::new(column_index, decode_escapes(value).into_owned(), CellType::Text),
        })
    }

    fn is_calculated(&self, stored: &StoredCell) -> bool {
        let is_empty = stored.value.trim().is_empty();
        match self.manifest.formula_results {
            FormulaResults::Calculated => !is_empty || (stored.has_value && stored.type_code == "str"),
            FormulaResults::ZeroIsPlaceholder => !is_empty && stored.value.trim().parse() != Ok(0.0),
            FormulaResults::Stale => false,
        }
    }

    fn convert_number(&self, stored: &StoredCell, value: f64) -> Cell<'_> {
        let unit = match self.styles.get_format(stored.style_index) {
            Some(NumberFormat::Date) => match self.format_serial_date(value) {
                Some(text) => return Cell::new(stored.column_index, text, CellType::Date),
                None => "",
            },
            Some(NumberFormat::Number { unit }) => unit,
            None => "",
        };
        Cell::new(stored.column_index, value.to_string(), CellType::Number { value, unit })
    }

    /// `days` counts from the workbook's epoch. Less than one is a time of day.
    fn format_serial_date(&self, days: f64) -> Option<String> {
        let epoch = if self.manifest.has_1904_epoch { date(1904, 1, 1) } else { date(1899, 12, 30) };
        let duration = SignedDuration::from_millis((days * MILLISECONDS_PER_DAY).round() as i64);
        let moment = epoch.at(0, 0, 0, 0).checked_add(duration).ok()?;
        Some(if moment.date() == epoch { moment.time().to_string() } else { moment.to_string() })
    }
}
