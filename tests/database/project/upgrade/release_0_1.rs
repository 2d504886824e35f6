//! From release 0.1.0, in place and from its dump.

use super::support::{HASHES_SQL, assert_schema_equals_fresh, read_dumped_hashes, restore_dump};
use wallet_tests::events::*;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

/// A plain dump of [`create_ledger`].
const DUMP: &str = "tests/data/release-0.1.0.sql";

fn build_invalid_credit(number: u32) -> Event {
    build_credit(number, [10_00, 20_00, 30_00]).with_field("/CommissionAmount/Value", "61.00")
}

/// Every operation, and dead letters that end up resolved, waiting, rejected, and dismissed out of either open state.
fn list_events() -> Vec<Event> {
    vec![
        build_adjustment(1, 2, [200_00, 300_00], 50_00),
        build_credit(1, [100_00, 200_00, 300_00]),
        build_referral(2, 70_00, "Pending", "Approved"),
        build_referral(3, 5_00, "Pending", "Approved"),
        build_referral(3, 5_00, "Approved", "Cancelled"),
        build_payout(4, &[(40, AGENT, 100_00)]),
        build_user_display(AGENT, "Агент", Some(AGENCY), 1),
        build_adjustment(5, 2, [20_00, 30_00], 1_00),
        build_payout(6, &[(60, AGENT, 1_000_00)]),
        build_invalid_credit(7),
        Event::new("other", "junk"),
        build_invalid_credit(8),
        build_payout(9, &[(90, AGENT, 2_000_00)]),
    ]
}

fn create_ledger() -> Wallet {
    let mut wallet = Wallet::install_release("0.1.0");
    list_events().chunks(1).for_each(|event| wallet.insert_events(event));
    let Event { topic, payload } = build_credit(10, [1, 2, 3]).with_field("/DealId", &format!("\"{}\"", build_id(11)));
    wallet.execute(&format!(
        "INSERT INTO wallet.inbox (topic, payload, kafka_partition, kafka_offset, message_id, contract_version, event_time, traceparent)
         VALUES ('{topic}', '{payload}', 2, 77, 'message', 1, '2026-03-01 12:00+03', '00-{:032}-{:016}-01');
         SELECT wallet.dismiss_dead_letter(6, 'settled by hand'), wallet.dismiss_dead_letter(7, 'never paid');
         SELECT FROM wallet.verify()",
        1, 1
    ));
    let account = wallet.get_account_id("AgentCommission", AGENT);
    assert_eq!(wallet.post_event(&build_manual_adjustment("by hand", &account, 30_00)), "posted");
    wallet
}

fn get_dead_letter_states(session: &mut Session) -> String {
    session.query_scalar("SELECT string_agg(state, ' ' ORDER BY id) FROM wallet.dead_letters")
}

fn get_agent_balance(session: &mut Session) -> String {
    session.query_scalar("SELECT balance_value FROM wallet.wallet_accounts WHERE account_kind = 'AgentCommission'")
}

/// `hashes` are the transaction hashes that 0.1.0 computed.
fn assert_ledger_continues(wallet: &mut Wallet, hashes: &[String]) {
    assert_schema_equals_fresh(wallet);
    assert_eq!((wallet.count_rows("wallet.ledger_transactions"), hashes.len()), (8, 8));
    wallet.assert_invariants();
    let (balances, outbox_count) = (wallet.get_balances(), wallet.count_rows("wallet_cdc.outbox"));

    wallet.connect_as("wallet_ingest").insert_events(&list_events());
    let account = wallet.get_account_id("AgentCommission", AGENT);
    assert_eq!(wallet.post_event(&build_manual_adjustment("by hand", &account, 30_00)), "duplicate");
    assert_eq!((wallet.get_balances(), wallet.count_rows("wallet_cdc.outbox")), (balances, outbox_count));
    assert_eq!(get_dead_letter_states(wallet), "resolved waiting waiting rejected rejected dismissed dismissed");
    assert_eq!(get_agent_balance(wallet), "280.03");

    // The corrected form of a dismissed credit, and a dismissed payout at an amount that has funds.
    for other_content in [build_credit(8, [10_00, 20_00, 30_00]), build_payout(9, &[(90, AGENT, 1_00)])] {
        assert!(wallet.post_event(&other_content).starts_with("WALLET_SOURCE_DISMISSED"));
        wallet.insert_events(&[other_content]);
    }
    assert_eq!(get_agent_balance(wallet), "280.03");

    // These release both waiting dead letters, correct a rejected one, and would cover the dismissed payout.
    wallet.insert_events(&[
        build_credit(5, [10_00, 20_00, 30_00]),
        build_credit(7, [10_00, 20_00, 30_00]),
        build_credit(12, [0, 0, 5_000_00]),
    ]);
    wallet.insert_events(&list_events());
    assert_eq!(
        get_dead_letter_states(wallet),
        "resolved resolved resolved resolved rejected dismissed dismissed rejected rejected"
    );
    assert_eq!(get_agent_balance(wallet), "4341.03");
    assert!(wallet.query_rows(HASHES_SQL).starts_with(hashes));
    wallet.assert_invariants();
}

#[test]
fn a_live_ledger_continues_after_the_upgrade() {
    let mut wallet = create_ledger();
    let hashes = wallet.query_rows(HASHES_SQL);
    wallet.upgrade();
    let mut restored = wallet.dump_and_restore(DumpFormat::Parallel);
    assert_ledger_continues(&mut wallet, &hashes);
    assert_ledger_continues(&mut restored, &hashes);
}

#[test]
fn a_dump_restores_into_the_current_schema() {
    assert_ledger_continues(&mut restore_dump(DUMP), &read_dumped_hashes(DUMP));
}

#[test]
fn a_ledger_whose_resolved_dead_letters_were_all_deleted_continues() {
    let mut wallet = Wallet::install_release("0.1.0");
    list_events()[..2].chunks(1).for_each(|event| wallet.insert_events(event));
    wallet.execute("DELETE FROM wallet.dead_letters");
    wallet.upgrade();
    assert_eq!(wallet.post_event(&build_credit(20, [1, 2, 3])), "posted");
}

#[test]
fn a_user_index_with_a_name_that_the_upgrade_needs_stays_valid() {
    let mut wallet = create_ledger();
    wallet.execute(
        "CREATE INDEX ON wallet.ledger_transactions (deal_id);
         CREATE INDEX ON wallet.ledger_transactions USING hash (accrual_id) WHERE accrual_id IS NOT NULL;
         CREATE INDEX ON wallet.ledger_transactions (payout_order_id) WHERE receipt_id IS NULL;
         CREATE INDEX ON wallet.ledger_transactions (agency_id) WHERE agency_id IS NOT NULL",
    );
    wallet.upgrade();
    wallet.insert_events(&[build_credit(20, [1, 2, 3]), build_payout(21, &[(22, AGENT, 1)])]);
    wallet.dump_and_restore(DumpFormat::Plain).assert_invariants();
    wallet.assert_indexes_valid();
}
