//! `walletctl recover`. Every step can be repeated, so after a failure the command is simply run again.

use super::connectors::register_connectors;
use super::setup::database::{configure_login, declare_pipeline, prepare_for_connectors};
use super::upload::read_file;
use crate::clients::connect::Connect;
use crate::clients::database::{Service, check_extension_version, connect_as_caller, query_table};
use crate::clients::kafka::Kafka;
use crate::config::Settings;
use crate::config::connectors::{Connectors, SINK, SOURCE};
use crate::log_export::{LogExport, get_export_path};
use crate::offsets::report_offsets;
use crate::output::{Table, start_progress};
use anyhow::{Context, Result, ensure};
use postgres::Client;
use rdkafka::Offset;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const STALL_TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Arguments {
    /// Exports of the operator log, from export-log or \copy. They may overlap
    #[arg(value_name = "LOG_FILE")]
    log_files: Vec<PathBuf>,
    /// Recover with no LOG_FILE, even if WALLET_OPERATOR_LOG_FILE has actions that the ledger lacks
    #[arg(long, conflicts_with = "log_files")]
    without_log: bool,
    /// Replay everything that the topics hold, whatever the ledger has read
    #[arg(long)]
    from_start: bool,
}

/// The records of one partition from `start` up to, but excluding, `end`.
struct Replay {
    topic: String,
    partition: i32,
    start: i64,
    end: i64,
}

pub fn run(settings: &Settings, arguments: &Arguments) -> Result<()> {
    let (connectors, connect) = (Connectors::from_settings(settings)?, Connect::new(settings)?);
    let mut client = connect_as_caller(settings)?;
    check_extension_version(&mut client)?;
    let is_standby: bool = client.query_one("SELECT pg_is_in_recovery()", &[])?.get(0);
    ensure!(!is_standby, "the database is a standby: promote it first");
    if arguments.log_files.is_empty() && !arguments.without_log {
        require_no_lost_actions(settings, &mut client)?;
    }
    load_log_files(&mut client, &arguments.log_files)?;
    let kafka = Kafka::connect(settings, connectors.get_sink_group())?;

    [SINK, SOURCE].into_iter().try_for_each(|name| connect.stop(name))?;
    println!("stopped both connectors");
    // The dump of one database has no logins.
    prepare_for_connectors(settings, &mut client)?;
    if settings.get("WALLET_HTTP_PASSWORD").is_some() {
        configure_login(settings, &mut client, Service::Http)?;
    }
    verify_ledger(&mut client)?;
    let mut log_results = apply_log(&mut client)?;
    declare_pipeline(&mut client, &connectors)?;
    // This detects recreated topics, and records that Kafka deleted before the ledger read them.
    report_offsets(&kafka.config, &connectors.list_input_topics(), &mut client)?;

    let replays = plan_replays(&mut client, &kafka, &connectors, arguments.from_start)?;
    connect.set_sink_offsets(replays.iter().map(|replay| (replay.topic.as_str(), replay.partition, replay.start)))?;
    // The source's offset and slot belong to the lost WAL. It sends whatever is undelivered when it starts.
    connect.delete_offsets(SOURCE)?;
    drop_slot(&mut client, &connectors.source["slot.name"])?;
    register_connectors(settings, &connect, &connectors)?;
    [SINK, SOURCE].into_iter().try_for_each(|name| connect.resume(name))?;
    wait_for_replays(&connect, &kafka, &replays)?;

    if count_results(&log_results, "deferred") > 0 {
        log_results = apply_log(&mut client)?;
    }
    log_results.rows.retain(|row| ["skipped", "deferred"].contains(&row[3].as_str()));
    if !log_results.rows.is_empty() {
        println!("these actions were not applied:");
        log_results.print(false)?;
    }
    let deferred_count = count_results(&log_results, "deferred");
    ensure!(
        deferred_count == 0,
        "{deferred_count} period(s) lack the figures that they were closed with: reconcile them"
    );
    check_for_gaps(&mut client)?;
    println!("recovery is complete");
    Ok(())
}

/// A replay would post the events that those actions dismissed, and the log could then no longer be applied.
fn require_no_lost_actions(settings: &Settings, client: &mut Client) -> Result<()> {
    let export = LogExport::read(&get_export_path(settings)?).context("give a LOG_FILE, or --without-log")?;
    let (path, lost_count) = (export.path.display(), export.count_actions_missing_from_ledger(client)?);
    ensure!(
        lost_count == 0,
        "{path} has {lost_count} action(s) that the ledger lacks, so a replay could pay twice: \
         give that file as LOG_FILE, or pass --without-log"
    );
    if export.is_empty() {
        println!(
            "warning: no LOG_FILE was given, and {path} holds no export. Operator actions after the backup stay \
             missing, and the replay posts the events that they dismissed"
        );
    }
    Ok(())
}

