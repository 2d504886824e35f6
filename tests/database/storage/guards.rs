//! What the database refuses, even to a superuser.

use postgres::error::SqlState;
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

fn create_ledger_with_entries() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [1, 2, 3]), Event::new("other", "{}")]);
    wallet
}

#[test]
fn accidental_writes_are_refused_with_a_hint() {
    let mut wallet = create_ledger_with_entries();
    let mut statements = vec![
        "UPDATE wallet.ledger_entries SET amount_value = 1".to_owned(),
        "UPDATE wallet.ledger_transactions SET comment = 'x'".to_owned(),
        "UPDATE wallet.wallet_accounts SET balance_value = 1".to_owned(),
        "UPDATE wallet.ledger_state SET currency_id = 840".to_owned(),
        "INSERT INTO wallet.ledger_entries SELECT transaction_id, account_id, 2, direction, 1, 1 FROM wallet.ledger_entries".to_owned(),
        "MERGE INTO wallet.wallet_accounts USING (SELECT) one ON true WHEN MATCHED THEN DELETE".to_owned(),
        "DROP EXTENSION wallet_ext".to_owned(),
        "DROP EXTENSION IF EXISTS other, wallet_ext CASCADE".to_owned(),
        "DROP SCHEMA wallet CASCADE".to_owned(),
        "DROP EXTENSION plpgsql CASCADE".to_owned(),
        "ALTER SCHEMA wallet OWNER TO wallet_cdc; DROP OWNED BY wallet_cdc CASCADE".to_owned(),
        "CREATE SCHEMA used; CREATE FUNCTION used.f() RETURNS integer RETURN 1;
         CREATE OR REPLACE FUNCTION wallet.metrics() RETURNS text RETURN used.f(); DROP SCHEMA used CASCADE"
            .to_owned(),
        "DROP INDEX CONCURRENTLY wallet.ledger_entries_transaction_id_idx".to_owned(),
    ];
    for table in ["ledger_transactions", "wallet_accounts", "covered_keys", "operator_log", "dead_letters", "roster"] {
        // A dump's own first line, which must not open a ledger that is in use.
        statements.push(format!("SET check_function_bodies = off; INSERT INTO wallet.{table} TABLE wallet.{table}"));
    }
    statements.push("UPDATE wallet.operator_log SET reason = ''".to_owned());
    for table in [
        "ledger_entries",
        "ledger_transactions",
        "wallet_accounts",
        "ledger_state",
        "covered_keys",
        "operator_log",
        "dead_letters",
    ] {
        statements.extend([format!("DELETE FROM wallet.{table}"), format!("TRUNCATE wallet.{table}")]);
    }
    for statement in statements {
        let error = wallet.expect_error(&statement);
        assert!(error.message().starts_with("WALLET_PROTECTED") && error.hint().is_some(), "{statement}: {error}");
    }
    wallet.execute("CREATE SCHEMA other; DROP SCHEMA other");
    assert_eq!(wallet.count_rows("wallet.ledger_entries"), 4);
}

#[test]
fn an_empty_ledger_drops_and_a_used_one_drops_as_the_hint_says() {
    Wallet::install().execute("DROP EXTENSION wallet_ext; CREATE EXTENSION wallet_ext");
    let mut wallet = create_ledger_with_entries();
    assert!(
        wallet
            .expect_error("DROP EXTENSION wallet_ext")
            .hint()
            .unwrap()
            .contains("ALTER EVENT TRIGGER wallet_drop_guard DISABLE")
    );
    wallet.execute(
        "DROP PUBLICATION IF EXISTS wallet_outbox; ALTER EVENT TRIGGER wallet_drop_guard DISABLE;
         DROP EXTENSION wallet_ext; CREATE EXTENSION wallet_ext",
    );
    assert_eq!(wallet.post_event(&build_credit(1, [1, 2, 4])), "posted");
}

