//! Booked time, closes and ageing.

use super::support::list_ageing;
use std::sync::atomic::{AtomicBool, Ordering};
use wallet_tests::SetOnDrop;
use wallet_tests::events::*;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

const FIGURES: &str = "account_id, opening, debit, credit, closing";
const MARCH: &str = "'2026-03-01 Europe/Moscow', '2026-04-01 Europe/Moscow'";
const CLOSE_MARCH: &str = "SELECT seq, debit, credit, owed FROM wallet.close_period('2026-04-01 Europe/Moscow')";

fn list_booked_figures(session: &mut Session, period: &str) -> Vec<String> {
    session.query_rows(&format!("SELECT {FIGURES} FROM wallet.trial_balance({period}, basis => 'booked') ORDER BY 1"))
}

fn get_agent_figures(session: &mut Session, period: &str) -> String {
    session.query_scalar(&format!(
        "SELECT opening, debit, credit, closing FROM wallet.trial_balance({period}, 'booked')
         WHERE account_kind = 'AgentCommission'"
    ))
}

fn create_two_month_ledger() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(1, [0, 0, 1_00]), "'2026-02-28 20:59:59Z'");
    wallet.insert_event_at(&build_credit(2, [1_00, 0, 20_00]), "'2026-02-28 21:00Z'");
    wallet.insert_event_at(&build_payout(3, &[(4, AGENT, 3_00)]), "'2026-03-31 20:59:59Z'");
    wallet.insert_event_at(&build_credit(5, [0, 0, 400_00]), "'2026-03-31 21:00Z'");
    wallet
}

#[test]
fn a_period_reads_as_people_write_it() {
    let wallet = Wallet::install();
    let mut analyst = wallet.connect_as("wallet_analyst");
    analyst.execute("SET TIME ZONE UTC");
    for (spellings, bounds) in [
        ("2026-03|03.2026|3/2026| 2026.3 ", "2026-02-28 21:00:00+00|2026-03-31 21:00:00+00"),
        ("2026-Q4|2026q4|Q4 2026|4 кв. 2026", "2026-09-30 21:00:00+00|2026-12-31 21:00:00+00"),
        ("2026", "2025-12-31 21:00:00+00|2026-12-31 21:00:00+00"),
    ] {
        for text in spellings.split('|') {
            assert_eq!(analyst.query_scalar(&format!("SELECT * FROM wallet.period('{text}')")), bounds, "{text}");
        }
    }
    assert_eq!(
        analyst.query_scalar("SELECT ends FROM wallet.period('2026-03', 'Europe/Berlin')"),
        "2026-03-31 22:00:00+00"
    );
    for bad in ["''", "'2026-13'", "'2026-Q5'", "'03.26'", "'2026-03-15'", "'2026', 'Mars'", "'2026', 'UTC+3'"] {
        let error = analyst.expect_error(&format!("SELECT wallet.period({bad})"));
        assert!(error.message().starts_with("WALLET_PAYLOAD_INVALID"), "{bad}: {error}");
    }
    assert!(
        analyst.expect_error("SELECT wallet.trial_balance(NULL, NULL, 'cash')").message().contains("basis must be")
    );
}

