//! The analyst's reports, against sums over the journal.

use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

#[test]
fn balances_statements_and_trial_balances_agree_with_the_journal_at_any_moment() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_sample_events());
    let mut analyst = wallet.connect_as("wallet_analyst");
    analyst.execute("BEGIN READ ONLY");
    let mut moments = analyst.query_rows("SELECT quote_literal(created_at) FROM wallet.ledger_transactions WHERE seq IN (1, 2, 300, 301, 777, 920) ORDER BY seq");
    moments.insert(0, "'-infinity'".to_owned());
    moments.push("'infinity'".to_owned());
    for (from, to) in moments.iter().zip(&moments[1..]).chain([(&moments[3], &moments[3])]) {
        let sum = |column: &str, filter: &str| format!("coalesce(sum({column}) FILTER (WHERE {filter}), 0.00)");
        let within = format!("created_at >= {from} AND created_at < {to}");
        let sums = [
            sum("change", &format!("created_at < {from}")),
            sum("amount", &format!("change < 0 AND {within}")),
            sum("amount", &format!("change > 0 AND {within}")),
            sum("change", &format!("created_at < {to}")),
        ];
        assert_eq!(
            analyst.query_rows(&format!(
                "SELECT account_id, opening, debit, credit, closing FROM wallet.trial_balance({from}, {to}) ORDER BY 1"
            )),
            analyst.query_rows(&format!(
                "SELECT account_id, {} FROM wallet.journal GROUP BY 1 HAVING min(created_at) < {to} ORDER BY 1",
                sums.join(", ")
            ))
        );
        assert_eq!(
            analyst
                .query_rows(&format!("SELECT id, wallet.balance_at(id, {to}) FROM wallet.wallet_accounts ORDER BY 1")),
            analyst.query_rows(&format!(
                "SELECT account_id, {} FROM wallet.journal GROUP BY 1 ORDER BY 1",
                sum("change", &format!("created_at <= {to}"))
            ))
        );
        assert_eq!(
            analyst.query_rows(&format!("SELECT s.* FROM (SELECT id FROM wallet.wallet_accounts ORDER BY 1) a, wallet.statement(a.id, {from}, {to}) s")),
            analyst.query_rows(&format!("SELECT * FROM wallet.journal WHERE {within} ORDER BY account_id, seq"))
        );
    }
    assert_eq!(
        analyst
            .query_scalar("SELECT count(*), sum(closing), sum(debit - credit) FROM wallet.trial_balance(NULL, NULL)"),
        format!("{}|0.00|0.00", wallet.get_balances().len())
    );
    assert_eq!(analyst.query_scalar("SELECT wallet.balance_at(gen_random_uuid(), now()) IS NULL"), "t");
    assert_eq!(analyst.count_rows("wallet.statement(gen_random_uuid(), NULL, NULL)"), 0);
    assert!(
        analyst
            .expect_error("SELECT wallet.trial_balance(now(), '2020-01-01')")
            .message()
            .contains("ends before it starts")
    );
}

#[test]
fn a_balance_is_found_however_unevenly_the_entries_came() {
    let mut wallet = Wallet::install();
    // Ever rarer, ever more frequent, and in two bursts that each share one millisecond.
    wallet.execute(&format!(
        "SELECT wallet.begin_import();
         INSERT INTO wallet.inbox (topic, payload, event_time)
         SELECT '{MONEY_RECEIVED}', replace(replace('{}', '{}', md5(n || '/' || shape)), '{AGENT}', md5(shape::text)),
                '2020-01-01Z'::timestamptz + interval '1 second' * (ARRAY[1.1 ^ n, 2e8 - 1.1 ^ n, n / 100 * 1e8])[shape]
         FROM generate_series(1, 199) n, generate_series(1, 3) shape;
         SELECT wallet.finish_import()",
        build_credit(1, [0, 0, 1]).payload,
        build_id(1)
    ));
    let wrong = "wallet.journal WHERE wallet.balance_at(account_id, created_at) <> balance_after
                 OR wallet.balance_at(account_id, created_at - interval '1 microsecond') <> balance_after - change";
    assert_eq!((wallet.count_rows("wallet.journal"), wallet.count_rows(wrong)), (199 * 3 * 2, 0));
    for damage in
        ["version = 1", "version = 9e18, created_at = 'infinity'", "version = -9e18, updated_at = '-infinity'"]
    {
        wallet.execute_without_guards(&format!("UPDATE wallet.wallet_accounts SET {damage}"));
        assert_eq!(wallet.count_rows(wrong), 0, "{damage}");
    }
}

