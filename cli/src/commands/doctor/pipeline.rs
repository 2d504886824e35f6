//! The broker, the topics, the Connect worker and both connectors.

use super::report::{Report, Status};
use crate::clients::connect::Connect;
use crate::clients::kafka::{Kafka, TopicState};
use crate::config::Settings;
use crate::config::connectors::{Connectors, Properties};
use crate::config::kafka::{check_broker_count, get_input_topic_properties, read_worker_properties};
use anyhow::{Context, Result, bail, ensure};
use std::time::Duration;

const DEFAULT_MIN_RETENTION_DAYS: u32 = 35;
const DAY_MS: f64 = 86_400_000.0;

pub fn check_kafka(settings: &Settings, connectors: &Connectors, report: &mut Report) {
    let remedy = "Start the broker, or correct KAFKA_BOOTSTRAP, KAFKA_CLIENT_PROPERTIES and WALLET_KAFKA_*.";
    let Some(kafka) = report.require("kafka", remedy, Kafka::connect(settings, connectors.get_sink_group())) else {
        return;
    };
    report.add("kafka", Status::Ok, &format!("{} broker(s)", kafka.broker_count), "");
    let replication = check_broker_count(settings, kafka.broker_count).map(|()| "there are enough brokers".into());
    report.record("replication_factor", "Start the missing brokers, or lower the replication factor.", replication);

    let remedy = "Grant the Kafka user the ACLs that docs/kafka.md lists.";
    report.record("acls", remedy, check_acls(settings, &kafka, connectors));
    let inputs = connectors.list_input_topics();
    let own = [connectors.get_heartbeat_topic(), connectors.get_output_topic()];
    let (mut is_complete, mut input_properties) = (true, Vec::new());
    for topic in inputs.iter().map(String::as_str).chain(own) {
        let remedy = "Correct WALLET_TOPICS, or run walletctl setup, with --create-inputs for an input topic.";
        let properties = match kafka.get_topic_state(topic) {
            Ok(TopicState::Forbidden) => None,
            _ => report.require(
                "topics",
                remedy,
                kafka.get_partition_count(topic).and_then(|_| kafka.get_topic_properties(topic)),
            ),
        };
        is_complete &= properties.is_some();
        // Without DescribeConfigs they are empty, which the check of the ACLs reports.
        let properties = properties.filter(|properties| !properties.is_empty() && !own.contains(&topic));
        input_properties.extend(properties.map(|properties| (topic, properties)));
    }
    if is_complete {
        report.add(
            "topics",
            Status::Ok,
            &format!("{} input topic(s), the output and the heartbeat exist", inputs.len()),
            "",
        );
    }
    if !input_properties.is_empty() {
        let remedy = "Raise the topic's retention above the age of the oldest backup that you would restore. \
                      WALLET_MIN_RETENTION_DAYS states that age.";
        report.record("retention", remedy, check_retention(settings, &input_properties));
        check_topic_limits(&input_properties, report);
    }
}

/// Write and Create cannot be tried without side effects. A task fails without them, which `check_connect` reports.
fn check_acls(settings: &Settings, kafka: &Kafka, connectors: &Connectors) -> Result<String> {
    let (worker, inputs) = (read_worker_properties(settings)?, connectors.list_input_topics());
    let (heartbeat, output) = (connectors.get_heartbeat_topic(), connectors.get_output_topic());
    let worker_topics = worker.iter().filter(|(key, _)| key.ends_with(".storage.topic")).map(|(_, topic)| topic);
    let mut missing = Vec::new();
    for topic in inputs.iter().chain(worker_topics).map(String::as_str).chain([heartbeat, output]) {
        match kafka.get_topic_state(topic)? {
            TopicState::Forbidden => missing.push(format!("Describe on the topic {topic}")),
            TopicState::Exists { .. } if topic != output => {
                if !kafka.can_read_topic(topic)? {
                    missing.push(format!("Read on the topic {topic}"));
                }
                if inputs.iter().any(|input| input == topic) && kafka.get_topic_properties(topic)?.is_empty() {
                    missing.push(format!("DescribeConfigs on the topic {topic}"));
                }
            }
            _ => {}
        }
    }
    for group in [connectors.get_sink_group(), &worker["group.id"]] {
        if !kafka.can_describe_group(group, heartbeat)? {
            missing.push(format!("Read on the group {group}"));
        }
    }
    ensure!(missing.is_empty(), "no ACL allows {}", missing.join(", "));
    Ok("the topics and groups can be read".into())
}

