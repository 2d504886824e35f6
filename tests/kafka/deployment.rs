//! docs/deploy.md, followed with the package alone. The broker and PostgreSQL require TLS.
//!
//! The package is unpacked into a directory, so its paths get a prefix, and the units' commands run without systemd.

use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use wallet_kafka_tests::api::fetch_postgrest;
use wallet_kafka_tests::client::Kafka;
use wallet_kafka_tests::walletctl::{Diagnosis, Service};
use wallet_tests::cluster::{Cluster, build_postgres_command};
use wallet_tests::docs::extract_code_blocks;
use wallet_tests::events::*;
use wallet_tests::model::load_sample_balances;
use wallet_tests::session::Session;
use wallet_tests::{
    build_make_command, find_free_port, parse_variable, read_file, resolve_path, run_command, wait_until,
};

const JWT_SECRET: &str = "a secret of at least thirty-two bytes";
const KAFKA_PASSWORD: &str = "kafka-secret";

struct Host {
    cluster: Arc<Cluster>,
    root: PathBuf,
    services: Vec<Service>,
}

impl Host {
    fn with_package(package: &str) -> Self {
        let cluster = Cluster::create_with(build_postgres_command().arg("create").env_remove("PG_CONFIG"));
        let root = cluster.directory.join("root");
        run_command(Command::new("find").arg(&root).args(["-name", "wallet_ext*", "-delete"]));
        run_command(Command::new("dpkg-deb").args(["--extract", package]).arg(&root));
        Self { cluster, root, services: Vec::new() }
    }

    fn prefix_paths(&self, text: &str) -> String {
        let root = self.root.display();
        let paths = ["/usr/share/wallet_ext", "/etc/wallet_ext", "/var/lib/wallet_", "/usr/bin/walletctl"];
        paths.iter().fold(text.to_owned(), |text, path| text.replace(path, &format!("{root}{path}")))
    }

    fn read_file(&self, file: &str) -> String {
        std::fs::read_to_string(self.root.join(file)).expect(file)
    }

    fn write_file(&self, file: &str, text: &str) {
        std::fs::write(self.root.join(file), self.prefix_paths(text)).expect(file);
    }

    /// Its commands reach the test cluster's socket instead of the system's.
    fn build_shell_command(&self, commands: &str) -> Command {
        let mut shell = Command::new("bash");
        shell.args(["-ec", &self.prefix_paths(commands)]).current_dir(&self.root);
        let programs = [self.root.join("usr/bin"), self.cluster.directory.join("bin")]
            .map(|directory| directory.display().to_string());
        shell.env("PATH", format!("{}:{}", programs.join(":"), std::env::var("PATH").unwrap()));
        shell.env("PGHOST", &self.cluster.directory).env("PGUSER", "postgres");
        shell.env("WALLET_ENV", self.root.join("etc/wallet_ext/wallet.env"));
        shell
    }

    fn build_unit_command(&self, unit: &str, key: &str) -> Command {
        let unit = self.read_file(&format!("lib/systemd/system/{unit}.service"));
        self.build_shell_command(&format!(
            "set -a; . {}; exec {}",
            parse_variable(&unit, "EnvironmentFile"),
            parse_variable(&unit, key)
        ))
    }

    fn start_unit(&mut self, unit: &str) {
        let log_file = self.root.join(format!("{unit}.log"));
        self.services.push(Service::start(&mut self.build_unit_command(unit, "ExecStart"), &log_file));
    }

