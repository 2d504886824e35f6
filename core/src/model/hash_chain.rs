//! The hash chain of transactions and covered keys. The encoding is a stored format: see docs/reference.md.

use super::covered_key::{CoveredKey, CoveredKeyRow};
use super::hasher::{Hash, Hasher};
use super::journal::{Entry, ManualMetadata, MessageMetadata, Transaction, TransactionMetadata};
use super::time::Timestamp;
use super::variant::Named;

/// The end of a chain of transactions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChainHead {
    pub seq: i64,
    pub created_at: Timestamp,
    pub hash: Hash,
}

impl ChainHead {
    pub const EMPTY: Self = Self { seq: 0, created_at: Timestamp(0), hash: [0; 32] };

    pub fn from_transaction(transaction: &Transaction) -> Self {
        Self { seq: transaction.seq, created_at: transaction.created_at, hash: transaction.hash }
    }
}

/// The lowest version of the encoding that holds all of `metadata`.
pub fn get_hash_version(metadata: &TransactionMetadata) -> i16 {
    match metadata.manual.as_deref() {
        _ if metadata.reference.is_some() => 3,
        Some(ManualMetadata { restated_kind: None, restated_id: None, note: None, .. }) => 2,
        Some(_) => 3,
        None => 1,
    }
}

// Both functions below destructure their arguments, so that a new field does not compile until it is hashed.

/// The hash of everything in `transaction` but its own `hash`, chained to the link before.
pub fn hash_transaction(previous: &Hash, currency_id: i16, transaction: &Transaction) -> Hash {
    let Transaction { id, seq, key, metadata, origin, occurred_at, created_at, entries, hash_version, hash: _ } =
        transaction;
    let TransactionMetadata {
        accrual_id,
        accrual_version,
        deal_id,
        receipt_id,
        payout_order_id,
        agency_id,
        agent_user_id,
        actor_user_id,
        comment,
        reference,
        manual,
    } = metadata;
    let MessageMetadata { topic, kafka_partition, kafka_offset, message_id, contract_version, traceparent } = origin;
    let mut hasher = Hasher::default();
    if *hash_version != 1 {
        hasher.write_integer(*hash_version);
    }
    hasher.write_field(previous).write_integer(currency_id).write_field(id).write_integer(*seq);
    hasher
        .write_field(key.kind.name())
        .write_field(key.source_id)
        .write_integer(occurred_at.0)
        .write_integer(created_at.0);
    hasher.write_optional(*accrual_id).write_optional_integer(*accrual_version);
    hasher.write_optional(*deal_id).write_optional(*receipt_id).write_optional(*payout_order_id);
    hasher
        .write_optional(*agency_id)
        .write_optional(*agent_user_id)
        .write_optional(*actor_user_id)
        .write_optional(comment.as_ref());
    // By the values and not by `hash_version`, so that a column that is filled in later changes the hash.
    let has_version_3_fields = get_hash_version(metadata) == 3;
    if has_version_3_fields {
        hasher.write_optional(reference.as_deref());
    }
    if let Some(manual) = manual.as_deref() {
        let ManualMetadata {
            kind,
            idempotency_key,
            login,
            dead_letter_id,
            reverses_id,
            approver_user_id,
            restated_kind,
            restated_id,
            note,
        } = manual;
        hasher.write_field(kind.name()).write_optional(idempotency_key.as_ref()).write_optional(login.as_ref());
        hasher.write_optional_integer(*dead_letter_id).write_optional(*reverses_id).write_optional(*approver_user_id);
        if has_version_3_fields {
            hasher
                .write_optional(restated_kind.map(Named::name))
                .write_optional(*restated_id)
                .write_optional(note.as_ref());
        }
    }
    hasher
        .write_optional(topic.as_deref())
        .write_optional_integer(*kafka_partition)
        .write_optional_integer(*kafka_offset);
    hasher
        .write_optional(message_id.as_deref())
        .write_optional_integer(*contract_version)
        .write_optional(traceparent.as_deref());
    for Entry { account_id, change, balance_after, account_version } in entries {
        hasher
            .write_field(account_id)
            .write_integer(change.0)
            .write_integer(balance_after.0)
            .write_integer(*account_version);
    }
    hasher.finish()
}

/// A covered key is a link of the same chain, between two transactions.
pub fn hash_covered_key(previous: &Hash, CoveredKeyRow { id, after_seq, cover }: &CoveredKeyRow) -> Hash {
    let CoveredKey {
        key,
        cause,
        accrual_id,
        accrual_version,
        agency_id,
        agent_user_id,
        amount,
        unposted,
        as_of,
        content_digest,
        source_state,
    } = &**cover;
    let mut hasher = Hasher::default();
    hasher.write_field(previous).write_field(cause.name()).write_integer(*id).write_integer(*after_seq);
    hasher
        .write_field(key.kind.name())
        .write_field(key.source_id)
        .write_optional(*accrual_id)
        .write_optional_integer(*accrual_version);
    hasher.write_optional(*agency_id).write_optional(*agent_user_id).write_integer(amount.0).write_integer(unposted.0);
    hasher.write_optional_integer(as_of.map(|time| time.0));
    if content_digest.is_some() || source_state.is_some() {
        hasher.write_optional(*content_digest).write_optional(source_state.as_ref());
    }
    hasher.finish()
}
