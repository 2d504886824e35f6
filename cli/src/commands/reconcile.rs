//! `walletctl reconcile`.

use super::upload::{TimeZone, connect_in_zone, parse_time, upload_extract};
use crate::clients::database::{query_table, quote_nullable};
use crate::config::Settings;
use crate::output::start_progress;
use anyhow::{Result, ensure};
use postgres_protocol::escape::escape_literal;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// An extract of the rewards service: CSV or XLSX
    file: PathBuf,
    /// The month, quarter or year that the extract covers, such as 2026-03 [default: all time]
    #[arg(long, conflicts_with_all = ["from", "to"])]
    period: Option<String>,
    /// The start of the time that the extract covers
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    from: Option<String>,
    /// Its end, which is excluded
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    to: Option<String>,
    /// Compare with the shares at this moment, when the extract was taken [default: now]
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    as_of: Option<String>,
    /// The kinds of source that the extract covers
    #[arg(long, default_value = "Commission,Referral,Payout")]
    kinds: String,
    #[command(flatten)]
    zone: TimeZone,
    /// Print only the totals
    #[arg(long)]
    totals: bool,
    /// Print CSV instead of a table: the differences, or with --totals the totals
    #[arg(long)]
    csv: bool,
}

pub fn run(settings: &Settings, arguments: &Arguments) -> Result<()> {
    let mut client = connect_in_zone(settings, &arguments.zone)?;
    let progress = start_progress("reconciling", None);
    upload_extract(&mut client, &arguments.file)?;
    let [from, to] = match &arguments.period {
        Some(period) => ["starts", "ends"]
            .map(|bound| format!("(wallet.period({}, current_setting('TimeZone'))).{bound}", escape_literal(period))),
        None => [&arguments.from, &arguments.to].map(|time| quote_nullable(time.as_deref())),
    };
    let parameters = format!(
        "'pg_temp.extract_file'::regclass, {from}, {to}, kinds => string_to_array({}, ','), as_of => {}",
        escape_literal(&arguments.kinds),
        quote_nullable(arguments.as_of.as_deref())
    );
    // One snapshot, so that the totals agree with the differences.
    client.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
    let differences = query_table(&mut client, &format!("SELECT * FROM wallet.reconcile({parameters})"))?;
    let totals = query_table(&mut client, &format!("SELECT * FROM wallet.reconcile_totals({parameters}); COMMIT"))?;
    drop(progress);

    if arguments.csv {
        (if arguments.totals { &totals } else { &differences }).print(true)?;
    } else {
        if !arguments.totals && !differences.rows.is_empty() {
            differences.print(false)?;
            println!();
        }
        totals.print(false)?;
    }
    ensure!(differences.rows.is_empty(), "{} difference(s)", differences.rows.len());
    eprintln!("no differences");
    Ok(())
}
