//! Which tokens are taken, and how they are read.

use crate::provider::Provider;
use crate::{populate, serve};
use serde_json::{Value, json};
use wallet_tests::cluster::{Cluster, build_postgres_command};
use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::read_file;
use wallet_tests::wallet::Wallet;

/// A request to every route that the OpenAPI document has.
fn request_every_route(caller: &HttpClient, document: &Value) -> Vec<(String, Response)> {
    let send_request = |(path, methods): (&String, &Value)| {
        let response = match methods["post"]["consumes"][0].as_str() {
            Some(media) => caller.with_header("Content-Type", media).send("POST", path, Some("a file")),
            None if methods["post"].is_object() => caller.send("POST", path, Some("{}")),
            None => caller.get(&format!("{path}?limit=0")),
        };
        (path.clone(), response)
    };
    document["paths"].as_object().unwrap().iter().map(send_request).chain([("/".to_owned(), caller.get("/"))]).collect()
}

#[test]
fn every_route_refuses_no_token_and_a_token_for_another_service() {
    let (mut wallet, api) = serve();
    let document = api.with_user(AGENT, AGENCY, &[]).get("/").json();
    let claims = |aud: Value| {
        let mut claims =
            json!({"sub": AGENT.to_string(), "permissions": [VIEW_OWN, TEAM_VIEW, VIEW_ALL, ADJUST, MANAGE]});
        if !aud.is_null() {
            claims["aud"] = aud;
        }
        claims
    };
    let assert_unauthorized = |caller: HttpClient, expected_cause: &str| {
        for (path, response) in request_every_route(&caller, &document) {
            assert_eq!(response.get_error_code(), "401 WALLET_FORBIDDEN", "{path}");
            assert!(
                response.text().contains(expected_cause) && response.headers["WWW-Authenticate"] == "Bearer",
                "{path}"
            );
        }
    };
    assert_unauthorized(api.with_token(None), "no token");
    assert_unauthorized(api.with_claims(&claims(json!("crm"))), "wallet.set_claims");
    assert_unauthorized(api.with_claims(&json!({"wallet_role": "wallet_monitor", "aud": "crm"})), "wallet.set_claims");
    assert_eq!(api.with_claims(&claims(Value::Null)).get("/my_wallet").status, 200);

    wallet.connect_as("wallet_operator").execute(r#"SELECT wallet.set_claims('{"audience": "wallet"}')"#);
    assert_unauthorized(api.with_token(None), "no token");
    assert_unauthorized(api.with_claims(&json!({"wallet_role": "wallet_monitor"})), "wallet.set_claims");
    for aud in [Value::Null, json!("crm"), json!("wallets"), json!(["crm", "Wallet"])] {
        assert_unauthorized(api.with_claims(&claims(aud)), "wallet.set_claims");
    }
    for aud in [json!("wallet"), json!(["crm", "wallet"])] {
        assert_eq!(api.with_claims(&claims(aud.clone())).get("/my_wallet").status, 200);
        assert_eq!(
            api.with_claims(&json!({"wallet_role": "wallet_monitor", "aud": aud})).get("/rpc/metrics").status,
            200
        );
    }

    // The routes check for themselves, as they must behind the configuration of 0.1.0.
    let mut session = wallet.connect();
    session.execute(&format!("SET request.jwt.claims = '{}'", claims(json!("crm"))));
    for sql in ["TABLE wallet_api.my_wallet", "TABLE wallet_api.platform_ledger", "SELECT wallet_api.metrics()"] {
        assert!(session.expect_error(sql).message().contains("wallet.set_claims"), "{sql}");
    }
    wallet.execute("SELECT wallet.set_claims(NULL)");
    assert_eq!(api.with_claims(&claims(Value::Null)).get("/my_wallet").status, 200);
    assert_eq!(
        wallet.query_rows("SELECT login FROM wallet.operator_log WHERE action = 'set_claims' ORDER BY id"),
        ["wallet_operator", "postgres"]
    );
}

#[test]
fn the_example_settings_read_their_providers_tokens() {
    let mut wallet = Wallet::install();
    populate(&mut wallet);
    let (provider, other_provider) = (Provider::new(), Provider::new());
    let (user, company, both) = (AGENT.to_string(), AGENCY.to_string(), json!([VIEW_OWN, TEAM_VIEW]));
    let entra: Value = serde_json::from_str(&read_file("postgrest/claims/entra-id.json")).unwrap();
    let keycloak = json!({
        "iss": "https://sso.example.com/realms/main", "aud": ["wallet", "account"], "typ": "Bearer", "azp": "portal",
        "sub": user, "tenant_id": company, "realm_access": {"roles": ["offline_access", VIEW_OWN, TEAM_VIEW]},
        "resource_access": {"account": {"roles": [VIEW_ALL]}}, "scope": "openid profile", "name": "Агент Один"});
    let identity_server = json!({
        "iss": "https://id.example.com", "aud": "wallet", "client_id": "portal", "idp": "local", "amr": ["pwd"],
        "sub": user.to_uppercase(), "company_id": company, "scope": ["openid"], "role": ["Agent", "Manager"], "permission": both});
    let entra_id = json!({
        "iss": entra["issuer"], "aud": entra["audience"], "sub": "kPq1n0Zx7w-Yd3_pairwise", "oid": user, "ver": "2.0",
        "company_id": company, "roles": both, "scp": VIEW_ALL});
    let api = Postgrest::start_with(&wallet, &wallet.url(), &[("PGRST_JWT_SECRET", &*provider.key_set())]);
    for (name, claims) in [("keycloak", keycloak), ("identityserver", identity_server), ("entra-id", entra_id)] {
        wallet.execute(&format!("SELECT wallet.set_claims('{}')", read_file(&format!("postgrest/claims/{name}.json"))));
        let caller = api.with_token(Some(provider.sign_token(&claims)));
        assert_eq!(caller.get_rows("/my_wallet?select=balance"), ["\"600008.50\"", "\"50000.00\""], "{name}");
        assert_eq!(caller.get_rows("/agency_wallet?select=balance"), ["\"269999.50\""], "{name}");
        assert_eq!(caller.get("/platform_accounts").get_error_code(), "403 WALLET_FORBIDDEN", "{name}");
        assert_eq!(api.with_token(Some(other_provider.sign_token(&claims))).get("/my_wallet").status, 401, "{name}");
        assert_eq!(api.with_token(None).get("/my_wallet").status, 401, "{name}");
        let mut other_tenant = claims;
        other_tenant["iss"] = json!("https://login.example.com/another-tenant");
        let status = api.with_token(Some(provider.sign_token(&other_tenant))).get("/my_wallet").status;
        assert_eq!(status, if name == "entra-id" { 401 } else { 200 });
    }
}

#[test]
fn permissions_are_an_array_one_string_or_a_scope() {
    let (mut wallet, api) = serve();
    wallet.execute(r#"SELECT wallet.set_claims('{"permissions": "/https:~1~1example.com~1scope"}')"#);
    for (scope, read) in [(json!(["a", VIEW_OWN]), 2), (json!(VIEW_OWN), 1), (json!(format!("a  {VIEW_OWN} b")), 3)] {
        let claims = json!({"sub": AGENT.to_string(), "https://example.com/scope": scope, "permissions": [VIEW_ALL]});
        let caller = api.with_claims(&claims);
        assert_eq!([caller.get("/my_wallet").status, caller.get("/platform_ledger").status], [200, 403]);
        let seen = caller.get("/rpc/caller").json();
        assert_eq!((&seen["user_id"], seen["permissions"].as_array().unwrap().len()), (&claims["sub"], read));
    }
}

#[test]
fn permissions_may_be_keys_and_a_wildcard_matches_an_only_member() {
    let (mut wallet, api) = serve();
    let cases: Value = serde_json::from_str(&read_file("tests/data/cases/object-claims.json")).unwrap();
    for (name, case) in cases.as_object().unwrap() {
        wallet.execute(&format!("SELECT wallet.set_claims('{}')", case["set_claims"]));
        assert_eq!(api.with_claims(&case["token"]).get(case["route"].as_str().unwrap()).status, 200, "{name}");
    }
    wallet.execute(r#"SELECT wallet.set_claims('{"company": "/organization/*/id"}')"#);
    let claims = json!({
        "organization": {"north": {"id": AGENCY.to_string()}, "south": {"id": OTHER_AGENCY.to_string()}},
        "permissions": {TEAM_VIEW: true, VIEW_ALL: false, ADJUST: null}});
    let caller = api.with_claims(&claims).get("/rpc/caller").json();
    assert_eq!((&caller["company_id"], &caller["permissions"]), (&Value::Null, &json!([TEAM_VIEW])));
}

#[test]
fn set_claims_refuses_what_it_does_not_understand() {
    let mut wallet = Wallet::install();
    for (claims, expected_cause) in [
        ("[]", "JSON object"),
        (r#"{"aud": "wallet"}"#, "aud is not audience"),
        (r#"{"audience": ""}"#, "audience must be a string"),
        (r#"{"audience": ["wallet"]}"#, "audience must be a string"),
        (r#"{"user": "sub"}"#, "user must be a JSON Pointer"),
        (r#"{"permissions": "/a~b"}"#, "permissions must be a JSON Pointer"),
    ] {
        let error = wallet.expect_error(&format!("SELECT wallet.set_claims('{claims}')"));
        assert!(
            error.message().contains(expected_cause) && error.detail() == Some("WALLET_PAYLOAD_INVALID"),
            "{error}"
        );
    }
    assert_eq!(wallet.count_rows("wallet.operator_log"), 0);
}

#[test]
fn no_error_carries_a_backtrace() {
    let mut wallet =
        Wallet::install_on(Cluster::create_with(build_postgres_command().arg("create").env("RUST_BACKTRACE", "1")));
    populate(&mut wallet);
    let api = Postgrest::start(&wallet);
    let caller = api.with_user(ADMIN, AGENCY, &[ADJUST, VIEW_OWN]);
    let mut errors = vec![caller.get("/platform_ledger").text(), caller.call("create_adjustment", &json!({})).text()];
    // An error of Postgres inside the library, and a panic of the library's own.
    errors.push(format!(
        "{:?}",
        wallet.expect_error("SET transaction_read_only = on; SELECT wallet.post_payout_order('{}')")
    ));
    wallet.execute_without_guards("ALTER TABLE wallet.wallet_accounts RENAME version TO renamed");
    errors.push(api.with_user(AGENT, AGENCY, &[VIEW_OWN]).get("/my_transactions").text());
    assert!(errors[2].contains("read-only") && errors[3].contains("renamed"), "{errors:?}");
    assert!(errors.iter().all(|error| !error.contains("0: ") && !error.contains("pgrx")), "{errors:?}");
    assert!(wallet.cluster.read_log().contains("wallet_ext failed at src/"));
}
