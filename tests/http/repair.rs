//! An operator's day, through an admin frontend's routes alone.

use crate::openapi::assert_documented;
use crate::serve;
use serde_json::{Value, json};
use uuid::Uuid;
use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::operator::SECOND_ADMIN;
use wallet_tests::wallet::Wallet;

const BALANCE: &str = "/platform_accounts?select=balance&display_name=eq.Agent%20Two";

/// Checks each result against the OpenAPI document.
struct Admin {
    caller: HttpClient,
    document: Value,
}

impl Admin {
    fn new(api: &Postgrest, user: Uuid) -> Self {
        let caller = api.with_user(user, AGENCY, &[MANAGE, ADJUST, VIEW_ALL]);
        Self { document: caller.get("/").json(), caller }
    }

    /// The result's `status`, or the refusal, or else the body.
    #[track_caller]
    fn call_action(&self, action: &str, arguments: Value) -> String {
        let reply = self.caller.call(action, &arguments);
        assert_documented(&self.document, "post", &format!("/rpc/{action}"), &reply);
        match reply.status {
            200 => reply.json()["status"].as_str().map_or_else(|| reply.text(), str::to_owned),
            _ => reply.get_error_code(),
        }
    }

    #[track_caller]
    fn get_rows(&self, path: &str) -> Vec<String> {
        let list = path.split('?').next().unwrap();
        assert_documented(&self.document, "get", list, &self.caller.get(list));
        self.caller.get_rows(path)
    }
}

fn build_unbalanced_credit(number: u32) -> Event {
    build_credit(number, [1_00, 2_00, 3_00]).with_field("/CommissionAmount/Value", "7")
}

#[test]
fn dead_letters_are_retried_amended_and_dismissed_in_the_tokens_name() {
    let (mut wallet, api) = serve();
    wallet.insert_events(&[20, 21, 22, 23].map(build_unbalanced_credit));
    let admin = Admin::new(&api, ADMIN);
    let open = "/platform_dead_letters?select=id&state=in.(waiting,rejected)&order=id";
    assert_eq!(admin.get_rows(open), ["1", "2", "3", "4"]);
    assert_eq!(admin.get_rows("/platform_health?select=status&check_name=eq.dead_letters"), ["\"critical\""]);
    assert_eq!(
        admin.call_action("retry_dead_letters", json!({})).matches("WALLET_DISTRIBUTION_SUM_MISMATCH").count(),
        4
    );
    assert_eq!(
        admin.call_action("retry_dead_letters", json!({"ids": [2], "reason": "Again"})).matches("rejected").count(),
        1
    );

    let amend = |id: u32, payload: Value| {
        admin.call_action("amend_dead_letter", json!({"id": id, "payload": payload, "reason": "Typo"}))
    };
    assert_eq!(amend(1, json!(build_unbalanced_credit(20).payload)), "400 WALLET_DISTRIBUTION_SUM_MISMATCH");
    assert_eq!(amend(99, json!("{}")), "400 WALLET_NOT_FOUND");
    // A frontend may send the payload as an object, and its amounts stay exact.
    let corrected = build_credit(20, [0, 0, 1234567890123456_78]).payload;
    assert_eq!(amend(1, serde_json::from_str(&corrected).unwrap()), "posted");
    assert_eq!(wallet.count_rows("wallet.ledger_entries WHERE amount_value = 1234567890123456.78"), 2);

    assert_eq!(admin.call_action("dismiss_dead_letter", json!({"id": 2, "reason": " "})), "400 WALLET_PAYLOAD_INVALID");
    assert_eq!(
        admin.call_action("dismiss_dead_letter", json!({"id": 1, "reason": "Late"})),
        "409 WALLET_LETTER_CLOSED"
    );
    assert_eq!(admin.call_action("dismiss_dead_letter", json!({"id": 2, "reason": "A test event"})), "dismissed");
    assert_eq!(admin.call_action("dismiss_dead_letters", json!({"ids": [3, 4], "reason": "Test events"})), "dismissed");
    assert_eq!(admin.get_rows(open), [""; 0]);
    assert_eq!(
        admin.get_rows(&format!("/platform_operator_log?select=action&actor_user_id=eq.{ADMIN}&order=id")),
        [
            "retry_dead_letters",
            "retry_dead_letters",
            "amend_dead_letter",
            "dismiss_dead_letter",
            "dismiss_dead_letters"
        ]
        .map(|action| format!("\"{action}\""))
    );
    wallet.assert_invariants();
}

