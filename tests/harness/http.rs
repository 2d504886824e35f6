//! A real PostgREST in front of a wallet, and HTTP clients with tokens.

use crate::wallet::Wallet;
use crate::{parse_variable, resolve_path, run_command};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;
use ureq::http::{HeaderMap, HeaderValue, Request};
use uuid::Uuid;

pub const VIEW_OWN: &str = "wallet.balance.view-own";
pub const TEAM_VIEW: &str = "wallet.team.view";
pub const VIEW_ALL: &str = "wallet.accounts.view-all";
pub const ADJUST: &str = "wallet.accounts.adjust";
pub const MANAGE: &str = "wallet.operations.manage";

pub struct Postgrest {
    pub url: String,
    pub secret: String,
    directory: PathBuf,
}

impl Postgrest {
    pub fn start(wallet: &Wallet) -> Self {
        Self::start_on(wallet, &wallet.url())
    }

    /// Serves from `server_url`, which may be a standby of the wallet's.
    pub fn start_on(wallet: &Wallet, server_url: &str) -> Self {
        Self::start_with(wallet, server_url, &[])
    }

    /// With these `PGRST_` variables over the shipped configuration.
    pub fn start_with(wallet: &Wallet, server_url: &str, variables: &[(&str, &str)]) -> Self {
        let directory = std::env::temp_dir().join(format!("wallet_postgrest.{:x}", fastrand::u64(..)));
        let stdout = run_command(
            Command::new(resolve_path("scripts/servers/postgrest"))
                .envs(variables.iter().copied())
                .arg("start")
                .arg(&directory)
                .args([&wallet.url(), server_url]),
        );
        Self {
            url: parse_variable(&stdout, "POSTGREST_URL").to_owned(),
            secret: parse_variable(&stdout, "JWT_SECRET").to_owned(),
            directory,
        }
    }

    pub fn sign_token(&self, claims: &Value) -> String {
        run_command(
            Command::new(resolve_path("scripts/demo/token")).env("JWT_SECRET", &self.secret).arg(claims.to_string()),
        )
    }

    pub fn with_token(&self, token: Option<String>) -> HttpClient {
        HttpClient {
            url: self.url.clone(),
            headers: token.map(|token| ("Authorization", format!("Bearer {token}"))).into_iter().collect(),
            agent: ureq::Agent::config_builder().http_status_as_error(false).build().into(),
        }
    }

    pub fn with_claims(&self, claims: &Value) -> HttpClient {
        self.with_token(Some(self.sign_token(claims)))
    }

    pub fn with_user(&self, user: Uuid, company: Uuid, permissions: &[&str]) -> HttpClient {
        self.with_claims(
            &json!({"sub": user.to_string(), "company_id": company.to_string(), "permissions": permissions}),
        )
    }
}

impl Drop for Postgrest {
    fn drop(&mut self) {
        let _ = Command::new(resolve_path("scripts/servers/postgrest")).arg("stop").arg(&self.directory).status();
    }
}

#[derive(Clone)]
pub struct HttpClient {
    url: String,
    headers: Vec<(&'static str, String)>,
    agent: ureq::Agent,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    /// The status and the `WALLET_` code of an error response, whose message must start with that code too.
    #[track_caller]
    pub fn get_error_code(&self) -> String {
        let error = self.json();
        let code = error["details"].as_str().unwrap_or_else(|| panic!("{} {error}", self.status));
        assert!(error["message"].as_str().is_some_and(|it| it.starts_with(&format!("{code}: "))), "{error}");
        format!("{} {code}", self.status)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }
}

impl HttpClient {
    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        Self { headers: [&self.headers[..], &[(name, value.to_owned())]].concat(), ..self.clone() }
    }

    pub fn call(&self, function: &str, arguments: &Value) -> Response {
        self.send("POST", &format!("/rpc/{function}"), Some(&arguments.to_string()))
    }

    pub fn send(&self, method: &str, path: &str, body: Option<&str>) -> Response {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let response = match body {
            Some(body) => {
                let headers = request.headers_mut().expect("a request");
                headers.entry("Content-Type").or_insert(HeaderValue::from_static("application/json"));
                self.agent.run(request.body(body).expect("a request"))
            }
            None => self.agent.run(request.body(()).expect("a request")),
        };
        let (head, mut body) = response.expect("a response").into_parts();
        Response {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.with_config().read_to_vec().expect("a body"),
        }
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, None)
    }

    /// The rows of a request that must succeed, with their values as JSON and joined by `|`.
    #[track_caller]
    pub fn get_rows(&self, path: &str) -> Vec<String> {
        let response = self.get(path);
        assert_eq!(response.status, 200, "{path}: {}", response.text());
        let format_row =
            |row: &Value| row.as_object().expect("a row").values().map(Value::to_string).collect::<Vec<_>>().join("|");
        response.json().as_array().expect("rows").iter().map(format_row).collect()
    }
}
