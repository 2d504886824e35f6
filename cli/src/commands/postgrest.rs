//! `walletctl postgrest`.
//!
//! PostgREST reads its key file again whenever it reconnects, so a check at start-up alone would not do. It gets a
//! private copy instead, which only a usable key set replaces.

use crate::clients::database::Service;
use crate::clients::jwks::refresh_key_file;
use crate::config::Settings;
use crate::config::key_set::KeySet;
use crate::config::token_key::{TokenKey, find_key_file};
use crate::output::format_error;
use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);
const KEY_INTERVAL: Duration = Duration::from_secs(2);

pub fn run(settings: &Settings) -> Result<()> {
    // On the first start, supervise may not have fetched the key set yet.
    if let Some((url, path)) = settings.get("WALLET_JWKS_URL").zip(find_key_file(settings)?)
        && TokenKey::load(settings).is_err()
    {
        refresh_key_file(url, path)?;
    }
    let mut key = TokenKey::load(settings)?;
    let directory =
        tempfile::Builder::new().prefix("walletctl.").permissions(Permissions::from_mode(0o700)).tempdir()?;
    let (config_file, key_copy) = (directory.path().join("postgrest.conf"), directory.path().join("keys.json"));
    std::fs::write(&config_file, include_str!("../../../postgrest/postgrest.conf"))?;

    let mut command = create_command(settings)?;
    if let TokenKey::KeySet(key_set) = &key {
        write_key_copy(key_set, &key_copy)?;
        command.env("PGRST_JWT_SECRET", format!("@{}", key_copy.display())).env("PGRST_JWT_SECRET_IS_BASE64", "false");
    }
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let mut server = command.arg(config_file).spawn().context("cannot run postgrest")?;
    let server_id = Pid::from_raw(server.id().try_into()?);

    let (mut is_stopping, mut key_checked_at, mut previous_error) = (false, Instant::now(), None);
    loop {
        std::thread::sleep(SIGNAL_INTERVAL);
        for signal in signals.pending() {
            is_stopping |= matches!(signal, SIGINT | SIGTERM);
            kill(server_id, Signal::try_from(signal)?)?;
        }
        if let Some(status) = server.try_wait()? {
            ensure!(is_stopping, "postgrest ended with {status}");
            return Ok(());
        }
        if key_checked_at.elapsed() >= KEY_INTERVAL && matches!(key, TokenKey::KeySet(_)) {
            let error = reload_key(settings, &mut key, &key_copy, server_id).err().map(|error| format_error(&error));
            if let Some(error) = error.as_ref().filter(|_| error != previous_error) {
                eprintln!("keeping the previous keys: {error}");
            }
            (key_checked_at, previous_error) = (Instant::now(), error);
        }
    }
}

fn reload_key(settings: &Settings, current: &mut TokenKey, key_copy: &Path, server_id: Pid) -> Result<()> {
    let key = TokenKey::load(settings)?;
    if let TokenKey::KeySet(key_set) = &key
        && key != *current
    {
        write_key_copy(key_set, key_copy)?;
        kill(server_id, Signal::SIGUSR2)?;
        eprintln!("loaded {} key(s)", key_set.keys.len());
        *current = key;
    }
    Ok(())
}

fn write_key_copy(key_set: &KeySet, path: &Path) -> Result<()> {
    // Should some version of PostgREST still use the file as an HMAC secret, this member makes it unguessable.
    let mut nonce = [0; 32];
    openssl::rand::rand_bytes(&mut nonce)?;
    let mut document = key_set.to_json();
    document["nonce"] = openssl::base64::encode_block(&nonce).into();
    let partial = path.with_extension("partial");
    std::fs::write(&partial, document.to_string())?;
    Ok(std::fs::rename(partial, path)?)
}

fn create_command(settings: &Settings) -> Result<Command> {
    let (login, (host, port)) = (Service::Http.get_login(settings)?, Service::Http.get_address(settings)?);
    let program = settings.get("WALLET_POSTGREST").unwrap_or("postgrest");
    let mut command = Command::new(program);
    // Outside the URI, a password needs no escaping.
    command.envs([
        ("PGRST_DB_URI", "postgresql://"),
        ("PGHOST", host),
        ("PGPORT", &port.to_string()),
        ("PGDATABASE", settings.require("WALLET_DB_NAME")?),
        ("PGUSER", login.user),
        ("PGPASSWORD", login.password),
        ("PGSSLMODE", settings.get("WALLET_DB_SSLMODE").unwrap_or("prefer")),
        ("PGSSLROOTCERT", settings.get("WALLET_DB_SSLROOTCERT").unwrap_or_default()),
    ]);
    if settings.get_pooler_address()?.is_some() {
        command.env("PGRST_DB_PREPARED_STATEMENTS", "false");
    }
    if get_major_version(program)? >= 16 {
        command.env("PGRST_JWT_ROLE_CLAIM_KEY", "$.wallet_role");
    }
    command.envs(settings.list_with_prefix("PGRST_"));
    Ok(command)
}

fn get_major_version(program: &str) -> Result<u32> {
    let output = Command::new(program).arg("--version").output().with_context(|| format!("cannot run {program}"))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let major = text.split(|character: char| !character.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    major.with_context(|| format!("{program} --version printed no version"))
}
