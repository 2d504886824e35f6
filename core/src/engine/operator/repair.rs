//! Plans what an operator does with dead letters: post in part, amend, dismiss and retry.

use super::action::{Operator, Redo};
use super::action_plan::{ActionPlan, Exposure, MAX_LISTED_DEAD_LETTERS, Posting};
use crate::engine::context::Engine;
use crate::engine::dead_letter::{DeadLetter, DeadLetterState};
use crate::ingest::Record;
use crate::model::{BusinessKey, ErrorCode, Hasher, LedgerError, Money};
use crate::operations::{Command, LedgerView, PayloadSummary, Step, list_drafts};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeSet;

const MAX_IDS_IN_SUBJECT: usize = 10;

impl Engine<'_> {
    /// The items that have funds, the smallest first. The dead letter waits for the rest.
    pub(super) fn plan_partial_posting(&mut self, id: i64, operator: &Operator) -> Result<ActionPlan, LedgerError> {
        operator.require_reason()?;
        let (_, event, steps) = self.require_short_dead_letter(id)?;
        if !matches!(event.command, Ok(Command::PayoutOrder(_))) {
            let detail = format!("dead letter {id} is not a payout order, so it has no parts");
            return Err(ErrorCode::PayloadInvalid.with_detail(detail));
        }
        // An item that was settled posts with its revision, and so with the rest of the order.
        let revised: HashSet<BusinessKey> =
            steps.iter().filter_map(|step| if let Step::Revise(key, ..) = step { Some(*key) } else { None }).collect();
        let unsettled = list_drafts(&steps).filter(|draft| !revised.contains(&draft.key));
        let mut items: Vec<_> = unsettled.filter_map(|draft| Some((draft.list_holder_legs().next()?, draft))).collect();
        items.sort_by_key(|(debit, _)| -debit.change);
        let mut balances = HashMap::default();
        items.retain(|(debit, _)| {
            let balance =
                balances.entry(debit.account.id).or_insert_with(|| self.working_set.get_balance(debit.account.id));
            *balance += debit.change;
            *balance >= Money::ZERO
        });
        let steps: Vec<Step> = items.into_iter().map(|(_, draft)| Step::Post(draft.clone())).collect();
        // Posting an item retries the dead letter, which has its key.
        Ok(ActionPlan {
            subject: id.to_string(),
            redo: Redo {
                records: self.make_redo_of_drafts(&steps, None, &event).into_iter().collect(),
                ..Redo::default()
            },
            postings: vec![Posting { steps, event, dead_letter: None }],
            ..ActionPlan::default()
        })
    }

    /// Posts a corrected payload in place of the dead letter's own.
    pub(super) fn plan_amendment(
        &mut self,
        id: i64,
        payload: &str,
        operator: &Operator,
    ) -> Result<ActionPlan, LedgerError> {
        operator.require_reason()?;
        let dead_letter = self.require_open_dead_letter(id)?;
        let record = Record {
            payload: Some(payload.as_bytes().into()),
            is_operator_record: false,
            ..dead_letter.record.clone()
        };
        let event = self.parser.parse(record);
        event.command.as_ref().map_err(LedgerError::clone)?;
        require_same_keys(
            &self.parser.list_summaries(&dead_letter.record),
            &self.parser.list_summaries(&event.record),
        )?;
        let original_exposure = self.measure_dead_letter(&dead_letter);
        let steps = self.plan_with_funds(&event, false)?;
        let amended = DeadLetter { superseded: true, amended_payload: Some(payload.to_owned()), ..dead_letter };
        Ok(ActionPlan {
            subject: id.to_string(),
            approval_key: Some(format!("amend_dead_letter:{id}")),
            exposure: Exposure::from_drafts(list_drafts(&steps)).max(original_exposure),
            redo: Redo { dead_letter_ids: vec![id], records: vec![event.record.clone()] },
            postings: vec![Posting { steps, event, dead_letter: Some(amended) }],
            ..ActionPlan::default()
        })
    }

    /// Those that are dismissed already stay as they are.
    pub(super) fn plan_dismissal(&mut self, ids: &[i64], operator: &Operator) -> Result<ActionPlan, LedgerError> {
        operator.require_reason()?;
        let mut plan = plan_for_ids("dismiss_dead_letters", ids);
        for &id in ids.iter().collect::<BTreeSet<_>>() {
            let dead_letter = self.require_dead_letter(id)?;
            match dead_letter.state {
                DeadLetterState::Resolved => return Err(dead_letter.make_closed_error()),
                DeadLetterState::Dismissed => push_notice(&mut plan, &dead_letter),
                DeadLetterState::Waiting | DeadLetterState::Rejected => {
                    plan.exposure = plan.exposure.max(self.measure_dead_letter(&dead_letter));
                    plan.dismissed_ids.push(id);
                    self.flush_if_full();
                }
            }
        }
        plan.redo.dead_letter_ids.clone_from(&plan.dismissed_ids);
        Ok(plan)
    }

    pub(super) fn plan_retry(&mut self, ids: &[i64], by_id: bool) -> Result<ActionPlan, LedgerError> {
        let mut plan = ActionPlan { is_retry_by_id: by_id, ..plan_for_ids("retry_dead_letters", ids) };
        for &id in ids {
            let dead_letter = self.require_dead_letter(id)?;
            if dead_letter.state == DeadLetterState::Resolved {
                push_notice(&mut plan, &dead_letter);
                continue;
            }
            if by_id && self.is_blocked_by_dismissal(&dead_letter) {
                plan.exposure = plan.exposure.max(self.measure_dead_letter(&dead_letter));
            }
            plan.retried_ids.push(id);
            self.flush_if_full();
        }
        plan.approval_key.take_if(|_| !by_id);
        Ok(plan)
    }

    fn is_blocked_by_dismissal(&mut self, dead_letter: &DeadLetter) -> bool {
        let event = self.parse_dead_letter(dead_letter);
        self.prefetch_event(&event);
        !dead_letter.is_open() || event.command.is_ok_and(|command| self.require_not_dismissed(&command).is_err())
    }

    /// Adds to `redo` what a replay of the topics would not do again.
    pub(super) fn execute_retry(
        &mut self,
        id: i64,
        overridden_by: Option<&str>,
        redo: &mut Redo,
    ) -> Result<(), LedgerError> {
        let dead_letter = self.require_dead_letter(id)?;
        if dead_letter.is_open() || (overridden_by.is_some() && dead_letter.state == DeadLetterState::Dismissed) {
            let event = self.parse_dead_letter(&dead_letter);
            let needs_override =
                overridden_by.is_some() && (!dead_letter.is_open() || self.plan_event(&event, false).is_err());
            let was_rejected = dead_letter.state == DeadLetterState::Rejected;
            let outcome = self.post_or_store(&event, Some(dead_letter), overridden_by);
            if was_rejected && self.require_dead_letter(id)?.state != DeadLetterState::Rejected {
                redo.dead_letter_ids.push(id);
            }
            redo.records.extend((needs_override && outcome.is_ok()).then_some(event.record));
            self.run_scheduled_retries();
        }
        Ok(())
    }
}

