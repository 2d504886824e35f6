//! The checks' results.

use crate::output::format_error;
use anyhow::Result;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Ok,
    Warning,
    Failed,
}

impl Status {
    fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Failed => "failed",
        }
    }
}

struct Check {
    name: String,
    status: Status,
    detail: String,
    remedy: Option<String>,
}

#[derive(Default)]
pub struct Report(Vec<Check>);

impl Report {
    pub fn add(&mut self, name: &str, status: Status, detail: &str, remedy: &str) {
        let remedy = (status != Status::Ok).then(|| remedy.to_owned());
        self.0.push(Check { name: name.to_owned(), status, detail: detail.replace(char::is_control, " "), remedy });
    }

    /// Records the detail that a check returned, or its error as a failure. Returns true if it passed.
    pub fn record(&mut self, name: &str, remedy: &str, result: Result<String>) -> bool {
        match &result {
            Ok(detail) => self.add(name, Status::Ok, detail, remedy),
            Err(error) => self.add(name, Status::Failed, &format_error(error), remedy),
        }
        result.is_ok()
    }

    /// The same, but an error is only a warning.
    pub fn record_as_warning(&mut self, name: &str, remedy: &str, result: Result<String>) {
        match result {
            Ok(detail) => self.add(name, Status::Ok, &detail, remedy),
            Err(error) => self.add(name, Status::Warning, &format_error(&error), remedy),
        }
    }

    /// Records only an error, and returns the value that later checks need.
    pub fn require<T>(&mut self, name: &str, remedy: &str, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.add(name, Status::Failed, &format_error(error), remedy)).ok()
    }

    pub fn count_failures(&self) -> usize {
        self.0.iter().filter(|check| check.status == Status::Failed).count()
    }

    pub fn to_json(&self) -> Value {
        let to_json = |Check { name, status, detail, remedy }: &Check| json!({"check": name, "status": status.as_str(), "detail": detail, "remedy": remedy});
        json!({"ok": self.count_failures() == 0, "checks": self.0.iter().map(to_json).collect::<Vec<_>>()})
    }

    pub fn print(&self) {
        let width = self.0.iter().map(|check| check.name.len()).max().unwrap_or_default();
        for Check { name, status, detail, remedy } in &self.0 {
            println!("{:8} {name:width$}  {detail}", status.as_str());
            remedy.iter().for_each(|remedy| println!("{:8} {:width$}  -> {remedy}", "", ""));
        }
    }
}