#[test]
fn a_short_order_is_paid_in_part_and_the_rest_written_off_by_two_administrators() {
    let (mut wallet, api) = serve();
    wallet.execute("SELECT wallet.set_approval_threshold(10)");
    wallet.insert_events(&[build_payout(30, &[(31, AGENT, 8_50), (32, OTHER_AGENT, 100_00)])]);
    let [author, second, holder] = [ADMIN, SECOND_ADMIN, OTHER_AGENT].map(|user| Admin::new(&api, user));
    let short = "/platform_shortfalls?select=dead_letter_id,display_name,needed,balance,short_by";
    assert_eq!(author.get_rows(short), [r#"1|"Agent Two"|"100.00"|"77.77"|"22.23""#]);
    let letter = json!({"id": 1, "reason": "Overpaid"});
    assert_eq!(author.call_action("post_dead_letter_partly", letter.clone()), "posted");
    assert_eq!(holder.call_action("cover_shortfall", letter.clone()), "403 WALLET_FORBIDDEN");
    assert_eq!(author.call_action("cover_shortfall", letter), "pending");
    assert_eq!(author.get_rows(BALANCE), ["\"77.77\""]);
    assert_eq!(second.get_rows("/platform_pending_adjustments?select=display_name,amount"), [r#""Agent Two"|"22.23""#]);

    let key = second.caller.get("/platform_pending_adjustments?select=idempotency_key").json()[0].clone();
    for admin in [&author, &holder] {
        assert_eq!(admin.call_action("approve_adjustment", key.clone()), "403 WALLET_FORBIDDEN");
    }
    assert_eq!([(); 2].map(|()| second.call_action("approve_adjustment", key.clone())), ["posted", "duplicate"]);
    assert_eq!((author.get_rows(BALANCE), author.get_rows(short).len()), (vec!["\"0.00\"".to_owned()], 0));
    let own = api.with_user(OTHER_AGENT, AGENCY, &[VIEW_OWN]);
    assert_eq!(
        own.get_rows("/my_transactions?select=adjustment_kind&order=created_at"),
        ["null", "\"WriteOff\"", "null"]
    );
    wallet.assert_invariants();
}

#[test]
fn an_adjustment_opens_an_account_and_is_reversed_or_rejected() {
    let (mut wallet, api) = serve();
    wallet.insert_events(&[build_unbalanced_credit(20)]);
    let admin = Admin::new(&api, ADMIN);
    let adjust = |key: &str, holder: Uuid, more: Value| {
        let mut body = json!({"account_kind": "AgentCommission", "holder_id": holder.to_string(), "amount": "3.00",
                              "reason": "By hand", "idempotency_key": key});
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        admin.call_action("create_adjustment", body)
    };
    assert_eq!(adjust("new", PARTNER, json!({"occurred_at": "2026-03-05T10:00:00+03:00"})), "posted");
    assert_eq!(
        wallet.count_rows("wallet.journal WHERE idempotency_key = 'new' AND occurred_at = '2026-03-05 07:00Z'"),
        2
    );
    assert_eq!(adjust("blind", AGENT, json!({})), "409 WALLET_OPEN_LETTERS");
    assert_eq!(adjust("despite", AGENT, json!({"despite_letters": true})), "posted");
    assert_eq!(adjust("settles", AGENT, json!({"settles_letter": 1})), "400 WALLET_PAYLOAD_INVALID");

    let mut mistake =
        admin.caller.get("/platform_ledger?select=transaction_id&idempotency_key=eq.new").json()[0].clone();
    mistake["reason"] = json!("A mistake");
    assert_eq!([(); 2].map(|()| admin.call_action("reverse_adjustment", mistake.clone())), ["posted", "duplicate"]);
    let kinds = format!("/platform_ledger?select=adjustment_kind,balance_after&holder_id=eq.{PARTNER}&order=seq");
    assert_eq!(admin.get_rows(&kinds), [r#""Manual"|"3.00""#, r#""Reversal"|"0.00""#]);

    wallet.execute("SELECT wallet.set_approval_threshold(1)");
    assert_eq!(adjust("large", PARTNER, json!({})), "pending");
    assert_eq!(admin.call_action("reject_adjustment", json!({"idempotency_key": "large"})), "rejected");
    assert_eq!((admin.get_rows("/platform_pending_adjustments").len(), admin.get_rows(&kinds).len()), (0, 2));
    wallet.assert_invariants();
}

#[test]
fn a_source_is_restated_and_its_holder_sees_the_note_alone() {
    let (mut wallet, api) = serve();
    wallet.insert_events(&[build_credit(20, [0, 0, 5_00]), build_credit(20, [0, 0, 6_00])]);
    let admin = Admin::new(&api, ADMIN);
    let acceptance = json!({"id": 1, "reason": "Suspected fraud", "note": "Пересчёт"});
    assert_eq!(admin.call_action("accept_dead_letter", acceptance), "posted");

    let mut request = json!({"kind": "Commission", "source_id": build_id(20).to_string(), "reason": "Suspected fraud",
        "shares": [{"recipient_type": "Agent", "recipient_id": AGENT.to_string(), "amount": "4.00"}], "dry_run": true});
    let preview = admin.caller.call("restate_source", &request).json();
    assert_eq!(preview["status"], "postable");
    assert!(preview["entries"].as_array().unwrap().iter().any(|entry| entry["change"] == "-2.00"), "{preview}");
    request["dry_run"] = json!(false);
    assert_eq!(Admin::new(&api, AGENT).call_action("restate_source", request.clone()), "403 WALLET_FORBIDDEN");
    assert_eq!([(); 2].map(|()| admin.call_action("restate_source", request.clone())), ["posted", "duplicate"]);

    let own = api.with_user(AGENT, AGENCY, &[VIEW_OWN]).get("/my_transactions?adjustment_kind=eq.Restatement");
    assert_eq!(own.json().as_array().unwrap().len(), 2);
    assert!(own.text().contains("Пересчёт") && !own.text().contains("fraud"), "{}", own.text());
    wallet.assert_invariants();
}

#[test]
fn a_page_of_open_dead_letters_does_not_read_the_closed_ones() {
    let mut wallet = Wallet::install();
    let mut web = wallet.connect_as("wallet_web");
    web.execute(&format!("SET request.jwt.claims = '{}'", json!({"permissions": [MANAGE]})));
    let blocks = [100..600, 600..5100].map(|numbers| {
        let first = numbers.start;
        wallet.insert_events(&numbers.map(build_unbalanced_credit).collect::<Vec<_>>());
        wallet.execute("SELECT wallet.dismiss_dead_letters(array_agg(id), 'r') FROM wallet.dead_letters WHERE state IN ('waiting', 'rejected')");
        wallet.insert_events(&[build_credit(first + 10_000, [0, 0, 1])]);
        wallet.insert_events(&(first..first + 20).map(|at| build_payout(at + 20_000, &[(at + 30_000, AGENT, 5_00)])).collect::<Vec<_>>());
        wallet.execute("VACUUM ANALYZE");
        ["dead_letters WHERE state IN ('waiting', 'rejected') ORDER BY id", "shortfalls ORDER BY dead_letter_id"]
            .map(|page| crate::count_page_blocks(&mut web, &format!("platform_{page}")))
    });
    assert!(blocks[0].iter().zip(blocks[1]).all(|(few, many)| many < few * 2), "{blocks:?}");
}