#[test]
fn a_backfill_shows_in_turnover_by_event_time_and_leaves_past_periods_alone() {
    let mut wallet = Wallet::install();
    for (number, time) in
        [(1, "2026-02-28 20:59:59Z"), (2, "2026-02-28 21:00Z"), (3, "2026-03-31 20:59:59Z"), (4, "2026-03-31 21:00Z")]
    {
        wallet.insert_event_at(&build_credit(number, [0, 0, 1 << number]), &format!("'{time}'"));
    }
    let mut analyst = wallet.connect_as("wallet_analyst");
    analyst.execute("SET TIME ZONE 'America/New_York'");
    for month in ["2026-03", "2026/3", "03.2026"] {
        let turnover = analyst.query_rows(&format!("SELECT account_kind, operation_kind, debit, credit FROM wallet.period('{month}') m, wallet.turnover(m.starts, m.ends)"));
        assert_eq!(
            turnover,
            ["AgentCommission|CommissionCredit|0.00|0.12", "PlatformSettlement|CommissionCredit|0.12|0.00"],
            "{month}"
        );
    }
    assert_eq!(analyst.count_rows("wallet.period('2026-03') m, wallet.trial_balance(m.starts, m.ends)"), 0);
}

#[test]
fn the_journal_follows_a_deal_through_its_adjustments() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_user_display(AGENT, "Agent", None, 1),
        build_adjustment(1, 2, [2, 3], 1),
        build_credit(1, [0, 2, 3]).with_field("/DealId", &format!("\"{}\"", build_id(7))),
        build_credit(2, [1, 1, 1]),
    ]);
    assert_eq!(
        wallet.query_rows(&format!("SELECT account_kind, holder_name, sum(change) FROM wallet.journal WHERE deal_id = '{}' GROUP BY 1, 2 ORDER BY 1", build_id(7))),
        ["AgencyCommission||0.01", "AgentCommission|Agent|0.04", "PlatformSettlement||-0.05"]
    );
    wallet.insert_events(&[build_payout(8, &[(9, AGENT, 1), (10, AGENT, 1)])]);
    wallet.assert_indexes_valid();
    wallet.execute("SET ROLE pg_read_all_data");
    assert_eq!(wallet.query_rows("TABLE wallet.journal").len(), 13, "it needs no right but SELECT");
}

#[test]
fn the_summary_adds_up_and_shows_when_it_does_not() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_credit(1, [100_00, 270_00, 630_00]),
        build_adjustment(1, 2, [270_00, 630_00], 10_00),
        build_referral(2, 50_00, "Pending", "Approved"),
        build_referral(3, 7_00, "Pending", "Approved"),
        build_referral(3, 7_00, "Approved", "Cancelled"),
        build_payout(4, &[(5, AGENT, 600_00)]),
        build_payout(6, &[(7, AGENT, 1000_00), (8, AGENT, 200_00)]),
        build_credit(9, [1_00, 1_00, 1_00]).with_field("/CommissionAmount/Value", "30"),
        build_adjustment(10, 2, [5_00, 5_00], -4_00),
        Event::new(MONEY_RECEIVED, "junk"),
    ]);
    let account = wallet.get_account_id("AgentCommission", AGENT);
    wallet.post_event(&build_manual_adjustment("k", &account, -3_00).with_field("/DespiteLetters", "true"));
    let mut analyst = wallet.connect_as("wallet_analyst");
    assert_eq!(
        analyst.query_rows("BEGIN READ ONLY; SELECT line, amount FROM wallet.platform_summary").join(" "),
        "owed_to_agents|37.00 owed_to_partners|50.00 owed_to_agencies|260.00 revenue_gross|100.00 revenue_net|50.00 \
         commissions|1000.00 referrals|50.00 manual_adjustments|-3.00 paid_out|600.00 settlement|-447.00 \
         balances_check|0.00 flows_check|0.00 in_open_dead_letters|-1198.00"
    );
    wallet.execute_without_guards("UPDATE wallet.wallet_accounts SET balance_value = -440 WHERE balance_value < 0");
    assert_eq!(analyst.query_rows("SELECT amount FROM wallet.platform_summary WHERE line LIKE '%check'"), ["7.00"; 2]);
}
