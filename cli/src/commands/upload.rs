//! What the commands that send a local file to the ledger share.

use crate::clients::database::{check_extension_version, connect_as_caller};
use crate::config::Settings;
use anyhow::{Context, Result, ensure};
use postgres::Client;
use std::io::Read;
use std::path::Path;

/// Below PostgreSQL's limit of 1 GiB on a value.
const MAX_FILE_BYTES: u64 = 1_000_000_000;

#[derive(clap::Args)]
pub struct TimeZone {
    /// The zone of the times that have no offset
    #[arg(long, default_value = "Europe/Moscow", value_name = "NAME")]
    pub time_zone: String,
}

/// Requires the year first, since PostgreSQL would read 01.04.2026 by the server's `DateStyle`.
pub fn parse_time(text: &str) -> Result<String, &'static str> {
    let has_year_first = text.split_once('-').is_some_and(|(year, _)| year.len() == 4 && year.parse::<u16>().is_ok());
    has_year_first.then(|| text.to_owned()).ok_or("expected a time such as 2026-04-01 or '2026-04-01 09:30+03'")
}

pub fn connect_in_zone(settings: &Settings, TimeZone { time_zone }: &TimeZone) -> Result<Client> {
    let mut client = connect_as_caller(settings)?;
    check_extension_version(&mut client)?;
    // wallet.period() rejects an offset such as UTC+3, which PostgreSQL would read as three hours west.
    let statement = "SELECT set_config('TimeZone', $1, false), set_config('DateStyle', 'ISO', false) FROM wallet.period('2026', $1)";
    client.execute(statement, &[time_zone]).context("--time-zone is invalid")?;
    Ok(client)
}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        // A pipe has no length, so its read is bounded too.
        let is_within_limit = file.metadata()?.len() <= MAX_FILE_BYTES
            && file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MAX_FILE_BYTES;
        ensure!(is_within_limit, "it is larger than {MAX_FILE_BYTES} bytes; split it");
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Loads a file into the temporary table `extract_file`.
pub fn upload_extract(client: &mut Client, path: &Path) -> Result<()> {
    client.batch_execute("CREATE TEMP TABLE extract_file (content bytea)")?;
    client.execute("INSERT INTO extract_file VALUES ($1)", &[&read_file(path)?])?;
    Ok(())
}

/// Loads a file of Kafka records into the temporary table `records`, with the inbox's header columns.
pub fn upload_records(settings: &Settings, client: &mut Client, path: &Path, topic: Option<&str>) -> Result<u64> {
    let headers = [
        ("WALLET_HEADER_MESSAGE_ID", "MessageId"),
        ("WALLET_HEADER_MESSAGE_TYPE", "MessageType"),
        ("WALLET_HEADER_CONTRACT_VERSION", "ContractVersion"),
        ("WALLET_HEADER_EVENT_TIME", "EventTime"),
    ];
    let header_names = headers.map(|(variable, default)| settings.get(variable).unwrap_or(default)).to_vec();
    let statement = "CREATE TEMP TABLE records AS
        SELECT line, topic, payload_bytes, kafka_key, kafka_timestamp_ms, headers ->> names[2] AS message_type,
               convert_to(headers ->> names[1], 'UTF8') AS header_message_id,
               convert_to(headers ->> names[3], 'UTF8') AS header_contract_version,
               convert_to(headers ->> names[4], 'UTF8') AS header_event_time
        FROM wallet.read_events($1, $2), CAST($3 AS text[]) names";
    Ok(client.execute(statement, &[&read_file(path)?, &topic, &header_names])?)
}