#[test]
fn a_late_event_counts_in_its_own_month_until_that_is_closed() {
    let mut wallet = create_two_month_ledger();
    assert_eq!(get_agent_figures(&mut wallet, MARCH), "1.00|3.00|20.00|18.00");
    wallet.insert_event_at(&build_credit(6, [0, 0, 5]), "'2026-03-10'");
    wallet.insert_event_at(&build_payout(7, &[(8, AGENT, 1000_00)]), "'2026-03-11'");
    assert_eq!(get_agent_figures(&mut wallet, MARCH), "1.00|3.00|20.05|18.05");

    let mut operator = wallet.connect_as("wallet_operator");
    let error = operator.expect_error(CLOSE_MARCH);
    assert!(error.message().starts_with("WALLET_OPEN_LETTERS: 1 ") && error.message().ends_with("id 1"));
    assert_eq!(operator.query_scalar(&CLOSE_MARCH.replace("')", "', despite_letters => true)")), "5|25.05|25.05|18.05");
    let closed = list_booked_figures(&mut wallet, MARCH);

    wallet.insert_event_at(&build_credit(9, [0, 7_00, 600_00]), "'2026-03-12'");
    assert_eq!(wallet.count_open_dead_letters(), 0, "the payout of March has posted too");
    assert_eq!(list_booked_figures(&mut wallet, MARCH), closed);
    assert_eq!(wallet.count_rows("wallet.booked_times WHERE seq > 5 AND booked_at = created_at"), 2);
    assert_eq!(get_agent_figures(&mut wallet, "'2026-04-01 Europe/Moscow', NULL"), "18.05|1000.00|1000.00|18.05");

    assert_eq!(operator.query_scalar(CLOSE_MARCH), "5|25.05|25.05|18.05", "closing again changes nothing");
    assert_eq!(operator.query_rows("SELECT closed_by, open_letters FROM wallet.closed_periods"), ["wallet_operator|1"]);
    let mut restored = wallet.dump_and_restore(DumpFormat::Parallel);
    restored.insert_event_at(&build_credit(10, [0, 0, 1]), "'2026-03-13'");
    assert_eq!(list_booked_figures(&mut restored, MARCH), closed);
    restored.assert_invariants();
}

#[test]
fn a_close_refuses_the_future_the_past_of_another_close_and_a_damaged_ledger() {
    let mut wallet = create_two_month_ledger();
    wallet.insert_event_at(&build_payout(7, &[(8, AGENT, 1000_00)]), "'2026-04-11'");
    wallet.execute(CLOSE_MARCH);
    for (arguments, message) in [
        ("now() + '1 minute'", "future"),
        ("NULL", "has passed"),
        ("'-infinity'", "has passed"),
        ("'2026-03-01'", "already closed"),
        ("'2026-04-02', reason => repeat('x', 2001)", "2000 characters"),
    ] {
        let error = wallet.expect_error(&format!("SELECT wallet.close_period({arguments})"));
        assert!(error.message().contains(message), "{error}");
    }
    assert!(wallet.connect_as("wallet_analyst").expect_error(CLOSE_MARCH).message().contains("permission denied"));
    wallet.execute_without_guards("UPDATE wallet.wallet_accounts SET balance_value = balance_value + 1");
    assert!(
        wallet.expect_error("SELECT wallet.close_period('2026-04-02')").message().contains("fails wallet.verify()")
    );
    assert_eq!(wallet.count_rows("wallet.closed_periods"), 1);

    let mut importing = Wallet::install();
    importing.execute("SELECT wallet.begin_import()");
    assert!(importing.expect_error(CLOSE_MARCH).message().contains("an import is in progress"));
    importing.execute("SELECT wallet.cancel_import()");
    assert_eq!(importing.query_scalar(CLOSE_MARCH), "0|0.00|0.00|0.00");
    importing.assert_invariants();
}

#[test]
fn verify_finds_a_closed_period_that_has_changed() {
    let mut wallet = create_two_month_ledger();
    wallet.execute(CLOSE_MARCH);
    wallet.execute("SET TIME ZONE 'Asia/Tokyo'; SET DateStyle = German");
    wallet.assert_invariants();
    for (damage, detail) in [
        ("UPDATE wallet.ledger_transactions SET occurred_at = '2026-03-05' WHERE seq = 4", "no longer has the totals"),
        ("UPDATE wallet.operator_log SET details = details || '{\"owed\": 1}'", "no longer has the totals"),
        ("UPDATE wallet.ledger_transactions SET hash = sha256('') WHERE seq = 4", "names a hash"),
    ] {
        wallet.execute("BEGIN");
        wallet.execute_without_guards(damage);
        let found = wallet.query_scalar("SELECT detail FROM wallet.verify() WHERE invariant = 'closed_period'");
        assert!(found.contains(detail), "{found}");
        wallet.execute("ROLLBACK");
    }
}

