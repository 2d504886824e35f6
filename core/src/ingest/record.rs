//! A record as it reaches the inbox.

use crate::model::{Hasher, MessageMetadata, Timestamp};
use crate::operations::EventType;
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use uuid::Uuid;

/// With the name of an event type, the topic of a record that an operator's action made.
pub const OPERATOR_TOPIC: &str = "wallet:";
const HEARTBEAT_TOPIC: &str = "wallet-connect-heartbeat";
/// For a topic, a message id and a time. Kafka's own limit on a topic is 249.
pub const MAX_HEADER_BYTES: usize = 255;
pub const MAX_PAYLOAD_BYTES: usize = 8 << 20;
const MAX_KEY_BYTES: usize = 4096;
const MAX_MESSAGE_TYPE_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// None for a tombstone.
    #[serde(with = "hex_bytes")]
    pub payload: Option<Rc<[u8]>>,
    pub origin: MessageMetadata,
    #[serde(with = "hex_bytes")]
    pub kafka_key: Option<Vec<u8>>,
    pub kafka_timestamp: Option<Timestamp>,
    pub event_time: Option<Timestamp>,
    /// The `EventTime` header, for as long as it cannot be read.
    pub header_time: Option<Rc<str>>,
    /// The message type header, which selects an element of the topic's mapping.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_type: Option<Rc<str>>,
    pub received_at: Timestamp,
    /// It comes from an operator's action, so no dismissal or cutover blocks it. The inbox never sets this.
    #[serde(rename = "by_hand")]
    pub is_operator_record: bool,
}

impl Record {
    pub fn from_operator(event_type: EventType, payload: Vec<u8>, received_at: Timestamp) -> Self {
        let origin = MessageMetadata {
            topic: Some(format!("{OPERATOR_TOPIC}{}", event_type.name()).into()),
            ..MessageMetadata::default()
        };
        Self { payload: Some(payload.into()), origin, received_at, is_operator_record: true, ..Self::default() }
    }

    pub fn is_heartbeat(&self) -> bool {
        self.origin.topic.as_ref().is_some_and(|topic| topic.ends_with(HEARTBEAT_TOPIC))
    }

    /// Drops or truncates metadata that is over its limit, so that it blocks no posting.
    pub fn drop_oversized(&mut self) {
        self.origin.message_id.take_if(|id| id.len() > MAX_HEADER_BYTES);
        self.origin.traceparent.take_if(|text| !is_traceparent(text));
        for time in [&mut self.event_time, &mut self.kafka_timestamp] {
            *time = time.filter(|time| time.0 > 0).map(|time| time.min(Timestamp::LAST));
        }
        self.message_type.take_if(|text| text.len() > MAX_MESSAGE_TYPE_BYTES);
        self.kafka_key.take_if(|key| key.len() > MAX_KEY_BYTES);
        for text in [&mut self.origin.topic, &mut self.header_time].into_iter().flatten() {
            if text.len() > MAX_HEADER_BYTES {
                *text = text[..text.floor_char_boundary(MAX_HEADER_BYTES)].into();
            }
        }
    }

    /// Identifies a record that has no readable key.
    pub fn compute_fingerprint(&self) -> Uuid {
        let mut hasher = Hasher::default();
        hasher.write_field("bytes").write_optional(self.origin.topic.as_deref()).write_optional(self.payload.as_ref());
        // Only if present, so that stored fingerprints of records without one stay valid.
        if let Some(message_type) = &self.message_type {
            hasher.write_field(message_type.as_bytes());
        }
        hasher.finish_as_uuid()
    }
}

/// Only a well-formed W3C `traceparent` is kept, since it goes out again as a header.
fn is_traceparent(text: &str) -> bool {
    text.split('-').map(str::len).eq([2, 32, 16, 2])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

mod hex_bytes {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &Option<impl AsRef<[u8]>>, serializer: S) -> Result<S::Ok, S::Error> {
        bytes.as_ref().map(hex::encode).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: From<Vec<u8>>>(deserializer: D) -> Result<Option<T>, D::Error> {
        let bytes = Option::<String>::deserialize(deserializer)?.map(hex::decode).transpose();
        Ok(bytes.map_err(Error::custom)?.map(T::from))
    }
}
