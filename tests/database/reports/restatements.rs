//! Every report counts a restatement as its source.

use super::support::*;
use serde_json::json;
use uuid::Uuid;
use wallet_tests::events::*;
use wallet_tests::http::{TEAM_VIEW, VIEW_OWN};
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;

fn connect_as_holder(wallet: &Wallet, user: Uuid, agency: Uuid) -> Session {
    let mut web = wallet.connect_as("wallet_web");
    let claims =
        json!({"sub": user.to_string(), "company_id": agency.to_string(), "permissions": [VIEW_OWN, TEAM_VIEW]});
    web.execute(&format!("SET request.jwt.claims = '{claims}'"));
    web
}

fn list_summary(session: &mut Session) -> String {
    session.query_rows("SELECT line, amount FROM wallet.platform_summary WHERE amount <> 0").join(" ")
}

#[test]
fn an_accrual_that_moves_to_other_parties_leaves_every_report_of_the_first() {
    let mut wallet = Wallet::install();
    wallet
        .insert_event_at(&build_credit(1, [1_00, 2_00, 7_00]).with_field("/Reference", "\"ДДУ-17\""), "'2026-03-05Z'");
    let shares = [("Platform", None, 1_00), ("Agency", Some(OTHER_AGENCY), 2_00), ("Agent", Some(OTHER_AGENT), 7_00)];
    assert_eq!(restate_source(&mut wallet, "Commission", build_id(1), &shares), "posted");
    let reports = "SELECT month, earned, adjusted FROM wallet_api.my_earnings;
                   SELECT month, earned, agency_earned FROM wallet_api.agency_earnings;
                   SELECT reference, credited, outstanding FROM wallet_api.my_accruals;
                   SELECT reference, credited FROM wallet_api.agency_accruals ORDER BY 2;
                   SELECT right(agent_user_id::text, 2), comment FROM wallet_api.agency_transactions ORDER BY created_at";
    assert_eq!(
        connect_as_holder(&wallet, AGENT, AGENCY).query_rows(reports),
        ["2026-03|0.00|0.00", "2026-03|0.00|0.00", "a1|", "|"]
    );
    assert_eq!(
        connect_as_holder(&wallet, OTHER_AGENT, OTHER_AGENCY).query_rows(reports),
        ["2026-03|7.00|0.00", "2026-03|7.00|2.00", "ДДУ-17|7.00|7.00", "ДДУ-17|2.00", "ДДУ-17|7.00", "a2|"]
    );
    assert_eq!(list_ageing(&mut wallet, "'2026-03-15Z'"), ["1|10|7.00"]);
    assert_eq!(wallet.connect_as("wallet_analyst").count_rows("wallet.find_reference('дду-%')"), 8);
    assert_accruals_match_ageing(&mut wallet);
}

#[test]
fn a_returned_payout_is_owed_again_with_the_age_of_its_accrual() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(1, [0, 0, 630_00]), "now() - interval '30 days'");
    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 630_00)])]);
    assert_eq!(restate_source(&mut wallet, "Payout", build_id(3), &[]), "posted");
    assert_eq!(list_ageing(&mut wallet, "NULL"), ["1|30|630.00"]);
    assert_eq!(list_accruals(&mut wallet), ["1|630.00|0.00|630.00"]);
    wallet.insert_events(&[build_payout(4, &[(5, AGENT, 630_00)])]);
    assert_eq!(list_summary(&mut wallet), "commissions|630.00 paid_out|630.00");
    let totals = "SELECT sum(earned), sum(adjusted), sum(paid) FROM wallet_api.my_earnings";
    assert_eq!(connect_as_holder(&wallet, AGENT, AGENCY).query_scalar(totals), "630.00|0.00|630.00");
}

#[test]
fn voiding_the_cause_ends_an_anomaly() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_receipt_credit(1, 0x81),
        build_receipt_credit(2, 0x81),
        build_named_payout(10, 1, 7_00),
        build_named_payout(12, 1, 7_00),
    ]);
    assert_eq!(wallet.query_scalar("SELECT anomalies FROM wallet.maintain()"), "2");
    assert_eq!(wallet.get_health_status("anomalies"), "warning");
    assert_eq!(restate_source(&mut wallet, "Payout", build_id(13), &[]), "posted");
    assert_eq!(list_anomalies(&mut wallet), ["repeated_receipt|2|a1|7.00"]);
    assert_eq!(restate_source(&mut wallet, "Commission", build_id(2), &[]), "posted");
    assert_eq!((list_anomalies(&mut wallet).len(), wallet.get_health_status("anomalies").as_str()), (0, "ok"));
    assert_eq!(
        list_summary(&mut wallet),
        "owed_to_agencies|2.00 revenue_gross|1.00 revenue_net|1.00 commissions|10.00 paid_out|7.00 settlement|-3.00"
    );
}

#[test]
fn reconcile_compares_restated_and_created_sources() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [0, 0, 9_00]), build_payout(2, &[(3, AGENT, 5_00)])]);
    for (kind, number, kopecks) in [("Commission", 1, 8_00), ("Payout", 3, 4_00), ("Commission", 4, 1_00)] {
        assert_eq!(restate_source(&mut wallet, kind, build_id(number), &[("Agent", Some(AGENT), kopecks)]), "posted");
    }
    wallet.execute(&format!(
        "CREATE TABLE rewards (kind, source_id, recipient_type, recipient_id, amount) AS
         VALUES ('Commission', '{}', 'Agent', '{AGENT}', 8), ('Payout', '{}', 'Agent', '{AGENT}', 4)",
        build_id(1),
        build_id(3)
    ));
    assert_eq!(
        wallet.query_rows(
            "SELECT finding, right(source_id::text, 1), difference FROM wallet.reconcile('rewards', NULL, NULL)"
        ),
        ["extra|4|1.00"]
    );
    assert_eq!(list_accruals(&mut wallet), ["1|8.00|4.00|4.00", "4|1.00|0.00|1.00"]);
}

#[test]
fn a_correction_of_a_late_event_is_booked_with_it_until_that_period_is_closed() {
    let mut wallet = Wallet::install();
    wallet.execute("SELECT wallet.close_period('2026-04-01Z')");
    wallet.insert_event_at(&build_credit(1, [0, 0, 9_00]), "'2026-03-05Z'");
    assert_eq!(restate_source(&mut wallet, "Commission", build_id(1), &[("Agent", Some(AGENT), 8_00)]), "posted");
    wallet.execute("SELECT wallet.close_period(now())");
    assert_eq!(restate_source(&mut wallet, "Commission", build_id(1), &[]), "posted");
    assert_eq!(
        wallet.query_rows(
            "SELECT b.seq, t.seq FROM wallet.booked_times b JOIN wallet.ledger_transactions t
             ON t.created_at = b.booked_at ORDER BY 1"
        ),
        ["1|1", "2|1", "3|3"]
    );
    assert_eq!(wallet.query_scalar("SELECT max(owed) FROM wallet.closed_periods"), "8.00");
    wallet.assert_invariants();
}
