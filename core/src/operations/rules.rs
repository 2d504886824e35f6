//! The rules that all operations share: duplicates, revisions of a source, and limits on text.

use super::ledger_view::{LedgerView, SourceHistory};
use crate::model::{
    BusinessKey, CoverCause, CoveredKey, Draft, ErrorCode, LedgerError, Leg, Named, OperationKind, Source, SourceKey,
    TransactionMetadata, UserDisplay, WaitCondition,
};
use crate::payload::Fields;
use foldhash::HashMap;
use std::rc::Rc;
use uuid::Uuid;

pub const MAX_REASON_CHARS: usize = 2000;
pub const MAX_REFERENCE_CHARS: usize = 200;

/// One effect of an event.
#[derive(Debug)]
pub enum Step {
    /// With no transaction id if its key is only covered.
    AlreadyPosted(Option<Uuid>),
    /// A later version has been applied.
    Superseded,
    Post(Draft),
    Cover(CoveredKey),
    /// Records the new state of a source, under the key and the content digest of the change.
    Revise(BusinessKey, Uuid, Box<Source>),
    ReportGap(AdjustmentGap),
    Roster(UserDisplay),
}

/// A share adjustment whose `Old` amounts were not the accrual's shares.
#[derive(Clone, Copy, Debug)]
pub struct AdjustmentGap {
    pub accrual_id: Uuid,
    pub version: i64,
}

/// One part of accepting a conflicting event.
pub enum Resolution {
    /// An item that has not posted.
    Post(Draft),
    /// New shares and parties, with the ids that the event gives.
    Restate(Source, TransactionMetadata),
}

pub fn list_drafts(steps: &[Step]) -> impl Iterator<Item = &Draft> + Clone {
    steps.iter().filter_map(|step| if let Step::Post(draft) = step { Some(draft) } else { None })
}

pub fn posts_anything(steps: &[Step]) -> bool {
    list_drafts(steps).next().is_some()
}

/// Duplicates are found first: a replay must not fail a `precondition` that only a new posting has to meet.
pub fn plan_drafts(
    drafts: &[Draft],
    ledger: &dyn LedgerView,
    precondition: Result<(), LedgerError>,
) -> Result<Vec<Step>, LedgerError> {
    let mut steps = Vec::with_capacity(drafts.len());
    for draft in remove_repeats(drafts)? {
        match find_duplicate(draft, ledger)? {
            Some(duplicate) => steps.push(duplicate),
            None => push_unsettled_part(draft, ledger, &mut steps),
        }
    }
    if posts_anything(&steps) {
        precondition?;
    }
    Ok(steps)
}

/// Keeps the first draft of each key. Fails if a key comes again with other content.
pub fn remove_repeats(drafts: &[Draft]) -> Result<Vec<&Draft>, LedgerError> {
    if let [only] = drafts {
        return Ok(vec![only]);
    }
    let (mut unique, mut by_key) = (Vec::new(), HashMap::<BusinessKey, &Draft>::default());
    for draft in drafts {
        match by_key.insert(draft.key, draft) {
            None => unique.push(draft),
            Some(earlier) if earlier.list_legs() == draft.list_legs() => {}
            Some(_) => return Err(make_conflict_error(draft, "is repeated in this event")),
        }
    }
    Ok(unique)
}

/// None if the key has not posted. Fails if it has posted with other content.
pub fn find_duplicate(draft: &Draft, ledger: &dyn LedgerView) -> Result<Option<Step>, LedgerError> {
    let transaction = ledger.get_transaction(draft.key);
    let is_duplicate = match (transaction, ledger.get_covered_key(draft.key).filter(|cover| cover.counts_as_posted())) {
        (None, None) => return Ok(None),
        (None, Some(cover)) => cover.matches(draft),
        // An imported commission has its adjusted shares, and a revision's transaction only a difference.
        (_, Some(cover)) if cover.cause == CoverCause::Applied || draft.key.kind == OperationKind::CommissionCredit => {
            cover.matches(draft)
        }
        (Some(transaction), _) => transaction.list_changes().eq(draft.list_changes()),
    };
    if !is_duplicate {
        return Err(make_conflict_error(draft, "is already posted"));
    }
    Ok(Some(Step::AlreadyPosted(transaction.map(|transaction| transaction.id))))
}

