//! A private database for one test.

use crate::cluster::Cluster;
use crate::session::Session;
use crate::{resolve_path, run_command};
use std::ops::{Deref, DerefMut};
use std::process::Command;
use std::sync::{Arc, LazyLock};

#[derive(Clone, Copy)]
pub enum DumpFormat {
    Plain,
    Inserts,
    Parallel,
    DataWithoutTriggers,
}

impl DumpFormat {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Inserts, Self::Parallel, Self::DataWithoutTriggers];
}

/// Acts as a superuser's session in that database, which is dropped with it.
pub struct Wallet {
    session: Session,
    pub name: String,
    pub cluster: Arc<Cluster>,
}

impl Wallet {
    /// With the extension, on the shared cluster. It is a copy of a template, which costs a tenth of an installation.
    pub fn install() -> Self {
        static TEMPLATE: LazyLock<String> = LazyLock::new(|| {
            let cluster = Cluster::get_shared();
            let name = copy_database(&cluster, "template0", "");
            Session::connect(&cluster.url(&name)).execute("CREATE EXTENSION wallet_ext");
            Session::connect(&cluster.url("postgres"))
                .execute(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"));
            name
        });
        Self::create_from_template(Cluster::get_shared(), &TEMPLATE, "")
    }

    pub fn install_on(cluster: Arc<Cluster>) -> Self {
        let mut wallet = Self::create_database(cluster, "");
        wallet.execute("CREATE EXTENSION wallet_ext");
        wallet
    }

    /// With an earlier release, its own library included, on the shared cluster.
    pub fn install_release(version: &str) -> Self {
        let mut wallet = Self::create_database(Cluster::get_shared(), "");
        run_command(
            Command::new(resolve_path("scripts/servers/install-release")).arg(version).arg(&wallet.cluster.directory),
        );
        wallet.execute(&format!("CREATE EXTENSION wallet_ext VERSION '{version}'"));
        wallet
    }

    /// Simulates the installation of another package: a new session loads `library` over the existing schema.
    pub fn swap_library(&mut self, library: &str) {
        self.execute(&format!(
            "UPDATE pg_proc SET probin = '$libdir/{library}' WHERE probin LIKE '$libdir/wallet_ext%'"
        ));
        self.reconnect();
    }

    /// Upgrades from the installed release to the current one.
    #[track_caller]
    pub fn upgrade(&mut self) {
        self.swap_library("wallet_ext");
        self.execute("ALTER EXTENSION wallet_ext UPDATE");
    }

    /// Without the extension. `options` are those of CREATE DATABASE.
    pub fn create_database(cluster: Arc<Cluster>, options: &str) -> Self {
        Self::create_from_template(cluster, "template0", options)
    }

    fn create_from_template(cluster: Arc<Cluster>, template: &str, options: &str) -> Self {
        let name = copy_database(&cluster, template, options);
        Self { session: Session::connect(&cluster.url(&name)), name, cluster }
    }

    pub fn url(&self) -> String {
        self.cluster.url(&self.name)
    }

    pub fn connect(&self) -> Session {
        Session::connect(&self.url())
    }

    pub fn connect_as(&self, role: &str) -> Session {
        let mut session = self.connect();
        session.execute(&format!("SET SESSION AUTHORIZATION {role}"));
        session
    }

    /// After the server was restarted.
    pub fn reconnect(&mut self) {
        self.session = self.connect();
    }

    /// A copy in a new database of the same cluster.
    #[track_caller]
    pub fn dump_and_restore(&self, format: DumpFormat) -> Self {
        self.dump_selection_and_restore(format, &[])
    }

    /// `selection` holds options of `pg_dump`.
    #[track_caller]
    pub fn dump_selection_and_restore(&self, format: DumpFormat, selection: &[&str]) -> Self {
        let mut copy = Self::create_database(self.cluster.clone(), "");
        let file = format!("{}.dump", copy.name);
        let (dump, restore, options): (&[&str], &str, &[&str]) = match format {
            DumpFormat::Plain => (&[], "psql", &["--set=ON_ERROR_STOP=1", "--no-psqlrc", "--file"]),
            DumpFormat::Inserts => {
                (&["--inserts"], "psql", &["--set=ON_ERROR_STOP=1", "--no-psqlrc", "--single-transaction", "--file"])
            }
            DumpFormat::Parallel => (&["-Fc", "-Z0"], "pg_restore", &["-j4", "--exit-on-error"]),
            DumpFormat::DataWithoutTriggers => {
                copy.execute("CREATE EXTENSION wallet_ext");
                (&["-Fc", "-Z0"], "pg_restore", &["-j4", "--exit-on-error", "--data-only", "--disable-triggers"])
            }
        };
        run_command(self.cluster.build_command("pg_dump").args(dump).args(selection).args([
            "--file",
            &file,
            &self.url(),
        ]));
        run_command(self.cluster.build_command(restore).args(["--dbname", &copy.url()]).args(options).arg(&file));
        std::fs::remove_file(self.cluster.directory.join(file)).expect("the dump");
        copy
    }

    /// Runs `sql` with the guards off, as a superuser can.
    #[track_caller]
    pub fn execute_without_guards(&mut self, sql: &str) {
        self.execute(&format!("SET session_replication_role = replica; {sql}; RESET session_replication_role"));
    }
}

/// Returns the name of a new copy of `template`.
fn copy_database(cluster: &Cluster, template: &str, options: &str) -> String {
    let name = format!("wallet_{:x}", fastrand::u64(..));
    Session::connect(&cluster.url("postgres"))
        .execute(&format!("CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy {options}"));
    name
}

impl Deref for Wallet {
    type Target = Session;
    fn deref(&self) -> &Session {
        &self.session
    }
}

impl DerefMut for Wallet {
    fn deref_mut(&mut self) -> &mut Session {
        &mut self.session
    }
}

impl Drop for Wallet {
    fn drop(&mut self) {
        if let Ok(admin) = Session::try_connect(&self.cluster.url("postgres")) {
            // This closes the old session, for whose exit DROP DATABASE would otherwise sleep 100 ms.
            self.session = admin;
            let _ = self.session.try_query_rows(&format!("DROP DATABASE {} WITH (FORCE)", self.name));
        }
    }
}
