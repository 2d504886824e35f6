//! The ledger against extracts of the rewards service.

use super::support::*;
use crate::extracts::common::*;
use uuid::Uuid;
use wallet_tests::events::*;
use wallet_tests::http::VIEW_OWN;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

fn list_differences(analyst: &mut Session, arguments: &str) -> Vec<String> {
    analyst.query_rows(&format!("SELECT {COLUMNS} FROM wallet.reconcile('rewards', {arguments})"))
}

#[test]
fn a_correct_ledger_has_no_differences_net_of_adjustments_and_corrections() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&build_events());
    let account = wallet.get_account_id("AgentCommission", AGENT);
    wallet.post_event(&build_manual_adjustment("k", &account, 5));
    let mut first = connect_analyst(&wallet, format_extract());
    let mut second = connect_analyst(&wallet, format_extract().replace("1000.00", "1000.01"));
    assert_eq!(list_differences(&mut first, "NULL, NULL"), [""; 0]);
    assert_eq!(
        list_differences(&mut second, "NULL, NULL"),
        ["differs|Payout|5|AgentCommission|1000.01|1000.00|-0.01|"]
    );
}

#[test]
fn each_lost_event_is_reported_with_the_dead_letter_that_explains_it() {
    let lose = |lost: usize, instead: &[Event]| {
        let mut wallet = Wallet::install();
        let mut stream = build_events();
        stream.remove(lost);
        wallet.insert_events(&[&stream, instead].concat());
        list_differences(&mut connect_analyst(&wallet, format_extract()), "NULL, NULL")
    };
    let rejected = "rejected: WALLET_DISTRIBUTION_SUM_MISMATCH";
    assert_eq!(
        lose(0, &[build_events()[0].with_field("/CommissionAmount/Value", "1")])
            .iter()
            .map(|row| row.rsplit_once('|').unwrap().0)
            .collect::<Vec<_>>(),
        [
            "missing|Commission|1|AgencyCommission|260000.50||-260000.50",
            "missing|Commission|1|AgentCommission|639999.50||-639999.50",
            "missing|Commission|1|PlatformRevenue|100000.00||-100000.00",
            "missing|Payout|5|AgentCommission|1000.00||-1000.00",
        ]
    );
    assert_eq!(
        lose(1, &[build_events()[1].with_field("/NewAgentAmount/Value", "1")]),
        [
            format!("differs|Commission|1|AgencyCommission|260000.50|270000.00|9999.50|{rejected}"),
            format!("differs|Commission|1|AgentCommission|639999.50|630000.00|-9999.50|{rejected}"),
        ],
        "the totals agree, and the transfer is still missed"
    );
    assert_eq!(lose(4, &[]), ["extra|Referral|3|ReferralCommission||7.00|7.00|"]);
    assert_eq!(
        lose(5, &[build_payout(4, &[(5, OTHER_AGENT, 1_000_00)])]),
        ["missing|Payout|5|AgentCommission|1000.00||-1000.00|waiting: WALLET_ACCOUNT_NOT_FOUND"]
    );
}

#[test]
fn an_extract_of_one_period_says_nothing_about_others() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(8, [0, 5, 5]), "'2026-02-10'");
    wallet.insert_event_at(&build_adjustment(8, 2, [5, 5], 1), "'2026-03-10'");
    wallet.insert_event_at(&build_events()[0], "'2026-03-10'");
    wallet.insert_event_at(&build_referral(9, 1, "Pending", "Approved"), "'2026-03-11'");
    wallet.insert_events(&build_events()[1..]);
    let mut analyst = connect_analyst(&wallet, format_extract());
    assert_eq!(
        list_differences(&mut analyst, "'2026-03-01', '2026-04-01'"),
        ["extra|Referral|9|ReferralCommission||0.01|0.01|"]
    );
    assert_eq!(list_differences(&mut analyst, "'2026-03-01', '2026-04-01', '{commission, PAYOUT}'"), [""; 0]);
}

fn post_settlement(wallet: &mut Wallet, key: &str, kind: &str, holder: Uuid, kopecks: i64, letter: u32) {
    let account = wallet.get_account_id(kind, holder);
    assert_eq!(
        wallet.post_event(
            &build_manual_adjustment(key, &account, kopecks).with_field("/SettlesLetter", &letter.to_string())
        ),
        "posted"
    );
}

/// Rows are a kind, a source, a recipient type and roubles.
fn list_findings(wallet: &Wallet, rows: &[(&str, u32, &str, &str)]) -> Vec<String> {
    let line = |&(kind, source, recipient, amount): &(&str, u32, &str, &str)| {
        let holder = if recipient == "Agency" { AGENCY } else { AGENT };
        format!("{kind},{},{recipient},{holder},{amount}\n", build_id(source))
    };
    let file =
        "kind,source_id,recipient_type,recipient_id,amount\n".to_owned() + &rows.iter().map(line).collect::<String>();
    connect_analyst(wallet, &file)
        .query_rows("SELECT finding, right(source_id::text, 1), account_kind, difference FROM wallet.reconcile('rewards', NULL, NULL)")
}

