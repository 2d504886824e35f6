//! Runs docs/connect-your-platform.md, with the test as the platform of its first step.

use crate::provider::Provider;
use serde_json::json;
use std::process::Command;
use wallet_tests::docs::extract_code_blocks;
use wallet_tests::http::VIEW_OWN;
use wallet_tests::{resolve_path, run_command};

const PAGE: &str = "docs/connect-your-platform.md";

#[test]
fn the_page_leads_from_samples_and_a_token_to_the_balance() {
    let provider = Provider::new();
    let topic = "prod.rewards.money-received";
    // As kcat -J prints it.
    let record = json!({"topic": topic, "partition": 0, "offset": 0, "tstype": "create", "ts": 1772694000000_u64,
                        "broker": 1, "key": null, "payload": extract_code_blocks(PAGE, "json")[0]});
    std::fs::write(provider.dir.join("samples.jsonl"), format!("{record}\n")).unwrap();
    let token = provider.sign_token(&json!({
        "aud": ["wallet", "account"], "sub": "a0000000-0000-4000-8000-000000000001", "name": "Агент Один?",
        "realm_access": {"roles": [VIEW_OWN]}}));

    let steps = extract_code_blocks(PAGE, "sh");
    let [_, steps @ .., clear_up] = &steps[..] else { panic!("{PAGE} has too few steps") };
    let script = format!("clear_up() {{\n{clear_up}}}\ntrap clear_up EXIT\n{}", steps.concat());
    let mut shell = Command::new("bash");
    shell.args(["-euc", &script]).current_dir(&provider.dir).env_remove("WALLET_CLUSTER");
    let printed = run_command(shell.env("WALLET", resolve_path("")).env("TOKEN", token));

    let compact = |text: &str| text.split_whitespace().collect::<String>();
    assert!(
        ["0", "1"].iter().all(|posted| printed.contains(&format!("{topic}: {posted} of 1 would post"))),
        "{printed}"
    );
    assert!(printed.contains("\"realm_access\": {"), "{printed}");
    assert!(compact(&printed).ends_with(&compact(&extract_code_blocks(PAGE, "text")[0])), "{printed}");
}
