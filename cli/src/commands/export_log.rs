//! `walletctl export-log`.

use crate::clients::database::{check_extension_version, connect_as_caller};
use crate::config::Settings;
use crate::log_export::{LogExport, get_export_path};
use anyhow::Result;

pub fn run(settings: &Settings) -> Result<()> {
    let (path, mut client) = (get_export_path(settings)?, connect_as_caller(settings)?);
    check_extension_version(&mut client)?;
    let action_count = LogExport::update(&path, &mut client)?;
    if action_count > 0 {
        println!("appended {action_count} action(s) to {}", path.display());
    }
    Ok(())
}