#[test]
fn closed_figures_hold_while_late_events_keep_posting() {
    let wallet = Wallet::install();
    let stop = AtomicBool::new(false);
    let mut operator = wallet.connect_as("wallet_operator");
    let mut poster = wallet.connect();
    let mut closed = Vec::new();
    std::thread::scope(|scope| {
        let _stop = SetOnDrop(&stop);
        scope.spawn(|| {
            for number in (1..).take_while(|_| !stop.load(Ordering::SeqCst)) {
                let time = format!("'2026-01-01'::date + {}", number % 9);
                poster.insert_event_at(&build_credit(number, [1, 2, 3]), &time);
            }
        });
        for day in 2..10 {
            let head = operator.count_rows("wallet.ledger_transactions");
            wallet_tests::wait_until("more has posted", || {
                operator.count_rows("wallet.ledger_transactions") > head + 9
            });
            let period = format!("NULL, '2026-01-0{day}'");
            operator.execute(&format!("SELECT wallet.close_period('2026-01-0{day}')"));
            closed.push((list_booked_figures(&mut operator, &period), period));
        }
    });
    for (figures, period) in closed {
        assert_eq!(list_booked_figures(&mut operator, &period), figures);
    }
    assert_eq!(operator.query_rows("SELECT * FROM wallet.verify()"), [""; 0]);

    let mut stale = wallet.connect();
    stale.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    wallet.connect().insert_event_at(&build_credit(1_000_000, [1, 2, 3]), "'2026-02-01'");
    assert_eq!(stale.expect_error(CLOSE_MARCH).code().code(), "40001");
}

/// The model is the contract's sentence, in plain SQL over the whole journal.
#[test]
fn booked_figures_the_bridge_and_ageing_agree_with_the_definition() {
    let mut wallet = Wallet::install();
    let mut random = fastrand::Rng::with_seed(7);
    let mut moments = vec!["'-infinity'".to_owned(), "'2026-01-20'".to_owned(), "'2026-02-10'".to_owned()];
    for (part, events) in load_sample_events().chunks(240).enumerate() {
        for event in events {
            let time = match random.u8(..4) {
                0 => "NULL".to_owned(),
                1 => "clock_timestamp() + '1 hour'".to_owned(),
                2 => "clock_timestamp() - '20 milliseconds'::interval".to_owned(),
                _ => format!("'2026-01-01'::date + {}", random.u8(..60)),
            };
            wallet.insert_event_at(event, &time);
        }
        moments.push(wallet.query_scalar("SELECT quote_literal(clock_timestamp())"));
        if part < 3 {
            wallet.execute(&format!("SELECT wallet.close_period({}, true)", moments[[1, 2, 4][part]]));
        }
    }
    moments.push("'infinity'".to_owned());
    wallet.execute(
        "CREATE TABLE model AS SELECT account_id, change, CASE WHEN EXISTS (
             SELECT FROM wallet.closed_periods c WHERE c.seq < j.seq AND least(occurred_at, created_at) < c.until)
             THEN created_at ELSE least(occurred_at, created_at) END AS at FROM wallet.journal j",
    );
    let sum = |column: &str, filter: &str| format!("coalesce(sum({column}) FILTER (WHERE {filter}), 0.00)");
    let mut analyst = wallet.connect_as("wallet_analyst");
    analyst.execute("BEGIN READ ONLY");
    for (from, to) in moments.iter().zip(&moments[1..]).chain(moments.iter().zip(&moments[3..])) {
        let within = format!("at >= {from} AND at < {to}");
        let sums = [
            sum("change", &format!("at < {from}")),
            sum("-change", &format!("change < 0 AND {within}")),
            sum("change", &format!("change > 0 AND {within}")),
            sum("change", &format!("at < {to}")),
        ]
        .join(", ");
        let model = wallet
            .query_rows(&format!("SELECT account_id, {sums} FROM model GROUP BY 1 HAVING min(at) < {to} ORDER BY 1"));
        assert_eq!(list_booked_figures(&mut analyst, &format!("{from}, {to}")), model, "{from} {to}");
        let bridged = format!(
            "SELECT account_id, sum(opening), sum(debit), sum(credit), sum(closing) FROM (
                 SELECT {FIGURES} FROM wallet.trial_balance({from}, {to})
                 UNION ALL SELECT {FIGURES} FROM wallet.bridge({from}, {to})) parts GROUP BY 1 ORDER BY 1"
        );
        assert_eq!(analyst.query_rows(&bridged), model);
        if to != "'infinity'" {
            assert_eq!(
                analyst.query_rows(&format!(
                    "SELECT account_id, sum(owed) FROM wallet.ageing({to}) GROUP BY 1 ORDER BY 1"
                )),
                analyst.query_rows(&format!(
                    "SELECT account_id, closing FROM wallet.trial_balance(NULL, {to}, 'booked')
                     WHERE holder_id IS NOT NULL AND closing <> 0 ORDER BY 1"
                ))
            );
        }
    }
    wallet.assert_invariants();
}

