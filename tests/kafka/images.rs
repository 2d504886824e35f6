//! The container images, built with buildah and then used. Needs root, and compiles the project inside the image.

use std::path::PathBuf;
use std::process::Command;
use wallet_tests::cluster::{Cluster, build_postgres_command};
use wallet_tests::events::load_sample_events;
use wallet_tests::model::load_sample_balances;
use wallet_tests::session::Session;
use wallet_tests::{build_make_command, resolve_path, run_command};

/// An image store for one test, which needs no container runtime or kernel support. Removed on drop.
struct ImageStore(PathBuf);

impl ImageStore {
    fn create() -> Self {
        let directory = std::env::temp_dir().join(format!("wallet_ext_images.{:x}", fastrand::u64(..)));
        std::fs::create_dir(&directory).unwrap();
        let config =
            format!("[storage]\ndriver = 'vfs'\ngraphroot = '{0}/graph'\nrunroot = '{0}/run'\n", directory.display());
        std::fs::write(directory.join("storage.conf"), config).unwrap();
        Self(directory)
    }

    #[track_caller]
    fn run(&self, command: &mut Command) -> String {
        run_command(
            command.env("CONTAINERS_STORAGE_CONF", self.0.join("storage.conf")).env("BUILDAH_ISOLATION", "chroot"),
        )
    }

    /// Runs a make target that prints an archive's path, and returns a container created from that archive.
    fn build_container(&self, make: &mut Command) -> String {
        let archive = self.run(make.env_remove("WALLETCTL"));
        self.run(Command::new("buildah").args(["from", "--quiet", &format!("oci-archive:{archive}")]))
    }
}

impl Drop for ImageStore {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

#[test]
fn the_server_image_posts_events() {
    let (store, base) = (ImageStore::create(), "localhost/wallet_ext-base");
    store.run(Command::new(resolve_path("scripts/package/base-image")).arg(base));
    let flags = ["POSTGREST", "RUST", "POSTGRES"].map(|image| format!("--build-arg {image}_IMAGE={base}")).join(" ");
    let container = store.build_container(build_make_command("image").arg(format!("IMAGE_FLAGS=--pull-never {flags}")));

    // The base image has no entry point to create the cluster. It listens only on its own socket.
    let script = r#"
        export PATH=$PATH:/usr/lib/postgresql/15/bin PGDATA=/tmp/data PGHOST=/tmp WALLET_ENV=deploy/wallet.env
        initdb --no-sync >/dev/null
        pg_ctl start --silent --log /tmp/log --options "-h '' -k /tmp"
        trap 'pg_ctl stop --silent' EXIT
        walletctl setup --only ledger
        psql --quiet --set events=demo/sample.jsonl --set mappings= --set topic= --set message_id= --set message_type= \
            --set contract_version= --set event_time= --set csv=/dev/null --file demo/load.sql --file demo/demo.sql wallet
        postgrest --version
        KAFKA_JARS=/var/lib/wallet_ext/jars connect/java org.apache.kafka.tools.TopicCommand --version"#;
    let output =
        store.run(Command::new("buildah").args(["run", "--user", "postgres", &container, "bash", "-euc", script]));
    for expected in ["setup is complete", "owed to holders       | 450000.00", "PostgREST 1", "\n4."] {
        assert!(output.contains(expected), "expected {expected:?} in\n{output}");
    }
}

#[test]
fn postgresql_18_loads_the_extension_from_its_image() {
    let pg_config = run_command(Command::new(resolve_path("scripts/servers/find-pg-config")).arg("18"));
    let store = ImageStore::create();
    let container = store.build_container(build_make_command("extension-image").env("PG_CONFIG", &pg_config));
    let cluster = Cluster::create_with(build_postgres_command().arg("create").env("PG_CONFIG", &pg_config));
    let (mount, volume) =
        (store.run(Command::new("buildah").args(["mount", &container])), cluster.directory.join("volume"));
    run_command(Command::new("cp").arg("-rp").arg(mount).arg(&volume));

    // The cluster has a copy of the extension too, so the volume comes first, and the test checks which one loads.
    let (mut session, volume) = (Session::connect(&cluster.url("postgres")), volume.display());
    session.execute(&format!(
        "SET extension_control_path = '{volume}/share'; SET dynamic_library_path = '{volume}/lib:$libdir'"
    ));
    session.execute("CREATE EXTENSION wallet_ext");
    session.insert_events(&load_sample_events());
    assert_eq!(session.get_balances(), load_sample_balances());
    session.assert_invariants();
    let mapped = "regexp_matches(pg_read_file('/proc/self/maps'), '\\S+wallet_ext.so', 'g') path";
    assert_eq!(
        session.query_rows(&format!("SELECT DISTINCT path[1] FROM {mapped}")),
        [format!("{volume}/lib/wallet_ext.so")]
    );
}
