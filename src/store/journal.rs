//! `wallet.ledger_transactions` and `wallet.ledger_entries`.

use super::lazy::Lazy;
use crate::pg::{BufferedWriter, Index, NewRow, Row, ScanKey, Snapshot, TableName, session};
use std::rc::Rc;
use uuid::Uuid;
use wallet_core::model::{
    AdjustmentKind, BusinessKey, Direction, Entry, Hash, ManualMetadata, MessageMetadata, Money, Named, OperationKind,
    SourceKind, Transaction, TransactionMetadata,
};

pub const TRANSACTIONS: TableName = TableName::in_wallet(c"ledger_transactions");
pub const ENTRIES: TableName = TableName::in_wallet(c"ledger_entries");

/// A call that appends fewer transactions leaves its WAL for the commit to write.
const MIN_TRANSACTIONS_FOR_WAL_WAKEUP: usize = 64;

pub struct Journal {
    by_key: Lazy<Index>,
    by_seq: Lazy<Index>,
    entries: Lazy<Index>,
    by_dead_letter: Lazy<Index>,
    /// `new_transactions` buffers the entries of this index, and of none above.
    by_accrual: Lazy<Index>,
    new_transactions: Lazy<BufferedWriter>,
    new_entries: Lazy<BufferedWriter>,
    appended_transaction_count: usize,
}

impl Journal {
    pub fn open(snapshot: Snapshot) -> Self {
        Self {
            by_key: Lazy::new(snapshot, |snapshot| {
                Index::open(TRANSACTIONS, c"ledger_transactions_business_key", snapshot)
            }),
            by_seq: Lazy::new(snapshot, open_transactions_by_seq),
            entries: Lazy::new(snapshot, open_entries_by_transaction),
            by_accrual: Lazy::new(snapshot, |snapshot| {
                Index::open(TRANSACTIONS, c"ledger_transactions_accrual_id_idx", snapshot)
            }),
            by_dead_letter: Lazy::new(snapshot, |snapshot| {
                Index::open(TRANSACTIONS, c"ledger_transactions_dead_letter_id_idx", snapshot)
            }),
            new_transactions: Lazy::new(snapshot, |_| BufferedWriter::open(TRANSACTIONS)),
            new_entries: Lazy::new(snapshot, |_| BufferedWriter::open(ENTRIES)),
            appended_transaction_count: 0,
        }
    }

    /// Inserts the buffered index entries.
    pub fn close(self) {
        drop(self.new_transactions);
        // Most of the WAL exists by now, and the remaining work takes about as long as its flush.
        if self.appended_transaction_count >= MIN_TRANSACTIONS_FOR_WAL_WAKEUP {
            session::wake_wal_writer();
        }
    }

    pub fn find(&mut self, key: BusinessKey) -> Option<Transaction> {
        let read_if_kind_matches =
            |row: &Row| (row.get_variant::<OperationKind>("operation_kind") == key.kind).then(|| read_transaction(row));
        let found = self
            .by_key
            .get()
            .seek([ScanKey::equal(key.source_id)])
            .read_remaining(read_if_kind_matches)
            .flatten()
            .next()?;
        Some(self.with_entries(found))
    }

    pub fn find_by_seq(&mut self, seq: i64) -> Option<Transaction> {
        let found = self.by_seq.get().seek([ScanKey::equal(seq)]).next(read_transaction)?;
        Some(self.with_entries(found))
    }

    pub fn list_share_adjustments(&mut self, accrual_id: Uuid) -> Vec<Transaction> {
        let found = self.by_accrual.get().seek([ScanKey::equal(accrual_id)]).read_remaining(read_transaction);
        let found: Vec<_> =
            found.filter(|found| found.get_adjustment_kind() == Some(AdjustmentKind::Distribution)).collect();
        found.into_iter().map(|transaction| self.with_entries(transaction)).collect()
    }

