//! The identity provider's key set at `WALLET_JWKS_URL`.

use super::http::create_agent;
use crate::config::key_set::{KeySet, MAX_DOCUMENT_BYTES};
use crate::config::token_key::read_key_file;
use anyhow::{Context, Result, ensure};
use std::fs::Permissions;
use std::io::Write;
use std::net::IpAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;
use ureq::http::Uri;

/// Returns the URL, and true if its host is on loopback. Over plain HTTP, the network could substitute its own keys.
fn parse_url(url: &str) -> Result<(Uri, bool)> {
    let uri: Uri = url.parse().context("WALLET_JWKS_URL is not a URL")?;
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    ensure!(uri.scheme_str() == Some("https") || is_loopback, "WALLET_JWKS_URL must be https, except on loopback");
    Ok((uri, is_loopback))
}

pub fn fetch_key_set(url: &str) -> Result<KeySet> {
    let (uri, is_loopback) = parse_url(url)?;
    let agent = create_agent(Duration::from_secs(10), ureq::Proxy::try_from_env().filter(|_| !is_loopback));
    let mut response = agent.get(uri).call().context("cannot fetch WALLET_JWKS_URL")?;
    ensure!(response.status() == 200, "WALLET_JWKS_URL returned HTTP {}", response.status());
    let document = response.body_mut().with_config().limit(MAX_DOCUMENT_BYTES).read_to_vec();
    let key_set = KeySet::parse(&document.context("cannot read the document at WALLET_JWKS_URL")?)
        .context("the document at WALLET_JWKS_URL is unusable")?;
    ensure!(!key_set.has_symmetric_key(), "WALLET_JWKS_URL publishes a symmetric key, with which anyone could sign");
    Ok(key_set)
}

/// Replaces the file atomically, and only with a usable key set. Returns true if the keys changed.
pub fn refresh_key_file(url: &str, path: &Path) -> Result<bool> {
    let key_set = fetch_key_set(url)?;
    if read_key_file(path).is_ok_and(|current| current == key_set) {
        return Ok(false);
    }
    let write_file = || {
        let path = std::path::absolute(path)?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(key_set.to_json().to_string().as_bytes())?;
        file.as_file().set_permissions(Permissions::from_mode(0o644))?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(&path)?)
    };
    write_file().with_context(|| format!("cannot write the key file {}", path.display()))?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::parse_url;

    #[test]
    fn plain_http_is_accepted_only_on_loopback() {
        for url in ["https://sso.example/keys", "http://localhost:1/keys", "http://[::1]/keys"] {
            assert!(parse_url(url).is_ok(), "{url}");
        }
        for url in ["http://sso.example/keys", "http://localhost@sso.example/", "http://127.0.0.1.example/", "keys"] {
            assert!(parse_url(url).is_err(), "{url}");
        }
    }
}
