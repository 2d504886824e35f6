//! Reads the caller from the claims of a token, whose signature PostgREST has checked.

use crate::pg::session;
use pgrx::{JsonB, pg_extern};
use serde_json::{Value, json};
use uuid::Uuid;

/// `{user_id, company_id, permissions}`, or `{refusal}`. `settings` is what `wallet.set_claims` stored.
/// A claim of the wrong shape grants nothing, and raises nothing.
#[pg_extern(sql = false)]
fn read_token(settings: JsonB) -> JsonB {
    let claims = session::get_setting(c"request.jwt.claims").and_then(|text| serde_json::from_slice(&text).ok());
    let (JsonB(settings), claims): (_, Value) = (settings, claims.unwrap_or_default());
    if let Some(error) = find_error(&settings, &claims) {
        return JsonB(json!({ "refusal": error }));
    }
    let get_claim = |key: &str, default: &str| resolve_pointer(&claims, settings[key].as_str().unwrap_or(default));
    let parse_id = |claim: Option<&Value>| Uuid::try_parse(claim?.as_str()?).ok().filter(|id| !id.is_nil());
    let mut permissions: Vec<&str> = match get_claim("permissions", "/permissions") {
        Some(Value::String(scope)) => scope.split_whitespace().collect(),
        Some(Value::Array(list)) => list.iter().filter_map(Value::as_str).collect(),
        // A key that is set to false or null grants nothing.
        Some(Value::Object(members)) => {
            let granted = members.iter().filter(|(_, value)| !matches!(value, Value::Bool(false) | Value::Null));
            granted.map(|(name, _)| name.as_str()).collect()
        }
        _ => Vec::new(),
    };
    permissions.retain(|permission| !permission.contains('\0'));
    JsonB(json!({
        "user_id": parse_id(get_claim("user", "/sub")),
        "company_id": parse_id(get_claim("company", "/company_id")),
        "permissions": permissions,
    }))
}

/// Resolves a JSON Pointer in which `*` matches an object's only member. With several members it matches none.
fn resolve_pointer<'a>(claims: &'a Value, pointer: &str) -> Option<&'a Value> {
    pointer.split('/').skip(1).try_fold(claims, |value, token| match (token, value) {
        ("*", Value::Object(members)) => members.values().next().filter(|_| members.len() == 1),
        _ => value.pointer(&format!("/{token}")),
    })
}

fn find_error(settings: &Value, claims: &Value) -> Option<&'static str> {
    // This is all that PostgREST passes on for a request without a token.
    let is_anonymous_role = |(name, value): (&String, &Value)| name == "role" && value == "wallet_web";
    let (audience, token_audience) = (&settings["audience"], &claims["aud"]);
    if claims.as_object().is_none_or(|claims| claims.iter().all(is_anonymous_role)) {
        Some("the request has no token")
    } else if audience.is_null() && !token_audience.is_null() {
        Some("the token has an aud, and the wallet has no audience yet: give it one with wallet.set_claims")
    } else if token_audience != audience
        && !token_audience.as_array().is_some_and(|token_audience| token_audience.contains(audience))
    {
        Some("the token's aud does not include the audience that was given to wallet.set_claims")
    } else if !settings["issuer"].is_null() && settings["issuer"] != claims["iss"] {
        Some("the token's iss is not the issuer that was given to wallet.set_claims")
    } else {
        None
    }
}
