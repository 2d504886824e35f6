//! A change to a source posts the difference from its current shares, whatever the producer gets wrong.

use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::read_file;
use wallet_tests::wallet::{DumpFormat, Wallet};

const SHARES: [i64; 3] = [100_000_00, 270_000_00, 630_000_00];
const POOL: i64 = 900_000_00;

fn create_ledger() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, SHARES)]);
    wallet
}

/// `old` and `new` are the agent's share, in thousands of roubles.
fn build_change(version: i64, old: i64, new: i64) -> Event {
    build_adjustment(1, version, [POOL - old * 1000_00, old * 1000_00], (new - old) * 1000_00)
}

fn count_gaps(wallet: &mut Wallet) -> String {
    wallet.query_scalar(r"SELECT substring(wallet.metrics(), '\nwallet_adjustment_gaps_total (\d+)')")
}

#[test]
fn wrong_old_amounts_a_skipped_version_or_a_repeat_end_at_the_new_shares() {
    for (events, gap_count) in [
        (vec![build_change(2, 630, 700), build_change(3, 700, 675)], "0"),
        (vec![build_change(2, 600, 675)], "1"),
        (vec![build_change(3, 700, 675)], "1"),
        (vec![build_change(3, 700, 675), build_change(2, 630, 700)], "1"),
        (vec![build_change(2, 630, 675), build_change(3, 630, 675)], "1"),
    ] {
        let mut wallet = create_ledger();
        wallet.insert_events(&events);
        assert_eq!((wallet.get_agent_balance(), wallet.list_dead_letters().len()), (675_000_00, 0), "{events:?}");
        wallet.assert_replay_is_idempotent(&events);
        assert_eq!(count_gaps(&mut wallet), gap_count, "{events:?}");
    }
}

#[test]
fn a_gap_is_logged_without_amounts() {
    let mut wallet = Wallet::install_on(Cluster::create(&[]));
    wallet.insert_events(&[build_credit(1, SHARES), build_change(2, 600, 675)]);
    let log = wallet.cluster.read_log();
    assert!(log.contains(&format!("WALLET_ADJUSTMENT_GAP: the Old amounts of accrual {}, version 2", build_id(1))));
    assert!(!log.contains("675000"), "{log}");
}

#[test]
fn amounts_outside_the_pool_are_rejected() {
    let mut wallet = create_ledger();
    wallet.insert_events(&[build_adjustment(1, 2, [2_700_000_00, 6_300_000_00], 450_000_00)]);
    assert_eq!(wallet.list_dead_letters(), ["rejected|WALLET_DISTRIBUTION_SUM_MISMATCH"]);
    assert_eq!(wallet.get_agent_balance(), 630_000_00);
}

#[test]
fn a_version_with_no_difference_is_applied_and_survives_a_restore() {
    let mut wallet = create_ledger();
    assert_eq!(wallet.post_event(&build_change(3, 700, 630)), "ignored");
    let mut restored = wallet.dump_and_restore(DumpFormat::Plain);
    let statuses = [build_change(2, 630, 700), build_change(3, 700, 630)].map(|event| restored.post_event(&event));
    assert_eq!(statuses, ["ignored", "duplicate"]);
    assert!(restored.post_event(&build_change(3, 700, 631)).starts_with("WALLET_IDEMPOTENCY_CONFLICT"));
    assert_eq!(restored.count_rows("wallet.ledger_transactions"), 1);
}