#[test]
fn constraints_hold_with_the_guards_off() {
    let mut wallet = create_ledger_with_entries();
    wallet.execute("SET session_replication_role = replica");
    let account = |kind: &str, user: &str, company: &str| {
        format!(
            "INSERT INTO wallet.wallet_accounts VALUES (gen_random_uuid(), '{kind}', {user}, {company}, 0, 643, 1, now(), now())"
        )
    };
    let (agent, agency) = (&format!("'{AGENT}'"), &format!("'{AGENCY}'"));
    for (sql, constraint) in [
        (account("AgentCommission", "NULL", "NULL"), "holder_matches_kind"),
        (account("ReferralCommission", agent, agency), "holder_matches_kind"),
        (account("AgencyCommission", agent, "NULL"), "holder_matches_kind"),
        (account("PlatformRevenue", "NULL", agency), "holder_matches_kind"),
        (account("Savings", "NULL", "NULL"), "account_kind_check"),
        (account("AgentCommission", agent, "NULL"), "one_account_per_holder_and_kind"),
        (account("AgencyCommission", "NULL", agency), "one_account_per_holder_and_kind"),
        (account("PlatformSettlement", "NULL", "NULL"), "one_account_per_holder_and_kind"),
        ("UPDATE wallet.wallet_accounts SET balance_value = -0.01 WHERE holder_user_id IS NOT NULL".to_owned(), "holder_balance_not_negative"),
        ("UPDATE wallet.ledger_entries SET amount_value = 0".to_owned(), "amount_above_zero"),
        (
            "INSERT INTO wallet.ledger_transactions (id, seq, occurred_at, created_at, operation_kind, source_id, hash)
             SELECT gen_random_uuid(), 2, now(), now(), operation_kind, source_id, hash FROM wallet.ledger_transactions"
                .to_owned(),
            "ledger_transactions_business_key",
        ),
    ] {
        assert_eq!(wallet.expect_error(&sql).constraint(), Some(constraint), "{sql}");
    }
}

#[test]
fn the_engines_writes_check_constraints_and_maintain_indexes() {
    let mut wallet = create_ledger_with_entries();
    wallet.execute("ALTER TABLE wallet.wallet_accounts ADD CHECK (balance_value < 5); ALTER TABLE wallet.ledger_entries ADD CHECK (amount_value <> 0.77)");
    wallet.execute("CREATE UNIQUE INDEX ON wallet.ledger_transactions (deal_id); CREATE TABLE notes (account uuid REFERENCES wallet.wallet_accounts)");
    let deal = |number| build_credit(number, [1, 1, 1]).with_field("/DealId", &format!("\"{}\"", build_id(7)));
    assert_eq!(wallet.post_event(&deal(2)), "posted");
    for (event, state) in [
        (build_credit(3, [0, 0, 5_00]), SqlState::CHECK_VIOLATION),
        (build_credit(3, [0, 0, 77]), SqlState::CHECK_VIOLATION),
        (deal(3), SqlState::UNIQUE_VIOLATION),
    ] {
        assert_eq!(wallet.try_post_event(&event).unwrap_err().code(), Some(&state));
    }
    wallet.assert_indexes_valid();
    wallet.assert_invariants();
}

