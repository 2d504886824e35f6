//! Importing a history, against posting the same events live.

use crate::measurement::{
    SEED, measure_medians, measure_seconds, print_metric, print_with_maximum, print_with_minimum, scale_size,
};
use crate::posting::{PER_COMMIT, USERS, create_configured_ledger, measure_batch_rate};
use wallet_tests::events::{Fact, format_roubles, to_events};
use wallet_tests::history::HistoryGenerator;
use wallet_tests::memory::PeakMemorySampler;
use wallet_tests::model::Model;
use wallet_tests::session::{INSERT_EVENTS_SQL, to_insert_parameters};

const STAGE: &str = "
    INSERT INTO wallet.inbox (topic, payload, event_time)
    SELECT topic, payload, '2020-01-01Z'::timestamptz + ($3::bigint + place) * interval '1 second'
    FROM unnest($1::text[], $2::text[]) WITH ORDINALITY event (topic, payload, place)";

/// The seconds to stage, the seconds to finish, and the peak megabytes. The batches arrive in a random order.
fn measure_import(facts: &[Fact]) -> [f64; 3] {
    let mut wallet = create_configured_ledger();
    let mut batches: Vec<_> = facts.chunks(PER_COMMIT).zip((0_i64..).step_by(PER_COMMIT)).collect();
    fastrand::shuffle(&mut batches);
    let memory = PeakMemorySampler::start(&wallet.query_scalar("SELECT pg_backend_pid()"));
    wallet.execute("SELECT wallet.begin_import()");
    let statement = wallet.client.prepare(STAGE).expect("a statement");
    let stage = |(facts, start): (&[Fact], i64)| {
        let events = to_events(facts);
        let (topics, payloads) = to_insert_parameters(&events);
        measure_seconds(|| _ = wallet.client.execute(&statement, &[&topics, &payloads, &start]).expect("a batch"))
    };
    let staging = batches.into_iter().map(stage).sum();
    let finishing = measure_seconds(|| wallet.execute("SELECT wallet.finish_import()"));
    assert!(wallet.get_balances() == Model::from_facts(facts).balances, "the balances are wrong");
    [staging, finishing, memory.finish_in_megabytes() as f64]
}

/// The small job is short and so varies more. It runs before the large one and twice after it, and its median counts.
fn measure_at_two_sizes<const N: usize>(facts: &[Fact], job: impl Fn(&[Fact]) -> [f64; N]) -> [[f64; N]; 2] {
    let mut large = None;
    let small = measure_medians(3, || {
        let small = job(&facts[..facts.len() / 10]);
        large.get_or_insert_with(|| job(facts));
        small
    });
    [small, large.expect("a first round")]
}

/// The live speed is that of a fifth of the events.
pub fn measure_topic_import() {
    let facts = HistoryGenerator::new(*SEED, scale_size(USERS)).generate_mixed(scale_size(1_000_000));
    let size = facts.len();
    let live = measure_batch_rate(&mut create_configured_ledger(), INSERT_EVENTS_SQL, &to_events(&facts[..size / 5]));
    let [small, large] = measure_at_two_sizes(&facts, measure_import);
    let time = |[staging, finishing, _]: [f64; 3]| staging + finishing;
    print_metric("mixed stream, live, 500 a commit", live, "events/s");
    print_metric(&format!("staging {size} events"), large[0], "s");
    print_metric("finish_import", large[1], "s");
    print_with_minimum("  both against live posting", size as f64 / time(large) / live, "x", 0.7);
    print_with_maximum("  against a tenth of the size", time(large) / time(small), "x", 12.0);
    print_metric("peak memory", large[2], "MB");
    print_metric("  against a tenth of the size", large[2] / small[2], "x");
}

/// The seconds to read, stage and post an extract of these credits, and the peak megabytes.
fn measure_extract(credits: &[Fact]) -> [f64; 2] {
    let mut file = "kind,source_id,recipient_type,recipient_id,amount,date,version\n".to_owned();
    for (place, credit) in credits.iter().enumerate() {
        let Fact::Credit(accrual, shares) = credit else { panic!("only credits") };
        let recipients = ["Platform,".into(), format!("Agency,{}", accrual.agency), format!("Agent,{}", accrual.agent)];
        let date = format!("2025-{:02}-{:02}", 1 + place % 12, 1 + place / 12 % 28);
        for (recipient, share) in recipients.iter().zip(shares) {
            file += &format!("Commission,{},{recipient},{},{date},1\n", accrual.id, format_roubles(*share));
        }
    }
    let mut wallet = create_configured_ledger();
    wallet.execute("SELECT wallet.begin_import(); CREATE TABLE rewards (file bytea)");
    wallet.connect().client.execute("INSERT INTO rewards VALUES ($1)", &[&file.as_bytes()]).expect("the file");
    let memory = PeakMemorySampler::start(&wallet.query_scalar("SELECT pg_backend_pid()"));
    let time = measure_seconds(|| {
        wallet.execute("SELECT wallet.import_extract('rewards', now()); SELECT wallet.finish_import()")
    });
    assert!(wallet.get_balances() == Model::from_facts(credits).balances, "the balances are wrong");
    [time, memory.finish_in_megabytes() as f64]
}

pub fn measure_extract_import() {
    let credits = HistoryGenerator::new(*SEED, scale_size(USERS)).generate_credits(scale_size(500_000));
    let size = credits.len();
    let live = measure_batch_rate(&mut create_configured_ledger(), INSERT_EVENTS_SQL, &to_events(&credits[..size / 5]));
    let [small, large] = measure_at_two_sizes(&credits, measure_extract);
    print_metric("credits, live, 500 a commit", live, "events/s");
    print_metric(&format!("importing an extract of {size} commissions"), large[0], "s");
    print_with_minimum("  against live posting", size as f64 / large[0] / live, "x", 0.7);
    print_with_maximum("  against a tenth of the size", large[0] / small[0], "x", 12.0);
    print_metric("peak memory, which grows with the file", large[1], "MB");
}
