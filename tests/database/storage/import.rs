//! A backfill from topics, from an extract and from both, against the model.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ops::Range;
use uuid::Uuid;
use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::memory::PeakMemorySampler;
use wallet_tests::model::{Balances, Model};
use wallet_tests::session::{Session, to_insert_parameters};
use wallet_tests::wait_until;
use wallet_tests::wallet::{DumpFormat, Wallet};

const HEADER: &str = "kind,source_id,recipient_type,recipient_id,amount,date,version\n";
const APRIL: &str = "'2026-04-01Z'";
const JOURNAL: &str = "SELECT operation_kind, created_at FROM wallet.ledger_transactions ORDER BY seq";

/// Facts, one at noon of each day from the start of 2025.
struct DatedHistory {
    generator: HistoryGenerator,
    facts: Vec<Fact>,
}

impl DatedHistory {
    fn new(seed: u64) -> Self {
        println!("seed {seed}");
        let mut generator = HistoryGenerator::new(seed, [2, 5, 40][seed as usize % 3]);
        Self { facts: generator.generate_mixed(300), generator }
    }

    fn format_midnight_before(day: usize) -> String {
        format!("to_timestamp({})", 1_735_689_600 + day * 86_400)
    }

    /// In any order, and some of them twice.
    fn deliver(&mut self, session: &mut Session, days: Range<usize>) {
        let mut days: Vec<usize> = days.clone().chain(days.step_by(3)).collect();
        self.generator.rng.shuffle(&mut days);
        let events: Vec<Event> = days.iter().map(|day| self.facts[*day].to_event()).collect();
        let times: Vec<i64> = days.iter().map(|day| (1_735_732_800 + *day as i64 * 86_400) * 1000).collect();
        let (topics, payloads) = to_insert_parameters(&events);
        let sql = "INSERT INTO wallet.inbox (topic, payload, kafka_timestamp_ms)
                   SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[])";
        session.client.execute(sql, &[&topics, &payloads, &times]).unwrap();
    }

    /// What the rewards service holds before that day.
    fn build_extract(&self, until: usize, with_versions: bool) -> String {
        let mut sources = BTreeMap::new();
        for (day, fact) in self.facts[..until].iter().enumerate() {
            match fact {
                Fact::Credit(Accrual { id, agency, agent }, [platform, to_agency, to_agent]) => {
                    let rows = vec![
                        ("Platform", None, *platform),
                        ("Agency", Some(*agency), *to_agency),
                        ("Agent", Some(*agent), *to_agent),
                    ];
                    sources.insert(*id, ("Commission", day, Some(1), rows));
                }
                Fact::Adjustment { accrual, version, to_agent, .. } => {
                    let (_, _, newest, rows) = sources.get_mut(&accrual.id).unwrap();
                    (*newest, rows[1].2, rows[2].2) = (Some(*version), rows[1].2 - to_agent, rows[2].2 + to_agent);
                }
                Fact::Referral { id, partner, amount, to: "Approved", .. } => {
                    sources.insert(*id, ("Referral", day, None, vec![("Partner", Some(*partner), *amount)]));
                }
                Fact::Referral { id, to: "Cancelled", .. } => drop(sources.remove(id)),
                Fact::Payout { kind, status: "Paid", items, .. } => {
                    let recipient = if *kind == "AgentCommission" { "Agent" } else { "Partner" };
                    for (id, user, amount) in items {
                        sources.insert(*id, ("Payout", day, None, vec![(recipient, Some(*user), *amount)]));
                    }
                }
                Fact::Referral { .. } | Fact::Payout { .. } => {}
            }
        }
        let mut file = HEADER.to_owned();
        for (id, (kind, day, version, rows)) in sources {
            let (date, version) = (format_date(day), format_optional(version.filter(|_| with_versions)));
            for (recipient, holder, amount) in rows {
                file += &format!(
                    "{kind},{id},{recipient},{},{},{date},{version}\n",
                    format_optional(holder),
                    format_roubles(amount)
                );
            }
        }
        file
    }
}

/// As an accountant types it.
fn format_date(mut day: usize) -> String {
    for (month, days) in (1..).zip([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
        if day < days {
            return format!("{:02}.{month:02}.2025", day + 1);
        }
        day -= days;
    }
    panic!("the history is shorter than a year")
}

fn format_optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn begin_import() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.execute("SET TIME ZONE UTC; SELECT wallet.begin_import()");
    wallet
}

