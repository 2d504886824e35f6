//! `preview`, `import` and `reconcile`, on the files in demo/.

use serde_json::json;
use wallet_kafka_tests::walletctl::Walletctl;
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

const IMPORT_EXTRACT: [&str; 4] = ["import", "demo/history.csv", "--as-of", "2026-04-01"];

/// Runs as an operator's own login, over TCP.
fn install_wallet() -> (Wallet, Walletctl) {
    let mut wallet = Wallet::install();
    let login = wallet.name.clone();
    wallet.execute(&format!(
        "CREATE ROLE {login} LOGIN PASSWORD 'operator-secret' IN ROLE wallet_operator, wallet_ingest"
    ));
    let walletctl = Walletctl::for_database(&wallet.cluster, &wallet.name);
    (wallet, walletctl.with("PGHOST", "").with("PGUSER", &login).with("PGPASSWORD", "operator-secret"))
}

#[test]
fn preview_gives_each_records_outcome_and_posts_nothing() {
    let (mut wallet, walletctl) = install_wallet();
    let posted = build_credit(1, [1_00, 2_00, 3_00]);
    wallet.insert_events(std::slice::from_ref(&posted));
    let framed = Event::new(MONEY_RECEIVED, format!("\0\0\0\0\u{1}{}", build_credit(2, [0, 0, 10]).payload));
    let events = [posted, framed, build_payout(3, &[(4, AGENT, 9_00)]), Event::new("=other", "{}")];
    let lines = events.map(|event| json!({"topic": event.topic, "value": event.payload}).to_string());
    let path = wallet.cluster.directory.join(format!("{}.jsonl", wallet.name));
    let file = path.to_str().unwrap();

    std::fs::write(file, lines.join("\n")).unwrap();
    let csv = walletctl.assert_fails(&["preview", "--csv", file], "would reject 1 record(s)");
    let expected = [
        "line,topic,status,error_code,detail".to_owned(),
        format!("1,{MONEY_RECEIVED},duplicate,"),
        format!("2,{MONEY_RECEIVED},postable,"),
        format!("3,{PAYOUT_ORDERS},waiting,WALLET_BALANCE_NEGATIVE_FORBIDDEN,"),
        "4,'=other,rejected,WALLET_PAYLOAD_INVALID,".to_owned(),
    ];
    assert!(
        csv.lines().count() == 5 && csv.lines().zip(&expected).all(|(line, start)| line.starts_with(start)),
        "{csv}"
    );
    std::fs::write(file, &lines[1]).unwrap();
    assert!(walletctl.run(&["preview", file]).contains("  postable"));
    assert_eq!((wallet.count_rows("wallet.ledger_transactions"), wallet.count_rows("wallet.dead_letters")), (1, 0));
    walletctl.assert_fails(&["preview", "demo/missing.jsonl"], "cannot read demo/missing.jsonl");
}

#[test]
fn import_is_one_transaction_and_finishes_an_open_import_only_on_request() {
    let (mut wallet, walletctl) = install_wallet();
    let state = "SELECT importing, staged_records, last_seq FROM wallet.ledger_state";
    let summary = "records,posted,covered,duplicates,waiting,rejected\n7,5,2,0,0,0\n";
    let import_both = [&IMPORT_EXTRACT[..], &["--events", "demo/history.jsonl", "--csv"]].concat();
    assert_eq!(walletctl.run(&[&import_both[..], &["--dry-run"]].concat()), summary);
    walletctl.assert_fails(&["import", "README.md", "--as-of", "2026-04-01"], "WALLET_PAYLOAD_INVALID");
    walletctl.assert_fails(&["import", "demo/history.csv", "--as-of", "01.04.2026"], "such as 2026-04-01");
    walletctl.assert_fails(&[&IMPORT_EXTRACT[..], &["--time-zone", "UTC+3"]].concat(), "not an offset");
    walletctl.assert_fails(&["import", "--finish"], "no import is open");
    assert_eq!(wallet.query_scalar(state), "f|0|0");

    walletctl.run(&["import", "--stage-only", "--events", "demo/history.jsonl"]);
    walletctl.assert_fails(&IMPORT_EXTRACT, "an import is already open");
    assert_eq!(wallet.query_scalar(state), "t|4|0");
    assert_eq!(walletctl.run(&[&IMPORT_EXTRACT[..], &["--finish", "--csv"]].concat()), summary);
    assert_eq!(wallet.query_scalar(state), "f|0|5");
    assert_eq!(wallet.query_scalar("SELECT extracted_at = '2026-03-31 21:00+00' FROM wallet.ledger_state"), "t");
    assert_eq!(wallet.query_scalar("SELECT DISTINCT login FROM wallet.operator_log"), wallet.name);
    wallet.assert_invariants();
}

#[test]
fn reconcile_prints_differences_and_totals_as_of_a_moment() {
    let (_wallet, walletctl) = install_wallet();
    walletctl.run(&[&IMPORT_EXTRACT[..], &["--events", "demo/history.jsonl"]].concat());
    let reconcile = ["reconcile", "demo/history.csv", "--to", "2026-04-01", "--kinds", "Commission,Payout"];

    // An adjustment of 7 April has posted since the extract was taken.
    let csv = walletctl.assert_fails(&[&reconcile[..], &["--csv"]].concat(), "2 difference(s)");
    assert!(csv.starts_with("finding,kind,") && csv.lines().skip(1).all(|line| line.starts_with("differs,")), "{csv}");
    let totals = walletctl.run(&[&reconcile[..], &["--as-of", "2026-04-01", "--totals", "--csv"]].concat());
    assert!(totals.contains("\nCommission,2,1100000.00,2,1100000.00\n"), "{totals}");
    let table = walletctl.run(&["reconcile", "demo/history.csv", "--period", "2025-11", "--as-of", "2026-04-01"]);
    assert!(table.contains("ledger_amount") && table.contains("  500000.00"), "{table}");
}
