//! Deleted, unread and missing records, as `walletctl supervise` detects them on a real broker. One stack serves all.

use pollster::block_on;
use rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use std::ops::Range;
use std::time::Duration;
use wallet_kafka_tests::client::Record;
use wallet_kafka_tests::connect::SINK;
use wallet_kafka_tests::stack::Stack;
use wallet_kafka_tests::walletctl::Service;
use wallet_tests::events::*;
use wallet_tests::session::Session;
use wallet_tests::{run_command, wait_until};

const TIMEOUT: Duration = Duration::from_secs(60);

struct Pipeline {
    admin: AdminClient<DefaultClientContext>,
    config: ClientConfig,
    session: Session,
    stack: Stack,
}

impl Pipeline {
    fn send_credits(&self, partition: i32, numbers: Range<u32>, timestamp: Option<i64>) {
        let events: Vec<_> = numbers.map(|number| build_credit(number, [1, 1, 1])).collect();
        self.stack.kafka.send(events.iter().map(|event| Record { partition, timestamp, ..Record::from_event(event) }));
    }

    /// Deletes all of a partition's records, as retention would.
    fn delete_records(&self, topic: &str, partition: i32) {
        let mut offsets = TopicPartitionList::new();
        offsets.add_partition_offset(topic, partition, Offset::End).unwrap();
        block_on(self.admin.delete_records(&offsets, &AdminOptions::new())).unwrap();
    }

    #[track_caller]
    fn wait_for_transactions(&mut self, count: usize) {
        wait_until(&format!("{count} transactions"), || self.session.count_rows("wallet.ledger_transactions") == count);
    }

    /// Waits for two reports, the second of which began after this call.
    fn wait_for_report(&mut self) {
        for _ in 0..2 {
            let now = self.session.query_scalar("SELECT now()");
            let condition = format!("wallet.broker_report WHERE reported_at > '{now}'");
            wait_until("supervise reports", || self.session.count_rows(&condition) == 1);
        }
    }

    #[track_caller]
    fn assert_complete(&mut self) {
        self.wait_for_report();
        let query = "SELECT * FROM wallet.health()
                     WHERE check_name IN ('ingest_gaps', 'ingest_lag', 'supervise') AND status <> 'ok'";
        assert_eq!(self.session.query_rows(query), [""; 0]);
        assert_eq!(self.session.query_scalar("SELECT sum(lag_records) FROM wallet.ingest_partitions"), "0");
    }

    fn acknowledge_gaps(&mut self) {
        self.session.execute(
            "SELECT wallet.acknowledge_ingest_gap(topic, kafka_partition, 'Reconciled') FROM wallet.ingest_partitions
             WHERE lost_offsets <> '{}' OR recreated_at IS NOT NULL",
        );
    }
}

#[track_caller]
fn wait_for_critical(session: &mut Session, check_name: &str, expected_detail: &str) {
    let query = format!("SELECT detail FROM wallet.health() WHERE (check_name, status) = ('{check_name}', 'critical')");
    wait_until(&format!("{check_name}: {expected_detail}"), || {
        session.query_rows(&query).concat().contains(expected_detail)
    });
}

