//! A streaming standby serves every read, and takes over.

use crate::access::LISTS;
use crate::{format_statement_path, populate};
use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::http::*;
use wallet_tests::model::Model;
use wallet_tests::session::Session;
use wallet_tests::wait_until;
use wallet_tests::wallet::Wallet;

#[test]
fn every_read_works_on_a_standby() {
    let mut primary = Wallet::install_on(Cluster::create(&[]));
    populate(&mut primary);
    let standby = primary.cluster.create_standby();
    let apis = [Postgrest::start(&primary), Postgrest::start_on(&primary, &standby.url(&primary.name))];
    let [on_primary, on_standby] =
        apis.each_ref().map(|api| api.with_user(AGENT, AGENCY, &[VIEW_OWN, TEAM_VIEW, VIEW_ALL, ADJUST, MANAGE]));
    for (list, _) in LISTS {
        let rows = on_standby.get_rows(list);
        // Health differs by server, and this ledger has needed no operator.
        assert!(rows == on_primary.get_rows(list) || *list == "/platform_health", "{list}");
        assert!(!rows.is_empty() || list.starts_with("/platform_"), "{list}");
    }
    assert_eq!(on_standby.get(&format_statement_path(&primary.get_account_id("AgentCommission", AGENT))).status, 200);
    assert_eq!(
        apis[1].with_claims(&serde_json::json!({"wallet_role": "wallet_monitor"})).get("/rpc/metrics").status,
        200
    );

    let mut reader = Session::connect(&standby.url(&primary.name));
    reader.assert_invariants();
    assert_eq!(reader.count_rows("wallet.trial_balance(NULL, NULL), wallet.platform_summary"), 7 * 13);
    assert!(reader.post_event(&build_credit(9, [1, 1, 1])).contains("read-only"));
}

#[test]
fn after_a_failover_a_rewound_stream_loses_and_doubles_nothing() {
    let mut history = HistoryGenerator::new(11, 20);
    let facts = history.generate_mixed(2000);
    let stream = to_events(&history.shuffle_with_duplicates(&facts));
    let mut primary = Wallet::install_on(Cluster::create(&[]));
    let standby = primary.cluster.create_standby();
    let api = Postgrest::start_on(&primary, &standby.url(&primary.name));
    let operator = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);

    primary.insert_events(&stream[..1000]);
    let entries = primary.count_rows("wallet.ledger_entries");
    wait_until("the standby has caught up", || operator.get_rows("/platform_ledger?select=seq").len() == entries);
    // These are acknowledged, and never reach the standby.
    standby.stop();
    primary.insert_events(&stream[1000..1500]);
    primary.cluster.stop();
    standby.start();
    let mut promoted = Session::connect(&standby.url(&primary.name));
    assert_eq!(promoted.query_scalar("SELECT pg_promote()"), "t");
    assert_eq!(promoted.count_rows("wallet.ledger_entries"), entries);

    stream[700..].chunks(100).for_each(|batch| promoted.insert_events(batch));
    promoted.assert_matches_model(&Model::from_facts(&facts));
    // Any pooled connection may be one from before the failover.
    let mut reply = None;
    wait_until("PostgREST is back", || reply.insert(operator.get("/platform_ledger?select=seq")).status == 200);
    assert_eq!(reply.unwrap().json().as_array().unwrap().len(), promoted.count_rows("wallet.ledger_entries"));
}
