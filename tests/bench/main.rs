//! The benchmark. `make bench ONLY="batches single"` runs some of its parts; docs/performance.md has the method.

mod backlog;
mod baseline;
mod bulk_jobs;
mod cases;
mod commands;
mod http;
mod import;
mod ingest;
#[cfg(feature = "kafka")]
mod kafka;
mod ledgers;
mod measurement;
mod posting;
mod repair;
mod reports;
mod scale;

use wallet_tests::cluster::Cluster;
use wallet_tests::session::Session;

const PARTS: &[(&str, fn())] = &[
    ("batches", posting::measure_batches),
    ("writers", posting::measure_two_writers),
    ("pruned", posting::measure_pruned_outbox),
    ("single", posting::measure_single_postings),
    ("clients", posting::measure_concurrent_postings),
    ("mixed", posting::measure_mixed_stream),
    ("floors", baseline::measure_floors),
    ("baseline", baseline::compare_with_baseline),
    ("streams", posting::measure_streams),
    ("offsets", ingest::measure_offset_tracking),
    ("mappings", ingest::measure_set_mapping),
    ("snapshot", scale::measure_open_snapshot),
    ("waiting", scale::measure_waiting_dead_letters),
    ("backlog", backlog::measure_backlogs),
    ("statement", scale::measure_calls_in_one_statement),
    ("savepoints", scale::measure_savepoints),
    ("long", scale::measure_long_transactions),
    ("large", scale::measure_large_ledger),
    ("letters", repair::measure_dead_letter_actions),
    ("pages", repair::measure_dead_letter_pages),
    ("import", import::measure_topic_import),
    ("extract", import::measure_extract_import),
    ("reports", reports::measure_reports),
    ("http", http::measure_routes),
    ("commands", commands::measure_commands),
    ("upkeep", bulk_jobs::measure_bulk_jobs),
    #[cfg(feature = "kafka")]
    ("kafka", kafka::measure_pipeline),
];

fn main() {
    let only: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = PARTS.iter().map(|(name, _)| *name).collect();
    assert!(only.iter().all(|name| names.contains(&name.as_str())), "the parts are {names:?}");
    let fsync = Session::connect(&Cluster::get_shared().url("postgres")).query_scalar("SHOW fsync");
    assert_eq!(fsync, "on", "the benchmark needs FSYNC=on, which `make bench` sets");
    println!("seed {}; medians, with the contenders in turns", *measurement::SEED);
    for (name, part) in PARTS.iter().filter(|(name, _)| only.is_empty() || only.iter().any(|chosen| chosen == name)) {
        println!("\n== {name}");
        part();
    }
}
