//! `walletctl postgrest` and the key refresh of `supervise`, with real PostgREST and a mock identity provider.

use super::setup::with_logins;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use wallet_kafka_tests::api::{fetch_postgrest, get_http_status, sign_token};
use wallet_kafka_tests::walletctl::{Service, Walletctl};
use wallet_tests::events::AGENT;
use wallet_tests::http::{VIEW_ALL, VIEW_OWN};
use wallet_tests::wallet::Wallet;
use wallet_tests::{find_free_port, run_command, wait_until};

const DISCOVERY_DOCUMENT: &str = r#"{"issuer": "https://sso.example", "jwks_uri": "https://sso.example/keys"}"#;

struct Deployment {
    wallet: Wallet,
    walletctl: Walletctl,
    directory: PathBuf,
    port: String,
}

impl Deployment {
    fn create() -> Self {
        let (wallet, port) = (Wallet::install(), find_free_port());
        let directory = wallet.cluster.directory.join(&wallet.name);
        std::fs::create_dir(&directory).unwrap();
        let walletctl = with_logins(&Walletctl::for_database(&wallet.cluster, &wallet.name), &wallet.name)
            .with("WALLET_POSTGREST", &fetch_postgrest())
            .with("PGRST_SERVER_PORT", &port)
            .with("PGRST_JWT_SECRET", &format!("@{}/keys.json", directory.display()));
        walletctl.with("PGRST_JWT_SECRET", &"k".repeat(32)).run(&["setup", "--only", "http"]);
        Self { wallet, walletctl, directory, port }
    }

    fn run_shell(&self, script: &str) -> String {
        run_command(Command::new("bash").args(["-euc", script]).current_dir(&self.directory))
    }

    /// Writes the private key to `{name}.pem`, and returns the public one.
    fn generate_key(&self, name: &str) -> Value {
        let modulus = self.run_shell(&format!(
            "openssl genrsa 2048 | tee {name}.pem | openssl rsa -noout -modulus | cut -d= -f2 | basenc --base16 -d | base64 -w0"
        ));
        json!({"kty": "RSA", "kid": name, "n": modulus, "e": "AQAB", "x5c": ["not a certificate"]})
    }

    fn write_key_file(&self, content: &str) {
        std::fs::write(self.directory.join("keys.json"), content).unwrap();
    }

    fn sign_with_key(&self, name: &str, claims: &Value) -> String {
        sign_token("JWT_KEY", self.directory.join(format!("{name}.pem")).to_str().unwrap(), claims)
    }

    fn start_service(&self, walletctl: &Walletctl, command: &str) -> Service {
        Service::start(&mut walletctl.build_command(&[command]), &self.directory.join(command))
    }

    fn wait_for_log(&self, command: &str, expected: &str) {
        wait_until(expected, || std::fs::read_to_string(self.directory.join(command)).unwrap().contains(expected));
    }

    fn get_status(&self, path: &str, token: &str) -> u16 {
        get_http_status(&self.port, path, token)
    }

    fn wait_until_accepted(&self, token: &str) {
        wait_until("the token is accepted", || self.get_status("/platform_accounts", token) == 200);
    }
}

fn build_claims() -> Value {
    json!({"sub": AGENT.to_string(), "permissions": [VIEW_OWN, VIEW_ALL]})
}

