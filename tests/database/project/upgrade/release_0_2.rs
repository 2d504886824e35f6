//! From release 0.2.0: in place, from its dump, and from an older backup with its exported operators' log.

use super::fixture_0_2::Scenario::{self, *};
use super::fixture_0_2::{BACKUP, DUMP, LOG_EXPORT, PENDING_KEY, SHARES, create_ledger, deliver_topics};
use super::support::{HASHES_SQL, assert_schema_equals_fresh, read_dumped_hashes, restore_dump};
use std::io::Write;
use wallet_tests::events::Event;
use wallet_tests::operator::{format_approve_call, format_reverse_call};
use wallet_tests::read_file;
use wallet_tests::wallet::{DumpFormat, Wallet};

/// The agency's and the agent's balance in each scenario, as 0.2.0 left them.
const BALANCES: [(Scenario, [i64; 2]); 9] = [
    (Imported, [250_00, 650_00]),
    (Mapped, [270_00, 600_00]),
    (Settled, [0, 630_00]),
    (Netted, [20_00, 0]),
    (Cycle, [0, 0]),
    (VersionGap, [295_00, 605_00]),
    (AwaitingFunds, [10_00, 0]),
    (AwaitingCredit, [0, 0]),
    (Pending, [0, 0]),
];
const CLOSE_SQL: &str = "SELECT until, debit, credit, owed, digest FROM wallet.closed_periods";

/// `hashes` are the transaction hashes that 0.2.0 computed.
fn assert_ledger_is_unchanged(wallet: &mut Wallet, hashes: &[String]) {
    assert_schema_equals_fresh(wallet);
    wallet.assert_invariants();
    assert_eq!(wallet.query_rows(HASHES_SQL), hashes);
    assert_eq!(
        wallet.query_rows("SELECT cause, bool_or(unposted <> 0) FROM wallet.covered_keys GROUP BY 1 ORDER BY 1"),
        ["Extract|f", "Netted|t"]
    );
    assert_eq!(wallet.count_rows("wallet.closed_periods"), 1);
    for (scenario, expected) in BALANCES {
        assert_eq!(scenario.get_balances(wallet), expected, "{scenario:?}");
    }

    let before = (wallet.get_balances(), wallet.count_rows("wallet_cdc.outbox"), 4);
    deliver_topics(&mut wallet.connect_as("wallet_ingest"));
    assert_eq!(
        (wallet.get_balances(), wallet.count_rows("wallet_cdc.outbox"), wallet.count_open_dead_letters()),
        before
    );
}

#[track_caller]
fn assert_delivery_gives(wallet: &mut Wallet, scenario: Scenario, event: Event, expected: [i64; 2]) {
    for _ in 0..2 {
        wallet.insert_events(std::slice::from_ref(&event));
        assert_eq!(scenario.get_balances(wallet), expected, "{scenario:?}");
    }
}

/// Delivers the corrected form of the settled credit, and retries its dead letter by id.
fn retry_corrected_credit(wallet: &mut Wallet) {
    let before = Settled.get_balances(wallet);
    assert_delivery_gives(wallet, Settled, Settled.build_credit(0, SHARES), before);
    let id = wallet.query_scalar("SELECT id FROM wallet.dead_letters WHERE state = 'rejected'");
    assert_eq!(wallet.query_scalar(&format!("SELECT state FROM wallet.retry_dead_letters({id})")), "resolved");
    assert_delivery_gives(wallet, Settled, Settled.build_credit(0, SHARES), [270_00, 630_00]);
    wallet.assert_invariants();
}

/// Later events and actions build on the state that 0.2.0 stored.
fn assert_ledger_continues(wallet: &mut Wallet) {
    let hashes = wallet.query_rows(HASHES_SQL);
    for (scenario, event, expected) in [
        (Imported, Imported.build_adjustment(0, 3, [250_00, 650_00], 5_00), [245_00, 655_00]),
        (Netted, Netted.build_adjustment(0, 4, [20_00, 40_00], 5_00), [15_00, 5_00]),
        (Cycle, Cycle.build_credit(2, [0, 0, 100_00]), [0, 100_00]),
        (Cycle, Cycle.build_adjustment(0, 4, [0, 10_00], -3_00), [3_00, 97_00]),
        (Cycle, Cycle.build_adjustment(1, 3, [0, 10_00], -4_00), [7_00, 93_00]),
        (VersionGap, VersionGap.build_adjustment(0, 4, [270_00, 630_00], 70_00), [225_00, 675_00]),
        (VersionGap, VersionGap.build_adjustment(0, 6, [225_00, 675_00], 1_00), [224_00, 676_00]),
        // Version 3 needs only these 10.00, and then supersedes version 2.
        (AwaitingFunds, AwaitingFunds.build_credit(1, [0, 0, 10_00]), [20_00, 0]),
        (AwaitingCredit, AwaitingCredit.build_credit(0, SHARES), [225_00, 675_00]),
    ] {
        assert_delivery_gives(wallet, scenario, event, expected);
    }
    assert_eq!(wallet.count_open_dead_letters(), 0);

    wallet.execute("BEGIN");
    let settlement = wallet.find_transaction_id("idempotency_key = 'settlement'");
    assert_eq!(wallet.call_action(&format_reverse_call(&settlement)), "posted");
    assert_eq!(Settled.get_balances(wallet), [0, 0]);
    retry_corrected_credit(wallet);
    wallet.execute("ROLLBACK");
    retry_corrected_credit(wallet);

    let approval = format_approve_call(PENDING_KEY);
    assert!(
        wallet.connect_as("wallet_operator").call_action(&approval).starts_with("WALLET_"),
        "the requester's login"
    );
    assert_eq!(wallet.call_action(&approval), "posted");
    assert_eq!(Pending.get_balances(wallet), [0, 20_000_00]);

    let balances = wallet.get_balances();
    deliver_topics(wallet);
    assert_eq!((wallet.get_balances(), wallet.count_open_dead_letters()), (balances, 0));
    assert!(wallet.query_rows(HASHES_SQL).starts_with(&hashes));
    wallet.assert_invariants();
    wallet.dump_and_restore(DumpFormat::Plain).assert_invariants();
}