#[test]
fn settlements_of_release_0_2_count_as_their_source_unless_they_are_reversed() {
    let mut wallet = Wallet::install_release("0.2.0");
    wallet.insert_events(&[
        build_credit(1, [0, 1_00, 1_00]),
        build_credit(2, [0, 30_00, 70_00]).with_field("/CommissionAmount/Value", "1"),
        build_payout(3, &[(4, AGENT, 60_00), (5, AGENT, 20_00)]),
    ]);
    post_settlement(&mut wallet, "agency", "AgencyCommission", AGENCY, 31_00, 1);
    reverse_adjustment(&mut wallet, "idempotency_key = 'agency'");
    post_settlement(&mut wallet, "agent", "AgentCommission", AGENT, 70_00, 1);
    post_settlement(&mut wallet, "payout", "AgentCommission", AGENT, -70_00, 2);
    wallet.execute(
        "CREATE TABLE empty_extract (kind text, source_id uuid, recipient_type text, recipient_id uuid, amount numeric);
         CREATE VIEW extras AS SELECT * FROM wallet.reconcile('empty_extract', NULL, NULL)",
    );
    wallet.upgrade();
    let extract = [
        ("Commission", 1, "Agency", "1"),
        ("Commission", 1, "Agent", "1"),
        ("Payout", 4, "Agent", "60"),
        ("Payout", 5, "Agent", "20"),
        ("Commission", 2, "Agency", "30"),
        ("Commission", 2, "Agent", "70"),
    ];
    assert_eq!(
        list_findings(&wallet, &extract),
        ["missing|2|AgencyCommission|-30.00", "differs|5|AgentCommission|-10.00"]
    );
    assert_eq!(list_findings(&wallet, &extract[..4])[0], "extra|2|AgentCommission|70.00");
    assert_eq!(list_accruals(&mut wallet), ["1|1.00|1.00|0.00", "2|70.00|69.00|1.00"]);
    assert_accruals_match_ageing(&mut wallet);
    wallet.execute(&format!(r#"SET request.jwt.claims = '{{"sub": "{AGENT}", "permissions": ["{VIEW_OWN}"]}}'"#));
    assert_eq!(wallet.query_rows("SELECT credited FROM wallet_api.my_accruals ORDER BY 1"), ["1.00", "70.00"]);
    let mut restored = wallet.dump_and_restore(DumpFormat::Plain);
    assert_eq!([wallet.count_rows("extras"), restored.count_rows("extras")], [5; 2], "a user's view keeps working");
}

#[test]
fn a_write_off_of_release_0_2_belongs_to_the_accrual_that_had_not_been_credited() {
    let mut wallet = Wallet::install_release("0.2.0");
    let order = build_payout(3, &[(4, AGENT, 30_00), (5, AGENT, 70_00)]);
    let order = with_id(&with_id(&order, "/Items/0/AccrualId", build_id(1)), "/Items/1/AccrualId", build_id(2));
    wallet.insert_events(&[build_credit(1, [0, 0, 30_00]), order]);
    wallet.execute(&format!("SELECT wallet.cover_shortfall(1, 'Overpaid', '{ADMIN}')"));
    wallet.upgrade();
    wallet.insert_events(&[build_credit(6, [0, 0, 5_00]), build_credit(2, [0, 0, 70_00])]);
    assert_eq!(list_anomalies(&mut wallet), ["recovered_write_off|2|a1|70.00"]);
    reverse_adjustment(&mut wallet, "adjustment_kind = 'WriteOff'");
    assert_eq!(list_anomalies(&mut wallet), [""; 0]);
    assert_eq!(list_ageing(&mut wallet, "NULL"), ["6|0|5.00"]);
}

#[test]
fn a_partial_payout_leaves_only_its_rest_which_a_write_off_ends() {
    let extract = [
        ("Commission", 1, "Agent", "100"),
        ("Payout", 3, "Agent", "60"),
        ("Payout", 4, "Agent", "70"),
        ("Payout", 5, "Agent", "45"),
    ];
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_credit(1, [0, 0, 100_00]),
        build_payout(2, &[(3, AGENT, 60_00), (4, AGENT, 70_00), (5, AGENT, 45_00)]),
    ]);
    wallet.execute("SELECT wallet.post_dead_letter_partly(1, 'Pay what can be paid')");
    let unpaid = list_findings(&wallet, &extract);
    assert_eq!(unpaid, ["missing|3|AgentCommission|-60.00", "missing|4|AgentCommission|-70.00"]);
    wallet.execute(&format!("SELECT wallet.cover_shortfall(1, 'Overpaid', '{ADMIN}')"));
    assert_eq!((list_findings(&wallet, &extract).len(), list_ageing(&mut wallet, "NULL").len()), (0, 0));
}

