//! Applies an exported log to a ledger that was restored from before it, and has not replayed the topics yet.
//!
//! Ids of dead letters and transactions differ there, so an action is exported as records: those of the dead letters
//! that it closed, and those that it posted. A record that cannot post yet waits as a dead letter, like any other.

use super::action::{Action, Redo};
use super::approval::{ApprovalRequest, REJECTION_ENTRY, REQUEST_ENTRY};
use super::log::parse_details;
use crate::engine::context::Engine;
use crate::engine::dead_letter::{DeadLetter, DeadLetterState};
use crate::engine::store::StoreReader;
use crate::ingest::Record;
use crate::model::{ErrorCode, LedgerError, LogEntry};
use crate::operations::{Command, EventType, Step};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::IntoStaticStr;

/// As JSON, a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExportedDeadLetter {
    record: Record,
    /// The login and the reason.
    dismissal: Option<(String, String)>,
    amended_payload: Option<String>,
    closed_by: Option<String>,
    #[serde(default)]
    is_accepted: bool,
}

impl From<DeadLetter> for ExportedDeadLetter {
    fn from(DeadLetter { record, dismissal, amended_payload, closed_by, superseded, state, .. }: DeadLetter) -> Self {
        let is_accepted = superseded && state == DeadLetterState::Resolved && closed_by.is_some();
        let is_accepted = is_accepted && dismissal.is_none() && amended_payload.is_none();
        Self { record, dismissal, amended_payload, closed_by, is_accepted }
    }
}

