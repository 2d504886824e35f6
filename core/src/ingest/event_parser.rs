//! Parses a record into an event.

use super::encoding::{decode_header, decode_payload};
use super::mapping_parser::{KEY_FIELDS, MappingElement, Mappings, TopicMapping};
use super::record::{OPERATOR_TOPIC, Record};
use crate::model::{Currency, ErrorCode, LedgerError, TimeError, Timestamp, UserDisplay};
use crate::operations::{Command, EventOrigin, EventType, PayloadSummary, SummaryCollector};
use crate::payload::{Field, Fields, Mapping, ParseOptions, Pointer};
use jiff::tz::TimeZone;
use uuid::Uuid;

/// A parsed record.
#[derive(Clone, Debug)]
pub struct Event {
    pub record: Record,
    pub command: Result<Command, LedgerError>,
    pub occurred_at: Option<Timestamp>,
    /// The first source of `occurred_at` that was skipped, and why.
    pub time_error: Option<String>,
}

impl Event {
    /// Identifies a redelivery: by keys, accounts and amounts if the event has keys, or else by its bytes.
    pub fn compute_fingerprint(&self) -> Uuid {
        match &self.command {
            Ok(command) if !command.list_write_keys().is_empty() => command.compute_fingerprint(),
            _ => self.record.compute_fingerprint(),
        }
    }

    /// Lets an extract's source keep the ids and the reference of `event`, if it covers that.
    pub fn inherit_metadata(&mut self, event: &Self) {
        if let (Ok(Command::Extracted(extracted)), Some(payload), Ok(command)) =
            (&mut self.command, &mut self.record.payload, &event.command)
        {
            extracted.inherit_metadata(command.list_coverable_drafts(), payload);
        }
    }
}

/// What a log line says of a payload, as far as it can be parsed.
#[derive(Default)]
pub struct EventIdentity {
    pub event_type: Option<EventType>,
    /// The name and the value of the event's key field.
    pub key: Option<(&'static str, Uuid)>,
    pub version: Option<i64>,
}

/// The one parser. It needs no lock, and no part of the ledger but these settings.
#[derive(Clone, Debug)]
pub struct EventParser {
    pub currency: Currency,
    pub mappings: Mappings,
}

/// What gives a record its event type.
#[derive(Clone, Copy)]
enum Route<'a> {
    Direct(EventType),
    Mapped(&'a TopicMapping),
    Unknown,
}

/// A payload whose event type is known.
struct Payload<'a> {
    event_type: EventType,
    mapping: Option<&'a Mapping>,
    top: &'a Fields<'a>,
    event: &'a Fields<'a>,
}

/// What a payload says of its own message.
#[derive(Default)]
struct PayloadMetadata {
    message_id: Option<String>,
    contract_version: Option<i32>,
    /// The event's own time, then the envelope's. An error is the cause as `event_times` shows it.
    times: [Option<Result<Timestamp, String>>; 2],
    time_zone: Option<TimeZone>,
}

impl EventParser {
    pub fn parse(&self, record: Record) -> Event {
        let route = self.find_route(&record);
        self.parse_routed(route, record)
    }

    /// For a function's argument, which has no topic.
    pub fn parse_as(&self, event_type: EventType, record: Record) -> Event {
        self.parse_routed(Route::Direct(event_type), record)
    }

    pub fn list_summaries(&self, record: &Record) -> Vec<PayloadSummary> {
        let mut summaries = SummaryCollector(Some(Vec::new()));
        let _ = self.with_payload(self.find_route(record), record, |payload| {
            payload.event_type.parse(payload.event, &mut summaries)
        });
        summaries.0.unwrap_or_default()
    }

    /// `event_type` is that of a function's argument, or None for a record of a topic.
    pub fn parse_identity(&self, event_type: Option<EventType>, record: &Record) -> EventIdentity {
        let mut identity = EventIdentity::default();
        let route = event_type.map_or_else(|| self.find_route(record), Route::Direct);
        let _ = self.with_payload(route, record, |Payload { event_type, event, .. }| {
            let key_name =
                event_type.list_fields().iter().map(|(name, _)| *name).find(|name| KEY_FIELDS.contains(name));
            identity = EventIdentity {
                event_type: Some(*event_type),
                key: key_name.and_then(|name| Some((name, event.get_id(name).ok()?))),
                version: event.get_integer("Version").ok(),
            };
            Ok(())
        });
        identity
    }

