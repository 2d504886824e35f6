//! Maps the titles of a header row to columns.

use super::amount::is_currency;
use super::cell::{Cell, InputRow};
use super::date::parse_zone;
use super::names::{MAX_NAME_BYTES, normalize_name};
use super::options::ReadOptions;
use foldhash::HashMap;
use jiff::tz::TimeZone;
use std::sync::LazyLock;
use wallet_core::model::Currency;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Kind,
    SourceId,
    RecipientType,
    RecipientId,
    Amount,
    Currency,
    Date,
    OpeningDate,
    AccrualDate,
    PayoutDate,
    Time,
    TimeZone,
    Version,
    Reference,
    DealId,
    ReceiptId,
    AccrualId,
    PayoutOrderId,
}

pub const REQUIRED_COLUMNS: [Column; 5] =
    [Column::Kind, Column::SourceId, Column::RecipientType, Column::RecipientId, Column::Amount];

/// Each column in the enum's order, its titles, and the fallback titles that count only if no cell has one of those.
const TITLES: [(Column, &[&str], &[&str]); 18] = [
    (Column::Kind, &["kind", "вид", "вид операции"], &["операция", "тип операции"]),
    (Column::SourceId, &["source_id", "id источника", "идентификатор источника"], &["source", "источник"]),
    (Column::RecipientType, &["recipient_type", "тип получателя", "вид получателя"], &[]),
    (Column::RecipientId, &["recipient_id", "id получателя", "идентификатор получателя"], &["recipient", "получатель"]),
    (Column::Amount, &["amount", "сумма"], &[]),
    (Column::Currency, &["currency", "валюта"], &["ccy", "cur", "curr", "вал"]),
    (Column::Date, &["date", "дата"], &["occurred_at", "event_date", "дата события", "дата операции", "дата и время"]),
    (Column::OpeningDate, &["opening_date", "balance_date", "дата остатка", "дата начального остатка"], &[]),
    (Column::AccrualDate, &["accrual_date", "accrued_at", "дата начисления"], &[]),
    (Column::PayoutDate, &["payout_date", "paid_at", "дата выплаты"], &[]),
    (Column::Time, &["time", "время"], &["event_time", "время события", "время операции"]),
    (Column::TimeZone, &["timezone", "tz", "utc_offset", "tz_offset", "часовой пояс", "временная зона"], &["пояс"]),
    (Column::Version, &["version", "версия"], &["accrual_version"]),
    (Column::Reference, &["reference"], &["номер договора"]),
    (Column::DealId, &["deal_id", "id сделки"], &[]),
    (Column::ReceiptId, &["receipt_id", "id поступления"], &[]),
    (Column::AccrualId, &["accrual_id", "id начисления"], &[]),
    (Column::PayoutOrderId, &["payout_order_id", "id заявки на выплату"], &[]),
];

/// From a normalized title to its column, and whether it is a fallback title.
static COLUMNS_BY_TITLE: LazyLock<HashMap<String, (Column, bool)>> = LazyLock::new(|| {
    let mut columns = HashMap::default();
    for (column, titles, fallback_titles) in TITLES {
        columns.extend(titles.iter().map(|title| (normalize_name(title), (column, false))));
        columns.extend(fallback_titles.iter().map(|title| (normalize_name(title), (column, true))));
    }
    columns
});

impl Column {
    pub fn name(self) -> &'static str {
        TITLES[self as usize].1[0]
    }

    fn is_import_only(self) -> bool {
        self != Self::Currency && !REQUIRED_COLUMNS.contains(&self)
    }

    fn is_date_or_time(self) -> bool {
        matches!(self, Self::Date | Self::OpeningDate | Self::AccrualDate | Self::PayoutDate | Self::Time)
    }
}

struct TitleMatch {
    column: Column,
    column_index: usize,
    is_fallback: bool,
    /// From a title such as `date (UTC)`.
    zone: Option<TimeZone>,
}

/// What follows the title of the amount column in `cell`, such as `руб` or `usd`.
pub fn find_amount_title_unit(cell: &Cell) -> Option<String> {
    let title = normalize_name(&cell.text);
    TITLES[Column::Amount as usize].1.iter().find_map(|name| title.strip_prefix(name)).map(str::to_owned)
}

/// True for a title such as `currency_code` or `Код валюты`, but not for a rate or an amount in a currency.
fn is_currency_title(normalized_title: &str) -> bool {
    let contains_any = |stems: &[&str]| stems.iter().any(|stem| normalized_title.contains(stem));
    contains_any(&["currency", "валют"]) && !contains_any(&["rate", "курс", "amount", "сумма"])
}

