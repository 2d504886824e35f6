//! The broker: its topics, their settings and their offsets.

use crate::config::Settings;
use crate::config::connectors::Properties;
use crate::config::kafka::create_client_config;
use anyhow::{Context, Result, anyhow, bail, ensure};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::{ClientConfig, ClientContext, Message, Offset, TopicPartitionList};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(15);

/// A request only times out when the connection fails. The cause, such as a wrong password, arrives here.
#[derive(Clone, Default)]
struct ConnectionErrors(Arc<Mutex<Option<String>>>);

impl ClientContext for ConnectionErrors {
    fn log(&self, _: RDKafkaLogLevel, _: &str, _: &str) {}

    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            *self.0.lock().expect("no thread panics with the lock") = Some(reason.to_owned());
        }
    }
}

impl ConsumerContext for ConnectionErrors {}

pub enum TopicState {
    Exists { partition_count: i32 },
    Missing,
    Forbidden,
}

pub struct Kafka {
    pub config: ClientConfig,
    admin: AdminClient<ConnectionErrors>,
    /// Has the sink's `group.id` to read its offsets, but never joins the group or commits.
    consumer: BaseConsumer<ConnectionErrors>,
    pub broker_count: usize,
    /// The topics that the user may describe.
    visible_topics: Vec<String>,
}

impl Kafka {
    pub fn connect(settings: &Settings, sink_group: &str) -> Result<Self> {
        let (config, errors) = (create_client_config(settings, sink_group)?, ConnectionErrors::default());
        let consumer = create_consumer(&config, sink_group, errors.clone())?;
        let deadline = Instant::now() + TIMEOUT;
        let metadata = loop {
            let error = match consumer.fetch_metadata(None, TIMEOUT / 5) {
                Ok(metadata) => break metadata,
                Err(error) => error,
            };
            while consumer.poll(Duration::from_millis(10)).is_some() {}
            let reason = errors.0.lock().expect("no thread panics with the lock").take();
            if reason.is_some() || Instant::now() > deadline {
                let reason = settings.redact(&reason.unwrap_or(error.to_string()));
                bail!("cannot connect to Kafka at {}: {reason}", settings.require("KAFKA_BOOTSTRAP")?);
            }
        };
        Ok(Self {
            admin: config.create_with_context(errors)?,
            broker_count: metadata.brokers().len(),
            visible_topics: metadata.topics().iter().map(|topic| topic.name().to_owned()).collect(),
            consumer,
            config,
        })
    }

    pub fn get_topic_state(&self, topic: &str) -> Result<TopicState> {
        let metadata = self.consumer.fetch_metadata(Some(topic), TIMEOUT)?;
        let described = metadata.topics().first().with_context(|| format!("no metadata for the topic {topic}"))?;
        match described.error().map(RDKafkaErrorCode::from) {
            None => Ok(TopicState::Exists { partition_count: described.partitions().len() as i32 }),
            Some(RDKafkaErrorCode::UnknownTopicOrPartition) => Ok(TopicState::Missing),
            Some(RDKafkaErrorCode::TopicAuthorizationFailed) => Ok(TopicState::Forbidden),
            Some(code) => bail!("cannot describe the topic {topic}: {code}"),
        }
    }

    /// Fails if the topic is missing, and then names an existing one that is spelt almost alike.
    pub fn get_partition_count(&self, topic: &str) -> Result<i32> {
        match self.get_topic_state(topic)? {
            TopicState::Exists { partition_count } => Ok(partition_count),
            TopicState::Forbidden => bail!("no ACL allows Describe on the topic {topic}"),
            TopicState::Missing => {
                let distances = self.visible_topics.iter().map(|name| (strsim::levenshtein(name, topic), name));
                let similar = distances.filter(|(distance, _)| (1..=3).contains(distance)).min();
                let suggestion = similar.map(|(_, name)| format!(" (did you mean {name}?)")).unwrap_or_default();
                bail!("the topic {topic} does not exist{suggestion}")
            }
        }
    }

    /// `None` takes the broker's default.
    pub fn create_topic(
        &self,
        topic: &str,
        partition_count: Option<i32>,
        replication_factor: Option<i32>,
        properties: &Properties,
    ) -> Result<()> {
        let replication = TopicReplication::Fixed(replication_factor.unwrap_or(-1));
        let mut new_topic = NewTopic::new(topic, partition_count.unwrap_or(-1), replication);
        new_topic.config = properties.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        let options = AdminOptions::new().request_timeout(Some(TIMEOUT * 2)).operation_timeout(Some(TIMEOUT));
        match pollster::block_on(self.admin.create_topics([&new_topic], &options))?.pop() {
            Some(Err((_, code))) if code != RDKafkaErrorCode::TopicAlreadyExists => {
                bail!("cannot create the topic {topic}: {code}")
            }
            _ => Ok(()),
        }
    }

