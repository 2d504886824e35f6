//! A JSON Web Key Set, reduced to what PostgREST can verify a signature with.
//!
//! PostgREST uses any text that it cannot parse as an HMAC secret, and one unsupported key or member is enough for
//! that. So it never gets a provider's document, only the validated keys, serialized again.

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use openssl::bn::BigNum;
use openssl::ec::{EcGroup, EcKey};
use openssl::nid::Nid;
use serde_json::{Value, json};

pub const MAX_DOCUMENT_BYTES: u64 = 1 << 20;
pub const MIN_SECRET_BYTES: usize = 32;

#[derive(Debug, PartialEq)]
pub struct KeySet {
    pub keys: Vec<Value>,
}

impl KeySet {
    /// Parses a key set or a single key. Errors describe the document, and never quote it.
    pub fn parse(document: &[u8]) -> Result<Self> {
        if [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"].iter().any(|mark| document.starts_with(mark)) {
            bail!("it starts with a byte order mark; save it as UTF-8 without one");
        }
        ensure!(!document.trim_ascii().is_empty(), "it is empty");
        if String::from_utf8_lossy(document).contains("-----BEGIN") && !document.trim_ascii().starts_with(b"{") {
            bail!("it is a PEM key or certificate; use the JSON key set from the provider's jwks_uri");
        }
        let json: Value = serde_json::from_slice(document).context("it is not a JSON key set")?;
        let candidates = match &json["keys"] {
            Value::Array(keys) => keys.as_slice(),
            _ if json.get("kty").is_some() => std::slice::from_ref(&json),
            _ if json.get("jwks_uri").is_some() => {
                bail!("it is the provider's discovery document; use the key set that its jwks_uri points to")
            }
            _ => bail!("it is JSON with neither a \"keys\" array nor a \"kty\""),
        };
        let keys: Vec<Value> = candidates.iter().filter_map(|key| normalize_key(key).ok()).collect();
        if keys.is_empty() {
            normalize_key(candidates.first().context("its \"keys\" array is empty")?)
                .context("it has no usable signature key; the first key is rejected")?;
        }
        Ok(Self { keys })
    }

    pub fn has_symmetric_key(&self) -> bool {
        self.keys.iter().any(|key| key["kty"] == "oct")
    }

    pub fn to_json(&self) -> Value {
        json!({ "keys": self.keys })
    }
}

fn normalize_key(key: &Value) -> Result<Value> {
    let is_for_signatures = (key["use"].is_null() || key["use"] == "sig")
        && key["key_ops"].as_array().is_none_or(|operations| operations.contains(&json!("verify")));
    ensure!(is_for_signatures, "its \"use\" or \"key_ops\" excludes verifying signatures");
    let encode = |bytes: &[u8]| URL_SAFE_NO_PAD.encode(bytes);
    let decode_integer = |member: &str| anyhow::Ok(BigNum::from_slice(&decode_member(key, member)?)?);

    let (mut normalized, algorithms): (Value, &[&str]) = match (key["kty"].as_str(), key["crv"].as_str()) {
        (Some("RSA"), _) => {
            let (modulus, exponent) = (decode_integer("n")?, decode_integer("e")?);
            ensure!(modulus.num_bits() >= 2048, "its modulus has {} bits, expected 2048 or more", modulus.num_bits());
            // With an exponent of 1, a padded digest is its own signature.
            ensure!(exponent.is_bit_set(0) && exponent.num_bits() > 1, "its exponent is not an odd number above 1");
            let normalized = json!({"kty": "RSA", "n": encode(&modulus.to_vec()), "e": encode(&exponent.to_vec())});
            (normalized, &["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"])
        }
        (Some("EC"), Some(curve @ ("P-256" | "P-384" | "P-521"))) => {
            let (curve_id, byte_count, algorithms) = match curve {
                "P-256" => (Nid::X9_62_PRIME256V1, 32, &["ES256"]),
                "P-384" => (Nid::SECP384R1, 48, &["ES384"]),
                _ => (Nid::SECP521R1, 66, &["ES512"]),
            };
            let (x, y, group) = (decode_integer("x")?, decode_integer("y")?, EcGroup::from_curve_name(curve_id)?);
            ensure!(EcKey::from_public_key_affine_coordinates(&group, &x, &y).is_ok(), "its point is not on {curve}");
            let (x, y) = (encode(&x.to_vec_padded(byte_count)?), encode(&y.to_vec_padded(byte_count)?));
            (json!({"kty": "EC", "crv": curve, "x": x, "y": y}), algorithms)
        }
        (Some("OKP"), Some("Ed25519")) => {
            let point = decode_member(key, "x")?;
            ensure!(point.len() == 32, "its \"x\" has {} bytes, expected 32", point.len());
            (json!({"kty": "OKP", "crv": "Ed25519", "x": encode(&point)}), &["EdDSA"])
        }
        (Some("oct"), _) => {
            let secret = decode_member(key, "k")?;
            ensure!(secret.len() >= MIN_SECRET_BYTES, "its \"k\" is shorter than {MIN_SECRET_BYTES} bytes");
            (json!({"kty": "oct", "k": encode(&secret)}), &["HS256", "HS384", "HS512"])
        }
        _ => bail!("its \"kty\" and \"crv\" are none of RSA, EC P-256, P-384, P-521, OKP Ed25519 and oct"),
    };
    if !key["alg"].is_null() {
        let is_supported = algorithms.iter().any(|algorithm| key["alg"] == *algorithm);
        ensure!(is_supported, "its \"alg\" is none of {}", algorithms.join(", "));
        normalized["alg"] = key["alg"].clone();
    }
    if key["kid"].is_string() {
        normalized["kid"] = key["kid"].clone();
    }
    Ok(normalized)
}

