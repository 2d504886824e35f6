//! A jump of the server's clock, made by libfaketime in a cluster of the test's own.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};
use wallet_tests::cluster::{self, Cluster};
use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::run_command;
use wallet_tests::wallet::Wallet;

struct Server {
    wallet: Wallet,
    offset_file: PathBuf,
}

impl Server {
    fn start() -> Self {
        let cluster = Cluster::create(&[]);
        let offset_file = cluster.directory.join("clock");
        std::fs::write(&offset_file, "+0").unwrap();
        cluster.stop();
        // The loader expands $LIB. As with a real jump, the machine's uptime stays true.
        run_command(
            cluster::build_postgres_command()
                .arg("start")
                .arg(&cluster.directory)
                .env("LD_PRELOAD", "/usr/$LIB/faketime/libfaketime.so.1")
                .env("FAKETIME_TIMESTAMP_FILE", &offset_file)
                .envs(
                    ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "FAKETIME_DISABLE_SHM"]
                        .map(|name| (name, "1")),
                ),
        );
        Self { wallet: Wallet::install_on(cluster), offset_file }
    }

    fn set_clock(&mut self, days_ahead: i32) {
        let next = self.offset_file.with_extension("next");
        std::fs::write(&next, format!("{days_ahead:+}d")).unwrap();
        std::fs::rename(next, &self.offset_file).unwrap();
        let seen = self
            .wallet
            .query_scalar(&format!("SELECT round(extract(epoch FROM now() - {}) / 86400)", format_true_time()));
        assert_eq!(seen, days_ahead.to_string(), "libfaketime sets the server's clock");
    }

    /// As the sink does, with the time at which Kafka took the event.
    fn deliver(&mut self, event: &Event, kafka_time: &str) {
        let Event { topic, payload } = event;
        self.wallet.execute(&format!(
            "INSERT INTO wallet.inbox (topic, payload, kafka_timestamp_ms)
             VALUES ('{topic}', '{payload}', ceil(extract(epoch FROM {kafka_time}) * 1000))"
        ));
    }

    fn deliver_heartbeat(&mut self, kafka_time: &str) {
        self.deliver(&Event::new("wallet-connect-heartbeat", "{}"), kafka_time);
    }

    /// The seqs whose time in this column is over an hour ahead.
    fn list_seqs_dated_ahead(&mut self, column: &str) -> Vec<String> {
        let limit = format!("{} + interval '1 hour'", format_true_time());
        self.wallet
            .query_rows(&format!("SELECT seq FROM wallet.ledger_transactions WHERE {column} > {limit} ORDER BY 1"))
    }
}

/// By this process's clock, as an SQL expression.
fn format_true_time() -> String {
    let micros = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros();
    format!("(timestamptz 'epoch' + interval '{micros} microseconds')")
}

#[test]
fn a_jump_is_detected_before_it_dates_a_posting() {
    let mut server = Server::start();
    server.wallet.insert_events(&[build_credit(1, [0, 0, 1_00])]);
    server.set_clock(365);
    server.wallet.assert_action_fails("close_period(now() - interval '1 day')", "WALLET_PROTECTED");
    server.deliver(&build_credit(2, [0, 0, 1_00]), &format_true_time());
    server.wallet.insert_events(&[build_payout(3, &[(4, AGENT, 9_00)])]);
    assert_eq!(server.wallet.call_action(&format_cover_call(1)), "posted");
    assert_eq!(server.list_seqs_dated_ahead("greatest(created_at, occurred_at)"), [""; 0]);
    assert_eq!(server.wallet.count_rows("wallet.dead_letters WHERE closed_at < now() - interval '300 days'"), 1);
    assert_eq!(server.wallet.get_health_status("clock"), "critical");

    server.set_clock(0);
    server.wallet.insert_events(&[build_credit(5, [0, 0, 1_00])]);
    assert_eq!(server.wallet.get_health_status("clock"), "ok");
    server.wallet.assert_invariants();
}

#[test]
fn a_clock_that_was_behind_is_trusted_once_kafka_or_an_operator_confirms_it() {
    let mut server = Server::start();
    server.wallet.insert_events(&[build_credit(1, [0, 0, 1])]);
    server.set_clock(1);
    server.deliver(&build_credit(2, [0, 0, 1]), "now()");
    assert_eq!(
        (server.list_seqs_dated_ahead("created_at"), server.wallet.get_health_status("clock")),
        (vec!["2".into()], "ok".into())
    );

    server.set_clock(3);
    server.wallet.insert_events(&[build_credit(3, [0, 0, 1])]);
    assert_eq!(server.wallet.get_health_status("clock"), "critical");
    assert_eq!(server.wallet.query_scalar("SELECT wallet.reset_clock('The new time is right')"), "0");
    server.wallet.insert_events(&[build_credit(4, [0, 0, 1])]);
    assert_eq!(server.wallet.count_rows("wallet.ledger_transactions WHERE created_at > now() - interval '1 hour'"), 1);
    assert_eq!(server.wallet.get_health_status("clock"), "ok");
    server.wallet.assert_invariants();
}

