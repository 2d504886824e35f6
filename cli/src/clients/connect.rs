//! Kafka Connect's REST API.

use super::database::Service;
use super::http::create_agent;
use crate::config::Settings;
use crate::config::connectors::{Properties, SINK, SOURCE};
use crate::output::format_error;
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use ureq::http::Request;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const REBALANCE_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Connect<'a> {
    settings: &'a Settings,
    url: &'a str,
    agent: ureq::Agent,
}

pub struct Status {
    /// The connector's state, then each task's.
    pub states: Vec<String>,
    /// The stack trace of the first failure.
    pub failure_trace: Option<String>,
}

impl<'a> Connect<'a> {
    pub fn new(settings: &'a Settings) -> Result<Self> {
        let url = settings.require("CONNECT_URL")?.trim_end_matches('/');
        Ok(Self { settings, url, agent: create_agent(REQUEST_TIMEOUT, None) })
    }

    fn send_once(&self, method: &str, path: &str, body: &Value) -> Result<(u16, Value)> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request =
            request.header("Content-Type", "application/json").body(body).context("CONNECT_URL is not a URL")?;
        let mut response = self.agent.run(request).context("no Connect worker answers at CONNECT_URL")?;
        let reply = serde_json::from_str(&response.body_mut().read_to_string()?).unwrap_or_default();
        Ok((response.status().as_u16(), reply))
    }

    /// Returns `None` for 404. A change is retried while Connect rebalances.
    fn send(&self, method: &str, path: &str, body: &Value) -> Result<Option<Value>> {
        let deadline = Instant::now() + REBALANCE_TIMEOUT;
        loop {
            match self.send_once(method, &format!("/connectors/{path}"), body)? {
                (200..300, reply) => return Ok(Some(reply)),
                (404, _) => return Ok(None),
                (409 | 500.., _) if method != "GET" && Instant::now() < deadline => {
                    std::thread::sleep(POLL_INTERVAL * 4)
                }
                (status, reply) => {
                    let message = self.settings.redact(reply["message"].as_str().unwrap_or_default());
                    bail!("Connect returned HTTP {status} for {method} /connectors/{path}: {message}")
                }
            }
        }
    }

    pub fn wait_until_ready(&self, timeout: Duration) -> Result<()> {
        let deadline = Instant::now() + timeout;
        loop {
            match self.send_once("GET", "/health", &Value::Null) {
                // Before Kafka 3.9 there is no /health.
                Ok((200 | 404, _)) if matches!(self.send_once("GET", "/connectors", &Value::Null), Ok((200, _))) => {
                    return Ok(());
                }
                _ if Instant::now() < deadline => std::thread::sleep(POLL_INTERVAL),
                result => bail!("the Connect worker at CONNECT_URL is not ready: HTTP {}", result?.0),
            }
        }
    }

    /// The keys whose registered values differ from `expected`, or `None` if the connector is not registered.
    pub fn list_changed_keys(&self, name: &str, expected: &Properties) -> Result<Option<Vec<String>>> {
        let Some(reply) = self.send("GET", &format!("{name}/config"), &Value::Null)? else { return Ok(None) };
        let actual: Properties = serde_json::from_value(reply)?;
        let keys = expected.keys().chain(actual.keys().filter(|key| !expected.contains_key(*key)));
        Ok(Some(keys.filter(|key| *key != "name" && actual.get(*key) != expected.get(*key)).cloned().collect()))
    }

    pub fn put_config(&self, name: &str, config: &Properties) -> Result<()> {
        self.send("PUT", &format!("{name}/config"), &json!(config))?.context("CONNECT_URL is not Kafka Connect")?;
        Ok(())
    }

    /// Returns `None` if the connector is not registered.
    pub fn get_status(&self, name: &str) -> Result<Option<Status>> {
        Ok(self.send("GET", &format!("{name}/status"), &Value::Null)?.map(|reply| {
            let parts = || [&reply["connector"]].into_iter().chain(reply["tasks"].as_array().into_iter().flatten());
            let to_text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            Status {
                states: parts().map(|part| to_text(&part["state"])).collect(),
                failure_trace: parts().find(|part| part["state"] == "FAILED").map(|part| to_text(&part["trace"])),
            }
        }))
    }

    fn change_connector(&self, method: &str, name: &str, action: &str, body: &Value) -> Result<()> {
        let reply = self.send(method, &format!("{name}/{action}"), body)?;
        reply.map(drop).with_context(|| format!("{name} is not registered: run walletctl setup"))
    }

    pub fn stop(&self, name: &str) -> Result<()> {
        self.change_connector("PUT", name, "stop", &Value::Null)?;
        let deadline = Instant::now() + REBALANCE_TIMEOUT;
        while self.get_status(name)?.is_none_or(|status| status.states != ["STOPPED"]) {
            ensure!(Instant::now() < deadline, "{name} did not stop within {REBALANCE_TIMEOUT:?}");
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    pub fn resume(&self, name: &str) -> Result<()> {
        self.change_connector("PUT", name, "resume", &Value::Null)
    }

    pub fn delete_offsets(&self, name: &str) -> Result<()> {
        self.change_connector("DELETE", name, "offsets", &Value::Null)
    }

    /// Each element is a topic, a partition and the offset of the next record to read. The sink must be stopped.
    pub fn set_sink_offsets<'t>(&self, offsets: impl Iterator<Item = (&'t str, i32, i64)>) -> Result<()> {
        let to_json = |(topic, partition, offset)| json!({"partition": {"kafka_topic": topic, "kafka_partition": partition}, "offset": {"kafka_offset": offset}});
        self.change_connector("PATCH", SINK, "offsets", &json!({"offsets": offsets.map(to_json).collect::<Vec<_>>()}))
    }

    /// Restarts whatever has failed, which Connect never does. Returns one message for each restarted connector.
    pub fn restart_failed_tasks(&self) -> Result<Vec<String>> {
        let mut messages = Vec::new();
        for name in [SINK, SOURCE] {
            if let Some(trace) = self.get_status(name)?.and_then(|status| status.failure_trace) {
                messages.push(format!("restarted {name}, which had failed: {}", self.explain_failure(name, &trace)));
                self.change_connector("POST", name, "restart?includeTasks=true&onlyFailed=true", &Value::Null)?;
            }
        }
        Ok(messages)
    }

    /// The root cause of a failed task, in one line.
    pub fn explain_failure(&self, name: &str, trace: &str) -> String {
        // The sink reports every connection error as one of these, so its login is tried here.
        if name == SINK
            && ["Unable to determine Dialect", "could not be acquired"].iter().any(|text| trace.contains(text))
        {
            return match Service::Sink.connect(self.settings) {
                Err(error) => format_error(&error),
                Ok(_) => "it could not connect to PostgreSQL, although its login works now; \
                          if WALLET_SINK_PASSWORD or the address has changed, restart the worker"
                    .into(),
            };
        }
        let root_cause = trace.lines().filter_map(|line| line.strip_prefix("Caused by: ")).next_back();
        let cause = self.settings.redact(root_cause.or(trace.lines().next()).unwrap_or("no stack trace"));
        cause.chars().take(500).collect()
    }
}
