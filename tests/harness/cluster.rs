//! Temporary clusters, managed by scripts/servers/postgres.

use crate::{resolve_path, run_command};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

pub struct Cluster {
    pub directory: PathBuf,
    owned: bool,
}

impl Cluster {
    /// The cluster that scripts/servers/with-postgres started.
    pub fn get_shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Cluster>> = LazyLock::new(|| {
            let directory = std::env::var("WALLET_CLUSTER")
                .expect("run this through make, or through scripts/servers/with-postgres");
            Arc::new(Cluster::attach(&directory))
        });
        SHARED.clone()
    }

    /// Attaches to the cluster in `directory`, which the caller removes.
    pub fn attach(directory: &str) -> Self {
        Self { directory: directory.into(), owned: false }
    }

    /// A private cluster, for a test that stops or damages it. It is removed on drop.
    pub fn create(settings: &[&str]) -> Arc<Self> {
        Self::create_with(build_postgres_command().arg("create").args(settings))
    }

    pub fn create_with(create: &mut Command) -> Arc<Self> {
        Arc::new(Self { directory: run_command(create).into(), owned: true })
    }

    /// A streaming standby of this cluster.
    pub fn create_standby(&self) -> Arc<Self> {
        Self::create_with(build_postgres_command().arg("standby").arg(&self.directory))
    }

    /// The superuser's URL for `database`.
    pub fn url(&self, database: &str) -> String {
        let url = std::fs::read_to_string(self.directory.join("url")).expect("the cluster's URL");
        format!("{}/{database}", url.rsplit_once('/').expect("a URL has a path").0)
    }

    pub fn read_password(&self) -> String {
        std::fs::read_to_string(self.directory.join("password")).expect("the superuser's password")
    }

    /// A command that runs the program `name`, such as `pg_dump`, as the cluster's owner and in its directory.
    pub fn build_command(&self, name: &str) -> Command {
        let mut command = build_postgres_command();
        command.arg("run").arg(&self.directory).arg(name);
        command
    }

    pub fn start(&self) {
        run_command(build_postgres_command().arg("start").arg(&self.directory));
    }

    pub fn stop(&self) {
        run_command(build_postgres_command().arg("stop").arg(&self.directory));
    }

    /// Stops it with no checkpoint and no rollback, and lets it recover.
    pub fn crash(&self) {
        run_command(self.build_command("pg_ctl").args(["stop", "--silent", "--mode=immediate"]));
        self.start();
    }

    pub fn read_log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.directory.join("log")).expect("the server log")).into_owned()
    }
}

pub fn build_postgres_command() -> Command {
    Command::new(resolve_path("scripts/servers/postgres"))
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if self.owned {
            let _ = build_postgres_command().arg("remove").arg(&self.directory).status();
        }
    }
}
