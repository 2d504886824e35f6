//! Sets up, supervises and diagnoses a deployment. It holds no ledger rule: those are behind the SQL functions.
//!
//! Each module imports only those declared above it.

mod output;

mod config;

mod clients;

mod log_export;

mod offsets;

mod commands;

use clap::{Parser, Subcommand};
use commands::{connectors, doctor, export_log, import, postgrest, preview, reconcile, recover, setup, supervise};
use config::Settings;
use std::path::PathBuf;
use std::process::ExitCode;

const LOGIN_HELP: &str = "\
Commands that you run log in to PostgreSQL as PGUSER (default: postgres): over the local socket, or with PGPASSWORD \
at WALLET_DB_HOST. PGHOST overrides the host or the socket's directory.";

#[derive(Parser)]
#[command(version, about, after_help = LOGIN_HELP)]
struct Arguments {
    /// The settings file. The environment overrides it [default: /etc/wallet_ext/wallet.env]
    #[arg(long, global = true, env = "WALLET_ENV", value_name = "FILE")]
    env_file: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Create or update the database, logins, publication, claims, mappings, topics and connectors
    Setup(setup::Arguments),
    /// Check the whole deployment, and print each failure's cause and remedy
    Doctor(doctor::Arguments),
    /// Restart failed tasks, report the broker's offsets and refresh the key set, until stopped
    Supervise,
    /// Append the operator log's new actions to WALLET_OPERATOR_LOG_FILE
    ExportLog,
    /// After a restore or a failover: apply the operator log and replay what the ledger lacks
    Recover(recover::Arguments),
    /// Show what the ledger would do with each record of a file, without posting
    Preview(preview::Arguments),
    /// Import history into an empty ledger, from an extract or a file of records
    Import(import::Arguments),
    /// Compare an extract with the ledger
    Reconcile(reconcile::Arguments),
    /// Register, stop, resume or print the Kafka Connect connectors
    #[command(subcommand)]
    Connectors(connectors::Action),
    /// Check the token key and run PostgREST with it, until stopped
    Postgrest,
}

fn run_command(arguments: Arguments) -> anyhow::Result<()> {
    let settings = &Settings::load(arguments.env_file.as_deref())?;
    match arguments.command {
        Command::Setup(arguments) => setup::run(settings, &arguments),
        Command::Doctor(arguments) => doctor::run(settings, &arguments),
        Command::Supervise => supervise::run(settings),
        Command::ExportLog => export_log::run(settings),
        Command::Recover(arguments) => recover::run(settings, &arguments),
        Command::Preview(arguments) => preview::run(settings, &arguments),
        Command::Import(arguments) => import::run(settings, &arguments),
        Command::Reconcile(arguments) => reconcile::run(settings, &arguments),
        Command::Connectors(action) => connectors::run(settings, &action),
        Command::Postgrest => postgrest::run(settings),
    }
}

fn main() -> ExitCode {
    let Err(error) = run_command(Arguments::parse()) else { return ExitCode::SUCCESS };
    eprintln!("walletctl: {}", output::format_error(&error));
    ExitCode::FAILURE
}