#[test]
fn only_records_that_were_never_read_raise_an_alarm() {
    let variables = [
        ("WALLET_OFFSETS_INTERVAL_SECONDS", "1"),
        ("KAFKA_BROKER_PROPERTIES", "log.cleaner.backoff.ms=200\ntransaction.state.log.num.partitions=1"),
        ("WALLET_SINK_OVERRIDES", r#"{"consumer.override.metadata.max.age.ms": "1000"}"#),
    ];
    let stack = Stack::start("up", &variables);
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", stack.get_variable("KAFKA_BOOTSTRAP"));
    let pipeline = &mut Pipeline { admin: config.create().unwrap(), config, session: stack.open_session(), stack };
    pipeline.assert_complete();
    check_transactions(pipeline);
    check_compaction_and_lag(pipeline);
    check_new_partition(pipeline);
    check_restored_ledger(pipeline);
    check_deletion_behind_the_sink(pipeline);
    check_recreated_topic(pipeline);
}

/// Markers and aborted records, in the middle and at the end, and a transaction that stays open across a report.
fn check_transactions(pipeline: &mut Pipeline) {
    let producer: ThreadedProducer<DefaultProducerContext> =
        pipeline.config.clone().set("transactional.id", "rewards").create().unwrap();
    producer.init_transactions(TIMEOUT).unwrap();
    for (number, commits) in [(1, true), (2, false), (3, true), (4, false)] {
        let payload = build_credit(number, [1, 1, 1]).payload;
        producer.begin_transaction().unwrap();
        producer.send(BaseRecord::<(), _>::to(MONEY_RECEIVED).partition(0).payload(&payload)).unwrap();
        producer.flush(TIMEOUT).unwrap();
        if number == 1 {
            pipeline.assert_complete();
            assert_eq!(pipeline.session.query_scalar("SELECT max(resume_offset) FROM wallet.ingest_partitions"), "0");
        }
        if commits { producer.commit_transaction(TIMEOUT) } else { producer.abort_transaction(TIMEOUT) }.unwrap();
    }
    pipeline.wait_for_transactions(2);
    pipeline.assert_complete();
    pipeline.delete_records(MONEY_RECEIVED, 0);
    pipeline.assert_complete();
    assert_eq!(pipeline.session.query_scalar("SELECT max(start_offset) FROM wallet.ingest_partitions"), "8");
}

/// While the sink is stopped, an old record counts as lag, and the cleaner removes records that were never read.
fn check_compaction_and_lag(pipeline: &mut Pipeline) {
    let settings = AlterConfig::new(ResourceSpecifier::Topic(USER_DISPLAY))
        .set("cleanup.policy", "compact")
        .set("segment.ms", "1")
        .set("min.cleanable.dirty.ratio", "0");
    block_on(pipeline.admin.alter_configs([&settings], &AdminOptions::new())).unwrap().remove(0).unwrap();
    pipeline.stack.connect.stop(SINK);
    pipeline.send_credits(1, 10..11, Some(1_767_225_600_000));
    wait_for_critical(&mut pipeline.session, "ingest_lag", &format!("{MONEY_RECEIVED} partition 1: 1 unread"));
    let mut version = 0;
    wait_until("the cleaner removes the first version", || {
        version += 1;
        let user = build_user_display(AGENT, "Agent", None, version);
        pipeline.stack.kafka.send([Record { key: Some(b"agent"), ..Record::from_event(&user) }]);
        pipeline
            .session
            .count_rows(&format!("wallet.broker_offsets WHERE topic = '{USER_DISPLAY}' AND first_offset > 0"))
            > 0
    });
    pipeline.stack.connect.resume(SINK);
    pipeline.wait_for_transactions(3);
    wait_until("the last version", || {
        pipeline.session.count_rows(&format!("wallet.roster WHERE version = {version}")) == 1
    });
    pipeline.assert_complete();
}

fn check_new_partition(pipeline: &mut Pipeline) {
    let request = NewPartitions::new(REFERRAL_ACCRUALS, 4);
    block_on(pipeline.admin.create_partitions([&request], &AdminOptions::new())).unwrap().remove(0).unwrap();
    let consumer: BaseConsumer = pipeline.config.create().unwrap();
    wait_until("the partition has a leader", || consumer.fetch_watermarks(REFERRAL_ACCRUALS, 3, TIMEOUT).is_ok());
    let referral = build_referral(20, 1, "", "Approved");
    pipeline.stack.kafka.send([Record { partition: 3, ..Record::from_event(&referral) }]);
    pipeline.wait_for_transactions(4);
    pipeline.assert_complete();
}

/// A copy restored from an older backup lacks records that the sink has committed, and that Kafka then deletes.
fn check_restored_ledger(pipeline: &mut Pipeline) {
    let cluster = &pipeline.stack.cluster;
    run_command(cluster.build_command("pg_dump").args(["--format=custom", "--file=backup", &cluster.url("postgres")]));
    pipeline.session.execute("CREATE DATABASE restored TEMPLATE template0");
    run_command(cluster.build_command("pg_restore").args([
        "--exit-on-error",
        "--dbname",
        &cluster.url("restored"),
        "backup",
    ]));
    let mut restored = Session::connect(&cluster.url("restored"));
    let mut command = pipeline.stack.walletctl.with("WALLET_DB_NAME", "restored").build_command(&["supervise"]);
    let _supervise = Service::start(&mut command, &cluster.directory.join("supervise.log"));

    pipeline.send_credits(1, 30..35, None);
    pipeline.wait_for_transactions(9);
    let is_behind = "wallet.ingest_partitions WHERE (resume_offset, lag_records) = (1, 5) AND unread_since IS NOT NULL";
    wait_until("the restored ledger is behind", || restored.count_rows(is_behind) == 1);
    assert_eq!(restored.get_health_status("ingest_gaps"), "ok");
    pipeline.delete_records(MONEY_RECEIVED, 1);
    wait_for_critical(&mut restored, "ingest_gaps", &format!("{MONEY_RECEIVED} partition 1: offsets 1 to 5 were"));
    pipeline.assert_complete();
}

/// Retention deletes 20 credits while the sink and supervise are down, and the sink moves on before the next report.
fn check_deletion_behind_the_sink(pipeline: &mut Pipeline) {
    pipeline.stack.run_kafka_script("kill-supervise");
    pipeline.stack.connect.stop(SINK);
    pipeline.send_credits(1, 40..60, None);
    pipeline.delete_records(MONEY_RECEIVED, 1);
    pipeline.send_credits(1, 60..61, None);
    pipeline.stack.connect.resume(SINK);
    pipeline.wait_for_transactions(10);
    let _supervise = start_supervise(pipeline);
    wait_for_critical(
        &mut pipeline.session,
        "ingest_gaps",
        &format!("{MONEY_RECEIVED} partition 1: offsets 6 to 25 were"),
    );
    pipeline.acknowledge_gaps();
    pipeline.assert_complete();
}

fn start_supervise(pipeline: &Pipeline) -> Service {
    let log_file = pipeline.stack.cluster.directory.join("supervise.log");
    Service::start(&mut pipeline.stack.walletctl.build_command(&["supervise"]), &log_file)
}

/// The new topic has more records than the old one by the next report, so no offset decreases.
fn check_recreated_topic(pipeline: &mut Pipeline) {
    let supervise = start_supervise(pipeline);
    pipeline.stack.connect.stop(SINK);
    block_on(pipeline.admin.delete_topics(&[REFERRAL_ACCRUALS], &AdminOptions::new())).unwrap().remove(0).unwrap();
    wait_for_critical(&mut pipeline.session, "ingest_lag", &format!("topic {REFERRAL_ACCRUALS} does not exist"));
    drop(supervise);
    let topic = NewTopic::new(REFERRAL_ACCRUALS, 4, TopicReplication::Fixed(1));
    block_on(pipeline.admin.create_topics([&topic], &AdminOptions::new())).unwrap().remove(0).unwrap();
    let referrals = [21, 22].map(|number| build_referral(number, 1, "", "Approved"));
    let producer = wallet_kafka_tests::client::Kafka::new(&pipeline.stack.get_variable("KAFKA_BOOTSTRAP"));
    producer.send(referrals.iter().map(|event| Record { partition: 3, ..Record::from_event(event) }));
    let _supervise = start_supervise(pipeline);
    wait_for_critical(
        &mut pipeline.session,
        "ingest_gaps",
        &format!("{REFERRAL_ACCRUALS} partition 3: the topic was recreated"),
    );
    pipeline.stack.connect.resume(SINK);
    pipeline.wait_for_transactions(12);
    pipeline.acknowledge_gaps();
    pipeline.assert_complete();
}