    pub fn list_linked_transactions(&mut self, dead_letter_id: i64) -> Vec<Transaction> {
        let mut found: Vec<_> =
            self.by_dead_letter.get().seek([ScanKey::equal(dead_letter_id)]).read_remaining(read_transaction).collect();
        found.sort_unstable_by_key(|transaction| transaction.seq);
        found.into_iter().map(|transaction| self.with_entries(transaction)).collect()
    }

    fn with_entries(&mut self, mut transaction: Transaction) -> Transaction {
        transaction
            .entries
            .extend(self.entries.get().seek([ScanKey::equal(transaction.id)]).read_remaining(|row| read_entry(row).1));
        transaction.entries.sort_unstable_by_key(|entry| entry.account_id);
        transaction
    }

    pub fn append(&mut self, transactions: &[Rc<Transaction>]) {
        if transactions.is_empty() {
            return;
        }
        self.appended_transaction_count += transactions.len();
        self.new_transactions.get().insert(transactions.iter().map(Rc::as_ref), write_transaction);
        let entries =
            transactions.iter().flat_map(|transaction| transaction.entries.iter().map(|entry| (transaction.id, entry)));
        self.new_entries.get().insert(entries, |row, (transaction_id, entry)| {
            row.set("transaction_id", transaction_id);
            row.set("account_id", entry.account_id);
            row.set("account_version", entry.account_version);
            row.set("direction", entry.get_direction().name());
            row.set("amount_value", entry.change.abs());
            row.set("balance_after_value", entry.balance_after);
        });
    }
}

pub fn find_business_key(transaction_id: Uuid) -> Option<BusinessKey> {
    let mut index = open_transactions_by_id(Snapshot::Latest);
    index.seek([ScanKey::equal(transaction_id)]).next(|row| read_transaction(row).key)
}

pub fn open_transactions_by_id(snapshot: Snapshot) -> Index {
    Index::open(TRANSACTIONS, c"ledger_transactions_pkey", snapshot)
}

pub fn open_transactions_by_seq(snapshot: Snapshot) -> Index {
    Index::open(TRANSACTIONS, c"ledger_transactions_seq_key", snapshot)
}

pub fn open_entries_by_transaction(snapshot: Snapshot) -> Index {
    Index::open(ENTRIES, c"ledger_entries_transaction_id_idx", snapshot)
}

fn write_transaction(row: &mut NewRow, transaction: &Transaction) {
    let metadata = &transaction.metadata;
    row.set("id", transaction.id);
    row.set("seq", transaction.seq);
    row.set("occurred_at", transaction.occurred_at);
    row.set("created_at", transaction.created_at);
    row.set("operation_kind", transaction.key.kind.name());
    row.set("source_id", transaction.key.source_id);
    row.set("accrual_id", metadata.accrual_id);
    row.set("accrual_version", metadata.accrual_version);
    row.set("deal_id", metadata.deal_id);
    row.set("receipt_id", metadata.receipt_id);
    row.set("payout_order_id", metadata.payout_order_id);
    row.set("agency_id", metadata.agency_id);
    row.set("agent_user_id", metadata.agent_user_id);
    row.set("actor_user_id", metadata.actor_user_id);
    row.set("comment", metadata.comment.as_deref());
    row.set("reference", metadata.reference.as_deref());
    write_origin(row, &transaction.origin);
    row.set("hash", &transaction.hash[..]);
    row.set("hash_version", transaction.hash_version);
    if let Some(manual) = &metadata.manual {
        row.set("adjustment_kind", manual.kind.name());
        row.set("idempotency_key", manual.idempotency_key.as_deref());
        row.set("login", manual.login.as_deref());
        row.set("dead_letter_id", manual.dead_letter_id);
        row.set("reverses_id", manual.reverses_id);
        row.set("approver_user_id", manual.approver_user_id);
        row.set("restated_kind", manual.restated_kind.map(Named::name));
        row.set("restated_id", manual.restated_id);
        row.set("note", manual.note.as_deref());
    }
}