fn load_extract(session: &mut Session, file: &str) {
    session.execute(&format!(
        "DROP TABLE IF EXISTS pg_temp.rewards; CREATE TEMP TABLE rewards AS SELECT convert_to('{file}', 'UTF8')"
    ));
}

fn stage_extract(session: &mut Session, file: &str, as_of: &str) {
    load_extract(session, file);
    session.execute(&format!("SELECT wallet.import_extract('rewards', {as_of})"));
}

fn finish_import(session: &mut Session) -> Value {
    serde_json::from_str(&session.query_scalar("SELECT wallet.finish_import()")).unwrap()
}

/// An extract opens no account for a referral that came and went.
fn remove_zero_balances(mut balances: Balances) -> Balances {
    balances.retain(|_, balance| *balance != 0);
    balances
}

#[track_caller]
fn assert_matches_history(wallet: &mut Wallet, history: &DatedHistory, days: usize) {
    let letters = wallet.query_rows("SELECT detail FROM wallet.dead_letters WHERE state IN ('waiting', 'rejected')");
    assert_eq!(letters, [""; 0]);
    assert_eq!(
        remove_zero_balances(wallet.get_balances()),
        remove_zero_balances(Model::from_facts(&history.facts[..days]).balances)
    );
    load_extract(wallet, &history.build_extract(days, true));
    assert_eq!(wallet.query_rows("SELECT * FROM wallet.reconcile('rewards', NULL, NULL)"), [""; 0]);
    wallet.assert_invariants();
}

fn get_agent_kopecks(session: &mut Session) -> i64 {
    session.get_balances()[&("AgentCommission".to_owned(), Some(AGENT))]
}

fn format_commission_rows(number: u32, [platform, agency, agent]: [&str; 3], date: &str, version: &str) -> String {
    [("Platform,".to_owned(), platform), (format!("Agency,{AGENCY}"), agency), (format!("Agent,{AGENT}"), agent)]
        .map(|(recipient, amount)| format!("Commission,{},{recipient},{amount},{date},{version}\n", build_id(number)))
        .concat()
}

#[test]
fn topics_give_the_models_past_months_and_publish_nothing() {
    let mut wallet = begin_import();
    for seed in 0..6 {
        let mut history = DatedHistory::new(seed);
        let all = history.facts.len();
        wallet.execute("BEGIN");
        history.deliver(&mut wallet, 0..all);
        assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 0);
        let (summary, model) = (finish_import(&mut wallet), Model::from_facts(&history.facts));
        assert_eq!((&summary["posted"], &summary["letters"]), (&json!(model.transactions), &json!([])));
        assert_eq!(wallet.count_rows("wallet.ledger_transactions WHERE created_at - occurred_at > '1 ms'"), 0);

        for (first, end) in [(0, 31), (59, 90), (212, 243)] {
            let period = format!(
                "{}, {}",
                DatedHistory::format_midnight_before(first),
                DatedHistory::format_midnight_before(end)
            );
            for (column, day) in [("opening", first), ("closing", end)] {
                let sql = format!(
                    "SELECT account_kind, holder_id, ({column} * 100)::bigint FROM wallet.trial_balance({period})"
                );
                let rows = wallet.client.query(&sql, &[]).unwrap();
                let figures = rows.iter().map(|row| ((row.get(0), row.get(1)), row.get(2))).collect();
                assert_eq!(
                    remove_zero_balances(figures),
                    remove_zero_balances(Model::from_facts(&history.facts[..day]).balances)
                );
            }
            let lines = wallet.count_rows(&format!(
                "wallet.wallet_accounts a, wallet.statement(a.id, {period}) s
                 WHERE a.account_kind NOT LIKE 'Platform%' AND s.transaction_id IS NOT NULL"
            ));
            assert_eq!(lines, Model::from_facts(&history.facts[first..end]).holder_entries);
        }
        history.deliver(&mut wallet, 0..all);
        assert_matches_history(&mut wallet, &history, all);
        assert_eq!(wallet.count_rows("wallet_cdc.outbox"), 0);
        wallet.execute("ROLLBACK");
    }
}