#[test]
fn a_change_that_postings_or_backups_would_ignore_is_refused() {
    let mut wallet = create_ledger_with_entries();
    wallet.execute(
        "CREATE TABLE deals (id uuid PRIMARY KEY); CREATE TABLE parent ();
         CREATE TABLE partitioned (LIKE wallet.roster) PARTITION BY HASH (user_id);
         CREATE FUNCTION notice() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
    );
    for change in [
        "ALTER TABLE wallet.ledger_transactions ADD remark text",
        "ALTER TABLE wallet.ledger_transactions ADD twice bigint GENERATED ALWAYS AS (seq * 2) STORED",
        "ALTER TABLE wallet.roster DROP occurred_at",
        "ALTER TABLE wallet.ledger_transactions RENAME hash TO digest",
        "ALTER TABLE wallet.ledger_transactions ALTER comment SET DEFAULT 'none'",
        "ALTER TABLE wallet.ledger_transactions ADD FOREIGN KEY (deal_id) REFERENCES deals",
        "ALTER TABLE wallet.ledger_transactions ADD UNIQUE (deal_id) DEFERRABLE",
        "ALTER TABLE wallet.ledger_transactions DROP CONSTRAINT ledger_transactions_business_key",
        "ALTER TABLE wallet.ledger_transactions RENAME TO old",
        "ALTER TABLE wallet.ledger_entries SET UNLOGGED",
        "ALTER TABLE wallet.ledger_entries SET SCHEMA public",
        "ALTER TABLE wallet.ledger_entries INHERIT parent",
        "ALTER TABLE wallet.ledger_entries ENABLE ROW LEVEL SECURITY",
        "ALTER TABLE wallet.balance_repairs ALTER repaired_by TYPE varchar(5)",
        "ALTER TABLE partitioned ATTACH PARTITION wallet.roster FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "ALTER INDEX wallet.ledger_entries_pkey RENAME TO other",
        "ALTER SCHEMA wallet_cdc RENAME TO cdc",
        "ALTER DOMAIN wallet.direction DROP CONSTRAINT direction_check",
        "ALTER EXTENSION wallet_ext DROP TABLE wallet.ledger_entries",
        "CREATE TRIGGER own AFTER INSERT ON wallet.ledger_entries FOR EACH ROW EXECUTE FUNCTION notice()",
        "CREATE RULE own AS ON INSERT TO wallet.ledger_entries DO ALSO NOTIFY posted",
        "DROP TRIGGER refuse_change ON wallet.ledger_entries",
    ] {
        let error = wallet.expect_error(change);
        assert!(error.message().starts_with("WALLET_PROTECTED") && error.hint().is_some(), "{change}: {error}");
    }
    wallet.execute(
        "ALTER TABLE wallet.ledger_entries SET (autovacuum_enabled = off), REPLICA IDENTITY FULL,
         ALTER account_id SET STATISTICS 500, CLUSTER ON ledger_entries_pkey",
    );
    assert_eq!(wallet.post_event(&build_credit(2, [1, 1, 1])), "posted");
}

#[test]
fn a_role_with_no_rights_on_the_wallet_changes_its_own_tables_while_the_wallets_are_locked() {
    let mut wallet = create_ledger_with_entries();
    wallet.execute("GRANT CREATE ON SCHEMA public TO pg_monitor");
    wallet.execute("BEGIN; LOCK wallet.ledger_transactions, wallet.ledger_entries, wallet.wallet_accounts");
    wallet.connect_as("pg_monitor").execute(
        "SET lock_timeout = '30s'; CREATE TABLE own (a integer); CREATE INDEX ON own (a); ALTER TABLE own ADD b text;
         DROP TABLE own",
    );
}

#[test]
fn a_superuser_can_turn_the_guards_off() {
    let mut wallet = create_ledger_with_entries();
    wallet.execute(
        "ALTER TABLE wallet.ledger_transactions DISABLE TRIGGER ALL; UPDATE wallet.ledger_transactions SET comment = '';
         ALTER TABLE wallet.ledger_transactions ENABLE TRIGGER ALL",
    );
    wallet.execute_without_guards("ALTER TABLE wallet.ledger_transactions ADD COLUMN remark text");
    assert_eq!(wallet.post_event(&build_credit(2, [1, 1, 1])), "posted");
    wallet.execute("ALTER TABLE wallet.ledger_transactions DROP COLUMN remark");
    wallet.execute_without_guards("ALTER TABLE wallet.ledger_transactions RENAME COLUMN hash TO digest");
    assert!(wallet.post_event(&build_credit(3, [1, 1, 1])).contains("needs the column hash"));
}

