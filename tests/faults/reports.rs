//! Compares the balances and the reports with the model.

use std::collections::{BTreeMap, BTreeSet};
use uuid::Uuid;
use wallet_tests::http::{TEAM_VIEW, VIEW_OWN};
use wallet_tests::model::remove_zeros;
use wallet_tests::reports::ReportModel;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;

/// Sums the column `amount` of `rows_sql` by its column `key`, in kopecks, and omits the zeros.
fn query_totals(session: &mut Session, rows_sql: &str) -> BTreeMap<String, i64> {
    let sql = format!(
        "SELECT key::text, (sum(amount) * 100)::bigint FROM ({rows_sql}) item (key, amount) GROUP BY 1 HAVING sum(amount) <> 0"
    );
    session.client.query(&sql, &[]).unwrap().iter().map(|row| (row.get(0), row.get(1))).collect()
}

#[track_caller]
fn assert_totals_equal(name: &str, actual: BTreeMap<String, i64>, expected: BTreeMap<String, i64>) {
    let keys = BTreeSet::from_iter(actual.keys().chain(expected.keys()));
    let differences =
        keys.into_iter().map(|key| (key, actual.get(key), expected.get(key))).filter(|row| row.1 != row.2);
    assert_eq!(differences.take(10).collect::<Vec<_>>(), [], "{name}: key, actual and expected");
}

fn format_key_pairs(totals: &BTreeMap<(Uuid, Uuid), i64>) -> BTreeMap<String, i64> {
    totals.iter().map(|((first, second), total)| (format!("{first} {second}"), *total)).collect()
}

pub fn assert_reports_match(wallet: &mut Wallet, model: &ReportModel) {
    assert_eq!(
        wallet.query_rows(
            "SELECT id, error_code, detail FROM wallet.dead_letters WHERE state IN ('waiting', 'rejected')"
        ),
        [""; 0]
    );
    assert_eq!(remove_zeros(wallet.get_balances()), model.balances);
    assert_eq!((wallet.count_rows("wallet.anomalies"), wallet.count_rows("wallet.pending_adjustments")), (0, 0));
    let summary = "SELECT line, amount FROM wallet.platform_summary WHERE line IN
        ('commissions', 'revenue_gross', 'referrals', 'manual_adjustments', 'paid_out', 'balances_check', 'flows_check')";
    assert_totals_equal("summary", query_totals(wallet, summary), model.summary.clone());

    // These are the long reads, so they take a core each.
    let mut session = wallet.connect();
    std::thread::scope(|scope| {
        scope.spawn(|| assert_accruals_and_ageing_match(&mut session, model));
        wallet.assert_outbox_is_complete();
        wallet.assert_invariants();
        assert_earnings_match(wallet, model);
    });
}

/// Which accrual a payout settles depends on the order of arrival, so the model gives only each account's total.
fn assert_accruals_and_ageing_match(session: &mut Session, model: &ReportModel) {
    session.execute(
        "CREATE TEMP TABLE accruals AS SELECT accrual_id, holder_id, credited, paid, outstanding FROM wallet.accruals;
         CREATE TEMP TABLE ageing AS SELECT * FROM wallet.ageing()",
    );
    let credited = query_totals(session, "SELECT accrual_id || ' ' || holder_id, credited FROM accruals");
    assert_totals_equal("accruals", credited, format_key_pairs(&model.shares));
    assert_eq!(session.count_rows("accruals WHERE credited - paid <> outstanding OR outstanding < 0"), 0);

    let owed = query_totals(session, "SELECT account_kind || ' ' || holder_id, owed FROM ageing");
    let balances =
        model.balances.iter().filter_map(|((kind, holder), total)| Some((format!("{kind} {}", (*holder)?), *total)));
    assert_totals_equal("ageing", owed, balances.collect());
    assert_totals_equal(
        "outstanding against ageing",
        query_totals(session, "SELECT accrual_id || ' ' || holder_id, outstanding FROM accruals"),
        query_totals(session, "SELECT accrual_id || ' ' || holder_id, owed FROM ageing WHERE accrual_id IS NOT NULL"),
    );
}

fn assert_earnings_match(wallet: &mut Wallet, model: &ReportModel) {
    let mut web = wallet.connect_as("wallet_web");
    let mut query_as_each = |holder_column: &str, claim: &str, sql: &str| {
        let mut totals = BTreeMap::new();
        let holders =
            format!("SELECT DISTINCT {holder_column} FROM wallet.wallet_accounts WHERE {holder_column} IS NOT NULL");
        for holder in wallet.query_rows(&holders) {
            web.execute(&format!(
                r#"SET request.jwt.claims = '{{"{claim}": "{holder}", "permissions": ["{VIEW_OWN}", "{TEAM_VIEW}"]}}'"#
            ));
            totals.extend(query_totals(&mut web, &sql.replace("$holder", &holder)));
        }
        totals
    };
    let own = "SELECT '$holder ' || name, amount FROM wallet_api.my_earnings,
        LATERAL (VALUES ('earned', earned::numeric + adjusted::numeric), ('paid', paid::numeric)) total (name, amount)";
    let expected = [("earned", &model.earned), ("paid", &model.paid)]
        .into_iter()
        .flat_map(|(name, totals)| totals.iter().map(move |(holder, total)| (format!("{holder} {name}"), *total)));
    assert_totals_equal("own earnings", query_as_each("holder_user_id", "sub", own), expected.collect());
    let team = "SELECT '$holder ' || user_id, earned::numeric + adjusted::numeric FROM wallet_api.agency_earnings";
    let expected = format_key_pairs(&model.earned_at_agency);
    assert_totals_equal("agency earnings", query_as_each("holder_company_id", "company_id", team), expected);
}