#[test]
fn an_extract_alone_or_overlapping_the_topics_gives_the_models_balances_permanently() {
    let mut wallet = begin_import();
    for seed in 0..24 {
        let mut history = DatedHistory::new(seed);
        let (all, taken) = (history.facts.len(), history.generator.rng.usize(100..280));
        // Retention may cut between an approval and its cancellation.
        let cancels = |fact: &Fact| matches!(fact, Fact::Referral { from: "Approved", .. });
        let retained = history.facts[..taken].iter().position(cancels).unwrap_or(50);
        wallet.execute("BEGIN");
        stage_extract(
            &mut wallet,
            &history.build_extract(taken, seed % 2 == 0),
            &DatedHistory::format_midnight_before(taken),
        );
        let has_topics = seed % 4 < 2;
        if has_topics {
            history.deliver(&mut wallet, retained..all);
        }
        let summary = finish_import(&mut wallet);
        assert_eq!(summary["covered"].as_i64() > Some(0), has_topics, "{summary}");
        assert_matches_history(&mut wallet, &history, if has_topics { all } else { taken });
        assert_eq!(wallet.count_rows("wallet_cdc.outbox"), 0);
        for first in [retained, 0] {
            history.deliver(&mut wallet, first..all);
            assert_matches_history(&mut wallet, &history, all);
        }
        wallet.execute("ROLLBACK");
    }
}

#[test]
fn a_row_covers_its_own_events_and_no_others() {
    let mut wallet = begin_import();
    let rows = format_commission_rows(1, ["10", "20", "70"], "05.03.2026", "2")
        + &format_commission_rows(2, ["0", "5", "5"], "06.03.2026", "");
    stage_extract(&mut wallet, &format!("{HEADER}{rows}"), APRIL);
    wallet.insert_event_at(&build_credit(1, [10_00, 27_00, 63_00]), "'2026-03-05 10:00Z'");
    wallet.insert_event_at(&build_adjustment(2, 2, [6_00, 4_00], 1_00), "'2026-03-07Z'");
    let summary = finish_import(&mut wallet);
    assert_eq!([&summary["posted"], &summary["covered"], &summary["duplicates"]], [2, 2, 0]);
    assert_eq!(wallet.query_rows(JOURNAL)[0], "CommissionCredit|2026-03-04 21:00:00+00");

    assert_eq!(wallet.post_event(&build_adjustment(1, 2, [27_00, 63_00], 7_00)), "duplicate");
    assert_eq!(
        wallet.post_event(&build_adjustment(2, 2, [6_00, 4_00], 1_00)),
        "duplicate",
        "it has come again with no time"
    );
    let other_agent =
        Fact::Credit(Accrual { agent: OTHER_AGENT, ..build_accrual(1) }, [10_00, 27_00, 63_00]).to_event();
    for other in [build_credit(1, [10_00, 27_00, 63_01]), other_agent] {
        assert!(wallet.post_event(&other).starts_with("WALLET_IDEMPOTENCY_CONFLICT"));
    }
    assert_eq!(get_agent_kopecks(&mut wallet), 75_00);
    wallet.insert_event_at(&build_adjustment(1, 3, [20_00, 70_00], 1), "'2026-03-20Z'");
    wallet.insert_event_at(&build_adjustment(2, 3, [5_00, 5_00], 2), APRIL);
    assert_eq!((get_agent_kopecks(&mut wallet), wallet.count_open_dead_letters()), (75_03, 0));
    wallet.dump_and_restore(DumpFormat::Plain).assert_invariants();
}

