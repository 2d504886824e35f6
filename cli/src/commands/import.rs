//! `walletctl import`. One call is one transaction, so an error leaves the ledger as it was.

use super::upload::{TimeZone, connect_in_zone, parse_time, upload_extract, upload_records};
use crate::clients::database::query_table;
use crate::config::Settings;
use crate::output::start_progress;
use anyhow::{Result, ensure};
use postgres::Client;
use postgres_protocol::escape::escape_literal;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(id = "work", required = true, multiple = true, args = ["file", "events", "stage_only", "finish"])]
pub struct Arguments {
    /// An extract of the rewards service: CSV or XLSX
    #[arg(requires = "as_of")]
    file: Option<PathBuf>,
    /// When the extract was taken
    #[arg(long, value_parser = parse_time, value_name = "TIME", requires = "file")]
    as_of: Option<String>,
    /// Kafka records, as kcat -J or kafka-console-consumer prints them
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// The topic of the records that name none
    #[arg(long, requires = "events")]
    topic: Option<String>,
    /// Begin the import if necessary and stage the files, but leave it open for more files or for the sink
    #[arg(long, conflicts_with_all = ["finish", "dry_run", "undated_at"])]
    stage_only: bool,
    /// Finish an import that is already open
    #[arg(long)]
    finish: bool,
    /// Print the summary, and roll everything back
    #[arg(long)]
    dry_run: bool,
    /// The time of the records that have none
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    undated_at: Option<String>,
    #[command(flatten)]
    zone: TimeZone,
    /// Print CSV instead of a table
    #[arg(long)]
    csv: bool,
}

pub fn run(settings: &Settings, arguments: &Arguments) -> Result<()> {
    let mut client = connect_in_zone(settings, &arguments.zone)?;
    let progress = start_progress("staging", None);
    // Uploaded first, so that the posting lock is not held while the files are read.
    if let Some(path) = &arguments.file {
        upload_extract(&mut client, path)?;
    }
    if let Some(path) = &arguments.events {
        upload_records(settings, &mut client, path, arguments.topic.as_deref())?;
    }
    client.batch_execute("BEGIN")?;
    stage_files(&mut client, arguments)?;
    if arguments.stage_only {
        let staged = query_table(&mut client, "SELECT staged_records FROM wallet.ledger_state; COMMIT")?;
        drop(progress);
        staged.print(arguments.csv)?;
        eprintln!("the import is open, and nothing posts until: walletctl import --finish");
        return Ok(());
    }

    progress.set_message("posting");
    let statement = "SELECT wallet.finish_import(undated_at => $1::text::timestamptz)::text";
    let summary = escape_literal(client.query_one(statement, &[&arguments.undated_at])?.get(0));
    client.batch_execute(if arguments.dry_run { "ROLLBACK" } else { "COMMIT" })?;
    drop(progress);
    print_summary(&mut client, &summary, arguments.csv)?;
    eprintln!("{}", if arguments.dry_run { "dry run: nothing was changed" } else { "the import is finished" });
    Ok(())
}

fn stage_files(client: &mut Client, arguments: &Arguments) -> Result<()> {
    let is_open: bool = client.query_one("SELECT importing FROM wallet.ledger_state", &[])?.get(0);
    // Finishing cannot be undone, and the sink may still be staging the topics.
    let is_explicit = arguments.stage_only || arguments.finish || arguments.dry_run;
    ensure!(!is_open || is_explicit, "an import is already open: pass --stage-only to add to it, or --finish");
    ensure!(is_open || !arguments.finish, "no import is open, so --finish has nothing to finish");
    client.batch_execute("SELECT wallet.begin_import()")?;
    if let Some(as_of) = &arguments.as_of {
        client.execute("SELECT wallet.import_extract('pg_temp.extract_file', $1::text::timestamptz)", &[as_of])?;
    }
    if arguments.events.is_some() {
        let columns = "topic, payload_bytes, kafka_key, kafka_timestamp_ms, message_type,
                       header_message_id, header_contract_version, header_event_time";
        client.batch_execute(&format!(
            "INSERT INTO wallet.inbox ({columns}) SELECT {columns} FROM records ORDER BY line"
        ))?;
    }
    Ok(())
}

/// `summary` is an SQL literal. Its counts are the result; its dead letters and time faults go to standard error.
fn print_summary(client: &mut Client, summary: &str, as_csv: bool) -> Result<()> {
    let counts = format!(
        "SELECT * FROM jsonb_to_record({summary})
         AS counts (records text, posted text, covered text, duplicates text, waiting text, rejected text)"
    );
    query_table(client, &counts)?.print(as_csv)?;
    for (member, columns) in [
        ("letters", "state text, topic text, error_code text, count text, first_id text, example text"),
        ("time_faults", "topic text, cause text, events text"),
    ] {
        let query = format!("SELECT * FROM jsonb_to_recordset({summary}::jsonb -> '{member}') AS details ({columns})");
        let table = query_table(client, &query)?;
        if !table.rows.is_empty() {
            eprintln!();
            table.write_aligned(std::io::stderr())?;
        }
    }
    Ok(())
}
