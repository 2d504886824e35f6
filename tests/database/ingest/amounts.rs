//! Members beside an amount that change its value or its currency.

use serde_json::{Value, json};
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

/// What a referral with `members` in place of its `Amount` would credit, or its error.
fn preview_amount(wallet: &mut Wallet, mut mapping: Value, members: &str) -> String {
    mapping["event"] = json!("referral_accrual");
    let payload = build_referral(1, 1, "", "Approved").with_field("/Amount", "").replace("}", &format!(",{members}}}"));
    wallet.query_scalar(&format!(
        "DO $$ BEGIN PERFORM wallet.set_mapping('t', '{mapping}'); END $$;
         SELECT coalesce(result ->> 'error_code' || ': ' || (result ->> 'detail'), result ->> 'status' || ' ' ||
                         coalesce(jsonb_path_query_first(result, '$.entries[*].change ? (@ > 0)')::text, '0'))
         FROM wallet.preview('t', '{}') result",
        payload.payload
    ))
}

#[track_caller]
fn assert_previews(wallet: &mut Wallet, mapping: &Value, cases: &[(&str, &str)]) {
    for (members, expected) in cases {
        let actual = preview_amount(wallet, mapping.clone(), members);
        assert!(actual.contains(expected), "{members} gave {actual}, expected {expected}");
    }
}

#[test]
fn an_unread_member_that_could_change_an_amount_is_rejected_by_name() {
    let mut wallet = Wallet::install();
    let referral = build_referral(2, 1500_00, "", "Approved");
    for (name, value) in [
        ("scale", "2"),
        ("Exponent", "-2"),
        ("nanos", "5"),
        ("decimal_places", "\"2\""),
        ("valueScale", "2"),
        ("negative", "true"),
        ("unit", "\"Kopecks\""),
    ] {
        let error = wallet.post_event(&referral.with_field(&format!("/Amount/{name}"), value));
        assert!(error.starts_with(&format!("WALLET_PAYLOAD_INVALID: Amount.{name} could change")), "{error}");
    }
    let money = r#"{"Value":1,"CurrencyId":643,"scale":null,"formatted":"1 ₽","unit":"RUB","rate":1.5}"#;
    assert_eq!(wallet.post_event(&referral.with_field("/Amount", money)), "posted");

    let precise = r#""Amount":{"Value":1.50,"CurrencyId":643,"precision":2}"#;
    assert_previews(&mut wallet, &json!({"ignored_members": ["Precision"]}), &[(precise, "postable 1.50")]);
}

#[test]
fn the_objects_around_a_bare_amount_are_checked() {
    assert_previews(
        &mut Wallet::install(),
        &json!({"amounts": "kopecks", "fields": {"Amount": "/reward/sum/minor"}}),
        &[
            (r#""reward":{"sum":{"minor":150050,"currency":"RUB","unit":"kopecks"}},"unit":"12A""#, "postable 1500.50"),
            (r#""reward":{"sum":{"minor":1,"currency":"USD"}}"#, "CURRENCY_MISMATCH: /reward/sum.currency"),
            (r#""reward":{"sum":{"minor":1},"currency_id":840}"#, "CURRENCY_MISMATCH: /reward.currency_id"),
            (r#""reward":{"sum":{"minor":1,"exponent":3}}"#, "/reward/sum.exponent could change the amount"),
        ],
    );
    let mapping = json!({"amounts": "kopecks", "fields": {"Amount": "/deal/fee"}, "ignored_members": ["currency"]});
    assert_previews(&mut Wallet::install(), &mapping, &[(r#""deal":{"currency":"USD","fee":150}"#, "postable 1.50")]);
}

#[test]
fn a_mapped_scale_is_applied_exactly() {
    let mut wallet = Wallet::install();
    let build_amount = |members: &str| format!(r#""Amount":{{"currency":"RUB",{members}}}"#);
    assert_previews(
        &mut wallet,
        &json!({"amounts": "roubles", "fields": {"Money.Scale": "/scale"}}),
        &[
            (&build_amount(r#""value":150050,"scale":2"#), "postable 1500.50"),
            (&build_amount(r#""value":"15005000","scale":"4""#), "postable 1500.50"),
            (&build_amount(r#""value":15,"scale":-2"#), "postable 1500.00"),
            (r#""Amount":150050,"scale":2"#, "postable 1500.50"),
            (&build_amount(r#""value":150051,"scale":3"#), "Amount.value has a fraction of a kopeck"),
            (&build_amount(r#""value":1500.5,"scale":2"#), "Amount.value must be an integer"),
            (&build_amount(r#""value":1,"scale":-99"#), "Amount/scale must be an integer from -38 to 38"),
            (&build_amount(r#""value":150050"#), "Amount/scale is missing"),
        ],
    );
    let defaults = json!({"defaults": {"Money.Scale": 2, "Money.Currency": "RUB"}});
    let cases = [(r#""Amount":{"value":150}"#, "postable 1.50"), (r#""Amount":{"value":1,"ccy":"USD"}"#, "MISMATCH")];
    assert_previews(&mut wallet, &defaults, &cases);
}

#[test]
fn mapped_nanos_are_added_exactly() {
    let build_amount = |members: &str| format!(r#""Amount":{{"currencyCode":"RUB"{members}}}"#);
    assert_previews(
        &mut Wallet::install(),
        &json!({"fields": {"Money.Value": "/units", "Money.Nanos": "/nanos", "Money.Currency": "/currencyCode"}}),
        &[
            (&build_amount(r#","units":"1500","nanos":500000000"#), "postable 1500.50"),
            (&build_amount(r#","units":"1500""#), "postable 1500.00"),
            (&build_amount(r#","nanos":10000000"#), "postable 0.01"),
            (&build_amount(""), "ignored 0"),
            (&build_amount(r#","whole":"1500","nanos":10000000"#), "Amount/units is missing"),
            (&build_amount(r#","units":"1","nanos":1"#), "Amount/nanos has a fraction of a kopeck"),
            (&build_amount(r#","units":"1","nanos":-500000000"#), "opposite sign"),
            (&build_amount(r#","units":"1","nanos":1000000000"#), "Amount/nanos must be an integer from"),
        ],
    );
}