#[test]
fn every_kind_of_operation_has_a_kind_of_source() {
    let source_kinds = Wallet::install().query_rows(
        "SELECT DISTINCT wallet_internal.get_source_kind(name[1], NULL, CASE name[1] WHEN 'Adjustment' THEN 'Payout' END)
         FROM pg_constraint, regexp_matches(pg_get_constraintdef(oid), '''(\\w+)''', 'g') name
         WHERE contypid = 'wallet.operation_kind'::regtype ORDER BY 1",
    );
    assert_eq!(source_kinds, ["Commission", "Opening", "Payout", "Referral"]);
}

#[test]
fn an_older_extract_is_compared_as_of_its_time_and_has_totals() {
    let mut wallet = Wallet::install();
    for event in build_events() {
        wallet.insert_event_at(&event, "'2026-09-10Z'");
    }
    wallet.insert_event_at(&build_adjustment(1, 3, [260_000_50, 639_999_50], 1), "'2026-10-01Z'");
    wallet.insert_event_at(&build_credit(8, [0, 0, 5]), "'2026-10-02Z'");
    let mut analyst = connect_analyst(&wallet, format_extract());
    assert_eq!(list_differences(&mut analyst, "NULL, NULL").len(), 3);
    assert_eq!(list_differences(&mut analyst, "NULL, NULL, as_of => '2026-10-01Z'"), [""; 0]);
    assert_eq!(
        analyst.query_rows("SELECT * FROM wallet.reconcile_totals('rewards', NULL, NULL, as_of => '2026-10-01Z')"),
        ["Commission|1|1000000.00|1|1000000.00", "Payout|1|1000.00|1|1000.00", "Referral|1|50000.00|1|50000.00"]
    );
    assert_eq!(
        analyst.query_rows("SELECT * FROM wallet.reconcile_totals('rewards', NULL, NULL, '{commission, opening}')")
            [..2],
        ["Commission|1|1000000.00|2|1000000.05", "Opening|0|0.00|0|0.00"]
    );
}

#[test]
fn adjustments_that_release_0_2_netted_count_for_their_own_accruals() {
    let mut wallet = Wallet::install_release("0.2.0");
    let account = wallet.get_account_id("AgencyCommission", AGENCY);
    wallet.insert_events(&[
        build_credit(1, [0, 10_00, 0]),
        build_credit(2, [0, 0, 10_00]),
        build_payout(3, &[(4, AGENT, 10_00)]),
    ]);
    wallet.post_event(&build_manual_adjustment("paid", &account, -10_00));
    wallet.insert_events(&[build_adjustment(1, 2, [10_00, 0], 10_00), build_adjustment(2, 2, [0, 10_00], -10_00)]);
    assert_eq!(
        (wallet.count_open_dead_letters(), wallet.count_rows("wallet.covered_keys WHERE unposted <> 0")),
        (0, 2)
    );
    wallet.upgrade();
    let paid = ("Payout", 4, "Agent", "10");
    assert_eq!(
        list_findings(&wallet, &[("Commission", 1, "Agent", "10"), ("Commission", 2, "Agency", "10"), paid]),
        [""; 0]
    );
    assert_eq!(
        list_findings(&wallet, &[("Commission", 1, "Agency", "10"), ("Commission", 2, "Agent", "10"), paid]).len(),
        4
    );
    assert_eq!(wallet.count_rows("wallet.ageing()"), 0);
    assert_eq!(list_accruals(&mut wallet), ["1|10.00|10.00|0.00"]);
    wallet.execute("SELECT wallet.close_period(now())");
    wallet.assert_invariants();
}

#[test]
fn an_imported_extract_agrees_with_itself_opening_balances_included() {
    let mut wallet = Wallet::install();
    wallet.execute(&format!(
        "CREATE TABLE rewards (kind, source_id, recipient_type, recipient_id, amount, date) AS VALUES
             ('Opening', NULL, 'Agent', '{AGENT}', 5, NULL), ('Opening', '{}', 'Agency', '{AGENCY}', 6, '01.01.2026'),
             ('Commission', '{}', 'Agent', '{AGENT}', 7, '05.03.2026');
         SELECT wallet.begin_import(); SELECT wallet.import_extract('rewards', now()); SELECT wallet.finish_import()",
        build_id(1),
        build_id(2)
    ));
    assert_eq!(list_differences(&mut wallet, "NULL, NULL"), [""; 0]);
    wallet.execute("DELETE FROM rewards WHERE amount = 6; UPDATE rewards SET amount = 4 WHERE amount = 5");
    assert!(matches!(&list_differences(&mut wallet, "NULL, NULL")[..], [row] if row.starts_with("differs|Opening")));
    assert_eq!(list_differences(&mut wallet, "NULL, NULL, '{Opening}'").len(), 2);
}
