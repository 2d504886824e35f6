//! Oversized and slow input, in a backend whose memory and time are capped.

use super::common::{import_and_query, load_file};
use postgres::error::SqlState;
use wallet_model::workbooks::{MEGABYTE, RawWorkbook, build_oversized_workbooks, build_slow_workbook};
use wallet_tests::cluster::Cluster;
use wallet_tests::session::Session;
use wallet_tests::wait_until;
use wallet_tests::wallet::Wallet;

const RECONCILE_SQL: &str = "SELECT wallet.reconcile('rewards', NULL, NULL)";

/// Replaces the temporary table `rewards` with the result of `select_list`.
fn create_rewards(session: &mut Session, select_list: &str) {
    session
        .execute(&format!("DROP TABLE IF EXISTS pg_temp.rewards; CREATE TEMP TABLE rewards AS SELECT {select_list}"));
}

#[track_caller]
fn assert_invalid(session: &mut Session, sql: &str, expected: &str) {
    let error = session.expect_error(sql);
    let message = error.message();
    assert!(message.starts_with("WALLET_PAYLOAD_INVALID") && message.contains(expected), "{expected}\n{message}");
}

#[test]
fn oversized_input_is_rejected_within_two_gigabytes() {
    // Its own cluster, since a failed allocation would restart every session.
    let mut wallet = Wallet::install_on(Cluster::create(&[]));
    let pid = wallet.query_scalar("SELECT pg_backend_pid()");
    // The server runs it, since only a process's owner may set its limits.
    wallet.execute(&format!("COPY (SELECT WHERE false) TO PROGRAM 'prlimit --pid {pid} --as=2147483648'"));
    let limits = std::fs::read_to_string(format!("/proc/{pid}/limits")).unwrap();
    assert!(limits.lines().any(|line| line.starts_with("Max address space") && line.contains("2147483648")));
    wallet.execute("SET statement_timeout = '100s'");

    let shared_strings = format!("<si><t>{}</t></si>", "x".repeat(MEGABYTE - 1)).repeat(129);
    let many_strings = RawWorkbook { shared_strings, ..RawWorkbook::default() }.build();
    for (expected, file) in build_oversized_workbooks().into_iter().chain([("128 MB of shared strings", many_strings)])
    {
        load_file(&mut wallet, file);
        assert_invalid(&mut wallet, RECONCILE_SQL, expected);
    }
    let columns = "'Opening' AS kind, '' AS source_id, 'Platform' AS recipient_type, '' AS recipient_id, 1 AS amount";
    for (select_list, expected) in [
        (
            "convert_to(repeat(',', 70000000), 'UTF8')".to_owned(),
            "line 1 of the extract has more than the limit of 16384",
        ),
        (format!("{columns}, repeat('x', 70000000) AS note"), "line 1 of the extract has more than the limit of 1 MB"),
    ] {
        create_rewards(&mut wallet, &select_list);
        assert_invalid(&mut wallet, RECONCILE_SQL, expected);
        assert!(import_and_query(&mut wallet, "").unwrap_err().contains(expected));
    }

    let count_events =
        |text_sql: &str| format!("SELECT count(*) FROM wallet.read_events(convert_to({text_sql}, 'UTF8'), 't')");
    assert_invalid(&mut wallet, &count_events("repeat(E'x\\t', 9000000)"), "the limit of 16 MB in one record");
    assert_eq!(wallet.query_scalar(&count_events(r#"repeat('{"a":', 100000)"#)), "1");
    assert_eq!(wallet.query_scalar(&count_events(r#"repeat(E'{"a":\n', 5000)"#)), "5000");
}

#[test]
fn a_long_read_obeys_statement_timeout() {
    let mut wallet = Wallet::install();
    let read_events_sql = "SELECT count(*) FROM rewards, wallet.read_events(file)";
    let import_sql = "SELECT wallet.import_extract('rewards', now())";
    // Each ends in an error of its own unless it is cancelled on the way.
    let blank_lines = [vec![b'\n'; 50 * MEGABYTE], b"x".to_vec()].concat();
    for (file, statements) in
        [(build_slow_workbook(), [RECONCILE_SQL, import_sql]), (blank_lines, [RECONCILE_SQL, read_events_sql])]
    {
        load_file(&mut wallet, file);
        for sql in statements {
            let error = wallet.expect_error(&format!("SET LOCAL statement_timeout = '100ms'; {sql}"));
            assert_eq!(error.code(), &SqlState::QUERY_CANCELED, "{sql}: {error}");
        }
    }
}

#[test]
fn a_long_read_obeys_pg_terminate_backend() {
    let mut wallet = Wallet::install();
    let mut reader = wallet.connect();
    let pid = reader.query_scalar("SELECT pg_backend_pid()");
    load_file(&mut reader, build_slow_workbook());
    let read = std::thread::spawn(move || reader.try_query_rows(RECONCILE_SQL));
    let is_reading = format!(
        "pg_stat_activity WHERE pid = {pid} AND state = 'active' AND query LIKE '%reconcile%'
         AND clock_timestamp() - query_start > '500 ms'"
    );
    wait_until("the workbook is being read", || wallet.count_rows(&is_reading) == 1);
    assert_eq!(wallet.query_scalar(&format!("SELECT pg_terminate_backend({pid}, 10000)")), "t");
    let error = read.join().unwrap().unwrap_err();
    assert!(error.is_closed() || error.code() == Some(&SqlState::ADMIN_SHUTDOWN), "{error:?}");
}
