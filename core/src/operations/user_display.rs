//! A user's name and agency. It moves no money.

use super::ledger_view::PlanContext;
use super::operation::Operation;
use super::rules::{Step, require_max_chars};
use super::summary::SummaryCollector;
use crate::model::{Hasher, LedgerError, PrefetchKey, RosterRow, UserDisplay};
use crate::payload::Fields;

const MAX_NAME_CHARS: usize = 500;

impl Operation for UserDisplay {
    const FIELDS: &[(&str, &[&str])] = &[("UserId", &[]), ("DisplayName", &[]), ("CompanyId", &[]), ("Version", &[])];

    fn parse(event: &Fields, _: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let line = RosterRow {
            user_id: event.get_holder("UserId")?,
            display_name: event.get_required("DisplayName")?.parse_text()?,
            company_id: event.get_optional_id("CompanyId")?,
            version: event.get_integer("Version")?,
            occurred_at: None,
        };
        require_max_chars("DisplayName", &line.display_name, MAX_NAME_CHARS)?;
        Ok(Self { line, has_company: event.get_nullable("CompanyId")?.is_some(), is_tombstone: false })
    }

    fn list_prefetch_keys(&self, _: &mut dyn FnMut(PrefetchKey)) {}

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        let line = RosterRow { occurred_at: context.occurred_at, ..self.line.clone() };
        Ok(vec![Step::Roster(Self { line, ..*self })])
    }

    /// With no key, its dead letter is identified by its bytes.
    fn hash_content(&self, _: &mut Hasher) {}
}