#[test]
fn an_adjustment_that_may_precede_a_row_with_no_version_waits_for_another_version_or_a_retry_by_id() {
    let mut wallet = begin_import();
    let rows = [1, 2, 3].map(|number| format_commission_rows(number, ["0", "3", "7"], "05.03.2026", "")).concat();
    stage_extract(&mut wallet, &format!("{HEADER}{rows}Opening,,Partner,{PARTNER},50,,\n"), APRIL);
    finish_import(&mut wallet);
    let mut deliver = |accrual_number, version, old_agent_kopecks: i64| {
        let old_shares = [10_00 - old_agent_kopecks, old_agent_kopecks];
        wallet.insert_event_at(&build_adjustment(accrual_number, version, old_shares, 1_00), "now()");
        (get_agent_kopecks(&mut wallet), wallet.count_open_dead_letters())
    };
    // Each row includes versions 2 and 3, which took the agent's share from 5 to 7.
    assert_eq!([deliver(1, 2, 5_00), deliver(1, 3, 6_00)], [(21_00, 1), (21_00, 0)]);
    assert_eq!([deliver(2, 5, 8_00), deliver(2, 4, 7_00)], [(21_00, 1), (23_00, 0)]);
    assert_eq!(deliver(3, 5, 8_00), (23_00, 1));

    wallet.execute("SELECT wallet.retry_dead_letters()");
    assert_eq!(get_agent_kopecks(&mut wallet), 23_00);
    wallet.execute("SELECT wallet.retry_dead_letters(3)");
    assert_eq!((get_agent_kopecks(&mut wallet), wallet.count_open_dead_letters()), (25_00, 0));
    wallet.assert_invariants();
}

#[test]
fn an_event_with_no_time_after_opening_balances_posts_and_raises_a_warning() {
    let mut wallet = begin_import();
    stage_extract(&mut wallet, &format!("{HEADER}Opening,,Agent,{AGENT},100,,\n"), APRIL);
    finish_import(&mut wallet);
    wallet.insert_event_at(&build_credit(1, [0, 0, 1]), "now()");
    wallet.insert_events(&[build_user_display(AGENT, "Агент", None, 1)]);
    assert_eq!(wallet.get_health_status("event_times"), "ok");
    assert_eq!(wallet.post_event(&build_credit(2, [0, 0, 1])), "posted");
    assert_eq!(wallet.get_health_status("event_times"), "warning");
}

#[test]
fn a_row_keeps_its_own_ids_and_inherits_the_others_from_the_events_that_it_covers() {
    let mut wallet = begin_import();
    let [deal, other_deal, receipt] = [71, 72, 73].map(build_id);
    let format_row = |kind: &str, number: u32, amount: &str, date: &str, deal_id: &str| {
        format!("{kind},{},Agent,{AGENT},{amount},{date},{deal_id}\n", build_id(number))
    };
    let rows = [
        "kind,source_id,recipient_type,recipient_id,amount,date,deal_id\n".to_owned(),
        format_row("Commission", 1, "5", "05.03.2026", ""),
        format_row("Commission", 2, "5", "05.03.2026", &other_deal.to_string()),
        format_row("Commission", 3, "5", "05.03.2026", ""),
        format_row("Commission", 4, "5", "05.03.2026", ""),
        format_row("Payout", 5, "1", "06.03.2026", ""),
        format_row("Payout", 6, "100", "06.03.2026", ""),
    ];
    let with_ids =
        |event: Event| event.with_field("/DealId", &format!("\"{deal}\"")).with_field("/Reference", "\"Д-1\"");
    wallet.insert_event_at(&build_credit(1, [0, 0, 5_00]), "'2026-03-01Z'");
    stage_extract(&mut wallet, &rows.concat(), APRIL);
    for event in [
        with_ids(build_credit(1, [0, 0, 5_00])),
        with_ids(build_credit(2, [0, 0, 5_00])).with_field("/ReceiptId", &format!("\"{receipt}\"")),
        // This one conflicts with its row.
        with_ids(build_credit(3, [0, 0, 6_00])),
        build_payout(7, &[(5, AGENT, 1_00), (6, AGENT, 100_00)]).with_field("/Reference", "\"П-1\""),
    ] {
        wallet.insert_event_at(&event, "'2026-03-07Z'");
    }
    assert_eq!(finish_import(&mut wallet)["waiting"], 1);
    // The second payout posts from its dead letter.
    wallet.insert_events(&[build_credit(8, [0, 0, 100_00])]);

    let order = build_id(7);
    assert_eq!(
        wallet.query_rows(
            "SELECT deal_id, receipt_id, payout_order_id, reference FROM wallet.ledger_transactions ORDER BY source_id"
        ),
        [
            format!("{deal}|||Д-1"),
            format!("{other_deal}|{receipt}||Д-1"),
            "|||".to_owned(),
            "|||".to_owned(),
            format!("||{order}|П-1"),
            format!("||{order}|П-1"),
            "|||".to_owned(),
        ]
    );
    wallet.assert_invariants();
}

