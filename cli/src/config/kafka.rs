//! Java properties files: the worker's, the input topics', and the Kafka client's, translated for librdkafka.

use super::Settings;
use super::connectors::{Properties, read_overrides};
use anyhow::{Context, Result, bail, ensure};
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;

fn parse_properties(bytes: &[u8]) -> Result<Properties> {
    Ok(java_properties::read(bytes)?.into_iter().collect())
}

/// The file that `variable` names, or no properties if it is unset.
fn read_properties(settings: &Settings, variable: &str) -> Result<Properties> {
    let Some(path) = settings.get(variable) else { return Ok(Properties::new()) };
    let properties = std::fs::read(path).map_err(Into::into).and_then(|bytes| parse_properties(&bytes));
    properties.with_context(|| format!("{variable}: cannot read {path}"))
}

pub fn get_input_topic_properties() -> Properties {
    parse_properties(include_bytes!("../../../connect/topic.properties")).expect("topic.properties is valid")
}

/// The settings of connect/worker that name its group and its topics' replication factors.
pub fn read_worker_properties(settings: &Settings) -> Result<Properties> {
    let mut properties = parse_properties(include_bytes!("../../../connect/worker.properties"))?;
    let factor = settings.get("WALLET_REPLICATION_FACTOR").unwrap_or("3");
    for store in ["config", "offset", "status"] {
        properties.insert(format!("{store}.storage.replication.factor"), factor.into());
    }
    properties.extend(read_properties(settings, "CONNECT_PROPERTIES")?);
    Ok(properties)
}

/// Fails if the wallet's topics or the worker's ask for more replicas than there are brokers.
pub fn check_broker_count(settings: &Settings, broker_count: usize) -> Result<()> {
    let worker = read_worker_properties(settings)?.into_iter();
    let factors =
        worker.filter(|(key, _)| key.ends_with(".replication.factor")).filter_map(|(_, value)| value.parse().ok());
    let factor: usize = factors.chain(settings.get_number("WALLET_REPLICATION_FACTOR")?).max().unwrap_or(1);
    ensure!(
        factor <= broker_count,
        "the replication factor is {factor}, but only {broker_count} broker(s) are available: \
         start more, or lower WALLET_REPLICATION_FACTOR and any factor in CONNECT_PROPERTIES"
    );
    Ok(())
}

/// The worker's connection to the broker, for librdkafka. `sink_group` is only for reading the sink's offsets.
pub fn create_client_config(settings: &Settings, sink_group: &str) -> Result<ClientConfig> {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", settings.require("KAFKA_BOOTSTRAP")?);
    // A metadata request for a misspelt topic must not create it.
    config.set("allow.auto.create.topics", "false").set("client.id", "walletctl");
    let overrides = read_overrides(settings, "WALLET_KAFKA_OVERRIDES")?;
    let properties = read_properties(settings, "KAFKA_CLIENT_PROPERTIES")?;
    config.extend(translate_properties(settings, &properties, &overrides)?);
    config.extend(overrides);
    config.set("group.id", sink_group);
    match config.create_native_config() {
        // Its own message includes the value, which may be a password.
        Err(KafkaError::ClientConfig(_, _, key, _)) => bail!("the Kafka client setting {key} is invalid"),
        _ => Ok(config),
    }
}

fn translate_properties(settings: &Settings, java: &Properties, overrides: &Properties) -> Result<Properties> {
    let is_pem = |store: &str| java.get(&format!("ssl.{store}.type")).is_some_and(|format| format == "PEM");
    let mut translated = Properties::new();
    for (key, value) in java {
        let mut insert = |key: &str, value: &str| {
            expand_variables(settings, value).map(|value| _ = translated.insert(key.to_owned(), value))
        };
        match key.as_str() {
            "security.protocol" | "sasl.mechanism" | "ssl.key.password" | "ssl.keystore.password" => {
                insert(key, value)?
            }
            "ssl.endpoint.identification.algorithm" if value.is_empty() => insert(key, "none")?,
            "ssl.truststore.certificates" => insert("ssl.ca.pem", value)?,
            "ssl.truststore.location" if is_pem("truststore") => insert("ssl.ca.location", value)?,
            "ssl.truststore.location" if !overrides.contains_key("ssl.ca.location") => bail!(
                "KAFKA_CLIENT_PROPERTIES: ssl.truststore.type is not PEM; convert the truststore, \
                 or give walletctl the CA's certificate as ssl.ca.location in WALLET_KAFKA_OVERRIDES"
            ),
            "ssl.keystore.location" if is_pem("keystore") => {
                insert("ssl.certificate.location", value)?;
                insert("ssl.key.location", value)?;
            }
            "ssl.keystore.location" if !overrides.contains_key("ssl.key.location") => insert(key, value)?,
            "sasl.jaas.config" => {
                for option in ["username", "password"] {
                    if let Some(value) = find_jaas_option(value, option) {
                        insert(&format!("sasl.{option}"), value)?;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(translated)
}

fn find_jaas_option<'a>(jaas_config: &'a str, option: &str) -> Option<&'a str> {
    let value = jaas_config.split_once(&format!("{option}="))?.1;
    match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next(),
        _ => value.split([' ', ';']).next(),
    }
}

/// Replaces each `${env:NAME}`, as Kafka's EnvVarConfigProvider does.
fn expand_variables(settings: &Settings, value: &str) -> Result<String> {
    let Some((prefix, rest)) = value.split_once("${env:") else { return Ok(value.to_owned()) };
    let (name, suffix) = rest.split_once('}').context("KAFKA_CLIENT_PROPERTIES has a ${env: without its }")?;
    Ok(format!("{prefix}{}{}", settings.require(name)?, expand_variables(settings, suffix)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_client_properties_translate() {
        let settings = Settings::parse("WALLET_KAFKA_USER=wallet\nWALLET_KAFKA_PASSWORD='a ${env:b}; c'").unwrap();
        let mut java = parse_properties(include_bytes!("../../../deploy/kafka.properties")).unwrap();
        let translated = translate_properties(&settings, &java, &Properties::new()).unwrap();
        let expected = [
            ("sasl.mechanism", "SCRAM-SHA-512"),
            ("sasl.password", "a ${env:b}; c"),
            ("sasl.username", "wallet"),
            ("security.protocol", "SASL_SSL"),
            ("ssl.ca.location", "/etc/wallet_ext/kafka-ca.pem"),
        ];
        assert_eq!(translated, expected.map(|(key, value)| (key.to_owned(), value.to_owned())).into());

        java.remove("ssl.truststore.type");
        let error = translate_properties(&settings, &java, &Properties::new()).unwrap_err();
        assert!(error.to_string().contains("ssl.truststore.type is not PEM"));
    }
}