/// Without its entries.
pub fn read_transaction(row: &Row) -> Transaction {
    Transaction {
        id: row.get("id"),
        seq: row.get("seq"),
        occurred_at: row.get("occurred_at"),
        created_at: row.get("created_at"),
        key: BusinessKey { kind: row.get_variant("operation_kind"), source_id: row.get("source_id") },
        metadata: TransactionMetadata {
            accrual_id: row.get_optional("accrual_id"),
            accrual_version: row.get_optional("accrual_version"),
            deal_id: row.get_optional("deal_id"),
            receipt_id: row.get_optional("receipt_id"),
            payout_order_id: row.get_optional("payout_order_id"),
            agency_id: row.get_optional("agency_id"),
            agent_user_id: row.get_optional("agent_user_id"),
            actor_user_id: row.get_optional("actor_user_id"),
            comment: row.get_optional("comment"),
            reference: row.get_optional("reference"),
            manual: read_manual_metadata(row),
        },
        origin: read_origin(row),
        hash: read_hash(row, "hash"),
        hash_version: row.get("hash_version"),
        entries: Vec::with_capacity(4),
    }
}

/// Any of its columns makes one, so that none can be filled in later without breaking the hash.
fn read_manual_metadata(row: &Row) -> Option<Box<ManualMetadata>> {
    let kind: Option<String> = row.get_optional("adjustment_kind");
    // An unknown name reads as a kind that no operator writes, so that `verify` reports the hash.
    let restated_kind: Option<String> = row.get_optional("restated_kind");
    let manual = ManualMetadata {
        kind: kind.as_deref().and_then(AdjustmentKind::parse_name).unwrap_or(AdjustmentKind::Distribution),
        idempotency_key: row.get_optional("idempotency_key"),
        login: row.get_optional("login"),
        dead_letter_id: row.get_optional("dead_letter_id"),
        reverses_id: row.get_optional("reverses_id"),
        approver_user_id: row.get_optional("approver_user_id"),
        restated_kind: restated_kind.map(|name| SourceKind::parse_name(&name).unwrap_or(SourceKind::Opening)),
        restated_id: row.get_optional("restated_id"),
        note: row.get_optional("note"),
    };
    (kind.is_some() || manual != ManualMetadata::new(AdjustmentKind::Distribution)).then(|| Box::new(manual))
}

/// An entry, and the id of its transaction.
pub fn read_entry(row: &Row) -> (Uuid, Entry) {
    let (transaction_id, account_id, account_version) =
        (row.get("transaction_id"), row.get("account_id"), row.get("account_version"));
    let (direction, amount): (Direction, Money) = (row.get_variant("direction"), row.get("amount_value"));
    let change = if direction == Direction::Debit { -amount } else { amount };
    (transaction_id, Entry { account_id, change, balance_after: row.get("balance_after_value"), account_version })
}

pub fn read_hash(row: &Row, column: &'static str) -> Hash {
    read_optional_hash(row, column).expect("the column is NOT NULL")
}

/// A hash of the wrong length reads as one that matches nothing.
pub fn read_optional_hash(row: &Row, column: &'static str) -> Option<Hash> {
    row.get_optional::<Vec<u8>>(column).map(|bytes| bytes.try_into().unwrap_or([0xff; 32]))
}

/// The inbox, the stage, the dead letters and the journal all have these columns.
pub fn read_origin(row: &Row) -> MessageMetadata {
    MessageMetadata {
        topic: row.get_optional("topic"),
        kafka_partition: row.get_optional("kafka_partition"),
        kafka_offset: row.get_optional("kafka_offset"),
        message_id: row.get_optional("message_id"),
        contract_version: row.get_optional("contract_version"),
        traceparent: row.get_optional("traceparent"),
    }
}

pub fn write_origin(row: &mut NewRow, origin: &MessageMetadata) {
    row.set("topic", origin.topic.as_deref());
    row.set("kafka_partition", origin.kafka_partition);
    row.set("kafka_offset", origin.kafka_offset);
    row.set("message_id", origin.message_id.as_deref());
    row.set("contract_version", origin.contract_version);
    row.set("traceparent", origin.traceparent.as_deref());
}
