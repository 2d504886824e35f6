//! Parses one row under a header.

use super::amount::{UNQUOTED_COMMA_HINT, describe_currency_mismatch, is_currency, read_amount};
use super::cell::{Cell, CellType, InputRow};
use super::date::{self, DateCells, ParsedTimestamp};
use super::header::{Column, Header, REQUIRED_COLUMNS};
use super::header_search::HeaderSearch;
use super::names::{RecipientType, contains_guid, contains_total_label, parse_kind, parse_recipient_type};
use super::options::ReadOptions;
use super::references::read_references;
use super::row::ExtractRow;
use uuid::Uuid;
use wallet_core::model::{AccountKey, AccountKind, Money, SourceKind};

pub struct RowParser<'a> {
    pub header: &'a Header,
    pub row: InputRow<'a>,
    pub options: &'a ReadOptions<'a>,
}

/// `occurred_at` is not set yet, since the date may depend on the rest of its column.
type ParsedRow = (ExtractRow, Option<ParsedTimestamp>);

impl<'a> RowParser<'a> {
    /// None if the row is no data.
    pub fn parse_row(&self) -> Result<Option<ParsedRow>, String> {
        match self.parse_data_row() {
            Err(_) if self.is_layout_row() || self.is_merged_continuation() => Ok(None),
            result => result.map(Some),
        }
    }