/// The revisions of versions 2 and 3 follow the same transaction. Only that of version 3 is in the index by key.
#[test]
fn an_applied_version_is_compared_by_its_new_amounts_whether_or_not_it_posted() {
    let mut wallet = create_ledger();
    wallet.insert_events(&[build_change(2, 600, 700), build_change(3, 650, 700), build_change(4, 700, 675)]);
    assert_eq!(
        wallet.query_rows("SELECT accrual_version, after_seq, amount FROM wallet.covered_keys ORDER BY id"),
        ["2|2|70000.00", "3|2|0.00", "4|3|25000.00"]
    );
    for mut wallet in [wallet.dump_and_restore(DumpFormat::Plain), wallet] {
        for (version, old, new) in [(2, 630, 700), (3, 700, 700), (4, 700, 675)] {
            assert_eq!(wallet.post_event(&build_change(version, old - 1, new)), "duplicate", "version {version}");
            let status = wallet.post_event(&build_change(version, old + 1, new + 1));
            assert!(status.starts_with("WALLET_IDEMPOTENCY_CONFLICT"), "version {version}: {status}");
        }
        assert_eq!(wallet.get_agent_balance(), 675_000_00);
    }
}

#[test]
fn waiting_versions_post_in_ascending_order() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_change(4, 675, 680), build_change(2, 630, 700), build_change(3, 700, 675)]);
    wallet.insert_events(&[build_credit(1, SHARES)]);
    assert_eq!(
        wallet.query_rows(&format!(
            "SELECT accrual_version, change FROM wallet.journal WHERE holder_id = '{AGENT}' ORDER BY seq"
        )),
        ["|630000.00", "2|70000.00", "3|-25000.00", "4|5000.00"]
    );
    assert_eq!(count_gaps(&mut wallet), "0");
}

#[test]
fn a_later_version_supersedes_one_that_waits_for_funds() {
    let mut wallet = Wallet::install();
    let events = load_events("tests/data/cases/events/netting.jsonl");
    events.chunks(1).for_each(|event| wallet.insert_events(event));
    assert_eq!(wallet.get_balances_by_kind()[..2], ["AgencyCommission|20.00", "AgentCommission|0.00"]);
    assert_eq!(wallet.query_rows("SELECT DISTINCT state FROM wallet.dead_letters"), ["resolved"]);
    wallet.assert_replay_is_idempotent(&events);
}

#[test]
fn a_skipped_version_that_was_restated_is_not_paid_again_when_it_arrives() {
    let mut wallet = create_ledger();
    let shares = [("Platform", AGENCY, SHARES[0]), ("Agency", AGENCY, 200_000_00), ("Agent", AGENT, 700_000_00)];
    assert_eq!(wallet.call_action(&format_restate_call("Commission", 1, &shares)), "posted");
    wallet.insert_events(&[build_change(2, 630, 700)]);
    assert_eq!((wallet.get_agent_balance(), wallet.list_dead_letters().len()), (700_000_00, 0));
}

#[test]
fn a_resent_credit_shows_and_posts_only_its_difference() {
    let mut wallet = create_ledger();
    let events = [build_credit(1, SHARES), build_credit(1, [SHARES[0], SHARES[1], 631_000_00])];
    wallet.insert_events(&events);
    assert_eq!(
        wallet.query_rows("SELECT account_kind, change FROM wallet.dead_letter_changes ORDER BY 1"),
        ["AgencyCommission|0.00", "AgentCommission|1000.00"]
    );
    let dry_run = format_accept_call(1).replace(')', ", dry_run => true)");
    assert_eq!((wallet.call_action(&dry_run), wallet.count_open_dead_letters()), ("postable".to_owned(), 1));
    assert_eq!(wallet.call_action(&format_accept_call(1)), "posted");
    wallet.assert_action_fails(&format_accept_call(1), "WALLET_LETTER_CLOSED");
    wallet.assert_replay_is_idempotent(&events);
    assert_eq!((wallet.get_agent_balance(), wallet.count_open_dead_letters()), (631_000_00, 0));
}

