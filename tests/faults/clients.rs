//! The simulation's writers and readers.

use crate::incidents::Step;
use crate::operator::{approve_requests, run_step};
use crate::state::SimulationState;
use fastrand::Rng;
use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant};
use wallet_tests::events::{
    DISTRIBUTION_ADJUSTED, Event, MONEY_RECEIVED, PAYOUT_ORDERS, REFERRAL_ACCRUALS, build_credit, to_events,
};
use wallet_tests::session::Session;

/// Ends the URL of a ledger that was restored. Only such a one may be found incomplete.
pub const RESTORED_URL_SUFFIX: &str = "?application_name=restored";

/// A client that reconnects after any fault, to the current URL.
#[derive(Default)]
pub struct ReconnectingClient {
    url: String,
    session: Option<Session>,
    error_kinds: BTreeSet<String>,
}

impl ReconnectingClient {
    /// Returns None if an injected fault interrupted `callback`. Any other error, such as a deadlock, fails the test.
    pub fn try_run<T>(
        &mut self,
        url: &str,
        callback: impl FnOnce(&mut Session) -> Result<T, postgres::Error>,
    ) -> Option<T> {
        if self.session.is_none() || self.url != url {
            (self.url, self.session) = (url.to_owned(), Session::try_connect(url).ok());
        }
        let error = match self.session.as_mut().map(callback) {
            Some(Ok(result)) => return Some(result),
            Some(Err(error)) => error,
            None => {
                sleep_briefly();
                return None;
            }
        };
        let kind = error.code().map(|code| code.code()).filter(|code| !code.starts_with("57P")).unwrap_or("connection");
        let is_incomplete = error.as_db_error().is_some_and(|error| error.message().starts_with("WALLET_INCOMPLETE"));
        let is_expected = ["40001", "57014", "25P02", "connection"].contains(&kind);
        assert!(is_expected || is_incomplete && url.ends_with(RESTORED_URL_SUFFIX), "{error:?}");
        self.error_kinds.insert(kind.to_owned());
        // The session is kept if it can be, so that stale backend state would show.
        self.session.take_if(|session| session.try_query_rows("ROLLBACK").is_err());
        None
    }
}

pub fn sleep_briefly() {
    std::thread::sleep(Duration::from_millis(10));
}

