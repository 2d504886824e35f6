//! Parses one field's value. An error names the field as its producer does, and never quotes the value.

use super::json::{Entries, Json};
use super::json_index::{JsonError, parse_string};
use super::mapping::{FieldName, ParseOptions, Unit};
use crate::model::{ErrorCode, LedgerError, Named, TimeError, Timestamp};
use std::borrow::Cow;
use std::fmt;
use uuid::Uuid;

/// The path of a value in the payload, as in `Items[2].Amount` or `/shares[0]/role`.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Root,
    Member(&'a Path<'a>, &'a str),
    Pointer(&'a Path<'a>, &'a str),
    Element(&'a Path<'a>, usize),
    /// A member that is absent, and has a default in the mapping.
    Default(&'a Path<'a>, &'a str),
}

/// A pointer is truncated, since each row of an array may have errors that repeat it.
impl fmt::Display for Path<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => formatter.write_str("the payload"),
            Self::Member(Self::Root, name) | Self::Pointer(Self::Root, name) => write!(formatter, "{name:.200}"),
            Self::Member(parent, name) => write!(formatter, "{parent}.{name}"),
            Self::Pointer(parent, pointer) => write!(formatter, "{parent}{pointer:.200}"),
            Self::Element(parent, index) => write!(formatter, "{parent}[{index}]"),
            Self::Default(parent, name) => write!(formatter, "the default of {}", Self::Member(parent, name)),
        }
    }
}

