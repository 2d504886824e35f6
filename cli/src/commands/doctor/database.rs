//! PostgreSQL, the extension and the services' logins.

use super::report::{Report, Status};
use crate::clients::database::{Service, check_extension_version, connect_as_caller};
use crate::config::Settings;
use crate::config::connectors::Connectors;
use crate::log_export::{LogExport, get_export_path};
use anyhow::{Result, ensure};
use postgres::Client;
use std::time::Duration;

const MAX_EXPORT_LAG: Duration = Duration::from_secs(300);

/// Returns the connection if the ledger can be queried.
pub fn check_server(settings: &Settings, report: &mut Report) -> Option<Client> {
    let remedy = "Start PostgreSQL, correct WALLET_DB_* or PGUSER and PGPASSWORD, or run walletctl setup.";
    let mut client = report.require("database", remedy, connect_as_caller(settings))?;
    report.record("database", "Point WALLET_DB_HOST at the primary.", check_primary(&mut client));
    report.record("wal_level", "Set wal_level = logical, and restart PostgreSQL.", check_wal_level(&mut client));
    let remedy = "Set max_slot_wal_keep_size below the free disk space. Losing the slot loses no event.";
    report.record_as_warning("slot_retention", remedy, check_slot_retention(&mut client));
    let remedy =
        "After installing a package, run ALTER EXTENSION wallet_ext UPDATE. For a new database, run walletctl setup.";
    let version =
        check_extension_version(&mut client).map(|version| format!("library and schema are version {version}"));
    report.record("extension", remedy, version).then_some(client)
}

fn check_primary(client: &mut Client) -> Result<String> {
    // A locked table must not hang the diagnosis.
    client.batch_execute("SET statement_timeout = '30s'")?;
    let row = client.query_one("SELECT pg_is_in_recovery(), current_setting('server_version')", &[])?;
    ensure!(!row.get::<_, bool>(0), "the server is a standby");
    Ok(format!("PostgreSQL {}", row.get::<_, &str>(1)))
}

fn check_wal_level(client: &mut Client) -> Result<String> {
    let wal_level: String = client.query_one("SHOW wal_level", &[])?.get(0);
    ensure!(wal_level == "logical", "wal_level is {wal_level}, and the source connector needs logical");
    Ok(wal_level)
}

fn check_slot_retention(client: &mut Client) -> Result<String> {
    let limit: String = client.query_one("SHOW max_slot_wal_keep_size", &[])?.get(0);
    ensure!(limit != "-1", "max_slot_wal_keep_size is -1, so WAL can fill the disk while the source connector is down");
    Ok(format!("max_slot_wal_keep_size is {limit}"))
}

pub fn check_log_export(settings: &Settings, client: &mut Client, report: &mut Report) {
    let mut check = || {
        let export = LogExport::read(&get_export_path(settings)?)?;
        let lag = export.find_first_unexported(client)?.and_then(|(_, time)| time.elapsed().ok());
        let path = export.path.display();
        ensure!(lag <= Some(MAX_EXPORT_LAG), "{path} lacks actions older than {MAX_EXPORT_LAG:?}");
        Ok(format!("{path} lacks no action older than {MAX_EXPORT_LAG:?}"))
    };
    let remedy = "Enable wallet-export-log.timer on this host, or read its log. A restore loses unexported actions.";
    report.record_as_warning("operator_log_export", remedy, check());
}

pub fn check_logins(settings: &Settings, report: &mut Report) {
    for (name, service, role) in [
        ("sink_login", Service::Sink, "wallet_ingest"),
        ("source_login", Service::Source, "wallet_cdc"),
        ("http_login", Service::Http, "wallet_web"),
    ] {
        let remedy = "Correct wallet.env or pg_hba.conf, or run walletctl setup to give the login these settings. \
                      Then restart the units.";
        report.record(name, remedy, check_login(settings, service, role));
    }
}

fn check_login(settings: &Settings, service: Service, role: &str) -> Result<String> {
    let query = format!(
        "SELECT pg_has_role('{role}', 'MEMBER'), rolreplication, current_setting('statement_timeout') <> '0'
         FROM pg_roles WHERE rolname = session_user"
    );
    // An unnamed statement, which also works through a pooler.
    let row = service.connect(settings)?.query_typed_one(&query, &[])?;
    let (user, (host, port)) = (service.get_login(settings)?.user, service.get_address(settings)?);
    ensure!(row.get::<_, bool>(0), "{user} is not a member of {role}");
    match service {
        Service::Source => ensure!(row.get::<_, bool>(1), "{user} lacks the REPLICATION attribute"),
        _ => ensure!(row.get::<_, bool>(2), "{user} has no statement_timeout"),
    }
    Ok(format!("{user} at {host}:{port}"))
}

pub fn check_mappings(client: &mut Client, connectors: &Connectors, report: &mut Report) {
    let mut check = || {
        let built_in = Connectors::from_settings(&Settings::parse("")?)?.list_input_topics();
        let query = "SELECT string_agg(name, ', ') FROM unnest($1::text[]) name
                     WHERE name <> ALL ($2) AND name NOT IN (SELECT topic FROM wallet.mappings)";
        let unmapped: Option<String> = client.query_one(query, &[&connectors.list_input_topics(), &built_in])?.get(0);
        ensure!(unmapped.is_none(), "no mapping for {}, so every record is rejected", unmapped.unwrap_or_default());
        Ok("every input topic is built in or mapped".into())
    };
    report.record(
        "mappings",
        "Correct WALLET_TOPICS, or add the topic to WALLET_MAPPINGS and run walletctl setup.",
        check(),
    );
}

pub fn check_health(client: &mut Client, report: &mut Report) {
    let rows =
        client.query("SELECT check_name, status, coalesce(detail, ''), coalesce(remedy, '') FROM wallet.health()", &[]);
    let remedy = "Run walletctl doctor as a superuser, or as a member of wallet_operator.";
    for row in report.require("health", remedy, rows.map_err(Into::into)).unwrap_or_default() {
        let status = match row.get(1) {
            "ok" => Status::Ok,
            "warning" => Status::Warning,
            _ => Status::Failed,
        };
        report.add(&format!("health.{}", row.get::<_, &str>(0)), status, row.get(2), row.get(3));
    }
}
