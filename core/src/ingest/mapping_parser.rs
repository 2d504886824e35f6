//! Parses and validates the argument of `wallet.set_mapping`.

use super::record::{MAX_HEADER_BYTES, OPERATOR_TOPIC};
use crate::model::{ErrorCode, LedgerError, eq_normalized};
use crate::operations::{EventOrigin, EventType};
use crate::payload::{FieldName, MONEY_NANOS, MONEY_SCALE, Mapping, Pointer, Unit};
use foldhash::{HashMap, HashSet};
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::sync::Arc;

const MAX_MAPPING_BYTES: usize = 65_536;
const IGNORE_EVENT: &str = "ignore";
const ENVELOPE_FIELDS: [&str; 4] = ["MessageId", "ContractVersion", "OccurredAt", "MessageType"];
const COMMON_FIELDS: [&str; 8] = [
    "MessageId",
    "ContractVersion",
    "OccurredAt",
    "Currency",
    "Money.Value",
    "Money.Currency",
    "Money.Scale",
    "Money.Nanos",
];
/// The fields that identify an event or an item. With a default, unrelated events would be duplicates.
pub(super) const KEY_FIELDS: [&str; 6] =
    ["Id", "AccrualId", "ReferralAccrualId", "PayoutOrderId", "Items.ItemId", "UserId"];

/// By topic.
pub type Mappings = HashMap<String, TopicMapping>;

/// One element, or several that all have `message_types`.
#[derive(Clone, Debug)]
pub struct TopicMapping {
    /// Shared, since `set_mapping` clones the map of all topics.
    pub(super) elements: Arc<[MappingElement]>,
}

#[derive(Clone, Debug)]
pub(super) struct MappingElement {
    /// None for `ignore`.
    pub event_type: Option<EventType>,
    /// Empty if it applies to every record of the topic.
    pub message_types: Vec<String>,
    pub mapping: Mapping,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ElementJson<'a> {
    event: String,
    message_types: Option<Vec<String>>,
    root: Option<String>,
    time_zone: Option<String>,
    amounts: Option<Unit>,
    #[serde(default)]
    fields: BTreeMap<String, String>,
    #[serde(default, borrow)]
    defaults: BTreeMap<String, &'a RawValue>,
    #[serde(default)]
    enums: BTreeMap<String, BTreeMap<String, String>>,
    #[serde(default)]
    envelope: BTreeMap<String, String>,
    #[serde(default)]
    ignored_members: Vec<String>,
}

impl TopicMapping {
    pub fn parse(topic: &str, json: &[u8]) -> Result<Self, LedgerError> {
        let elements = check_topic(topic).and_then(|()| parse_elements(json));
        elements
            .map(|elements| Self { elements: elements.into() })
            .map_err(|cause| ErrorCode::PayloadInvalid.with_detail(format!("the mapping is refused: {cause}")))
    }
}

fn check_topic(topic: &str) -> Result<(), String> {
    let is_list_or_pattern = topic.contains(|character: char| character.is_whitespace() || "*,".contains(character));
    if is_list_or_pattern || !(1..MAX_HEADER_BYTES).contains(&topic.len()) || topic.starts_with(OPERATOR_TOPIC) {
        return Err("topic must be the whole name of one topic".into());
    }
    Ok(())
}

fn parse_elements(json: &[u8]) -> Result<Vec<MappingElement>, String> {
    if json.len() > MAX_MAPPING_BYTES {
        return Err("it is over the limit of 64 KiB".into());
    }
    let Ok(values) = serde_json::from_slice::<Vec<&RawValue>>(json) else { return Ok(vec![parse_element(json)?]) };
    let parse = |(index, value): (usize, &&RawValue)| {
        let element = parse_element(value.get().as_bytes()).and_then(|element| match element.message_types[..] {
            [] => Err("an element of an array needs message_types".into()),
            _ => Ok(element),
        });
        element.map_err(|cause| format!("element {index}: {cause}"))
    };
    let elements: Vec<_> = values.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    let mut listed = HashSet::default();
    match elements.iter().flat_map(|element| &element.message_types).find(|name| !listed.insert(*name)) {
        Some(name) => Err(format!("message_types has {name:?} twice")),
        None if elements.is_empty() => Err("the array is empty; to remove a mapping, pass null".into()),
        None => Ok(elements),
    }
}