    /// `variables` override wallet.env.
    fn diagnose(&self, variables: &str) -> Diagnosis {
        let output = self.build_shell_command(&format!("{variables} walletctl doctor --json")).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            ![KAFKA_PASSWORD, JWT_SECRET, "not-the-password"].iter().any(|secret| report.contains(secret)),
            "{report}"
        );
        Diagnosis(serde_json::from_str(&report).unwrap_or_else(|_| panic!("{output:?}")))
    }

    /// Creates one certificate for both servers, and returns the broker's addresses.
    fn start_secure_servers(&self) -> String {
        run_command(&mut self.build_shell_command(
            "openssl req -x509 -newkey rsa:2048 -noenc -days 1 -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 \
               -keyout key.pem -out ca.pem
             cat key.pem ca.pem >../data/server.pem && chmod 600 ../data/server.pem && chown --reference=.. ../data/server.pem",
        ));
        let settings = "ssl=on\nssl_cert_file='server.pem'\nssl_key_file='server.pem'\n";
        std::fs::write(self.cluster.directory.join("data/postgresql.auto.conf"), settings).unwrap();
        self.cluster.stop();
        self.cluster.start();
        let pem = self.cluster.directory.join("data/server.pem");
        run_command(self.build_kafka_command("secure-broker").arg(pem).arg(KAFKA_PASSWORD))
    }

    fn build_kafka_command(&self, action: &str) -> Command {
        let mut command = Command::new(resolve_path("scripts/pipeline/kafka"));
        command.arg(action).arg(self.root.join("broker"));
        command
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.services.clear();
        if std::thread::panicking() {
            let _ = self
                .build_shell_command(
                    "grep -hE 'ERROR|Caused by' wallet-connect.log | tail; cat wallet-{postgrest,supervise}.log",
                )
                .status();
        }
        let _ = self.build_kafka_command("remove").output();
    }
}

#[test]
fn the_package_alone_deploys_the_whole_wallet() {
    run_command(Command::new(resolve_path("scripts/build/dependencies")).args(["kafka", "http", "systemd"]));
    let package = run_command(build_make_command("package").env("DPKG_DEB_COMPRESSOR_TYPE", "none"));
    let depends = run_command(Command::new("dpkg-deb").args(["--field", &package, "Depends"]));
    assert!(depends.starts_with("postgresql-1") && depends.contains(", libc6 (>= "), "{depends}");

    let mut host = Host::with_package(&package);
    let broker = host.start_secure_servers();
    let steps = extract_code_blocks("docs/deploy.md", "sh");
    let find_step = |command: &str| steps.iter().find(|step| step.contains(command)).expect(command);
    run_command(&mut host.build_shell_command(find_step("install -D")));
    let http_port = write_settings(&host, parse_variable(&broker, "SECURE_BOOTSTRAP"));
    let plaintext_broker = parse_variable(&broker, "KAFKA_BOOTSTRAP");
    grant_acls_as_doctor_names_them(&host, plaintext_broker);
    let output = run_command(&mut host.build_shell_command(find_step("walletctl setup")));
    assert!(output.contains("no worker is running") && host.root.join("var/lib/wallet_ext/jars/plugins").is_dir());
    for unit in ["wallet-connect", "wallet-supervise", "wallet-postgrest"] {
        host.start_unit(unit);
    }
    run_command(&mut host.build_unit_command("wallet-connect", "ExecStartPost"));

    let kafka = Kafka::new(plaintext_broker);
    kafka.produce(&load_sample_events());
    let mut ledger = Session::connect(&host.cluster.url("wallet"));
    wait_until("the stream has posted", || {
        ledger.get_balances() == load_sample_balances() && ledger.count_open_dead_letters() == 0
    });
    wait_until("the outbox is pruned", || ledger.count_rows("wallet_cdc.outbox") == 0);
    let published_count: usize =
        ledger.query_scalar("SELECT last_outbox_seq FROM wallet.ledger_state").parse().unwrap();
    assert!(kafka.consume_notifications().count_published() >= published_count);

    let holder =
        "SELECT holder_user_id, balance_value FROM wallet.wallet_accounts WHERE account_kind = 'AgentCommission'";
    let holder = ledger.query_scalar(&format!("{holder} ORDER BY 2 DESC LIMIT 1"));
    let (user, balance) = holder.split_once('|').unwrap();
    let token = run_command(Command::new(resolve_path("scripts/demo/token")).env("JWT_SECRET", JWT_SECRET).arg(user));
    let url = format!("http://127.0.0.1:{http_port}/my_wallet");
    let response =
        run_command(Command::new("curl").args(["--silent", "--fail-with-body", "--oauth2-bearer", &token, &url]));
    assert!(response.contains(&format!("\"{balance}\"")), "{response}");
    assert_eq!(
        ledger.query_rows(
            "SELECT usename, bool_and(ssl) FROM pg_stat_activity JOIN pg_stat_ssl USING (pid)
             WHERE usename <> 'postgres' GROUP BY 1 ORDER BY 1"
        ),
        ["kafka_sink|t", "kafka_source|t", "postgrest|t"]
    );

    let error = ledger.expect_error("SET ROLE wallet_analyst; SELECT pg_logical_emit_message(true, 'a', 'b')");
    assert!(error.message().starts_with("permission denied"));

    let head =
        ledger.query_scalar("SELECT format('seq=%s hash=%s findings=0', last_seq, last_hash) FROM wallet.ledger_state");
    assert!(run_command(&mut host.build_unit_command("wallet-maintain", "ExecStart")).starts_with(&head));
    // systemd creates the StateDirectory.
    std::fs::create_dir(host.root.join("var/lib/wallet_operator_log")).unwrap();
    run_command(&mut host.build_unit_command("wallet-export-log", "ExecStart"));
    assert!(host.read_file("var/lib/wallet_operator_log/operator-log.txt").contains("set_input_topics"));
    wait_until("doctor finds no failure", || host.diagnose("").list_checks("failed").is_empty());
    assert!(!host.read_file("wallet-supervise.log").contains("restarted"));
    ledger.execute("SET session_replication_role = replica; UPDATE wallet.wallet_accounts SET balance_value = 1");
    assert!(!host.build_unit_command("wallet-maintain", "ExecStart").output().unwrap().status.success());
    assert!(host.services.iter_mut().all(Service::is_running));

    assert_systemd_accepts_units(&host);
    assert_compose_commands_are_packaged(&host);
}

