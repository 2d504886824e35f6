//! The variables of `wallet.env`, overridden by the process's environment.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::str::FromStr;

const DEFAULT_FILE: &str = "/etc/wallet_ext/wallet.env";

pub struct Settings {
    variables: BTreeMap<String, String>,
    /// Appended to the error for a missing variable.
    missing_hint: String,
}

impl Settings {
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let path = file.unwrap_or(Path::new(DEFAULT_FILE));
        let read_context = format!("cannot read {}", path.display());
        let (text, missing_hint) = match std::fs::read_to_string(path) {
            Ok(text) => (text, format!(" in {}", path.display())),
            // A systemd unit cannot read the file, and gets its variables in the environment.
            Err(error)
                if file.is_none() && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) =>
            {
                (String::new(), format!(" ({read_context}: {error})"))
            }
            Err(error) => return Err(error).context(read_context),
        };
        let mut settings = Self { missing_hint, ..Self::parse(&text).context(read_context)? };
        let environment = std::env::vars_os();
        settings.variables.extend(
            environment.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))),
        );
        Ok(settings)
    }

    /// Errors give a line's number and never its text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let create_error = |index: usize| anyhow!("line {} is not NAME=value or NAME='value'", index + 1);
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with('#')) {
            // A shell expands it and systemd does not, so the components would get different values.
            if line.split_once('=').is_some_and(|(_, value)| value.contains('$') && !value.starts_with('\'')) {
                bail!("line {}: a value that contains $ must be in single quotes", index + 1);
            }
        }
        let variables = dotenvy::from_read_iter(text.as_bytes()).collect::<Result<_, _>>().map_err(|_| {
            let is_invalid = |line: &str| dotenvy::from_read_iter(line.as_bytes()).any(|variable| variable.is_err());
            create_error(text.lines().position(is_invalid).unwrap_or_default())
        })?;
        Ok(Self { variables, missing_hint: String::new() })
    }

    /// An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn require(&self, name: &str) -> Result<&str> {
        self.get(name).with_context(|| format!("{name} is not set{}", self.missing_hint))
    }

    pub fn get_number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse =
            |value: &str| value.parse().map_err(|_| anyhow!("{name} must be a positive integer, not {value:?}"));
        self.get(name).map(parse).transpose()
    }

    /// The value is a JSON object, or `@` and the path of a file that holds one.
    pub fn get_json_object(&self, name: &str) -> Result<Option<Map<String, Value>>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let text = match value.strip_prefix('@') {
            Some(path) => std::fs::read_to_string(path).with_context(|| format!("{name}: cannot read {path}"))?,
            None => value.to_owned(),
        };
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(Value::Object(object)) => Ok(Some(object)),
            Ok(_) => bail!("{name} must be a JSON object"),
            Err(error) => bail!("{name} must be a JSON object, or @ and the path of a file with one: {error}"),
        }
    }

    /// The connection pooler through which the sink and PostgREST connect, if there is one.
    pub fn get_pooler_address(&self) -> Result<Option<(&str, u16)>> {
        let Some(port) = self.get_number("WALLET_POOLER_PORT")? else {
            ensure!(self.get("WALLET_POOLER_HOST").is_none(), "WALLET_POOLER_HOST is set without WALLET_POOLER_PORT");
            return Ok(None);
        };
        Ok(Some((self.get("WALLET_POOLER_HOST").map_or_else(|| self.require("WALLET_DB_HOST"), Ok)?, port)))
    }

    pub fn list_with_prefix(&self, prefix: &str) -> impl Iterator<Item = (&String, &String)> {
        self.variables.iter().filter(move |(name, value)| name.starts_with(prefix) && !value.is_empty())
    }

    /// Removes every password and secret from text that another program wrote.
    pub fn redact(&self, text: &str) -> String {
        let is_secret = |name: &str| name.ends_with("PASSWORD") || name.ends_with("SECRET");
        let secrets = self.list_with_prefix("").filter(|(name, _)| is_secret(name));
        secrets.fold(text.to_owned(), |text, (_, secret)| text.replace(secret, "[redacted]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_assignment_wins_and_single_quotes_are_literal() {
        let settings = Settings::parse("\u{feff}A=1\r\n# it's $x\nA=2\nB_PASSWORD='a $b \"c\" #d'\nC=\n").unwrap();
        assert_eq!(["A", "B_PASSWORD", "C"].map(|name| settings.get(name)), [Some("2"), Some("a $b \"c\" #d"), None]);
        assert_eq!(settings.redact("was a $b \"c\" #d, 2"), "was [redacted], 2");
    }

    #[test]
    fn a_syntax_error_gives_the_line_number_without_its_text() {
        for line in ["PASSWORD=hunter two", "PASSWORD=hunter$2", "PASSWORD='hunter", "hunter two"] {
            let error = Settings::parse(&format!("A=1\n{line}\nB=2\n")).err().expect(line).to_string();
            assert!(error.starts_with("line 2") && !error.contains("hunter"), "{error}");
        }
    }
}
