//! `wallet.anomalies`, its acknowledgements and its health check.

use super::support::*;
use wallet_tests::events::*;
use wallet_tests::operator::format_cover_call;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

fn count_anomalies(session: &mut Session) -> String {
    session.query_scalar("SELECT anomalies FROM wallet.maintain()")
}

#[test]
fn a_second_payout_of_an_accrual_is_an_anomaly_until_it_is_acknowledged() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_credit(1, [0, 0, 100_00]),
        build_credit(2, [0, 0, 500_00]),
        build_named_payout(10, 1, 40_00),
        build_named_payout(12, 1, 60_00),
        build_named_payout(14, 9, 1_00),
    ]);
    assert_eq!(list_anomalies(&mut wallet), [""; 0], "instalments, and an accrual that is not in the ledger");
    assert_eq!(count_anomalies(&mut wallet), "0");
    wallet.insert_events(&[build_named_payout(16, 1, 100_00)]);
    let expected = ["overpaid_accrual|1|a1|100.00"];
    assert_eq!(list_anomalies(&mut wallet.connect_as("wallet_analyst")), expected);
    assert_eq!(count_anomalies(&mut wallet), "1");
    assert_eq!(list_anomalies(&mut wallet), expected);
    assert_eq!(wallet.get_health_status("anomalies"), "warning");

    let id = wallet.query_scalar("SELECT id FROM wallet.anomalies");
    assert_eq!(wallet.dump_and_restore(DumpFormat::Plain).query_scalar("SELECT id FROM wallet.anomalies"), id);
    let mut operator = wallet.connect_as("wallet_operator");
    operator.assert_action_fails(&format!("acknowledge_anomaly('{id}', ' ')"), "WALLET_PAYLOAD_INVALID");
    operator.assert_action_fails(&format!("acknowledge_anomaly('{AGENT}', 'Agreed')"), "WALLET_NOT_FOUND");
    for _ in 0..2 {
        operator.execute(&format!("SELECT wallet.acknowledge_anomaly('{id}', 'An agreed advance')"));
    }
    assert_eq!(operator.list_logged_actions(), ["acknowledge_anomaly"]);
    assert_eq!(list_anomalies(&mut wallet), [""; 0]);
    assert_eq!(wallet.get_health_status("anomalies"), "ok");

    wallet.insert_events(&[build_named_payout(18, 1, 1)]);
    assert_eq!(list_anomalies(&mut wallet), ["overpaid_accrual|1|a1|100.01"], "it returns when it grows");
}

#[test]
fn a_receipt_repeats_only_with_the_same_deal_and_parties() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_receipt_credit(1, 0x81),
        build_receipt_credit(2, 0x82),
        with_id(&build_receipt_credit(3, 0x81), "/TenantId", OTHER_AGENCY),
        with_id(&build_receipt_credit(4, 0x81), "/DealId", build_id(0x71)),
        build_credit(5, [1, 1, 1]),
        build_credit(6, [1, 1, 1]),
    ]);
    assert_eq!(count_anomalies(&mut wallet), "0");
    wallet.insert_events(&[build_receipt_credit(7, 0x81)]);
    assert_eq!(list_anomalies(&mut wallet), ["repeated_receipt|7|a1|7.00"]);
    assert_eq!(count_anomalies(&mut wallet), "1");
    wallet.insert_events(&[build_receipt_credit(8, 0x81), build_adjustment(7, 2, [2_00, 7_00], 1_00)]);
    assert_eq!(list_anomalies(&mut wallet), ["repeated_receipt|7|a1|8.00", "repeated_receipt|8|a1|7.00"]);
}

#[test]
fn a_write_off_is_recovered_by_a_later_credit_until_it_is_reversed() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [0, 0, 30_00]), build_named_payout(10, 2, 100_00)]);
    assert_eq!(wallet.call_action(&format_cover_call(1)), "posted");
    assert_eq!(count_anomalies(&mut wallet), "0");
    wallet.insert_events(&[build_credit(2, [0, 0, 100_00])]);
    assert_eq!(list_anomalies(&mut wallet), ["recovered_write_off|2|a1|70.00"]);
    assert_eq!(count_anomalies(&mut wallet), "1");
    reverse_adjustment(&mut wallet, "adjustment_kind = 'WriteOff'");
    assert_eq!(list_anomalies(&mut wallet), [""; 0]);
    assert_eq!(wallet.get_health_status("anomalies"), "ok");
}
