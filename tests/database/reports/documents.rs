//! A closed month's documents agree with each other, and never change.

use super::support::restate_random_source;
use fastrand::Rng;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::http::{TEAM_VIEW, VIEW_OWN};
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

/// The month's lines in the trial balance, the statements and the general ledger, and its ageing and earnings.
/// It asserts that they agree.
fn read_documents(wallet: &mut Wallet, history: &HistoryGenerator, month: &str) -> Vec<String> {
    let mut analyst = wallet.connect_as("wallet_analyst");
    analyst.execute(&format!(
        "CREATE TEMP TABLE p AS SELECT * FROM wallet.period('{month}');
         CREATE TEMP TABLE balance AS SELECT b.* FROM p, wallet.trial_balance(starts, ends, 'booked') b;
         CREATE TEMP TABLE line AS SELECT s.* FROM p, wallet.wallet_accounts a,
             wallet.statement(a.id, starts, ends, basis => 'booked') WITH ORDINALITY s;
         CREATE TEMP TABLE pair AS SELECT g.* FROM p, wallet.general_ledger(starts, ends) g;
         CREATE TEMP TABLE lot AS SELECT a.* FROM p, wallet.ageing(ends) a"
    ));
    let mut assert_equal = |left: &str, right: &str| {
        let [left_rows, right_rows] = [left, right].map(|query| analyst.query_rows(&format!("{query} ORDER BY 1, 2")));
        assert_eq!(left_rows, right_rows, "{month}: {left}");
    };
    assert_equal(
        "SELECT account_id, seq FROM line",
        "SELECT account_id, seq FROM wallet.journal, p WHERE booked_at >= starts AND booked_at < ends",
    );
    assert_equal(
        "SELECT account_id, sum(greatest(-change, 0.00)), sum(greatest(change, 0.00)),
                (array_agg(balance_after ORDER BY ordinality DESC))[1] FROM line GROUP BY 1",
        "SELECT account_id, debit, credit, closing FROM balance WHERE debit + credit > 0",
    );
    for side in ["debit", "credit"] {
        assert_equal(
            &format!("SELECT {side}_account_id, sum(amount) FROM pair GROUP BY 1"),
            &format!("SELECT account_id, {side} FROM balance WHERE {side} > 0"),
        );
    }
    assert_equal(
        "SELECT account_id, sum(owed) FROM lot GROUP BY 1",
        "SELECT account_id, closing FROM balance WHERE holder_id IS NOT NULL AND closing <> 0",
    );

    let mut documents = analyst.query_rows(
        "SELECT * FROM balance ORDER BY 1;
         SELECT account_id, seq, booked_at, change, balance_after FROM line ORDER BY 1, ordinality;
         TABLE pair; TABLE lot",
    );
    let mut web = wallet.connect_as("wallet_web");
    for (user, agency) in history.users.iter().zip(history.agencies.iter().cycle()) {
        let claims = serde_json::json!({"sub": user.to_string(), "company_id": agency.to_string(),
                                        "permissions": [VIEW_OWN, TEAM_VIEW]});
        web.execute(&format!("SET request.jwt.claims = '{claims}'"));
        assert_eq!(
            web.query_rows(&format!(
                "SELECT account_id, earned + adjusted + brought_in - paid FROM wallet_api.my_earnings
                 WHERE month = '{month}' ORDER BY 1;
                 SELECT coalesce(sum(agency_earned + agency_adjusted), 0.00) FROM wallet_api.agency_earnings
                 WHERE month = '{month}'"
            )),
            analyst.query_rows(&format!(
                "SELECT account_id, credit - debit FROM balance WHERE holder_id = '{user}' AND debit + credit > 0
                 ORDER BY 1;
                 SELECT coalesce(sum(credit - debit), 0.00) FROM balance WHERE holder_id = '{agency}'"
            ))
        );
        for view in ["my_earnings", "agency_earnings"] {
            documents
                .extend(web.query_rows(&format!("SELECT * FROM wallet_api.{view} WHERE month = '{month}' ORDER BY 1")));
        }
    }
    documents
}

/// Posts `facts` over the month `number` of 2026. A fifth of them are dated up to 60 days earlier, and some later.
fn post_month(session: &mut Session, rng: &mut Rng, facts: &[Fact], number: usize) {
    for (index, fact) in facts.iter().enumerate() {
        let offset = if rng.u8(..5) == 0 { rng.i32(-60..10) } else { 0 };
        let time = format!(
            "'2026-{number}-01 12:00Z'::timestamptz + interval '1 day' * ({index} * 28 / {} + {offset})",
            facts.len()
        );
        session.insert_event_at(&fact.to_event(), &time);
    }
}

