//! `setup` and `doctor` against PostgreSQL alone.

use std::process::Command;
use wallet_kafka_tests::walletctl::Walletctl;
use wallet_tests::cluster::Cluster;
use wallet_tests::run_command;
use wallet_tests::session::Session;

pub fn with_logins(walletctl: &Walletctl, prefix: &str) -> Walletctl {
    ["SINK", "SOURCE", "HTTP"].iter().fold(walletctl.clone(), |walletctl, service| {
        walletctl
            .with(&format!("WALLET_{service}_USER"), &format!("{prefix}_{}", service.to_lowercase()))
            .with(&format!("WALLET_{service}_PASSWORD"), &format!("пароль '{service}' $\\"))
    })
}

#[test]
fn setup_is_repeatable_and_doctor_names_server_faults() {
    let cluster = Cluster::create(&["wal_level=replica", "log_statement=all"]);
    let walletctl = with_logins(&Walletctl::for_database(&cluster, "the wallet"), "a")
        .with("PGRST_JWT_SECRET", "a secret of at least thirty-two bytes")
        .with("WALLET_CLAIMS", "@postgrest/claims/keycloak.json")
        .with("WALLET_MAPPINGS", "@connect/mappings/prefixed-topics.json");
    let mut server = Session::connect(&cluster.url("postgres"));
    walletctl.with("WALLET_SOURCE_PASSWORD", "").assert_fails(&["setup"], "WALLET_SOURCE_PASSWORD is not set");
    assert_eq!(server.count_rows("pg_database WHERE datname = 'the wallet'"), 0);
    walletctl.diagnose(&[]).assert_check("failed", "database", "\"the wallet\" does not exist");

    walletctl.assert_fails(&["setup"], "wal_level is replica");
    let mut ledger = Session::connect(&cluster.url("the%20wallet"));
    let state =
        "SELECT count(*), (SELECT rolpassword FROM pg_authid WHERE rolname = 'a_http') FROM wallet.operator_log";
    let before = ledger.query_scalar(state);
    assert!(before.starts_with("6|SCRAM"), "five mappings and the claims: {before}");
    walletctl.run(&["setup", "--only", "ledger,http"]);
    assert_eq!(ledger.query_scalar(state), before);
    assert!(!cluster.read_log().contains("пароль"));

    let setup = ["setup", "--only", "ledger,http"];
    walletctl.with("WALLET_HTTP_USER", "postgres").assert_fails(&setup, "names the superuser postgres");
    walletctl.with("WALLET_HTTP_USER", "a_sink").assert_fails(&setup, "must differ from the other logins");
    walletctl.with("WALLET_MAPPINGS", r#"{"t": {"event": "x"}}"#).assert_fails(&setup, "the topic t is rejected");
    walletctl.with("WALLET_CLAIMS", "{audience: wallet}").assert_fails(&setup, "WALLET_CLAIMS must be a JSON object");

    let diagnosis = walletctl.diagnose(&[]);
    diagnosis.assert_check("failed", "wal_level", "wal_level is replica");
    diagnosis.assert_check("ok", "http_login", "a_http");
    diagnosis.assert_check("ok", "audience", "wallet");

    // What installing a newer package leaves behind.
    ledger.execute("UPDATE pg_extension SET extversion = '0.2.0' WHERE extname = 'wallet_ext'");
    walletctl.diagnose(&[]).assert_check("failed", "extension", "and the schema is version 0.2.0");
    walletctl.assert_fails(&setup, "ALTER EXTENSION wallet_ext UPDATE");

    assert_peer_authentication_works(&cluster, &walletctl);
}

/// Run by root, walletctl connects as the system user that has the login's name.
fn assert_peer_authentication_works(cluster: &Cluster, walletctl: &Walletctl) {
    let owner = run_command(Command::new("stat").arg("--format=%U").arg(&cluster.directory));
    Session::connect(&cluster.url("postgres")).execute(&format!("CREATE ROLE \"{owner}\" LOGIN SUPERUSER"));
    std::fs::write(cluster.directory.join("data/pg_hba.conf"), "local all all peer\n").unwrap();
    cluster.stop();
    cluster.start();
    walletctl.with("PGUSER", &owner).diagnose(&[]).assert_check("ok", "database", "PostgreSQL");
}

#[test]
fn every_command_has_help() {
    for command in [
        "setup",
        "doctor",
        "supervise",
        "export-log",
        "recover",
        "preview",
        "import",
        "reconcile",
        "connectors",
        "postgrest",
    ] {
        assert!(Walletctl::default().run(&[command, "--help"]).contains(&format!("Usage: walletctl {command}")));
    }
}