impl Path<'_> {
    pub(super) fn make_json_error(&self, error: JsonError, expected_type: &str) -> LedgerError {
        ErrorCode::PayloadInvalid.with_detail(match error {
            JsonError::Syntax(error) => format!("{self} is not JSON: {error}"),
            JsonError::WrongType => format!("{self} must be {expected_type}"),
            JsonError::TooManyEntries => format!("{self} is over the limit of 10,000 elements or members"),
            JsonError::DuplicateMember => format!("{self} is given twice, with different values"),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub(super) json: Json<'a>,
    pub(super) path: Path<'a>,
    pub(super) name: FieldName,
    pub(super) options: &'a ParseOptions<'a>,
}

impl<'a> Field<'a> {
    pub fn from_payload(json: &'a str, options: &'a ParseOptions) -> Self {
        Self { json: json.into(), path: Path::Root, name: ("", ""), options }
    }

    pub fn make_error(&self, code: ErrorCode, cause: &str) -> LedgerError {
        code.with_detail(format!("{} {cause}", self.path))
    }

    pub(super) fn make_type_error(&self, expected_type: &str) -> LedgerError {
        self.path.make_json_error(JsonError::WrongType, expected_type)
    }

    pub(super) fn format_mapping_hint(&self, condition: &str) -> String {
        if self.options.mappable {
            format!("; {condition}, a mapping helps: see wallet.set_mapping")
        } else {
            String::new()
        }
    }

    pub fn is_object(&self) -> bool {
        self.json.text.starts_with('{')
    }

    pub(super) fn is_null(&self) -> bool {
        self.json.text == "null"
    }

    /// The content of a string that holds a JSON object.
    pub fn parse_embedded_json(&self) -> Option<Cow<'a, str>> {
        parse_string(self.json.text.trim_ascii()).filter(|text| text.trim_ascii_start().starts_with('{'))
    }

    /// Calls `callback` on a number, a boolean or a name, with or without quotes.
    pub(super) fn with_scalar<T>(&self, callback: impl FnOnce(&str) -> T) -> T {
        callback(parse_string(self.json.text).as_deref().map_or(self.json.text, str::trim))
    }

    /// A scalar, or each element of an array of them.
    pub fn parse_scalars(&self) -> Result<Vec<String>, LedgerError> {
        let unquote = |json: Json| parse_string(json.text).map_or_else(|| json.text.to_owned(), Cow::into_owned);
        match Entries::parse_array(self.json) {
            Ok(elements) => Ok(elements.iter().map(|(_, json)| unquote(json)).collect()),
            Err(JsonError::WrongType) if !self.is_object() => Ok(vec![unquote(self.json)]),
            Err(error) => Err(self.path.make_json_error(error, "a string or an array of strings")),
        }
    }

    pub fn parse_text(&self) -> Result<String, LedgerError> {
        let text = parse_string(self.json.text).filter(|text| !text.contains('\0'));
        text.map(Cow::into_owned).ok_or_else(|| self.make_type_error("a string of valid Unicode without NUL"))
    }

    pub fn parse_nonblank_text(&self) -> Result<String, LedgerError> {
        Some(self.parse_text()?)
            .filter(|text| !text.trim().is_empty())
            .ok_or_else(|| self.make_error(ErrorCode::PayloadInvalid, "is blank"))
    }

    pub fn parse_bool(&self) -> Result<bool, LedgerError> {
        self.with_scalar(|text| text.to_ascii_lowercase().parse()).map_err(|_| self.make_type_error("true or false"))
    }

    pub(super) fn parse_uuid(&self) -> Result<Uuid, LedgerError> {
        let id = parse_string(self.json.text).and_then(|text| Uuid::try_parse(text.trim()).ok());
        id.ok_or_else(|| self.make_type_error("a GUID"))
    }

    pub(super) fn parse_nonzero_uuid(&self, code: ErrorCode) -> Result<Uuid, LedgerError> {
        Some(self.parse_uuid()?).filter(|id| !id.is_nil()).ok_or_else(|| self.make_error(code, "is the all-zero GUID"))
    }

    pub fn parse_holder(&self) -> Result<Uuid, LedgerError> {
        self.parse_nonzero_uuid(ErrorCode::AccountHolderInvalid)
    }

    pub fn parse_variant<T: Named>(&self) -> Result<T, LedgerError> {
        let find_mapped = |value: &str| self.options.mapping?.find_variant(self.name, value);
        self.with_scalar(|value| T::parse_name(find_mapped(value).unwrap_or(value))).ok_or_else(|| {
            let hint = self.format_mapping_hint("if it is a number or has other names");
            if self.json.text.starts_with('"') {
                self.make_error(ErrorCode::UnknownEnum, &format!("is none of {}{hint}", T::NAMES.join(", ")))
            } else {
                self.make_type_error(&format!("a string{hint}"))
            }
        })
    }

    pub fn parse_integer<T: TryFrom<u64>>(&self) -> Result<T, LedgerError> {
        let parse = |text: &str| match text.split_once('.') {
            Some((digits, zeros)) if zeros.bytes().all(|digit| digit == b'0') => digits.parse::<u64>().ok(),
            _ => text.parse().ok(),
        };
        self.with_scalar(parse)
            .and_then(|value| T::try_from(value).ok())
            .ok_or_else(|| self.make_type_error("a whole number, not negative"))
    }

    pub fn parse_time(&self) -> Result<Timestamp, TimeError> {
        let zone = self.options.mapping.and_then(|mapping| mapping.time_zone.as_ref());
        self.with_scalar(|text| Timestamp::parse(text, zone))
    }

    pub(super) fn get_unit(&self) -> Option<Unit> {
        self.options.mapping?.amounts
    }

    pub(super) fn require_ledger_currency(&self) -> Result<(), LedgerError> {
        let currency = self.options.currency;
        let is_code = |text: &str| text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_match = if self.options.mapping.is_some() && self.with_scalar(is_code) {
            self.with_scalar(|code| code.eq_ignore_ascii_case(&currency.code))
        } else {
            self.parse_integer::<i64>()? == i64::from(currency.id)
        };
        let make_error =
            || self.make_error(ErrorCode::CurrencyMismatch, &format!("is not the ledger's currency, {}", currency.id));
        is_match.then_some(()).ok_or_else(make_error)
    }
}
