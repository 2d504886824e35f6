//! The OpenAPI document, and the TypeScript types that are generated from it.

use crate::access::LISTS;
use crate::serve;
use serde_json::{Value, json};
use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::{read_file, resolve_path};

fn list_members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Checks an answer against what the document says of its route.
#[track_caller]
pub fn assert_documented(document: &Value, method: &str, path: &str, response: &Response) {
    let responses = &document["paths"][path][method]["responses"];
    let listed = &responses[response.status.to_string()];
    assert!(listed.is_object() || response.status >= 400, "{method} {path} gave {}", response.status);
    if response.status == 204 {
        return;
    }
    let mut schema = if listed.is_object() { listed } else { &responses["default"] }["schema"].clone();
    schema["definitions"] = document["definitions"].clone();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.enable_format_assertions();
    compiler.add_resource("file:///answer.json", convert_to_json_schema(schema)).unwrap();
    let index = compiler.compile("file:///answer.json", &mut schemas).unwrap();
    schemas.validate(&response.json(), index).unwrap_or_else(|error| panic!("{path}: {error:#}"));
}

fn convert_to_json_schema(swagger: Value) -> Value {
    let Value::Object(object) = swagger else { return swagger };
    let schema: Value = object.into_iter().map(|(key, value)| (key, convert_to_json_schema(value))).collect();
    if schema["x-nullable"] == true { json!({"anyOf": [schema, {"type": "null"}]}) } else { schema }
}

#[test]
fn the_document_tells_what_each_route_takes_and_returns() {
    let (mut wallet, api) = serve();
    let caller = api.with_user(AGENT, AGENCY, &[VIEW_OWN, TEAM_VIEW, VIEW_ALL, ADJUST, MANAGE]);
    let document = caller.with_header("Accept", "application/openapi+json").get("/").json();
    assert_eq!(document["info"]["title"], "Commission wallet");
    let methods =
        |path: &str| list_members(&document["paths"][path]).map(|(method, _)| method.as_str()).collect::<Vec<_>>();
    for (path, _) in LISTS {
        assert_eq!(methods(path), ["get"]);
        assert_documented(&document, "get", path, &caller.get(path));
        let columns = &document["definitions"][&path[1..]]["properties"];
        assert!(list_members(columns).all(|(_, column)| column["description"].is_string()), "{columns}");
    }
    assert!(
        list_members(&document["paths"])
            .flat_map(|(_, path)| list_members(path))
            .all(|(_, it)| it["summary"].is_string())
    );
    assert_documented(&document, "get", "/rpc/caller", &caller.get("/rpc/caller"));

    assert_eq!(methods("/rpc/create_adjustment"), ["post"]);
    let account = wallet.get_account_id("AgentCommission", OTHER_AGENT);
    let valid = json!({"account_id": account, "amount": "1", "reason": "r", "idempotency_key": "k"});
    let required = &document["paths"]["/rpc/create_adjustment"]["post"]["parameters"][0]["schema"]["required"];
    assert!(required.as_array().unwrap().contains(&json!("idempotency_key")));
    for name in required.as_array().unwrap() {
        let mut incomplete = valid.clone();
        incomplete.as_object_mut().unwrap().remove(name.as_str().unwrap()).unwrap();
        let response = caller.call("create_adjustment", &incomplete);
        assert_eq!(response.status, 400, "{name}");
        assert_documented(&document, "post", "/rpc/create_adjustment", &response);
    }
    let response = caller.call("create_adjustment", &valid);
    assert_eq!(response.status, 200);
    assert_documented(&document, "post", "/rpc/create_adjustment", &response);
}

fn format_typescript(document: &Value, schema: &Value, indent: &str) -> String {
    if let Some(name) = schema["$ref"].as_str() {
        return format_typescript(document, document.pointer(&name[1..]).unwrap(), indent);
    }
    let inner = format!("{indent}  ");
    let field = |(name, field): (&String, &Value)| {
        let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        format!("{inner}{name}{}: {}\n", if required { "" } else { "?" }, format_typescript(document, field, &inner))
    };
    let name = match (schema["type"].as_str(), schema["enum"].as_array()) {
        (_, Some(values)) => values.iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
        (Some("object"), _) if list_members(&schema["properties"]).count() == 0 => "Record<string, never>".to_owned(),
        (Some("object"), _) => {
            format!("{{\n{}{indent}}}", list_members(&schema["properties"]).map(field).collect::<String>())
        }
        (Some("array"), _) => format!("{}[]", format_typescript(document, &schema["items"], indent)),
        (Some("integer"), _) => "number".to_owned(),
        (Some(name), _) => name.to_owned(),
        (None, _) if schema.is_null() => "null".to_owned(),
        (None, _) => return "unknown".to_owned(),
    };
    if schema["x-nullable"] == true { name + " | null" } else { name }
}

/// postgrest-js sends and reads only JSON, so the routes of raw files are left out.
fn generate_types(document: &Value) -> String {
    let (mut views, mut functions) = (String::new(), String::new());
    let entry = |name: &str, operation: &Value, parts: [(&str, String); 2]| {
        let parts = parts.map(|(part, text)| format!("        {part}: {text}\n")).concat();
        let summary = operation["summary"].as_str().unwrap().replace('\n', " ");
        format!("      /** {summary} */\n      {name}: {{\n{parts}      }}\n")
    };
    let format_type = |schema: &Value| format_typescript(document, schema, "        ");
    for (path, methods) in list_members(&document["paths"]) {
        let post = &methods["post"];
        match path.strip_prefix("/rpc/") {
            None => {
                let row = format_type(&document["definitions"][&path[1..]]);
                views += &entry(&path[1..], &methods["get"], [("Row", row), ("Relationships", "[]".to_owned())]);
            }
            Some(name) if post["produces"][0] == "application/json" && post["consumes"].is_null() => {
                let (arguments, answer) = (&post["parameters"][0]["schema"], &post["responses"]["200"]["schema"]);
                functions += &entry(name, post, [("Args", format_type(arguments)), ("Returns", format_type(answer))]);
            }
            Some(_) => {}
        }
    }
    format!(
        "// The types of wallet_api, for postgrest-js. tests/http/openapi.rs generates this file from the schema.\n\n\
         export type Database = {{\n  wallet_api: {{\n    Tables: Record<never, never>\n    \
         Views: {{\n{views}    }}\n    Functions: {{\n{functions}    }}\n  }}\n}}\n"
    )
}

#[test]
fn the_typescript_types_are_those_of_the_schema() {
    let (_wallet, api) = serve();
    let types = generate_types(&api.with_user(AGENT, AGENCY, &[]).get("/").json());
    if types != read_file("postgrest/wallet-api.ts") {
        std::fs::write(resolve_path("target/wallet-api.ts"), types).unwrap();
        panic!("wallet_api has changed; if that is meant, copy target/wallet-api.ts over postgrest/wallet-api.ts");
    }
}
