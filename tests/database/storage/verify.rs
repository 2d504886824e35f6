//! Each finding of wallet.verify(), and the repair of balances.

use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::wallet::Wallet;

const AGENT_ACCOUNT_SQL: &str = "(SELECT id FROM wallet.wallet_accounts WHERE account_kind = 'AgentCommission')";
const SECOND_TRANSACTION_SQL: &str = "(SELECT id FROM wallet.ledger_transactions WHERE seq = 2)";

fn create_ledger_with_three_credits() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[1, 2, 3].map(|number| build_credit(number, [0, 0, 10_00])));
    wallet
}

/// As `invariant`, `@seq`, and `+` if it names an account.
fn list_findings(wallet: &mut Wallet, arguments: &str) -> String {
    wallet.query_scalar(&format!("SELECT string_agg(DISTINCT concat(invariant, '@' || seq, CASE WHEN account_id IS NOT NULL THEN '+' END), ' ') FROM wallet.verify({arguments})"))
}

#[test]
fn each_kind_of_corruption_is_found_with_its_seq_and_account() {
    let mut wallet = create_ledger_with_three_credits();
    let entry = format!("WHERE account_id = {AGENT_ACCOUNT_SQL} AND transaction_id = {SECOND_TRANSACTION_SQL}");
    for (corruption, expected) in [
        ("SELECT".to_owned(), ""),
        (format!("UPDATE wallet.wallet_accounts SET balance_value = 30.01 WHERE id = {AGENT_ACCOUNT_SQL}"), "stored_balance+"),
        (format!("UPDATE wallet.wallet_accounts SET balance_value = 'NaN' WHERE id = {AGENT_ACCOUNT_SQL}"), "stored_balance+"),
        ("UPDATE wallet.wallet_accounts SET version = 4".to_owned(), "stored_balance+"),
        (format!("UPDATE wallet.wallet_accounts SET holder_user_id = '{OTHER_AGENT}' WHERE id = {AGENT_ACCOUNT_SQL}"), "account_identity+"),
        ("UPDATE wallet.wallet_accounts SET balance_currency_id = 840".to_owned(), "account_identity+"),
        ("INSERT INTO wallet.wallet_accounts VALUES (wallet.account_id('PlatformRevenue'), 'PlatformRevenue', NULL, NULL, 5, 643, 1, now(), now())".to_owned(), "account_identity+ stored_balance+"),
        (format!("DELETE FROM wallet.wallet_accounts WHERE id = {AGENT_ACCOUNT_SQL}"), "entry_reference@1+ entry_reference@2+ entry_reference@3+"),
        (format!("UPDATE wallet.ledger_entries SET amount_value = 11 {entry}"), "hash_chain@2 running_balance@2+ stored_balance+ transaction_balance@2"),
        (format!("UPDATE wallet.ledger_entries SET balance_after_value = -1 {entry}"), "hash_chain@2 holder_floor@2+ running_balance@2+ running_balance@3+"),
        (format!("UPDATE wallet.ledger_entries SET account_version = 9 {entry}"), "account_version@2+ account_version@3+ hash_chain@2"),
        (format!("DELETE FROM wallet.ledger_entries WHERE transaction_id = {SECOND_TRANSACTION_SQL}"), "account_version@3+ hash_chain@2 running_balance@3+ stored_balance+ transaction_balance@2"),
        ("DELETE FROM wallet.ledger_transactions WHERE seq = 2".to_owned(), "account_version@3+ entry_reference+ hash_chain@3 running_balance@3+ seq@3 stored_balance+"),
        ("DELETE FROM wallet.ledger_transactions WHERE seq = 3".to_owned(), "entry_reference+ head@3 stored_balance+"),
        ("UPDATE wallet.ledger_transactions SET created_at = '2020-01-01' WHERE seq = 2".to_owned(), "hash_chain@2 time_order@2"),
        ("UPDATE wallet.ledger_transactions SET comment = '' WHERE seq = 2".to_owned(), "hash_chain@2"),
        ("UPDATE wallet.ledger_transactions SET hash = '' WHERE seq = 2".to_owned(), "hash_chain@2 hash_chain@3"),
    ] {
        wallet.execute("BEGIN");
        wallet.execute_without_guards(&corruption);
        assert_eq!(list_findings(&mut wallet, ""), expected, "{corruption}");
        wallet.execute("ROLLBACK");
    }
}

