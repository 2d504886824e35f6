//! The configurations in connect/, with the settings applied.

use super::Settings;
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::BTreeMap;

pub const SINK: &str = "wallet-sink";
pub const SOURCE: &str = "wallet-source";
const DEFAULT_HEARTBEAT_TOPIC: &str = "wallet-connect-heartbeat";
const OUTPUT_TOPIC_KEY: &str = "transforms.outbox.route.topic.replacement";

/// The alias of a header's transform and predicate in the sink, and the variable that names the header.
const HEADERS: [(&str, &str); 5] = [
    ("messageId", "WALLET_HEADER_MESSAGE_ID"),
    ("messageType", "WALLET_HEADER_MESSAGE_TYPE"),
    ("contractVersion", "WALLET_HEADER_CONTRACT_VERSION"),
    ("eventTime", "WALLET_HEADER_EVENT_TIME"),
    ("traceparent", "WALLET_HEADER_TRACEPARENT"),
];

pub type Properties = BTreeMap<String, String>;

pub struct Connectors {
    pub sink: Properties,
    pub source: Properties,
}

impl Connectors {
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        let mut source: Properties = serde_json::from_str(include_str!("../../../connect/wallet-source.json"))?;
        let mut sink: Properties = serde_json::from_str(include_str!("../../../connect/wallet-sink.json"))?;
        let copy_setting = |config: &mut Properties, key: &str, variable: &str| {
            config.extend(settings.get(variable).map(|value| (key.to_owned(), value.to_owned())));
        };

        copy_setting(&mut source, OUTPUT_TOPIC_KEY, "WALLET_OUTPUT_TOPIC");
        copy_setting(&mut source, "database.sslrootcert", "WALLET_DB_SSLROOTCERT");
        source.extend(read_overrides(settings, "WALLET_SOURCE_OVERRIDES")?);

        copy_setting(&mut sink, "topics", "WALLET_TOPICS");
        let heartbeat_topic = source["topic.heartbeat.name"].as_str();
        let inputs =
            split_topics(&sink["topics"]).filter(|topic| ![DEFAULT_HEARTBEAT_TOPIC, heartbeat_topic].contains(topic));
        sink.insert("topics".into(), inputs.chain([heartbeat_topic]).collect::<Vec<_>>().join(","));
        for (alias, variable) in HEADERS {
            copy_setting(&mut sink, &format!("transforms.{alias}.headers"), variable);
            copy_setting(&mut sink, &format!("predicates.{alias}.name"), variable);
        }
        copy_setting(&mut sink, "hibernate.connection.sslrootcert", "WALLET_DB_SSLROOTCERT");
        if let Some((host, port)) = settings.get_pooler_address()? {
            sink.insert("connection.url".into(), format!("jdbc:postgresql://{host}:{port}/${{env:WALLET_DB_NAME}}"));
            // In transaction mode a named statement may be executed on a server connection that did not prepare it.
            sink.insert("hibernate.connection.prepareThreshold".into(), "0".into());
        }
        sink.extend(read_overrides(settings, "WALLET_SINK_OVERRIDES")?);
        Ok(Self { sink, source })
    }

    pub fn list(&self) -> [(&'static str, &Properties); 2] {
        [(SINK, &self.sink), (SOURCE, &self.source)]
    }

    pub fn get_heartbeat_topic(&self) -> &str {
        &self.source["topic.heartbeat.name"]
    }

    pub fn get_output_topic(&self) -> &str {
        match self.source[OUTPUT_TOPIC_KEY].as_str() {
            "${routedByValue}" => "pin.wallet.transaction-recorded.v1",
            topic => topic,
        }
    }

    /// The producers' topics: all that the sink reads, except the heartbeat.
    pub fn list_input_topics(&self) -> Vec<String> {
        let topics = split_topics(&self.sink["topics"]);
        topics.filter(|topic| *topic != self.get_heartbeat_topic()).map(String::from).collect()
    }

    pub fn get_sink_group(&self) -> &str {
        self.sink.get("consumer.override.group.id").map_or("connect-wallet-sink", String::as_str)
    }
}

fn split_topics(list: &str) -> impl Iterator<Item = &str> {
    list.split(|character: char| character == ',' || character.is_whitespace()).filter(|topic| !topic.is_empty())
}

/// Reads a JSON object of properties. Numbers and booleans become strings, as Connect stores them.
pub fn read_overrides(settings: &Settings, variable: &str) -> Result<Properties> {
    let to_property = |(key, value): (String, Value)| match value {
        Value::String(text) => Some((key, text)),
        Value::Number(_) | Value::Bool(_) => Some((key, value.to_string())),
        _ => None,
    };
    let overrides = settings.get_json_object(variable)?.unwrap_or_default();
    let properties = overrides.into_iter().map(to_property).collect::<Option<_>>();
    properties.with_context(|| format!("each value in {variable} must be a string, a number or a boolean"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_settings_match_the_shipped_connectors() {
        let shipped = Settings::parse(include_str!("../../../deploy/wallet.env")).unwrap();
        let [configured, default] =
            [shipped, Settings::parse("").unwrap()].map(|settings| Connectors::from_settings(&settings).unwrap());
        assert_eq!((&configured.sink, configured.get_output_topic()), (&default.sink, default.get_output_topic()));
    }

    #[test]
    fn the_sink_reads_a_renamed_heartbeat_topic() {
        let settings = r#"WALLET_TOPICS='a, b c,wallet-connect-heartbeat'
            WALLET_SOURCE_OVERRIDES='{"topic.heartbeat.name": "2.wallet-connect-heartbeat", "tasks.max": 1}'"#;
        let connectors = Connectors::from_settings(&Settings::parse(settings).unwrap()).unwrap();
        assert_eq!(connectors.sink["topics"], "a,b,c,2.wallet-connect-heartbeat");
        assert_eq!(connectors.list_input_topics(), ["a", "b", "c"]);
    }
}