    fn read_text(&self, column: Column) -> Result<&'a str, String> {
        self.header.read_text(self.row, column)
    }

    /// True for a total, a horizontal rule or a footer.
    fn is_layout_row(&self) -> bool {
        let get_text = |column| self.header.get_text(self.row, column);
        let label_columns = [Column::Kind, Column::SourceId, Column::RecipientType, Column::RecipientId];
        let label_cells = || label_columns.into_iter().filter_map(|column| self.header.get_cell(self.row, column));
        let markers = [
            parse_kind(get_text(Column::Kind)).is_some(),
            contains_guid(get_text(Column::SourceId)),
            parse_recipient_type(get_text(Column::RecipientType)).is_some(),
            contains_guid(get_text(Column::RecipientId)),
        ];
        let marker_count = markers.into_iter().filter(|is_present| *is_present).count();
        if self.row.cells.first().into_iter().chain(label_cells()).any(|cell| contains_total_label(&cell.text)) {
            // A subtotal may name what it adds up, but not a whole row's worth.
            return marker_count < 3;
        }
        marker_count == 0
            && !label_cells().any(Cell::has_unknown_value)
            && !HeaderSearch::default().resembles_data(self.row, &self.options.currency)
    }

    /// True for a further line of one row whose required cells are all merged down over it.
    fn is_merged_continuation(&self) -> bool {
        let get_cell = |column| self.header.get_cell(self.row, column);
        get_cell(Column::Amount).is_some()
            && REQUIRED_COLUMNS.into_iter().filter_map(get_cell).all(|cell| cell.is_merged_copy)
    }

    fn parse_data_row(&self) -> Result<ParsedRow, String> {
        if self.row.cells.last().is_some_and(|cell| cell.column_index >= self.header.column_count) {
            return Err(format!("it has more cells than the header; {UNQUOTED_COMMA_HINT}"));
        }
        let kind =
            parse_kind(self.read_text(Column::Kind)?).ok_or("kind is none of Commission, Referral, Payout, Opening")?;
        let account = self.read_account(kind)?;
        let has_source_id = kind != SourceKind::Opening || !self.read_text(Column::SourceId)?.is_empty();
        let row = ExtractRow {
            location: self.row.location,
            kind,
            source_id: if has_source_id { self.read_guid(Column::SourceId)? } else { account.id },
            account,
            amount: self.read_amount()?,
            occurred_at: None,
            version: self.read_version()?,
            references: read_references(self.header, self.row)?,
        };
        Ok((row, if self.options.is_import { self.read_timestamp(kind)? } else { None }))
    }

    fn read_guid(&self, column: Column) -> Result<Uuid, String> {
        let id = Uuid::try_parse(self.read_text(column)?).map_err(|_| format!("{} is not a GUID", column.name()))?;
        if id.is_nil() { Err(format!("{} is the all-zero GUID", column.name())) } else { Ok(id) }
    }

    fn read_account(&self, kind: SourceKind) -> Result<AccountKey, String> {
        use {RecipientType::*, SourceKind::*};
        let account_kind = match (kind, parse_recipient_type(self.read_text(Column::RecipientType)?)) {
            (Commission | Payout | Opening, Some(Agent)) => AccountKind::AgentCommission,
            (Referral | Payout | Opening, Some(Partner)) => AccountKind::ReferralCommission,
            (Commission | Opening, Some(Agency)) => AccountKind::AgencyCommission,
            (Commission | Opening, Some(Platform)) => return Ok(AccountKey::new(AccountKind::PlatformRevenue, None)),
            (Commission, _) => return Err("recipient_type must be Agent, Agency or Platform for a Commission".into()),
            (Referral, _) => return Err("recipient_type must be Partner for a Referral".into()),
            (Payout, _) => return Err("recipient_type must be Agent or Partner for a Payout".into()),
            (Opening, None) => return Err("recipient_type is none of Agent, Agency, Platform, Partner".into()),
        };
        Ok(AccountKey::new(account_kind, Some(self.read_guid(Column::RecipientId)?)))
    }

    fn read_amount(&self) -> Result<Money, String> {
        let currency = &self.options.currency;
        for &column_index in &self.header.currency_indexes {
            if let Some(Cell { text, .. }) = self.row.read_cell(column_index)?
                && !is_currency(text, currency)
                && text.parse() != Ok(currency.id)
            {
                return Err(format!("currency is {}", describe_currency_mismatch(text, currency)));
            }
        }
        let cell = self.header.read_cell(self.row, Column::Amount)?;
        if cell.is_some_and(|cell| cell.is_merged_copy) {
            return Err("amount is merged with the line above, so it may be a total; give each line its own".to_owned());
        }
        read_amount(cell, currency).map_err(|error| format!("amount {error}"))
    }

    fn read_version(&self) -> Result<Option<i64>, String> {
        let text = self.read_text(Column::Version)?;
        // A column with gaps is often exported as 4.0.
        let digits = text.strip_suffix(".0").or(text.strip_suffix(",0")).unwrap_or(text);
        match digits.parse() {
            Ok(version @ 0..) => Ok(Some(version)),
            _ if text.is_empty() => Ok(None),
            _ => Err("version is not a whole number".to_owned()),
        }
    }

    fn read_timestamp(&self, kind: SourceKind) -> Result<Option<ParsedTimestamp>, String> {
        let kind_column = match kind {
            SourceKind::Opening => Column::OpeningDate,
            SourceKind::Commission | SourceKind::Referral => Column::AccrualDate,
            SourceKind::Payout => Column::PayoutDate,
        };
        let date_column =
            if self.header.get_cell(self.row, Column::Date).is_some() { Column::Date } else { kind_column };
        let Some(date_cell) = self.header.read_cell(self.row, date_column)? else {
            let has_date_column = [Column::Date, kind_column].iter().any(|it| self.header.get_index(*it).is_some());
            let unmapped_date = if has_date_column { None } else { self.find_unmapped_date() };
            return reject_unmapped_cell(unmapped_date, Column::Date).map(|()| None);
        };
        if self.header.get_index(Column::Time).is_none() && !date::has_time_of_day(&date_cell.text) {
            let next_cell = self.row.get_cell(date_cell.column_index + 1);
            reject_unmapped_cell(next_cell.filter(|cell| date::is_time_of_day(&cell.text)), Column::Time)?;
        }
        let (time, zone) = (self.read_text(Column::Time)?, self.read_text(Column::TimeZone)?);
        let cells =
            DateCells { date: &date_cell.text, time, zone, is_date_cell: date_cell.cell_type == CellType::Date };
        Ok(Some(date::parse_timestamp(cells, self.header.title_zone.as_ref())?))
    }

    /// A reference such as 10/12/25 and an amount such as 20000101 are no dates.
    fn find_unmapped_date(&self) -> Option<&'a Cell<'a>> {
        let reference_index = self.header.get_index(Column::Reference);
        self.row.cells.iter().find(|cell| {
            Some(cell.column_index) != reference_index
                && cell.text.parse::<u64>().is_err()
                && date::starts_with_date(&cell.text)
        })
    }
}

/// Ignoring `cell` could misdate the row, and using it would be a guess.
fn reject_unmapped_cell(cell: Option<&Cell>, column: Column) -> Result<(), String> {
    let Some(cell) = cell else { return Ok(()) };
    let (number, name) = (cell.column_index + 1, column.name());
    Err(format!("column {number} holds a {name} under another title; rename it to \"{name}\", or remove it"))
}