#[test]
fn a_live_ledger_continues_after_the_upgrade() {
    let mut wallet = create_ledger();
    let hashes = wallet.query_rows(HASHES_SQL);
    wallet.upgrade();
    for wallet in [&mut wallet.dump_and_restore(DumpFormat::Parallel), &mut wallet] {
        assert_ledger_is_unchanged(wallet, &hashes);
        assert_ledger_continues(wallet);
    }
}

#[test]
fn a_dump_restores_into_the_current_schema() {
    let mut wallet = restore_dump(DUMP);
    assert_ledger_is_unchanged(&mut wallet, &read_dumped_hashes(DUMP));
    assert_ledger_continues(&mut wallet);
}

/// No replay has re-evaluated the waiting dead letters here.
#[test]
fn later_events_need_no_replay_first() {
    let mut upgraded = create_ledger();
    upgraded.upgrade();
    assert_ledger_continues(&mut upgraded);
    assert_ledger_continues(&mut restore_dump(DUMP));
}

#[test]
fn legacy_adjustments_are_detected_once_and_verified() {
    const STATE_SQL: &str = "SELECT has_legacy_adjustments, adjustments FROM wallet.ledger_state";
    let mut wallet = restore_dump(DUMP);
    let count = wallet.count_rows("wallet.ledger_transactions WHERE operation_kind = 'Adjustment'");
    wallet.insert_events(&[Imported.build_adjustment(0, 3, [250_00, 650_00], 5_00)]);
    assert_eq!(wallet.query_scalar(STATE_SQL), format!("t|{}", count + 1));

    // A restore keeps the flag: it is not computed again from a count that includes this release's adjustments.
    wallet.execute_without_guards("UPDATE wallet.ledger_state SET has_legacy_adjustments = false");
    let mut wallet = wallet.dump_and_restore(DumpFormat::Plain);
    wallet.insert_events(&[Imported.build_adjustment(0, 4, [245_00, 655_00], 5_00)]);
    assert_eq!(wallet.query_scalar(STATE_SQL), format!("f|{}", count + 2));
    assert_eq!(
        wallet.query_rows("SELECT invariant, detail FROM wallet.verify()"),
        ["head|has_legacy_adjustments in wallet.ledger_state is false, and the journal has some"]
    );
}

/// Applies [`LOG_EXPORT`], and returns `action|result` for each entry that the ledger did not have.
fn apply_log_export(wallet: &mut Wallet) -> Vec<String> {
    wallet.execute("DROP TABLE IF EXISTS saved_log; CREATE TEMP TABLE saved_log (entry text)");
    let mut copy = wallet.client.copy_in("COPY saved_log FROM STDIN").unwrap();
    copy.write_all(read_file(LOG_EXPORT).as_bytes()).unwrap();
    copy.finish().unwrap();
    wallet.query_rows("SELECT action, result FROM wallet.apply_operator_log('saved_log') WHERE result <> 'known'")
}

#[test]
fn an_exported_log_applies_to_an_older_backup() {
    let (mut wallet, mut original) = (restore_dump(BACKUP), restore_dump(DUMP));
    assert_eq!(apply_log_export(&mut original), [""; 0]);
    assert_eq!(
        apply_log_export(&mut wallet),
        [
            "set_mapping|applied",
            "post_manual_adjustment|applied",
            "close_period|deferred",
            "set_approval_threshold|applied",
            "request_approval|applied"
        ]
    );
    deliver_topics(&mut wallet);
    assert_eq!(apply_log_export(&mut wallet), ["close_period|applied"]);
    assert_eq!(wallet.query_scalar(CLOSE_SQL), original.query_scalar(CLOSE_SQL));
    for (scenario, expected) in BALANCES {
        // The replay posts version 5 by its new amounts, so the missing version 4 leaves no error.
        let expected = if matches!(scenario, VersionGap) { [225_00, 675_00] } else { expected };
        assert_eq!(scenario.get_balances(&mut wallet), expected, "{scenario:?}");
    }
    assert_ledger_continues(&mut wallet);
    assert_ledger_continues(&mut original);
    let get_nonzero_balances = |wallet: &mut Wallet| {
        wallet.query_rows("SELECT id, balance_value FROM wallet.wallet_accounts WHERE balance_value <> 0 ORDER BY id")
    };
    assert_eq!(get_nonzero_balances(&mut wallet), get_nonzero_balances(&mut original));
}
