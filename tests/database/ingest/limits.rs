//! Payloads within 8 MiB whose structure could exhaust memory or time.

use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

#[test]
fn oversized_structures_are_rejected_under_a_memory_cap_and_a_timeout() {
    // Its own cluster, since a failed allocation would restart every session.
    let mut wallet = Wallet::install_on(Cluster::create(&[]));
    wallet.execute(r#"SELECT wallet.set_mapping('t', '{"event": "payout_order", "root": "/data/0"}')"#);
    let pid = wallet.query_scalar("SELECT pg_backend_pid()");
    // Only a process's owner may set its limits.
    wallet.execute(&format!("COPY (SELECT WHERE false) TO PROGRAM 'prlimit --pid {pid} --as=2147483648'"));
    wallet.execute("SET statement_timeout = '2min'");

    let join_copies = |text: &str, count| vec![text; count].join(",");
    let build_order = |items: &str| build_payout(1, &[]).replace("[]", &format!("[{items}]"));
    let over_limit = "is over the limit of 10,000 elements or members";
    let cases = [
        (build_order(&join_copies("{}", 2_500_000)), format!("Items {over_limit}")),
        (build_order(&join_copies("{}", 10_000)), "Items[0].ItemId is missing".into()),
        (build_order(&format!("{{{}}}", join_copies(r#""":0"#, 500_000))), format!("Items[0] {over_limit}")),
        (build_order(&("[".repeat(1_000_000) + &"]".repeat(1_000_000))), "Items[0] must be a JSON object".into()),
        (
            build_credit(1, [1, 1, 1]).replace(":[", &format!(":[{},", join_copies("0", 500_000))),
            format!("Distributions {over_limit}"),
        ),
        (Event::new("t", format!(r#"{{"data":[{}]}}"#, join_copies("0", 500_000))), format!("/data/0 {over_limit}")),
    ];
    for (event, expected_detail) in cases {
        wallet.insert_events(&[event]);
        let detail = wallet.query_scalar("SELECT detail FROM wallet.dead_letters ORDER BY id DESC LIMIT 1");
        assert!(detail.starts_with(&expected_detail), "{detail} should start with {expected_detail}");
    }
    assert_eq!(wallet.count_rows("wallet.dead_letter_changes"), 1, "only the credit names a holder");
    wallet.insert_events(&[build_credit(2, [1, 1, 1])]);
    assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 1);
}
