//! A row of the operators' log, and the log's own hash chain.

use super::hasher::{Hash, Hasher};
use super::time::Timestamp;
use serde::Deserialize;
use uuid::Uuid;

#[derive(Clone, Debug, Deserialize)]
pub struct LogEntry {
    #[serde(skip)]
    pub id: i64,
    pub action_id: Uuid,
    pub at: Timestamp,
    pub login: String,
    pub actor_user_id: Option<Uuid>,
    pub action: String,
    pub subject: String,
    pub reason: Option<String>,
    /// JSON text, so that no number in it passes through a float.
    pub details: Option<String>,
    /// None on rows of release 0.2.0, which the next hash covers.
    #[serde(skip)]
    pub hash: Option<Hash>,
}

impl LogEntry {
    /// The encoding is a stored format: see docs/reference.md.
    pub fn compute_hash(&self, previous: &Hash) -> Hash {
        let Self { id, action_id, at, login, actor_user_id, action, subject, reason, details, hash: _ } = self;
        let mut hasher = Hasher::default();
        hasher
            .write_field(previous)
            .write_integer(*id)
            .write_field(action_id)
            .write_integer(at.0)
            .write_field(login)
            .write_optional(*actor_user_id);
        hasher
            .write_field(action)
            .write_field(subject)
            .write_optional(reason.as_ref())
            .write_optional(details.as_ref());
        hasher.finish()
    }
}

/// The end of the chain over `entries`, which are sorted by id.
pub fn compute_log_hash(entries: impl Iterator<Item = LogEntry>) -> Hash {
    entries.fold(Hash::default(), |previous, entry| entry.compute_hash(&previous))
}

/// Describes each break in the chain. `last_id` and `last_hash` are its recorded end.
pub fn audit_log(entries: impl Iterator<Item = LogEntry>, last_id: i64, last_hash: Option<Hash>) -> Vec<String> {
    let (mut findings, mut previous_id, mut link, mut is_hash_required) = (Vec::new(), 0, Hash::default(), false);
    for entry in entries {
        let expected = entry.compute_hash(&link);
        if entry.hash.map_or(is_hash_required, |stored| stored != expected) {
            findings.push(format!("the hash of row {} does not match its content and the rows before it", entry.id));
        }
        is_hash_required |= entry.hash.is_some();
        (previous_id, link) = (entry.id, entry.hash.unwrap_or(expected));
    }
    if previous_id != last_id || last_hash.map_or(is_hash_required, |stored| stored != link) {
        findings.push(format!(
            "the log ends at row {previous_id}, and does not match the end in wallet.ledger_state, at row {last_id}"
        ));
    }
    findings
}