/// Serves the status and the body in `response` on loopback, until the test process ends. Returns its URL.
fn start_mock_provider(response: Arc<Mutex<(u16, String)>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/keys", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let (status, body) = response.lock().unwrap().clone();
            let _ = write!(
                stream,
                "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    url
}

#[test]
fn a_key_that_would_become_an_hmac_secret_is_refused_with_its_cause() {
    let deployment = Deployment::create();
    let key_set = json!({"keys": [deployment.generate_key("a")]}).to_string();
    let pem = deployment.run_shell("openssl rsa -in a.pem -pubout");
    let bare_key: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
    let with_byte_order_mark = format!("\u{feff}{key_set}");
    for (content, cause) in [
        (pem.as_str(), "it is a PEM key"),
        (&with_byte_order_mark, "byte order mark"),
        (DISCOVERY_DOCUMENT, "discovery document"),
        (&key_set[..key_set.len() - 2], "not a JSON key set"),
        (r#"{"error": "the realm does not exist here"}"#, "neither a \"keys\" array"),
        (r#"{"keys": [], "padding": "0123456789abcdef"}"#, "array is empty"),
        (&key_set.replace("\"n\"", "\"modulus\""), "\"n\" is missing"),
    ] {
        deployment.write_key_file(content);
        deployment.walletctl.assert_fails(&["postgrest"], cause);
        deployment.walletctl.with("PGRST_JWT_SECRET", content).assert_fails(&["postgrest"], cause);
    }
    deployment.walletctl.diagnose(&[]).assert_check("failed", "token_key", "\"n\" is missing");
    for (content, cause) in
        [("", "it is empty"), ("<html>Service Unavailable</html>", "not a JSON"), (&bare_key, "not a JSON")]
    {
        deployment.write_key_file(content);
        deployment.walletctl.assert_fails(&["postgrest"], cause);
    }
    for (value, cause) in [
        (bare_key.as_str(), "it is a public key"),
        ("https://sso.example/realms/main/keys", "set WALLET_JWKS_URL"),
        ("/etc/wallet_ext/provider-key-set.json", "put @ before it"),
        ("hunter2", "at least 32 bytes"),
    ] {
        deployment.walletctl.with("PGRST_JWT_SECRET", value).assert_fails(&["postgrest"], cause);
    }
    let as_base64 = deployment.walletctl.with("PGRST_JWT_SECRET_IS_BASE64", "true");
    as_base64.with("PGRST_JWT_SECRET", &bare_key).assert_fails(&["postgrest"], "it is a public key");
}

#[test]
fn postgrest_reads_a_mixed_key_set_and_ignores_a_later_unusable_file() {
    let mut deployment = Deployment::create();
    // The P-256 point is the curve's generator.
    let other_keys = [
        json!({"kty": "AKP", "alg": "ML-DSA-44", "pub": "AQAB"}),
        json!({"kty": "EC", "crv": "P-256", "x": "axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY",
               "y": "T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU"}),
        json!({"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "x": "WGZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmY"}),
    ];
    let keys = [&other_keys[..], &[deployment.generate_key("a")]].concat();
    let key_set = json!({ "keys": keys }).to_string();
    deployment.write_key_file(&key_set);
    let mut server = deployment.start_service(&deployment.walletctl, "postgrest");
    let token = deployment.sign_with_key("a", &build_claims());
    deployment.wait_until_accepted(&token);
    assert_eq!(deployment.get_status("/platform_accounts", &sign_token("JWT_SECRET", &key_set, &build_claims())), 401);

    for role in [json!("Agent"), json!(["Agent", "Manager"]), json!("postgres")] {
        let token =
            deployment.sign_with_key("a", &json!({"sub": AGENT.to_string(), "permissions": VIEW_OWN, "role": role}));
        assert_eq!(["/my_wallet", "/rpc/metrics"].map(|path| deployment.get_status(path, &token)), [200, 403]);
    }
    let monitor = deployment.sign_with_key("a", &json!({"wallet_role": "wallet_monitor"}));
    assert_eq!(deployment.get_status("/rpc/metrics", &monitor), 200);

    let diagnosis = deployment.walletctl.diagnose(&["--token", &token]);
    diagnosis.assert_check("ok", "token_key", "3 usable key(s)");
    diagnosis.assert_check("failed", "audience", "no audience is set");
    diagnosis.assert_check("ok", "token", &format!(r#"user_id "{AGENT}", company_id null, permissions ["{VIEW_OWN}""#));
    assert!(!diagnosis.0.to_string().contains(&token));
    let for_other_service = deployment.sign_with_key("a", &json!({"aud": "crm"}));
    deployment.walletctl.diagnose(&["--token", &for_other_service]).assert_check("failed", "token", "has an aud");

    // PostgREST reads its key file again when it reconnects.
    deployment.write_key_file(DISCOVERY_DOCUMENT);
    deployment.wait_for_log("postgrest", "keeping the previous keys");
    deployment.wallet.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_database() || '_http'",
    );
    deployment.run_shell(&format!("kill -USR2 {}", server.0.id()));
    deployment.wait_for_log("postgrest", "Config reloaded");
    deployment.wait_until_accepted(&token);
    assert_eq!(
        deployment.get_status("/platform_accounts", &sign_token("JWT_SECRET", DISCOVERY_DOCUMENT, &build_claims())),
        401
    );
    assert!(server.is_running());
    drop(server);
    assert_eq!(deployment.get_status("/my_wallet", &token), 0, "PostgREST stops with walletctl");
}

#[test]
fn a_rotated_key_is_loaded_and_an_unusable_key_set_is_not() {
    let deployment = Deployment::create();
    let [old_keys, new_keys] = ["old", "new"].map(|name| json!({"keys": [deployment.generate_key(name)]}).to_string());
    let [old_token, new_token] = ["old", "new"].map(|name| deployment.sign_with_key(name, &build_claims()));
    let response = Arc::new(Mutex::new((200, old_keys)));
    // Neither Connect nor the broker is running, which must not hold up the refresh.
    let walletctl = deployment
        .walletctl
        .with("WALLET_JWKS_URL", &start_mock_provider(response.clone()))
        .with("WALLET_JWKS_INTERVAL_SECONDS", "1")
        .with("CONNECT_URL", &format!("http://127.0.0.1:{}", find_free_port()))
        .with("KAFKA_BOOTSTRAP", &format!("127.0.0.1:{}", find_free_port()));
    let _postgrest = deployment.start_service(&walletctl, "postgrest");
    deployment.wait_until_accepted(&old_token);
    let _supervise = deployment.start_service(&walletctl, "supervise");

    let good_file = deployment.run_shell("cat keys.json");
    let symmetric = json!({"keys": [{"kty": "oct", "k": "A".repeat(43)}]}).to_string();
    for (status, body, cause) in [
        (503, new_keys.clone(), "HTTP 503"),
        (200, DISCOVERY_DOCUMENT.into(), "discovery document"),
        (200, symmetric, "symmetric key"),
        (200, " ".repeat(2 << 20) + &new_keys, "cannot read the document"),
    ] {
        *response.lock().unwrap() = (status, body);
        deployment.wait_for_log("supervise", cause);
        assert_eq!(deployment.run_shell("cat keys.json"), good_file);
    }
    assert_eq!([&old_token, &new_token].map(|token| deployment.get_status("/my_wallet", token)), [200, 401]);

    *response.lock().unwrap() = (200, new_keys);
    deployment.wait_until_accepted(&new_token);
    assert_eq!(deployment.get_status("/my_wallet", &old_token), 401);
}

#[test]
fn a_key_set_is_fetched_over_https_only_from_a_trusted_server() {
    let (deployment, port) = (Deployment::create(), find_free_port());
    deployment.write_key_file(&json!({"keys": [deployment.generate_key("a")]}).to_string());
    deployment.run_shell("openssl req -x509 -key a.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -out ca.pem");
    let mut server = Command::new("openssl");
    server.args(["s_server", "-WWW", "-key", "a.pem", "-cert", "ca.pem", "-accept", &format!("127.0.0.1:{port}")]);
    let _server = Service::start(server.current_dir(&deployment.directory), &deployment.directory.join("provider"));
    deployment.wait_for_log("provider", "ACCEPT");

    let walletctl = deployment.walletctl.with("WALLET_JWKS_URL", &format!("https://127.0.0.1:{port}/keys.json"));
    walletctl.diagnose(&[]).assert_check("failed", "jwks_url", "certificate verify failed");
    let trusting = walletctl.with("SSL_CERT_FILE", deployment.directory.join("ca.pem").to_str().unwrap());
    trusting.diagnose(&[]).assert_check("ok", "jwks_url", "1 usable key(s)");
}
