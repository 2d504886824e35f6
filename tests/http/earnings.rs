//! Totals by month.

use crate::serve;
use wallet_tests::events::*;
use wallet_tests::http::*;

#[test]
fn a_users_months_add_up_to_the_balances() {
    let (mut wallet, api) = serve();
    let cancelled = |from, to| Fact::Referral { id: build_id(8), partner: AGENT, amount: 7_00, from, to }.to_event();
    wallet.insert_events(&[cancelled("Pending", "Approved"), cancelled("Approved", "Cancelled")]);
    // The first three transactions fall in the last minutes of March in Moscow, and the rest just after.
    wallet.execute_without_guards(
        "UPDATE wallet.ledger_transactions SET created_at = '2026-04-01 00:00+03'::timestamptz + (seq - 4) * interval '1 min'",
    );
    let caller = api.with_user(AGENT, AGENCY, &[VIEW_OWN]);
    let totals = "/my_earnings?select=account_kind,month,earned,adjusted,paid&order=account_kind,month";
    let expected = [
        r#""AgentCommission"|"2026-03"|"630009.00"|"0.50"|"0.00""#,
        r#""AgentCommission"|"2026-04"|"0.00"|"-1.00"|"30000.00""#,
        r#""ReferralCommission"|"2026-04"|"50007.00"|"-7.00"|"0.00""#,
    ];
    assert_eq!(caller.get_rows(totals), expected);
    assert_eq!(caller.get_rows(&format!("{totals}&month=eq.2026-04")), expected[1..]);
    assert_eq!(caller.get_rows("/my_wallet?select=balance"), ["\"600008.50\"", "\"50000.00\""]);
    assert_eq!(api.with_user(PARTNER, AGENCY, &[VIEW_OWN]).get_rows(totals), [""; 0]);
}

#[test]
fn an_agency_sees_its_own_accruals_alone_even_those_that_gave_it_nothing() {
    let (mut wallet, api) = serve();
    let account = wallet.get_account_id("AgentCommission", AGENT);
    assert_eq!(wallet.post_event(&build_manual_adjustment("not the agency's business", &account, 5_00)), "posted");
    let of = |agency, path: &str| api.with_user(ADMIN, agency, &[TEAM_VIEW]).get_rows(path);
    let totals = "/agency_earnings?select=display_name,earned,adjusted,agency_earned,agency_adjusted&order=user_id";
    assert_eq!(of(AGENCY, totals), [r#""Агент Один"|"630000.00"|"0.50"|"270000.00"|"-0.50""#]);
    assert_eq!(
        of(OTHER_AGENCY, totals),
        [r#""Агент Один"|"9.00"|"-1.00"|"2.00"|"1.00""#, r#""Agent Two"|"77.77"|"0.00"|"0.00"|"0.00""#]
    );
    assert_eq!(of(build_id(0xcc), totals), [""; 0]);
    assert_eq!(
        of(OTHER_AGENCY, "/agency_transactions?select=operation_kind,amount,balance_after,comment&order=created_at"),
        [r#""CommissionCredit"|"2.00"|"2.00"|null"#, r#""Adjustment"|"1.00"|"3.00"|"private""#]
    );
}

#[test]
fn a_page_of_the_newest_months_does_not_sum_the_others() {
    let mut wallet = wallet_tests::wallet::Wallet::install();
    wallet.execute("SELECT wallet.begin_import()");
    (1..=12).for_each(|month| wallet.insert_event_at(&build_credit(month, [1, 1, 1]), &format!("'2025-{month}-15Z'")));
    wallet.execute(&format!(
        r#"SELECT wallet.finish_import(); BEGIN; SET track_functions = pl; SET ROLE wallet_web;
           SET request.jwt.claims = '{{"sub": "{AGENT}", "company_id": "{AGENCY}", "permissions": ["{VIEW_OWN}", "{TEAM_VIEW}"]}}'"#
    ));
    for view in ["my_earnings", "agency_earnings"] {
        let page = wallet.query_rows(&format!("SELECT month FROM wallet_api.{view} ORDER BY month DESC LIMIT 2"));
        assert_eq!(page, ["2025-12", "2025-11"]);
    }
    let calls = "SELECT funcname, calls FROM pg_stat_xact_user_functions WHERE funcname LIKE '%earnings' ORDER BY 1";
    assert_eq!(wallet.query_rows(calls), ["sum_account_earnings|3", "sum_agency_earnings|2"]);
    wallet.execute("SELECT * FROM wallet_api.agency_earnings ORDER BY month DESC, user_id LIMIT 2");
    assert_eq!(wallet.query_rows(calls)[1], "sum_agency_earnings|5", "the sort reads one month past the page");
}