/// Posts `draft`, less what `SettlesLetter` adjustments have already moved in its place.
fn push_unsettled_part(draft: &Draft, ledger: &dyn LedgerView, steps: &mut Vec<Step>) {
    let source = draft.key.to_source_key().and_then(|key| Some((key, ledger.find_source(key)?)));
    match source.map(|(key, history)| (key, history, history.list_settled_legs(draft.key))) {
        Some((key, history, settled)) if !settled.is_empty() => {
            let mut next = Source::new(key, draft.list_shares(), &draft.metadata);
            next.add_legs(history.list_shares().into_iter().chain(settled.into_iter().map(Leg::negate)));
            steps.extend(plan_revision(draft.key, draft.metadata.clone(), draft.compute_digest(), history, next));
        }
        _ if draft.list_legs().is_empty() => {}
        _ => steps.push(Step::Post(draft.clone())),
    }
}

/// The one way to change a source: posts the difference between `next` and its current shares, and records `next`.
pub fn plan_revision(
    key: BusinessKey,
    metadata: TransactionMetadata,
    content_digest: Uuid,
    history: &SourceHistory,
    next: Source,
) -> Vec<Step> {
    let difference = Draft::new(key, metadata, next.subtract(&history.list_shares()));
    let posting = (!difference.list_legs().is_empty()).then_some(Step::Post(difference));
    posting.into_iter().chain([Step::Revise(key, content_digest, Box::new(next))]).collect()
}

/// After a restore, changes of a source apply in their first order: `version` waits for a restatement that preceded it.
pub fn require_no_earlier_restatement(history: &SourceHistory, version: i64) -> Result<(), LedgerError> {
    match history.waiting_restatement {
        Some((follows_version, key)) if follows_version < Some(version) => {
            Err(make_not_posted_error(key, "an earlier restatement with source_id"))
        }
        _ => Ok(()),
    }
}

/// Restates the source of an original event, unless later events have changed it.
pub fn resolve_to_draft(draft: &Draft, ledger: &dyn LedgerView) -> Result<Resolution, LedgerError> {
    let key = draft.key.to_source_key().expect("an original event has a source");
    if ledger.get_source(key).current.as_ref().is_some_and(|source| source.version.is_some()) {
        return Err(make_unacceptable_error(&format!("{key} has been adjusted or cancelled since")));
    }
    Ok(Resolution::Restate(Source::new(key, draft.list_shares(), &draft.metadata), draft.metadata.clone()))
}

pub fn make_unacceptable_error(cause: &str) -> LedgerError {
    let detail = format!("the dead letter cannot be accepted: {cause}; give the shares to wallet.restate_source");
    ErrorCode::IdempotencyConflict.with_detail(detail)
}

pub fn make_conflict_error(draft: &Draft, state: &str) -> LedgerError {
    let key = match draft.metadata {
        TransactionMetadata { manual: Some(_), .. } => "this IdempotencyKey".to_owned(),
        TransactionMetadata { accrual_id: Some(accrual_id), accrual_version: Some(version), .. } => {
            format!("Version {version} of AccrualId {accrual_id}")
        }
        _ => format!("{} {}", draft.key.kind.name(), draft.key.source_id),
    };
    ErrorCode::IdempotencyConflict.with_detail(format!("{key} {state} with other accounts or amounts"))
}

pub fn make_not_posted_error(key: BusinessKey, field: &str) -> LedgerError {
    let detail = format!("no {} is posted yet for {field} {}", key.kind.name(), key.source_id);
    let condition = WaitCondition::Transaction { key_id: key.derive_uuid(None) };
    ErrorCode::AccountNotFound.with_detail(detail).with_wait_condition(condition)
}

pub fn make_party_error(source: SourceKey, field: &str) -> LedgerError {
    let credit = source.to_original_key();
    let detail = format!("{field} is not the one that {} {} names", credit.kind.name(), credit.source_id);
    ErrorCode::AccountNotFound.with_detail(detail)
}

pub fn require_max_chars(field: &str, text: &str, max_chars: usize) -> Result<(), LedgerError> {
    if text.chars().nth(max_chars).is_some() {
        let detail = format!("{field} is over the limit of {max_chars} characters");
        return Err(ErrorCode::PayloadInvalid.with_detail(detail));
    }
    Ok(())
}

/// The optional `Reference`, as a string or a whole number. Any other value is some other field of that name.
pub fn parse_reference(event: &Fields) -> Option<Rc<str>> {
    let field = event.get_optional("Reference").ok()??;
    let text = field.parse_text().or_else(|_| field.parse_integer::<u64>().map(|number| number.to_string())).ok()?;
    Some(text.trim()).filter(|text| !text.is_empty()).map(Rc::from)
}

pub fn require_valid_reference(drafts: &[Draft]) -> Result<(), LedgerError> {
    let reference = drafts.first().and_then(|draft| draft.metadata.reference.as_deref());
    require_max_chars("Reference", reference.unwrap_or_default(), MAX_REFERENCE_CHARS)
}
