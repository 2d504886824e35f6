//! Shares adjusted: states how an accrual's pool is split between its agency and its agent.

use super::ledger_view::{LedgerView, PlanContext, SourceHistory};
use super::operation::Operation;
use super::rules::{
    AdjustmentGap, MAX_REASON_CHARS, Resolution, Step, find_duplicate, make_conflict_error, make_not_posted_error,
    make_party_error, make_unacceptable_error, plan_revision, require_max_chars, require_no_earlier_restatement,
};
use super::summary::{PayloadSummary, SummaryCollector, get_parsed_value};
use crate::model::{
    AccountKey, BusinessKey, CoverCause, CoveredKey, Draft, ErrorCode, Hasher, LedgerError, Leg, Money, OperationKind,
    PrefetchKey, Source, SourceKey, SourceKind, Timestamp, TransactionMetadata, WaitCondition, derive_uuid,
    sum_by_account,
};
use crate::payload::Fields;
use std::borrow::Cow;
use uuid::Uuid;

const NAMESPACE: Uuid = uuid::uuid!("5d1c2f0e-7b0a-4c56-9d53-6f1b8a3e0a03");

#[derive(Clone, Debug)]
pub struct Adjustment {
    source: SourceKey,
    pub version: i64,
    /// The agency's share and the agent's.
    new_shares: [Leg; 2],
    /// `New - Old`, which is what older releases posted and what an extract covers.
    delta: Draft,
}

pub fn derive_adjustment_key(accrual_id: Uuid, version: i64) -> BusinessKey {
    let (mut id_buffer, mut version_buffer) = (Uuid::encode_buffer(), itoa::Buffer::new());
    let name = [accrual_id.hyphenated().encode_lower(&mut id_buffer), ":", version_buffer.format(version)];
    OperationKind::Adjustment.to_key(derive_uuid(NAMESPACE, &name.map(str::as_bytes)))
}

impl Adjustment {
    /// Whether the row of an extract, or of a restatement that created the accrual, includes this version.
    fn is_included_in(&self, snapshot: &CoveredKey, occurred_at: Option<Timestamp>) -> bool {
        match snapshot.accrual_version {
            Some(version) => self.version <= version,
            None => occurred_at.zip(snapshot.as_of).is_some_and(|(time, as_of)| time < as_of),
        }
    }

    fn compute_digest(&self) -> Uuid {
        let mut hasher = Hasher::default();
        self.hash_content(&mut hasher);
        hasher.finish_as_uuid()
    }

    fn find_duplicate(&self, context: &PlanContext) -> Result<Option<Vec<Step>>, LedgerError> {
        let (ledger, key) = (context.ledger, self.delta.key);
        if let Some(digest) = ledger.get_covered_key(key).and_then(|cover| cover.content_digest) {
            if digest != self.compute_digest() {
                return Err(make_conflict_error(&self.delta, "is already posted"));
            }
            return Ok(Some(vec![Step::AlreadyPosted(ledger.get_transaction(key).map(|posted| posted.id))]));
        }
        let snapshot = ledger.get_covered_key(self.source.to_original_key()).filter(|cover| cover.is_snapshot());
        if let Some(snapshot) = snapshot.filter(|snapshot| self.is_included_in(snapshot, context.occurred_at)) {
            // A redelivery can have another time, so what only its time includes is recorded under its key.
            let is_new = snapshot.accrual_version.is_none() && !ledger.is_posted(key);
            let cover = is_new.then(|| Step::Cover(CoveredKey::from_draft(&self.delta, CoverCause::Extract)));
            return Ok(Some([Step::AlreadyPosted(None)].into_iter().chain(cover).collect()));
        }
        Ok(find_duplicate(&self.delta, ledger)?.map(|step| vec![step]))
    }

    /// `New`, plus the later versions that an older release posted as differences.
    fn list_target_shares(&self, history: &SourceHistory) -> [Leg; 2] {
        let later = history.deltas.iter().filter(|delta| delta.version > self.version);
        let to_agent: Money = later.map(|delta| delta.to_agent).sum();
        let [agency, agent] = self.new_shares;
        [Leg::new(agency.account, agency.change - to_agent), Leg::new(agent.account, agent.change + to_agent)]
    }

