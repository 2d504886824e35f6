//! The wallet's own topics, and on request the producers'.

use crate::clients::kafka::{Kafka, TopicState};
use crate::config::Settings;
use crate::config::connectors::{Connectors, Properties};
use crate::config::kafka::{check_broker_count, get_input_topic_properties};
use anyhow::{Result, ensure};

pub fn create_topics(settings: &Settings, connectors: &Connectors, create_inputs: bool) -> Result<()> {
    let kafka = Kafka::connect(settings, connectors.get_sink_group())?;
    check_broker_count(settings, kafka.broker_count)?;
    let replication_factor = settings.get_number("WALLET_REPLICATION_FACTOR")?;
    let create_if_missing = |topic: &str, partition_count, properties: &Properties| -> Result<()> {
        if !matches!(kafka.get_topic_state(topic)?, TopicState::Exists { .. }) {
            kafka.create_topic(topic, partition_count, replication_factor, properties)?;
            println!("created the topic {topic}");
        }
        Ok(())
    };

    let one_hour = ["retention.ms", "segment.ms"].map(|key| (key.to_owned(), "3600000".to_owned()));
    create_if_missing(connectors.get_heartbeat_topic(), Some(1), &one_hour.into())?;
    create_if_missing(connectors.get_output_topic(), None, &Properties::new())?;
    let (inputs, properties) = (connectors.list_input_topics(), get_input_topic_properties());
    if create_inputs {
        return inputs.iter().try_for_each(|topic| create_if_missing(topic, None, &properties));
    }
    let errors = inputs.iter().filter_map(|topic| kafka.get_partition_count(topic).err());
    let errors: Vec<String> = errors.map(|error| error.to_string()).collect();
    ensure!(errors.is_empty(), "{}. Correct WALLET_TOPICS, or pass --create-inputs", errors.join("; "));
    Ok(())
}