/// Maps a second topic for each event, whose payloads are under `root`.
pub fn format_set_mappings(root: &str) -> String {
    let set = |(topic, event)| {
        format!(r#"SELECT wallet.set_mapping('mapped.{topic}', '{{"event": "{event}", "root": "{root}"}}');"#)
    };
    [
        (MONEY_RECEIVED, "commission_credit"),
        (DISTRIBUTION_ADJUSTED, "distribution_adjustment"),
        (REFERRAL_ACCRUALS, "referral_accrual"),
        (PAYOUT_ORDERS, "payout_order"),
    ]
    .map(set)
    .concat()
}

/// About half of the events, on their mapped topics.
fn map_half_of_events(batch: &[Event], rng: &mut Rng) -> Vec<Event> {
    let mapped = |event: &Event| match rng.bool() {
        true => Event::new(&format!("mapped.{}", event.topic), format!(r#"{{"message":{}}}"#, event.payload)),
        false => event.clone(),
    };
    batch.iter().map(mapped).collect()
}

/// Returns the kinds of error that it met.
pub fn write_batches(state: &SimulationState) -> BTreeSet<String> {
    let mut client = ReconnectingClient::default();
    while !state.is_stopped() {
        let mut queue = state.lock_queue();
        let (index, url) = (queue.next_index, queue.url.clone());
        if index >= queue.end_index {
            drop(queue);
            sleep_briefly();
            continue;
        }
        queue.next_index += 1;
        drop(queue);
        let (batch, mut rng) = (to_events(&state.batches[index]), Rng::with_seed(state.seed ^ (index as u64) << 32));
        while !state.is_stopped() && state.lock_queue().url == url {
            if client.try_run(&url, |session| post_batch(session, &batch, state.batches.len(), &mut rng)) == Some(true)
            {
                let mut queue = state.lock_queue();
                if queue.url == url {
                    queue.acknowledged.insert(index);
                }
                break;
            }
        }
    }
    client.error_kinds
}

/// One transaction, by a random method. False if it was rolled back on purpose.
fn post_batch(
    session: &mut Session,
    batch: &[Event],
    batch_count: usize,
    rng: &mut Rng,
) -> Result<bool, postgres::Error> {
    let level = ["REPEATABLE READ", "SERIALIZABLE", "READ COMMITTED"][rng.usize(..8).min(2)];
    session.try_query_rows(&format!("BEGIN ISOLATION LEVEL {level}; SELECT 1"))?;
    if rng.u8(..8) == 0 {
        session.try_query_rows(&format!("SET LOCAL statement_timeout = {}", rng.u8(1..20)))?;
    }
    // The model knows nothing of this credit, so it shows if it survives a rollback.
    let phantom = [build_credit(1, [1, 1, 1])];
    let stream = map_half_of_events(batch, rng);
    // Each round can leave stale state in the backend: balances, row locations or mappings.
    while rng.u8(..4) == 0 {
        session.try_query_rows("SAVEPOINT outer_phantom")?;
        // A new mapping reads all its topic's dead letters again, so a run of any size has about forty.
        if rng.usize(..batch_count) < 120 {
            session.try_query_rows(&format_set_mappings("/elsewhere"))?;
        }
        session.try_insert_events(&[&stream, &phantom[..]].concat())?;
        session.try_query_rows("SAVEPOINT inner_phantom")?;
        session.try_post_event(&build_credit(2, [1, 1, 1]))?;
        session.try_query_rows(["RELEASE inner_phantom", "ROLLBACK TO inner_phantom"][rng.usize(..2)])?;
        session.try_post_event(&build_credit(3, [1, 1, 1]))?;
        session.try_query_rows("ROLLBACK TO outer_phantom")?;
    }
    match rng.u8(..3) {
        0 if batch.len() < 50 => batch.iter().try_for_each(|event| post_or_insert(session, event))?,
        1 => {
            let rows: String = stream.iter().map(|event| format!("{}\t{}\n", event.topic, event.payload)).collect();
            let mut copy = session.client.copy_in("COPY wallet.inbox (topic, payload) FROM STDIN")?;
            if copy.write_all(rows.as_bytes()).is_err() {
                drop(copy);
                return session.try_query_rows("ROLLBACK").map(|_| false);
            }
            copy.finish()?;
        }
        _ => session.try_insert_events(&stream).map(drop)?,
    }
    if rng.u8(..10) == 0 {
        session.try_insert_events(&phantom)?;
        return session.try_query_rows("ROLLBACK").map(|_| false);
    }
    // A cancel can land on a message whose answer the driver discards. COMMIT would then roll back without an error.
    session.try_query_rows("SELECT 1; COMMIT").map(|_| true)
}

/// An event that comes too early for its function goes to the inbox to wait.
fn post_or_insert(session: &mut Session, event: &Event) -> Result<(), postgres::Error> {
    session.try_query_rows("SAVEPOINT call")?;
    match session.try_post_event(event) {
        Err(error) if error.as_db_error().is_some_and(|error| error.message().starts_with("WALLET_")) => {
            session.try_query_rows("ROLLBACK TO call")?;
            session.try_insert_events(std::slice::from_ref(event)).map(drop)
        }
        outcome => outcome.map(drop),
    }
}

/// Tails the journal by `seq`, and returns the hashes that it saw.
pub fn follow_journal(state: &SimulationState) -> Vec<String> {
    let (mut client, mut hashes) = (ReconnectingClient::default(), Vec::new());
    loop {
        let (last_round, queue) = (state.is_stopped(), state.lock_queue());
        let url = if queue.is_loading { client.url.clone() } else { queue.url.clone() };
        drop(queue);
        if client.url != url {
            hashes.clear();
        }
        let sql = format!(
            "SELECT seq, (SELECT sum(CASE direction WHEN 'Debit' THEN -amount_value ELSE amount_value END) FROM wallet.ledger_entries WHERE transaction_id = t.id), hash
             FROM wallet.ledger_transactions t WHERE seq > {} ORDER BY seq",
            hashes.len()
        );
        for row in client.try_run(&url, |session| session.try_query_rows(&sql)).unwrap_or_default() {
            let hash = row.strip_prefix(&format!("{}|0.00|", hashes.len() + 1));
            hashes.push(hash.unwrap_or_else(|| panic!("a gap or an unbalanced transaction: {row}")).to_owned());
        }
        if last_round {
            return hashes;
        }
        sleep_briefly();
    }
}

pub fn watch_balances(state: &SimulationState) {
    let mut client = ReconnectingClient::default();
    let sql = "SELECT coalesce(sum(balance_value), 0.00), count(*) FILTER (WHERE balance_value < 0 AND account_kind NOT LIKE 'Platform%') FROM wallet.wallet_accounts";
    while !state.is_stopped() {
        let (url, start) = (state.lock_queue().url.clone(), Instant::now());
        if let Some(rows) = client.try_run(&url, |session| session.try_query_rows(sql)) {
            assert_eq!(rows, ["0.00|0"], "a reader saw an invariant violated");
        }
        // The query's time grows with the number of accounts, and its share of the CPU must not.
        std::thread::sleep(start.elapsed().clamp(Duration::from_millis(1), Duration::from_millis(20)) * 10);
    }
}

/// Runs the incidents in proportion to the writers' progress, and starts again on a restored ledger.
pub fn run_operator(state: &SimulationState) {
    let steps: Vec<_> = state.incidents.iter().flat_map(|incident| &incident.steps).collect();
    let mut client = ReconnectingClient::default();
    while !state.is_stopped() {
        let queue = state.lock_queue();
        let (url, done_count) = (queue.url.clone(), queue.done_step_count);
        let due_count = if queue.is_loading { 0 } else { steps.len() * queue.acknowledged.len() / state.batches.len() };
        drop(queue);
        if done_count >= due_count {
            sleep_briefly();
            continue;
        }
        let step = steps[done_count];
        let is_report = matches!(step, Step::Call { query, .. } if query.contains("wallet.anomalies"));
        let _report_guard = is_report.then(|| state.lock_reports());
        let result = client.try_run(&url, |session| run_step(session, step).and_then(|()| approve_requests(session)));
        let mut queue = state.lock_queue();
        queue.done_step_count += usize::from(result.is_some() && queue.url == url);
    }
}
