//! Spellings that read alike, and input that is refused.

use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::wallet::Wallet;

fn lower_first_letters(event: &Event) -> Event {
    let mut after_quote = false;
    let lower = |letter: char| {
        if std::mem::replace(&mut after_quote, letter == '"') { letter.to_ascii_lowercase() } else { letter }
    };
    Event::new(&event.topic, event.payload.chars().map(lower).collect::<String>())
}

#[test]
fn every_spelling_is_the_same_event() {
    let mut wallet = Wallet::install();
    let canonical = [
        build_credit(1, [1_50, 1_50, 1_50]),
        build_adjustment(1, 4, [1_50, 1_50], 1),
        build_referral(2, 1_50, "Pending", "Approved"),
        build_payout(3, &[(4, AGENT, 1_50)]),
    ];
    wallet.insert_events(&canonical);
    for event in &canonical {
        let mut spellings = vec![
            lower_first_letters(event),
            Event::new(&event.topic, event.payload.to_uppercase().replace("NULL", "null")),
            event.replace("abcdefab", "ABCDEFAB"),
            event.replace(r#","CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}"#, ""),
            event.with_field("/Extra", r#"{"Id":[1e999,{"Value":"x"}]}"#),
            event.replace(":643", ":\"643\""),
            event.replace(",", " ,\r\n\t"),
            event.replace("Value", "\\u0056alue"),
        ];
        spellings.extend(
            ["1.5", "1.5000", "\"1.50\"", "15e-1", "\"0.015E+2\"", "1.500000000000000000000000000000000000"]
                .map(|amount| event.replace("1.50", amount)),
        );
        for spelling in &spellings {
            assert_eq!(wallet.post_event(spelling), "duplicate", "{}", spelling.payload);
        }
        spellings.push(Event::new(&event.topic, format!("\u{feff} {}\r\n", event.payload)));
        wallet.execute("BEGIN");
        let before = wallet.query_scalar("SELECT duplicates FROM wallet.ledger_state");
        wallet.insert_events(&spellings);
        assert_eq!(
            wallet.query_scalar(&format!("SELECT duplicates - {before} FROM wallet.ledger_state")),
            spellings.len().to_string()
        );
        wallet.execute("COMMIT");
    }
    assert_eq!((wallet.count_rows("wallet.ledger_transactions"), wallet.list_dead_letters().len()), (4, 0));
}

#[test]
fn bad_input_gets_its_code_and_names_the_field() {
    let nil = "\"00000000-0000-0000-0000-000000000000\"";
    let (credit, adjustment) = (build_credit(1, [1_00, 2_00, 3_00]), build_adjustment(1, 2, [2_00, 3_00], 1_00));
    let (referral, payout) = (build_referral(2, 1_00, "Pending", "Approved"), build_payout(3, &[(4, AGENT, 1_00)]));
    let cases = [
        (credit.with_field("/Id", ""), "PAYLOAD_INVALID: Id is missing"),
        (credit.with_field("/Id", "7"), "PAYLOAD_INVALID: Id must be a GUID"),
        (credit.with_field("/Id", nil), "PAYLOAD_INVALID: Id is the all-zero"),
        (credit.with_field("/id", &format!("\"{}\"", build_id(2))), "PAYLOAD_INVALID: Id is given twice"),
        (credit.with_field("/DealId", "\"deal\""), "PAYLOAD_INVALID: DealId"),
        (credit.with_field("/TenantId", nil), "ACCOUNT_HOLDER_INVALID: TenantId"),
        (credit.with_field("/CommissionAmount", "6"), "PAYLOAD_INVALID: CommissionAmount must be a JSON object"),
        (credit.with_field("/CommissionAmount/Value", "6.01"), "DISTRIBUTION_SUM_MISMATCH: Distributions"),
        (
            credit.with_field("/CommissionAmount/Value", "\"6,00\""),
            "PAYLOAD_INVALID: CommissionAmount.Value must be a number",
        ),
        (credit.with_field("/CommissionAmount/Value", "1e16"), "AMOUNT_INVALID: CommissionAmount.Value does not fit"),
        (
            credit.with_field("/CommissionAmount/CurrencyId", ""),
            "PAYLOAD_INVALID: CommissionAmount.CurrencyId is missing",
        ),
        (credit.replace("643", "840"), "CURRENCY_MISMATCH: CommissionAmount.CurrencyId"),
        (
            credit.with_field("/Distributions/1/Amount/CurrencyId", "840"),
            "CURRENCY_MISMATCH: Distributions[1].Amount.CurrencyId",
        ),
        (
            credit.with_field("/Distributions/2/Amount/Value", "3.001"),
            "AMOUNT_INVALID: Distributions[2].Amount.Value has a fraction",
        ),
        (
            credit.with_field("/Distributions/0/Amount/Value", "-1"),
            "AMOUNT_INVALID: Distributions[0].Amount is negative",
        ),
        (credit.with_field("/Distributions", "{}"), "PAYLOAD_INVALID: Distributions must be an array"),
        (credit.with_field("/Distributions/0", ""), "UNKNOWN_ENUM: Distributions must have exactly one"),
        (credit.replace("\"Agency\"", "\"Platform\""), "UNKNOWN_ENUM: Distributions must have exactly one"),
        (credit.replace("\"Agency\"", "\"Broker\""), "UNKNOWN_ENUM: Distributions[1].RecipientType"),
        (
            credit.with_field("/Distributions/2/RecipientUserId", "null"),
            "UNKNOWN_ENUM: Distributions[2].RecipientUserId",
        ),
        (
            credit.with_field("/Distributions/2/RecipientUserId", nil),
            "ACCOUNT_HOLDER_INVALID: Distributions[2].RecipientUserId",
        ),
        (Event::new(MONEY_RECEIVED, "[]"), "PAYLOAD_INVALID: the payload must be a JSON object"),
        (Event::new(MONEY_RECEIVED, "null"), "PAYLOAD_INVALID: the payload must be a JSON object"),
        (
            credit.with_field("/Padding", &format!("\"{}\"", "x".repeat(8 << 20))),
            "PAYLOAD_INVALID: the payload is over the limit",
        ),
        (adjustment.with_field("/NewAgentAmount/Value", "4.01"), "DISTRIBUTION_SUM_MISMATCH: NewAgencyAmount"),
        (adjustment.with_field("/OldAgentAmount/CurrencyId", "978"), "CURRENCY_MISMATCH: OldAgentAmount"),
        (adjustment.with_field("/Version", "2.5"), "PAYLOAD_INVALID: Version"),
        (adjustment.with_field("/Reason", ""), "PAYLOAD_INVALID: Reason is missing"),
        (referral.with_field("/ToStatus", ""), "PAYLOAD_INVALID: ToStatus is missing"),
        (referral.with_field("/ToStatus", "\"Frozen\""), "UNKNOWN_ENUM: ToStatus"),
        (payout.with_field("/ToStatus", "null"), "PAYLOAD_INVALID: ToStatus is missing"),
        (payout.with_field("/Kind", "\"AgencyCommission\""), "UNKNOWN_ENUM: Kind"),
        (payout.with_field("/Items", "[]"), "PAYLOAD_INVALID: Items"),
        (payout.with_field("/Items/0/RecipientUserId", nil), "ACCOUNT_HOLDER_INVALID: Items[0].RecipientUserId"),
        (
            wallet_tests::events::build_payout(3, &vec![(4, AGENT, 1); 10_001]),
            "PAYLOAD_INVALID: Items is over the limit of 10,000",
        ),
    ];
    let mut wallet = Wallet::install();
    for (event, expected) in &cases {
        let error = wallet.post_event(event);
        assert!(error.starts_with(&format!("WALLET_{expected}")), "{error} should be {expected}");
        wallet.insert_events(std::slice::from_ref(event));
        let dead_letter = wallet.query_scalar(
            "SELECT state, error_code || ': ' || detail, payload FROM wallet.dead_letters ORDER BY id DESC LIMIT 1",
        );
        assert!(dead_letter == format!("rejected|{error}|{}", event.payload), "{expected} is not kept whole");
    }
    assert_eq!(
        wallet.expect_error("SELECT wallet.post_payout_order(NULL)").message(),
        "WALLET_PAYLOAD_INVALID: argument event must not be null"
    );
    assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 0);
}

#[test]
fn a_text_over_its_limit_is_refused_unless_its_event_has_posted_already() {
    let text = |length| format!("\"{}\"", "я".repeat(length));
    let build_with_reason = |version, length| {
        build_adjustment(1, version, [7 - version, 3 + version], 1).with_field("/Reason", &text(length))
    };
    let build_with_name = |length| build_user_display(AGENT, "", None, 1).with_field("/DisplayName", &text(length));
    let mut wallet = Wallet::install_release("0.1.0");
    wallet.insert_events(&[build_credit(1, [0, 5, 5]), build_with_reason(2, 100_000)]);
    wallet.upgrade();
    assert_eq!(wallet.post_event(&build_with_reason(2, 100_000)), "duplicate");
    wallet.insert_events(&[
        build_with_reason(2, 100_000),
        build_with_reason(3, 2000),
        build_with_reason(4, 2001),
        build_with_name(500),
        build_with_name(501),
    ]);
    assert_eq!(
        wallet.query_rows("SELECT detail FROM wallet.dead_letters ORDER BY id"),
        ["Reason is over the limit of 2000 characters", "DisplayName is over the limit of 500 characters"]
    );
    assert_eq!((wallet.count_rows("wallet.ledger_transactions"), wallet.count_rows("wallet.roster")), (3, 1));
    wallet.assert_invariants();
}

#[test]
fn an_order_of_ten_thousand_items_posts() {
    let mut wallet = Wallet::install();
    let items: Vec<_> = (1..=10_000).map(|item| (item, AGENT, 1)).collect();
    wallet.insert_events(&[build_payout(1, &items), build_credit(1, [0, 0, 100_00])]);
    assert_eq!(wallet.get_balances_by_kind(), ["AgentCommission|0.00", "PlatformSettlement|0.00"]);
    wallet.assert_invariants();
}

#[test]
fn another_contract_version_posts_with_a_warning_and_a_count() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_credit(1, [1, 1, 1]).with_field("/ContractVersion", "1"),
        build_credit(2, [1, 1, 1]).with_field("/contractVersion", "2"),
    ]);
    wallet.execute(&format!(
        "INSERT INTO wallet.inbox (topic, payload, contract_version) VALUES ('{MONEY_RECEIVED}', '{}', 3)",
        build_credit(3, [1, 1, 1]).payload
    ));
    assert_eq!(
        wallet.query_rows("SELECT contract_version FROM wallet.ledger_transactions ORDER BY seq"),
        ["1", "2", "3"]
    );
    assert_eq!(wallet.query_scalar("SELECT contract_version_warnings FROM wallet.ledger_state"), "2");
    assert!(wallet.cluster.read_log().contains("WARNING:  WALLET_CONTRACT_VERSION: 1 event"));
}

