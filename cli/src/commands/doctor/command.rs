//! The order of the checks.

use super::report::Report;
use super::{database, http, pipeline};
use crate::config::Settings;
use crate::config::connectors::Connectors;
use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
    /// Also show what the wallet reads from this access token. With -, it is read from standard input
    #[arg(long)]
    token: Option<String>,
}

pub fn run(settings: &Settings, arguments: &Arguments) -> Result<()> {
    let token = match arguments.token.as_deref() {
        Some("-") => Some(std::io::read_to_string(std::io::stdin())?),
        token => token.map(String::from),
    };
    let mut report = Report::default();
    let mut ledger = database::check_server(settings, &mut report);
    database::check_logins(settings, &mut report);
    if let Some(connectors) = report.require("settings", "Correct wallet.env.", Connectors::from_settings(settings)) {
        pipeline::check_kafka(settings, &connectors, &mut report);
        pipeline::check_connect(settings, &connectors, &mut report);
        ledger.iter_mut().for_each(|client| database::check_mappings(client, &connectors, &mut report));
    }
    http::check_api(settings, ledger.as_mut(), token.as_deref(), &mut report);
    if let Some(client) = &mut ledger {
        database::check_log_export(settings, client, &mut report);
        database::check_health(client, &mut report);
    }

    if arguments.json {
        println!("{:#}", report.to_json());
    } else {
        report.print();
    }
    ensure!(report.count_failures() == 0, "{} check(s) failed", report.count_failures());
    Ok(())
}
