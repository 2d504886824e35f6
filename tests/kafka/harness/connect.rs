//! Kafka Connect's REST API.

use serde_json::{Value, json};
use ureq::http::Request;
use wallet_tests::{read_file, wait_until};

pub const SINK: &str = "wallet-sink";
pub const SOURCE: &str = "wallet-source";
pub const HEARTBEAT: &str = "wallet-connect-heartbeat";

pub struct Connect(String);

/// The configuration in connect/, with some settings changed, or removed by an empty value.
pub fn load_connector_config(connector: &str, changes: &[(&str, &str)]) -> Value {
    let mut config: serde_json::Map<String, Value> =
        serde_json::from_str(&read_file(&format!("connect/{connector}.json"))).expect("JSON");
    config.extend(changes.iter().map(|(name, value)| (name.to_string(), json!(value))));
    config.retain(|_, value| value != "");
    config.into()
}

impl Connect {
    pub fn new(url: &str) -> Self {
        Self(url.to_owned())
    }

    fn try_call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, String> {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/connectors{path}", self.0))
            .header("Content-Type", "application/json");
        let request = request.body(body.map(Value::to_string).unwrap_or_default()).expect("a request");
        let mut response = agent.run(request).map_err(|error| error.to_string())?;
        let text = response.body_mut().read_to_string().map_err(|error| error.to_string())?;
        if response.status().is_success() { Ok(serde_json::from_str(&text).unwrap_or_default()) } else { Err(text) }
    }

    /// Connect rejects requests while it rebalances, so they are retried.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) {
        let mut last_error = String::new();
        wait_until(&format!("Connect accepts {method} {path}"), || match self.try_call(method, path, body) {
            Ok(_) => true,
            Err(error) => {
                if error != last_error {
                    eprintln!("{method} {path}: {error}");
                }
                last_error = error;
                false
            }
        });
    }

    pub fn configure(&self, name: &str, config: &Value) {
        self.call("PUT", &format!("/{name}/config"), Some(config));
    }

    /// The connector's state, then each task's.
    pub fn get_states(&self, name: &str) -> Vec<String> {
        let status = self.try_call("GET", &format!("/{name}/status"), None).unwrap_or_default();
        let parts = [&status["connector"]].into_iter().chain(status["tasks"].as_array().into_iter().flatten());
        parts.filter_map(|part| part["state"].as_str().map(str::to_owned)).collect()
    }

    #[track_caller]
    pub fn wait_until_running(&self, name: &str) {
        wait_until(&format!("{name} and its tasks run"), || {
            let states = self.get_states(name);
            states.len() > 1 && states.iter().all(|state| state == "RUNNING")
        });
    }

    #[track_caller]
    pub fn stop(&self, name: &str) {
        self.call("PUT", &format!("/{name}/stop"), None);
        wait_until(&format!("{name} has stopped"), || self.get_states(name) == ["STOPPED"]);
    }

    /// Unlike a stop, this keeps the consumers in their group, so nothing is delivered twice.
    #[track_caller]
    pub fn pause(&self, name: &str) {
        self.call("PUT", &format!("/{name}/pause"), None);
        wait_until(&format!("{name} has paused"), || self.get_states(name).iter().all(|state| state == "PAUSED"));
    }

    #[track_caller]
    pub fn resume(&self, name: &str) {
        self.call("PUT", &format!("/{name}/resume"), None);
        self.wait_until_running(name);
    }

    /// The connector must be stopped.
    pub fn reset_offsets(&self, name: &str) {
        self.call("DELETE", &format!("/{name}/offsets"), None);
    }

    /// The sum of the sink's committed offsets, excluding the heartbeat topic.
    pub fn sum_sink_offsets(&self) -> Option<u64> {
        let reply = self.try_call("GET", &format!("/{SINK}/offsets"), None).ok()?;
        let is_input = |partition: &&Value| partition["partition"]["kafka_topic"] != HEARTBEAT;
        reply["offsets"]
            .as_array()?
            .iter()
            .filter(is_input)
            .map(|partition| partition["offset"]["kafka_offset"].as_u64())
            .sum()
    }
}