/// The exposure of several dead letters is that of the largest, since each could be handled alone.
fn plan_for_ids(action: &str, ids: &[i64]) -> ActionPlan {
    let listed: Vec<String> = ids.iter().take(MAX_IDS_IN_SUBJECT).map(i64::to_string).collect();
    let more = if ids.len() > listed.len() { format!(" and {} more", ids.len() - listed.len()) } else { String::new() };
    let subject = listed.join(", ") + &more;
    let mut hasher = Hasher::default();
    for id in ids {
        hasher.write_integer(*id);
    }
    let exposure = Exposure { fingerprint: hasher.finish_as_uuid(), ..Exposure::default() };
    ActionPlan { approval_key: Some(format!("{action}:{subject}")), subject, exposure, ..ActionPlan::default() }
}

fn push_notice(plan: &mut ActionPlan, closed: &DeadLetter) {
    if plan.notices.len() < MAX_LISTED_DEAD_LETTERS {
        plan.notices.push(closed.make_closed_error());
    }
}

/// An amendment may fill in a key that was unreadable. It may not change, add or drop one.
fn require_same_keys(original: &[PayloadSummary], amended: &[PayloadSummary]) -> Result<(), LedgerError> {
    let amended_keys: HashMap<_, _> = amended.iter().map(|summary| (summary.source_id, summary.get_key())).collect();
    let is_preserved = |summary: &PayloadSummary| {
        summary.source_id.is_none()
            || amended_keys
                .get(&summary.source_id)
                .is_some_and(|key| summary.get_key().is_none() || summary.get_key() == *key)
            || (summary.keys.len() > 1 && amended.is_empty())
    };
    if original.iter().all(is_preserved) && (original.is_empty() || amended.len() <= original.len()) {
        return Ok(());
    }
    let detail = "an amendment cannot change the event's business keys; to drop a payout item, make it zero";
    Err(ErrorCode::PayloadInvalid.with_detail(detail))
}