#[test]
fn a_closed_months_documents_agree_and_never_change() {
    for (seed, is_imported) in [(1, false), (2, true)] {
        let (mut wallet, mut history) = (Wallet::install(), HistoryGenerator::new(seed, 3));
        let facts = history.generate_mixed(200);
        let (all_facts, mut closed_months, mut restatement_count) = (&facts, Vec::new(), 0);
        for (facts, number) in facts.chunks(facts.len().div_ceil(4)).zip(1..) {
            let is_import = is_imported && number == 1;
            if is_import {
                wallet.execute("SELECT wallet.begin_import()");
            }
            post_month(&mut wallet, &mut history.rng, facts, number);
            if is_import {
                wallet.execute("SELECT wallet.finish_import()");
            }
            // A source that is yet to post is created, and its event then posts nothing.
            restatement_count += (0..8).filter(|_| restate_random_source(&mut wallet, &mut history, all_facts)).count();
            if number == 3 {
                wallet = wallet.dump_and_restore(DumpFormat::Plain);
            }
            // Each month is closed at the end of the next, and the first also before any close.
            let month = format!("2026-0{}", (number - 1).max(1));
            if number > 1 {
                wallet.execute(&format!("SELECT wallet.close_period(ends, true) FROM wallet.period('{month}')"));
            }
            let documents = read_documents(&mut wallet, &history, &month);
            assert!(documents.len() > 100);
            closed_months.extend((number > 1).then_some((month, documents)));
        }
        assert!(restatement_count > 8, "{restatement_count}");
        for (month, expected) in closed_months {
            assert_eq!(read_documents(&mut wallet, &history, &month), expected, "{month}");
        }
        let this_month = wallet.query_scalar("SELECT to_char(now() AT TIME ZONE 'Europe/Moscow', 'YYYY-MM')");
        read_documents(&mut wallet, &history, &this_month);
        wallet.assert_invariants();
    }
}

#[test]
fn the_general_ledger_pairs_debits_with_credits_under_the_organizations_codes() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(1, [1_00, 2_00, 7_00]), "'2026-03-05Z'");
    wallet.insert_event_at(&build_payout(2, &[(3, AGENT, 3_00)]), "'2026-03-06Z'");
    let mut operator = wallet.connect_as("wallet_operator");
    operator.execute(
        r#"SELECT wallet.set_organization(
               '{"name": "ПИН", "account_codes": {"AgentCommission": "76.05", "PlatformSettlement": "51"}}')"#,
    );
    assert_eq!(
        operator.query_rows(
            "SELECT debit_code, right(debit_holder_id::text, 2), credit_code, right(credit_holder_id::text, 2), amount
             FROM wallet.general_ledger(NULL, NULL)"
        ),
        ["51||AgencyCommission|c1|2.00", "51||76.05|a1|7.00", "51||PlatformRevenue||1.00", "76.05|a1|51||3.00"]
    );
    for (organization, cause) in [
        ("[]", "organization and its account_codes must be JSON objects"),
        (r#"{"account_codes": "51"}"#, "organization and its account_codes must be JSON objects"),
        (r#"{"inn": "1"}"#, "inn is not name, tax_id or account_codes"),
        (r#"{"tax_id": 7701}"#, "tax_id must be a string"),
        (r#"{"account_codes": {"Agent": "76"}}"#, "account_codes.Agent is not an account kind"),
        (r#"{"account_codes": {"AgentCommission": 76.10}}"#, "account_codes.AgentCommission must be a string"),
    ] {
        let call = format!("set_organization('{organization}')");
        operator.assert_action_fails(&call, &format!("WALLET_PAYLOAD_INVALID: {cause}"));
    }
}

#[test]
fn dismissed_amounts_show_in_the_summary_and_in_the_close() {
    let mut wallet = Wallet::install();
    let rejected = build_credit(1, [1_00, 2_00, 7_00]).with_field("/CommissionAmount/Value", "1");
    wallet.insert_event_at(&rejected, "'2026-03-05Z'");
    wallet.insert_event_at(&build_payout(2, &[(3, AGENT, 700_00)]), "'2026-03-06Z'");
    wallet.insert_event_at(&build_payout(4, &[(5, AGENT, 1)]), "'2026-04-06Z'");
    wallet.execute("SELECT wallet.dismiss_dead_letters('{1, 2, 3}', 'Not ours')");
    assert_eq!(
        wallet.query_rows("SELECT line, amount FROM wallet.platform_summary WHERE amount <> 0"),
        ["dismissed_credits|9.00", "dismissed_debits|700.01"]
    );
    assert_eq!(
        wallet.query_scalar("SELECT dismissed_credits, dismissed_debits FROM wallet.close_period('2026-04-01Z')"),
        "9.00|700.00"
    );
    wallet.assert_invariants();
}
