//! How a producer's payloads differ from the wallet's own shapes.

use crate::model::{Currency, eq_normalized};
use jiff::tz::TimeZone;
use serde::Deserialize;

pub const MONEY_SCALE: FieldName = ("Money", "Scale");
pub const MONEY_NANOS: FieldName = ("Money", "Nanos");
const MAX_POINTER_TOKENS: usize = 64;

/// How one payload is to be parsed.
pub struct ParseOptions<'a> {
    pub currency: &'a Currency,
    pub mapping: Option<&'a Mapping>,
    /// Whether an error may suggest a mapping.
    pub mappable: bool,
}

#[derive(Clone, Debug)]
pub struct Mapping {
    pub root: Option<Pointer>,
    pub time_zone: Option<TimeZone>,
    pub amounts: Option<Unit>,
    pub fields: Vec<(FieldName, Pointer)>,
    /// The JSON text of each default.
    pub defaults: Vec<(FieldName, String)>,
    /// A field, the producer's value, and the variant that it stands for.
    pub enums: Vec<(FieldName, String, &'static str)>,
    pub envelope: Vec<(&'static str, Pointer)>,
    /// Members beside an amount that change neither its value nor its currency.
    pub ignored_members: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    #[serde(alias = "rubles")]
    Roubles,
    Kopecks,
}

/// The array or `Money` that a field is in, which is empty at the root, and its own name.
pub type FieldName = (&'static str, &'static str);

/// A JSON Pointer, as in RFC 6901, other than the empty one.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub text: String,
    pub tokens: Vec<String>,
    parent: Option<Box<Pointer>>,
}

impl Mapping {
    pub fn find_field(&self, name: FieldName) -> Option<&Pointer> {
        self.fields.iter().find(|(field, _)| *field == name).map(|(_, pointer)| pointer)
    }

    pub fn find_default(&self, name: FieldName) -> Option<&str> {
        self.defaults.iter().find(|(field, _)| *field == name).map(|(_, json)| json.as_str())
    }

    /// True if the field has a pointer or a default.
    pub fn is_configured(&self, name: FieldName) -> bool {
        self.find_field(name).is_some() || self.find_default(name).is_some()
    }

    /// True if a pointer, a default or `ignored_members` accounts for a member of this name.
    pub fn names_member(&self, member: &str) -> bool {
        let tokens = self.fields.iter().flat_map(|(_, pointer)| &pointer.tokens).chain(&self.ignored_members);
        let defaults = self.defaults.iter().filter(|(name, _)| self.find_field(*name).is_none());
        tokens.map(String::as_str).chain(defaults.map(|(name, _)| name.1)).any(|name| eq_normalized(member, name))
    }

    pub fn ignores_member(&self, member: &str) -> bool {
        self.ignored_members.iter().any(|name| eq_normalized(name, member))
    }

    pub fn find_envelope_field(&self, name: &str) -> Option<&Pointer> {
        self.envelope.iter().find(|(field, _)| *field == name).map(|(_, pointer)| pointer)
    }

    pub fn find_variant(&self, name: FieldName, value: &str) -> Option<&'static str> {
        let entries = self.enums.iter().filter(|(field, ..)| *field == name);
        let exact = entries.clone().find(|(_, mapped, _)| mapped == value);
        let entry = exact.or_else(|| entries.clone().find(|(_, mapped, _)| eq_normalized(value, mapped)));
        entry.map(|(.., variant)| *variant)
    }
}

impl Pointer {
    pub fn parse(text: &str) -> Result<Self, String> {
        let has_valid_escapes = text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
        let Some(path) = text.strip_prefix('/').filter(|_| has_valid_escapes) else {
            return Err(format!("{text:?} is not a JSON Pointer such as \"/accrual/id\""));
        };
        let tokens: Vec<_> = path.split('/').map(|token| token.replace("~1", "/").replace("~0", "~")).collect();
        if tokens.len() > MAX_POINTER_TOKENS {
            return Err(format!("a JSON Pointer is over the limit of {MAX_POINTER_TOKENS} levels"));
        }
        let parent = path.rfind('/').map(|index| Self::parse(&text[..=index])).transpose()?.map(Box::new);
        Ok(Self { text: text.to_owned(), tokens, parent })
    }

    /// None for a pointer of one token.
    pub fn get_parent(&self) -> Option<&Self> {
        self.parent.as_deref()
    }
}
