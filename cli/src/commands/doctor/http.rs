//! The token key, the audience, PostgREST, and what the wallet reads from a token.

use super::report::{Report, Status};
use crate::clients::http::create_agent;
use crate::clients::jwks::fetch_key_set;
use crate::config::Settings;
use crate::config::token_key::TokenKey;
use anyhow::{Context, Result, ensure};
use postgres::Client;
use serde_json::Value;
use std::time::Duration;

pub fn check_api(settings: &Settings, ledger: Option<&mut Client>, token: Option<&str>, report: &mut Report) {
    let remedy = "Set WALLET_JWKS_URL to the provider's jwks_uri, or PGRST_JWT_SECRET to @ and the path of a key set.";
    let key = TokenKey::load(settings);
    let is_shared_secret = matches!(key, Ok(TokenKey::SharedSecret));
    let detail = key.map(|key| match key {
        TokenKey::SharedSecret => "a shared secret".into(),
        TokenKey::KeySet(key_set) => format!("{} usable key(s)", key_set.keys.len()),
    });
    report.record("token_key", remedy, detail);
    if let Some(url) = settings.get("WALLET_JWKS_URL") {
        let detail = fetch_key_set(url).map(|key_set| format!("{} usable key(s)", key_set.keys.len()));
        report.record("jwks_url", "Set WALLET_JWKS_URL to the jwks_uri in the provider's discovery document.", detail);
    }
    if let Some(client) = ledger {
        check_audience(client, is_shared_secret, report);
    }
    let is_serving =
        report.record("postgrest", "Start the unit wallet-postgrest, or read its log.", check_postgrest(settings));
    if let Some(token) = token.filter(|_| is_serving) {
        let remedy = "Use a fresh token, or correct the key or WALLET_CLAIMS and run walletctl setup.";
        report.record("token", remedy, check_token(settings, token.trim().trim_start_matches("Bearer ")));
    }
}

fn check_audience(client: &mut Client, is_shared_secret: bool, report: &mut Report) {
    let remedy = r#"Set WALLET_CLAIMS='{"audience": "wallet"}' with your tokens' aud, and run walletctl setup."#;
    let query = "SELECT (SELECT details ->> 'audience' FROM wallet.operator_log WHERE action = 'set_claims' ORDER BY id DESC LIMIT 1)";
    let Some(row) = report.require("audience", remedy, client.query_one(query, &[]).map_err(Into::into)) else {
        return;
    };
    match row.get::<_, Option<&str>>(0) {
        Some(audience) => report.add("audience", Status::Ok, audience, remedy),
        None => {
            // Tokens of your own may lack an aud. A provider's have one.
            let status = if is_shared_secret { Status::Warning } else { Status::Failed };
            report.add("audience", status, "no audience is set, so every token that has an aud is refused", remedy);
        }
    }
}

fn request_caller(settings: &Settings, token: Option<&str>) -> Result<(u16, Value)> {
    let is_wildcard = |host: &&str| host.starts_with(['*', '!']) || *host == "0.0.0.0";
    let host = settings.get("PGRST_SERVER_HOST").filter(|host| !is_wildcard(host)).unwrap_or("127.0.0.1");
    let default_url = format!("http://{host}:{}", settings.get("PGRST_SERVER_PORT").unwrap_or("3000"));
    let url = settings.get("POSTGREST_URL").unwrap_or(&default_url);
    let mut request = create_agent(Duration::from_secs(15), None).get(format!("{url}/rpc/caller"));
    if let Some(token) = token {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let mut response = request.call().with_context(|| format!("no answer from {url}"))?;
    Ok((response.status().as_u16(), serde_json::from_str(&response.body_mut().read_to_string()?).unwrap_or_default()))
}

fn check_postgrest(settings: &Settings) -> Result<String> {
    let (status, reply) = request_caller(settings, None)?;
    // This refusal comes from the database, so it proves the whole path.
    let message = settings.redact(reply["message"].as_str().unwrap_or_default());
    ensure!(message.starts_with("WALLET_FORBIDDEN"), "a request without a token got HTTP {status}: {message}");
    Ok("it reaches the ledger, and refuses a request without a token".into())
}

fn check_token(settings: &Settings, token: &str) -> Result<String> {
    let (status, reply) = request_caller(settings, Some(token))?;
    let message = reply["message"].as_str().unwrap_or_default().replace(token, "[redacted]");
    ensure!(status == 200, "the token is refused with HTTP {status}: {message}");
    let detail = ["user_id", "company_id", "permissions"].map(|name| format!("{name} {}", reply[name])).join(", ");
    let has_permission = reply["permissions"].as_array().is_some_and(|permissions| !permissions.is_empty());
    ensure!(has_permission, "the wallet reads no permission from the token: {detail}");
    Ok(detail)
}