#[test]
fn no_form_of_insert_into_the_inbox_is_discarded_in_a_session_without_triggers() {
    let mut wallet = Wallet::install();
    let Event { topic, payload } = build_credit(1, [1, 2, 3]);
    let file = wallet.cluster.directory.join(&wallet.name).display().to_string();
    wallet.execute("SET session_replication_role = replica");
    wallet.execute(&format!(
        "CREATE TABLE inbox_copy (LIKE wallet.inbox INCLUDING ALL); CREATE TABLE selected AS SELECT * FROM wallet.inbox;
         INSERT INTO inbox_copy (topic, payload, traceparent, header_traceparent) VALUES ('{topic}', '{payload}', '', '');
         INSERT INTO selected TABLE inbox_copy; COPY inbox_copy TO '{file}'"
    ));
    let inserts = [
        "INSERT INTO wallet.inbox SELECT * FROM inbox_copy".to_owned(),
        "INSERT INTO wallet.inbox SELECT * FROM selected".to_owned(),
        "INSERT INTO wallet.inbox SELECT topic, payload FROM inbox_copy".to_owned(),
        "INSERT INTO wallet.inbox (topic, payload, traceparent, header_traceparent)
         SELECT topic, payload, traceparent, header_traceparent FROM inbox_copy"
            .to_owned(),
        "INSERT INTO wallet.inbox SELECT r.* FROM inbox_copy, jsonb_populate_record(NULL::wallet.inbox, to_jsonb(inbox_copy)) r"
            .to_owned(),
        format!("COPY wallet.inbox FROM '{file}'"),
    ];
    for insert in &inserts {
        assert!(wallet.expect_error(insert).message().starts_with("WALLET_PROTECTED"), "{insert}");
    }
    wallet.execute("RESET session_replication_role");
    wallet.execute(&inserts.join(";"));
    assert_eq!(wallet.query_scalar("SELECT last_seq, duplicates FROM wallet.ledger_state"), "1|5");
    assert_eq!(wallet.connect_as("wallet_analyst").query_rows("SELECT * FROM wallet.inbox"), [""; 0]);
}

#[test]
fn a_check_on_the_whole_row_applies_to_each_posting() {
    let mut wallet = Wallet::install();
    wallet.execute(
        "CREATE FUNCTION is_allowed(t wallet.ledger_transactions) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
         AS 'BEGIN RETURN t.seq <= 5; END';
         ALTER TABLE wallet.ledger_transactions ADD CHECK (is_allowed(ledger_transactions))",
    );
    if wallet.query_scalar("SELECT current_setting('server_version_num')::integer >= 180000") == "t" {
        wallet.execute("ALTER TABLE wallet.ledger_entries ADD CHECK (amount_value > 100) NOT ENFORCED");
    }
    for number in 1..=5 {
        assert_eq!(wallet.post_event(&build_referral(number, 5_00, "Pending", "Approved")), "posted");
    }
    let error = wallet.try_post_event(&build_credit(6, [1, 1, 1])).unwrap_err();
    assert_eq!(error.code(), Some(&SqlState::CHECK_VIOLATION));
}

#[test]
fn only_a_superuser_can_set_internal_write() {
    let mut wallet = create_ledger_with_entries();
    wallet.execute("GRANT UPDATE ON wallet.wallet_accounts TO wallet_operator");
    // Until the library is loaded, anyone can set a placeholder of that name.
    let mut operator = wallet.connect_as("wallet_operator");
    operator.execute("SET wallet.internal_write = on");
    let error = operator.expect_error("UPDATE wallet.wallet_accounts SET balance_value = 1");
    assert!(error.message().starts_with("WALLET_PROTECTED"), "{error}");
    assert_eq!(operator.expect_error("SET wallet.internal_write = on").code(), &SqlState::INSUFFICIENT_PRIVILEGE);
}

#[test]
fn drop_index_concurrently_works_after_the_oids_have_changed() {
    let mut wallet = create_ledger_with_entries();
    wallet.execute("CREATE TABLE deals (id uuid); CREATE INDEX own_deals ON deals (id)");
    wallet.execute("CREATE INDEX own_names ON wallet.roster (display_name)");
    // pg_upgrade keeps the recorded rows, and gives functions and defaults new OIDs.
    let change_oids = "UPDATE wallet_internal.known_parts SET shape = shape || '0' WHERE kind IN ('column', 'trigger')";
    for index in ["own_deals", "wallet.own_names"] {
        wallet.execute(change_oids);
        let error = wallet.expect_error("DROP TRIGGER refuse_change ON wallet.ledger_entries");
        assert!(error.message().starts_with("WALLET_PROTECTED"), "{error}");
        wallet.execute(&format!("DROP INDEX CONCURRENTLY {index}"));
    }
    assert_eq!(wallet.count_rows("pg_class WHERE relname LIKE 'own\\_%'"), 0);
    assert_eq!(wallet.count_rows("wallet_internal.known_parts WHERE added"), 0);
}
