//! A dead letter: an event that could not post, stored whole.

use crate::ingest::Record;
use crate::model::{BusinessKey, ErrorCode, LedgerError, Named, SourceKey, Timestamp, WaitCondition, derive_uuid};
use strum::{IntoStaticStr, VariantArray, VariantNames};
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
pub enum DeadLetterState {
    Waiting,
    Rejected,
    Resolved,
    Dismissed,
}

#[derive(Clone, Debug)]
pub struct DeadLetter {
    pub id: i64,
    pub record: Record,
    pub fingerprint: Uuid,
    pub state: DeadLetterState,
    pub error_code: String,
    pub detail: String,
    pub wait_condition: Option<WaitCondition>,
    /// It was resolved by other content than its own, so its redelivery must still be recognised.
    pub superseded: bool,
    pub amended_payload: Option<String>,
    pub closed_at: Option<Timestamp>,
    /// None if it is open, or if the ledger resolved it without an operator.
    pub closed_by: Option<String>,
    /// The login and the reason. It stays if a retry posts the event after all.
    pub dismissal: Option<(String, String)>,
}

/// An index entry by which a dead letter is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LookupKey {
    pub id: Uuid,
    /// It is removed when the dead letter is closed.
    pub is_only_while_open: bool,
}

impl LookupKey {
    pub fn from_business_key(key: BusinessKey) -> Self {
        Self { id: key.derive_uuid(None), is_only_while_open: false }
    }

    pub fn from_account(account_id: Uuid) -> Self {
        Self { id: account_id, is_only_while_open: true }
    }

    /// Finds the open share adjustments, cancellations and restatements of a source.
    pub fn for_open_changes(source: SourceKey) -> Self {
        Self { id: Self::derive_id(source, "changes"), is_only_while_open: true }
    }

    /// Finds the dead letters that bear on a source's state: dismissed ones, which may have been settled, and
    /// restatements.
    pub fn for_operator_actions(source: SourceKey) -> Self {
        Self { id: Self::derive_id(source, "operator"), is_only_while_open: false }
    }

    /// Finds the returns of a payout item.
    pub fn for_returns(source: SourceKey) -> Self {
        Self { id: Self::derive_id(source, "returns"), is_only_while_open: false }
    }

    /// Of the dead letters that this key finds, finds those that have blocked their keys, however many others wait.
    /// It needs no payload, which may no longer parse, and applying it twice gives this key again.
    pub fn to_blocking(self) -> Self {
        Self { id: Uuid::from_u128(!self.id.as_u128()), ..self }
    }

    fn derive_id(source: SourceKey, purpose: &str) -> Uuid {
        derive_uuid(source.id, &[source.kind.name().as_bytes(), purpose.as_bytes()])
    }
}

impl DeadLetter {
    pub fn is_open(&self) -> bool {
        matches!(self.state, DeadLetterState::Waiting | DeadLetterState::Rejected)
    }

    /// True if deduplication needs the row: `state` is not `Resolved`, or `superseded` is true.
    pub fn is_retained(&self) -> bool {
        self.state != DeadLetterState::Resolved || self.superseded
    }

    /// True if other events under its keys must not post: it was dismissed, or is open and from before the cutover.
    pub fn blocks_its_keys(&self) -> bool {
        self.state == DeadLetterState::Dismissed || (self.is_open() && self.has_error_code(ErrorCode::BeforeCutover))
    }

    pub fn has_error_code(&self, code: ErrorCode) -> bool {
        self.error_code == code.name()
    }

    /// Names who closed it, and when.
    pub fn make_closed_error(&self) -> LedgerError {
        let outcome = match self.state {
            DeadLetterState::Dismissed => "was dismissed",
            _ => "has already posted: it was resolved",
        };
        let closer = self.closed_by.as_ref().map_or("the ledger".to_owned(), |login| format!("login {login:?}"));
        let time = self.closed_at.map(|time| format!(" at {time}")).unwrap_or_default();
        ErrorCode::LetterClosed.with_detail(format!("dead letter {} {outcome} by {closer}{time}", self.id))
    }
}
