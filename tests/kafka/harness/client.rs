//! Producing events and consuming notifications, as the neighbouring services would.

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::{DeliveryResult, Header, Headers, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext, Message, Offset, TopicPartitionList};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use wallet_tests::events::Event;

pub const TRANSACTION_RECORDED: &str = "pin.wallet.transaction-recorded.v1";
/// The partition count of every topic in the stack.
pub const PARTITIONS: i32 = 3;
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Default)]
pub struct Record<'a> {
    pub topic: &'a str,
    pub partition: i32,
    pub key: Option<&'a [u8]>,
    pub payload: Option<&'a [u8]>,
    pub headers: &'a [(&'a str, Option<&'a [u8]>)],
    pub timestamp: Option<i64>,
}

impl<'a> Record<'a> {
    pub fn from_event(event: &'a Event) -> Self {
        Self { topic: &event.topic, payload: Some(event.payload.as_bytes()), ..Self::default() }
    }
}

#[derive(Default)]
struct DeliveryReports {
    accepted: AtomicU64,
    errors: Mutex<Vec<String>>,
}

impl ClientContext for DeliveryReports {}

impl ProducerContext for DeliveryReports {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, _: ()) {
        match result {
            Ok(_) => _ = self.accepted.fetch_add(1, Ordering::SeqCst),
            Err((error, _)) => self.errors.lock().unwrap().push(error.to_string()),
        }
    }
}

pub struct Kafka {
    config: ClientConfig,
    producer: ThreadedProducer<DeliveryReports>,
}

impl Kafka {
    pub fn new(bootstrap: &str) -> Self {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", bootstrap).set("message.max.bytes", "16000000");
        let mut producer = config.clone();
        producer.set("enable.idempotence", "true").set("queue.buffering.max.messages", "0").set("linger.ms", "1");
        Self { producer: producer.create_with_context(DeliveryReports::default()).expect("a producer"), config }
    }

    /// Returns once the broker has them all.
    #[track_caller]
    pub fn send<'a>(&self, records: impl IntoIterator<Item = Record<'a>>) {
        assert_eq!(self.try_send(records), [""; 0]);
    }

    /// Returns the broker's errors.
    pub fn try_send<'a>(&self, records: impl IntoIterator<Item = Record<'a>>) -> Vec<String> {
        let mut expected = self.get_produced_count();
        for Record { topic, partition, key, payload, headers, timestamp } in records {
            let headers =
                headers.iter().fold(OwnedHeaders::new(), |all, &(key, value)| all.insert(Header { key, value }));
            let record =
                BaseRecord { key, payload, timestamp, ..BaseRecord::to(topic).partition(partition).headers(headers) };
            self.producer.send(record).map_err(|(error, _)| error).expect("room in the queue");
            expected += 1;
        }
        // Each record is answered within message.timeout.ms.
        let errors = &self.producer.context().errors;
        while self.get_produced_count() + (errors.lock().unwrap().len() as u64) < expected {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::mem::take(&mut errors.lock().unwrap())
    }

    /// Distributes events over the partitions, so that related ones race each other.
    pub fn produce(&self, events: &[Event]) {
        self.send(
            events
                .iter()
                .zip((0..PARTITIONS).cycle())
                .map(|(event, partition)| Record { partition, ..Record::from_event(event) }),
        );
    }

    pub fn get_produced_count(&self) -> u64 {
        self.producer.context().accepted.load(Ordering::SeqCst)
    }

    /// From the start of the output topic.
    pub fn consume_notifications(&self) -> Notifications {
        self.consume_notifications_from(TRANSACTION_RECORDED)
    }

    pub fn consume_notifications_from(&self, topic: &'static str) -> Notifications {
        let mut config = self.config.clone();
        config.set("group.id", "notifications").set("enable.auto.commit", "false").set("fetch.wait.max.ms", "10");
        let consumer: BaseConsumer = config.create().expect("a consumer");
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(topic, 0, PARTITIONS - 1);
        partitions.set_all_offsets(Offset::Beginning).expect("an offset");
        consumer.assign(&partitions).expect("partitions");
        Notifications(consumer, topic)
    }
}

#[derive(Debug)]
pub struct Notification {
    pub partition: i32,
    pub key: String,
    /// Its numbers keep their spelling.
    pub payload: Value,
    pub headers: BTreeMap<String, Option<String>>,
}

impl Notification {
    /// The text of the string or number at a JSON pointer.
    pub fn get_field(&self, pointer: &str) -> String {
        let value = self.payload.pointer(pointer).expect(pointer);
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }
}

pub struct Notifications(BaseConsumer, &'static str);

impl Notifications {
    #[track_caller]
    pub fn receive(&mut self) -> Notification {
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).expect("UTF-8");
        let message = self.0.poll(TIMEOUT).expect("a notification that never came").expect("a message");
        let headers =
            message.headers().expect("headers").iter().map(|header| (header.key.to_owned(), header.value.map(text)));
        Notification {
            partition: message.partition(),
            key: text(message.key().expect("a key")),
            payload: serde_json::from_slice(message.payload().expect("a payload")).expect("JSON"),
            headers: headers.collect(),
        }
    }

    /// The number of records in the topic.
    pub fn count_published(&self) -> usize {
        let end = |partition| self.0.fetch_watermarks(self.1, partition, TIMEOUT).expect("offsets").1 as usize;
        (0..PARTITIONS).map(end).sum()
    }
}
