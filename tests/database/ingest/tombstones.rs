//! A tombstone on the users' topic erases the user's name.

use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

const ROSTER: &str = "SELECT display_name, company_id IS NOT NULL, version FROM wallet.roster";

/// `key` and `time` are SQL expressions.
fn insert_tombstone(wallet: &mut Wallet, topic: &str, key: &str, time: &str) {
    wallet.execute(&format!(
        "INSERT INTO wallet.inbox (topic, kafka_key, kafka_timestamp) VALUES ('{topic}', {key}, {time})"
    ));
}

#[test]
fn each_usual_key_erases_the_name_and_keeps_the_agency() {
    let mut wallet = Wallet::install();
    wallet.execute(r#"SELECT wallet.set_mapping('users', '{"event": "user_display"}')"#);
    insert_tombstone(&mut wallet, USER_DISPLAY, &format!("'{AGENT}'"), "NULL");
    assert_eq!(wallet.count_rows("wallet.roster"), 0, "an unknown user gets no row");
    let keys = [
        (USER_DISPLAY, format!("'{AGENT}'")),
        ("users", format!("'\"{AGENT}\"'")),
        (USER_DISPLAY, format!("uuid_send('{AGENT}')")),
        (USER_DISPLAY, format!(r#"'{{"user_id": "{AGENT}"}}'"#)),
        (USER_DISPLAY, format!(r#"'{{"schema": null, "payload": "{AGENT}"}}'"#)),
    ];
    for (version, (topic, key)) in (1..).zip(keys) {
        let user = [build_user_display(AGENT, "Анна", Some(AGENCY), version)];
        wallet.insert_events(&user);
        insert_tombstone(&mut wallet, MONEY_RECEIVED, &key, "NULL");
        insert_tombstone(&mut wallet, topic, "'junk'", "NULL");
        assert_eq!(wallet.query_scalar(ROSTER), format!("Анна|t|{version}"));
        insert_tombstone(&mut wallet, topic, &key, "NULL");
        wallet.insert_events(&user);
        assert_eq!(wallet.query_scalar(ROSTER), format!("|t|{version}"), "{key}");
    }
    assert_eq!(wallet.count_rows("wallet.dead_letters"), 0);
}

#[test]
fn a_replay_neither_restores_an_erased_name_nor_erases_a_later_one() {
    let mut wallet = Wallet::install();
    let replay = |wallet: &mut Wallet| {
        wallet.insert_event_at(&build_user_display(AGENT, "First", None, 1), "'2026-03-01Z'");
        insert_tombstone(wallet, USER_DISPLAY, &format!("'{AGENT}'"), "'2026-03-02Z'");
    };
    wallet.execute("SELECT wallet.begin_import()");
    replay(&mut wallet);
    wallet.execute("SELECT wallet.finish_import()");
    wallet.insert_event_at(&build_user_display(AGENT, "First", None, 1), "'2026-03-01Z'");
    assert_eq!(wallet.query_scalar(ROSTER), "|f|1");
    wallet.insert_event_at(&build_user_display(AGENT, "Second", None, 2), "'2026-03-03Z'");
    replay(&mut wallet);
    assert_eq!(wallet.query_scalar(ROSTER), "Second|f|2");
    wallet.assert_invariants();
}
