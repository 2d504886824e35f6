//! A whole pipeline for one test, started by scripts/pipeline/stack.

use crate::client::Kafka;
use crate::connect::Connect;
use crate::walletctl::Walletctl;
use std::path::PathBuf;
use std::process::Command;
use wallet_tests::cluster::Cluster;
use wallet_tests::session::Session;
use wallet_tests::{parse_variable, resolve_path, run_command};

/// Removed on drop.
pub struct Stack {
    pub directory: PathBuf,
    pub cluster: Cluster,
    pub kafka: Kafka,
    pub connect: Connect,
    /// With the stack's settings, and the variables that it was started with.
    pub walletctl: Walletctl,
}

impl Stack {
    /// As `make up` leaves it.
    pub fn start_pipeline() -> Self {
        Self::start("up", &[])
    }

    /// With no connector yet.
    pub fn start_servers() -> Self {
        Self::start("servers", &[])
    }

    pub fn start(action: &str, variables: &[(&str, &str)]) -> Self {
        let directory = std::env::temp_dir().join(format!("wallet_ext_stack.{:x}", fastrand::u64(..)));
        run_command(
            Command::new(resolve_path("scripts/pipeline/stack"))
                .arg(action)
                .arg(&directory)
                .envs(variables.iter().copied()),
        );
        let env = std::fs::read_to_string(directory.join("env")).expect("the stack's env file");
        let cluster = Cluster::attach(parse_variable(&env, "POSTGRES_DIR"));
        assert_eq!(parse_variable(&env, "DATABASE_URL"), cluster.url("postgres"));
        let walletctl = Walletctl::with_env_file(&directory.join("env"));
        Self {
            walletctl: variables.iter().fold(walletctl, |walletctl, (name, value)| walletctl.with(name, value)),
            directory,
            cluster,
            kafka: Kafka::new(parse_variable(&env, "KAFKA_BOOTSTRAP")),
            connect: Connect::new(parse_variable(&env, "CONNECT_URL")),
        }
    }

    /// Reads a variable of the stack's env file.
    pub fn get_variable(&self, name: &str) -> String {
        parse_variable(&std::fs::read_to_string(self.directory.join("env")).expect("the stack's env file"), name)
            .to_owned()
    }

    /// Connects as the superuser.
    pub fn open_session(&self) -> Session {
        Session::connect(&self.cluster.url("postgres"))
    }

    /// Runs an action of scripts/pipeline/kafka, such as `kill-connect`.
    pub fn run_kafka_script(&self, action: &str) {
        let mut command = Command::new(resolve_path("scripts/pipeline/kafka"));
        run_command(
            command.arg(action).arg(self.directory.join("kafka")).env("WALLET_ENV", self.directory.join("env")),
        );
    }

    pub fn read_worker_log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.directory.join("kafka/worker.log")).unwrap_or_default())
            .into_owned()
    }

    /// Waits until the sink has committed the offset of every record produced so far.
    #[track_caller]
    pub fn wait_until_consumed(&self) {
        wallet_tests::wait_until("the sink has consumed every record", || {
            self.connect.sum_sink_offsets() == Some(self.kafka.get_produced_count())
        });
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.read_worker_log();
            let is_error = |line: &&str| [" ERROR ", " WARN ", "Caused by"].iter().any(|marker| line.contains(marker));
            let errors: Vec<&str> = log.lines().filter(is_error).collect();
            errors[errors.len().saturating_sub(30)..].iter().for_each(|line| eprintln!("{line:.400}"));
        }
        let _ = Command::new(resolve_path("scripts/pipeline/stack")).arg("down").arg(&self.directory).status();
    }
}