    fn find_route(&self, record: &Record) -> Route<'_> {
        let topic = record.origin.topic.as_deref().unwrap_or_default();
        let is_of_topic = |event_type: &EventType| match event_type.get_origin() {
            EventOrigin::Topic(name) => name == topic,
            EventOrigin::Operator => {
                record.is_operator_record && topic.strip_prefix(OPERATOR_TOPIC) == Some(event_type.name())
            }
        };
        match self.mappings.get(topic) {
            Some(mapping) => Route::Mapped(mapping),
            None => EventType::ALL.iter().copied().find(is_of_topic).map_or(Route::Unknown, Route::Direct),
        }
    }

    fn parse_routed(&self, route: Route, mut record: Record) -> Event {
        let mut metadata = PayloadMetadata::default();
        let command = if record.payload.is_some() {
            self.with_payload(route, &record, |payload| {
                let command = payload.event_type.parse(payload.event, &mut SummaryCollector(None));
                metadata = payload.parse_metadata(&command, record.received_at);
                command.and_then(|command| payload.event.require_ledger_currency().map(|()| command))
            })
        } else {
            Ok(self.parse_tombstone(route, &record))
        };
        let origin = &mut record.origin;
        let header_version = origin.contract_version;
        origin.contract_version =
            header_version.filter(|version| *version != 1).or(metadata.contract_version).or(header_version);
        origin.message_id = origin.message_id.take().or(metadata.message_id.map(Into::into));

        let header_time = record.header_time.as_deref().map(|text| Timestamp::parse(text, metadata.time_zone.as_ref()));
        if let (None, Some(Ok(time))) = (record.event_time, header_time) {
            (record.event_time, record.header_time) = (Some(time), None);
        }
        record.drop_oversized();
        let [own_time, envelope_time] = metadata.times;
        let times = [
            validate_time("EventTime", record.event_time.map(Ok).or(header_time), record.received_at),
            own_time,
            envelope_time,
            validate_time("KafkaTimestamp", record.kafka_timestamp.map(Ok), record.received_at),
        ];
        let mut time_error = None;
        let occurred_at =
            times.into_iter().flatten().find_map(|time| time.map_err(|cause| _ = time_error.get_or_insert(cause)).ok());
        Event { record, command: command.map(|command| command.unwrap_or(Command::NOTHING)), occurred_at, time_error }
    }

    /// Calls `callback` on the record's payload. Gives None for a tombstone, and for a message type that is ignored.
    fn with_payload<T>(
        &self,
        route: Route,
        record: &Record,
        callback: impl FnOnce(&Payload) -> Result<T, LedgerError>,
    ) -> Result<Option<T>, LedgerError> {
        let Some(bytes) = &record.payload else { return Ok(None) };
        let mappable = !matches!(route, Route::Direct(event_type) if event_type.get_origin() == EventOrigin::Operator);
        let unmapped_options = ParseOptions { currency: &self.currency, mapping: None, mappable };
        let text = decode_payload(bytes);
        let embedded =
            text.as_ref().ok().and_then(|text| Field::from_payload(text, &unmapped_options).parse_embedded_json());
        let json = text.map(|text| embedded.as_deref().unwrap_or(text));
        let (event_type, mapping) = match route {
            Route::Direct(event_type) => (Some(event_type), None),
            Route::Mapped(topic_mapping) => {
                let element = topic_mapping.select_by_header(record.message_type.as_deref()).unwrap_or_else(|| {
                    topic_mapping.select_by_envelope(&Fields::parse(json.clone()?, &unmapped_options)?)
                })?;
                (element.event_type, Some(&element.mapping))
            }
            Route::Unknown => {
                let detail = "topic is not one that the wallet reads; wallet.set_mapping can add it";
                return Err(ErrorCode::PayloadInvalid.with_detail(detail));
            }
        };
        let Some(event_type) = event_type else { return Ok(None) };
        let options = ParseOptions { mapping, ..unmapped_options };
        let top = &Fields::parse(json?, &options)?;
        let result = match mapping.and_then(|mapping| mapping.root.as_ref()) {
            Some(root) => top.with_root(root, |event| callback(&Payload { event_type, mapping, top, event })),
            None => callback(&Payload { event_type, mapping, top, event: top }),
        };
        result.map(Some)
    }

    /// On a topic of users, erases the name of the user whose id is the record's key.
    fn parse_tombstone(&self, route: Route, record: &Record) -> Option<Command> {
        let is_user_topic = match route {
            Route::Direct(event_type) => event_type == EventType::UserDisplay,
            Route::Mapped(mapping) => {
                let is_user = |element: &MappingElement| element.event_type == Some(EventType::UserDisplay);
                let elements = || mapping.elements.iter().filter(|element| element.event_type.is_some());
                elements().any(is_user) && elements().all(is_user)
                    || mapping.select_by_header(record.message_type.as_deref()).is_some_and(|it| it.is_ok_and(is_user))
            }
            Route::Unknown => false,
        };
        let user_id = self.parse_user_key(record.kafka_key.as_deref().filter(|_| is_user_topic)?)?;
        Some(Command::UserDisplay(UserDisplay::from_tombstone(user_id)))
    }

    /// A GUID as text, as 16 bytes, or in a JSON object, which may be in Kafka Connect's `payload`.
    fn parse_user_key(&self, key: &[u8]) -> Option<Uuid> {
        let parse_object = || {
            let options = ParseOptions { currency: &self.currency, mapping: None, mappable: false };
            let object = Fields::parse(decode_payload(key).ok()?, &options).ok()?;
            let get_id = |text| object.get_by_pointer(&Pointer::parse(text).ok()?).ok()??.parse_holder().ok();
            ["/UserId", "/Id", "/payload", "/payload/UserId", "/payload/Id"].into_iter().find_map(get_id)
        };
        let parse_text = || Uuid::try_parse(decode_header(key)?).ok();
        parse_text().or_else(parse_object).or_else(|| Uuid::from_slice(key).ok())
    }
}