fn get_postgres_port(host: &Host) -> String {
    Session::connect(&host.cluster.url("postgres")).query_scalar("SHOW port")
}

/// Fills in the settings, and returns PostgREST's port.
fn write_settings(host: &Host, bootstrap: &str) -> String {
    let (port, connect_port, http_port) = (get_postgres_port(host), find_free_port(), find_free_port());
    let settings = format!(
        "WALLET_DB_PORT={port}
         WALLET_DB_SSLMODE=verify-full
         WALLET_DB_SSLROOTCERT=/etc/wallet_ext/kafka-ca.pem
         WALLET_SINK_PASSWORD='a $ink'
         WALLET_SOURCE_PASSWORD='a \"source\"'
         WALLET_HTTP_PASSWORD='p@ss/word%'
         PGRST_JWT_SECRET='{JWT_SECRET}'
         PGRST_SERVER_PORT={http_port}
         WALLET_OPERATOR_LOG_FILE=/var/lib/wallet_operator_log/operator-log.txt
         KAFKA_BOOTSTRAP={bootstrap}
         WALLET_REPLICATION_FACTOR=1
         KAFKA_CLIENT_PROPERTIES=/etc/wallet_ext/kafka.properties
         WALLET_KAFKA_USER=wallet
         WALLET_KAFKA_PASSWORD={KAFKA_PASSWORD}
         KAFKA_JVM_FLAGS='-Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1'
         CONNECT_URL=http://127.0.0.1:{connect_port}
         CONNECT_PROPERTIES={}/broker/worker.properties\n",
        host.root.display()
    );
    host.write_file("etc/wallet_ext/wallet.env", &(host.read_file("etc/wallet_ext/wallet.env") + &settings));
    host.write_file("etc/wallet_ext/kafka.properties", &host.read_file("usr/share/wallet_ext/deploy/kafka.properties"));
    host.write_file("etc/wallet_ext/kafka-ca.pem", &host.read_file("ca.pem"));
    std::os::unix::fs::symlink(fetch_postgrest(), host.root.join("usr/bin/postgrest")).unwrap();
    http_port
}