#[test]
fn amounts_and_reasons_stay_out_of_errors_and_the_server_log() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [0, 0, 7654321_11]));
    let overdraft = build_payout(2, &[(3, AGENT, 7654321_12)]).payload;
    let mistyped = build_adjustment(1, 2, [0, 1], 0)
        .with_field("/Reason", "\"secret 7654321\"")
        .with_field("/Version", "7654321.5")
        .payload;
    for sql in [
        format!("SELECT wallet.post_payout_order('{overdraft}')"),
        format!("DO $$ BEGIN PERFORM wallet.post_distribution_adjustment('{mistyped}'); END $$"),
        "UPDATE wallet.wallet_accounts SET balance_value = 7654321".to_owned(),
    ] {
        let error = format!("{:?}", wallet.expect_error(&sql));
        assert!(error.contains("WALLET_") && !error.contains("7654321"), "{error}");
    }
    let warned = build_credit(4, [0, 0, 7654321_13]).with_field("/ContractVersion", "2").payload;
    wallet.execute(&format!("DO $$ BEGIN PERFORM wallet.post_commission_credit('{warned}'); END $$"));
    wallet.expect_error("SELECT 'other statements are still logged', 1 / 0");
    let log = wallet.cluster.read_log();
    assert!(!log.contains("7654321") && log.contains("other statements are still logged"));
}

