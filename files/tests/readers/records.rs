//! The records that an import stages.

use crate::common::*;
use serde_json::{Value, json};
use wallet_core::model::Timestamp;
use wallet_files::extract::build_records;

const AS_OF: Timestamp = Timestamp(1_780_000_000_000_000);

/// `rows` hold the cells from `recipient_type` on, for one commission.
fn build_payloads(extra_titles: &str, rows: &[&str]) -> Result<Vec<Value>, String> {
    let lines = rows.iter().map(|cells| format!("01.03.2026,Commission,{},{cells}\n", format_id(1)));
    let mut rows = read_extract(format!("date,{HEADER},{extra_titles}\n{}", lines.collect::<String>()))?;
    let records = build_records(&mut rows, AS_OF, AS_OF, &|| {})?;
    Ok(records.map(|record| serde_json::from_slice(&record.payload.unwrap()).unwrap()).collect())
}

#[test]
fn a_payload_keeps_its_stored_member_names_and_merges_the_references_of_its_rows() {
    let [deal_id, receipt_id, accrual_id, order_id] = [2, 3, 1, 4].map(format_id);
    let rows = [
        format!(r#"Platform,,1.50,4,"№ 7/""А""\",{deal_id},,{accrual_id},{}"#, format_id(0).replace(['4', '8'], "0")),
        format!("Agent,{USER_ID},2.00,,,{deal_id},{receipt_id},,{order_id}"),
    ];
    let titles = "version,reference,deal_id,receipt_id,accrual_id,payout_order_id";
    let expected = json!({
        "Kind": "Commission", "SourceId": format_id(1), "Version": 4, "AsOf": AS_OF.0, "Reference": r#"№ 7/"А"\"#,
        "DealId": deal_id, "ReceiptId": receipt_id, "AccrualId": accrual_id, "PayoutOrderId": order_id,
        "Rows": [
            {"AccountKind": "PlatformRevenue", "Amount": "1.50"},
            {"AccountKind": "AgentCommission", "Amount": "2.00", "HolderId": USER_ID},
        ],
    });
    assert_eq!(build_payloads(titles, &[&rows[0], &rows[1]]), Ok(vec![expected]));
    let payloads = build_payloads(titles, &["Platform,,1.50"]).unwrap();
    assert_eq!(payloads[0].as_object().unwrap().len(), 4, "absent members are omitted");
}

#[test]
fn rows_of_one_source_that_disagree_are_rejected_by_line() {
    for title in ["version", "reference", "deal_id", "receipt_id", "accrual_id", "payout_order_id"] {
        let [first, second] =
            [1, 2].map(|number| if title.ends_with("id") { format_id(number) } else { number.to_string() });
        let rows = [format!("Platform,,1.00,{first}"), format!("Agent,{USER_ID},1.00,{second}")];
        assert_eq!(
            build_payloads(title, &[&rows[0], &rows[1]]).unwrap_err(),
            format!("line 3 of the extract: its source, which starts on line 2, has more than one {title}")
        );
    }
    let rows = [format!("Agent,{USER_ID},1"), format!("Agent,{},1", format_id(5))];
    assert_eq!(
        build_payloads("", &[&rows[0], &rows[1]]).unwrap_err(),
        "line 2 of the extract: its source has another recipient of the same type, on line 3"
    );
}

#[test]
fn a_reference_has_up_to_200_characters_and_an_id_is_a_guid() {
    let build = |title, value: &str| build_payloads(title, &[&format!("Platform,,1.00,{value}")]);
    assert_eq!(build("reference", &"я".repeat(200)).unwrap()[0]["Reference"], "я".repeat(200));
    assert_eq!(
        build("reference", &"я".repeat(201)).unwrap_err(),
        "line 2 of the extract: reference has more than the limit of 200 characters"
    );
    assert_eq!(build("reference", "\"№\u{a0}5\nA\"").unwrap()[0]["Reference"], "№ 5 A");
    assert!(build("reference", "\u{1b}[32m5").unwrap_err().ends_with("reference has an unreadable character"));
    assert!(build("deal_id", "D-17").unwrap_err().starts_with("line 2 of the extract: deal_id is not a GUID"));
}
