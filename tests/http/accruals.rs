//! Accruals and anomalies, as each kind of caller sees them.

use crate::serve;
use serde_json::json;
use wallet_tests::events::*;
use wallet_tests::http::*;

const AMOUNTS: &str = "select=account_kind,credited,paid,outstanding&order=transaction_id,account_kind";

#[test]
fn an_agent_sees_all_own_accruals_and_an_agency_only_its_own_even_after_the_agent_leaves() {
    let (mut wallet, api) = serve();
    assert_eq!(
        api.with_user(AGENT, AGENCY, &[VIEW_OWN]).get_rows(&format!("/my_accruals?{AMOUNTS}")),
        [
            r#""AgentCommission"|"630000.50"|"30000.00"|"600000.50""#,
            r#""AgentCommission"|"8.00"|"0.00"|"8.00""#,
            r#""ReferralCommission"|"50000.00"|"0.00"|"50000.00""#
        ]
    );
    let [agency, other_agency] = [AGENCY, OTHER_AGENCY].map(|id| api.with_user(ADMIN, id, &[TEAM_VIEW]));
    assert_eq!(agency.get_rows("/agency_wallet?select=team_balance"), [r#""600008.50""#]);
    wallet.insert_events(&[build_user_display(AGENT, "Агент Один", None, 2)]);
    assert_eq!(agency.get_rows("/agency_wallet?select=team_balance"), [r#""0.00""#]);
    assert_eq!(
        agency.get_rows(&format!("/agency_accruals?{AMOUNTS}")),
        [
            r#""AgencyCommission"|"269999.50"|"0.00"|"269999.50""#,
            r#""AgentCommission"|"630000.50"|"30000.00"|"600000.50""#
        ]
    );
    assert_eq!(
        other_agency.get_rows("/agency_accruals?select=credited&order=credited"),
        [r#""3.00""#, r#""8.00""#, r#""77.77""#]
    );
    assert_eq!(other_agency.get_rows(&format!("/agency_accruals?accrual_id=eq.{}", build_id(1))), [""; 0]);
    let staff = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);
    assert_eq!(staff.get_rows("/platform_accruals").len(), 6);
    assert_eq!(staff.get_rows(&format!("/platform_accruals?deal_id=eq.{}", build_id(0x72))).len(), 2);
    assert_eq!(staff.get_rows(&format!("/platform_ledger?agency_id=eq.{AGENCY}")).len(), 6);
}

#[test]
fn an_anomaly_is_listed_and_acknowledged_in_the_name_of_the_token() {
    let (mut wallet, api) = serve();
    let accrual = format!("\"{}\"", build_id(2));
    wallet.insert_events(&[build_payout(20, &[(21, AGENT, 10_00)]).with_field("/Items/0/AccrualId", &accrual)]);
    let staff = api.with_user(ADMIN, AGENCY, &[VIEW_ALL, MANAGE]);
    assert_eq!(
        staff.get_rows("/platform_anomalies?select=kind,display_name,amount"),
        [r#""overpaid_accrual"|"Агент Один"|"2.00""#]
    );
    let id = &staff.get("/platform_anomalies").json()[0]["id"];
    assert_eq!(staff.call("acknowledge_anomaly", &json!({"id": id, "reason": "An advance"})).status, 204);
    assert_eq!(staff.get_rows("/platform_anomalies"), [""; 0]);
    assert_eq!(wallet.query_scalar("SELECT actor_user_id FROM wallet.operator_log"), ADMIN.to_string());
}
