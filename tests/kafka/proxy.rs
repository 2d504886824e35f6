//! deploy/nginx.conf, in front of real PostgREST.

use serde_json::json;
use std::process::Command;
use wallet_kafka_tests::walletctl::Service;
use wallet_tests::events::load_events;
use wallet_tests::http::{Postgrest, VIEW_ALL};
use wallet_tests::wallet::Wallet;
use wallet_tests::{find_free_port, read_file, resolve_path, run_command, wait_until};

#[test]
fn the_proxy_serves_tls_and_reads_no_large_body_without_a_valid_token() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_events("demo/sample.jsonl"));
    let (api, port, directory) =
        (Postgrest::start(&wallet), find_free_port(), wallet.cluster.directory.join(&wallet.name));
    std::fs::create_dir(&directory).unwrap();
    let run_shell = |script: &str| run_command(Command::new("bash").args(["-euc", script]).current_dir(&directory));
    run_shell(
        "openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
           -keyout key.pem -out certificate.pem
         truncate --size 2M medium && truncate --size 200M large",
    );
    // Blank lines make it larger than the limit of the other routes.
    std::fs::write(directory.join("extract"), read_file("demo/rewards.csv") + &"\n".repeat(300_000)).unwrap();

    let shipped = read_file("deploy/nginx.conf")
        .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
        .replace("127.0.0.1:3000", api.url.trim_start_matches("http://"))
        .replace("/etc/nginx/wallet/", "");
    let paths =
        ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map(|name| format!("{name}_temp_path {name};")).concat();
    let user = run_shell("echo $(id -un) $(id -gn)");
    let config = format!(
        "user {user}; daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths}\n{shipped} }}"
    );
    std::fs::write(directory.join("nginx.conf"), config).unwrap();
    let mut nginx = Command::new(run_command(Command::new(resolve_path("scripts/package/fetch-program")).arg("nginx")));
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(&directory);
    let mut proxy = Service::start(&mut nginx, &directory.join("log"));
    wait_until("nginx listens", || {
        assert!(proxy.is_running(), "{}", run_shell("cat log"));
        std::net::TcpStream::connect(format!("127.0.0.1:{port}")).is_ok()
    });

    // Returns the status, and the number of bytes sent. curl sends a large body only once the server asks for it.
    let request = |path: &str, options: &str| {
        run_shell(&format!(
            "curl --silent --noproxy '*' --cacert certificate.pem --expect100-timeout 60 --output response \
               --write-out '%{{http_code}} %{{size_upload}}' {options} https://127.0.0.1:{port}{path}"
        ))
    };
    let bearer = format!("--oauth2-bearer {}", api.sign_token(&json!({"permissions": [VIEW_ALL]})));
    let upload =
        |file: &str| format!("--header 'Content-Type: application/octet-stream' --request POST --upload-file {file}");
    assert_eq!(request("/platform_accounts", &bearer), "200 0");
    assert!(request("/rpc/reconcile", &format!("{bearer} {}", upload("extract"))).starts_with("200 300"));
    assert!(run_shell("cat response").contains("missing"));

    assert_eq!(request("/rpc/reconcile", &upload("medium")), "401 0");
    assert_eq!(request("/rpc/reconcile", &format!("{bearer}x {}", upload("medium"))), "401 0");
    assert_eq!(request("/rpc/reconcile", "--request OPTIONS --upload-file medium"), "401 0");
    assert_eq!(request("/rpc/reconcile", &format!("{bearer} {}", upload("large"))), "413 0");
    assert_eq!(request("/rpc/create_adjustment", &upload("medium")), "413 0");
    let preflight =
        "--request OPTIONS --header 'Origin: https://portal.example' --header 'Access-Control-Request-Method: POST'";
    assert_eq!(request("/rpc/reconcile", preflight), "200 0");
}
