//! Runs the incidents' steps as one login, and approves its requests as another.

use crate::incidents::{APPROVAL_THRESHOLD, Incident, Step};
use wallet_tests::events::format_roubles;
use wallet_tests::operator::format_approve_call;
use wallet_tests::session::Session;

type SqlResult = Result<(), postgres::Error>;

const PENDING_SQL: &str = "SELECT idempotency_key FROM wallet.pending_adjustments";

pub fn set_approval_threshold(session: &mut Session) {
    session.execute(&format!("SELECT wallet.set_approval_threshold({})", format_roubles(APPROVAL_THRESHOLD)));
}

/// Returns a time in the previous month. An older one would add months to every query of the earnings.
pub fn query_past_time(session: &mut Session) -> String {
    session.query_scalar("SELECT to_json(date_trunc('month', now()) - interval '10 days') #>> '{}'")
}

fn call_as_requester(session: &mut Session, call: &str) -> SqlResult {
    // The statements of one query string are one transaction.
    session.try_query_rows(&format!("SET LOCAL SESSION AUTHORIZATION wallet_operator; SELECT wallet.{call}")).map(drop)
}

/// Returns any error other than the denial, since an injected fault may come first.
fn assert_requester_is_denied(session: &mut Session, call: &str) -> SqlResult {
    let error = call_as_requester(session, call).expect_err(call);
    let is_denial = error.as_db_error().is_some_and(|error| error.message().starts_with("WALLET_FORBIDDEN"));
    if is_denial { Ok(()) } else { Err(error) }
}

pub fn run_step(session: &mut Session, step: &Step) -> SqlResult {
    match step {
        Step::Deliver(events) => session.try_insert_events(events).map(drop),
        Step::Call { query, call, requires_approval } => {
            for value in session.try_query_rows(query)? {
                call_as_requester(session, &call.replace("$1", &value))?;
                if *requires_approval {
                    assert!(session.try_query_rows(query)?.contains(&value), "{call} took effect with no approval");
                }
            }
            Ok(())
        }
    }
}

/// Approves every pending request as the session's own login, once the requester has failed to get past approval.
pub fn approve_requests(session: &mut Session) -> SqlResult {
    for key in session.try_query_rows(PENDING_SQL)? {
        let approval = format_approve_call(&key);
        assert_requester_is_denied(session, &approval)?;
        assert_requester_is_denied(session, "set_approval_threshold(NULL)")?;
        session.try_query_rows(&format!("SELECT wallet.{approval}"))?;
    }
    Ok(())
}

pub fn assert_postconditions(session: &mut Session, incidents: &[Incident]) {
    for sql in incidents.iter().filter_map(|incident| incident.postcondition.as_ref()) {
        assert_eq!(session.query_scalar(sql), "t", "{sql}");
    }
}