    fn require_own_pool(&self, current: &Source) -> Result<(), LedgerError> {
        let [agency, agent] = self.new_shares;
        for (party, leg, field) in
            [(current.agent_user_id, agent, "AgentUserId"), (current.agency_id, agency, "TenantId")]
        {
            if party.is_some() && party != leg.account.holder {
                return Err(make_party_error(self.source, field));
            }
        }
        if agency.change + agent.change != current.pool {
            let detail = format!("NewAgencyAmount plus NewAgentAmount is not the pool of {}", self.source);
            return Err(ErrorCode::DistributionSumMismatch.with_detail(detail));
        }
        Ok(())
    }

    /// The shares of an extract's row with no version may be newer than this event, which would then revert them.
    /// It waits, since any other version that applies decides the order.
    fn require_known_version(&self, current: &Source, ledger: &dyn LedgerView) -> Result<(), LedgerError> {
        let row = ledger.get_covered_key(self.source.to_original_key());
        let is_extracted = row.is_some_and(|row| row.cause == CoverCause::Extract);
        if !is_extracted || current.version.is_some() || current.restatement_count > 0 {
            return Ok(());
        }
        let detail = format!(
            "{} was imported with no version, and the Old amounts of Version {} are not its shares; \
             dismiss this event if the extract includes it, or retry it by id",
            self.source, self.version
        );
        let key_id = derive_adjustment_key(self.source.id, self.version.saturating_sub(1)).derive_uuid(None);
        Err(ErrorCode::AccountNotFound.with_detail(detail).with_wait_condition(WaitCondition::Transaction { key_id }))
    }

    fn apply_to(&self, current: &Source, history: &SourceHistory) -> Source {
        Source {
            agency_id: self.delta.metadata.agency_id,
            agent_user_id: self.delta.metadata.agent_user_id,
            version: history
                .deltas
                .iter()
                .map(|delta| delta.version)
                .chain(current.version)
                .max()
                .max(Some(self.version)),
            stated_version: Some(self.version),
            ..current.with_holder_shares(self.list_target_shares(history))
        }
    }
}

impl Operation for Adjustment {
    const FIELDS: &[(&str, &[&str])] = &[
        ("AccrualId", &[]),
        ("TenantId", &[]),
        ("AgentUserId", &[]),
        ("OldAgencyAmount", &[]),
        ("OldAgentAmount", &[]),
        ("NewAgencyAmount", &[]),
        ("NewAgentAmount", &[]),
        ("Version", &[]),
        ("Reason", &[]),
    ];

    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let (id, version) = (event.get_id("AccrualId"), event.get_integer("Version"));
        let agency = event.get_holder("TenantId").map(AccountKey::for_agency);
        let agent = event.get_holder("AgentUserId").map(AccountKey::for_agent);
        let parse_pair = |old, new| event.get_money(old).and_then(|old| Ok((old, event.get_money(new)?)));
        let agency_amounts = parse_pair("OldAgencyAmount", "NewAgencyAmount");
        let agent_amounts = parse_pair("OldAgentAmount", "NewAgentAmount");
        summaries.push_summary(|| {
            let (id, version) = (get_parsed_value(&id), get_parsed_value(&version));
            let to_agent = get_parsed_value(&agent_amounts).map(|(old, new)| new - old);
            PayloadSummary {
                version,
                keys: id.zip(version).map(|(id, version)| derive_adjustment_key(id, version)).into_iter().collect(),
                amount: to_agent.map(Money::abs),
                changes: [(&agency, to_agent.map(|change| -change)), (&agent, to_agent)]
                    .into_iter()
                    .filter_map(|(account, change)| Some((get_parsed_value(account)?, change)))
                    .collect(),
                ..PayloadSummary::new(SourceKind::Commission, id)
            }
        });

