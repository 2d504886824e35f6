//! An operator's statement of a source's shares. As JSON, it is a stored format of the operators' log.

use super::ledger_view::{LedgerView, PlanContext};
use super::operation::Operation;
use super::rules::{Step, find_duplicate, make_not_posted_error, plan_revision};
use super::share_rows::build_source_metadata;
use super::summary::{PayloadSummary, SummaryCollector};
use crate::model::{
    AdjustmentKind, BusinessKey, CoverCause, CoveredKey, Draft, ErrorCode, Hasher, LedgerError, ManualMetadata, Named,
    OperationKind, PrefetchKey, Source, SourceKey, Timestamp, TransactionMetadata, derive_uuid,
};
use crate::payload::Fields;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

const NAMESPACE: Uuid = uuid::uuid!("5d1c2f0e-7b0a-4c56-9d53-6f1b8a3e0a06");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restatement {
    /// The source afterwards. After a restore, this waits until the source has reached `version` and the restatement
    /// before, so that it posts the same difference again.
    pub target: Box<Source>,
    pub metadata: TransactionMetadata,
    /// Set if the source had never posted.
    created_at: Option<Timestamp>,
}

/// `number` counts a source's restatements from 1.
pub fn derive_restatement_key(source: SourceKey, number: u32) -> BusinessKey {
    let name = format!("{}:{}:{number}", source.kind.name(), source.id);
    OperationKind::Adjustment.to_key(derive_uuid(NAMESPACE, &[name.as_bytes()]))
}

impl Restatement {
    /// `stated` gives the shares and the parties, and `ids` what the source's own transaction lacks.
    pub fn new(stated: Source, ids: &TransactionMetadata, ledger: &dyn LedgerView, now: Timestamp) -> Self {
        let (key, history) = (stated.key, ledger.get_source(stated.key));
        let current = history.current.as_ref();
        let version = current.and_then(|source| source.version);
        let target = Source {
            agency_id: stated.agency_id.or(current.and_then(|source| source.agency_id)),
            agent_user_id: stated.agent_user_id.or(current.and_then(|source| source.agent_user_id)),
            version,
            stated_version: history.deltas.iter().map(|delta| delta.version).max().max(version),
            restatement_count: current.map_or(0, |source| source.restatement_count) + 1,
            ..stated
        };
        let manual = ManualMetadata {
            restated_kind: Some(key.kind),
            restated_id: Some(key.id),
            ..ManualMetadata::new(AdjustmentKind::Restatement)
        };
        let mut metadata = TransactionMetadata {
            agency_id: target.agency_id,
            agent_user_id: target.agent_user_id,
            manual: Some(Box::new(manual)),
            ..build_source_metadata(key, &[])
        };
        let original = ledger.get_transaction(key.to_original_key());
        original.map(|original| &original.metadata).into_iter().chain([ids]).for_each(|ids| metadata.inherit_ids(ids));
        Self { target: Box::new(target), metadata, created_at: current.is_none().then_some(now) }
    }

    /// Whether the source has these shares and parties already.
    pub fn is_redundant(&self, ledger: &dyn LedgerView) -> bool {
        let to_content = |source: &Source| (source.shares.clone(), source.pool, source.agency_id, source.agent_user_id);
        ledger.get_source(self.target.key).current.as_ref().map(to_content) == Some(to_content(&self.target))
    }

    pub fn derive_key(&self) -> BusinessKey {
        derive_restatement_key(self.target.key, self.target.restatement_count)
    }

    /// All of its shares under `key`, as if nothing had posted.
    fn to_draft(&self, key: BusinessKey) -> Draft {
        Draft::new(key, self.metadata.clone(), self.target.shares.iter().copied())
    }
}

impl Operation for Restatement {
    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let restatement: Self = event.deserialize()?;
        summaries.push_summary(|| PayloadSummary::from_draft(&restatement.to_draft(restatement.derive_key())));
        Ok(restatement)
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        self.to_draft(self.derive_key()).list_prefetch_keys(prefetch);
        prefetch(PrefetchKey::Source(self.target.key));
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        let (ledger, source, draft) = (context.ledger, self.target.key, self.to_draft(self.derive_key()));
        match find_duplicate(&draft, ledger) {
            Ok(None) => {}
            Ok(Some(duplicate)) => return Ok(vec![duplicate]),
            Err(_) => {
                let detail = format!("{source} has been restated to other shares since the restore");
                return Err(ErrorCode::IdempotencyConflict.with_detail(detail));
            }
        }
        let (history, original_key) = (ledger.get_source(source), source.to_original_key());
        let is_due = history.current.as_ref().map_or(self.created_at.is_some(), |current| {
            current.version >= self.target.version && current.restatement_count + 1 >= self.target.restatement_count
        });
        if !is_due {
            let detail = format!("{source} lacks an event or a restatement that preceded this restatement");
            return Err(LedgerError { detail, ..make_not_posted_error(original_key, "") });
        }
        if history.current.as_ref().is_some_and(|current| current.version > self.target.version) {
            let detail = format!("{source} has a later version than this restatement; restate it again");
            return Err(ErrorCode::IdempotencyConflict.with_detail(detail));
        }
        let target = (*self.target).clone();
        let mut steps = plan_revision(draft.key, self.metadata.clone(), draft.compute_digest(), history, target);
        if self.created_at.is_some() && !ledger.is_posted(original_key) {
            let cover = CoveredKey::from_draft(&self.to_draft(original_key), CoverCause::Created);
            steps.push(Step::Cover(CoveredKey { as_of: self.created_at, ..cover }));
        }
        Ok(steps)
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        self.to_draft(self.derive_key()).hash_content(hasher.write_field("restatement"));
    }
}