#[test]
fn what_an_opening_balance_may_hold_posts_only_by_a_retry_by_id() {
    let mut wallet = begin_import();
    let openings = format!("Opening,,Agent,{AGENT},100,,\nOpening,,Partner,{PARTNER},50,,\n");
    let rows = format_commission_rows(1, ["0", "0", "7"], "05.03.2026", "1");
    stage_extract(&mut wallet, &format!("{HEADER}{rows}{openings}"), APRIL);
    let (covered, old, new) =
        (build_credit(1, [0, 0, 7_00]), build_credit(2, [0, 0, 20_00]), build_credit(3, [0, 0, 3_00]));
    wallet.insert_event_at(&covered, "'2026-03-05Z'");
    wallet.insert_event_at(&old, "'2026-03-31 23:59Z'");
    wallet.insert_event_at(&new, APRIL);
    let summary = finish_import(&mut wallet);
    assert_eq!([&summary["posted"], &summary["covered"], &summary["rejected"]], [4, 1, 1]);
    assert_eq!(summary["letters"][0]["error_code"], "WALLET_BEFORE_CUTOVER");
    assert!(wallet.query_rows(JOURNAL)[..2].iter().all(|row| row.starts_with("OpeningBalance|2026-03-04")));
    assert_eq!(wallet.query_rows(&format!("SELECT * FROM wallet.reconcile('rewards', NULL, {APRIL})")), [""; 0]);

    wallet.insert_event_at(&old, "now()");
    wallet.insert_events(std::slice::from_ref(&old));
    assert!(wallet.post_event(&old).starts_with("WALLET_BEFORE_CUTOVER"));
    let later = [build_adjustment(8, 2, [0, 10_00], -1_00), build_referral(9, 15_00, "Approved", "Cancelled")];
    wallet.insert_events(&later);
    wallet.execute("SELECT wallet.retry_dead_letters()");
    assert_eq!(get_agent_kopecks(&mut wallet), 110_00);
    assert_eq!(
        wallet.query_rows("SELECT state FROM wallet.dead_letters ORDER BY id"),
        ["rejected", "waiting", "waiting"]
    );

    wallet.execute("SELECT wallet.retry_dead_letters('{1, 2, 3}'::bigint[])");
    wallet.insert_event_at(&old, "'2026-03-31 23:59Z'");
    wallet.insert_events(&later);
    assert_eq!(wallet.count_open_dead_letters(), 0);
    assert_eq!(
        wallet.get_balances_by_kind(),
        ["AgencyCommission|1.00", "AgentCommission|129.00", "PlatformSettlement|-165.00", "ReferralCommission|35.00"]
    );
    wallet.assert_invariants();
}

#[test]
fn an_invalid_extract_is_refused_by_line_and_stages_nothing() {
    let mut wallet = begin_import();
    let referral = |date: &str| format!("Referral,{},Partner,{PARTNER},1,{date},\n", build_id(2));
    let agent = |user: Uuid, version| format!("Commission,{},Agent,{user},1,01.03.2026,{version}\n", build_id(3));
    for (rows, expected_error) in [
        (referral(""), "line 5 of the extract: it has no date"),
        (referral("02.04.2026"), "line 5 of the extract: its date is after as_of"),
        (referral("03/02/2026"), "line 5"),
        (agent(AGENT, 1) + &agent(OTHER_AGENT, 1), "line 5 of the extract: its source has another recipient"),
        (agent(AGENT, 1) + &agent(AGENCY, 2).replace("Agent", "Agency"), "more than one version"),
    ] {
        load_extract(
            &mut wallet,
            &format!("{HEADER}{}{rows}", format_commission_rows(1, ["1", "1", "1"], "01.03.2026", "1")),
        );
        let error = wallet.expect_error(&format!("SELECT wallet.import_extract('rewards', {APRIL})"));
        assert!(
            error.message().starts_with("WALLET_PAYLOAD_INVALID") && error.message().contains(expected_error),
            "{error}"
        );
    }
    for as_of in ["NULL", "'infinity'", "now() + '1 hour'"] {
        assert!(
            wallet
                .expect_error(&format!("SELECT wallet.import_extract('rewards', {as_of})"))
                .message()
                .contains("as_of")
        );
    }
    assert_eq!(wallet.count_rows("wallet.import_stage"), 0);
}

