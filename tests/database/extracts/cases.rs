//! Files from spreadsheets and exports that are easy to misread, through both an import and a reconciliation.

use super::common::{import_and_query, load_file};
use wallet_tests::resolve_path;
use wallet_tests::wallet::Wallet;

const RECONCILE_SQL: &str = "SELECT account_kind, extract_amount FROM wallet.reconcile('rewards', NULL, NULL)";

fn load_case(wallet: &mut Wallet, file_name: &str) {
    load_file(wallet, std::fs::read(resolve_path("tests/data/cases/extract-imports").join(file_name)).unwrap());
}

#[test]
fn a_readable_file_posts_its_amounts_at_its_moscow_times() {
    let mut wallet = Wallet::install();
    let entries_sql = "SELECT a.account_kind, e.amount_value, t.occurred_at AT TIME ZONE 'Europe/Moscow'
         FROM wallet.ledger_transactions t JOIN wallet.ledger_entries e ON e.transaction_id = t.id
         JOIN wallet.wallet_accounts a ON a.id = e.account_id WHERE a.account_kind <> 'PlatformSettlement' ORDER BY 1, 3";
    let commission = |[agency, agent, platform]: [&str; 3], day: &str| {
        [("AgencyCommission", agency), ("AgentCommission", agent), ("PlatformRevenue", platform)]
            .map(|(account_kind, amount)| format!("{account_kind}|{amount}|{day} 00:00:00"))
            .to_vec()
    };
    let referrals = |entries: &[&str]| entries.iter().map(|entry| format!("ReferralCommission|{entry}")).collect();
    for (file_name, expected) in [
        ("remainder-formula.xlsx", commission(["99702.87", "398811.46", "55390.48"], "2026-03-05")),
        ("merged-cells.xlsx", commission(["20.00", "70.00", "10.00"], "2022-03-05")),
        ("lookup-sheet.xlsx", referrals(&["1500.50|2022-03-05 00:00:00"])),
        ("opening-date-header.csv", referrals(&["100.00|2021-12-31 00:00:00"])),
        ("separate-time-column.csv", referrals(&["1.00|2022-04-01 02:30:00"])),
        ("slash-dates.csv", referrals(&["1.00|2026-01-19 00:00:00", "1.00|2026-02-03 00:00:00"])),
        ("formatted-last-column.xlsx", vec![]),
    ] {
        load_case(&mut wallet, file_name);
        assert_eq!(import_and_query(&mut wallet, entries_sql).as_ref(), Ok(&expected), "{file_name}");
        let expected_amounts: Vec<&str> = expected.iter().map(|entry| entry.rsplit_once('|').unwrap().0).collect();
        assert_eq!(wallet.query_rows(RECONCILE_SQL), expected_amounts, "{file_name}");
    }
}

#[test]
fn an_unreadable_file_gets_an_error_that_names_the_cause() {
    let mut wallet = Wallet::install();
    for (file_name, expected_parts) in [
        ("incomplete-sheet.xlsx", ["sheet \"Выплаты\"", "lacks kind, recipient_type."]),
        ("uncalculated-formula.xlsx", ["cell E2", "open the file in a spreadsheet program, recalculate and save it"]),
        ("hidden-sheet.xlsx", ["sheet \"old draft\"", "is hidden"]),
        ("dollar-format.xlsx", ["line 2", "formatted as \"$\", but the ledger's currency is RUB"]),
        ("currency-code-column.csv", ["line 2", "currency is \"USD\", but the ledger's currency is RUB"]),
        ("password-protected.xlsx", ["password-protected", "remove the password"]),
        ("excel-97.xls", ["(.xls)", "save it as XLSX"]),
    ] {
        load_case(&mut wallet, file_name);
        let error = import_and_query(&mut wallet, "").expect_err(file_name);
        assert!(error.starts_with("WALLET_PAYLOAD_INVALID: "), "{error}");
        assert!(expected_parts.iter().all(|part| error.contains(part)), "{file_name}: {error}");
        assert_eq!(wallet.expect_error(RECONCILE_SQL).message(), error);
    }
}
