//! `walletctl preview`.

use super::upload::upload_records;
use crate::clients::database::{connect_as_caller, query_table};
use crate::config::Settings;
use crate::output::start_progress;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Kafka records, as kcat -J or kafka-console-consumer prints them
    file: PathBuf,
    /// The topic of the records that name none
    #[arg(long)]
    topic: Option<String>,
    /// Print CSV instead of a table
    #[arg(long)]
    csv: bool,
}

pub fn run(settings: &Settings, arguments: &Arguments) -> Result<()> {
    let mut client = connect_as_caller(settings)?;
    let progress = start_progress("previewing", None);
    let record_count = upload_records(settings, &mut client, &arguments.file, arguments.topic.as_deref())?;
    ensure!(record_count > 0, "{} has no records", arguments.file.display());
    let table = query_table(
        &mut client,
        "SELECT line, topic, status, error_code, detail
         FROM records, jsonb_to_record(wallet.preview_record(topic, payload_bytes, message_type))
              AS outcome (status text, error_code text, detail text)
         ORDER BY line",
    )?;
    drop(progress);
    table.print(arguments.csv)?;

    let mut counts = BTreeMap::new();
    table.rows.iter().for_each(|row| *counts.entry(row[2].as_str()).or_insert(0) += 1);
    let summary: Vec<String> = counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
    eprintln!("{record_count} record(s): {}", summary.join(", "));
    ensure!(!counts.contains_key("rejected"), "the ledger would reject {} record(s)", counts["rejected"]);
    Ok(())
}
