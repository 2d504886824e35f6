//! Derives the state of a source.
//!
//! It is the source's newest revision, which is one index lookup. A source with no revision has the shares of its own
//! event, plus whatever an older release posted under it. So nothing is rebuilt after an upgrade or a restore.

use super::context::Engine;
use super::dead_letter::{DeadLetter, DeadLetterState, LookupKey};
use super::store::StoreReader;
use crate::model::{
    AccountKey, AccountKind, BusinessKey, CoverCause, CoveredKey, CoveredKeyRow, Leg, Money, OperationKind, Source,
    SourceKey, SourceKind, Transaction, sum_changes,
};
use crate::operations::{
    CANCELLED_VERSION, Command, PayloadSummary, Settlement, SourceHistory, VersionDelta, attribute_settlements,
    derive_adjustment_key,
};
use std::collections::BTreeMap;
use std::rc::Rc;
use uuid::Uuid;

impl<S: StoreReader + ?Sized> Engine<'_, S> {
    pub(super) fn load_source(&mut self, key: SourceKey) -> SourceHistory {
        let mut history = SourceHistory::default();
        for dead_letter in self.list_dead_letters(LookupKey::for_operator_actions(key)) {
            if dead_letter.dismissal.is_some() {
                history
                    .settlements
                    .extend(self.list_settlements(&dead_letter).into_iter().filter(|part| part.source == key));
            } else if dead_letter.state == DeadLetterState::Waiting
                && let Ok(Command::Restatement(restatement)) = self.parse_dead_letter(&dead_letter).command
            {
                let waiting = history
                    .waiting_restatement
                    .into_iter()
                    .chain([(restatement.target.version, restatement.derive_key())]);
                history.waiting_restatement = waiting.min_by_key(|(version, _)| *version);
            }
        }

        let original = self.find_transaction(key.to_original_key());
        let (revision, covers) = self.find_revision(key);
        let revised_seq = revision.as_ref().map_or(0, |(_, after_seq)| *after_seq);
        let mut current = revision.map(|(source, _)| source);
        let mut posted_legs = Vec::new();
        if key.kind == SourceKind::Commission
            && current.as_ref().is_none_or(|source| source.stated_version < source.version)
        {
            for (version, legs) in self.list_posted_versions(key.id, &covers) {
                history
                    .deltas
                    .push(VersionDelta { version, to_agent: sum_changes(&legs, AccountKind::AgentCommission) });
                posted_legs.extend(legs);
            }
        }
        if let (None, Some(original)) = (&current, original) {
            let mut source = Source::new(key, self.load_shares(&original), &original.metadata);
            // An extract's row includes the versions that it covers.
            let extracted = covers.iter().filter(|cover| cover.is_snapshot() && key.kind == SourceKind::Commission);
            source.stated_version = extracted.filter_map(|cover| cover.accrual_version).max();
            source.version = history.deltas.iter().map(|delta| delta.version).max().max(source.stated_version);
            source.add_legs(posted_legs);
            current = Some(source);
        }

        if let Some(source) = &mut current {
            let correction = OperationKind::Correction.to_key(key.id);
            let correction = (key.kind == SourceKind::Referral).then(|| self.find_transaction(correction)).flatten();
            if let Some(correction) = correction.filter(|correction| correction.seq > revised_seq) {
                source.add_legs(self.load_shares(&correction));
                (source.pool, source.version) = (Money::ZERO, Some(CANCELLED_VERSION));
            }
            source.add_legs(history.settlements.iter().filter(|part| part.seq > revised_seq).map(|part| part.leg));
        }
        history.deltas.extend(list_settled_deltas(&history));
        SourceHistory { current, ..history }
    }

    pub(super) fn list_settlements(&mut self, dead_letter: &DeadLetter) -> Vec<Settlement> {
        let mut transactions = self.store.list_linked_transactions(dead_letter.id);
        let is_linked = |transaction: &&Transaction| {
            transaction.metadata.manual.as_ref().is_some_and(|manual| manual.dead_letter_id == Some(dead_letter.id))
        };
        transactions.extend(self.working_set.list_pending_transactions().filter(is_linked).cloned());
        if transactions.is_empty() {
            return Vec::new();
        }
        let with_leg = |transaction: Transaction| self.load_shares(&transaction).pop().map(|leg| (transaction, leg));
        let linked: Vec<_> = transactions.into_iter().filter_map(with_leg).collect();
        let summaries = self.parser.list_summaries(&dead_letter.record);
        let with_posted_seq = |summary: PayloadSummary| {
            let posted = summary.get_key().and_then(|key| self.find_transaction(key));
            (summary, posted.map(|transaction| transaction.seq))
        };
        attribute_settlements(&linked, &summaries.into_iter().map(with_posted_seq).collect::<Vec<_>>())
    }

    /// The newest revision with its `after_seq`, and the source's other covered keys if that is not all its state.
    fn find_revision(&mut self, key: SourceKey) -> (Option<(Source, i64)>, Vec<Rc<CoveredKey>>) {
        let (mut revision, mut covers) = (None::<(Source, i64)>, Vec::new());
        let mut visit = |row: CoveredKeyRow| {
            if row.cover.cause != CoverCause::Applied {
                covers.push(row.cover);
            } else if revision.is_none() {
                let source = row.cover.parse_source_state().filter(|source| source.key == key);
                revision = source.map(|source| (source, row.after_seq));
            }
            revision.as_ref().is_none_or(|(source, _)| source.stated_version < source.version)
        };
        if self.working_set.list_pending_covers(key.id).cloned().all(&mut visit) && self.state.covered_keys > 0 {
            self.store.scan_covered_keys(key.id, &mut visit);
        }
        (revision, covers)
    }

    /// What each version moved. Those above the source's `stated_version` are all from an older release.
    fn list_posted_versions(&mut self, accrual_id: Uuid, covers: &[Rc<CoveredKey>]) -> Vec<(i64, Vec<Leg>)> {
        let to_version = |cover: &Rc<CoveredKey>| {
            let agency = Leg::new(AccountKey::for_agency(cover.agency_id?), -cover.amount);
            let agent = Leg::new(AccountKey::for_agent(cover.agent_user_id?), cover.amount);
            Some((cover.accrual_version?, vec![agency, agent]))
        };
        let netted = covers.iter().filter(|cover| cover.cause == CoverCause::Netted);
        let mut versions: Vec<_> = netted.filter_map(to_version).collect();
        if !self.state.may_have_legacy_adjustments() {
            return versions;
        }
        for transaction in self.store.list_share_adjustments(accrual_id) {
            // A net has a key of its own, and its members stand for it.
            let is_own_key = |version: &i64| transaction.key == derive_adjustment_key(accrual_id, *version);
            if let Some(version) = transaction.metadata.accrual_version.filter(is_own_key) {
                versions.push((version, self.load_shares(&transaction)));
            }
        }
        versions
    }
}

/// The versions that `SettlesLetter` adjustments stand in for, whether they paid one party or both.
fn list_settled_deltas(history: &SourceHistory) -> Vec<VersionDelta> {
    let versions = history.settlements.iter().filter_map(|part| part.version.zip(part.key));
    let to_delta = |(version, key): (i64, BusinessKey)| {
        let legs = history.list_settled_legs(key);
        let to_agent = match sum_changes(&legs, AccountKind::AgentCommission) {
            Money::ZERO => -sum_changes(&legs, AccountKind::AgencyCommission),
            to_agent => to_agent,
        };
        (to_agent != Money::ZERO).then_some(VersionDelta { version, to_agent })
    };
    versions.collect::<BTreeMap<_, _>>().into_iter().filter_map(to_delta).collect()
}
