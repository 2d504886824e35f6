//! Installation, and what each role can do.

use postgres::error::SqlState;
use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

const ROLES: [&str; 6] =
    ["wallet_ingest", "wallet_cdc", "wallet_analyst", "wallet_operator", "wallet_monitor", "wallet_web"];

#[test]
fn each_role_has_only_its_own_privileges() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [1, 1, 1]));
    let account = wallet.get_account_id("AgentCommission", AGENT);
    let readers = &["wallet_analyst", "wallet_operator"][..];
    let statements: [(String, &[&str]); 11] = [
        ("INSERT INTO wallet.inbox (topic, payload) VALUES ('t', 'p')".into(), &["wallet_ingest"]),
        (format!("SELECT wallet.post_commission_credit('{}')", build_credit(2, [1, 1, 1]).payload), &["wallet_ingest"]),
        (
            format!("SELECT wallet.post_manual_adjustment('{}')", build_manual_adjustment("k", &account, 1).payload),
            &["wallet_operator"],
        ),
        ("SELECT wallet.retry_dead_letters()".into(), &["wallet_operator"]),
        ("SELECT wallet.dismiss_dead_letter(1, 'junk')".into(), &["wallet_operator"]),
        ("SELECT * FROM wallet.wallet_accounts, wallet.ledger_entries, wallet.ledger_transactions".into(), readers),
        ("SELECT * FROM wallet.dead_letters".into(), readers),
        ("SELECT * FROM wallet_cdc.outbox".into(), &["wallet_cdc", "wallet_analyst", "wallet_operator"]),
        ("UPDATE wallet.dead_letters SET state = 'resolved'".into(), &[]),
        ("DELETE FROM wallet_cdc.outbox".into(), &[]),
        ("SELECT wallet_internal.lock_ledger()".into(), &[]),
    ];
    for role in ROLES {
        let mut session = wallet.connect_as(role);
        for (sql, allowed) in &statements {
            if allowed.contains(&role) {
                session.execute(sql);
            } else {
                assert_eq!(session.expect_error(sql).code(), &SqlState::INSUFFICIENT_PRIVILEGE, "{role}: {sql}");
            }
        }
    }
    assert_eq!(
        wallet.count_rows(&format!("pg_roles WHERE rolname = ANY ('{{{}}}') AND NOT rolcanlogin", ROLES.join(","))),
        6
    );
}

#[test]
fn the_ingest_role_can_evaluate_every_index_and_constraint() {
    let mut wallet = Wallet::install();
    let with_reference = build_credit(1, [1, 1, 1]).replace(r#""TenantId""#, r#""Reference":"Д-1","TenantId""#);
    let names = [1, 2].map(|version| build_user_display(AGENT, &format!("Name {version}"), None, version));
    wallet.connect_as("wallet_ingest").insert_events(&[&[with_reference][..], &names].concat());
    assert_eq!(
        wallet.query_scalar("SELECT reference, display_name FROM wallet.ledger_transactions, wallet.roster"),
        "Д-1|Name 2"
    );

    let denied = wallet.query_rows(
        "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
         WHERE classid IN ('pg_class'::regclass, 'pg_constraint'::regclass) AND refclassid = 'pg_proc'::regclass
           AND NOT has_function_privilege('wallet_ingest', refobjid, 'EXECUTE')",
    );
    assert_eq!(denied, Vec::<String>::new());
}

#[test]
fn public_has_nothing_and_nobody_writes_the_ledger_whatever_the_default_privileges() {
    let mut wallet = Wallet::create_database(Cluster::get_shared(), "");
    wallet.execute("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, pg_monitor; ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO pg_monitor");
    wallet.execute("CREATE EXTENSION wallet_ext");
    for role in ["public", "pg_monitor"] {
        assert_eq!(wallet.count_rows(&format!("pg_proc WHERE pronamespace::regnamespace::text LIKE 'wallet%' AND has_function_privilege('{role}', oid, 'EXECUTE')")), 0);
        assert_eq!(wallet.count_rows(&format!("pg_class WHERE relnamespace::regnamespace::text LIKE 'wallet%' AND relkind IN ('r', 'v') AND has_table_privilege('{role}', oid, 'SELECT, INSERT')")), 0);
    }
    for role in ROLES {
        assert_eq!(wallet.count_rows(&format!("pg_class WHERE relnamespace = 'wallet'::regnamespace AND relkind = 'r' AND has_table_privilege('{role}', oid, 'INSERT, UPDATE, DELETE, TRUNCATE')")), 0);
    }
}

#[test]
fn definer_functions_pin_their_search_path() {
    let mut wallet = Wallet::install();
    let pinned = "SELECT DISTINCT 'search_path=pg_catalog, pg_temp' = ANY (proconfig) FROM pg_proc WHERE prosecdef AND pronamespace::regnamespace::text LIKE 'wallet%'";
    assert_eq!(wallet.query_scalar(pinned), "t");
}

#[test]
fn every_public_object_has_a_comment() {
    let mut wallet = Wallet::install();
    let uncommented = wallet.query_rows(
        "SELECT identity FROM (
             SELECT classid, objid, 0 AS position FROM pg_depend WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'wallet_ext')
             UNION ALL
             SELECT 'pg_class'::regclass, attrelid, attnum FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attnum > 0 AND relkind IN ('r', 'v')
         ) object, pg_identify_object(classid, objid, position)
         WHERE schema IN ('wallet', 'wallet_cdc', 'wallet_api')
           AND NOT EXISTS (SELECT FROM pg_type WHERE oid = objid AND (typrelid <> 0 OR typelem <> 0))
           AND NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, position))",
    );
    assert_eq!(uncommented, [""; 0]);
}

#[test]
fn a_second_database_has_a_ledger_of_its_own() {
    let (mut first, mut second) = (Wallet::install(), Wallet::install());
    assert_eq!(
        [
            first.post_event(&build_credit(1, [1, 1, 1])),
            second.connect_as("wallet_ingest").post_event(&build_credit(1, [2, 2, 2]))
        ],
        ["posted"; 2]
    );
    assert_eq!(second.get_balances_by_kind()[0], "AgencyCommission|0.02");
}

#[test]
fn another_roles_schema_is_rejected() {
    for schema in ["wallet", "wallet_api"] {
        let mut database = Wallet::create_database(Cluster::get_shared(), "");
        database.execute(&format!("CREATE SCHEMA {schema} AUTHORIZATION pg_monitor"));
        assert_eq!(
            database.expect_error("CREATE EXTENSION wallet_ext").message(),
            format!("schema \"{schema}\" already exists and is owned by role \"pg_monitor\"")
        );
    }
}

#[test]
fn an_encoding_other_than_utf8_or_sql_ascii_is_rejected() {
    let mut database = Wallet::create_database(Cluster::get_shared(), "ENCODING 'WIN1251'");
    assert!(database.expect_error("CREATE EXTENSION wallet_ext").message().contains("UTF8"));
    let mut ascii = Wallet::create_database(Cluster::get_shared(), "ENCODING 'SQL_ASCII'");
    ascii.execute("CREATE EXTENSION wallet_ext");
    ascii.insert_events(&[build_credit(1, [1, 1, 1]), build_adjustment(1, 2, [1, 1], 1)]);
    assert_eq!(ascii.query_scalar("SELECT comment FROM wallet.ledger_transactions WHERE seq = 2"), "Пересмотр долей");
}