#[test]
fn reset_clock_recovers_from_a_jump_during_a_reboot() {
    let mut server = Server::start();
    let start = format_true_time();
    server.wallet.insert_events(&[build_credit(1, [0, 0, 1_00])]);
    let before_jump = format_true_time();
    // To the ledger, a reboot is a boot id that it has not seen.
    server.wallet.execute_without_guards("UPDATE wallet.ledger_state SET boot_id = gen_random_uuid()");
    server.set_clock(365);
    server.deliver(&build_credit(2, [0, 5_00, 20_00]), &format_true_time());
    server.set_clock(0);
    assert_eq!(server.wallet.get_health_status("clock"), "critical");
    server.wallet.insert_events(&[build_credit(3, [0, 0, 300_00])]);
    assert_eq!(server.wallet.get_health_status("clock"), "critical");

    let mut operator = server.wallet.connect_as("wallet_operator");
    let hashes = operator.query_rows("SELECT hash FROM wallet.ledger_transactions ORDER BY seq");
    assert_eq!(operator.query_scalar("SELECT wallet.reset_clock('The clock was a year ahead')"), "2");
    assert_eq!(operator.query_scalar("SELECT wallet.reset_clock('Once more')"), "0");
    assert_eq!((operator.get_health_status("clock"), operator.count_rows("wallet.verify()")), ("ok".into(), 0));
    let after_reset = format_true_time();
    server.wallet.insert_events(&[build_credit(4, [0, 0, 4000_00])]);
    let end = format_true_time();
    assert_eq!(server.list_seqs_dated_ahead("created_at"), ["2", "3"]);
    assert_eq!(server.list_seqs_dated_ahead("occurred_at"), [""; 0]);
    assert_eq!(operator.query_rows("SELECT hash FROM wallet.ledger_transactions WHERE seq < 4 ORDER BY seq"), hashes);

    let account = operator.get_account_id("AgentCommission", AGENT);
    let assert_reports = |wallet: &Wallet, later: &str| {
        let mut analyst = wallet.connect_as("wallet_analyst");
        for (from, to, seqs, line) in [
            (&start[..], &before_jump[..], "1", "0.00|1.00|1.00"),
            (&before_jump, &after_reset, "2 3", "1.00|320.00|321.00"),
            (&after_reset, &end, "4", "321.00|4000.00|4321.00"),
            (&end, later, "", "4321.00|0.00|4321.00"),
        ] {
            let statement = analyst.query_rows(&format!("SELECT seq FROM wallet.statement('{account}', {from}, {to})"));
            assert_eq!(statement.join(" "), seqs);
            let balance = analyst.query_scalar(&format!("SELECT wallet.balance_at('{account}', {to})"));
            assert_eq!(balance, line.rsplit('|').next().unwrap());
            for basis in ["recorded", "booked"] {
                let trial = format!("wallet.trial_balance({from}, {to}, '{basis}') WHERE account_id = '{account}'");
                assert_eq!(
                    analyst.query_scalar(&format!("SELECT opening, credit, closing FROM {trial}")),
                    line,
                    "{basis}"
                );
            }
        }
        assert_eq!(analyst.count_rows("wallet.verify()") + analyst.count_rows("wallet.verify(from_seq => 4)"), 0);
    };
    assert_reports(&server.wallet, "'infinity'");

    // Real time passes the wrong dates.
    server.set_clock(400);
    let later = format!("'{}'", server.wallet.query_scalar("SELECT now()"));
    server.deliver(&build_credit(5, [0, 0, 1]), "now()");
    assert_reports(&server.wallet, &later);
}

#[test]
fn kafka_timestamps_tell_a_paused_machine_from_a_wrong_clock() {
    let mut server = Server::start();
    let count_recorded_within = |server: &mut Server, age: &str| {
        server.wallet.count_rows(&format!("wallet.ledger_transactions WHERE created_at > now() - interval '{age}'"))
    };
    // The clock is wrong: the next heartbeat has the true time.
    server.deliver_heartbeat("now()");
    server.set_clock(2);
    assert!(server.wallet.post_event(&build_credit(1, [0, 0, 1])).starts_with("WALLET_CLOCK_UNCONFIRMED"));
    server.deliver_heartbeat(&format_true_time());
    assert_eq!(server.wallet.post_event(&build_credit(1, [0, 0, 1])), "posted");
    assert_eq!(server.list_seqs_dated_ahead("created_at"), [""; 0]);
    server.set_clock(0);

    // The machine was paused: the backlog comes first, and then a heartbeat.
    server.deliver_heartbeat("now()");
    server.set_clock(2);
    assert!(server.wallet.post_event(&build_credit(3, [0, 0, 1])).starts_with("WALLET_CLOCK_UNCONFIRMED"));
    server.deliver(&build_credit(2, [0, 0, 1]), "now() - interval '5 hours'");
    assert_eq!(count_recorded_within(&mut server, "5 hours 10 minutes"), 1);
    server.deliver_heartbeat("now()");
    assert_eq!(server.wallet.get_health_status("clock"), "ok");
    assert_eq!(server.wallet.post_event(&build_credit(3, [0, 0, 1])), "posted");
    assert_eq!(count_recorded_within(&mut server, "10 minutes"), 1);
    server.wallet.assert_invariants();
}