    /// Empty if no ACL allows DescribeConfigs on the topic.
    pub fn get_topic_properties(&self, topic: &str) -> Result<Properties> {
        let options = AdminOptions::new().request_timeout(Some(TIMEOUT));
        let results = pollster::block_on(self.admin.describe_configs([&ResourceSpecifier::Topic(topic)], &options))?;
        let entries = results.into_iter().flatten().flat_map(|resource| resource.entries);
        Ok(entries.filter_map(|entry| Some((entry.name, entry.value?))).collect())
    }

    /// The offset of the oldest retained record, and the offset after the last committed one.
    pub fn get_offset_range(&self, topic: &str, partition: i32) -> Result<(i64, i64)> {
        let range = self.consumer.fetch_watermarks(topic, partition, TIMEOUT);
        range.with_context(|| format!("cannot read the offsets of {topic}, partition {partition}"))
    }

    /// The offset of the next record that the sink will read, if it has committed one.
    pub fn get_sink_offset(&self, topic: &str, partition: i32) -> Result<Option<i64>> {
        let offsets = self.consumer.committed_offsets(list_partition(topic, partition, Offset::Invalid)?, TIMEOUT)?;
        Ok(offsets.elements().first().and_then(|element| element.offset().to_raw()).filter(|offset| *offset >= 0))
    }

    /// False if no ACL allows Describe on the consumer group.
    pub fn can_describe_group(&self, group: &str, topic: &str) -> Result<bool> {
        let consumer = create_consumer(&self.config, group, ConnectionErrors::default())?;
        let deadline = Instant::now() + TIMEOUT;
        while consumer.committed_offsets(list_partition(topic, 0, Offset::Invalid)?, TIMEOUT / 30).is_err() {
            // The request itself only times out. The authorization error arrives as an event.
            if std::iter::from_fn(|| consumer.poll(Duration::from_millis(10)))
                .any(|event| is_group_authorization_error(&event))
            {
                return Ok(false);
            }
            ensure!(
                Instant::now() < deadline,
                "the coordinator of the group {group} did not respond within {TIMEOUT:?}"
            );
        }
        Ok(true)
    }

    /// False if no ACL allows Read on the topic.
    pub fn can_read_topic(&self, topic: &str) -> Result<bool> {
        match self.find_next_record(topic, 0, Offset::End) {
            Err(error) => match error.downcast_ref::<KafkaError>().and_then(KafkaError::rdkafka_error_code) {
                Some(RDKafkaErrorCode::TopicAuthorizationFailed) => Ok(false),
                _ => Err(error),
            },
            Ok(_) => Ok(true),
        }
    }

    /// The offset of the first record from `start` on. Transaction markers and aborted records are skipped.
    pub fn find_next_record(&self, topic: &str, partition: i32, start: Offset) -> Result<Option<i64>> {
        // Discards the errors of earlier requests, which may concern other topics.
        while self.consumer.poll(Duration::from_millis(1)).is_some() {}
        self.consumer.assign(&list_partition(topic, partition, start)?)?;
        let result = match std::iter::from_fn(|| self.consumer.poll(TIMEOUT))
            .find(|event| !is_group_authorization_error(event))
        {
            Some(Ok(record)) => Ok(Some(record.offset())),
            Some(Err(KafkaError::PartitionEOF(_))) => Ok(None),
            Some(Err(error)) => Err(error.into()),
            None => Err(anyhow!("no response within {TIMEOUT:?}")),
        };
        self.consumer.unassign()?;
        result.with_context(|| format!("cannot read {topic}, partition {partition}"))
    }
}

fn create_consumer(
    config: &ClientConfig,
    group: &str,
    errors: ConnectionErrors,
) -> Result<BaseConsumer<ConnectionErrors>> {
    let mut config = config.clone();
    config.set("group.id", group).set("enable.auto.commit", "false").set("auto.offset.reset", "earliest");
    config.set("isolation.level", "read_committed").set("enable.partition.eof", "true").set("fetch.wait.max.ms", "10");
    Ok(config.create_with_context(errors)?)
}

fn is_group_authorization_error<T>(event: &KafkaResult<T>) -> bool {
    matches!(event, Err(KafkaError::MessageConsumption(RDKafkaErrorCode::GroupAuthorizationFailed)))
}

fn list_partition(topic: &str, partition: i32, offset: Offset) -> Result<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    list.add_partition_offset(topic, partition, offset)?;
    Ok(list)
}
