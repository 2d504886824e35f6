//! Operators' actions and their log, for sql/operator/. Requests and results are JSON text, with amounts as strings.

use super::cursor::Cursor;
use super::posting::serialize_entries;
use crate::ledger::{Ledger, raise_error};
use pgrx::{notice, pg_extern};
use serde::de::DeserializeOwned;
use serde_json::json;
use wallet_core::engine::{Action, Engine, ExportedAction, Mode, Operator};
use wallet_core::model::{ErrorCode, LedgerError};

/// An action holds all of its dead letters, so few are fetched at once.
const ACTIONS_PER_FETCH: i64 = 10;
const INVALID_EXPORT: &str = "an entry is not as wallet.export_operator_log wrote it";

/// The members of a manual adjustment, and the arguments of the HTTP route that stand for them.
const HTTP_ARGUMENT_NAMES: [(&str, &str); 10] = [
    ("IdempotencyKey", "idempotency_key"),
    ("AccountId", "account_id"),
    ("AccountKind", "account_kind"),
    ("HolderId", "holder_id"),
    ("Amount", "amount"),
    ("Reason", "reason"),
    ("Note", "note"),
    ("OccurredAt", "occurred_at"),
    ("DespiteLetters", "despite_letters"),
    ("SettlesLetter", "settles_letter"),
];

fn parse_json<T: DeserializeOwned>(json: &str, error_detail: &str) -> T {
    serde_json::from_str(json).unwrap_or_else(|_| raise_error(&ErrorCode::PayloadInvalid.with_detail(error_detail)))
}

fn parse_operator(json: &str) -> Operator {
    serde_json::from_str(json).expect("wallet_internal.encode_operator returns an operator")
}

fn run_or_raise<T>(can_post: bool, callback: impl FnOnce(&mut Engine) -> Result<T, LedgerError>) -> T {
    let result = Ledger::with_write_lock(|ledger| {
        if can_post {
            ledger.require_ready_to_post();
        }
        ledger.run(Mode::Live, callback)
    });
    result.unwrap_or_else(|error| raise_error(&error))
}

#[pg_extern(sql = false)]
fn run_encoded_action(action: &str, operator: &str) -> String {
    let action: Action = parse_json(action, "ids must be a one-dimensional array with no null");
    let operator = parse_operator(operator);
    let is_http_adjustment = operator.has_token && matches!(action, Action::PostManualAdjustment { .. });
    let rename_members = |mut error: LedgerError| {
        for (member, argument) in HTTP_ARGUMENT_NAMES.into_iter().filter(|_| is_http_adjustment) {
            error.detail = error.detail.replace(member, argument);
        }
        error
    };
    let result = run_or_raise(action.can_post(), |engine| engine.run_action(action, operator).map_err(rename_members));
    result.notices.iter().for_each(|error| notice!("{}: {}", error.code.name(), error.detail));
    let mut json = json!(result);
    if let Some(legs) = &result.entries {
        json["entries"] = serialize_entries(legs);
    }
    json.to_string()
}

#[pg_extern(sql = false)]
fn log_encoded_action(action: &str, subject: &str, operator: &str, details: Option<String>) {
    run_or_raise(false, |engine| engine.log_action(action, subject, &parse_operator(operator), details));
}

#[pg_extern(sql = false)]
fn append_log_entry(entry: &str) {
    run_or_raise(false, |engine| engine.append_log_entry(parse_json(entry, INVALID_EXPORT)));
}

#[pg_extern(sql = false)]
fn export_dead_letters(ids: Vec<i64>) -> String {
    let dead_letters: Vec<_> =
        Ledger::with_snapshot(|engine| ids.into_iter().filter_map(|id| engine.export_dead_letter(id)).collect());
    json!(dead_letters).to_string()
}

/// The engine reads the actions twice, so it takes two cursors over them. Returns the status of each action.
#[pg_extern(sql = false)]
fn replay_log(first_cursor: &str, second_cursor: &str) -> Vec<&'static str> {
    let mut cursors = [first_cursor, second_cursor].into_iter().map(Cursor);
    let read_actions = || {
        let rows = cursors.next().expect("the engine reads the actions twice").fetch_values(ACTIONS_PER_FETCH);
        rows.map(|json: String| parse_json::<ExportedAction>(&json, INVALID_EXPORT))
    };
    run_or_raise(true, |engine| engine.replay_log(read_actions)).into_iter().map(Into::into).collect()
}