fn get_integer(properties: &Properties, key: &str) -> Option<i64> {
    properties.get(key)?.parse().ok()
}

fn check_retention(settings: &Settings, topics: &[(&str, Properties)]) -> Result<String> {
    let min_days = settings.get_number("WALLET_MIN_RETENTION_DAYS")?.unwrap_or(DEFAULT_MIN_RETENTION_DAYS);
    let describe_if_short = |(topic, properties): &(&str, Properties)| {
        let days = get_integer(properties, "retention.ms").filter(|milliseconds| *milliseconds >= 0)? as f64 / DAY_MS;
        let deletes_records = properties.get("cleanup.policy").is_none_or(|policy| policy.contains("delete"));
        (deletes_records && days < min_days.into()).then(|| format!("{topic} keeps records for {days:.1} days"))
    };
    let short: Vec<String> = topics.iter().filter_map(describe_if_short).collect();
    ensure!(short.is_empty(), "retention.ms is below {min_days} days: {}", short.join(", "));
    Ok(format!("the input topics keep records for at least {min_days} days"))
}

fn check_topic_limits(topics: &[(&str, Properties)], report: &mut Report) {
    const OLDEST: &str = "message.timestamp.before.max.ms";
    let expected = get_input_topic_properties();
    for (topic, properties) in topics {
        let risks = [
            (get_integer(properties, "retention.bytes") >= Some(0), "retention.bytes may delete recent records"),
            (
                get_integer(properties, OLDEST) > get_integer(&expected, OLDEST),
                "a record dated before 1970 would stop the sink",
            ),
        ];
        for (_, risk) in risks.iter().filter(|(applies, _)| *applies) {
            let remedy = "Give the topic the settings in connect/topic.properties.";
            report.add("topic_settings", Status::Warning, &format!("{topic}: {risk}"), remedy);
        }
    }
}

pub fn check_connect(settings: &Settings, connectors: &Connectors, report: &mut Report) {
    let connect = Connect::new(settings).and_then(|connect| connect.wait_until_ready(Duration::ZERO).map(|()| connect));
    let Some(connect) = report.require("connect", "Start the unit wallet-connect, or read its log.", connect) else {
        return;
    };
    report.add("connect", Status::Ok, "the worker is ready", "");
    for (name, config) in connectors.list() {
        let remedy = "walletctl setup registers a connector, walletctl connectors resume starts a stopped one, \
                      and wallet-supervise restarts a failed task once its cause is gone.";
        report.record(name, remedy, check_connector(&connect, name));
        if let Ok(Some(keys)) = connect.list_changed_keys(name, config)
            && !keys.is_empty()
        {
            let detail = format!("differs from wallet.env in {}", keys.join(", "));
            report.add(&format!("{name}.config"), Status::Warning, &detail, "Run walletctl setup.");
        }
    }
}

fn check_connector(connect: &Connect, name: &str) -> Result<String> {
    let status = connect.get_status(name)?.context("the connector is not registered")?;
    if let Some(trace) = &status.failure_trace {
        bail!("a task has failed: {}", connect.explain_failure(name, trace));
    }
    if let Some(state) = status.states.iter().find(|state| *state != "RUNNING") {
        bail!("the connector or one of its tasks is {state}");
    }
    ensure!(status.states.len() > 1, "the connector has no task");
    Ok(format!("{} task(s) running", status.states.len() - 1))
}