#[test]
fn only_a_conflict_with_an_unchanged_source_can_be_accepted() {
    let mut wallet = create_ledger();
    wallet.insert_events(&[build_change(2, 630, 700), build_credit(1, [1, 2, 3]), build_payout(2, &[(3, PARTNER, 1)])]);
    assert!(wallet.call_action(&format_accept_call(1)).ends_with("give the shares to wallet.restate_source"));
    wallet.assert_action_fails(&format_accept_call(2), "WALLET_PAYLOAD_INVALID: dead letter 2 does not conflict");
    wallet.assert_action_fails(&format_accept_call(3), "WALLET_NOT_FOUND");

    wallet.insert_events(&[build_change(2, 630, 710)]);
    assert_eq!(
        (wallet.call_action(&format_accept_call(3)), wallet.get_agent_balance()),
        ("posted".to_owned(), 710_000_00)
    );
}

const PAID_OUT: &str = "SELECT amount FROM wallet.platform_summary WHERE line = 'paid_out'";

#[test]
fn a_returned_payout_that_is_paid_under_a_new_item_counts_once() {
    let mut wallet = create_ledger();
    let first = build_payout(2, &[(3, AGENT, 630_000_00)]);
    let events = [build_payout_return(&first), build_payout(4, &[(5, AGENT, 630_000_00)])];
    wallet.insert_events(std::slice::from_ref(&first));
    wallet.insert_events(&events);
    assert_eq!(
        wallet.list_dead_letters(),
        ["rejected|WALLET_IDEMPOTENCY_CONFLICT", "waiting|WALLET_BALANCE_NEGATIVE_FORBIDDEN"]
    );
    assert_eq!(wallet.call_action(&format_accept_call(1)), "posted");
    wallet.assert_replay_is_idempotent(&[&events[..], &[first]].concat());
    assert_eq!((wallet.query_scalar(PAID_OUT), wallet.get_agent_balance()), ("630000.00".to_owned(), 0));
}

#[test]
fn a_returned_payout_that_is_paid_under_the_same_item_is_not_taken_for_a_redelivery() {
    let payment = build_payout(2, &[(3, AGENT, 630_000_00)]);
    let deliver = |wallet: &mut Wallet| {
        for (event, day) in [(&payment, 1), (&build_payout_return(&payment), 2), (&payment, 3), (&payment, 1)] {
            wallet.insert_event_at(event, &format!("'2026-03-0{day}Z'"));
        }
    };
    let mut wallet = create_ledger();
    let mut backups = vec![wallet.dump_and_restore(DumpFormat::Plain)];
    wallet.insert_event_at(&payment, "'2026-03-01Z'");
    backups.push(wallet.dump_and_restore(DumpFormat::Plain));
    deliver(&mut wallet);
    assert_eq!(wallet.list_dead_letters(), ["rejected|WALLET_IDEMPOTENCY_CONFLICT"; 2]);
    wallet.assert_action_fails(&format_accept_call(2), "WALLET_IDEMPOTENCY_CONFLICT: the order is paid again");
    assert_eq!([1, 2].map(|id| wallet.call_action(&format_accept_call(id))), ["posted"; 2]);

    let log = wallet.query_rows("SELECT * FROM wallet.export_operator_log()");
    for mut ledger in backups.into_iter().chain([wallet]) {
        apply_log_export(&mut ledger, &log).unwrap();
        deliver(&mut ledger);
        assert_eq!((ledger.query_scalar(PAID_OUT), ledger.count_open_dead_letters()), ("630000.00".to_owned(), 0));
        assert_eq!(ledger.count_rows("wallet.ledger_transactions"), 4);
    }
}

#[test]
fn an_event_that_differs_from_an_imported_row_conflicts() {
    let mut wallet = Wallet::install();
    wallet.execute(&read_file("tests/data/cases/sql/import-conflict.sql"));
    assert_eq!(wallet.list_dead_letters(), ["rejected|WALLET_IDEMPOTENCY_CONFLICT"; 3]);
    assert_eq!(wallet.call_action(&format_accept_call(1)), "posted");
    assert_eq!(wallet.get_balances_by_kind().last().unwrap(), "ReferralCommission|899.00");
}
