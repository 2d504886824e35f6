//! `setup`, `doctor` and `supervise` on a running pipeline. All cases share one stack.

use super::pooler::assert_pipeline_works_through_pgbouncer;
use wallet_kafka_tests::connect::SINK;
use wallet_kafka_tests::stack::Stack;
use wallet_kafka_tests::walletctl::Walletctl;
use wallet_tests::events::{MONEY_RECEIVED, PAYOUT_ORDERS};
use wallet_tests::wait_until;

/// With fewer attempts, the sink fails in seconds instead of in half a minute.
const FAIL_FAST: &str = r#""hibernate.c3p0.acquireRetryAttempts": 1, "flush.max.retries": 0"#;

#[test]
fn doctor_names_each_fault_and_the_pipeline_works_through_a_pooler() {
    let variables =
        [("KAFKA_BROKER_PROPERTIES", "auto.create.topics.enable=true"), ("WALLET_CLAIMS", r#"{"audience": "wallet"}"#)];
    let stack = Stack::start("up", &variables);
    let walletctl = &stack.walletctl;
    assert_eq!(walletctl.run(&["setup"]), "setup is complete\n", "a second run changes nothing");
    wait_until_healthy(walletctl);
    assert!(walletctl.run(&["doctor"]).contains("ok       wallet-sink "));

    for (check, variable) in [
        ("sink_login", "WALLET_SINK_PASSWORD"),
        ("source_login", "WALLET_SOURCE_PASSWORD"),
        ("http_login", "WALLET_HTTP_PASSWORD"),
    ] {
        let diagnosis = walletctl.with(variable, "not-the-password").diagnose(&[]);
        diagnosis.assert_check("failed", check, &format!("{variable} is wrong"));
        assert_eq!(diagnosis.list_checks("failed").len(), 1);
    }
    let with_three_replicas = walletctl.with("WALLET_REPLICATION_FACTOR", "3");
    with_three_replicas.diagnose(&[]).assert_check("failed", "replication_factor", "is 3, but only 1 broker(s)");
    with_three_replicas.assert_fails(&["setup"], "is 3, but only 1 broker(s)");

    assert_misspelt_topic_is_not_created(&stack);
    assert_short_retention_is_reported(&stack);
    assert_task_failures_are_explained(&stack);
    assert_pipeline_works_through_pgbouncer(&stack);
}

#[track_caller]
fn wait_until_healthy(walletctl: &Walletctl) {
    wait_until("doctor finds no failure", || {
        let failures = walletctl.diagnose(&[]).list_checks("failed");
        eprintln!("{failures:?}");
        failures.is_empty()
    });
}

/// This broker creates any topic that a client asks for, unless the client opts out.
fn assert_misspelt_topic_is_not_created(stack: &Stack) {
    let misspelt = PAYOUT_ORDERS.replace("payout", "payuot");
    let walletctl = stack.walletctl.with("WALLET_TOPICS", &format!("{MONEY_RECEIVED},{misspelt}"));
    let expected = format!("the topic {misspelt} does not exist (did you mean {PAYOUT_ORDERS}?)");
    walletctl.assert_fails(&["setup"], &expected);
    let overrides = r#"{"consumer.override.client.id": "${env:WALLET_SINK_USER}+${env:WALLET_HTTP_USER}"}"#;
    walletctl.with("WALLET_SINK_OVERRIDES", overrides).run(&["connectors", "register"]);
    wait_until("the sink asks for the topic", || {
        stack.read_worker_log().contains(&format!("{misspelt}=UNKNOWN_TOPIC"))
    });
    let client_id = "clientId=kafka_sink+${env:WALLET_HTTP_USER}";
    assert!(stack.read_worker_log().contains(client_id), "a connector must not read PostgREST's variables");
    let diagnosis = walletctl.diagnose(&[]);
    diagnosis.assert_check("failed", "topics", &expected);
    diagnosis.assert_check("failed", "mappings", &misspelt);
    stack.walletctl.diagnose(&[]).assert_check("warning", "wallet-sink.config", "differs from wallet.env in topics");
}

fn assert_short_retention_is_reported(stack: &Stack) {
    let for_a_century = stack.walletctl.with("WALLET_MIN_RETENTION_DAYS", "36500");
    for_a_century.diagnose(&[]).assert_check("ok", "retention", "36500 days");
    // The output topic has the broker's defaults.
    let diagnosis = stack.walletctl.with("WALLET_TOPICS", "pin.wallet.transaction-recorded.v1");
    let diagnosis = diagnosis.with("WALLET_OUTPUT_TOPIC", MONEY_RECEIVED).diagnose(&[]);
    diagnosis.assert_check("failed", "retention", "pin.wallet.transaction-recorded.v1 keeps records for 7.0 days");
    diagnosis.assert_check("warning", "topic_settings", "before 1970");
}

fn assert_task_failures_are_explained(stack: &Stack) {
    let wait_for_cause = |expected: &str| {
        wait_until("a sink task fails", || stack.connect.get_states(SINK).contains(&"FAILED".into()));
        wait_until(expected, || stack.walletctl.diagnose(&[]).has_check("failed", SINK, expected));
    };
    let with_sink = |overrides: &str| stack.walletctl.with("WALLET_SINK_OVERRIDES", &format!("{{{overrides}}}"));
    stack.run_kafka_script("kill-supervise");
    with_sink(&format!(r#"{FAIL_FAST}, "collection.name.format": "wallet.no_inbox""#)).run(&["connectors", "register"]);
    wait_for_cause("no_inbox");

    stack.connect.stop(SINK);
    with_sink(FAIL_FAST).run(&["connectors", "register"]);
    stack.open_session().execute("ALTER ROLE kafka_sink PASSWORD 'changed by a DBA'");
    stack.walletctl.assert_fails(&["connectors", "register"], "WALLET_SINK_PASSWORD is wrong");
    stack.walletctl.run(&["connectors", "resume"]);
    wait_for_cause("a task has failed: WALLET_SINK_PASSWORD is wrong");

    stack.run_kafka_script("start-supervise");
    wait_until("supervise logs the cause", || {
        let log = std::fs::read_to_string(stack.directory.join("kafka/supervise.log")).unwrap();
        log.contains("restarted wallet-sink, which had failed: WALLET_SINK_PASSWORD is wrong")
    });
    assert_eq!(with_sink(FAIL_FAST).run(&["setup"]), "set the password of the login kafka_sink\nsetup is complete\n");
    wait_until_healthy(&stack.walletctl);
}