        let (id, agency, agent) = (id?, agency?, agent?);
        let ((old_agency, new_agency), (old_agent, new_agent), version) = (agency_amounts?, agent_amounts?, version?);
        let metadata = TransactionMetadata {
            accrual_id: Some(id),
            accrual_version: Some(version),
            agency_id: agency.holder,
            agent_user_id: agent.holder,
            comment: Some(event.get_required("Reason")?.parse_text()?),
            ..TransactionMetadata::default()
        };
        if new_agency + new_agent != old_agency + old_agent {
            return Err(ErrorCode::DistributionSumMismatch
                .with_detail("NewAgencyAmount plus NewAgentAmount is not OldAgencyAmount plus OldAgentAmount"));
        }
        let changes = [Leg::new(agency, new_agency - old_agency), Leg::new(agent, new_agent - old_agent)];
        Ok(Self {
            source: SourceKey { kind: SourceKind::Commission, id },
            version,
            new_shares: [Leg::new(agency, new_agency), Leg::new(agent, new_agent)],
            delta: Draft::new(derive_adjustment_key(id, version), metadata, changes),
        })
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        prefetch(PrefetchKey::Write(self.delta.key));
        prefetch(PrefetchKey::Source(self.source));
        self.new_shares.iter().for_each(|leg| prefetch(PrefetchKey::Account(leg.account.id)));
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        if let Some(duplicate) = self.find_duplicate(context)? {
            return Ok(duplicate);
        }
        let (credit_key, mut metadata) = (self.source.to_original_key(), self.delta.metadata.clone());
        let mut history = Cow::Borrowed(context.ledger.get_source(self.source));
        if history.current.as_ref().is_some_and(|current| current.stated_version >= Some(self.version)) {
            return Ok(vec![Step::Superseded]);
        }
        require_max_chars("Reason", metadata.comment.as_deref().unwrap_or_default(), MAX_REASON_CHARS)?;
        require_no_earlier_restatement(&history, self.version)?;

        let undo_delta = self.delta.list_shares().map(Leg::negate);
        let old_shares = sum_by_account(self.list_target_shares(&history).into_iter().chain(undo_delta));
        if history.current.is_none() && context.is_credit_in_opening() {
            let mut in_opening = Source::new(self.source, old_shares.iter().copied(), &metadata);
            in_opening.add_legs(history.list_settled_legs(self.delta.key));
            history.to_mut().current = Some(in_opening);
        }
        let Some(current) = &history.current else {
            // A credit with no shares posts nothing, so there is nothing to wait for.
            let is_empty = self.new_shares.iter().all(|leg| leg.change == Money::ZERO);
            return if is_empty { Ok(Vec::new()) } else { Err(make_not_posted_error(credit_key, "AccrualId")) };
        };
        self.require_own_pool(current)?;

        if let Some(credit) = context.ledger.get_transaction(credit_key) {
            (metadata.deal_id, metadata.reference) = (credit.metadata.deal_id, credit.metadata.reference.clone());
        }
        let has_gap = current.with_holder_shares(old_shares).shares != current.shares;
        let next = self.apply_to(current, &history);
        if has_gap && next.shares != current.shares && !context.is_overridden {
            self.require_known_version(current, context.ledger)?;
        }
        let mut steps = plan_revision(self.delta.key, metadata, self.compute_digest(), &history, next);
        steps.extend(
            has_gap.then_some(Step::ReportGap(AdjustmentGap { accrual_id: self.source.id, version: self.version })),
        );
        Ok(steps)
    }

    fn resolve_conflict(&self, ledger: &dyn LedgerView) -> Result<Vec<Resolution>, LedgerError> {
        let history = ledger.get_source(self.source);
        let Some(current) = history.current.as_ref().filter(|current| current.version == Some(self.version)) else {
            return Err(make_unacceptable_error(&format!(
                "Version {} is not the latest of {}",
                self.version, self.source
            )));
        };
        self.require_own_pool(current)?;
        Ok(vec![Resolution::Restate(self.apply_to(current, history), TransactionMetadata::default())])
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        hasher.write_field("shares").write_field(self.delta.key.source_id);
        for leg in &self.new_shares {
            hasher.write_field(leg.account.id).write_integer(leg.change.0);
        }
    }
}
