//! What every document states in its heading.

use super::terms::{Language, LocalizedText};
use serde::Deserialize;

/// Days and times are ISO 8601, already in `time_zone`.
#[derive(Deserialize)]
pub struct Scope {
    pub language: Language,
    pub date_from: String,
    pub date_to: String,
    pub time_zone: String,
    pub is_booked: bool,
    currency: String,
    organization: Option<String>,
    tax_id: Option<String>,
    /// The close that covers the period, if `is_booked`.
    close: Option<Close>,
}

#[derive(Deserialize)]
struct Close {
    seq: i64,
    hash: String,
    had_open_dead_letters: bool,
}

impl Scope {
    pub fn localize(&self, text: LocalizedText) -> &'static str {
        self.language.localize(text)
    }

    /// Labels and values, with the document's `own_fields` after the organization.
    pub fn list_heading_fields(&self, own_fields: &[(LocalizedText, &str)]) -> Vec<(LocalizedText, String)> {
        let mut organization =
            self.organization.as_deref().unwrap_or(self.localize(["Платформа", "Platform"])).to_owned();
        if let Some(tax_id) = &self.tax_id {
            organization += &format!(", {} {tax_id}", self.localize(["ИНН", "tax id"]));
        }
        let basis = match &self.close {
            Some(Close { had_open_dead_letters: true, .. }) => [
                "по дате учёта; период закрыт, несмотря на непроведённые события",
                "by booked time; closed despite open dead letters",
            ],
            Some(_) => ["по дате учёта; период закрыт", "by booked time; closed"],
            None if self.is_booked => ["по дате учёта; период не закрыт", "by booked time; not closed"],
            None => ["по дате записи", "by recorded time"],
        };
        let format_hash = |Close { seq, hash, .. }: &Close| match seq {
            0 => self.localize(["журнал был пуст", "the journal was empty"]).to_owned(),
            _ => format!("{hash} ({} {seq})", self.localize(["запись №", "transaction no."])),
        };
        let mut fields = vec![(["Организация", "Organization"], organization)];
        fields.extend(own_fields.iter().map(|(label, value)| (*label, (*value).to_owned())));
        fields.push((["Составлено", "Basis"], self.localize(basis).to_owned()));
        fields.extend(self.close.as_ref().map(|close| (["Хеш закрытия", "Close hash"], format_hash(close))));
        fields.push((["Валюта", "Currency"], self.currency.clone()));
        fields
    }
}
