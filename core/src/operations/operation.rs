//! The interface of an operation.

use super::ledger_view::{LedgerView, PlanContext};
use super::rules::{Resolution, Step, make_unacceptable_error};
use super::summary::SummaryCollector;
use crate::model::{Hasher, LedgerError, PrefetchKey};
use crate::payload::Fields;

/// What one event asks of the ledger. It posts whole or not at all.
pub trait Operation: Sized {
    /// The fields that a mapping may name, each with its variants if it is an enum.
    const FIELDS: &[(&str, &[&str])] = &[];

    /// Pushes its summaries before it fails, so that an invalid payload is still found by its keys and accounts.
    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError>;

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey));

    /// What it would do, if funds allow. It writes nothing.
    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError>;

    /// What brings the ledger to this event's content after `plan` has failed with a conflict.
    fn resolve_conflict(&self, _ledger: &dyn LedgerView) -> Result<Vec<Resolution>, LedgerError> {
        Err(make_unacceptable_error("this kind of event states no shares"))
    }

    /// Hashes its keys, accounts and amounts, which are the same however the event is spelled.
    fn hash_content(&self, hasher: &mut Hasher);
}
