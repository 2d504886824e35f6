//! Builders and assertions for operator actions.

use crate::events::{ADMIN, AGENT, Event, build_id, build_manual_adjustment, format_roubles};
use crate::session::Session;
use serde_json::{Value, json};
use uuid::Uuid;

pub const SECOND_ADMIN: Uuid = build_id(0xd2);

/// A manual adjustment that names its account by kind and holder.
pub fn build_holder_adjustment(key: &str, kind: &str, holder: Uuid, kopecks: i64) -> Event {
    build_manual_adjustment(key, "", kopecks)
        .with_field("/AccountId", "")
        .with_field("/AccountKind", &format!("\"{kind}\""))
        .with_field("/HolderId", &format!("\"{holder}\""))
}

pub fn build_agent_adjustment(key: &str, kopecks: i64) -> Event {
    build_holder_adjustment(key, "AgentCommission", AGENT, kopecks)
}

// These format calls for `Session::call_action`.

pub fn format_adjust_call(event: &Event) -> String {
    format!("post_manual_adjustment($json${}$json$)", event.payload)
}

pub fn format_amend_call(dead_letter_id: i64, event: &Event) -> String {
    format!("amend_dead_letter({dead_letter_id}, $json${}$json$, 'Corrected', '{ADMIN}')", event.payload)
}

pub fn format_cover_call(dead_letter_id: i64) -> String {
    format!("cover_shortfall({dead_letter_id}, 'Written off', '{ADMIN}')")
}

pub fn format_partial_post_call(dead_letter_id: i64) -> String {
    format!("post_dead_letter_partly({dead_letter_id}, 'The rest is in dispute')")
}

pub fn format_reverse_call(transaction_id: &str) -> String {
    format!("reverse_adjustment('{transaction_id}', 'A mistake', '{ADMIN}')")
}

pub fn format_approve_call(key: &str) -> String {
    format!("approve_adjustment('{key}', 'Checked', '{SECOND_ADMIN}')")
}

pub fn format_reject_call(key: &str) -> String {
    format!("reject_adjustment('{key}', 'Not agreed', '{SECOND_ADMIN}')")
}

/// Each share is a recipient's type, id and kopecks. The platform's id is ignored.
pub fn format_restate_call(kind: &str, source_number: u32, shares: &[(&str, Uuid, i64)]) -> String {
    let to_json = |&(recipient_type, id, kopecks): &(&str, Uuid, i64)| {
        let id = (recipient_type != "Platform").then(|| id.to_string());
        json!({ "recipient_type": recipient_type, "recipient_id": id, "amount": format_roubles(kopecks) })
    };
    let shares: Value = shares.iter().map(to_json).collect();
    format!("restate_source('{kind}', '{}', '{shares}', 'Restated', '{ADMIN}')", build_id(source_number))
}

pub fn format_accept_call(dead_letter_id: i64) -> String {
    format!("accept_dead_letter({dead_letter_id}, 'Accepted', '{ADMIN}')")
}

/// The event of a paid order that the bank has returned.
pub fn build_payout_return(order: &Event) -> Event {
    order.with_field("/FromStatus", "\"Paid\"").with_field("/ToStatus", "\"Rejected\"")
}

/// Applies lines of `wallet.export_operator_log`, and returns `action|result` rows or the error message.
pub fn apply_log_export(session: &mut Session, lines: &[String]) -> Result<Vec<String>, String> {
    session.execute("DROP TABLE IF EXISTS saved; CREATE TEMP TABLE saved (entry text)");
    session.client.execute("INSERT INTO saved SELECT unnest($1::text[])", &[&lines]).unwrap();
    let rows = session.try_query_rows("SELECT action, result FROM wallet.apply_operator_log('saved')");
    rows.map_err(|error| error.as_db_error().unwrap().message().to_owned())
}

impl Session {
    /// Calls a function of the schema `wallet`, and returns its status or its error message.
    #[track_caller]
    pub fn call_action(&mut self, call: &str) -> String {
        match self.try_query_rows(&format!("SELECT wallet.{call}")) {
            Ok(rows) => match serde_json::from_str::<Value>(&rows.concat()) {
                Ok(result) => result["status"].as_str().expect("a status").to_owned(),
                Err(_) => rows.concat(),
            },
            Err(error) => error.as_db_error().expect("an error from the server").message().to_owned(),
        }
    }

    /// Asserts that `call` fails with a message that starts with `prefix`, and changes nothing.
    #[track_caller]
    pub fn assert_action_fails(&mut self, call: &str, prefix: &str) {
        let before = self.query_state();
        let error = self.expect_error(&format!("SELECT wallet.{call}"));
        assert!(error.message().starts_with(prefix), "{call} gave {}", error.message());
        assert_eq!(self.query_state(), before, "{call}");
    }

    /// Asserts that redelivering `events`, in either order, changes no balance, dead letter or log row.
    #[track_caller]
    pub fn assert_replay_is_idempotent(&mut self, events: &[Event]) {
        let before = self.query_state();
        self.insert_events(events);
        self.insert_events(&events.iter().rev().cloned().collect::<Vec<_>>());
        assert_eq!(self.query_state(), before);
        self.assert_invariants();
    }

    fn query_state(&mut self) -> Vec<String> {
        self.query_rows(
            "SELECT id, balance_value, version FROM wallet.wallet_accounts ORDER BY id;
             SELECT id, state, closed_at FROM wallet.dead_letters ORDER BY id;
             SELECT count(*) FROM wallet.operator_log",
        )
    }

    /// In kopecks; zero if the account is not open.
    pub fn get_balance(&mut self, kind: &str, holder: Uuid) -> i64 {
        self.get_balances().get(&(kind.to_owned(), Some(holder))).copied().unwrap_or(0)
    }

    pub fn get_agent_balance(&mut self) -> i64 {
        self.get_balance("AgentCommission", AGENT)
    }

    /// The id of the newest transaction that meets the condition.
    #[track_caller]
    pub fn find_transaction_id(&mut self, condition: &str) -> String {
        self.query_scalar(&format!(
            "SELECT id FROM wallet.ledger_transactions WHERE {condition} ORDER BY seq DESC LIMIT 1"
        ))
    }

    pub fn list_logged_actions(&mut self) -> Vec<String> {
        self.query_rows("SELECT action FROM wallet.operator_log ORDER BY id")
    }

    pub fn get_health_status(&mut self, check: &str) -> String {
        self.query_scalar(&format!("SELECT status FROM wallet.health() WHERE check_name = '{check}'"))
    }
}
