//! The sink and PostgREST behind pgbouncer in transaction mode.

use crate::checks::assert_sample_is_posted;
use serde_json::json;
use std::process::Command;
use wallet_kafka_tests::api::{fetch_postgrest, get_http_status, sign_token};
use wallet_kafka_tests::stack::Stack;
use wallet_kafka_tests::walletctl::Service;
use wallet_tests::events::load_sample_events;
use wallet_tests::http::VIEW_ALL;
use wallet_tests::{find_free_port, resolve_path, run_command, wait_until};

/// Its server connections are used in turn, so a statement that depends on its session fails.
fn start_pgbouncer(stack: &Stack, port: &str) -> Service {
    run_command(Command::new(resolve_path("scripts/build/dependencies")).arg("pgbouncer"));
    let directory = &stack.cluster.directory;
    let logins = ["SINK", "HTTP"].map(|service| {
        let [user, password] = ["USER", "PASSWORD"].map(|part| stack.get_variable(&format!("WALLET_{service}_{part}")));
        format!("\"{user}\" \"{password}\"\n")
    });
    std::fs::write(directory.join("userlist.txt"), logins.concat()).unwrap();
    let config = format!(
        "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = userlist.txt\npool_mode = transaction\n\
         default_pool_size = 3\nmin_pool_size = 3\nserver_round_robin = 1\n",
        stack.get_variable("WALLET_DB_PORT")
    );
    std::fs::write(directory.join("pgbouncer.ini"), config).unwrap();
    // It refuses to run as root.
    let owner = run_command(Command::new("stat").arg("--format=%U").arg(directory));
    let mut command = Command::new("/usr/sbin/pgbouncer");
    let service = Service::start(
        command.args(["-u", &owner, "pgbouncer.ini"]).current_dir(directory),
        &directory.join("pgbouncer.log"),
    );
    wait_until("pgbouncer listens", || std::net::TcpStream::connect(format!("127.0.0.1:{port}")).is_ok());
    service
}

pub fn assert_pipeline_works_through_pgbouncer(stack: &Stack) {
    let port = find_free_port();
    let _pgbouncer = start_pgbouncer(stack, &port);
    let walletctl = stack.walletctl.with("WALLET_POOLER_PORT", &port);
    stack.connect.stop("wallet-sink");
    assert_eq!(walletctl.run(&["setup"]), "registered wallet-sink\nsetup is complete\n");
    walletctl.run(&["connectors", "resume"]);
    // Many batches, since the driver prepares a statement only after its fifth use.
    for events in load_sample_events().chunks(30) {
        stack.kafka.produce(events);
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert_sample_is_posted(stack);
    walletctl.diagnose(&[]).assert_check("ok", "sink_login", &port);
    walletctl.with("WALLET_SINK_PASSWORD", "not-the-password").diagnose(&[]).assert_check(
        "failed",
        "sink_login",
        "is wrong",
    );

    let http_port = find_free_port();
    let walletctl = walletctl.with("WALLET_POSTGREST", &fetch_postgrest()).with("PGRST_SERVER_PORT", &http_port);
    let log_file = stack.cluster.directory.join("postgrest.log");
    let _postgrest = Service::start(&mut walletctl.build_command(&["postgrest"]), &log_file);
    let claims = json!({"aud": "wallet", "permissions": [VIEW_ALL]});
    let token = sign_token("JWT_SECRET", &stack.get_variable("JWT_SECRET"), &claims);
    let get_status = || get_http_status(&http_port, "/platform_accounts", &token);
    wait_until("PostgREST answers", || get_status() == 200);
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!([(); 10].map(|()| get_status()), [200; 10]));
        }
    });

    let log = std::fs::read_to_string(stack.cluster.directory.join("pgbouncer.log")).unwrap();
    assert!(log.contains("/kafka_sink@") && log.contains("/postgrest@"), "{log}");
    assert!(!stack.cluster.read_log().contains("prepared statement"));
}