fn match_title_with_zone(title: &str) -> Option<((Column, bool), TimeZone)> {
    let title = title.to_lowercase();
    let (name, zone) = title.split_at(["utc", "gmt", "msk", "мск"].iter().find_map(|name| title.find(name))?);
    let entry = COLUMNS_BY_TITLE.get(&normalize_name(name)).filter(|(column, _)| column.is_date_or_time())?;
    Some((*entry, parse_zone(zone.trim_end_matches([')', ']']))?))
}

fn match_title(cell: &Cell, currency: &Currency) -> Option<TitleMatch> {
    let title = normalize_name(&cell.text);
    let ((column, is_fallback), zone) = match COLUMNS_BY_TITLE.get(&title) {
        Some(entry) => (*entry, None),
        None if is_currency_title(&title) => ((Column::Currency, true), None),
        None if find_amount_title_unit(cell).is_some_and(|unit| is_currency(&unit, currency)) => {
            ((Column::Amount, false), None)
        }
        None => match_title_with_zone(&cell.text).map(|(entry, zone)| (entry, Some(zone)))?,
    };
    Some(TitleMatch { column, column_index: cell.column_index, is_fallback, zone })
}

fn match_titles(cells: &[Cell], currency: &Currency) -> Vec<TitleMatch> {
    cells
        .iter()
        .filter(|cell| cell.text.len() <= MAX_NAME_BYTES)
        .filter_map(|cell| match_title(cell, currency))
        .collect()
}

/// The required columns that `cells` do not name.
pub fn find_missing_columns(cells: &[Cell], currency: &Currency) -> Vec<Column> {
    let matches = match_titles(cells, currency);
    REQUIRED_COLUMNS.into_iter().filter(|column| matches.iter().all(|found| found.column != *column)).collect()
}

#[derive(Default, PartialEq)]
pub struct Header {
    column_indexes: [Option<usize>; TITLES.len()],
    /// A file may give both a currency's code and its name. Each is checked.
    pub currency_indexes: Vec<usize>,
    pub title_zone: Option<TimeZone>,
    /// Up to the last cell with a title.
    pub column_count: usize,
}

impl Header {
    pub fn parse(cells: &[Cell], options: &ReadOptions) -> Result<Self, String> {
        if let Some(cell) = cells.iter().find(|cell| cell.text.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(format!("the title of column {} is unreadable", cell.column_index + 1));
        }
        let matches = match_titles(cells, &options.currency);
        let mut header = Self { column_count: cells.last().map_or(0, |cell| cell.column_index + 1), ..Self::default() };
        for (column, ..) in TITLES.into_iter().filter(|(column, ..)| options.is_import || !column.is_import_only()) {
            let mut candidates: Vec<&TitleMatch> = matches.iter().filter(|found| found.column == column).collect();
            if candidates.iter().any(|found| !found.is_fallback) {
                candidates.retain(|found| !found.is_fallback);
            }
            match candidates[..] {
                _ if column == Column::Currency => {
                    header.currency_indexes = candidates.iter().map(|found| found.column_index).collect();
                }
                [] => {}
                [found] => header.add_column(found)?,
                [first, second, ..] => {
                    let [first, second] = [first, second].map(|found| found.column_index + 1);
                    return Err(format!("columns {first} and {second} could both be {}", column.name()));
                }
            }
        }
        Ok(header)
    }

    fn add_column(&mut self, found: &TitleMatch) -> Result<(), String> {
        self.column_indexes[found.column as usize] = Some(found.column_index);
        match &found.zone {
            Some(zone) if self.title_zone.get_or_insert_with(|| zone.clone()) != zone => {
                Err("the titles of its dates and times name different time zones".to_owned())
            }
            _ => Ok(()),
        }
    }

    pub fn get_index(&self, column: Column) -> Option<usize> {
        self.column_indexes[column as usize]
    }

    pub fn get_cell<'a>(&self, row: InputRow<'a>, column: Column) -> Option<&'a Cell<'a>> {
        row.get_cell(self.get_index(column)?)
    }

    /// Empty if there is no such column or cell.
    pub fn get_text<'a>(&self, row: InputRow<'a>, column: Column) -> &'a str {
        self.get_cell(row, column).map_or("", |cell| &cell.text)
    }

    /// As [`Self::get_cell`], with an error if the workbook does not hold the cell's value.
    pub fn read_cell<'a>(&self, row: InputRow<'a>, column: Column) -> Result<Option<&'a Cell<'a>>, String> {
        self.get_index(column).map_or(Ok(None), |column_index| row.read_cell(column_index))
    }

    pub fn read_text<'a>(&self, row: InputRow<'a>, column: Column) -> Result<&'a str, String> {
        Ok(self.read_cell(row, column)?.map_or("", |cell| &cell.text))
    }
}
