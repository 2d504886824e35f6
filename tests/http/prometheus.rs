//! The shipped scrape configuration and alert rules.

use crate::serve;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use wallet_tests::events::*;
use wallet_tests::{find_free_port, read_file, resolve_path, run_command, wait_until};

static PROGRAM_DIRECTORY: LazyLock<PathBuf> =
    LazyLock::new(|| run_command(&mut Command::new(resolve_path("scripts/servers/prometheus"))).into());

struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn each_alert_fires_on_its_fault_and_none_on_a_sound_ledger() {
    run_command(
        Command::new(PROGRAM_DIRECTORY.join("promtool"))
            .args(["test", "rules"])
            .arg(resolve_path("tests/http/alerts_test.yml")),
    );
}

#[test]
fn prometheus_scrapes_the_wallet_raises_an_alert_and_answers_the_dashboard() {
    let (mut wallet, api) = serve();
    wallet.insert_events(&[Event::new(MONEY_RECEIVED, "junk"), Event::new("wallet-connect-heartbeat", "beat")]);
    wallet.execute(
        r#"SELECT wallet.set_input_topics('{t}');
           INSERT INTO wallet.inbox (topic, kafka_partition, kafka_offset) VALUES ('t', 0, 0), (E'a"b\\c\nd', 0, 0);
           SELECT wallet.report_broker_offsets(now(),
               '[{"topic": "t", "kafka_partition": 0, "start_offset": 0, "end_offset": 3}]', '{}')"#,
    );
    let directory = wallet.cluster.directory.join(&wallet.name);
    std::fs::create_dir(&directory).unwrap();
    let config = read_file("monitoring/prometheus.yml")
        .replace("127.0.0.1:3000", api.url.trim_start_matches("http://"))
        .replace("15s", "1s");
    let token = api.sign_token(&serde_json::json!({"wallet_role": "wallet_monitor"}));
    for (name, contents) in [
        ("prometheus.yml", format!("global: {{evaluation_interval: 1s}}\n{config}")),
        ("alerts.yml", read_file("monitoring/alerts.yml")),
        ("metrics.txt", api.with_token(Some(token.clone())).get("/rpc/metrics").text()),
        ("wallet_monitor.jwt", token),
    ] {
        std::fs::write(directory.join(name), contents).unwrap();
    }
    let promtool = || Command::new(PROGRAM_DIRECTORY.join("promtool"));
    run_command(promtool().args(["check", "config"]).arg(directory.join("prometheus.yml")));
    run_command(
        promtool().args(["check", "metrics"]).stdin(std::fs::File::open(directory.join("metrics.txt")).unwrap()),
    );

    let address = format!("127.0.0.1:{}", find_free_port());
    let arguments =
        ["--config.file=prometheus.yml", "--storage.tsdb.path=data", &format!("--web.listen-address={address}")];
    let _server = ChildGuard(
        Command::new(PROGRAM_DIRECTORY.join("prometheus"))
            .current_dir(&directory)
            .args(arguments)
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let dashboard: serde_json::Value = serde_json::from_str(&read_file("monitoring/dashboard.json")).unwrap();
    let targets = dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    let queries: Vec<&str> = targets.map(|target| target["expr"].as_str().unwrap()).collect();
    assert!(queries.len() > 10);
    for query in [
        r#"wallet_transactions_recorded_total{kind="CommissionCredit"} == 3"#,
        r#"wallet_dead_letters{code="WALLET_PAYLOAD_INVALID"} == 1"#,
        r#"wallet_topic_lag_records{topic="t"} == 2"#,
        r#"wallet_topic_records_total{topic="a\"b\\c\nd", outcome="ignored"} == 1"#,
        r#"ALERTS{alertname="WalletCheckCritical", check="dead_letters"}"#,
    ]
    .into_iter()
    .chain(queries)
    {
        wait_until(query, || {
            String::from_utf8_lossy(
                &promtool().args(["query", "instant", &format!("http://{address}"), query]).output().unwrap().stdout,
            )
            .contains("=>")
        });
    }
}
