//! The one row that every batch reads first and writes last.

use crate::model::{ChainHead, Clock, Currency, Hash, Money, Named, OperationKind, Timestamp};
use uuid::Uuid;

#[derive(Clone, Debug)]
pub struct LedgerState {
    pub currency: Currency,
    pub head: ChainHead,
    /// The end of the chain, if a covered key follows the last transaction.
    pub last_link: Option<Hash>,
    /// The least time in a new id, so that ids keep increasing after the clock was set back.
    pub id_floor: Timestamp,
    pub clock: Clock,
    /// An event from before this may be inside an opening balance.
    pub cutover: Option<Timestamp>,
    /// When the newest imported extract was taken.
    pub extracted_at: Option<Timestamp>,
    pub last_outbox_seq: i64,
    pub last_dead_letter_id: i64,
    pub last_log_id: i64,
    /// None until it is computed over the log of an older release.
    pub last_log_hash: Option<Hash>,
    /// Changes with every mapping.
    pub mappings_stamp: Option<Uuid>,
    /// By operation kind.
    pub transaction_counts: [i64; OperationKind::ALL.len()],
    /// The net change of `PlatformSettlement` by operation kind. A restatement counts as its source.
    pub settlement_totals: [Money; OperationKind::ALL.len()],
    pub duplicates: i64,
    pub contract_version_warnings: i64,
    pub adjustment_gaps: i64,
    pub covered_keys: i64,
    /// A bit per operation kind that may have a covered key, so that other kinds skip the lookup.
    pub covered_kinds: i16,
    /// Whether an older release posted a transaction of kind `Adjustment`. None until it is computed.
    pub has_legacy_adjustments: Option<bool>,
    pub retained_dead_letters: i64,
    pub roster_rows: i64,
}

impl LedgerState {
    pub fn new(currency: Currency) -> Self {
        Self {
            currency,
            head: ChainHead::EMPTY,
            last_link: None,
            id_floor: Timestamp(0),
            clock: Clock::default(),
            cutover: None,
            extracted_at: None,
            last_outbox_seq: 0,
            last_dead_letter_id: 0,
            last_log_id: 0,
            last_log_hash: None,
            mappings_stamp: None,
            transaction_counts: Default::default(),
            settlement_totals: Default::default(),
            duplicates: 0,
            contract_version_warnings: 0,
            adjustment_gaps: 0,
            covered_keys: 0,
            covered_kinds: 0,
            has_legacy_adjustments: Some(false),
            retained_dead_letters: 0,
            roster_rows: 0,
        }
    }

    pub fn get_last_link(&self) -> Hash {
        self.last_link.unwrap_or(self.head.hash)
    }

    /// This release records a revision with each share adjustment, so only an older one's must be looked up.
    pub fn may_have_legacy_adjustments(&self) -> bool {
        self.has_legacy_adjustments != Some(false)
    }

    pub fn may_be_covered(&self, kind: OperationKind) -> bool {
        self.covered_kinds & (1 << kind as i16) != 0
    }

    pub fn mark_covered(&mut self, kind: OperationKind) {
        self.covered_kinds |= 1 << kind as i16;
    }
}
