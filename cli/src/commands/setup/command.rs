//! The order of the steps. Each can be run again, and then changes only what differs from the settings.

use super::{database, topics};
use crate::clients::connect::Connect;
use crate::clients::database::{Service, connect_as_caller};
use crate::clients::jwks::fetch_key_set;
use crate::commands::connectors::register_connectors;
use crate::config::Settings;
use crate::config::connectors::Connectors;
use crate::config::token_key::{TokenKey, find_key_file};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also create the missing input topics, with unlimited retention
    #[arg(long)]
    create_inputs: bool,
    /// Run only these steps
    #[arg(long, value_delimiter = ',', value_name = "STEPS")]
    only: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Step {
    /// The database, the extension, the claims and the mappings
    Ledger,
    /// PostgREST's login, and a check of its token key
    Http,
    /// The connectors' logins, the publication and the topics
    Kafka,
    /// Both connectors if the worker is running, otherwise the worker's jars
    Connectors,
}

pub fn run(settings: &Settings, arguments: &Arguments) -> Result<()> {
    let includes = |step| arguments.only.is_empty() || arguments.only.contains(&step);
    let connectors = Connectors::from_settings(settings)?;
    // An incomplete wallet.env is reported before anything changes.
    for service in Service::ALL {
        if includes(if service == Service::Http { Step::Http } else { Step::Kafka }) {
            service.get_login(settings)?;
        }
    }
    if includes(Step::Http) {
        match settings.get("WALLET_JWKS_URL") {
            Some(url) => _ = (find_key_file(settings)?, fetch_key_set(url)?),
            None => _ = TokenKey::load(settings)?,
        }
    }

    if includes(Step::Ledger) {
        database::create_ledger(settings)?;
    }
    if includes(Step::Http) {
        database::configure_login(settings, &mut connect_as_caller(settings)?, Service::Http)?;
    }
    if includes(Step::Kafka) {
        let mut client = connect_as_caller(settings)?;
        database::prepare_for_connectors(settings, &mut client)?;
        topics::create_topics(settings, &connectors, arguments.create_inputs)?;
        database::declare_pipeline(&mut client, &connectors)?;
    }
    if includes(Step::Connectors) {
        let connect = Connect::new(settings)?;
        if connect.wait_until_ready(Duration::ZERO).is_ok() {
            register_connectors(settings, &connect, &connectors)?;
        } else {
            fetch_missing_jars(settings)?;
            println!(
                "no worker is running at CONNECT_URL: the unit wallet-connect registers the connectors when it starts"
            );
        }
    }
    println!("setup is complete");
    Ok(())
}

fn fetch_missing_jars(settings: &Settings) -> Result<()> {
    let Some(directory) = settings.get("KAFKA_JARS").filter(|directory| !Path::new(directory).exists()) else {
        return Ok(());
    };
    let script = std::env::current_exe()?.with_file_name("../share/wallet_ext/connect/fetch");
    let status = Command::new(&script).env("KAFKA_JARS", directory).status();
    let status = status.with_context(|| format!("{directory} does not exist, and {} cannot run", script.display()))?;
    ensure!(status.success(), "cannot download Kafka Connect to {directory}: connect/fetch ended with {status}");
    Ok(())
}