#[test]
fn a_record_with_no_time_is_named_and_the_summary_says_what_did_not_post() {
    let mut wallet = begin_import();
    wallet.insert_events(&[build_user_display(AGENT, "Агент", None, 1), Event::new(MONEY_RECEIVED, "junk")]);
    wallet.insert_event_at(&build_payout(3, &[(4, AGENT, 9_00)]), "'2026-03-01Z'");
    wallet.insert_event_at(&build_payout(5, &[(6, AGENT, 1_00)]), "'2026-01-01Z'");
    wallet.insert_events(&[build_credit(1, [0, 0, 1_00]).with_field("/OccurredAt", "\"2026-02-01T03:00:00\"")]);
    let error = wallet.expect_error("SELECT wallet.finish_import()");
    let named =
        format!("1 staged record(s) have no time. The first is id 5 of wallet.import_stage, on {MONEY_RECEIVED}");
    assert!(error.message().contains(&named) && error.message().contains("OccurredAt has no offset"), "{error}");
    assert!(wallet.expect_error("SELECT wallet.finish_import('infinity')").message().contains("undated_at must be"));

    wallet.execute("BEGIN");
    let summary: Value =
        serde_json::from_str(&wallet.query_scalar("SELECT wallet.finish_import('2025-12-31')")).unwrap();
    assert_eq!(
        wallet.query_rows(JOURNAL),
        ["CommissionCredit|2025-12-31 00:00:00+00", "PayoutDebit|2026-01-01 00:00:00+00"]
    );
    assert_eq!(
        summary["time_faults"],
        json!([{"topic": MONEY_RECEIVED, "cause": "OccurredAt has no offset from UTC", "events": 1}])
    );
    wallet.execute("ROLLBACK");

    let mapping = json!({"event": "commission_credit", "time_zone": "Europe/Moscow"});
    wallet.execute(&format!("SELECT wallet.set_mapping('{MONEY_RECEIVED}', '{mapping}')"));
    let summary = finish_import(&mut wallet);
    assert_eq!(
        wallet.query_rows(JOURNAL),
        ["CommissionCredit|2026-02-01 00:00:00+00", "PayoutDebit|2026-02-01 00:00:00.000001+00"]
    );
    let group = summary["letters"].as_array().unwrap().iter().map(|group| [&group["state"], &group["error_code"]]);
    assert_eq!(
        group.collect::<Vec<_>>(),
        [["rejected", "WALLET_PAYLOAD_INVALID"], ["waiting", "WALLET_BALANCE_NEGATIVE_FORBIDDEN"]]
    );
    assert_eq!((wallet.count_rows("wallet.roster"), &summary["records"]), (1, &json!(5)));
    wallet.assert_invariants();
}

#[test]
fn an_operator_begins_cancels_and_finishes_and_then_only_new_postings_are_published() {
    let mut wallet = Wallet::install();
    let mut operator = wallet.connect_as("wallet_operator");
    let health = "SELECT status, detail FROM wallet.health() WHERE check_name = 'import'";
    assert!(operator.expect_error("SELECT wallet.finish_import()").message().contains("no import is in progress"));
    operator.execute("SELECT wallet.begin_import()");
    wallet.connect_as("wallet_ingest").insert_event_at(&build_credit(1, [0, 0, 1]), "'2026-01-01Z'");
    assert!(wallet.post_event(&build_credit(2, [0, 0, 1])).starts_with("WALLET_IMPORT_IN_PROGRESS"));
    assert_eq!(operator.query_scalar(health), "warning|in progress: 1 records staged");
    stage_extract(&mut operator, &format!("{HEADER}Opening,,Agent,{AGENT},100,,\n"), APRIL);
    operator.execute("BEGIN; SELECT wallet.cancel_import(); SELECT wallet.begin_import(); COMMIT");
    assert_eq!(wallet.count_rows("wallet.import_stage"), 0);

    wallet.insert_event_at(&build_credit(3, [0, 0, 5]), "'2026-01-01Z'");
    assert_eq!(finish_import(&mut operator)["posted"], 1, "the cancelled extract's cutover is forgotten");
    assert!(operator.query_scalar(health).starts_with("ok|ended at seq 1 on "));
    assert!(operator.expect_error("SELECT wallet.begin_import()").message().starts_with("WALLET_PROTECTED"));
    assert_eq!(
        wallet.query_rows("SELECT action FROM wallet.operator_log ORDER BY id"),
        ["begin_import", "import_extract", "cancel_import", "begin_import", "finish_import"]
    );

    wallet.insert_event_at(&build_credit(4, [0, 0, 10]), "'2026-01-02Z'");
    assert_eq!(wallet.count_rows("wallet.ledger_transactions WHERE created_at > now() - interval '1 hour'"), 1);
    assert_eq!((get_agent_kopecks(&mut wallet), wallet.count_rows("wallet_cdc.outbox")), (15, 1));
    assert_eq!(operator.query_scalar("SELECT wallet.republish(), wallet.republish(from_seq => 1)"), "1|2");
}

