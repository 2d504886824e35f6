//! `walletctl supervise`. Each job has its own thread, so that one server's timeout delays no other job.

use crate::clients::connect::Connect;
use crate::clients::database::Service;
use crate::clients::jwks::refresh_key_file;
use crate::config::Settings;
use crate::config::connectors::Connectors;
use crate::config::kafka::create_client_config;
use crate::config::token_key::find_key_file;
use crate::offsets::report_offsets;
use crate::output::format_error;
use anyhow::Result;
use std::num::NonZeroU64;
use std::time::Duration;

const RESTART_INTERVAL: Duration = Duration::from_secs(2);

pub fn run(settings: &Settings) -> Result<()> {
    let connect = Connect::new(settings)?;
    let key_source = settings.get("WALLET_JWKS_URL").zip(find_key_file(settings)?);
    let key_interval = get_interval(settings, "WALLET_JWKS_INTERVAL_SECONDS", 60)?;
    let connectors = Connectors::from_settings(settings)?;
    let (kafka, input_topics) =
        (create_client_config(settings, connectors.get_sink_group())?, connectors.list_input_topics());
    let offsets_interval = get_interval(settings, "WALLET_OFFSETS_INTERVAL_SECONDS", 10)?;

    // A panic in one job must end the process, so that its service manager starts all of them again.
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_panic(panic);
        std::process::exit(101);
    }));
    std::thread::scope(|threads| {
        if let Some((url, path)) = key_source {
            threads.spawn(move || {
                repeat_job("key set", key_interval, || {
                    let has_changed = refresh_key_file(url, path)?;
                    Ok(Vec::from_iter(has_changed.then(|| format!("wrote new keys to {}", path.display()))))
                })
            });
        }
        threads.spawn(|| {
            repeat_job("offsets", offsets_interval, || {
                // A new connection each time, which follows a failover and never blocks a restore.
                let mut client = Service::Sink.connect_without_pooler(settings)?;
                report_offsets(&kafka, &input_topics, &mut client).map(|()| Vec::new())
            })
        });
        repeat_job("connectors", RESTART_INTERVAL, || connect.restart_failed_tasks())
    })
}

fn get_interval(settings: &Settings, variable: &str, default_seconds: u64) -> Result<Duration> {
    Ok(Duration::from_secs(settings.get_number(variable)?.map_or(default_seconds, NonZeroU64::get)))
}

/// Logs the messages that `job` returns. An error is logged once, until it changes or ends.
fn repeat_job(name: &str, interval: Duration, mut job: impl FnMut() -> Result<Vec<String>>) -> ! {
    let mut previous_error = None;
    loop {
        let result = job();
        result.iter().flatten().for_each(|message| eprintln!("{name}: {message}"));
        let error = result.err().map(|error| format_error(&error));
        if error != previous_error {
            eprintln!("{name}: {}", error.as_deref().unwrap_or("working again"));
        }
        previous_error = error;
        std::thread::sleep(interval);
    }
}
