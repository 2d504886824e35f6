//! `make preview`, on files of a producer's samples.

use serde_json::json;
use std::process::{Command, Output};
use wallet_tests::events::*;
use wallet_tests::producers::encode_masstransit;
use wallet_tests::resolve_path;

fn run_preview(samples: &str, mappings: Option<&str>, topic: &str) -> Output {
    let file = std::env::temp_dir().join(format!("wallet samples {:x}.txt", fastrand::u64(..)));
    std::fs::write(&file, samples).unwrap();
    let mut command = Command::new(resolve_path("scripts/demo/preview"));
    let output = command.arg(&file).args(mappings.map(resolve_path)).env("TOPIC", topic).output().unwrap();
    std::fs::remove_file(file).unwrap();
    output
}

#[track_caller]
fn assert_output_contains(output: &Output, parts: &[&str]) {
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    parts.iter().for_each(|part| assert!(stdout.contains(part), "{part} is not in\n{stdout}"));
}

#[test]
fn each_line_gets_its_status_under_its_topic() {
    let good = build_credit(1, [1_00, 2_00, 3_00]);
    let stream = [
        build_payout(2, &[(3, AGENT, 1_00)]),
        good.clone(),
        good.clone(),
        Event::new(MONEY_RECEIVED, format!("\0\0\0\0\u{1}{}", build_credit(4, [0, 0, 10]).payload)),
        build_credit(5, [1, 1, 1]).with_field("/TenantId", ""),
        Event::new(MONEY_RECEIVED, "{\"Id\":\"\0\"}"),
        build_payout(6, &[(7, AGENT, 9_00)]),
        Event::new("other", &good.payload),
        build_referral(8, 1, "", "Pending"),
    ];
    let lines = stream.map(|event| json!({"topic": event.topic, "key": null, "payload": event.payload}).to_string());
    assert_output_contains(
        &run_preview(&lines.join("\n"), None, ""),
        &[
            "other: 0 of 1 would post\n  1 rejected (line 8)\n      WALLET_PAYLOAD_INVALID: ",
            &format!(
                "{MONEY_RECEIVED}: 2 of 5 would post\n  2 would post (lines 2, 4)\n  1 duplicate (line 3)\n  \
                 1 rejected (line 5)\n      WALLET_PAYLOAD_INVALID: TenantId"
            ),
            "  1 rejected (line 6)\n",
            "  1 would post (line 1)\n  1 waiting (line 7)\n      WALLET_BALANCE_NEGATIVE_FORBIDDEN: ",
            "  1 ignored (line 9)\n",
            " AgentCommission    |        1 |    2.10\n",
        ],
    );
}

#[test]
fn the_console_consumers_output_needs_its_topic_and_an_envelope_its_mapping() {
    let samples = [1, 2].map(|number| encode_masstransit(&build_credit(number, [1_00, 2_00, 3_00]), "id")).join("\n");
    let failed = run_preview(&samples, None, "");
    assert!(!failed.status.success());
    assert!(String::from_utf8_lossy(&failed.stderr).contains("line 1 of the events file lacks \"topic\""));
    assert_output_contains(&run_preview(&samples, None, MONEY_RECEIVED), &["0 of 2 would post", "mapping"]);
    assert_output_contains(
        &run_preview(&samples, Some("connect/mappings/masstransit.json"), MONEY_RECEIVED),
        &["2 of 2 would post"],
    );
}

#[test]
fn a_mapping_that_is_refused_is_named_by_its_topic() {
    let failed = run_preview("", Some("connect/schemas/common.json"), "");
    let message = String::from_utf8_lossy(&failed.stderr);
    assert!(!failed.status.success() && message.contains("for the topic $defs, WALLET_PAYLOAD_INVALID"), "{message}");
}