#[test]
fn an_import_survives_a_dump_and_crashes_of_the_server_and_shows_its_progress() {
    let cluster = Cluster::create(&[]);
    let (mut wallet, mut history) = (Wallet::install_on(cluster.clone()), DatedHistory::new(1));
    let crash = |wallet: &mut Wallet| {
        cluster.crash();
        wallet.reconnect();
    };
    wallet.execute("SELECT wallet.begin_import()");
    crash(&mut wallet);
    let all = history.facts.len();
    stage_extract(&mut wallet, &history.build_extract(100, true), &DatedHistory::format_midnight_before(100));
    history.deliver(&mut wallet, 50..all);
    let staged = wallet.count_rows("wallet.import_stage");
    crash(&mut wallet);
    let mut copy = wallet.dump_and_restore(DumpFormat::Parallel);

    // This stops it after its last record, where it writes to the log.
    wallet.execute(
        "BEGIN; SET LOCAL session_replication_role = replica;
         INSERT INTO wallet.operator_log (id, action_id, at, login, action, subject)
         SELECT last_log_id + 1, gen_random_uuid(), now(), '', '', '' FROM wallet.ledger_state",
    );
    let (mut finisher, mut observer) = (wallet.connect(), wallet.connect());
    let finishing = std::thread::spawn(move || finisher.try_query_rows("SELECT wallet.finish_import()"));
    wait_until("health shows the progress", || {
        let detail = observer.query_scalar("SELECT detail FROM wallet.health() WHERE check_name = 'import'");
        detail.ends_with(&format!("posted {staged} of {staged}"))
    });
    // Its unfinished rows reach the disk.
    observer.execute("CHECKPOINT");
    crash(&mut wallet);
    assert!(finishing.join().unwrap().is_err());
    assert_eq!(
        (wallet.count_rows("wallet.ledger_transactions"), wallet.count_rows("wallet.import_stage")),
        (0, staged)
    );

    copy.reconnect();
    assert_eq!(finish_import(&mut wallet), finish_import(&mut copy));
    crash(&mut wallet);
    for wallet in [&mut wallet, &mut copy] {
        wallet.reconnect();
        assert_matches_history(wallet, &history, all);
    }
}

#[test]
fn the_stage_of_a_finished_import_is_in_no_dump_and_the_daily_job_truncates_it_when_it_is_not_locked() {
    let mut wallet = begin_import();
    wallet.insert_events(&[build_user_display(AGENT, "Агент", None, 1)]);
    finish_import(&mut wallet);
    wallet.execute("SELECT wallet.begin_import()");
    wallet.insert_event_at(&build_credit(1, [0, 0, 5]), APRIL);
    let (mut operator, mut reader) = (wallet.connect_as("wallet_operator"), wallet.connect());
    let mut count_staged_after_maintain = || {
        assert_eq!(operator.query_scalar("SELECT findings FROM wallet.maintain()"), "0");
        operator.count_rows("wallet.import_stage")
    };
    let backdate_import = "UPDATE wallet.ledger_state SET imported_at = imported_at - interval '61 minutes'";
    wallet.execute_without_guards(backdate_import);
    assert_eq!(count_staged_after_maintain(), 1, "the second import is in progress");
    assert_eq!(finish_import(&mut wallet)["posted"], 1);
    assert_eq!(count_staged_after_maintain(), 1, "a dump may have begun just before");
    let mut copy = wallet.dump_and_restore(DumpFormat::Plain);
    assert_eq!(
        (copy.count_rows("wallet.import_stage"), copy.post_event(&build_credit(2, [0, 0, 1]))),
        (0, "posted".into())
    );

    wallet.execute_without_guards(backdate_import);
    reader.execute("BEGIN; TABLE wallet.import_stage");
    assert_eq!(count_staged_after_maintain(), 1);
    reader.execute("COMMIT");
    assert_eq!(count_staged_after_maintain(), 0);
    assert_eq!(wallet.post_event(&build_credit(2, [0, 0, 1])), "posted");
    wallet.assert_invariants();
}

