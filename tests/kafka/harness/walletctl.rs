//! Runs walletctl with only the variables that a test gives it.

use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::LazyLock;
use wallet_tests::cluster::Cluster;
use wallet_tests::session::Session;
use wallet_tests::{find_free_port, resolve_path, run_command};

static PROGRAM: LazyLock<String> =
    LazyLock::new(|| run_command(&mut Command::new(resolve_path("scripts/pipeline/build-walletctl"))));

#[derive(Clone, Default)]
pub struct Walletctl {
    variables: BTreeMap<String, String>,
}

pub struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Walletctl {
    /// With the settings in a file.
    pub fn with_env_file(path: &Path) -> Self {
        let lines = std::fs::read_to_string(path).expect("a settings file");
        let variables = lines.lines().filter_map(|line| line.split_once('='));
        variables.fold(Self::default(), |walletctl, (name, value)| walletctl.with(name, value))
    }

    /// For a database of a cluster, as its superuser, with no Kafka.
    pub fn for_database(cluster: &Cluster, database: &str) -> Self {
        Self::default()
            .with("PGHOST", &cluster.directory.to_string_lossy())
            .with("WALLET_DB_HOST", "127.0.0.1")
            .with("WALLET_DB_PORT", &Session::connect(&cluster.url("postgres")).query_scalar("SHOW port"))
            .with("WALLET_DB_NAME", database)
            .with("PGRST_SERVER_PORT", &find_free_port())
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut copy = self.clone();
        copy.variables.insert(name.to_owned(), value.to_owned());
        copy
    }

    pub fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&*PROGRAM);
        command.env_clear().env("WALLET_ENV", "/dev/null").envs(&self.variables);
        command.args(arguments).current_dir(resolve_path(""));
        command
    }

    /// Asserts that the output holds no password or secret.
    #[track_caller]
    pub fn try_run(&self, arguments: &[&str]) -> Output {
        let output = self.build_command(arguments).output().expect("walletctl runs");
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        for (name, value) in &self.variables {
            let is_secret = (name.ends_with("PASSWORD") || name.ends_with("SECRET")) && !value.is_empty();
            assert!(!is_secret || !format!("{stdout}{stderr}").contains(value), "{name} is in:\n{stdout}{stderr}");
        }
        Output { success: output.status.success(), stdout, stderr }
    }

    /// Returns the standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.try_run(arguments);
        assert!(output.success, "walletctl {arguments:?} failed:\n{}{}", output.stdout, output.stderr);
        output.stdout
    }

    /// Returns the standard output of a command that must fail with `expected` in its error.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &[&str], expected: &str) -> String {
        let Output { success, stdout, stderr } = self.try_run(arguments);
        assert!(
            !success && stderr.contains(expected),
            "walletctl {arguments:?}: expected {expected:?}:\n{stdout}{stderr}"
        );
        stdout
    }

    #[track_caller]
    pub fn diagnose(&self, arguments: &[&str]) -> Diagnosis {
        let output = self.try_run(&[&["doctor", "--json"], arguments].concat());
        let report: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
        assert_eq!(report["ok"], output.success);
        Diagnosis(report)
    }
}

/// The output of `walletctl doctor --json`.
pub struct Diagnosis(pub Value);

impl Diagnosis {
    /// As `check: detail`.
    pub fn list_checks(&self, status: &str) -> Vec<String> {
        let checks = self.0["checks"].as_array().expect("checks").iter().filter(|check| check["status"] == status);
        let format_check = |check: &Value| {
            assert_eq!(check["remedy"].as_str().is_some_and(|remedy| !remedy.is_empty()), status != "ok", "{check}");
            format!("{}: {}", check["check"].as_str().expect("a name"), check["detail"].as_str().expect("a detail"))
        };
        checks.map(format_check).collect()
    }

    pub fn has_check(&self, status: &str, name: &str, expected: &str) -> bool {
        self.list_checks(status).iter().any(|check| check.starts_with(&format!("{name}: ")) && check.contains(expected))
    }

    #[track_caller]
    pub fn assert_check(&self, status: &str, name: &str, expected: &str) {
        assert!(self.has_check(status, name, expected), "expected {status} {name}: {expected}\n{:#}", self.0);
    }
}

/// A server that gets SIGTERM on drop, so that it can stop its own children.
pub struct Service(pub Child);

impl Service {
    /// Writes its output to `log_file`.
    pub fn start(command: &mut Command, log_file: &Path) -> Self {
        let log = std::fs::File::create(log_file).expect("a log file");
        Self(command.stdout(log.try_clone().expect("a second handle")).stderr(log).spawn().expect("the server starts"))
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().expect("a child process").is_none()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if self.is_running() {
            let _ = Command::new("bash").args(["-c", "kill $0", &self.0.id().to_string()]).status();
            let _ = self.0.wait();
        }
    }
}