#[test]
fn mutated_payloads_never_raise_or_unbalance() {
    const SPLICES: [&str; 14] = [
        "\0",
        "\"",
        "{",
        "]",
        ",",
        "-",
        "null",
        "1e400",
        "99999999999999999",
        ".001",
        "\\u0000",
        "\\ud800",
        "[[[[[[[[",
        "я",
    ];
    let mut history = HistoryGenerator::new(7, 10);
    let originals = to_events(&history.generate_mixed(300));
    let rng = &mut history.rng;
    let mut wallet = Wallet::install();
    for _ in 0..20 {
        let (mut topics, mut payloads) = (Vec::new(), Vec::new());
        for _ in 0..1000 {
            let event = &originals[rng.usize(..originals.len())];
            let mut bytes = event.payload.clone().into_bytes();
            for _ in 0..rng.u8(1..4) {
                let index = rng.usize(..bytes.len());
                let end = (index + rng.usize(..3).pow(4)).min(bytes.len());
                match rng.u8(..4) {
                    0 => bytes[index] = rng.u8(..),
                    1 => bytes[index] = rng.u8(b'0'..=b'9'),
                    2 => drop(bytes.drain(index..end)),
                    _ => drop(bytes.splice(index..end, SPLICES[rng.usize(..SPLICES.len())].bytes())),
                }
            }
            topics.push(if rng.u8(..30) == 0 { USER_DISPLAY } else { &event.topic });
            payloads.push(bytes);
        }
        let sql = "INSERT INTO wallet.inbox (topic, payload_bytes) SELECT * FROM unnest($1::text[], $2::bytea[])";
        wallet.client.execute(sql, &[&topics, &payloads]).unwrap();
    }
    wallet.execute("SELECT FROM wallet.retry_dead_letters()");
    assert!(
        wallet.count_rows("wallet.ledger_transactions") > 300
            && wallet.count_rows("(SELECT DISTINCT error_code FROM wallet.dead_letters) codes") >= 7
    );
    wallet.assert_invariants();
}
