//! Tokens and requests for a PostgREST that walletctl started.

use serde_json::Value;
use std::process::Command;
use wallet_tests::{resolve_path, run_command};

pub fn fetch_postgrest() -> String {
    run_command(Command::new(resolve_path("scripts/servers/postgrest")).arg("fetch"))
}

/// `variable` is `JWT_SECRET` for a shared secret, or `JWT_KEY` for the path of an RSA key.
pub fn sign_token(variable: &str, key: &str, claims: &Value) -> String {
    run_command(Command::new(resolve_path("scripts/demo/token")).env(variable, key).arg(claims.to_string()))
}

/// Zero if nothing listens on that loopback port.
pub fn get_http_status(port: &str, path: &str, token: &str) -> u16 {
    let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let request =
        agent.get(format!("http://127.0.0.1:{port}{path}")).header("Authorization", format!("Bearer {token}"));
    request.call().map_or(0, |response| response.status().as_u16())
}
