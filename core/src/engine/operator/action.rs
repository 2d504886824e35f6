//! An operator's request and its result.

use crate::ingest::Record;
use crate::model::{ErrorCode, LedgerError, Leg, Timestamp, TransactionMetadata};
use crate::operations::{MAX_REASON_CHARS, require_max_chars};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use strum::IntoStaticStr;
use uuid::Uuid;

/// As JSON, a stored format: the log holds each request that awaits approval.
#[derive(Clone, Debug, Serialize, Deserialize, IntoStaticStr)]
#[serde(tag = "action", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    PostManualAdjustment {
        #[serde(alias = "event")]
        payload: String,
    },
    /// A request gives `transaction_id`. The log gives `source_id`, which is the same after a restore.
    ReverseAdjustment {
        transaction_id: Option<Uuid>,
        source_id: Option<Uuid>,
        occurred_at: Option<Timestamp>,
        note: Option<String>,
    },
    CoverShortfall {
        id: i64,
        occurred_at: Option<Timestamp>,
        note: Option<String>,
    },
    PostDeadLetterPartly {
        id: i64,
    },
    AmendDeadLetter {
        id: i64,
        payload: String,
    },
    DismissDeadLetter {
        id: i64,
    },
    DismissDeadLetters {
        ids: Vec<i64>,
    },
    /// `by_id` overrides a dismissal and the cutover.
    RetryDeadLetters {
        ids: Vec<i64>,
        by_id: bool,
    },
    /// `payload` is the JSON array of shares.
    RestateSource {
        kind: String,
        source_id: Uuid,
        #[serde(alias = "shares")]
        payload: String,
        occurred_at: Option<Timestamp>,
        note: Option<String>,
        #[serde(default)]
        dry_run: bool,
    },
    AcceptDeadLetter {
        id: i64,
        note: Option<String>,
        #[serde(default)]
        dry_run: bool,
    },
    ApproveAdjustment {
        idempotency_key: String,
    },
    RejectAdjustment {
        idempotency_key: String,
    },
    /// A decimal, or None for no threshold.
    SetApprovalThreshold {
        amount: Option<String>,
    },
}

impl Action {
    pub fn get_name(&self) -> &'static str {
        self.into()
    }

    pub fn can_post(&self) -> bool {
        !matches!(self, Self::RejectAdjustment { .. } | Self::SetApprovalThreshold { .. })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Operator {
    pub login: String,
    pub actor_user_id: Option<Uuid>,
    pub reason: Option<String>,
    pub is_superuser: bool,
    /// `actor_user_id` is from a verified token, so `login` is shared and identifies nobody.
    pub has_token: bool,
    pub traceparent: Option<Rc<str>>,
    /// Set by an approval alone.
    #[serde(skip)]
    pub(crate) approver_user_id: Option<Uuid>,
}

impl Operator {
    pub(crate) fn require_reason(&self) -> Result<&str, LedgerError> {
        let reason = self.reason.as_deref().filter(|reason| !reason.trim().is_empty());
        reason.ok_or_else(|| ErrorCode::PayloadInvalid.with_detail("reason is required"))
    }

    pub(crate) fn require_actor(&self) -> Result<Uuid, LedgerError> {
        let actor_user_id = self.actor_user_id.filter(|id| !id.is_nil());
        actor_user_id.ok_or_else(|| ErrorCode::PayloadInvalid.with_detail("actor_user_id is required"))
    }

    pub(crate) fn set_audit_fields(
        &self,
        metadata: &mut TransactionMetadata,
        note: Option<&str>,
    ) -> Result<(), LedgerError> {
        (metadata.comment, metadata.actor_user_id) =
            (Some(self.require_reason()?.to_owned()), Some(self.require_actor()?));
        require_max_chars("note", note.unwrap_or_default(), MAX_REASON_CHARS)?;
        let manual = metadata.manual.as_mut().expect("an operator's draft has manual metadata");
        (manual.login, manual.approver_user_id) = (Some(self.login.clone()), self.approver_user_id);
        manual.note = note.filter(|note| !note.trim().is_empty()).map(str::to_owned);
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionStatus {
    Posted,
    Duplicate,
    Ignored,
    Dismissed,
    /// It awaits approval, and nothing has changed.
    Pending,
    Rejected,
    /// A dry run.
    Postable,
}

/// As JSON, what the caller gets. The log stores that of an approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActionResult {
    pub status: ActionStatus,
    pub transaction_ids: Vec<Uuid>,
    pub released_letters: Vec<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// Of a restatement.
    #[serde(skip)]
    pub entries: Option<Vec<Leg>>,
    /// For each dead letter that was skipped, who closed it.
    #[serde(skip)]
    pub notices: Vec<LedgerError>,
}

impl ActionResult {
    pub fn new(status: ActionStatus) -> Self {
        Self {
            status,
            transaction_ids: Vec::new(),
            released_letters: Vec::new(),
            idempotency_key: None,
            entries: None,
            notices: Vec::new(),
        }
    }
}

/// What the log stores of an action, to apply it again after a restore.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Redo {
    /// The dead letters that it closed, wrote off or moved out of the state `Rejected`.
    #[serde(rename = "letter_ids")]
    pub dead_letter_ids: Vec<i64>,
    #[serde(rename = "posts")]
    pub records: Vec<Record>,
}