#[test]
fn a_later_start_trusts_what_came_before_but_still_checks_every_balance() {
    let mut wallet = Wallet::install();
    assert_eq!([list_findings(&mut wallet, ""), list_findings(&mut wallet, "5")], ["", ""]);
    wallet.insert_events(&load_sample_events());
    for from in ["NULL", "-1", "2", "500", "920", "921", "9999"] {
        assert_eq!(list_findings(&mut wallet, from), "", "from {from}");
    }
    wallet.execute_without_guards("UPDATE wallet.ledger_transactions SET comment = 'x' WHERE seq = 499");
    assert_eq!([list_findings(&mut wallet, "499"), list_findings(&mut wallet, "500")], ["hash_chain@499", ""]);
    wallet.execute_without_guards("UPDATE wallet.wallet_accounts SET balance_value = balance_value + 1");
    assert_eq!(
        wallet.count_rows("wallet.verify(921) WHERE invariant = 'stored_balance'"),
        wallet.count_rows("wallet.wallet_accounts")
    );
}

#[test]
fn a_noted_hash_detects_a_fully_rewritten_journal() {
    let (mut original, mut forged) = (create_ledger_with_three_credits(), create_ledger_with_three_credits());
    let hash = original.query_scalar("SELECT last_hash FROM wallet.ledger_state");
    original.post_event(&build_credit(4, [1, 1, 1]));
    for arguments in [format!("noted_hash => '{hash}'"), format!("4, 3, '{hash}'")] {
        assert_eq!(list_findings(&mut original, &arguments), "");
        assert!(list_findings(&mut forged, &arguments).starts_with("noted_hash"));
    }
    assert!(
        original
            .expect_error(&format!("SELECT wallet.verify(noted_hash => '{}')", &hash[2..]))
            .message()
            .contains("must be 32 bytes")
    );
}

#[test]
fn verify_finds_nothing_and_blocks_nobody_during_posting() {
    let mut wallet = create_ledger_with_three_credits();
    let mut verifier = wallet.connect_as("wallet_analyst");
    // Neither may wait for the other's open transaction.
    verifier.execute("SET lock_timeout = '10s'; BEGIN");
    wallet.execute("SET lock_timeout = '10s'; BEGIN");
    wallet.post_event(&build_credit(4, [1, 1, 1]));
    assert_eq!(verifier.count_rows("wallet.verify()"), 0);
    wallet.execute("COMMIT");
    for events in to_events(&HistoryGenerator::new(5, 10).generate_mixed(3000)).chunks(300) {
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| events.chunks(10).for_each(|batch| wallet.insert_events(batch)));
            for from in [1, 200].into_iter().cycle() {
                assert_eq!(verifier.query_rows(&format!("SELECT * FROM wallet.verify({from})")), [""; 0]);
                if writer.is_finished() {
                    break;
                }
            }
        });
    }
    assert!(verifier.count_rows("(SELECT DISTINCT to_seq FROM wallet.verifications) heads") > 2);
}

#[test]
fn rebuild_repairs_stored_balances_records_it_and_retries_waiting_dead_letters() {
    let mut wallet = create_ledger_with_three_credits();
    let mut operator = wallet.connect_as("wallet_operator");
    assert_eq!(operator.count_rows("wallet.rebuild_balances()"), 0);
    wallet.execute_without_guards(&format!(
        "UPDATE wallet.wallet_accounts SET balance_value = 1, version = 2 WHERE id = {AGENT_ACCOUNT_SQL}"
    ));
    wallet.insert_events(&[build_payout(4, &[(5, AGENT, 25_00)])]);
    let columns = "repaired_by, old_balance, new_balance, old_version, new_version";
    assert_eq!(
        operator.query_scalar(&format!("SELECT {columns} FROM wallet.rebuild_balances()")),
        "wallet_operator|1.00|30.00|2|3"
    );
    assert_eq!(operator.count_rows("wallet.balance_repairs"), 1);
    assert_eq!(wallet.get_balances_by_kind()[0], "AgentCommission|5.00");
    wallet.assert_invariants();
}

#[test]
fn rebuild_does_not_turn_a_forged_entry_into_money_unless_told_to() {
    let mut wallet = create_ledger_with_three_credits();
    wallet.execute_without_guards(&format!(
        "UPDATE wallet.ledger_entries SET amount_value = 999 WHERE transaction_id = {SECOND_TRANSACTION_SQL}"
    ));
    assert!(
        wallet.expect_error("SELECT wallet.rebuild_balances()").message().contains("the journal itself is damaged")
    );
    assert_eq!(wallet.count_rows("wallet.rebuild_balances(despite_damage => true)"), 2);
    assert!(list_findings(&mut wallet, "").starts_with("hash_chain@2"));
}