impl ExportedDeadLetter {
    /// An operator has dismissed it, or posted other content in its place.
    fn is_closed_by_operator(&self) -> bool {
        self.dismissal.is_some() || self.amended_payload.is_some() || self.is_accepted
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct ExportedAction {
    pub entry: LogEntry,
    pub dead_letters: Vec<ExportedDeadLetter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ReplayStatus {
    Known,
    Applied,
    /// A close, which holds only if the reports give the period its old figures.
    Deferred,
    /// It belongs to the lost journal.
    Skipped,
}

impl<S: StoreReader + ?Sized> Engine<'_, S> {
    /// None if the dead letter was deleted.
    pub fn export_dead_letter(&mut self, id: i64) -> Option<ExportedDeadLetter> {
        self.store.get_dead_letter(id).map(ExportedDeadLetter::from)
    }
}

impl Engine<'_> {
    /// `read_actions` is called twice, and gives the actions in order. After an error the caller must roll back.
    pub fn replay_log<I: Iterator<Item = ExportedAction>>(
        &mut self,
        mut read_actions: impl FnMut() -> I,
    ) -> Result<Vec<ReplayStatus>, LedgerError> {
        // Dead letters are closed before any money moves. Balances differ here, so a credit could release one too soon.
        for ExportedAction { entry, dead_letters } in read_actions() {
            if !self.store.has_log_entry(entry.action_id) {
                for exported in dead_letters.into_iter().filter(ExportedDeadLetter::is_closed_by_operator) {
                    self.restore_closed_dead_letter(exported)?;
                    self.flush_if_full();
                }
            }
        }
        let statuses = read_actions().map(|action| self.replay_action(action)).collect();
        self.finish_batch();
        statuses
    }

    fn replay_action(
        &mut self,
        ExportedAction { mut entry, dead_letters }: ExportedAction,
    ) -> Result<ReplayStatus, LedgerError> {
        if self.store.has_log_entry(entry.action_id) {
            return Ok(ReplayStatus::Known);
        }
        match entry.action.as_str() {
            "close_period" => return Ok(ReplayStatus::Deferred),
            REQUEST_ENTRY if !self.is_request_portable(&parse_details::<ApprovalRequest>(&entry)?.request) => {
                return Ok(ReplayStatus::Skipped);
            }
            REQUEST_ENTRY | REJECTION_ENTRY | "acknowledge_anomaly" => {}
            action if action.starts_with("set_") => {}
            _ => {
                let mut details: Value = parse_details(&entry)?;
                let Some(redo) = details.get_mut("redo") else { return Ok(ReplayStatus::Skipped) };
                let stored = parse_details::<RedoDetails>(&entry)?.redo;
                *redo = json!(self.redo_action(stored.records, dead_letters)?);
                entry.details = Some(details.to_string());
            }
        }
        self.append_log_entry(entry).map(|()| ReplayStatus::Applied)
    }

    /// A dead letter's id means another one here, so the author of such a request makes it again.
    fn is_request_portable(&self, request: &Action) -> bool {
        match request {
            Action::PostManualAdjustment { payload } => {
                let record = Record { payload: Some(payload.as_bytes().into()), ..Record::default() };
                self.parser.parse_as(EventType::ManualAdjustment, record).command.is_ok()
            }
            other => matches!(other, Action::ReverseAdjustment { .. } | Action::RestateSource { .. }),
        }
    }

    /// Returns the redo as this ledger's log must store it, with the dead letters' ids here.
    fn redo_action(
        &mut self,
        mut records: Vec<Record>,
        dead_letters: Vec<ExportedDeadLetter>,
    ) -> Result<Redo, LedgerError> {
        let mut dead_letter_ids = Vec::new();
        for exported in dead_letters {
            dead_letter_ids.extend(match exported.is_closed_by_operator() {
                true => Some(self.restore_closed_dead_letter(exported)?),
                false => self.restore_open_dead_letter(exported.record),
            });
            self.run_scheduled_retries();
        }
        let linked_id = dead_letter_ids.first().copied();
        for record in &mut records {
            record.is_operator_record = true;
            if let Ok(Command::ReplayedPosting(mut posting)) = self.parser.parse(record.clone()).command {
                posting.link_to_dead_letter(linked_id);
                record.payload = Some(serde_json::to_vec(&posting).expect("an operation serializes").into());
            }
            // An amendment may have the fingerprint of its dead letter, and is not a redelivery of it.
            let event = self.parser.parse(record.clone());
            let existing =
                self.find_dead_letter(&event).filter(|dead_letter| dead_letter.state != DeadLetterState::Resolved);
            let _ = self.post_or_store(&event, existing, None);
            // A write-off is for its own dead letter, before any other that waits for those funds.
            let linked = linked_id.and_then(|id| self.store.get_dead_letter(id));
            if let Some(linked) = linked.filter(|linked| linked.state == DeadLetterState::Waiting) {
                self.retry_dead_letter(linked);
            }
            self.run_scheduled_retries();
        }
        Ok(Redo { dead_letter_ids, records })
    }

    /// Returns None if it posts at once.
    fn restore_open_dead_letter(&mut self, record: Record) -> Option<i64> {
        let event = self.parser.parse(record);
        let existing = self.find_dead_letter(&event);
        let existing_id = existing.as_ref().map(|dead_letter| dead_letter.id);
        if existing.as_ref().is_none_or(DeadLetter::is_open) {
            let _ = self.post_or_store(&event, existing, None);
        }
        existing_id.or_else(|| self.find_dead_letter(&event).map(|dead_letter| dead_letter.id))
    }

    fn restore_closed_dead_letter(&mut self, exported: ExportedDeadLetter) -> Result<i64, LedgerError> {
        let ExportedDeadLetter { record, dismissal, amended_payload, closed_by, is_accepted } = exported;
        let event = self.parser.parse(record);
        let existing = self.find_dead_letter(&event);
        // What the operator did in its place would now move the money a second time.
        let make_order_error = || {
            ErrorCode::LetterClosed.with_detail(
                "an event that an operator closed has posted here; restore again, and apply the log before the replay",
            )
        };
        match &existing {
            Some(dead_letter) if dead_letter.is_open() => {}
            Some(DeadLetter { dismissal: None, amended_payload: None, .. }) if dismissal.is_some() => {
                return Err(make_order_error());
            }
            Some(dead_letter) => return Ok(dead_letter.id),
            None => {}
        }
        let is_posted = |step: &Step| matches!(step, Step::AlreadyPosted(_));
        let error = match self.plan_with_funds(&event, false) {
            Ok(steps) if existing.is_none() && !steps.is_empty() && steps.iter().all(is_posted) => {
                return Err(make_order_error());
            }
            Ok(_) => ErrorCode::SourceDismissed.with_detail("an operator closed it before the restore"),
            Err(error) => error,
        };
        let id = self.upsert_dead_letter(&event, existing, &error, false);
        let dead_letter = self.require_dead_letter(id)?;
        if amended_payload.is_some() || is_accepted {
            let superseded = DeadLetter { superseded: true, amended_payload, ..dead_letter };
            self.close_dead_letter(superseded, DeadLetterState::Resolved, closed_by.as_deref());
        } else if let Some((login, reason)) = dismissal {
            self.dismiss_dead_letter(dead_letter, &login, &reason);
        }
        Ok(id)
    }
}

#[derive(Deserialize)]
struct RedoDetails {
    redo: Redo,
}
