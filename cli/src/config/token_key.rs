//! `PGRST_JWT_SECRET`: a shared secret, a key set, or `@` and the path of a key set.

use super::Settings;
use super::key_set::{KeySet, MAX_DOCUMENT_BYTES, MIN_SECRET_BYTES, decode_base64};
use anyhow::{Context, Result, bail, ensure};
use std::io::Read;
use std::path::Path;

/// In the state directory that the units wallet-supervise and wallet-postgrest share.
const DEFAULT_KEY_FILE: &str = "/var/lib/wallet_keys/jwks.json";

#[derive(PartialEq)]
pub enum TokenKey {
    SharedSecret,
    KeySet(KeySet),
}

impl TokenKey {
    /// Rejects every value that PostgREST would use as an HMAC secret although it may be public.
    pub fn load(settings: &Settings) -> Result<Self> {
        if let Some(path) = find_key_file(settings)? {
            let key_set = read_key_file(path);
            return key_set.map(Self::KeySet).with_context(|| format!("the key file {} is unusable", path.display()));
        }
        let value = settings.require("PGRST_JWT_SECRET")?;
        let is_base64 = settings
            .get("PGRST_JWT_SECRET_IS_BASE64")
            .is_some_and(|flag| !["false", "0"].contains(&flag.to_lowercase().as_str()));
        let bytes = if is_base64 { decode_base64(value.trim()) } else { Some(value.into()) };
        let key = bytes.context("it is not base64, although PGRST_JWT_SECRET_IS_BASE64 is set");
        key.and_then(|bytes| Self::parse_inline(&bytes)).context("PGRST_JWT_SECRET is unusable")
    }

    fn parse_inline(bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim();
        let is_json = (text.starts_with(['{', '[']) && text.contains("\":")) || text.contains("\"kty");
        if is_json || text.starts_with('\u{feff}') || text.contains("-----BEGIN") {
            return KeySet::parse(bytes).map(Self::KeySet);
        }
        if text.starts_with("http://") || text.starts_with("https://") {
            bail!("it is a URL; set WALLET_JWKS_URL instead");
        }
        ensure!(!text.ends_with(".json") && !Path::new(text).exists(), "it is a path; put @ before it");
        let der = decode_base64(&text.replace(char::is_whitespace, "")).unwrap_or_else(|| bytes.to_vec());
        let is_public = openssl::pkey::PKey::public_key_from_der(&der).is_ok()
            || openssl::rsa::Rsa::public_key_from_der_pkcs1(&der).is_ok()
            || openssl::x509::X509::from_der(&der).is_ok();
        ensure!(!is_public, "it is a public key or certificate; use the JSON key set from the provider's jwks_uri");
        // A key set whose quotes a shell has removed.
        ensure!(!(text.starts_with('{') && text.ends_with('}')), "it is not a JSON key set; put it in single quotes");
        ensure!(bytes.len() >= MIN_SECRET_BYTES, "a shared secret must have at least {MIN_SECRET_BYTES} bytes");
        Ok(Self::SharedSecret)
    }
}

/// The file that holds the key set, or `None` if the key is in the variable itself.
pub fn find_key_file(settings: &Settings) -> Result<Option<&Path>> {
    match (settings.get("PGRST_JWT_SECRET").map(|value| value.strip_prefix('@')), settings.get("WALLET_JWKS_URL")) {
        (Some(Some(path)), _) => Ok(Some(Path::new(path))),
        (None, Some(_)) => Ok(Some(Path::new(DEFAULT_KEY_FILE))),
        (Some(None), Some(_)) => bail!("with WALLET_JWKS_URL, PGRST_JWT_SECRET must be empty, or @ and a path"),
        (_, None) => Ok(None),
    }
}

pub fn read_key_file(path: &Path) -> Result<KeySet> {
    let mut document = Vec::new();
    std::fs::File::open(path)?.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut document)?;
    ensure!(document.len() as u64 <= MAX_DOCUMENT_BYTES, "it is larger than {MAX_DOCUMENT_BYTES} bytes");
    KeySet::parse(&document)
}
