//! `walletctl connectors`.

use crate::clients::connect::Connect;
use crate::clients::database::Service;
use crate::config::Settings;
use crate::config::connectors::{Connectors, SINK, SOURCE};
use anyhow::Result;
use std::time::Duration;

const WORKER_START_TIMEOUT: Duration = Duration::from_secs(180);

#[derive(clap::Subcommand)]
pub enum Action {
    /// Create or update both connectors, waiting up to three minutes for the worker
    Register,
    /// Stop both connectors, as before a restore. They stay stopped when the worker restarts
    Stop,
    /// Resume both connectors from their committed offsets. After a restore, use `recover` instead
    Resume,
    /// Print a connector's configuration as JSON
    Print {
        #[arg(value_parser = [SINK, SOURCE])]
        name: String,
    },
}

pub fn run(settings: &Settings, action: &Action) -> Result<()> {
    let connectors = Connectors::from_settings(settings)?;
    match action {
        Action::Register => {
            let connect = Connect::new(settings)?;
            connect.wait_until_ready(WORKER_START_TIMEOUT)?;
            register_connectors(settings, &connect, &connectors)
        }
        Action::Stop => [SINK, SOURCE].into_iter().try_for_each(|name| Connect::new(settings)?.stop(name)),
        Action::Resume => [SINK, SOURCE].into_iter().try_for_each(|name| Connect::new(settings)?.resume(name)),
        Action::Print { name } => {
            let config = if name == SINK { &connectors.sink } else { &connectors.source };
            println!("{}", serde_json::to_string_pretty(config)?);
            Ok(())
        }
    }
}

/// A connector whose configuration is current is left alone, since an update restarts it.
pub fn register_connectors(settings: &Settings, connect: &Connect, connectors: &Connectors) -> Result<()> {
    for ((name, config), service) in connectors.list().into_iter().zip([Service::Sink, Service::Source]) {
        if connect.list_changed_keys(name, config)?.is_none_or(|keys| !keys.is_empty()) {
            // Connect's own error would not name a wrong password.
            service.connect(settings)?;
            connect.put_config(name, config)?;
            println!("registered {name}");
        }
    }
    Ok(())
}
