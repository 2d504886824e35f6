//! The file to which `walletctl export-log` appends the operator log, in the text format of `COPY`.
//!
//! Actions are matched by `action_id`, never by `id`: a restore shortens the ledger's log, and its ids are reused.

use crate::config::Settings;
use anyhow::{Context, Result, ensure};
use nix::unistd::Uid;
use postgres::{Client, IsolationLevel};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const DEFAULT_PATH: &str = "/var/lib/wallet_operator_log/operator-log.txt";

pub struct LogExport {
    pub path: PathBuf,
    action_ids: BTreeSet<String>,
}

pub fn get_export_path(settings: &Settings) -> Result<PathBuf> {
    Ok(std::path::absolute(settings.get("WALLET_OPERATOR_LOG_FILE").unwrap_or(DEFAULT_PATH))?)
}

/// `jsonb` prints keys by length, so the top-level `action_id` follows every value that a user wrote.
fn parse_action_id(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_suffix('}')?.rsplit_once(r#""action_id": ""#)?;
    rest.split_once('"').map(|(action_id, _)| action_id)
}

impl LogExport {
    /// A missing file is an export with no actions.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut action_ids, read_context) = (BTreeSet::new(), || format!("cannot read {}", path.display()));
        match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            file => {
                for (line, number) in BufReader::new(file.with_context(read_context)?).lines().zip(1..) {
                    let line = line.with_context(read_context)?;
                    let action_id = parse_action_id(&line).with_context(|| {
                        format!("line {number} of {} is not an entry of the operator log", path.display())
                    })?;
                    action_ids.insert(action_id.to_owned());
                }
            }
        }
        Ok(Self { path: path.to_owned(), action_ids })
    }

    pub fn is_empty(&self) -> bool {
        self.action_ids.is_empty()
    }

    pub fn count_actions_missing_from_ledger(&self, client: &mut Client) -> Result<usize> {
        let query = "SELECT unnest($1::text[]) EXCEPT SELECT action_id::text FROM wallet.operator_log";
        Ok(client.query(query, &[&Vec::from_iter(&self.action_ids)])?.len())
    }

    /// The lowest `id` and the earliest time of the ledger's actions that the file lacks.
    pub fn find_first_unexported(&self, client: &mut Client) -> Result<Option<(i64, SystemTime)>> {
        let query = "SELECT min(id), min(at) FROM wallet.operator_log
                     WHERE NOT EXISTS (SELECT FROM unnest($1::text[]) exported WHERE exported = action_id::text)";
        let row = client.query_one(query, &[&Vec::from_iter(&self.action_ids)])?;
        Ok(row.get::<_, Option<i64>>(0).zip(row.get(1)))
    }

    /// Replaces the file atomically with itself and the actions that it lacks. Returns their number.
    pub fn update(path: &Path, client: &mut Client) -> Result<usize> {
        let directory_path = path.parent().context("WALLET_OPERATOR_LOG_FILE must name a file")?;
        let write_context = || format!("cannot write to the directory {}", directory_path.display());
        let directory = File::open(directory_path).with_context(write_context)?;
        // A concurrent run could otherwise replace the file with an older copy.
        directory.lock().with_context(write_context)?;
        let export = Self::read(path)?;
        let Some((first_id, _)) = export.find_first_unexported(client)? else { return Ok(0) };

        // Its mode is 0600.
        let mut file = tempfile::NamedTempFile::new_in(directory_path).with_context(write_context)?;
        let action_count = export.write_with_new_actions(BufWriter::new(&mut file), client, first_id)?;
        // The timer's user must still be able to read the file after a run by root.
        if Uid::effective().is_root() {
            fchown(&file, Some(directory.metadata()?.uid()), None).with_context(write_context)?;
        }
        file.as_file().sync_all().with_context(write_context)?;
        file.persist(path).with_context(write_context)?;
        directory.sync_all().with_context(write_context)?;
        Ok(action_count)
    }

    fn write_with_new_actions(&self, mut writer: impl Write, client: &mut Client, first_id: i64) -> Result<usize> {
        let mut snapshot = client.build_transaction().isolation_level(IsolationLevel::RepeatableRead).start()?;
        // An action is exported once, so it must not be read while a restore has yet to load its dead letters.
        let query = "SELECT status = 'ok', detail FROM wallet.health() WHERE check_name = 'completeness'";
        let completeness = snapshot.query_one(query, &[])?;
        ensure!(completeness.get::<_, bool>(0), "the ledger is incomplete: {}", completeness.get::<_, &str>(1));

        if !self.is_empty() {
            BufReader::new(File::open(&self.path)?).lines().try_for_each(|line| writeln!(writer, "{}", line?))?;
        }
        let statement = format!("COPY (SELECT entry FROM wallet.export_operator_log({})) TO STDOUT", first_id - 1);
        let mut new_action_ids = BTreeSet::new();
        for line in snapshot.copy_out(&statement)?.lines() {
            let line = line?;
            let action_id = parse_action_id(&line).context("wallet.export_operator_log returned no action_id")?;
            if !self.action_ids.contains(action_id) {
                new_action_ids.insert(action_id.to_owned());
                writeln!(writer, "{line}")?;
            }
        }
        writer.flush()?;
        Ok(new_action_ids.len())
    }
}