/// Also accepts standard base64 and padding, which some providers publish.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text.trim_end_matches(['=', '.']).replace('+', "-").replace('/', "_")).ok()
}

fn decode_member(key: &Value, member: &str) -> Result<Vec<u8>> {
    key[member]
        .as_str()
        .and_then(decode_base64)
        .with_context(|| format!("its \"{member}\" is missing or not base64url"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_rsa_key() -> Value {
        json!({"kty": "RSA", "n": URL_SAFE_NO_PAD.encode([0xc3; 256]), "e": "AQAB", "alg": "RS256", "kid": "1"})
    }

    fn parse_json(json: &Value) -> Result<KeySet> {
        KeySet::parse(json.to_string().as_bytes())
    }

    #[test]
    fn unusable_keys_and_unknown_members_are_dropped() {
        let mut published = create_rsa_key();
        published["n"] = base64::engine::general_purpose::STANDARD.encode([&[0][..], &[0xc3; 256]].concat()).into();
        published["x5c"] = json!(["not a certificate"]);
        let key_set = parse_json(&json!({"keys": [{"kty": "AKP"}, 7, published]})).unwrap();
        assert_eq!(key_set.keys, [create_rsa_key()]);
    }

    #[test]
    fn an_unusable_key_is_rejected_by_its_member() {
        let coordinate = URL_SAFE_NO_PAD.encode([1; 32]);
        for (changes, expected) in [
            (json!({"n": "AQAB"}), "17 bits"),
            (json!({"n": "?"}), "\"n\" is missing or not base64url"),
            (json!({"e": "AQ"}), "exponent"),
            (json!({"use": "enc"}), "\"use\""),
            (json!({"key_ops": ["encrypt"]}), "\"key_ops\""),
            (json!({"alg": "HS256"}), "\"alg\" is none of RS256"),
            (json!({"kty": "rsa"}), "\"kty\""),
            (json!({"kty": "oct", "k": "AQAB"}), "shorter than 32"),
            (json!({"kty": "EC", "crv": "P-256", "x": coordinate, "y": coordinate}), "not on P-256"),
        ] {
            let mut key = create_rsa_key();
            key.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            let error = format!("{:#}", parse_json(&key).unwrap_err());
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn a_corrupted_document_is_rejected_or_normalized() {
        let (document, mut random) = (json!({"keys": [create_rsa_key()]}).to_string(), fastrand::Rng::with_seed(1));
        for _ in 0..2_000 {
            let mut corrupted = document.clone().into_bytes();
            corrupted[random.usize(..document.len())] = random.u8(..);
            if let Ok(key_set) = KeySet::parse(&corrupted) {
                assert_eq!(parse_json(&key_set.to_json()).unwrap(), key_set);
            }
        }
    }
}
