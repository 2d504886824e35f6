//! Concurrent writers, readers and an operator on a random history, with injected faults, compared with the model.
//!
//! SEED fixes the history, each batch's posting method and the order of faults, but not the timing of threads.

use crate::gaps::drop_events;
use crate::incidents::{build_model, generate_incidents};
use crate::reports::assert_reports_match;
use crate::state::SimulationState;
use crate::{chaos, clients, operator};
use std::collections::{BTreeMap, BTreeSet};
use wallet_tests::cluster::Cluster;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::wallet::Wallet;

const WRITER_COUNT: usize = 4;

/// What the final ledger must hold some of: a name, and the rows to count.
const COUNTED_ROWS: [(&str, &str); 11] = [
    ("transactions", "wallet.ledger_transactions"),
    ("transactions from mapped topics", "wallet.ledger_transactions WHERE topic LIKE 'mapped.%'"),
    ("dead letters", "wallet.dead_letters"),
    (
        "calls of restate_source",
        "wallet.operator_log WHERE 'restate_source' IN (action, details #>> '{request,action}')",
    ),
    (
        "calls of accept_dead_letter",
        "wallet.operator_log WHERE 'accept_dead_letter' IN (action, details #>> '{request,action}')",
    ),
    ("approvals", "wallet.operator_log WHERE action = 'approve_adjustment'"),
    ("restatements", "wallet.ledger_transactions WHERE adjustment_kind = 'Restatement'"),
    (
        "restatements that created their source",
        "wallet.ledger_transactions t WHERE restated_id IS NOT NULL
         AND NOT EXISTS (SELECT FROM wallet.ledger_transactions WHERE source_id = t.restated_id)",
    ),
    ("adjustment gaps", "generate_series(1, (SELECT adjustment_gaps FROM wallet.ledger_state))"),
    ("closed periods", "wallet.closed_periods"),
    ("repaired balances", "wallet.balance_repairs"),
];

#[test]
fn no_fault_loses_or_doubles_a_posting() {
    let read_variable = |name: &str| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let (seed, event_count) =
        (read_variable("SEED").unwrap_or(1), read_variable("SOAK_EVENTS").unwrap_or(30_000) as usize);
    println!("SEED={seed}, about {event_count} events");
    let mut history = HistoryGenerator::new(seed, 10 + event_count / 200);
    let facts = history.generate_mixed(event_count * 2 / 3);
    let stream = drop_events(&facts, &mut history.rng);
    let mut delivered = history.shuffle_with_duplicates(&stream.delivered).into_iter().peekable();
    let mut counts = BTreeMap::from([
        ("events delivered".to_owned(), delivered.len()),
        ("share adjustment versions never delivered".to_owned(), stream.lost_version_count),
        ("credits never delivered".to_owned(), stream.repairs.len()),
    ]);
    let mut batches = Vec::new();
    while delivered.peek().is_some() {
        batches.push(delivered.by_ref().take([1, 3, 20, 200][history.rng.usize(..4)]).collect());
    }

    let settings = ["shared_buffers=1GB", "maintenance_work_mem=256MB", "fsync=off", "jit=off"];
    let mut wallet = Wallet::install_on(Cluster::create(&settings));
    wallet.execute(&clients::format_set_mappings("/message"));
    let past_time = operator::query_past_time(&mut wallet);
    let mut incidents = generate_incidents(&mut history, 3 + event_count / 250_000, &past_time);
    incidents.extend(stream.repairs);
    history.rng.shuffle(&mut incidents);
    operator::set_approval_threshold(&mut wallet);
    let state = SimulationState::new(seed, batches, incidents, wallet.url());
    let (mut wallet, followed_hashes, error_kinds) = std::thread::scope(|scope| {
        let writers = [(); WRITER_COUNT].map(|()| scope.spawn(|| state.run_task(clients::write_batches)));
        let follower = scope.spawn(|| state.run_task(clients::follow_journal));
        scope.spawn(|| state.run_task(clients::watch_balances));
        scope.spawn(|| state.run_task(clients::run_operator));
        let wallet = state.run_task(|state| chaos::inject_faults(state, wallet, &mut counts));
        (
            wallet,
            follower.join().unwrap(),
            writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect::<BTreeSet<String>>(),
        )
    });

    println!("writers were interrupted by {error_kinds:?}");
    assert!(
        ["40001", "57014", "55000", "connection"].iter().all(|kind| error_kinds.contains(*kind)),
        "a kind of fault never occurred"
    );
    wallet.execute("ANALYZE");
    assert_reports_match(&mut wallet, &build_model(&facts, &state.incidents));
    operator::assert_postconditions(&mut wallet, &state.incidents);
    wallet.assert_indexes_valid();
    let hashes = wallet.query_rows("SELECT hash FROM wallet.ledger_transactions ORDER BY seq");
    assert!(!followed_hashes.is_empty() && hashes.starts_with(&followed_hashes), "the follower saw another journal");

    counts.extend(COUNTED_ROWS.map(|(name, from)| (name.to_owned(), wallet.count_rows(from))));
    counts.iter().for_each(|(name, count)| println!("{count:>9} {name}"));
    assert!(counts.values().all(|count| *count > 0), "a count is zero: {counts:?}");
    println!("SEED={seed} ended as the model");
}