fn load_log_files(client: &mut Client, paths: &[PathBuf]) -> Result<()> {
    client.batch_execute("CREATE TEMP TABLE saved_log (entry jsonb)")?;
    for path in paths {
        let (content, mut writer) = (read_file(path)?, client.copy_in("COPY saved_log FROM STDIN")?);
        writer.write_all(&content)?;
        writer.finish().with_context(|| format!("{} is not an export of the operator log", path.display()))?;
    }
    Ok(())
}

fn verify_ledger(client: &mut Client) -> Result<()> {
    let _progress = start_progress("verifying the ledger", None);
    let finding_count: i64 = client.query_one("SELECT count(*) FROM wallet.verify()", &[])?.get(0);
    ensure!(finding_count == 0, "wallet.verify() has {finding_count} finding(s); the connectors stay stopped");
    Ok(())
}

fn apply_log(client: &mut Client) -> Result<Table> {
    let query = "SELECT at, action, subject, result FROM wallet.apply_operator_log('pg_temp.saved_log')";
    let results = query_table(client, query).context("cannot apply the operator log")?;
    let counts = ["known", "applied", "deferred", "skipped"]
        .map(|result| format!("{} {result}", count_results(&results, result)));
    println!("operator log: {}", counts.join(", "));
    Ok(results)
}

fn count_results(results: &Table, result: &str) -> usize {
    results.rows.iter().filter(|row| row[3] == result).count()
}

fn plan_replays(client: &mut Client, kafka: &Kafka, connectors: &Connectors, from_start: bool) -> Result<Vec<Replay>> {
    // With no last_offset, resume_offset may come from the sink's own position, which is ahead of a restored ledger.
    let query = "SELECT resume_offset FROM wallet.ingest_partitions
                 WHERE topic = $1 AND kafka_partition = $2 AND last_offset IS NOT NULL";
    let mut replays = Vec::new();
    for topic in connectors.list_input_topics() {
        for partition in 0..kafka.get_partition_count(&topic)? {
            let (oldest, end) = kafka.get_offset_range(&topic, partition)?;
            let next: Option<i64> = client.query_opt(query, &[&topic, &partition])?.and_then(|row| row.get(0));
            // An offset past the end belongs to an earlier topic of that name.
            let start = next.filter(|next| !from_start && (oldest..=end).contains(next)).unwrap_or(oldest);
            replays.push(Replay { topic: topic.clone(), partition, start, end });
        }
    }
    Ok(replays)
}

fn drop_slot(client: &mut Client, slot_name: &str) -> Result<()> {
    let slot = "FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()";
    client.execute(&format!("SELECT pg_terminate_backend(active_pid, 30000) {slot}"), &[&slot_name])?;
    client.execute(&format!("SELECT pg_drop_replication_slot(slot_name) {slot}"), &[&slot_name])?;
    Ok(())
}

fn wait_for_replays(connect: &Connect, kafka: &Kafka, replays: &[Replay]) -> Result<()> {
    let total: i64 = replays.iter().map(|replay| replay.end - replay.start).sum();
    println!("replaying {total} offset(s)");
    let progress = start_progress("replaying", Some(total as u64));
    let (mut remaining, mut progressed_at) = (total, Instant::now());
    let mut pending: Vec<&Replay> = replays.iter().filter(|replay| replay.start < replay.end).collect();
    while !pending.is_empty() {
        std::thread::sleep(POLL_INTERVAL);
        let mut unread_counts = Vec::new();
        for Replay { topic, partition, start, end } in &pending {
            let position = kafka.get_sink_offset(topic, *partition)?.unwrap_or(*start);
            // The sink commits no offset past a trailing transaction marker or aborted record.
            let next = kafka.find_next_record(topic, *partition, Offset::Offset(position))?;
            unread_counts.push(next.map_or(0, |offset| (end - offset).max(0)));
        }
        let unread_count = unread_counts.iter().sum();
        pending =
            pending.into_iter().zip(unread_counts).filter(|(_, count)| *count > 0).map(|(replay, _)| replay).collect();
        if unread_count < remaining {
            (remaining, progressed_at) = (unread_count, Instant::now());
            progress.set_position((total - remaining) as u64);
        }
        for message in connect.restart_failed_tasks()? {
            progress.suspend(|| eprintln!("{message}"));
        }
        ensure!(
            progressed_at.elapsed() < STALL_TIMEOUT,
            "the sink read nothing in {STALL_TIMEOUT:?}: run walletctl doctor"
        );
    }
    Ok(())
}

fn check_for_gaps(client: &mut Client) -> Result<()> {
    let query = "SELECT detail FROM wallet.health() WHERE check_name = 'ingest_gaps' AND status = 'critical'";
    let gaps: Option<String> = client.query_opt(query, &[])?.map(|row| row.get(0));
    gaps.map_or(Ok(()), |detail| Err(anyhow::anyhow!("the replay is incomplete: {detail}")))
}
