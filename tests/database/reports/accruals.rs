//! `wallet.accruals`, and the allocation of payouts that it shares with ageing.

use super::support::*;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::operator::{build_agent_adjustment, format_cover_call};
use wallet_tests::wallet::Wallet;

#[test]
fn an_accrual_shows_each_holders_current_share_and_what_is_paid_of_it() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&with_id(&build_credit(1, [1_00, 2_00, 7_00]), "/DealId", build_id(7)), "'2026-03-05Z'");
    wallet.insert_events(&[
        build_adjustment(1, 4, [2_00, 7_00], 50),
        build_payout(2, &[(3, AGENT, 3_00)]),
        build_referral(4, 5_00, "Pending", "Approved"),
        build_referral(5, 6_00, "Pending", "Approved"),
        build_referral(5, 6_00, "Approved", "Cancelled"),
    ]);
    assert_eq!(
        wallet.connect_as("wallet_analyst").query_rows(
            "BEGIN READ ONLY;
             SELECT kind, right(deal_id::text, 1), account_kind, right(holder_id::text, 2), version,
                    booked_at = '2026-03-05Z', credited, paid, outstanding FROM wallet.accruals ORDER BY 3"
        ),
        [
            "Commission|7|AgencyCommission|c1|4|t|1.50|0.00|1.50",
            "Commission|7|AgentCommission|a1|4|t|7.50|3.00|4.50",
            "Referral||ReferralCommission|b1||f|5.00|0.00|5.00"
        ]
    );
}

#[test]
fn a_reversed_debit_gives_the_accrual_back_with_its_age() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(1, [0, 0, 1000_00]), "now() - interval '30 days'");
    for kopecks in [-600_00, -1000_00] {
        assert_eq!(wallet.post_event(&build_agent_adjustment(&kopecks.to_string(), kopecks)), "posted");
        assert_eq!(list_accruals(&mut wallet)[0].split('|').nth(2), Some(format_roubles(-kopecks).as_str()));
        reverse_adjustment(&mut wallet, "idempotency_key IS NOT NULL");
        assert_eq!(list_ageing(&mut wallet, "NULL"), ["1|30|1000.00"]);
        assert_eq!(list_accruals(&mut wallet), ["1|1000.00|0.00|1000.00"]);
    }
}

#[test]
fn a_reversed_write_off_settles_the_accrual_that_its_payout_names() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_named_payout(10, 2, 70_00)]);
    assert_eq!(wallet.call_action(&format_cover_call(1)), "posted");
    wallet.insert_event_at(&build_credit(1, [0, 0, 100_00]), "now() - interval '20 days'");
    wallet.insert_event_at(&build_credit(2, [0, 0, 70_00]), "now() - interval '10 days'");
    reverse_adjustment(&mut wallet, "adjustment_kind = 'WriteOff'");
    assert_eq!(list_ageing(&mut wallet, "NULL"), ["1|20|100.00"]);
    assert_eq!(list_accruals(&mut wallet), ["1|100.00|0.00|100.00", "2|70.00|70.00|0.00"]);
}

fn assert_pages_match_ageing(wallet: &mut Wallet, user: uuid::Uuid) {
    let user = format!("'{user}'");
    for (moment, holder, row_limit) in
        [("now()", "NULL", 3), ("now()", "NULL", 70), ("now()", &user, 2), ("current_date - 1", "NULL", 4)]
    {
        assert_eq!(
            wallet.query_rows(&format!(
                "SELECT * FROM wallet_internal.list_ageing_rows({moment}, {holder}, {row_limit})"
            )),
            wallet.query_rows(&format!(
                "SELECT * FROM wallet.ageing({moment}) WHERE holder_id = coalesce({holder}, holder_id)
                 ORDER BY account_kind, holder_id, since DESC, accrual_id, owed LIMIT {row_limit}"
            ))
        );
    }
}

#[test]
fn accruals_equal_ageing_on_random_histories_with_and_without_a_checkpoint() {
    for seed in 0..3 {
        let (mut wallet, mut history) = (Wallet::install(), HistoryGenerator::new(seed, 3));
        let facts = history.generate_mixed(360);
        let accruals: Vec<Accrual> = facts
            .iter()
            .filter_map(|fact| if let Fact::Credit(accrual, _) = fact { Some(*accrual) } else { None })
            .collect();
        for (part, facts) in facts.chunks(120).enumerate() {
            for fact in facts {
                let mut event = fact.to_event();
                // With seed 0 the first user is never paid. Half of the items name an accrual.
                if let Fact::Payout { items, .. } = fact {
                    if items.iter().any(|(_, user, _)| *user == history.users[0]) && seed == 0 {
                        continue;
                    }
                    for index in (0..items.len()).step_by(2) {
                        let accrual = accruals[history.rng.usize(..accruals.len())];
                        event = with_id(&event, &format!("/Items/{index}/AccrualId"), accrual.id);
                    }
                }
                let is_late = history.rng.u8(..10) == 0;
                wallet.insert_event_at(&event, if is_late { "current_date - 3" } else { "NULL" });
            }
            assert!(
                seed == 0 || (0..20).filter(|_| restate_random_source(&mut wallet, &mut history, facts)).count() > 0
            );
            assert_accruals_match_ageing(&mut wallet);
            assert_pages_match_ageing(&mut wallet, history.users[part % 3]);
            wallet.execute("SELECT wallet.maintain()");
            if part == 1 {
                let account = wallet.get_account_id("AgencyCommission", history.agencies[0]);
                let debit = build_manual_adjustment("k", &account, -1_000_000_00).with_field("/DespiteLetters", "true");
                assert_eq!(wallet.post_event(&debit), "posted");
                assert_accruals_match_ageing(&mut wallet);
            }
        }
        reverse_adjustment(&mut wallet, "idempotency_key = 'k'");
        assert_accruals_match_ageing(&mut wallet);
    }
}