#[test]
fn an_extract_is_read_with_the_privileges_of_its_caller() {
    let mut wallet = begin_import();
    wallet.execute(&format!(
        "CREATE TABLE private AS SELECT convert_to('{HEADER}Opening,,Agent,{AGENT},100,,', 'UTF8') AS file"
    ));
    let mut operator = wallet.connect_as("wallet_operator");
    operator.execute(
        "CREATE FUNCTION pg_temp.file() RETURNS bytea LANGUAGE plpgsql AS 'BEGIN RETURN (TABLE public.private); END';
         CREATE TEMP VIEW rewards AS SELECT pg_temp.file()",
    );
    for extract in ["private", "rewards"] {
        let error = operator.expect_error(&format!("SELECT wallet.import_extract('{extract}', now())"));
        assert_eq!(error.message(), "permission denied for table private");
    }
    wallet.execute("GRANT SELECT ON private TO wallet_operator");
    assert_eq!(operator.query_scalar("SELECT wallet.import_extract('rewards', now())"), "1");
}

/// In one statement, a minute apart.
fn insert_credits(wallet: &mut Wallet, credits: usize, agents: usize) {
    wallet.execute(&format!(
        "INSERT INTO wallet.inbox (topic, payload, event_time)
         SELECT '{MONEY_RECEIVED}', replace(replace('{}', '{}', md5(n::text)), '{AGENT}', md5((n % {agents})::text)),
                now() - n * interval '1 minute'
         FROM generate_series(1, {credits}) n",
        build_credit(1, [1, 1, 1]).payload,
        build_id(1)
    ));
}

#[test]
fn an_import_or_a_statement_of_many_batches_writes_each_account_once_and_random_keys_in_order() {
    for is_import in [true, false] {
        let mut wallet = if is_import { begin_import() } else { Wallet::install() };
        wallet.execute("BEGIN");
        insert_credits(&mut wallet, 12_000, 7);
        if is_import {
            finish_import(&mut wallet);
        }
        let writes = "SELECT n_tup_ins + n_tup_upd FROM pg_stat_xact_user_tables WHERE relname = 'wallet_accounts'";
        assert_eq!(wallet.query_scalar(writes), "10");
        let pages = wallet.query_scalar("SELECT pg_relation_size('wallet.ledger_transactions_accrual_id_idx') / 8192");
        assert!(pages.parse::<u32>().unwrap() < 52, "random keys that come in order fill their pages: {pages}");
        wallet.assert_invariants();
    }
}

/// The history has more accounts than the store buffers.
fn assert_import_takes_bounded_memory(credit_count: usize) {
    let mut wallet = begin_import();
    let memory = PeakMemorySampler::start(&wallet.query_scalar("SELECT pg_backend_pid()"));
    insert_credits(&mut wallet, credit_count, 205_000);
    assert_eq!(finish_import(&mut wallet)["posted"], credit_count);
    let peak = memory.finish_in_megabytes();
    println!("peak private memory: {peak} MB");
    assert!((1..256).contains(&peak), "{peak} MB");
    assert_eq!((wallet.count_rows("wallet.wallet_accounts"), wallet.count_rows("wallet.verify()")), (205_003, 0));
    wallet.assert_indexes_valid();
}

/// Just over the buffers of accounts and of index entries.
#[test]
fn a_long_history_imports_in_bounded_memory() {
    assert_import_takes_bounded_memory(210_000);
}

#[test]
#[ignore = "make soak runs it"]
fn a_million_events_import_in_bounded_memory() {
    assert_import_takes_bounded_memory(1_000_000);
}
