//! The core's date grammar, for SQL.

use crate::ledger::raise_error;
use pgrx::prelude::*;
use wallet_core::model::{self, ErrorCode};

const MIN_YEAR: i16 = 1900;

/// `field` names the argument in the error.
#[pg_extern(sql = false)]
fn parse_date(field: Option<&str>, value: Option<&str>) -> Date {
    let Some(date) = value.and_then(model::parse_date).filter(|date| date.year() >= MIN_YEAR) else {
        let field = field.unwrap_or("the argument");
        let detail = format!("{field} must be a date from {MIN_YEAR} on, written as YYYY-MM-DD or DD.MM.YYYY");
        raise_error(&ErrorCode::PayloadInvalid.with_detail(detail))
    };
    Date::new(date.year().into(), date.month().cast_unsigned(), date.day().cast_unsigned()).expect("a calendar date")
}