#[test]
fn a_payout_settles_the_oldest_and_an_adjustment_keeps_its_accruals_age() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(2, [0, 50_00, 200_00]), "'2026-02-01'");
    wallet.insert_event_at(&build_credit(1, [0, 50_00, 100_00]), "'2026-01-01'");
    wallet.insert_event_at(&build_payout(7, &[(8, AGENT, 130_00)]), "'2026-02-10'");
    assert_eq!(list_ageing(&mut wallet, "'2026-02-10'"), ["1|40|100.00", "2|9|200.00"]);
    assert_eq!(list_ageing(&mut wallet, "'2026-02-11'"), ["2|10|170.00"]);
    wallet.insert_event_at(&build_payout(9, &[(10, AGENT, 170_00)]), "'2026-02-12'");
    wallet.insert_event_at(&build_adjustment(1, 2, [50_00, 100_00], 5_00), "'2026-02-13'");
    assert_eq!(list_ageing(&mut wallet, "'2026-03-01'"), ["1|59|5.00"]);
    wallet.execute(&format!("SELECT wallet.set_agency_name('{AGENCY}', 'Агентство')"));
    assert_eq!(
        wallet.query_rows("SELECT holder_name, owed FROM wallet.ageing() WHERE account_kind = 'AgencyCommission'"),
        ["Агентство|45.00", "Агентство|50.00"]
    );
}

#[test]
fn an_operator_names_and_renames_an_agency() {
    let wallet = Wallet::install();
    let mut operator = wallet.connect_as("wallet_operator");
    let call = |name: &str| format!("SELECT wallet.set_agency_name('{AGENCY}', {name})");
    for (name, shown) in [("'Первое'", &["Первое"][..]), ("' Второе '", &["Второе"]), ("NULL", &[])]
    {
        operator.execute(&call(name));
        assert_eq!(operator.query_rows("SELECT name FROM wallet.agency_names"), shown);
    }
    for bad in ["' '", "repeat('я', 501)"] {
        assert!(operator.expect_error(&call(bad)).message().starts_with("WALLET_PAYLOAD_INVALID"));
    }
    assert_eq!(operator.count_rows("wallet.operator_log"), 3);
}

#[test]
fn a_payout_settles_the_accrual_that_it_names_and_a_reversal_what_it_reverses() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(1, [0, 0, 100_00]), "now() - interval '20 days'");
    wallet.insert_event_at(&build_credit(2, [0, 0, 200_00]), "now() - interval '10 days'");
    wallet.insert_events(&[
        build_payout(7, &[(8, AGENT, 150_00)]).with_field("/Items/0/AccrualId", &format!("\"{}\"", build_id(2)))
    ]);
    let account = wallet.get_account_id("AgentCommission", AGENT);
    wallet.post_event(&build_manual_adjustment("bonus", &account, 7_00));
    assert_eq!(list_ageing(&mut wallet, "NULL"), ["1|20|100.00", "2|10|50.00", "|0|7.00"]);
    wallet.execute(&format!(
        "SELECT wallet.reverse_adjustment(id, 'A slip', '{ADMIN}') FROM wallet.ledger_transactions WHERE seq = 4"
    ));
    assert_eq!(list_ageing(&mut wallet, "NULL"), ["1|20|100.00", "2|10|50.00"]);
}
