//! The workbooks that people download. `heading` is JSON, and `lines` names an open cursor of JSON texts.

use super::cursor::Cursor;
use pgrx::prelude::*;
use serde::de::DeserializeOwned;
use wallet_files::workbook::{general_ledger, statement, trial_balance};

#[pg_extern(sql = false)]
fn write_statement_workbook(heading: &str, lines: &str) -> Vec<u8> {
    statement::write_workbook(&from_json(heading), Cursor(lines).values::<String>().map(from_json))
        .expect("a statement")
}

#[pg_extern(sql = false)]
fn write_trial_balance_workbook(heading: &str, lines: &str) -> Vec<u8> {
    trial_balance::write_workbook(&from_json(heading), Cursor(lines).values::<String>().map(from_json))
        .expect("a trial balance")
}

#[pg_extern(sql = false)]
fn write_general_ledger_workbook(heading: &str, lines: &str) -> Vec<u8> {
    general_ledger::write_workbook(&from_json(heading), Cursor(lines).values::<String>().map(from_json))
        .expect("a general ledger")
}

fn from_json<Value: DeserializeOwned>(json: impl AsRef<str>) -> Value {
    serde_json::from_str(json.as_ref()).expect("what the SQL of a workbook makes")
}