impl Payload<'_> {
    fn get_envelope_field(&self, name: &str) -> Result<Option<Field<'_>>, LedgerError> {
        let pointer = self.mapping.and_then(|mapping| mapping.find_envelope_field(name));
        pointer.map_or(Ok(None), |pointer| self.top.get_by_pointer(pointer))
    }

    fn parse_metadata(&self, command: &Result<Command, LedgerError>, received_at: Timestamp) -> PayloadMetadata {
        let get_field = |name| match self.get_envelope_field(name)? {
            None => self.event.get_optional(name),
            field => Ok(field),
        };
        let parse_time = |field: Result<Option<Field>, LedgerError>| {
            field.map_or(Some(Err(TimeError::Unreadable)), |field| Some(field?.parse_time()))
        };
        let own_time = parse_time(self.event.get_optional("OccurredAt"));
        let envelope_time = parse_time(self.get_envelope_field("OccurredAt"));
        // An event that moves no money, such as a pending referral, may lack the time of its approval.
        let report_missing = |pointer: Option<&Pointer>| {
            let pointer =
                pointer.filter(|_| command.as_ref().is_ok_and(|command| !command.list_write_keys().is_empty()));
            pointer.map(|pointer| Err(format!("OccurredAt is missing at {:.200}", pointer.text)))
        };
        let check_time = |time: Option<_>, pointer| match time {
            None => report_missing(pointer),
            time => validate_time("OccurredAt", time, received_at),
        };
        PayloadMetadata {
            message_id: self.mapping.and_then(|_| get_field("MessageId").ok()??.parse_text().ok()),
            // No version stops an event, so one that is unreadable counts as 0: "not 1".
            contract_version: get_field("ContractVersion")
                .map_or(Some(0), |field| field.map(|field| field.parse_integer().unwrap_or(0))),
            times: [
                check_time(own_time, self.mapping.and_then(|mapping| mapping.find_field(("", "OccurredAt")))),
                check_time(envelope_time, self.mapping.and_then(|mapping| mapping.find_envelope_field("OccurredAt"))),
            ],
            time_zone: self.mapping.and_then(|mapping| mapping.time_zone.clone()),
        }
    }
}

/// None if the time is absent or unset. An error names `source` and the cause.
fn validate_time(
    source: &str,
    time: Option<Result<Timestamp, TimeError>>,
    received_at: Timestamp,
) -> Option<Result<Timestamp, String>> {
    let time = time?.and_then(|time| time.validate_event_time(received_at));
    time.map_err(|error| format!("{source} {}", error.describe())).transpose()
}
