//! An identity provider's RS256 key, and its key set.

use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;
use wallet_tests::{resolve_path, run_command};

pub struct Provider {
    pub dir: PathBuf,
}

impl Provider {
    pub fn new() -> Self {
        let provider = Self { dir: std::env::temp_dir().join(format!("wallet_provider.{:x}", fastrand::u64(..))) };
        std::fs::create_dir(&provider.dir).unwrap();
        let shell = |line: &str| run_command(Command::new("bash").args(["-euc", line]).current_dir(&provider.dir));
        // As in Keycloak's set, a key for encryption comes first.
        let keys = [("old", "enc", "RSA-OAEP"), ("key", "sig", "RS256")].map(|(name, purpose, algorithm)| {
            shell(&format!("openssl genrsa -out {name}.pem 2048"));
            let modulus = shell(&format!(
                "openssl rsa -in {name}.pem -noout -modulus | cut -d= -f2 | basenc --base16 -d | basenc --base64url -w0 | tr -d ="
            ));
            json!({"kty": "RSA", "kid": name, "use": purpose, "alg": algorithm, "n": modulus, "e": "AQAB"})
        });
        std::fs::write(provider.dir.join("keys.json"), json!({ "keys": keys }).to_string()).unwrap();
        provider
    }

    /// The value of `PGRST_JWT_SECRET`.
    pub fn key_set(&self) -> String {
        format!("@{}", self.dir.join("keys.json").display())
    }

    pub fn sign_token(&self, claims: &Value) -> String {
        run_command(
            Command::new(resolve_path("scripts/demo/token"))
                .env("JWT_KEY", self.dir.join("key.pem"))
                .arg(claims.to_string()),
        )
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.dir);
    }
}