fn parse_element(json: &[u8]) -> Result<MappingElement, String> {
    if !json.starts_with(b"{") {
        return Err("it must be a JSON object".into());
    }
    let element: ElementJson = serde_json::from_slice(json).map_err(|error| error.to_string())?;
    let event_types = EventType::ALL.iter().filter(|event_type| event_type.get_origin() != EventOrigin::Operator);
    let choices = event_types.copied().map(Some).chain([None]);
    let event_type =
        find_choice("event", &element.event, choices, |choice| choice.map_or(IGNORE_EVENT, EventType::name))?;
    let event_fields = event_type.map_or(&[][..], EventType::list_fields);
    let field_names = event_fields.iter().map(|(name, _)| *name).chain(COMMON_FIELDS);

    let parse_default = |name: &'static str, value: &&RawValue| match value.get() {
        _ if KEY_FIELDS.contains(&name) => Err(format!("defaults cannot have {name}, which identifies the event")),
        json if json == "null" || json.starts_with('[') => Err(format!("the default of {name} is null or an array")),
        json => Ok(json.to_owned()),
    };
    let parse_pointer = |_, text: &String| Pointer::parse(text);
    let envelope = parse_by_field("envelope", &element.envelope, ENVELOPE_FIELDS.into_iter(), parse_pointer)?;
    let parse_zone = |name: String| TimeZone::get(&name).map_err(|_| "time_zone must be a name such as Europe/Moscow");
    let mapping = Mapping {
        root: element.root.filter(|root| !root.is_empty()).map(|root| Pointer::parse(&root)).transpose()?,
        time_zone: element.time_zone.map(parse_zone).transpose()?,
        amounts: element.amounts,
        fields: parse_by_field("fields", &element.fields, field_names.clone(), parse_pointer)?,
        defaults: parse_by_field("defaults", &element.defaults, field_names, parse_default)?,
        enums: parse_enums(element.enums, event_fields)?,
        envelope: envelope.into_iter().map(|((_, name), pointer)| (name, pointer)).collect(),
        ignored_members: element.ignored_members,
    };
    let units = [
        mapping.amounts == Some(Unit::Kopecks),
        mapping.is_configured(MONEY_SCALE),
        mapping.is_configured(MONEY_NANOS),
    ];
    if units.into_iter().filter(|is_set| *is_set).count() > 1 {
        return Err("amounts in kopecks, Money.Scale and Money.Nanos exclude each other".into());
    }
    let message_types = match element.message_types {
        Some(names) if names.is_empty() || names.iter().any(|name| name.trim().is_empty()) => {
            return Err("message_types must list at least one type, and no blank one".into());
        }
        None if mapping.find_envelope_field("MessageType").is_some() => {
            return Err("envelope has MessageType, which selects nothing without message_types".into());
        }
        names => names.unwrap_or_default(),
    };
    Ok(MappingElement { event_type, message_types, mapping })
}

/// Parses the object under the mapping's `key`, whose members are named by `field_names`.
fn parse_by_field<V, T>(
    key: &str,
    members: &BTreeMap<String, V>,
    field_names: impl Iterator<Item = &'static str> + Clone,
    parse_value: impl Fn(&'static str, &V) -> Result<T, String>,
) -> Result<Vec<(FieldName, T)>, String> {
    let mut entries = Vec::new();
    for (spelling, value) in members {
        let name = find_choice(key, spelling, field_names.clone(), |name| name)?;
        if entries.iter().any(|(other, _)| *other == split_field_name(name)) {
            return Err(format!("{key} has {spelling} twice"));
        }
        entries.push((split_field_name(name), parse_value(name, value)?));
    }
    Ok(entries)
}

fn parse_enums(
    members: BTreeMap<String, BTreeMap<String, String>>,
    event_fields: &[(&'static str, &[&'static str])],
) -> Result<Vec<(FieldName, String, &'static str)>, String> {
    let mut enums = Vec::new();
    for (spelling, values) in members {
        let enum_fields = event_fields.iter().filter(|(_, variants)| !variants.is_empty());
        let (name, variants) = find_choice("enums", &spelling, enum_fields, |(name, _)| name)?;
        let field = split_field_name(name);
        for (value, variant) in values {
            if enums.iter().any(|(other_field, other_value, _)| (*other_field, other_value) == (field, &value)) {
                return Err(format!("enums has {spelling} twice"));
            }
            enums.push((field, value, find_choice(name, &variant, variants.iter().copied(), |name| name)?));
        }
    }
    Ok(enums)
}

fn split_field_name(name: &'static str) -> FieldName {
    name.split_once('.').unwrap_or(("", name))
}

fn find_choice<T>(
    key: &str,
    spelling: &str,
    choices: impl Iterator<Item = T> + Clone,
    get_name: impl Fn(&T) -> &'static str,
) -> Result<T, String> {
    choices.clone().find(|choice| eq_normalized(spelling, get_name(choice))).ok_or_else(|| {
        let names: Vec<&str> = choices.map(|choice| get_name(&choice)).collect();
        let names = if names.is_empty() { "nothing".into() } else { names.join(", ") };
        format!("{key} cannot be {spelling:?}; it takes {names}")
    })
}