/// Starts with no ACL, and ends with those that docs/kafka.md lists.
fn grant_acls_as_doctor_names_them(host: &Host, broker: &str) {
    let grant = |operations: &str, resources: &str| {
        let mut command = Command::new(resolve_path("scripts/pipeline/kafka"));
        command.args(["tool", "AclCommand", "--bootstrap-server", broker, "--add", "--allow-principal", "User:wallet"]);
        command.args(["--resource-pattern-type", "prefixed"]).args(resources.split(' '));
        run_command(command.args(operations.split(' ').flat_map(|operation| ["--operation", operation])));
    };
    host.diagnose("WALLET_KAFKA_PASSWORD=not-the-password").assert_check("failed", "kafka", "Authentication failed");
    let diagnosis = host.diagnose("");
    diagnosis.assert_check("failed", "acls", &format!("Describe on the topic {PAYOUT_ORDERS}"));
    diagnosis.assert_check("failed", "acls", "Read on the group connect-wallet-sink");

    grant("Create Write Read DescribeConfigs", "--topic wallet-connect- --topic pin.wallet.");
    let inputs = "--topic pin.rewards. --topic pin.identity.";
    grant("Create Describe", inputs);
    let output = host.build_shell_command("walletctl setup --only ledger,kafka").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("--create-inputs"), "{output:?}");
    run_command(&mut host.build_shell_command("walletctl setup --only kafka --create-inputs"));
    let expected = format!("Read on the topic {PAYOUT_ORDERS}, DescribeConfigs on the topic {PAYOUT_ORDERS}");
    host.diagnose("").assert_check("failed", "acls", &expected);
    grant("Read DescribeConfigs", inputs);
    grant("Read", "--group wallet-connect --group connect-wallet-sink");
}

fn assert_systemd_accepts_units(host: &Host) {
    let units = run_command(&mut host.build_shell_command("ls lib/systemd/system/*"));
    assert_eq!(units.lines().count(), 7);
    units.lines().for_each(|unit| host.write_file(unit, &host.read_file(unit)));
    // It only warns of a setting that it does not know.
    assert_eq!(
        run_command(
            &mut host.build_shell_command("systemd-analyze verify --recursive-errors=no lib/systemd/system/* 2>&1")
        ),
        ""
    );
}

fn assert_compose_commands_are_packaged(host: &Host) {
    let mut compose =
        Command::new(run_command(Command::new(resolve_path("scripts/package/fetch-program")).arg("docker-compose")));
    compose.arg("--file").arg(resolve_path("deploy/compose.yml")).args(["config", "--format", "json"]);
    let config = run_command(compose.env("WALLET_ETC", resolve_path("deploy")).env("POSTGRES_PASSWORD", "secret"));
    let config: Value = serde_json::from_str(&config).unwrap();
    for (name, service) in
        config["services"].as_object().unwrap().iter().filter(|(name, _)| !["db", "network"].contains(&name.as_str()))
    {
        let words: Vec<&str> = service["command"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        let line = words.join(" ");
        let command = line.split("; ").find_map(|statement| statement.strip_prefix("do ")).unwrap_or(&line);
        if command.starts_with("walletctl ") {
            run_command(&mut host.build_shell_command(&format!("{command} --help")));
        } else {
            assert!(host.root.join("usr/share/wallet_ext").join(command).is_file(), "{name}");
        }
        assert_eq!(service["environment"].get("POSTGRES_PASSWORD"), None);
    }
}

#[test]
fn pgxn_metadata_has_the_extension_version() {
    let meta: Value = serde_json::from_str(&read_file("META.json")).unwrap();
    let control = read_file("wallet_ext.control").replace(" = ", "=").replace('\'', "");
    let (version, extension) = (json!(parse_variable(&control, "default_version")), &meta["provides"]["wallet_ext"]);
    assert_eq!([&meta["version"], &extension["version"]], [&version; 2]);
    assert!(["file", "docfile"].iter().all(|key| resolve_path(extension[key].as_str().unwrap()).is_file()));
}
